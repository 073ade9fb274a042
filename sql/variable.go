package sql

import (
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// SetVariable gives a lower-case name the one value of a query. Without a query, it takes the value away.
type SetVariable struct {
	Name  string
	Query *Query
}

func (*SetVariable) command() {}

func (b *binder) setVariable(name string, value ast.Expr) (Command, error) {
	if word, ok := value.(*ast.ColumnRefExpression); ok {
		value = stringLiteral(strings.Join(word.ColumnNames, "."))
	}
	// As a scalar subquery, the value cannot have several rows or columns.
	selecting := func(e ast.Expr) ast.QueryNode {
		return &ast.SelectNode{SelectList: []ast.Expr{e}, FromTable: &ast.EmptyTableRef{}, AggregateHandling: ast.StandardHandling}
	}
	root, err := b.query(selecting(&ast.SubqueryExpression{SubqueryType: ast.SubqueryScalar, Subquery: &ast.SelectStatement{Node: selecting(value)}}), nil)
	return &SetVariable{strings.ToLower(name), b.queryOf(root)}, err
}

// variable binds getvariable.
func (x exprBinder) variable(name string, args []ast.FunctionArgument) (*plan.Expr, error) {
	if len(args) != 1 {
		return nil, function.NoOverload(name, nil)
	}
	e, err := x.expr(args[0].Expr)
	if err != nil {
		return nil, err
	}
	key, err := x.valueOf(e)
	if v, isSet := x.session.Variables[strings.ToLower(key.Str)]; isSet && !key.Null {
		return plan.Const(v.Type, v.Value), err
	}
	return plan.NullOf(types.Null), err
}
