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
	// of returns the aggregate of a column, or NULL if its type has none.
	of func(column ast.Expr, t types.Type) ast.Expr
}

func statistics() []statistic {
	aggregate := func(name string, suits func(types.Type) bool, more ...ast.Expr) func(ast.Expr, types.Type) ast.Expr {
		return func(column ast.Expr, t types.Type) ast.Expr {
			if !suits(t) {
				return &ast.ConstantExpression{Literal: ast.Literal{Kind: ast.LiteralNull}}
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

// summarize aggregates each column on its own, since the cost of exact quantiles and distinct counts
// in one aggregate grows with the square of their number. The rows are computed once, as a WITH query's are.
func (b *binder) summarize(query ast.QueryNode) (plan.Node, error) {
	rows, err := b.use(&cte{tree: &ast.CommonTableExpr{Query: query}, earlier: b.ctes})
	if err != nil {
		return nil, err
	}
	output, stats := b.textTable("column_name", "column_type").Output, statistics()
	for _, s := range stats {
		output = append(output, b.ids.NewColumn(s.name, s.result))
	}
	position := b.ids.NewColumn("position", types.BigInt)
	var inputs []plan.Node
	var exprs [][]*plan.Expr
	for i, c := range rows.Columns() {
		figures, values, err := b.summarizeColumn(plan.Keep(rows, []plan.Column{c}), stats)
		if err != nil {
			return nil, err
		}
		labels := []*plan.Expr{plan.Const(types.BigInt, types.Value{Int: int64(i)}), textConstant(c.Name), textConstant(typeName(c.Type))}
		inputs, exprs = append(inputs, figures), append(exprs, append(labels, values...))
	}
	all := plan.UnionOf(append([]plan.Column{position}, output...), inputs, exprs)
	return plan.Keep(&plan.Sort{Input: all, Keys: []plan.SortKey{{Column: position}}}, output), nil
}

// summarizeColumn returns a node of one row, and each statistic in terms of it.
func (b *binder) summarizeColumn(column plan.Node, stats []statistic) (figures plan.Node, values []*plan.Expr, err error) {
	const name = "summarized"
	defer func(visible *cte) { b.ctes = visible }(b.ctes)
	b.ctes = &cte{name: name, aliases: []string{name}, rows: column}
	query := &ast.SelectNode{FromTable: &ast.BaseTableRef{TableName: name}}
	for _, s := range stats {
		query.SelectList = append(query.SelectList, s.of(&ast.ColumnRefExpression{ColumnNames: []string{name}}, column.Columns()[0].Type))
	}
	if figures, err = b.query(query, nil); err != nil {
		return nil, nil, err
	}
	values = plan.Refs(figures.Columns())
	for i := 0; i < len(values) && err == nil; i++ {
		values[i], err = function.Cast(values[i], stats[i].result)
	}
	return figures, values, err
}
