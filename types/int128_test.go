package types

import (
	"math"
	"math/big"
	"testing"

	"pgregory.net/rapid"
)

var anyInt128 = rapid.Custom(func(t *rapid.T) Int128 {
	lo := rapid.OneOf(rapid.Uint64(), rapid.SampledFrom([]uint64{0, 1, 1 << 63, math.MaxUint64})).Draw(t, "lo")
	hi := rapid.OneOf(rapid.Int64(), rapid.SampledFrom([]int64{0, -1, math.MinInt64, math.MaxInt64})).Draw(t, "hi")
	return Int128{lo, hi}
})

func checkArithmetic(t rapid.TB, a, b Int128) {
	x, y := a.Big(), b.Big()
	check := func(op string, want *big.Int) func(Int128, bool) {
		return func(got Int128, fits bool) {
			wantFits := new(big.Int).Rsh(want, 64).IsInt64()
			if fits != wantFits || fits && got.Big().Cmp(want) != 0 {
				t.Fatalf("%s %s %s = %s (fits %t), want %s", x, op, y, got.Big(), fits, want)
			}
		}
	}
	check("+", new(big.Int).Add(x, y))(a.Add(b))
	check("-", new(big.Int).Sub(x, y))(a.Sub(b))
	check("*", new(big.Int).Mul(x, y))(a.Mul(b))
	check("* by FromBig", new(big.Int).Mul(x, y))(FromBig(new(big.Int).Mul(x, y)))
	check("Mul64 of high words", new(big.Int).Mul(big.NewInt(a.Hi), big.NewInt(b.Hi)))(Mul64(a.Hi, b.Hi), true)
	if y.Sign() != 0 {
		quo, rem, fits := a.QuoRem(b)
		check("/", new(big.Int).Quo(x, y))(quo, fits)
		check("%", new(big.Int).Rem(x, y))(rem, true)
	}
	if a.Compare(b) != x.Cmp(y) || a.Less(b) != (x.Cmp(y) < 0) {
		t.Fatalf("%s and %s compare wrongly", x, y)
	}
	shift := int(b.Lo%(2*MaxPrecision+1)) - MaxPrecision
	power := new(big.Rat).SetInt(new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(max(shift, -shift))), nil))
	if shift < 0 {
		power.Inv(power)
	}
	// FloatString rounds halves away from zero too.
	rescaled, _ := new(big.Int).SetString(power.Mul(power, new(big.Rat).SetInt(x)).FloatString(0), 10)
	check("rescaled by", rescaled)(a.Rescale(shift))

	nearest, _ := x.Float64()
	if got := a.Float64(); math.Abs(got-nearest) > math.Abs(nearest)/(1<<52) {
		t.Fatalf("%s as a float is %g", x, got)
	}
	whole, _ := big.NewFloat(nearest).Int(nil)
	check("through a float", whole)(FromFloat64(nearest))
}

func TestInt128AgreesWithBig(t *testing.T) {
	var edges []Int128
	for _, hi := range []int64{0, -1, 1, -2, math.MinInt64, math.MaxInt64} {
		for _, lo := range []uint64{0, 1, 15, 1<<63 - 1, 1 << 63, math.MaxUint64} {
			edges = append(edges, Int128{lo, hi})
		}
	}
	for _, a := range edges {
		for _, b := range edges {
			checkArithmetic(t, a, b)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		for range 30 {
			checkArithmetic(t, anyInt128.Draw(t, "a"), anyInt128.Draw(t, "b"))
		}
	})
}
