package function

import (
	"fmt"
	"math"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func listVectorFunctions() []definition {
	doubles := types.List(types.Double)
	measuring := func(m vectorMeasure) []overload {
		return []overload{
			{takesFloatVectors, func(call *plan.Expr, _ memory.Allocator) Kernel { return measureKernel[float32](call, m) }},
			{takes(types.Double, doubles, doubles), func(call *plan.Expr, _ memory.Allocator) Kernel { return measureKernel[float64](call, m) }},
		}
	}
	const vectors = "[3, 4], [4, 3]"
	return []definition{
		{
			names: "list_dot_product list_inner_product", usage: "list, list", example: "list_dot_product(" + vectors + ")", overloads: measuring(dotProduct),
			about: "The sum of the products of two vectors: lists of one length that hold no NULL.",
		},
		{
			names: "list_negative_dot_product list_negative_inner_product", usage: "list, list", about: "Its negative.",
			example: "list_negative_dot_product(" + vectors + ")", overloads: measuring(negativeDotProduct),
		},
		{names: "list_distance <->", usage: "list, list", about: "Their Euclidean distance.", example: "list_distance([0, 0], [3, 4])", overloads: measuring(euclideanDistance)},
		{
			names: "list_cosine_similarity", usage: "list, list", about: "The cosine of the angle between them.",
			example: "list_cosine_similarity(" + vectors + ")", overloads: measuring(cosineSimilarity),
		},
		{names: "list_cosine_distance", usage: "list, list", about: "1 less that cosine.", example: "list_cosine_distance([1, 0], [0, 1])", overloads: measuring(cosineDistance)},
	}
}

// A vectorMeasure is a figure of two vectors.
type vectorMeasure int

const (
	dotProduct vectorMeasure = iota
	negativeDotProduct
	euclideanDistance
	cosineSimilarity
	cosineDistance
)

// takesFloatVectors suits two lists whose common type is FLOAT[].
func takesFloatVectors(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	params, elem, ok := takesLists(types.Type.Elem)(args)
	return params, elem, ok && len(args) == 2 && elem == types.Float
}

// cosineOf takes one root where it can, so that a vector's cosine with itself is exactly 1.
func cosineOf(xy, xx, yy float64) float64 {
	lengths := math.Sqrt(xx * yy)
	if lengths < 1e-150 || math.IsInf(lengths, 0) {
		lengths = math.Sqrt(xx) * math.Sqrt(yy)
	}
	return max(-1, min(xy/lengths, 1))
}

// measureKernel sums in F, as DuckDB does.
func measureKernel[F float32 | float64](call *plan.Expr, m vectorMeasure) Kernel {
	element := func(items string) F { return F(math.Float64frombits(uint64(types.FloatItem(items)))) }
	return eachCell(func(c cell) error {
		a, b := c.str(0), c.str(1)
		if len(a) != len(b) {
			return fmt.Errorf("%s needs lists of one length, not of %d and %d", call.Name, len(a)/types.IntItemBytes, len(b)/types.IntItemBytes)
		} else if a == "" && m >= cosineSimilarity {
			c.setNull()
		}
		var xy, xx, yy, gaps, result F
		for ; a != ""; a, b = a[types.IntItemBytes:], b[types.IntItemBytes:] {
			if types.IsNullItem(a) || types.IsNullItem(b) {
				return fmt.Errorf("the lists of %s cannot hold a NULL", call.Name)
			}
			x, y := element(a), element(b)
			xy, xx, yy, gaps = xy+F(x*y), xx+F(x*x), yy+F(y*y), gaps+F((x-y)*(x-y)) //nolint:unconvert // a conversion keeps the sum from being fused
		}
		switch cosine := F(cosineOf(float64(xy), float64(xx), float64(yy))); m {
		case dotProduct:
			result = xy
		case negativeDotProduct:
			result = -xy
		case euclideanDistance:
			result = F(math.Sqrt(float64(gaps)))
		case cosineSimilarity:
			result = cosine
		case cosineDistance:
			result = 1 - cosine
		}
		c.out.Floats()[c.row] = float64(result)
		return nil
	})
}
