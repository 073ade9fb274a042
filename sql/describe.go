package sql

import (
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// show binds DESCRIBE, SHOW or SUMMARIZE.
func (b *binder) show(tree *ast.ShowRef) (plan.Node, error) {
	query := tree.Query
	switch {
	case tree.ShowType == ast.ShowTypeShowSpecial && tree.TableName == `"tables"`:
		return b.showTables(), nil
	case tree.ShowType == ast.ShowTypeShowSpecial || tree.ShowType == ast.ShowTypeShowFrom:
		return nil, b.unsupported("SHOW of anything but TABLES, a table or a query")
	case query == nil:
		query = selectAllFrom(&ast.BaseTableRef{TableName: tree.TableName})
	}
	if table, ok := bareSource(query).(*ast.BaseTableRef); ok && table.End() <= table.Pos() {
		// The parser gives the name no position, which is what tells a path in quotes from a table.
		b.position += max(strings.Index(b.text[b.position:], "'"+table.TableName+"'"), 0)
	}
	if tree.ShowType == ast.ShowTypeSummary {
		return b.summarize(query)
	}
	return b.describe(query)
}

func textConstant(s string) *plan.Expr { return plan.Const(types.Varchar, types.Value{Str: s}) }

// textTable returns a table of no rows whose columns are text.
func (b *binder) textTable(names ...string) *plan.Values {
	table := new(plan.Values)
	for _, name := range names {
		table.Output = append(table.Output, b.ids.NewColumn(name, types.Varchar))
	}
	return table
}

func (b *binder) showTables() plan.Node {
	table := b.textTable("name")
	for _, name := range b.catalog.Names() {
		table.Rows = append(table.Rows, []*plan.Expr{textConstant(name)})
	}
	return table
}

func (b *binder) describe(query ast.QueryNode) (plan.Node, error) {
	node, err := b.described(query)
	if err != nil {
		return nil, err
	}
	table, null := b.textTable("column_name", "column_type", "null", "key", "default", "extra"), plan.NullOf(types.Varchar)
	for _, c := range node.Columns() {
		nullable, fallback, extra := textConstant("YES"), null, null
		field, definition := b.origin(node, c.ID)
		if definition.NotNull {
			nullable = textConstant("NO")
		}
		if definition.fallback != nil {
			fallback = textConstant(spell(definition.fallback))
		}
		if field.Unreadable != "" {
			extra = textConstant("cannot be read: " + field.Unreadable)
		}
		table.Rows = append(table.Rows, []*plan.Expr{textConstant(c.Name), textConstant(typeName(c.Type)), nullable, null, fallback, extra})
	}
	return table, nil
}

// described binds a query without failing, as a star does, on a table's column that cannot be read.
func (b *binder) described(query ast.QueryNode) (plan.Node, error) {
	table, ok := bareSource(query).(*ast.BaseTableRef)
	if !ok {
		return b.query(query, nil)
	}
	node, s, err := b.from(table, nil)
	if err != nil {
		return nil, err
	}
	shown := &plan.Project{Input: node}
	for _, e := range s.star("") {
		b.addOutput(shown, e.name, e.value)
	}
	return shown, nil
}

// typeName quotes the type of a bare NULL, as DuckDB does.
func typeName(t types.Type) string {
	if t == types.Null {
		return `"NULL"`
	}
	return t.String()
}

// origin returns the table's column that one of a node's is a plain copy of. Both results are zero if there is none.
func (b *binder) origin(node plan.Node, id plan.ColumnID) (field plan.Field, definition ColumnDefinition) {
	switch node := node.(type) {
	case *plan.Scan:
		at := node.Fields[plan.Position(node.Read, id)]
		if table, ok := b.session.defined(node.Table.Name).(*TableDefinition); ok && at < len(table.Columns) {
			definition = table.Columns[at]
		}
		return node.Table.Fields[at], definition
	case *plan.Project:
		if e := node.Exprs[plan.Position(node.Output, id)]; e.Op == plan.ColumnRef && plan.Position(node.Input.Columns(), e.Column) >= 0 {
			return b.origin(node.Input, e.Column)
		}
	case *plan.Filter, *plan.Sort, *plan.Limit:
		return b.origin(node.Inputs()[0], id)
	}
	return field, definition
}
