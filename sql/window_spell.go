package sql

import (
	"strings"

	"github.com/sqlc-dev/darkwing/ast"
)

func spellOrder(keyword string, terms []ast.OrderByNode) (text string) {
	for _, term := range terms {
		text += keyword + spell(term.Expression) +
			map[ast.OrderType]string{ast.OrderAscending: " ASC", ast.OrderDescending: " DESC"}[term.Type] +
			map[ast.NullOrder]string{ast.NullsFirst: " NULLS FIRST", ast.NullsLast: " NULLS LAST"}[term.NullOrder]
		keyword = ", "
	}
	return text
}

func spellWindow(e *ast.WindowExpression) string {
	text := spellCall(&ast.FunctionExpression{FunctionName: e.FunctionName, Arguments: e.Arguments, Distinct: e.Distinct, OrderBys: e.ArgOrders, Filter: e.FilterExpr})
	if e.IgnoreNulls {
		text = strings.TrimSuffix(text, ")") + " IGNORE NULLS)"
	}
	over := spellOrder(" ORDER BY ", e.Orders) + spellFrame(e)
	if len(e.Partitions) > 0 {
		over = "PARTITION BY " + spellAll(e.Partitions, ", ") + over
	}
	return text + " OVER (" + strings.TrimPrefix(over, " ") + ")"
}

func spellFrame(e *ast.WindowExpression) string {
	exclusion := ""
	if e.ExcludeClause != ast.WindowExcludeNoOther {
		exclusion = " EXCLUDE " + strings.ReplaceAll(string(e.ExcludeClause), "_", " ")
	} else if e.FrameStart == ast.WindowUnboundedPreceding && e.FrameEnd == ast.WindowCurrentRowRange {
		return ""
	}
	// A boundary's name is such as UNBOUNDED_PRECEDING, CURRENT_ROW_RANGE or EXPR_FOLLOWING_ROWS.
	unit := "ROWS"
	bound := func(kind ast.WindowBoundary, offset ast.Expr) string {
		words := strings.Split(string(kind), "_")
		if len(words) == 3 {
			unit = words[2]
		}
		if offset != nil {
			words[0] = spell(offset)
		}
		return words[0] + " " + words[1]
	}
	bounds := bound(e.FrameStart, e.StartExpr) + " AND " + bound(e.FrameEnd, e.EndExpr)
	return " " + unit + " BETWEEN " + bounds + exclusion
}
