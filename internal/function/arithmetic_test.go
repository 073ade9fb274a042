package function

import (
	"math"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/types"
)

func TestDivisor(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		by := rapid.Int64Min(2).Draw(t, "divisor")
		in := append(rapid.SliceOf(rapid.Int64()).Draw(t, "values"), math.MinInt64, math.MaxInt64, by, by-1, -by, math.MaxInt64/by*by-1)
		d, quotients, remainders := newDivisor(by), make([]int64, len(in)), make([]int64, len(in))
		divideByConstant(quotients, in, d)
		remainderByConstant(remainders, in, d)
		for i, v := range in {
			if _, above := types.FloorDiv(v, by); quotients[i] != v/by || remainders[i] != v%by || d.floorRemainder(v) != above {
				t.Fatalf("%d by %d gives %d, %d and %d", v, by, quotients[i], remainders[i], d.floorRemainder(v))
			}
		}
	})
}

func TestFloatRemainder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		b := rapid.Float64().Draw(t, "b")
		for _, a := range []float64{rapid.Float64().Draw(t, "a"), b * 3, math.Nextafter(b*10, 0)} {
			if got, want := floatRemainder(a, b), math.Mod(a, b); got != want && !(math.IsNaN(got) && math.IsNaN(want)) {
				t.Fatalf("%v %% %v is %v, want %v", a, b, got, want)
			}
		}
	})
}

func TestPowersAreExact(t *testing.T) {
	for n := -22; n <= 22; n++ {
		want, _ := strconv.ParseFloat("1e"+strconv.Itoa(n), 64)
		if got := power(10, float64(n)); got != want || log10(want) != float64(n) {
			t.Errorf("10^%d is %v, and its logarithm %v", n, got, log10(want))
		}
	}
	for n := -1074; n <= 1023; n++ {
		if got, want := power(2, float64(n)), math.Ldexp(1, n); got != want || log2(want) != float64(n) {
			t.Errorf("2^%d is %v, and its logarithm %v", n, got, log2(want))
		}
	}
}
