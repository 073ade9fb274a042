package sql

import (
	"slices"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
)

// varies reports whether two copies of e may differ in one row, as those of random() do.
// The keys of a grouping and the results of windows are computed once, however many copies they have.
func varies(e *plan.Expr, keys []*plan.Expr) bool {
	if isWindowed(e) || slices.ContainsFunc(keys, e.Same) {
		return false
	}
	return e.Op == plan.Volatile || slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return varies(arg, keys) })
}

// once returns an expression that uses a value several times. One that varies becomes the parameter of a lambda.
func (b *binder) once(value *plan.Expr, use func(value *plan.Expr) *plan.Expr) (*plan.Expr, error) {
	if !varies(value, nil) {
		return use(value), nil
	}
	list, err := function.Call("list_value", value)
	if err != nil {
		return nil, err
	}
	param := b.ids.NewColumn("value", value.Type)
	if list, err = transformed(list, param, use(param.Ref())); err != nil {
		return nil, err
	}
	return function.Call("list_first", list)
}

// alias binds the item that an alias names, which makes a copy of it.
func (x exprBinder) alias(at int) (*plan.Expr, error) {
	if x.query.items[at].collation != "" {
		return nil, x.unsupported("in an expression, the alias of an item with COLLATE")
	}
	e, err := x.item(at)
	if err == nil && x.noAggregatesIn != "GROUP BY" && varies(e, x.query.grouping.keys) {
		return nil, x.errorf("%q would have another value at each use; select it in a subquery, and use it outside that", x.query.items[at].name)
	}
	return e, err
}
