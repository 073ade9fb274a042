package sql

import (
	"fmt"
	"slices"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
)

// Insert adds the rows of a query, which has the table's columns.
type Insert struct {
	Table *TableDefinition
	Query *Query
}

func (*Insert) command() {}

func (b *binder) insert(tree *ast.InsertStatement) (Command, error) {
	if err := b.refuse(
		feature{tree.Schema != "", "a name with a schema"},
		feature{tree.OnConflict != nil, "ON CONFLICT, OR REPLACE or OR IGNORE"},
		feature{len(tree.Returning) > 0, "RETURNING"},
		feature{tree.Overriding != "", "OVERRIDING"},
	); err != nil {
		return nil, err
	}
	table, err := b.insertionTarget(tree.Table)
	if err != nil {
		return nil, err
	}
	source, targets, err := b.insertedRows(table, tree)
	if err != nil {
		return nil, err
	}
	rows, given := &plan.Project{Input: source}, source.Columns()
	for i, column := range table.Columns {
		var e *plan.Expr
		if at := slices.Index(targets, i); at >= 0 {
			e, err = assign(column, given[at].Ref())
		} else {
			e, err = b.defaultOf(table, column)
		}
		if err != nil {
			return nil, err
		}
		b.addOutput(rows, column.Name, e)
	}
	return &Insert{table, b.queryOf(rows)}, nil
}

func (b *binder) insertionTarget(name string) (*TableDefinition, error) {
	switch definition := b.session.defined(name).(type) {
	case *TableDefinition:
		return definition, nil
	case *View:
		return nil, b.errorf("cannot insert into %q, which is a view", name)
	}
	if table, err := b.catalog.Named(name); table != nil || err != nil {
		return nil, b.errorf("cannot insert into %q, which was registered; CREATE TABLE ... AS makes a copy that takes rows", name)
	}
	return nil, b.errorf("unknown table %q%s", name, choices(name, "tables", b.catalog.Names()))
}

// insertedRows binds what follows the table's name, and returns the table's column for each of its own.
func (b *binder) insertedRows(table *TableDefinition, tree *ast.InsertStatement) (rows plan.Node, targets []int, err error) {
	if tree.Query == nil {
		return plan.OneRow(), nil, nil
	}
	if targets, err = table.positions(tree.Columns); err != nil {
		return nil, nil, err
	}
	byName := tree.ColumnOrder == ast.InsertByName
	if err := b.with(tree.CTEs.Entries, nil); err != nil {
		return nil, nil, err
	}
	if list := bareValues(tree.Query.Node); list != nil && byName {
		return nil, nil, b.errorf("INSERT BY NAME takes a SELECT, since VALUES has no names")
	} else if list != nil {
		rows, err = b.assignedValues(table, targets, list)
		return rows, targets, err
	}
	rows, err = b.query(tree.Query.Node, nil)
	switch {
	case err != nil:
		return nil, nil, err
	case !byName:
		return rows, targets, checkWidth(table, targets, len(rows.Columns()))
	case len(tree.Columns) > 0:
		return nil, nil, b.errorf("INSERT BY NAME takes no list of columns")
	}
	var names []string
	for _, c := range rows.Columns() {
		names = append(names, c.Name)
	}
	targets, err = table.positions(names)
	return rows, targets, err
}

func selectAllFrom(table ast.TableRef) *ast.SelectNode {
	return &ast.SelectNode{SelectList: []ast.Expr{&ast.StarExpression{}}, FromTable: table}
}

// positions returns where the table has each of some columns. No names mean all columns.
func (t *TableDefinition) positions(names []string) (positions []int, _ error) {
	var all []string
	for i, c := range t.Columns {
		all, positions = append(all, c.Name), append(positions, i)
	}
	if len(names) > 0 {
		positions = positions[:0]
	}
	for _, name := range names {
		at := t.find(name)
		if at < 0 {
			return nil, fmt.Errorf("table %q has no column %q%s", t.name, name, choices(name, "columns", all))
		} else if slices.Contains(positions, at) {
			return nil, fmt.Errorf("column %q is given twice", name)
		}
		positions = append(positions, at)
	}
	return positions, nil
}

func checkWidth(table *TableDefinition, targets []int, values int) error {
	if values != len(targets) {
		return fmt.Errorf("INSERT fills %d columns of %q, but a row has %d values", len(targets), table.name, values)
	}
	return nil
}

// bareSource returns what a query selects from, if it does nothing else.
func bareSource(tree ast.QueryNode) ast.TableRef {
	node, ok := tree.(*ast.SelectNode)
	if !ok || len(node.SelectList) != 1 || len(node.Modifiers) > 0 || node.Sample != nil || len(node.GroupSets) > 0 {
		return nil
	}
	// Every other clause is a child.
	star, ok := node.SelectList[0].(*ast.StarExpression)
	if !ok || star.End() > star.Pos() || len(node.Children()) != 2 {
		return nil
	}
	return node.FromTable
}

func bareValues(tree ast.QueryNode) *ast.ExpressionListRef {
	list, _ := bareSource(tree).(*ast.ExpressionListRef)
	return list
}

// assignedValues casts each value straight to its column's type, rather than to one that the rows share.
func (b *binder) assignedValues(table *TableDefinition, targets []int, list *ast.ExpressionListRef) (plan.Node, error) {
	values := &plan.Values{Rows: make([][]*plan.Expr, len(list.Values))}
	for _, at := range targets {
		values.Output = append(values.Output, b.ids.NewColumn(table.Columns[at].Name, table.Columns[at].Type))
	}
	for r, row := range list.Values {
		if err := checkWidth(table, targets, len(row)); err != nil {
			return nil, err
		}
		for i, tree := range row {
			e, err := b.assignedValue(table, table.Columns[targets[i]], tree)
			if err != nil {
				return nil, err
			}
			values.Rows[r] = append(values.Rows[r], e)
		}
	}
	if !plan.Test(plan.And, slices.Concat(values.Rows...)...).Within(nil) {
		// A subquery or a random number needs a row to be computed for.
		return plan.UnionOf(values.Output, slices.Repeat([]plan.Node{plan.OneRow()}, len(values.Rows)), values.Rows), nil
	}
	return values, nil
}

func (b *binder) assignedValue(table *TableDefinition, column ColumnDefinition, tree ast.Expr) (*plan.Expr, error) {
	defer b.enter(tree)()
	if _, ok := tree.(*ast.DefaultExpression); ok {
		return b.defaultOf(table, column)
	}
	e, err := exprBinder{binder: b, scope: new(scope), noAggregatesIn: "a column's value"}.expr(tree)
	if err == nil {
		e, err = assign(column, e)
	}
	return e, b.locate(err)
}

func assign(column ColumnDefinition, e *plan.Expr) (*plan.Expr, error) {
	e, err := function.Cast(e, column.Type)
	if err != nil {
		return nil, fmt.Errorf("column %q: %w", column.Name, err)
	}
	return e, nil
}

// defaultOf binds a column's DEFAULT anew, so that it may be the time or a random number.
func (b *binder) defaultOf(table *TableDefinition, column ColumnDefinition) (*plan.Expr, error) {
	if column.fallback == nil {
		return plan.NullOf(column.Type), nil
	}
	if _, ok := column.fallback.(*ast.DefaultExpression); ok {
		return nil, b.errorf("a DEFAULT cannot be DEFAULT")
	}
	for range descendants[*ast.SubqueryExpression](column.fallback) {
		return nil, b.errorf("a DEFAULT cannot have a subquery")
	}
	if err := b.refuseParameters(column.fallback, "a DEFAULT"); err != nil {
		return nil, err
	}
	defer b.visit(place{text: table.text})()
	return b.assignedValue(table, column, column.fallback)
}
