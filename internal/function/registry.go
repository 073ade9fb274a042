// Package function holds SQL's scalar functions, operators and casts: how their argument types
// are resolved, and the kernels that compute them.
package function

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A Kernel computes a function of one batch. When it is called, out has the right kind and length
// and, unless the function takes NULLs, is NULL wherever an argument is. It may write anything to those rows,
// but must not fail on them. A kernel may keep buffers between calls.
type Kernel func(out *vector.Vector, args []*vector.Vector) error

// An overload is one way of calling a function.
type overload struct {
	signature signature
	kernel    kernelMaker
}

// A signature returns the types to cast the arguments to and the type of the result, if the arguments suit.
type signature = func(args []*plan.Expr) (params []types.Type, result types.Type, ok bool)

type kernelMaker = func(call *plan.Expr, mem memory.Allocator) Kernel

// A definition is a function, and its line in the reference. Several definitions may share a name.
type definition struct {
	// names lists the name and its aliases, in lower case. One in capitals is the engine's own, which SQL cannot call.
	names string
	// usage is the parameters, such as "text, count". An operator's shows the whole form, such as "a + b".
	usage string
	// about is a sentence of Markdown.
	about string
	// example is an expression. Tests run it, here and in DuckDB.
	example string
	traits  traits
	// Of the overloads, the first that suits is used, so one must still be the first once the
	// arguments have been cast to its parameters.
	overloads []overload
	// rewrite, if set, spells the call as another expression. It returns nil to leave the call to the overloads.
	rewrite func(args []*plan.Expr) (*plan.Expr, error)
}

// Traits are what the planner and the evaluator must know of a function.
type traits uint8

const (
	takesNulls   traits = 1 << iota // the kernel decides which results are NULL
	neverFails                      // no value makes it raise an error
	typedByValue                    // a constant argument may decide the type of the result
	volatile                        // equal arguments may give different results
)

// A family is the functions under one heading of the reference.
type family struct {
	category    string
	definitions []definition
}

// families are searched in this order. Nested values come first, since || takes anything as text.
func families() []family {
	return slices.Concat(nestedFunctions(), []family{
		conditionalFunctions(), numberFunctions(), mathFunctions(), bitFunctions(), stringFunctions(), patternFunctions(), encodingFunctions(),
		timeFunctions(), datePartFunctions(), hashFunctions(), otherFunctions(),
		{definitions: aggregateParts()},
	})
}

// registry is built on first use, to keep the start of the process quick.
var registry struct {
	once   sync.Once
	byName map[string][]*definition
}

func definitions() map[string][]*definition {
	registry.once.Do(func() {
		registry.byName = map[string][]*definition{}
		for _, f := range families() {
			for i := range f.definitions {
				for name := range strings.FieldsSeq(f.definitions[i].names) {
					registry.byName[name] = append(registry.byName[name], &f.definitions[i])
				}
			}
		}
	})
	return registry.byName
}

// Exists reports whether a function has this lower-case name.
func Exists(name string) bool { return definitions()[name] != nil }

// TypeDependsOnValue reports whether the named function's constant arguments must be worked out before it is called.
func TypeDependsOnValue(name string) bool {
	return slices.ContainsFunc(definitions()[name], func(d *definition) bool { return d.traits&typedByValue != 0 })
}

// Call returns a call of the named function, with its arguments cast to fit.
func Call(name string, args ...*plan.Expr) (*plan.Expr, error) {
	for _, d := range definitions()[name] {
		if d.rewrite != nil {
			if e, err := d.rewrite(args); e != nil || err != nil {
				return e, err
			}
		}
		for _, o := range d.overloads {
			if params, result, ok := o.signature(args); ok {
				return d.call(name, args, params, result)
			}
		}
	}
	return nil, NoOverload(name, args)
}

func (d *definition) call(name string, args []*plan.Expr, params []types.Type, result types.Type) (_ *plan.Expr, err error) {
	call := &plan.Expr{Op: plan.Call, Name: name, Type: result, Args: make([]*plan.Expr, len(args))}
	if d.traits&volatile != 0 {
		call.Op = plan.Volatile
	}
	for i, arg := range args {
		if call.Args[i], err = Cast(arg, params[i]); err != nil {
			return nil, err
		}
	}
	return call, nil
}

// NoOverload returns the error for a function that does not take these arguments.
// It shows the function's parameters: those in the registry, and any that are given.
func NoOverload(name string, args []*plan.Expr, usages ...string) error {
	for _, d := range definitions()[name] {
		if d.usage != "" && unicode.IsLetter(rune(d.names[0])) && !strings.Contains(d.usage, strings.ToUpper(name)) {
			usages = append(usages, d.usage)
		}
	}
	advice := "add a cast"
	if usages != nil {
		advice = fmt.Sprintf("its form is %s(%s), and a cast may help", name, strings.Join(usages, ") or "+name+"("))
	}
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type.String()
	}
	return fmt.Errorf("%s cannot be applied to (%s); %s", name, strings.Join(names, ", "), advice)
}

// resolve finds the overload that a call was bound to.
func resolve(call *plan.Expr) (traits, kernelMaker) {
	for _, d := range definitionsOf(call) {
		for _, o := range d.overloads {
			if _, _, ok := o.signature(call.Args); ok {
				return d.traits, o.kernel
			}
		}
	}
	panic("function: no kernel for " + call.String())
}

func isCall(e *plan.Expr) bool { return e.Op == plan.Call || e.Op == plan.Volatile }

func traitsOf(e *plan.Expr) traits {
	if !isCall(e) {
		return 0
	}
	t, _ := resolve(e)
	return t
}

// TakesNulls reports whether e is a call that need not be NULL when an argument is.
func TakesNulls(e *plan.Expr) bool { return traitsOf(e)&takesNulls != 0 }

// MayFail reports whether e is a call or a cast that some value makes raise an error. It ignores e's arguments.
func MayFail(e *plan.Expr) bool {
	return isCall(e) && traitsOf(e)&neverFails == 0 || e.Op == plan.Cast && e.Bare() == e
}

// NewKernel returns the kernel of a call or a cast.
func NewKernel(e *plan.Expr, mem memory.Allocator) Kernel {
	if !isCall(e) {
		return castKernel(withZonedTypes(e), mem)
	}
	_, kernel := resolve(e)
	return kernel(withZonedTypes(e), mem)
}

// takes returns the signature of a function with fixed parameters.
func takes(result types.Type, params ...types.Type) signature {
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
func stateless(k Kernel) kernelMaker {
	return func(*plan.Expr, memory.Allocator) Kernel { return k }
}
