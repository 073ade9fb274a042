package function

import (
	"math"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A compensatedSum is Moments that hold a sum of doubles, and what its roundings have lost.
type compensatedSum struct{ n, sum, mark, lost, _, _ float64 }

func (s *compensatedSum) merge(other *compensatedSum) {
	sum := s.sum + other.sum
	added := sum - s.sum
	s.lost += other.lost + ((s.sum - (sum - added)) + (other.sum - added))
	s.n, s.sum = s.n+other.n, sum
}

// Summand returns a double as the argument of the Moments that CompensatedSum reads.
func Summand(x *plan.Expr) *plan.Expr { return privateCall("Summand", types.HugeInt, x) }

// CompensatedSum returns the sum of some Summands.
func CompensatedSum(moments *plan.Expr) *plan.Expr {
	return privateCall("CompensatedSum", types.Double, moments)
}

func compensatedSumKernel(*plan.Expr, memory.Allocator) Kernel {
	s := make([]compensatedSum, 1)
	return map1(func(state string) float64 {
		copy(memory.Cast[byte](s), state)
		if math.IsInf(s[0].sum, 0) {
			return s[0].sum
		} else if math.IsNaN(s[0].sum) {
			return math.NaN() // whose sign is always the same
		}
		return s[0].sum + s[0].lost
	})
}
