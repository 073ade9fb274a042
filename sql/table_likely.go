package sql

import (
	"cmp"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
)

// expectFilter tells the catalog, until the returned function is called, that a SELECT's tables will likely be filtered by its WHERE.
// A partitioned table then need not take its columns from a file that the query has no other reason to open.
func (b *binder) expectFilter(tree *ast.SelectNode) (done func()) {
	catalog, ok := b.catalog.(FileCatalog)
	if !ok || tree.Where == nil {
		return func() {}
	}
	var outer plan.Likely
	outer = catalog.Expect(func(columns []plan.Column) []*plan.Expr {
		filters := b.filtersOver(columns, tree)
		if outer != nil {
			filters = append(filters, outer(columns)...)
		}
		return filters
	})
	return func() { catalog.Expect(outer) }
}

// filtersOver returns the parts of a WHERE that bind with nothing but some columns, whichever table they are taken from.
func (b *binder) filtersOver(columns []plan.Column, tree *ast.SelectNode) (filters []*plan.Expr) {
	s := new(scope)
	for i, table := range append([]string{""}, tableNames(tree.FromTable)...) {
		for _, c := range columns {
			s.entries = append(s.entries, entry{table: table, name: c.Name, value: c.Ref(), merged: i > 0})
		}
	}
	scratch := newBinder(b.text, noCatalog{})
	scratch.session = b.session
	for terms := []ast.Expr{tree.Where}; len(terms) > 0; terms = terms[1:] {
		if and, ok := terms[0].(*ast.ConjunctionExpression); ok && and.Type == ast.ConjunctionAnd {
			terms = append(terms, and.Operands...)
		} else if e, err := (exprBinder{binder: scratch, scope: s, noAggregatesIn: "WHERE"}).condition(terms[0]); err == nil {
			filters = append(filters, e)
		}
	}
	return filters
}

func tableNames(tree ast.TableRef) []string {
	switch tree := tree.(type) {
	case *ast.JoinRef:
		return append(tableNames(tree.Left), tableNames(tree.Right)...)
	case *ast.BaseTableRef:
		return []string{cmp.Or(tree.Alias, tree.TableName)}
	case *ast.TableFunctionRef:
		return []string{tree.Alias}
	case *ast.SubqueryRef:
		return []string{tree.Alias}
	}
	return nil
}

type noCatalog struct{}

func (noCatalog) Named(string) (*plan.Table, error) { return nil, nil }
func (noCatalog) Names() []string                   { return nil }
