// Package function holds SQL's scalar functions, operators and casts: how their argument types
// are resolved, and the kernels that compute them.
package function

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A Kernel computes a function of one batch. When it is called, out has the right kind and length
// and is NULL wherever an argument is. It may write anything to those rows, but must not fail on them.
// A kernel may keep buffers between calls.
type Kernel func(out *vector.Vector, args []*vector.Vector) error

// An overload is one way of calling a function.
type overload struct {
	// signature returns the types to cast the arguments to and the type of the result, if the arguments suit.
	signature func(args []*plan.Expr) (params []types.Type, result types.Type, ok bool)
	kernel    func(call *plan.Expr, mem memory.Allocator) Kernel
}

// registry lists each function's overloads. The first that suits is used, so one must still be
// the first once the arguments have been cast to its parameters.
var registry = func() map[string][]overload {
	all := map[string][]overload{}
	for _, family := range []map[string][]overload{numberFunctions(), timeFunctions(), datePartFunctions(), stringFunctions(), likeFunctions()} {
		for name, overloads := range family {
			all[name] = append(all[name], overloads...)
		}
	}
	return all
}()

// Names returns the names of all functions, sorted.
func Names() []string { return slices.Sorted(maps.Keys(registry)) }

// Exists reports whether a function has this lower-case name.
func Exists(name string) bool { return registry[name] != nil }

// Call returns a call of the named function, with its arguments cast to fit.
func Call(name string, args ...*plan.Expr) (*plan.Expr, error) {
	for _, o := range registry[name] {
		params, result, ok := o.signature(args)
		if !ok {
			continue
		}
		call := &plan.Expr{Op: plan.Call, Name: name, Type: result, Args: make([]*plan.Expr, len(args))}
		for i, arg := range args {
			var err error
			if call.Args[i], err = Cast(arg, params[i]); err != nil {
				return nil, err
			}
		}
		return call, nil
	}
	return nil, NoOverload(name, args)
}

// NoOverload returns the error for a function that does not take these arguments.
func NoOverload(name string, args []*plan.Expr) error {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type.String()
	}
	return fmt.Errorf("%s cannot be applied to (%s); add a cast", name, strings.Join(names, ", "))
}

// NewKernel returns the kernel of a call or a cast.
func NewKernel(e *plan.Expr, mem memory.Allocator) Kernel {
	if e.Op != plan.Call {
		return castKernel(e)
	}
	for _, o := range registry[e.Name] {
		if _, _, ok := o.signature(e.Args); ok {
			return o.kernel(e, mem)
		}
	}
	panic("function: no kernel for " + e.String())
}

// takes returns the signature of a function with fixed parameters.
func takes(result types.Type, params ...types.Type) func([]*plan.Expr) ([]types.Type, types.Type, bool) {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		return params, result, slices.EqualFunc(args, params, convertsImplicitly)
	}
}

// A rowFunc computes a function of one row that has no NULL.
type rowFunc func(args []types.Value) (types.Value, error)

// rowwise is the overload of a function that is not worth a loop of its own.
func rowwise(f rowFunc, result types.Type, params ...types.Type) overload {
	return overload{takes(result, params...), func(*plan.Expr, memory.Allocator) Kernel { return f.kernel() }}
}

func (f rowFunc) kernel() Kernel {
	var values []types.Value
	return func(out *vector.Vector, args []*vector.Vector) error {
		clear(vector.Sized(&values, len(args)))
		for row := range out.Len() {
			if out.IsNull(row) {
				continue
			}
			for i, arg := range args {
				if arg.Ints != nil {
					values[i].Int = arg.Ints[row]
				} else {
					values[i] = arg.Value(row)
				}
			}
			result, err := f(values)
			switch {
			case err != nil:
				return err
			case out.Ints != nil && !result.Null:
				out.Ints[row] = result.Int
			default:
				out.SetValue(row, result)
			}
		}
		return nil
	}
}

// stateless returns the constructor of a kernel that keeps nothing between calls.
func stateless(k Kernel) func(*plan.Expr, memory.Allocator) Kernel {
	return func(*plan.Expr, memory.Allocator) Kernel { return k }
}
