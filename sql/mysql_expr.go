package sql

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/sqlc-dev/darkwing/ast"
	"github.com/sqlc-dev/darkwing/parser"
	"github.com/xwb1989/sqlparser"

	"github.com/shufsql/shufsql/types"
)

func (l *lowering) refused(what string) ast.Expr {
	l.refuse(true, what)
	return nullLiteral()
}

func (l *lowering) exprs(trees ...sqlparser.Expr) (all []ast.Expr) {
	for _, tree := range trees {
		all = append(all, l.expr(tree))
	}
	return all
}

func (l *lowering) expr(tree sqlparser.Expr) ast.Expr {
	defer l.ascend()
	if !l.descend() {
		return nullLiteral()
	}
	switch tree := tree.(type) {
	case *sqlparser.ParenExpr:
		return l.expr(tree.Expr)
	case *sqlparser.ColName:
		return l.column(tree)
	case *sqlparser.SQLVal:
		return l.value(tree)
	case *sqlparser.NullVal:
		return nullLiteral()
	case sqlparser.BoolVal:
		return booleanLiteral(bool(tree))
	case *sqlparser.AndExpr:
		return &ast.ConjunctionExpression{Type: ast.ConjunctionAnd, Operands: l.exprs(chain(tree, func(e *sqlparser.AndExpr) (_, _ sqlparser.Expr) { return e.Left, e.Right })...)}
	case *sqlparser.OrExpr:
		return &ast.ConjunctionExpression{Type: ast.ConjunctionOr, Operands: l.exprs(chain(tree, func(e *sqlparser.OrExpr) (_, _ sqlparser.Expr) { return e.Left, e.Right })...)}
	case *sqlparser.NotExpr:
		return negatedIf(true, l.expr(tree.Expr))
	case *sqlparser.ComparisonExpr:
		return l.comparison(tree)
	case *sqlparser.RangeCond:
		return negatedIf(tree.Operator == sqlparser.NotBetweenStr, &ast.BetweenExpression{Input: l.expr(tree.Left), Lower: l.expr(tree.From), Upper: l.expr(tree.To)})
	case *sqlparser.IsExpr:
		return isTest(l.expr(tree.Expr), tree.Operator)
	case *sqlparser.ExistsExpr:
		return &ast.SubqueryExpression{SubqueryType: ast.SubqueryExists, Subquery: l.subquery(tree.Subquery.Select)}
	case *sqlparser.Subquery:
		return &ast.SubqueryExpression{SubqueryType: ast.SubqueryScalar, Subquery: l.subquery(tree.Select)}
	case sqlparser.ValTuple:
		return callOf("row", l.exprs(tree...)...)
	case *sqlparser.BinaryExpr:
		return l.binary(tree)
	case *sqlparser.UnaryExpr:
		return l.unary(tree)
	case *sqlparser.IntervalExpr:
		if _, known := types.DurationUnit(tree.Unit); !known || len(tree.Unit) < len("day") {
			return l.refused("the unit " + strconv.Quote(tree.Unit))
		}
		return callOf("to_"+strings.TrimSuffix(strings.ToLower(tree.Unit), "s")+"s", castTo("DOUBLE", l.expr(tree.Expr)))
	case *sqlparser.CaseExpr:
		return l.caseWhen(tree)
	case *sqlparser.FuncExpr:
		return l.call(tree)
	case *sqlparser.GroupConcatExpr:
		return l.groupConcat(tree)
	case *sqlparser.SubstrExpr:
		if tree.To == nil {
			return callOf("substring", l.exprs(tree.Name, tree.From)...)
		}
		return callOf("substring", l.exprs(tree.Name, tree.From, tree.To)...)
	case *sqlparser.ConvertExpr:
		return l.cast(tree)
	case *sqlparser.CollateExpr:
		return &ast.CollateExpression{Child: l.expr(tree.Expr), Collation: tree.Charset}
	}
	return l.refused("MATCH, DEFAULT, VALUES() or CONVERT with USING")
}

// chain returns the operands of a run of one operator, which the parser nests to the left.
func chain[T sqlparser.Expr](tree sqlparser.Expr, sides func(T) (left, right sqlparser.Expr)) (operands []sqlparser.Expr) {
	for link, ok := tree.(T); ok; link, ok = tree.(T) {
		left, right := sides(link)
		tree, operands = left, append(operands, right)
	}
	operands = append(operands, tree)
	slices.Reverse(operands)
	return operands
}

func (l *lowering) column(tree *sqlparser.ColName) ast.Expr {
	ref := &ast.ColumnRefExpression{}
	for _, part := range []string{tree.Qualifier.Qualifier.String(), tree.Qualifier.Name.String(), tree.Name.String()} {
		if part != "" {
			span, name := l.meet(part)
			ref.Span, ref.ColumnNames = cmp.Or(ref.Span, span), append(ref.ColumnNames, name)
		}
	}
	return ref
}

func literalOf(kind ast.LiteralKind, text, typeName string, v ast.Value) ast.Expr {
	v.Type.ID = typeName
	return &ast.ConstantExpression{Literal: ast.Literal{Kind: kind, Text: text}, Value: v}
}

func nullLiteral() ast.Expr { return literalOf(ast.LiteralNull, "", "NULL", ast.Value{IsNull: true}) }

func booleanLiteral(b bool) ast.Expr {
	return literalOf(ast.LiteralBoolean, strconv.FormatBool(b), "BOOLEAN", ast.Value{Kind: ast.ValueBool, Bool: b})
}

func stringLiteral(s string) ast.Expr {
	return literalOf(ast.LiteralString, s, "VARCHAR", ast.Value{Kind: ast.ValueString, Str: s})
}

func (l *lowering) value(tree *sqlparser.SQLVal) ast.Expr {
	text := string(tree.Val)
	switch tree.Type {
	case sqlparser.StrVal:
		if !utf8.ValidString(text) {
			return l.refused("a string that is not UTF-8")
		}
		return stringLiteral(text)
	case sqlparser.HexVal:
		return literalOf(ast.LiteralHex, text, "BLOB", ast.Value{})
	case sqlparser.BitVal, sqlparser.HexNum: // to MySQL, each is a number or a blob by where it stands
		return l.refused("a 0x or b'' literal")
	case sqlparser.ValArg:
		parameter := &ast.ParameterExpression{Kind: ast.ParameterAnonymous}
		parameter.Span, _ = l.meet("?")
		parameter.Number, _ = strconv.Atoi(strings.TrimPrefix(text, ":v")) // the tokenizer numbers them so
		return parameter
	}
	if n, err := strconv.ParseInt(text, 10, 32); err == nil {
		return literalOf(ast.LiteralInteger, text, "INTEGER", ast.Value{Kind: ast.ValueInt64, Int64: n})
	}
	// The default dialect's parser knows which type any other number has.
	e, _ := parser.ParseExpr(context.Background(), text)
	number, ok := e.(*ast.ConstantExpression)
	if !ok {
		return l.refused("the number " + shortened(text, 40))
	}
	number.Span = ast.Span{}
	return number
}

func callOf(name string, args ...ast.Expr) *ast.FunctionExpression {
	call := &ast.FunctionExpression{FunctionName: name}
	for _, arg := range args {
		call.Arguments = append(call.Arguments, ast.FunctionArgument{Expr: arg})
	}
	return call
}

func operatorOf(name string, args ...ast.Expr) *ast.FunctionExpression {
	call := callOf(name, args...)
	call.IsOperator = true
	return call
}

func castTo(typeName string, e ast.Expr, args ...ast.Expr) ast.Expr {
	return &ast.CastExpression{Child: e, CastType: &ast.TypeExpression{TypeName: typeName, Args: args}}
}

func negatedIf(negated bool, e ast.Expr) ast.Expr {
	if !negated {
		return e
	}
	return &ast.OperatorExpression{Type: ast.OperatorNot, Operands: []ast.Expr{e}}
}

func isTest(e ast.Expr, operator string) ast.Expr {
	switch operator {
	case sqlparser.IsNullStr:
		return &ast.OperatorExpression{Type: ast.OperatorIsNull, Operands: []ast.Expr{e}}
	case sqlparser.IsNotNullStr:
		return &ast.OperatorExpression{Type: ast.OperatorIsNotNull, Operands: []ast.Expr{e}}
	}
	test := &ast.ComparisonExpression{Type: ast.CompareNotDistinctFrom, Left: castTo("BOOLEAN", e), Right: booleanLiteral(strings.HasSuffix(operator, "true"))}
	if strings.Contains(operator, "not") {
		test.Type = ast.CompareDistinctFrom
	}
	return test
}

func (l *lowering) comparison(tree *sqlparser.ComparisonExpr) ast.Expr {
	operator, negated := strings.CutPrefix(tree.Operator, "not ")
	left := l.expr(tree.Left)
	switch operator {
	case sqlparser.InStr:
		if inner, ok := tree.Right.(*sqlparser.Subquery); ok {
			return negatedIf(negated, &ast.SubqueryExpression{SubqueryType: ast.SubqueryAny, ComparisonType: ast.CompareEqual, Child: left, Subquery: l.subquery(inner.Select)})
		}
		return negatedIf(negated, &ast.OperatorExpression{Type: ast.CompareIn, Operands: append([]ast.Expr{left}, l.exprs(tree.Right.(sqlparser.ValTuple)...)...)})
	case sqlparser.RegexpStr:
		return negatedIf(negated, callOf("regexp_matches", left, l.expr(tree.Right)))
	case sqlparser.LikeStr:
		pattern := l.expr(tree.Right)
		if tree.Escape != nil {
			return negatedIf(negated, callOf("like_escape", left, pattern, l.expr(tree.Escape)))
		}
		// In MySQL the escape is a backslash, unless another is named.
		if literal, ok := pattern.(*ast.ConstantExpression); !ok || strings.Contains(literal.Value.Str, `\`) {
			return negatedIf(negated, callOf("like_escape", left, pattern, stringLiteral(`\`)))
		}
		return negatedIf(negated, operatorOf("~~", left, pattern))
	}
	test := &ast.ComparisonExpression{Type: ast.CompareNotDistinctFrom, Left: left} // <=>
	for kind, spelling := range operatorSpellings {
		if spelling == operator {
			test.Type = kind
		}
	}
	test.Span, _ = l.meet(operator)
	test.Right = l.expr(tree.Right)
	return test
}

func (l *lowering) binary(tree *sqlparser.BinaryExpr) ast.Expr {
	left := l.expr(tree.Left)
	if _, isLiteral := left.(*ast.ConstantExpression); isLiteral && isInterval(tree.Right) && (tree.Operator == "+" || tree.Operator == "-") {
		left = castTo("TIMESTAMP", left) // which is how MySQL writes a date
	}
	span, _ := l.meet(tree.Operator)
	call := operatorOf(tree.Operator, left, l.expr(tree.Right))
	switch call.Span = span; tree.Operator {
	case sqlparser.IntDivStr:
		call.IsOperator = false
	case sqlparser.BitXorStr:
		call.FunctionName, call.IsOperator = "xor", false
	case sqlparser.JSONExtractOp:
		call.FunctionName, call.IsOperator = "json_extract", false
	}
	return call
}

func isInterval(tree sqlparser.Expr) bool {
	_, ok := tree.(*sqlparser.IntervalExpr)
	return ok
}

func (l *lowering) unary(tree *sqlparser.UnaryExpr) ast.Expr {
	switch tree.Operator {
	case sqlparser.BangStr:
		return negatedIf(true, l.expr(tree.Expr))
	case sqlparser.BinaryStr, sqlparser.UBinaryStr:
		return l.refused("the operator BINARY")
	}
	return operatorOf(tree.Operator, l.expr(tree.Expr))
}

func (l *lowering) caseWhen(tree *sqlparser.CaseExpr) ast.Expr {
	e := &ast.CaseExpression{ElseExpr: nullLiteral()}
	e.Span, _ = l.meet("case")
	var operand ast.Expr
	if tree.Expr != nil {
		operand = l.expr(tree.Expr)
	}
	for _, when := range tree.Whens {
		condition := l.expr(when.Cond)
		if operand != nil {
			condition = &ast.ComparisonExpression{Type: ast.CompareEqual, Left: operand, Right: condition}
		}
		e.CaseChecks = append(e.CaseChecks, ast.CaseCheck{When: condition, Then: l.expr(when.Val)})
	}
	if tree.Else != nil {
		e.ElseExpr = l.expr(tree.Else)
	}
	return e
}

func (l *lowering) arguments(trees sqlparser.SelectExprs) (args []ast.Expr) {
	for _, tree := range trees {
		aliased, ok := tree.(*sqlparser.AliasedExpr)
		if !ok {
			return []ast.Expr{l.refused("* as an argument")}
		}
		args = append(args, l.expr(aliased.Expr))
		l.refuse(!aliased.As.IsEmpty(), "a name after an argument")
	}
	return args
}

func (l *lowering) call(tree *sqlparser.FuncExpr) ast.Expr {
	name := tree.Name.Lowered()
	span, _ := l.meet(name)
	if sign := map[string]string{"date_add": "+", "date_sub": "-"}[name]; sign != "" && len(tree.Exprs) == 2 && !tree.Distinct {
		moment, isPlain := tree.Exprs[0].(*sqlparser.AliasedExpr)
		if by, ok := tree.Exprs[1].(*sqlparser.AliasedExpr); ok && isPlain && isInterval(by.Expr) && moment.As.IsEmpty() && by.As.IsEmpty() {
			return l.binary(&sqlparser.BinaryExpr{Operator: sign, Left: moment.Expr, Right: by.Expr})
		}
	}
	var call *ast.FunctionExpression
	if name == "count" && !tree.Distinct && len(tree.Exprs) == 1 && isBareStar(tree.Exprs[0]) {
		call = callOf("count_star")
	} else {
		call = callOf(name, l.arguments(tree.Exprs)...)
	}
	switch args := argumentsOf(call); {
	case name == "date" && len(args) == 1 && !tree.Distinct && tree.Qualifier.IsEmpty():
		return castTo("DATE", args[0])
	case name == "count" && len(args) > 1 && tree.Distinct: // of the rows where none is NULL
		present := &ast.ConjunctionExpression{Type: ast.ConjunctionAnd}
		for _, arg := range args {
			present.Operands = append(present.Operands, isTest(arg, sqlparser.IsNotNullStr))
		}
		call = callOf(name, callOf("row", args...))
		call.Filter = present
	}
	call.Span, call.Schema, call.Distinct = span, tree.Qualifier.String(), tree.Distinct
	return call
}

func isBareStar(tree sqlparser.SelectExpr) bool {
	star, ok := tree.(*sqlparser.StarExpr)
	return ok && star.TableName.IsEmpty()
}

func (l *lowering) groupConcat(tree *sqlparser.GroupConcatExpr) ast.Expr {
	span, _ := l.meet("group_concat")
	args, separator := l.arguments(tree.Exprs), ","
	l.refuse(len(args) > 1 && tree.Distinct != "", "GROUP_CONCAT of several DISTINCT values")
	for _, arg := range args[1:] {
		l.descend()
		defer l.ascend()
		args[0] = operatorOf("||", castTo("VARCHAR", args[0]), castTo("VARCHAR", arg))
	}
	if tree.Separator != "" { // the parser keeps it as SQL
		separator = tree.Separator[len(" separator '") : len(tree.Separator)-1]
	}
	call := callOf("string_agg", args[0], stringLiteral(separator))
	call.Span, call.Distinct, call.OrderBys = span, tree.Distinct != "", l.order(tree.OrderBy)
	return call
}

func (l *lowering) cast(tree *sqlparser.ConvertExpr) ast.Expr {
	e, to := l.expr(tree.Expr), tree.Type
	l.refuse(to.Charset != "", "a character set")
	if to.Type == "decimal" {
		return castTo("DECIMAL", e, l.value(cmp.Or(to.Length, sqlparser.NewIntVal([]byte("10")))), l.value(cmp.Or(to.Scale, sqlparser.NewIntVal([]byte("0")))))
	}
	l.refuse(to.Length != nil, "a length in a cast to "+strings.ToUpper(to.Type))
	renamed := map[string]string{"signed": "BIGINT", "unsigned": "UBIGINT", "char": "VARCHAR", "nchar": "VARCHAR"}
	return castTo(cmp.Or(renamed[to.Type], strings.ToUpper(to.Type)), e)
}
