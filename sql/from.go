package sql

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
)

func (b *binder) from(tree ast.TableRef, outer *scope) (plan.Node, *scope, error) {
	defer b.enter(tree)()
	var (
		node       plan.Node
		sample     *ast.SampleOptions
		name       string
		alias      string
		aliases    []string
		err        error
		isFunction bool
	)
	switch tree := tree.(type) {
	case *ast.EmptyTableRef:
		return plan.OneRow(), new(scope), nil
	case *ast.JoinRef:
		return b.aliasedJoin(tree, outer)
	case *ast.BaseTableRef:
		sample, alias, aliases = tree.Sample, tree.Alias, tree.ColumnNameAlias
		node, name, err = b.table(tree, &aliases)
	case *ast.SubqueryRef:
		sample, alias, aliases, name = tree.Sample, tree.Alias, tree.ColumnNameAlias, "unnamed_subquery"
		node, err = b.query(tree.Subquery.Node, outer)
	case *ast.ExpressionListRef:
		sample, alias, aliases = tree.Sample, tree.Alias, tree.ExpectedNames
		node, err = b.values(tree.Values, outer)
	case *ast.TableFunctionRef:
		sample, alias, aliases = tree.Sample, tree.Alias, tree.ColumnNameAlias
		if node, name, err = b.macroTable(tree, outer, &aliases); node == nil && err == nil {
			node, name, err = b.tableFunction(tree, outer)
			isFunction = true
		}
	case *ast.ShowRef:
		node, err = b.show(tree)
	case *ast.PivotRef:
		sample, alias, aliases = tree.Sample, tree.Alias, tree.ColumnNameAlias
		node, err = b.reshape(tree, outer)
	default:
		err = b.unsupported("this kind of table")
	}
	if err != nil {
		return nil, nil, b.locate(err)
	}
	if alias != "" {
		name = alias
	}
	s, err := newScope(name, node.Columns(), aliases)
	if err == nil {
		describeFields(s, node)
		if isFunction {
			nameByAlias(s, tree, node)
		}
		node, err = b.sample(node, sample)
	}
	if err != nil {
		return nil, nil, b.locate(err)
	}
	return b.hinted(node, name), s, nil
}

// table binds a WITH query, a table or a path, in that order of preference, and returns its default alias.
func (b *binder) table(tree *ast.BaseTableRef, aliases *[]string) (plan.Node, string, error) {
	if tree.At != nil {
		return nil, "", b.unsupported("AT")
	}
	parts := slices.DeleteFunc([]string{tree.CatalogName, tree.SchemaName, tree.TableName}, func(s string) bool { return s == "" })
	name := strings.Join(parts, ".")
	for c := b.ctes; c != nil; c = c.earlier {
		if strings.EqualFold(c.name, name) {
			node, err := b.use(c)
			if n := len(*aliases); err == nil && n < len(c.aliases) {
				*aliases = slices.Concat(*aliases, c.aliases[n:max(n, min(len(c.aliases), len(node.Columns())))])
			}
			return node, name, err
		}
	}
	if node, err := b.view(name); node != nil || err != nil {
		return node, name, err
	}
	return b.storedTable(name)
}

func (b *binder) values(rows [][]ast.Expr, outer *scope) (plan.Node, error) {
	values := &plan.Values{Rows: make([][]*plan.Expr, len(rows))}
	context := exprBinder{binder: b, scope: &scope{outer: outer}, noAggregatesIn: "VALUES"}
	for i := range rows[0] {
		trees := make([]ast.Expr, len(rows))
		for r, row := range rows {
			if len(row) != len(rows[0]) {
				return nil, b.errorf("the rows of VALUES differ in length")
			}
			trees[r] = row[i]
		}
		column, err := context.unified(trees)
		if err != nil {
			return nil, err
		}
		values.Output = append(values.Output, b.ids.NewColumn(defaultName(i), column[0].Type))
		for r, e := range column {
			values.Rows[r] = append(values.Rows[r], e)
		}
	}
	all := slices.Concat(values.Rows...)
	if plan.Test(plan.And, all...).Within(nil) {
		return values, nil
	}
	return plan.UnionOf(values.Output, slices.Repeat([]plan.Node{plan.OneRow()}, len(rows)), values.Rows), b.requireRowwise("VALUES", all...)
}
