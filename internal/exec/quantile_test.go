package exec

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSelectRankAgreesWithSorting(t *testing.T) {
	value := rapid.OneOf(rapid.Int64Range(-2, 2), rapid.Just[int64](math.MaxInt64), rapid.Int64())
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(value, 20, 200).Draw(t, "values")
		for rank, want := range slices.Sorted(slices.Values(values)) {
			if got := selectRank(slices.Clone(values), rank); got != want {
				t.Fatalf("rank %d is %d, want %d", rank, got, want)
			}
		}
	})
}

func TestSmallIntsNeverOverflow(t *testing.T) {
	for _, c := range []struct{ sum, value int64 }{{0, 1 << 53}, {0, -1 << 53}, {math.MaxInt64 - 5, 1}, {math.MinInt64 + 5, -1}} {
		if sum := c.sum; addSmallInts(&sum, slices.Repeat([]int64{c.value}, 2048)) || sum != c.sum {
			t.Errorf("%+v gave %d", c, sum)
		}
	}
}
