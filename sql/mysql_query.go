package sql

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"
	"github.com/sqlc-dev/darkwing/token"
	"github.com/xwb1989/sqlparser"
)

// A lowering turns one of sqlparser's trees into darkwing's. After an error, the tree is of no use.
type lowering struct {
	text string
	// unmet holds the tokens of each word that the lowering has yet to meet. sqlparser's tree has no positions,
	// but the lowering visits it in the order of the text.
	unmet    map[string][]token.Token
	position int // of the last word met
	depth    int
	err      error
}

func newLowering(text string, tokens []token.Token) *lowering {
	l := &lowering{text: text, unmet: map[string][]token.Token{}, position: tokens[0].Span.Start}
	for _, t := range tokens {
		word := strings.ToLower(strings.Trim(t.Text, "`"))
		l.unmet[word] = append(l.unmet[word], t)
	}
	return l
}

// meet returns where a word next stands, and the word as it was written, since the tokenizer lowers some.
func (l *lowering) meet(word string) (ast.Span, string) {
	key := strings.ToLower(word)
	for len(l.unmet[key]) > 0 {
		t := l.unmet[key][0]
		if l.unmet[key] = l.unmet[key][1:]; t.Span.Start >= l.position {
			if l.position = t.Span.Start; t.Text[0] != '`' {
				word = t.Text
			}
			return ast.Span{Start: t.Span.Start, End: t.Span.End}, word
		}
	}
	return ast.Span{}, word
}

func (l *lowering) name(word string) string {
	_, word = l.meet(word)
	return word
}

func (l *lowering) fail(err error) {
	if l.err == nil {
		l.err = errorAt(l.text, l.position, err)
	}
}

func (l *lowering) refuse(present bool, what string) {
	if present {
		l.fail(notInMySQL(what))
	}
}

// descend reports whether the lowering may go a level deeper. Either way, ascend must follow.
func (l *lowering) descend() bool {
	if l.depth++; l.depth > maxChain {
		l.fail(fmt.Errorf("the statement's depth is over the limit of %d operators in a chain", maxChain))
	}
	return l.err == nil
}

func (l *lowering) ascend() { l.depth-- }

func (l *lowering) subquery(tree sqlparser.SelectStatement) *ast.SelectStatement {
	return &ast.SelectStatement{Node: l.query(tree)}
}

func (l *lowering) query(tree sqlparser.SelectStatement) ast.QueryNode {
	defer l.ascend()
	if !l.descend() {
		return &ast.SelectNode{}
	}
	switch tree := tree.(type) {
	case *sqlparser.ParenSelect:
		return l.query(tree.Select)
	case *sqlparser.Union:
		union := &ast.SetOperationNode{SetOpType: ast.SetOpUnion, SetOpAll: tree.Type == sqlparser.UnionAllStr, Inputs: []ast.QueryNode{l.query(tree.Left), l.query(tree.Right)}}
		union.Modifiers = l.modifiers(nil, tree.OrderBy, tree.Limit, tree.Lock)
		return union
	}
	return l.selectNode(tree.(*sqlparser.Select))
}

func (l *lowering) selectNode(tree *sqlparser.Select) *ast.SelectNode {
	l.meet("select")
	l.refuse(tree.Cache+tree.Hints != "", strings.ToUpper(strings.TrimSpace(tree.Cache+tree.Hints)))
	node := &ast.SelectNode{AggregateHandling: ast.StandardHandling}
	for _, item := range tree.SelectExprs {
		node.SelectList = append(node.SelectList, l.item(item))
	}
	node.FromTable = l.tables(tree.From)
	if tree.Where != nil {
		node.Where = l.expr(tree.Where.Expr)
	}
	if node.GroupExpressions = l.exprs(tree.GroupBy...); len(tree.GroupBy) > 0 {
		node.GroupSets = []ast.GroupingSet{nil}
		for i := range tree.GroupBy {
			node.GroupSets[0] = append(node.GroupSets[0], i)
		}
	}
	if tree.Having != nil {
		node.Having = l.expr(tree.Having.Expr)
	}
	if tree.Distinct != "" {
		node.Modifiers = []ast.ResultModifier{&ast.DistinctModifier{}}
	}
	node.Modifiers = l.modifiers(node.Modifiers, tree.OrderBy, tree.Limit, tree.Lock)
	return node
}

func (l *lowering) item(tree sqlparser.SelectExpr) ast.Expr {
	switch tree := tree.(type) {
	case *sqlparser.StarExpr:
		l.refuse(!tree.TableName.Qualifier.IsEmpty(), "a database's name")
		star := &ast.StarExpression{RelationName: tree.TableName.Name.String()}
		star.Span, _ = l.meet(cmp.Or(star.RelationName, "*"))
		return star
	case *sqlparser.AliasedExpr:
		e := l.expr(tree.Expr)
		if !tree.As.IsEmpty() {
			e.SetAlias(l.name(tree.As.String()))
		}
		return e
	}
	return l.refused("NEXT VALUE")
}

func (l *lowering) modifiers(all []ast.ResultModifier, order sqlparser.OrderBy, limit *sqlparser.Limit, lock string) []ast.ResultModifier {
	if terms := l.order(order); len(terms) > 0 {
		all = append(all, &ast.OrderModifier{Orders: terms})
	}
	if limit != nil {
		modifier := &ast.LimitModifier{LimitType: ast.LimitRowCount, Limit: l.expr(limit.Rowcount)}
		if count, ok := limit.Rowcount.(*sqlparser.SQLVal); ok && count.Type == sqlparser.IntVal {
			if _, err := strconv.ParseInt(string(count.Val), 10, 64); err != nil {
				modifier.Limit = nil // a huge count is MySQL's way to ask for all the rest
			}
		}
		if limit.Offset != nil {
			modifier.Offset = l.expr(limit.Offset)
		}
		all = append(all, modifier)
	}
	l.refuse(lock != "", strings.ToUpper(strings.TrimSpace(lock)))
	return all
}

func (l *lowering) order(terms sqlparser.OrderBy) (nodes []ast.OrderByNode) {
	for _, term := range terms {
		if _, isNull := term.Expr.(*sqlparser.NullVal); isNull { // MySQL's way to ask for no order
			continue
		}
		node := ast.OrderByNode{Type: ast.OrderDefault, NullOrder: ast.NullOrderDefault, Expression: l.expr(term.Expr)}
		if term.Direction == sqlparser.DescScr {
			node.Type = ast.OrderDescending
		}
		nodes = append(nodes, node)
	}
	return nodes
}

func (l *lowering) tables(trees sqlparser.TableExprs) ast.TableRef {
	joined := l.table(trees[0])
	for _, tree := range trees[1:] {
		l.descend()
		defer l.ascend()
		joined = &ast.JoinRef{Left: joined, Right: l.table(tree), JoinType: ast.JoinInner, RefType: ast.JoinRefCross, IsImplicit: true}
	}
	return joined
}

func (l *lowering) table(tree sqlparser.TableExpr) ast.TableRef {
	defer l.ascend()
	if !l.descend() {
		return &ast.EmptyTableRef{}
	}
	switch tree := tree.(type) {
	case *sqlparser.ParenTableExpr:
		return l.tables(tree.Exprs)
	case *sqlparser.JoinTableExpr:
		return l.join(tree)
	}
	aliased := tree.(*sqlparser.AliasedTableExpr)
	if inner, ok := aliased.Expr.(*sqlparser.Subquery); ok {
		ref := &ast.SubqueryRef{Subquery: l.subquery(inner.Select)}
		ref.Span, ref.Alias = l.meet(aliased.As.String())
		return ref
	}
	name := aliased.Expr.(sqlparser.TableName)
	ref := &ast.BaseTableRef{SchemaName: name.Qualifier.String()}
	ref.Span, ref.TableName = l.meet(name.Name.String())
	ref.Alias = l.name(aliased.As.String())
	l.refuse(aliased.Hints != nil || aliased.Partitions != nil, "an index hint or PARTITION")
	if strings.EqualFold(ref.TableName, "dual") && ref.SchemaName+ref.Alias == "" && l.text[ref.Span.Start] != '`' {
		return &ast.EmptyTableRef{}
	}
	return ref
}

func (l *lowering) join(tree *sqlparser.JoinTableExpr) ast.TableRef {
	join := &ast.JoinRef{Left: l.table(tree.LeftExpr), JoinType: ast.JoinInner, RefType: ast.JoinRefRegular}
	l.refuse(tree.Join == sqlparser.StraightJoinStr, "STRAIGHT_JOIN")
	join.Span, _ = l.meet("join")
	join.Right = l.table(tree.RightExpr)
	side, natural := strings.CutPrefix(tree.Join, "natural ")
	switch side {
	case sqlparser.LeftJoinStr:
		join.JoinType = ast.JoinLeft
	case sqlparser.RightJoinStr:
		join.JoinType = ast.JoinRight
	}
	for _, column := range tree.Condition.Using {
		join.UsingColumns = append(join.UsingColumns, l.name(column.String()))
	}
	switch {
	case natural:
		join.RefType = ast.JoinRefNatural
	case tree.Condition.On != nil:
		join.Condition = l.expr(tree.Condition.On)
	case join.UsingColumns == nil:
		join.RefType = ast.JoinRefCross
	}
	return join
}
