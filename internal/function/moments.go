package function

import (
	"math"
	"unsafe"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// Moments describes some points by their means, and by the sums of products of their distances from those.
// Unlike sums of squares, these lose no precision to a large mean. As a BLOB it is its bytes in memory.
type Moments struct{ N, MeanX, MeanY, XX, YY, XY float64 }

// A mark is the bits of a y that makes Moments stand for another state of one variable, in the same room. So variances
// and covariances do not pay for those. It is a NaN that no Pair holds and no arithmetic makes.
const (
	shapeMark = 0x7ff8_5a9e_0000_0000 + iota
	sumMark
)

// markedKernel is pairKernel for an x alone, with a mark for its y.
func markedKernel(mark int64) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		for i, x := range args[0].Ints {
			out.Wides[i] = types.Int128{Hi: mark, Lo: uint64(types.CanonicalFloat(x))}
		}
		return nil
	}
}

// Merge adds the points of other.
func (m *Moments) Merge(other *Moments) {
	if m.N == 0 || other.N == 0 {
		if m.N == 0 {
			*m = *other
		}
		return
	}
	switch math.Float64bits(m.MeanY) {
	case shapeMark:
		(*shape)(unsafe.Pointer(m)).merge((*shape)(unsafe.Pointer(other)))
		return
	case sumMark:
		(*compensatedSum)(unsafe.Pointer(m)).merge((*compensatedSum)(unsafe.Pointer(other)))
		return
	}
	dx, dy, share := other.MeanX-m.MeanX, other.MeanY-m.MeanY, other.N/(m.N+other.N)
	weight := m.N * share
	m.N, m.MeanX, m.MeanY = m.N+other.N, m.MeanX+dx*share, m.MeanY+dy*share
	m.XX, m.YY, m.XY = m.XX+other.XX+dx*dx*weight, m.YY+other.YY+dy*dy*weight, m.XY+other.XY+dx*dy*weight
}

// AddX adds a value, where only X matters.
func (m *Moments) AddX(x float64) {
	m.N++
	distance := x - m.MeanX
	m.MeanX += distance * (1 / m.N)
	m.XX += distance * (x - m.MeanX)
}

// Point returns the moments of one point. An infinite one makes every spread NaN.
func Point(x, y float64) Moments {
	if bits := math.Float64bits(y); bits == shapeMark || bits == sumMark {
		return Moments{N: 1, MeanX: x, MeanY: y, XX: x * 0 * x}
	}
	return Moments{N: 1, MeanX: x, MeanY: y, XX: x * 0 * x, YY: y * 0 * y, XY: x * 0 * y}
}

// Pair returns the bits of two doubles in one HUGEINT, with y in the high half. It is NULL if either is.
func Pair(y, x *plan.Expr) *plan.Expr { return privateCall("Pair", types.HugeInt, y, x) }

func pairKernel(out *vector.Vector, args []*vector.Vector) error {
	for i, y := range args[0].Ints {
		out.Wides[i] = types.Int128{Hi: types.CanonicalFloat(y), Lo: uint64(types.CanonicalFloat(args[1].Ints[i]))}
	}
	return nil
}

// Statistic returns a figure that Moments determines, by the name of its aggregate.
func Statistic(name string, moments *plan.Expr) *plan.Expr {
	return privateCall("Statistic", types.Double, moments, plan.Const(types.Varchar, types.Value{Str: name}))
}

// statistic returns the function that computes a figure, or says that there is none.
func statistic(name string) func(m *Moments) (float64, bool) {
	return map[string]func(m *Moments) (float64, bool){
		"var_pop":        func(m *Moments) (float64, bool) { return m.XX / m.N, true },
		"var_samp":       func(m *Moments) (float64, bool) { return m.XX / (m.N - 1), m.N > 1 },
		"stddev_pop":     func(m *Moments) (float64, bool) { return math.Sqrt(m.XX / m.N), true },
		"stddev_samp":    func(m *Moments) (float64, bool) { return math.Sqrt(m.XX / (m.N - 1)), m.N > 1 },
		"sem":            func(m *Moments) (float64, bool) { return math.Sqrt(m.XX/m.N) / math.Sqrt(m.N), true },
		"covar_pop":      func(m *Moments) (float64, bool) { return m.XY / m.N, true },
		"covar_samp":     func(m *Moments) (float64, bool) { return m.XY / (m.N - 1), m.N > 1 },
		"corr":           func(m *Moments) (float64, bool) { return m.correlation(), true },
		"regr_avgx":      func(m *Moments) (float64, bool) { return m.MeanX, true },
		"regr_avgy":      func(m *Moments) (float64, bool) { return m.MeanY, true },
		"regr_sxx":       func(m *Moments) (float64, bool) { return m.XX, true },
		"regr_syy":       func(m *Moments) (float64, bool) { return m.YY, true },
		"regr_sxy":       func(m *Moments) (float64, bool) { return m.XY, true },
		"regr_slope":     func(m *Moments) (float64, bool) { return m.XY / m.XX, true },
		"regr_intercept": func(m *Moments) (float64, bool) { return m.MeanY - m.XY/m.XX*m.MeanX, m.XX != 0 },
		"regr_r2": func(m *Moments) (float64, bool) {
			if m.YY == 0 {
				return 1, m.XX != 0
			}
			return m.correlation() * m.correlation(), m.XX != 0
		},
	}[name]
}

func (m *Moments) correlation() float64 {
	return m.XY / m.N / (math.Sqrt(m.XX/m.N) * math.Sqrt(m.YY/m.N))
}

func statisticKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	figure, m := statistic(call.Args[1].Value.Str), make([]Moments, 1)
	return try1(func(state string) (float64, error) {
		copy(memory.Cast[byte](m), state)
		value, exists := figure(&m[0])
		if !exists {
			return 0, errNull
		} else if math.IsNaN(value) {
			value = math.NaN() // whose sign is always the same
		}
		return value, nil
	})
}
