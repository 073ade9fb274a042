package sql

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
)

func argumentsOf(call *ast.FunctionExpression) []ast.Expr {
	args := make([]ast.Expr, len(call.Arguments))
	for i, arg := range call.Arguments {
		args[i] = arg.Expr
	}
	return args
}

// likeOperators maps the parser's names for LIKE to functions. A leading ! negates.
var likeOperators = map[string]string{
	"~~": "like", "!~~": "!like", "~~*": "ilike", "!~~*": "!ilike",
	"like_escape": "like", "not_like_escape": "!like", "ilike_escape": "ilike", "not_ilike_escape": "!ilike",
}

func (x exprBinder) call(tree *ast.FunctionExpression) (*plan.Expr, error) {
	name, negated := strings.ToLower(tree.FunctionName), false
	if like, ok := likeOperators[name]; ok {
		name, negated = strings.CutPrefix(like, "!")
	}
	if isAggregate(name) {
		return x.aggregateCall(name, tree)
	}
	if e, handled, err := x.nestedCall(name, tree); handled {
		return e, err
	}
	if err := x.refuse(
		feature{!function.Exists(name), "the function " + name},
		feature{tree.Catalog != "" || tree.Schema != "" && tree.Schema != "main", "a qualified function name"},
		feature{len(tree.OrderBys) > 0, "ORDER BY inside a function call"},
		feature{tree.ExportState, "EXPORT_STATE"},
		feature{slices.ContainsFunc(tree.Arguments, func(a ast.FunctionArgument) bool { return a.Name != "" }), "a named argument"},
		feature{tree.Distinct || tree.Filter != nil, "DISTINCT or FILTER on a scalar function"},
	); err != nil {
		return nil, err
	}
	args, err := x.exprs(argumentsOf(tree))
	if err != nil {
		return nil, err
	}
	if e, err := function.AtMoment(x.session.now, name, args); e != nil || err != nil {
		return e, err
	}
	e, err := function.Call(name, args...)
	if negated {
		e = plan.Test(plan.Not, e)
	}
	return e, err
}

// keywordCall binds a function that is written without brackets, such as current_date. It returns nil for any other name.
func (x exprBinder) keywordCall(name string) (e *plan.Expr) {
	switch name = strings.ToLower(name); name {
	case "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp":
		e, _ = function.AtMoment(x.session.now, name, nil)
	}
	return e
}
