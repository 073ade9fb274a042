package sql

import (
	"slices"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
)

// IsBuiltIn reports whether a function of the engine's own has this lower-case name.
func IsBuiltIn(name string) bool {
	return function.Exists(name) || isAggregate(name) || function.LambdaName(name) != "" ||
		slices.ContainsFunc(slices.Concat(function.Reference(), AggregateReference()), func(e function.Entry) bool { return slices.Contains(e.Names, name) })
}

// scalarFunction returns what binds calls of the engine's or the host's function with this name, or nil.
func (s *session) scalarFunction(name string) func(args []*plan.Expr) (*plan.Expr, error) {
	if function.Exists(name) {
		return func(args []*plan.Expr) (*plan.Expr, error) { return function.Call(name, args...) }
	}
	if s.Function != nil && s.Function(name) != nil {
		return s.Function(name).Call
	}
	return nil
}
