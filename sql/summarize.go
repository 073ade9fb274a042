package sql

import (
	"strconv"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A statistic is a column of SUMMARIZE.
type statistic struct {
	name   string
	result types.Type
	// of returns the aggregate of a column, or nil if its type has none.
	of func(column ast.Expr, t types.Type) ast.Expr
}

func statistics() []statistic {
	aggregate := func(name string, suits func(types.Type) bool, more ...ast.Expr) func(ast.Expr, types.Type) ast.Expr {
		return func(column ast.Expr, t types.Type) ast.Expr {
			if !suits(t) {
				return nil
			}
			return callTree(name, append([]ast.Expr{column}, more...)...)
		}
	}
	always := func(types.Type) bool { return true }
	measures := func(t types.Type) bool { return t.IsNumeric() || t.IsInstant() || t == types.Time }
	return []statistic{
		{"min", types.Varchar, aggregate("min", always)},
		{"max", types.Varchar, aggregate("max", always)},
		{"approx_unique", types.BigInt, aggregate("approx_count_distinct", always)},
		{"avg", types.Varchar, aggregate("avg", measures)},
		{"std", types.Varchar, aggregate("stddev", types.Type.IsNumeric)},
		{"q25", types.Varchar, aggregate("approx_quantile", measures, doubleTree(0.25))},
		{"q50", types.Varchar, aggregate("approx_quantile", measures, doubleTree(0.5))},
		{"q75", types.Varchar, aggregate("approx_quantile", measures, doubleTree(0.75))},
		{"count", types.BigInt, func(ast.Expr, types.Type) ast.Expr { return callTree("count_star") }},
		{"null_percentage", types.Decimal(9, 2), func(column ast.Expr, _ types.Type) ast.Expr {
			rows := callTree("nullif", callTree("count_star"), doubleTree(0))
			return callTree("*", callTree("-", doubleTree(1), callTree("/", callTree("count", column), rows)), doubleTree(100))
		}},
	}
}

func callTree(name string, args ...ast.Expr) ast.Expr {
	call := &ast.FunctionExpression{FunctionName: name}
	for _, arg := range args {
		call.Arguments = append(call.Arguments, ast.FunctionArgument{Expr: arg})
	}
	return call
}

func doubleTree(f float64) ast.Expr {
	return &ast.ConstantExpression{
		Literal: ast.Literal{Kind: ast.LiteralNumeric, Text: strconv.FormatFloat(f, 'g', -1, 64)},
		Value:   ast.Value{Type: ast.LogicalType{ID: "DOUBLE"}, Kind: ast.ValueDouble, Float64: f},
	}
}

// summarize computes every statistic of every column in one row, and then deals that row out to one for each column.
func (b *binder) summarize(query ast.QueryNode) (plan.Node, error) {
	described, err := b.query(query, nil)
	if err != nil {
		return nil, err
	}
	source, stats := &ast.SubqueryRef{Subquery: &ast.SelectStatement{Node: query}}, statistics()
	wide, labels := &ast.SelectNode{FromTable: source}, b.textTable("column_name", "column_type")
	position := b.ids.NewColumn("position", types.BigInt)
	labels.Output = append(labels.Output, position)
	type cell struct{ row, statistic int }
	var cells []cell // for each of wide's outputs
	for row, c := range described.Columns() {
		labels.Rows = append(labels.Rows, []*plan.Expr{textConstant(c.Name), textConstant(typeName(c.Type)), bigIntConstant(row)})
		source.ColumnNameAlias = append(source.ColumnNameAlias, defaultName(row))
		for i, s := range stats {
			if tree := s.of(&ast.ColumnRefExpression{ColumnNames: []string{defaultName(row)}}, c.Type); tree != nil {
				wide.SelectList, cells = append(wide.SelectList, tree), append(cells, cell{row, i})
			}
		}
	}
	figures, err := b.query(wide, nil)
	if err != nil {
		return nil, err
	}
	branches := make([][]*plan.Expr, len(stats))
	for i, figure := range figures.Columns() {
		c := cells[i]
		value, err := function.Cast(figure.Ref(), stats[c.statistic].result)
		if err != nil {
			return nil, err
		}
		branches[c.statistic] = append(branches[c.statistic], plan.Test(plan.Equal, position.Ref(), bigIntConstant(c.row)), value)
	}
	rows := plan.Extend(plan.NewJoin(plan.InnerJoin, labels, figures, nil), b.ids)
	result := &plan.Project{Output: labels.Output[:2:2], Exprs: plan.Refs(labels.Output[:2])}
	for i, s := range stats {
		e := plan.NullOf(s.result)
		if branches[i] != nil {
			e = &plan.Expr{Op: plan.Case, Type: s.result, Args: append(branches[i], e)}
		}
		b.addOutput(result, s.name, rows.Column(e).Ref())
	}
	// Only the figures that are shown pass through the sort.
	result.Input = &plan.Sort{Input: rows.Node(), Keys: []plan.SortKey{{Column: position}}}
	return result, nil
}

func bigIntConstant(n int) *plan.Expr { return plan.Const(types.BigInt, types.Value{Int: int64(n)}) }
