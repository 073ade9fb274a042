package sql

import (
	"strconv"
	"strings"

	"github.com/shufsql/shufsql/types"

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
		return spellNames(e.ColumnNames, ".")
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
		return spellType(e)
	case *ast.SubqueryExpression:
		return spellSubquery(e)
	case *ast.StarExpression:
		return spellStar(e)
	case *ast.ParameterExpression:
		return "$" + e.Identifier()
	case *ast.PositionalReferenceExpression:
		return "#" + strconv.FormatUint(e.Index, 10)
	case *ast.CollateExpression:
		return spell(e.Child) + " COLLATE " + e.Collation
	case *ast.LambdaExpression:
		if e.SyntaxType == ast.LambdaSingleArrow {
			return "(" + spell(e.LHS) + " -> " + spell(e.Expr) + ")"
		}
		parameters := spell(e.LHS)
		if several, ok := e.LHS.(*ast.FunctionExpression); ok {
			parameters = spellAll(argumentsOf(several), ", ")
		}
		return "(lambda " + parameters + ": " + spell(e.Expr) + ")"
	}
	return "?"
}

func spellEach[T any](items []T, separator string, spell func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = spell(item)
	}
	return strings.Join(texts, separator)
}

func spellAll(trees []ast.Expr, separator string) string { return spellEach(trees, separator, spell) }

func spellNames(names []string, separator string) string {
	return spellEach(names, separator, types.QuoteName)
}

func spellType(e *ast.TypeExpression) string {
	switch {
	case len(e.Args) == 0:
		return e.TypeName
	case strings.EqualFold(e.TypeName, "list"):
		return spell(e.Args[0]) + "[]"
	}
	return e.TypeName + "(" + spellEach(e.Args, ", ", func(arg ast.Expr) string {
		if arg.GetAlias() != "" {
			return types.QuoteName(arg.GetAlias()) + " " + spell(arg)
		}
		return spell(arg)
	}) + ")"
}

func spellStar(e *ast.StarExpression) string {
	text := "*"
	switch {
	case e.Expr != nil:
		text = spell(e.Expr)
	case e.RelationName != "":
		text = types.QuoteName(e.RelationName) + ".*"
	}
	if len(e.ExcludeList) > 0 {
		text += " EXCLUDE (" + spellNames(e.ExcludeList, ", ") + ")"
	}
	if e.Columns {
		return "COLUMNS(" + text + ")"
	}
	return text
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
	text := spellEach(e.Arguments, ", ", func(arg ast.FunctionArgument) string {
		if arg.Name != "" {
			return types.QuoteName(arg.Name) + " := " + spell(arg.Expr)
		}
		return spell(arg.Expr)
	}) + spellOrder(" ORDER BY ", e.OrderBys) + ")"
	if e.Distinct {
		text = "DISTINCT " + text
	}
	if e.Filter != nil {
		text += " FILTER (WHERE " + spell(e.Filter) + ")"
	}
	if e.Schema != "" && e.Schema != "main" {
		return types.QuoteName(e.Schema) + "." + types.QuoteName(e.FunctionName) + "(" + text
	}
	return types.QuoteName(e.FunctionName) + "(" + text
}

func spellOperator(e *ast.OperatorExpression) string {
	switch e.Type {
	case ast.OperatorNot:
		return "(NOT " + spell(e.Operands[0]) + ")"
	case ast.OperatorIsNull, ast.OperatorIsNotNull:
		return "(" + spell(e.Operands[0]) + " " + operatorSpellings[e.Type] + ")"
	case ast.CompareIn, ast.CompareNotIn:
		return "(" + spell(e.Operands[0]) + " " + operatorSpellings[e.Type] + " (" + spellAll(e.Operands[1:], ", ") + "))"
	case ast.GroupingFunction:
		return "GROUPING(" + spellAll(e.Operands, ", ") + ")"
	case ast.ArrayConstructor:
		return "(ARRAY[" + spellAll(e.Operands, ", ") + "])"
	case ast.StructExtract:
		if field, ok := e.Operands[1].(*ast.ConstantExpression); ok {
			return "(" + spell(e.Operands[0]) + ")." + types.QuoteName(field.Value.Str)
		}
	case ast.ArrayExtract, ast.ArraySlice:
		return spell(e.Operands[0]) + "[" + spellEach(e.Operands[1:], ":", func(bound ast.Expr) string {
			return strings.TrimPrefix(spell(bound), "list_value()") // one that is left out parses so
		}) + "]"
	}
	return strings.TrimPrefix(string(e.Type), "OPERATOR_") + "(" + spellAll(e.Operands, ", ") + ")"
}
