package plan

import (
	"math"

	"github.com/shufsql/shufsql/types"
)

// A Fraction is how far through a group's sorted values a quantile lies. One that was written as
// a decimal has a Scale, 10 to the number of its places, so that its rank is computed exactly.
type Fraction struct {
	Value float64
	Scale int64
	// Descending counts from the greatest value.
	Descending bool
}

// IsQuantile reports whether f picks the value at some rank.
func (f AggregateFunc) IsQuantile() bool { return f >= QuantileDisc }

// Rank returns the position, from 0, that a quantile function picks among n values.
func (q Fraction) Rank(f AggregateFunc, n int64) int64 {
	if q.Descending {
		return n - 1 - Fraction{Value: q.Value, Scale: q.Scale}.Rank(f, n)
	}
	switch between := float64(n-1) * q.Value; {
	case f == QuantileBelow:
		return int64(math.Floor(between))
	case f == QuantileAbove:
		return int64(math.Ceil(between))
	case q.Scale == 0:
		return max(n-int64(float64(n)-float64(float64(n)*q.Value)), 1) - 1
	}
	after, _, _ := types.Mul64(n, q.Scale-int64(math.Round(q.Value*float64(q.Scale)))).QuoRem(types.Wide(q.Scale))
	return max(n-int64(after.Lo), 1) - 1
}

// Ranks makes a Sort flag the rows that hold quantiles. Rows that agree on the first GroupKeys sort keys
// are a group, and each stands for Weight values.
type Ranks struct {
	GroupKeys int
	Weight    Column
	// Picks are quantile calls without an Arg. Each Output is a boolean.
	Picks []AggregateCall
	// Apart, for a window, has a range exchange keep each group that it cuts apart from all others, and weigh nothing.
	// Partition 4i then holds whole groups, and the next three hold the group of bound i: below, at and above it.
	Apart bool
}
