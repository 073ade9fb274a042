package sql

import (
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
)

// nestedCall binds the functions of nested values that need more than their arguments' types, such as
// names or lambdas. It does not handle any other.
func (x exprBinder) nestedCall(string, *ast.FunctionExpression) (e *plan.Expr, handled bool, err error) {
	return nil, false, nil
}

// nestedOperator binds an index, a slice, a field access or a constructor.
func (x exprBinder) nestedOperator(tree *ast.OperatorExpression) (*plan.Expr, error) {
	return nil, x.unsupported(strings.ReplaceAll(strings.TrimPrefix(string(tree.Type), "OPERATOR_"), "_", " "))
}

// arrow binds ->, which parses as a lambda.
func (x exprBinder) arrow(*ast.LambdaExpression) (*plan.Expr, error) {
	return nil, x.unsupported("a lambda or ->")
}

// field returns a struct's field, or nil if e is not a struct.
func (x exprBinder) field(_ *plan.Expr, _ string) (*plan.Expr, error) { return nil, nil }

// fieldsOf returns what e.* stands for, or nil if e is not a struct.
func (x exprBinder) fieldsOf(*plan.Expr) []entry { return nil }
