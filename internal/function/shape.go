package function

import (
	"fmt"
	"math"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A shape is Moments of one variable, with the sums of the third and fourth powers of its distances where those
// of a second variable would be.
type shape struct{ n, mean, mark, m2, m3, m4 float64 }

// merge adds the values of another shape. Neither is empty.
func (s *shape) merge(other *shape) {
	n, d := s.n+other.n, other.mean-s.mean
	a, b := s.n/n, other.n/n
	between := d * d * s.n * b
	s.m4 += other.m4 + between*d*d*(a*a-a*b+b*b) + 6*d*d*(a*a*other.m2+b*b*s.m2) + 4*d*(a*other.m3-b*s.m3)
	s.m3 += other.m3 + between*d*(a-b) + 3*d*(a*other.m2-b*s.m2)
	s.m2 += other.m2 + between
	s.n, s.mean = n, s.mean+d*b
}

// ShapePoint returns a double as the argument of the Moments that ShapeStatistic reads.
func ShapePoint(x *plan.Expr) *plan.Expr { return privateCall("ShapePoint", types.HugeInt, x) }

// ShapeStatistic returns skewness, kurtosis or kurtosis_pop.
func ShapeStatistic(name string, moments *plan.Expr) *plan.Expr {
	return privateCall("ShapeStatistic", types.Double, moments, textConstant(name))
}

func (s *shape) statistic(name string) (value float64, exists bool) {
	n, variance := s.n, s.m2/s.n
	kurtosis := s.m4 / n / (variance * variance)
	switch name {
	case "skewness":
		return math.Sqrt(n*(n-1)) / (n - 2) * (s.m3 / n) / (variance * math.Sqrt(variance)), n > 2
	case "kurtosis":
		return (n - 1) * ((n+1)*kurtosis - 3*(n-1)) / ((n - 2) * (n - 3)), n > 3
	}
	return kurtosis - 3, n > 1
}

func shapeStatisticKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	name, s := call.Args[1].Value.Str, make([]shape, 1)
	return try1(func(state string) (float64, error) {
		copy(memory.Cast[byte](s), state)
		value, exists := s[0].statistic(name)
		if !exists || s[0].m2 == 0 {
			return 0, errNull
		} else if math.IsNaN(value) || math.IsInf(value, 0) {
			return 0, fmt.Errorf("%s is out of range: a value is NaN or infinite, or its powers do not fit a DOUBLE", name)
		}
		return value, nil
	})
}
