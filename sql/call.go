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
	tree = asMethodCall(tree)
	if m := x.session.macro(MacroKind, tree.FunctionName); m != nil {
		return x.macroCall(m, tree)
	}
	name, negated := strings.ToLower(tree.FunctionName), false
	if like, ok := likeOperators[name]; ok {
		name, negated = strings.CutPrefix(like, "!")
	}
	if isAggregate(name) {
		return x.aggregateCall(name, tree)
	}
	if name == "getvariable" {
		return x.variable(name, tree.Arguments)
	}
	if e, handled, err := x.nestedCall(name, tree); handled {
		return e, err
	}
	bind := x.session.scalarFunction(name)
	if bind == nil {
		if slices.ContainsFunc(AggregateReference(), func(e function.Entry) bool { return slices.Contains(e.Names, name) }) {
			return nil, x.errorf("%s needs OVER (...)", name)
		}
		if x.session.macro(TableMacroKind, name) != nil {
			return nil, x.errorf("%q is a table macro, which belongs in FROM", name)
		}
		return nil, x.unknown("the function "+name, functionAdvice(name))
	}
	if err := x.refuse(
		feature{len(tree.OrderBys) > 0, "ORDER BY inside a function call"},
		feature{tree.ExportState, "EXPORT_STATE"},
		feature{slices.ContainsFunc(tree.Arguments, func(a ast.FunctionArgument) bool { return a.Name != "" }), "a named argument"},
		feature{tree.Distinct || tree.Filter != nil, "DISTINCT or FILTER on a scalar function"},
	); err != nil {
		return nil, err
	}
	bindArguments := x.arguments
	if name == "like" || name == "ilike" {
		bindArguments = x.matched
	}
	args, err := bindArguments(argumentsOf(tree))
	if err != nil {
		return nil, err
	}
	if len(args) == 2 && function.TypeDependsOnValue(name) {
		args[0], args[1] = x.foldedIfConstant(args[0]), x.foldedIfConstant(args[1])
	}
	if e, err := function.AtMoment(x.session.now, x.session.Zone, name, args); e != nil || err != nil {
		return e, err
	}
	e, err := bind(args)
	if err != nil {
		// The parser gives operators no position, so their errors point at an operand.
		for part := range descendants[ast.Expr](tree) {
			if part.Pos() >= 0 && part.End() > part.Pos() {
				defer x.enter(part)()
				return nil, x.locate(err)
			}
		}
		return nil, err
	}
	if negated {
		e = plan.Test(plan.Not, e)
	}
	return e, nil
}

func (b *binder) foldedIfConstant(e *plan.Expr) *plan.Expr {
	if len(e.Args) > 0 && e.Within(nil) {
		if v, err := b.evaluate(e); err == nil {
			return plan.Const(e.Type, v)
		}
	}
	return e
}

// asMethodCall reads x.f(a), which parses as a function in the schema x, as f(x, a).
func asMethodCall(tree *ast.FunctionExpression) *ast.FunctionExpression {
	path := tree.Qualification
	if len(path) == 0 {
		path = slices.DeleteFunc([]string{tree.Catalog, tree.Schema}, func(name string) bool { return name == "" })
	}
	if len(path) == 0 || len(path) == 1 && strings.EqualFold(path[0], "main") {
		return tree
	}
	receiver := &ast.ColumnRefExpression{ColumnNames: path}
	receiver.Span = tree.Span
	call := *tree
	call.Catalog, call.Schema, call.Qualification = "", "", nil
	call.Arguments = append([]ast.FunctionArgument{{Expr: receiver}}, tree.Arguments...)
	return &call
}

// keywordCall binds a function that is written without brackets, such as current_date. It returns nil for any other name.
func (x exprBinder) keywordCall(name string) (e *plan.Expr) {
	switch name = strings.ToLower(name); name {
	case "current_date", "current_time", "current_timestamp", "localtime", "localtimestamp":
		e, _ = function.AtMoment(x.session.now, x.session.Zone, name, nil)
	}
	return e
}
