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

// calls builds nested calls, and keeps the first error.
type calls struct{ err error }

func (c *calls) of(name string, args ...*plan.Expr) (e *plan.Expr) {
	if c.err == nil {
		e, c.err = Call(name, args...)
	}
	return e
}

func (c *calls) cast(arg *plan.Expr, to types.Type) (e *plan.Expr) {
	if c.err == nil {
		e, c.err = Cast(arg, to)
	}
	return e
}

func (c *calls) result(e *plan.Expr) (*plan.Expr, error) { return e, c.err }

func textConstant(s string) *plan.Expr { return plan.Const(types.Varchar, types.Value{Str: s}) }
