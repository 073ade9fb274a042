package sql

import (
	"strings"

	"github.com/sqlc-dev/darkwing/ast"
)

var operatorSpellings = map[ast.ExpressionType]string{
	ast.CompareEqual: "=", ast.CompareNotEqual: "!=", ast.CompareLessThan: "<", ast.CompareLessThanOrEqual: "<=",
	ast.CompareGreaterThan: ">", ast.CompareGreaterThanOrEqual: ">=",
	ast.CompareDistinctFrom: "IS DISTINCT FROM", ast.CompareNotDistinctFrom: "IS NOT DISTINCT FROM",
	ast.ConjunctionAnd: "AND", ast.ConjunctionOr: "OR", ast.CompareIn: "IN", ast.CompareNotIn: "NOT IN",
	ast.OperatorIsNull: "IS NULL", ast.OperatorIsNotNull: "IS NOT NULL",
}

// spell writes an expression as DuckDB does when it names a column that has no alias.
func spell(tree ast.Expr) string {
	switch e := tree.(type) {
	case *ast.ColumnRefExpression:
		return strings.Join(e.ColumnNames, ".")
	case *ast.ConstantExpression:
		return spellLiteral(e.Literal)
	case *ast.FunctionExpression:
		return spellCall(e)
	case *ast.WindowExpression:
		return spellWindow(e)
	case *ast.OperatorExpression:
		return spellOperator(e)
	case *ast.ComparisonExpression:
		return "(" + spell(e.Left) + " " + operatorSpellings[e.Type] + " " + spell(e.Right) + ")"
	case *ast.ConjunctionExpression:
		return "(" + spellAll(e.Operands, " "+operatorSpellings[e.Type]+" ") + ")"
	case *ast.BetweenExpression:
		return "(" + spell(e.Input) + " BETWEEN " + spell(e.Lower) + " AND " + spell(e.Upper) + ")"
	case *ast.CaseExpression:
		text := "CASE "
		for _, check := range e.CaseChecks {
			text += " WHEN (" + spell(check.When) + ") THEN (" + spell(check.Then) + ")"
		}
		return text + " ELSE " + spell(e.ElseExpr) + " END"
	case *ast.CastExpression:
		keyword, target := "CAST(", e.ResolvedType
		if e.TryCast {
			keyword = "TRY_CAST("
		}
		if e.CastType != nil {
			target = spell(e.CastType)
		}
		return keyword + spell(e.Child) + " AS " + target + ")"
	case *ast.TypeExpression:
		if len(e.Args) > 0 {
			return e.TypeName + "(" + spellAll(e.Args, ", ") + ")"
		}
		return e.TypeName
	}
	return "?"
}

func spellAll(trees []ast.Expr, separator string) string {
	texts := make([]string, len(trees))
	for i, tree := range trees {
		texts[i] = spell(tree)
	}
	return strings.Join(texts, separator)
}

func spellLiteral(l ast.Literal) string {
	switch l.Kind {
	case ast.LiteralNull:
		return "NULL"
	case ast.LiteralString:
		return "'" + strings.ReplaceAll(l.Text, "'", "''") + "'"
	case ast.LiteralHex:
		return "X'" + l.Text + "'"
	}
	return l.Text
}

func spellCall(e *ast.FunctionExpression) string {
	args := argumentsOf(e)
	switch {
	case e.IsOperator && len(args) == 1:
		return "(" + e.FunctionName + "(" + spell(args[0]) + "))"
	case e.IsOperator && len(args) == 2:
		return "(" + spellAll(args, " "+e.FunctionName+" ") + ")"
	}
	text := spellAll(args, ", ") + spellOrder(" ORDER BY ", e.OrderBys) + ")"
	if e.Distinct {
		text = "DISTINCT " + text
	}
	if e.Filter != nil {
		text += " FILTER (WHERE " + spell(e.Filter) + ")"
	}
	return e.FunctionName + "(" + text
}

func spellOperator(e *ast.OperatorExpression) string {
	switch e.Type {
	case ast.OperatorNot:
		return "(NOT " + spell(e.Operands[0]) + ")"
	case ast.OperatorIsNull, ast.OperatorIsNotNull:
		return "(" + spell(e.Operands[0]) + " " + operatorSpellings[e.Type] + ")"
	case ast.CompareIn, ast.CompareNotIn:
		return "(" + spell(e.Operands[0]) + " " + operatorSpellings[e.Type] + " (" + spellAll(e.Operands[1:], ", ") + "))"
	}
	return strings.TrimPrefix(string(e.Type), "OPERATOR_") + "(" + spellAll(e.Operands, ", ") + ")"
}
