package sql

import (
	"fmt"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// Arguments are the values of parameters, by lower-case name. ? and $1 go by their number, as "1".
type Arguments map[string]Argument

// An Argument is the value of a parameter.
type Argument struct {
	Type  types.Type
	Value types.Value
}

// Check returns an error unless some statements use every argument, and have one for every parameter.
func (a Arguments) Check(statements []Statement) error {
	unused := maps.Clone(a)
	for _, s := range statements {
		for parameter := range descendants[*ast.ParameterExpression](s.tree) {
			if _, err := a.find(parameter); err != nil {
				return errorAt(s.text, parameter.Pos(), err)
			}
			delete(unused, strings.ToLower(parameter.Identifier()))
		}
	}
	if len(unused) > 0 {
		return fmt.Errorf("a value is given for $%s, but the SQL has no such parameter", slices.Min(slices.Collect(maps.Keys(unused))))
	}
	return nil
}

func (a Arguments) find(tree *ast.ParameterExpression) (Argument, error) {
	argument, ok := a[strings.ToLower(tree.Identifier())]
	if !ok {
		return argument, fmt.Errorf("no value is given for the parameter $%s", tree.Identifier())
	}
	return argument, nil
}

// parameter binds a value as a literal, so that text or an integer takes the type of what it meets.
func (x exprBinder) parameter(tree *ast.ParameterExpression) (*plan.Expr, error) {
	a, err := x.session.Arguments.find(tree)
	return &plan.Expr{Op: plan.Constant, Type: a.Type, Value: a.Value, Literal: a.Type == types.Varchar || a.Type.IsInteger()}, err
}

// refuseParameters guards what outlasts the statement, and so its arguments.
func (b *binder) refuseParameters(tree ast.Node, what string) error {
	for parameter := range descendants[*ast.ParameterExpression](tree) {
		defer b.enter(parameter)()
		return b.errorf("%s cannot have a parameter", what)
	}
	return nil
}

// descendants yields the nodes of one type in a tree.
func descendants[T ast.Node](tree ast.Node) iter.Seq[T] {
	return func(yield func(T) bool) {
		for waiting := []ast.Node{tree}; len(waiting) > 0; {
			node := waiting[0]
			if wanted, ok := node.(T); ok && !yield(wanted) {
				return
			}
			// The parser lists an absent query as a nil pointer.
			waiting = append(waiting[1:], slices.DeleteFunc(childrenOf(node), func(n ast.Node) bool { return reflect.ValueOf(n).IsNil() })...)
		}
	}
}

// childrenOf adds the ON of PIVOT and UNPIVOT, which the parser leaves out of their children.
func childrenOf(node ast.Node) []ast.Node {
	children := node.Children()
	if pivot, ok := node.(*ast.PivotRef); ok {
		for _, on := range pivot.Pivots {
			for _, e := range on.PivotExpressions {
				children = append(children, e)
			}
			for _, entry := range on.Entries {
				if entry.StarExpr != nil {
					children = append(children, entry.StarExpr)
				}
			}
			children = append(children, on.Subquery)
		}
	}
	return children
}
