package sql

import (
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/types"
)

func spellSubquery(e *ast.SubqueryExpression) string {
	query := "(" + spellQuery(e.Subquery.Node) + ")"
	switch e.SubqueryType {
	case ast.SubqueryExists:
		return "EXISTS" + query
	case ast.SubqueryAny:
		return "(" + spell(e.Child) + " " + operatorSpellings[e.ComparisonType] + " ANY" + query + ")"
	}
	return query
}

// spellClause returns nothing if the clause is absent.
func spellClause(keyword string, tree ast.Expr) string {
	if tree == nil {
		return ""
	}
	return keyword + spell(tree)
}

func spellAlias(alias string, columns []string) (text string) {
	if alias != "" {
		text = " AS " + types.QuoteName(alias)
	}
	if len(columns) > 0 {
		text += "(" + spellNames(columns, ", ") + ")"
	}
	return text
}

// spellQuery serves to name a column, and so leaves out the rarer clauses.
func spellQuery(tree ast.QueryNode) (text string) {
	if ctes := tree.CTEMapRef().Entries; len(ctes) > 0 {
		text = "WITH " + spellEach(ctes, ", ", func(entry ast.CTEMapEntry) string {
			return types.QuoteName(entry.Name) + spellAlias("", entry.CTE.Aliases) + " AS (" + spellQuery(entry.CTE.Query) + ")"
		}) + " "
	}
	distinct, modifiers := "", ""
	for _, modifier := range *tree.ModifiersRef() {
		switch m := modifier.(type) {
		case *ast.DistinctModifier:
			if distinct = "DISTINCT "; len(m.DistinctOnTargets) > 0 {
				distinct += "ON (" + spellAll(m.DistinctOnTargets, ", ") + ") "
			}
		case *ast.OrderModifier:
			modifiers += spellOrder(" ORDER BY ", m.Orders)
		case *ast.LimitModifier:
			modifiers += spellClause(" LIMIT ", m.Limit) + spellClause(" OFFSET ", m.Offset)
		}
	}
	switch q := tree.(type) {
	case *ast.SelectNode:
		text += "SELECT " + distinct + spellSelect(q)
	case *ast.SetOperationNode:
		text += spellSetOperation(q.SetOpType, q.SetOpAll, q.Inputs...)
	case *ast.RecursiveCTENode:
		text += spellSetOperation(ast.SetOpUnion, q.UnionAll, q.Left, q.Right)
	}
	return text + modifiers
}

func spellSetOperation(operation ast.SetOperationType, all bool, inputs ...ast.QueryNode) string {
	keyword, byName := strings.CutSuffix(string(operation), "_BY_NAME")
	if all {
		keyword += " ALL"
	}
	if byName {
		keyword += " BY NAME"
	}
	return "(" + spellEach(inputs, ") "+keyword+" (", spellQuery) + ")"
}

func spellSelect(q *ast.SelectNode) string {
	text := spellEach(q.SelectList, ", ", func(item ast.Expr) string { return spell(item) + spellAlias(item.GetAlias(), nil) })
	if from := spellTable(q.FromTable); from != "" {
		text += " FROM " + from
	}
	text += spellClause(" WHERE ", q.Where)
	if q.AggregateHandling == ast.ForceAggregates {
		text += " GROUP BY ALL"
	} else if len(q.GroupExpressions) > 0 {
		text += " GROUP BY " + spellAll(q.GroupExpressions, ", ")
	}
	return text + spellClause(" HAVING ", q.Having) + spellClause(" QUALIFY ", q.Qualify)
}

func spellTable(tree ast.TableRef) string {
	switch t := tree.(type) {
	case *ast.BaseTableRef:
		return types.QuoteName(t.TableName) + spellAlias(t.Alias, t.ColumnNameAlias)
	case *ast.SubqueryRef:
		return "(" + spellQuery(t.Subquery.Node) + ")" + spellAlias(t.Alias, t.ColumnNameAlias)
	case *ast.TableFunctionRef:
		return spell(t.Function) + spellAlias(t.Alias, t.ColumnNameAlias)
	case *ast.ExpressionListRef:
		return "(VALUES (" + spellEach(t.Values, "), (", func(row []ast.Expr) string { return spellAll(row, ", ") }) + "))" + spellAlias(t.Alias, nil)
	case *ast.JoinRef:
		return spellJoin(t)
	}
	return ""
}

func spellJoin(j *ast.JoinRef) string {
	left, right, keyword := spellTable(j.Left), spellTable(j.Right), string(j.JoinType)
	switch j.RefType {
	case ast.JoinRefRegular:
	case ast.JoinRefCross:
		if keyword = "CROSS"; j.IsImplicit {
			return left + " , " + right
		}
	default:
		keyword = string(j.RefType) + " " + keyword
	}
	if j.Condition != nil {
		right += " ON (" + spell(j.Condition) + ")"
	} else if len(j.UsingColumns) > 0 {
		right += " USING (" + spellNames(j.UsingColumns, ", ") + ")"
	}
	return "(" + left + " " + keyword + " JOIN " + right + ")"
}
