package function

import (
	"errors"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// stored is the Go types of the four kinds.
type stored interface {
	int64 | float64 | types.Int128 | string
}

func valuesOf[T stored](v *vector.Vector) (values []T) {
	switch p := any(&values).(type) {
	case *[]int64:
		*p = v.Ints
	case *[]float64:
		*p = v.Floats()
	case *[]types.Int128:
		*p = v.Wides
	case *[]string:
		*p = v.Strings()
	}
	return values
}

func truth(b bool) int64 { return int64(vector.Bit(b)) }

// fixed is an overload with fixed parameters, whose kernel keeps nothing between calls.
func fixed(k Kernel, result types.Type, params ...types.Type) overload {
	return overload{takes(result, params...), stateless(k)}
}

// only is fixed, for a function with no other overload.
func only(k Kernel, result types.Type, params ...types.Type) []overload {
	return []overload{fixed(k, result, params...)}
}

// optional is the overloads of a function whose parameters after the first few may be left out.
func optional(kernel kernelMaker, required int, result types.Type, params ...types.Type) (all []overload) {
	for n := required; n <= len(params); n++ {
		all = append(all, overload{takes(result, params[:n]...), kernel})
	}
	return all
}

// map1, map2 and map3 make kernels of functions that cannot fail. They run on NULL rows too.
func map1[A, R stored](f func(A) R) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		results := valuesOf[R](out)
		for i, a := range valuesOf[A](args[0])[:len(results)] {
			results[i] = f(a)
		}
		return nil
	}
}

func map2[A, B, R stored](f func(A, B) R) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		results := valuesOf[R](out)
		a, b := valuesOf[A](args[0])[:len(results)], valuesOf[B](args[1])[:len(results)]
		for i := range results {
			results[i] = f(a[i], b[i])
		}
		return nil
	}
}

func map3[A, B, C, R stored](f func(A, B, C) R) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		results, a, b, c := valuesOf[R](out), valuesOf[A](args[0]), valuesOf[B](args[1]), valuesOf[C](args[2])
		for i := range results {
			results[i] = f(a[i], b[i], c[i])
		}
		return nil
	}
}

// errNull is how a function of one row says that its result is NULL.
var errNull = errors.New("NULL")

// rowFailed deals with one row's error, and returns it if it should fail the query.
func rowFailed(out *vector.Vector, row int, err error) error {
	if !out.IsNull(row) && !errors.Is(err, errNull) {
		return err
	}
	out.MakeNulls()[row] = true
	return nil
}

// try1, try2 and try3 make kernels of functions that can fail, or return errNull. They skip NULL rows.
func try1[A, R stored](f func(A) (R, error)) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) (err error) {
		results, a := valuesOf[R](out), valuesOf[A](args[0])
		for i := range results {
			if !out.IsNull(i) {
				if results[i], err = f(a[i]); err != nil && rowFailed(out, i, err) != nil {
					return err
				}
			}
		}
		return nil
	}
}

func try2[A, B, R stored](f func(A, B) (R, error)) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) (err error) {
		results, a, b := valuesOf[R](out), valuesOf[A](args[0]), valuesOf[B](args[1])
		for i := range results {
			if !out.IsNull(i) {
				if results[i], err = f(a[i], b[i]); err != nil && rowFailed(out, i, err) != nil {
					return err
				}
			}
		}
		return nil
	}
}

func try3[A, B, C, R stored](f func(A, B, C) (R, error)) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) (err error) {
		results, a, b, c := valuesOf[R](out), valuesOf[A](args[0]), valuesOf[B](args[1]), valuesOf[C](args[2])
		for i := range results {
			if !out.IsNull(i) {
				if results[i], err = f(a[i], b[i], c[i]); err != nil && rowFailed(out, i, err) != nil {
					return err
				}
			}
		}
		return nil
	}
}

// afterFirst runs a kernel on all arguments but the first.
func afterFirst(k Kernel) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error { return k(out, args[1:]) }
}

// nullWithFirst is for a function that takes NULLs in all arguments but the first. Its kernel sees them as zero, or empty.
func nullWithFirst(k kernelMaker) kernelMaker {
	return func(call *plan.Expr, mem memory.Allocator) Kernel {
		kernel := k(call, mem)
		return func(out *vector.Vector, args []*vector.Vector) error {
			out.AddNulls(args[0])
			return kernel(out, args)
		}
	}
}

// swapped runs a kernel with its two arguments exchanged.
func swapped(k kernelMaker) kernelMaker {
	return func(call *plan.Expr, mem memory.Allocator) Kernel {
		mirror := *call
		mirror.Args = []*plan.Expr{call.Args[1], call.Args[0]}
		kernel, pair := k(&mirror, mem), make([]*vector.Vector, 2)
		return func(out *vector.Vector, args []*vector.Vector) error {
			pair[0], pair[1] = args[1], args[0]
			return kernel(out, pair)
		}
	}
}

// constantOf returns the value of an argument that is a constant other than NULL.
func constantOf(e *plan.Expr) (types.Value, bool) {
	e = e.Bare()
	return e.Value, e.Op == plan.Constant && !e.Value.Null
}

// A recipe is the text arguments, such as a pattern and its options, from which a kernel is compiled.
// One that the call leaves out is empty.
type recipe [3]string

// A recipeCompiler makes the kernel for the rows that have one recipe.
type recipeCompiler func(call *plan.Expr, r recipe, w *textWriter) (Kernel, error)

// maxRecipes is how many compiled kernels a call keeps.
const maxRecipes = 16

// compiled makes a kernel that is compiled from the arguments at some positions. They are nearly always
// constants. If they are not, the batch is cut into runs of rows that agree on them.
func compiled(compile recipeCompiler, positions ...int) kernelMaker {
	return writing(func(call *plan.Expr, w *textWriter) Kernel {
		present := slices.DeleteFunc(slices.Clone(positions), func(at int) bool { return at >= len(call.Args) })
		varies := slices.ContainsFunc(present, func(at int) bool { return call.Args[at].Op != plan.Constant })
		kernels := map[recipe]Kernel{}
		recipeAt := func(args []*vector.Vector, row int) (r recipe) {
			for i, at := range present {
				r[i] = args[at].Strings()[row]
			}
			return r
		}
		run := func(out *vector.Vector, args []*vector.Vector) (err error) {
			if out.Len() == 0 || out.Nulls != nil && !slices.Contains(out.Nulls, false) {
				return nil
			}
			r := recipeAt(args, 0)
			kernel := kernels[r]
			if kernel == nil {
				r = recipe{strings.Clone(r[0]), strings.Clone(r[1]), strings.Clone(r[2])}
				if kernel, err = compile(call, r, w); err != nil {
					return err
				}
				if len(kernels) == maxRecipes {
					clear(kernels)
				}
				kernels[r] = kernel
			}
			return kernel(out, args)
		}
		if !varies {
			return run
		}
		return inRuns(run, len(call.Args), recipeAt)
	})
}

func inRuns(run Kernel, arity int, recipeAt func(args []*vector.Vector, row int) recipe) Kernel {
	var part vector.Vector
	parts := vector.NewBatch(arity).Columns
	return func(out *vector.Vector, args []*vector.Vector) error {
		out.MakeNulls() // for the parts to share
		for from, to := 0, 0; from < out.Len(); from = to {
			for r := recipeAt(args, from); to < out.Len() && recipeAt(args, to) == r; {
				to++
			}
			part.Slice(out, from, to)
			for i, arg := range args {
				parts[i].Slice(arg, from, to)
			}
			if err := run(&part, parts); err != nil {
				return err
			}
		}
		return nil
	}
}
