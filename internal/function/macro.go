package function

import (
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// macro is the rewrite of a function that takes a fixed number of arguments.
func macro(arity int, rewrite func(args []*plan.Expr) (*plan.Expr, error)) func([]*plan.Expr) (*plan.Expr, error) {
	return func(args []*plan.Expr) (*plan.Expr, error) {
		if len(args) != arity {
			return nil, nil
		}
		return rewrite(args)
	}
}

// Calls builds nested calls, and keeps the first error.
type Calls struct{ Err error }

// Of is Call.
func (c *Calls) Of(name string, args ...*plan.Expr) (e *plan.Expr) {
	if c.Err == nil {
		e, c.Err = Call(name, args...)
	}
	return e
}

// Cast is the function of that name.
func (c *Calls) Cast(arg *plan.Expr, to types.Type) (e *plan.Expr) {
	if c.Err == nil {
		e, c.Err = Cast(arg, to)
	}
	return e
}

// Result returns e and the error.
func (c *Calls) Result(e *plan.Expr) (*plan.Expr, error) { return e, c.Err }

func textConstant(s string) *plan.Expr { return plan.Const(types.Varchar, types.Value{Str: s}) }
