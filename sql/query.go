package sql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A cte is a WITH query, in a chain with those that it can see.
type cte struct {
	name    string
	tree    *ast.CommonTableExpr
	earlier *cte
}

func (b *binder) query(tree ast.QueryNode, outer *scope) (plan.Node, error) {
	defer b.enter(tree)()
	defer func(visible *cte) { b.ctes = visible }(b.ctes)
	if err := b.checkSize(); err != nil {
		return nil, err
	}
	for _, e := range tree.CTEMapRef().Entries {
		switch e.CTE.Query.(type) {
		case *ast.SelectNode, *ast.SetOperationNode:
		case *ast.RecursiveCTENode:
			return nil, b.unsupported("WITH RECURSIVE")
		default:
			return nil, b.unsupported("a WITH query that changes data")
		}
		b.ctes = &cte{e.Name, e.CTE, b.ctes}
	}
	if set, ok := tree.(*ast.SetOperationNode); ok {
		return nil, b.unsupported(strings.ReplaceAll(string(set.SetOpType), "_", " "))
	}
	node, ok := tree.(*ast.SelectNode)
	if !ok {
		return nil, b.unsupported("this kind of query")
	}
	return (&selectBinder{binder: b, tree: unstacked(node)}).bind(outer)
}

// unstacked turns (SELECT ... LIMIT 5) ORDER BY x, which the parser gives as one node, into a query of a subquery.
func unstacked(node *ast.SelectNode) *ast.SelectNode {
	ordered, limited := false, false
	for i, modifier := range node.Modifiers {
		_, orders := modifier.(*ast.OrderModifier)
		if limited || ordered && orders {
			inner := *node
			inner.Modifiers, inner.CTEs = node.Modifiers[:i], ast.CTEMap{}
			outer := &ast.SelectNode{SelectList: []ast.Expr{&ast.StarExpression{}}, FromTable: &ast.SubqueryRef{Subquery: &ast.SelectStatement{Node: &inner}}}
			outer.Modifiers = node.Modifiers[i:]
			return unstacked(outer)
		}
		_, limited = modifier.(*ast.LimitModifier)
		ordered = ordered || orders
	}
	return node
}

// A selectBinder binds one SELECT.
type selectBinder struct {
	*binder
	tree     *ast.SelectNode
	scope    *scope
	items    []selectItem
	grouping grouping
}

// A selectItem is one output: an expression, or a column that a star stands for.
type selectItem struct {
	name     string
	tree     ast.Expr
	column   entry
	binding  bool // to catch an alias that refers to itself
	hasAlias bool
}

func (s *selectBinder) bind(outer *scope) (plan.Node, error) {
	tree := s.tree
	if err := s.refuse(
		feature{tree.Qualify != nil, "QUALIFY"},
		feature{tree.Sample != nil, "USING SAMPLE"},
		feature{tree.AggregateHandling == ast.ForceAggregates, "GROUP BY ALL"},
		feature{len(tree.GroupSets) > 1, "GROUPING SETS, ROLLUP or CUBE"},
	); err != nil {
		return nil, err
	}
	input, scope, err := s.from(tree.FromTable, outer)
	if err != nil {
		return nil, err
	}
	s.scope, scope.outer = scope, outer
	if err := s.listItems(); err != nil {
		return nil, err
	}
	if tree.Where != nil {
		if input, err = s.context("WHERE").where(input, tree.Where); err != nil {
			return nil, err
		}
	}
	if err := s.bindGroups(); err != nil {
		return nil, err
	}
	outputs := make([]*plan.Expr, len(s.items))
	for i := range s.items {
		if outputs[i], err = s.context("").item(i); err != nil {
			return nil, err
		}
	}
	m, err := s.modifiers(&outputs)
	if err != nil {
		return nil, err
	}
	if input, outputs, err = s.aggregate(input, outputs); err != nil {
		return nil, err
	}
	input, outputs = s.planUnnests(s.planWindows(input, outputs))
	return s.finish(input, outputs, m), nil
}

// context returns the rules for binding a clause. An empty clause allows aggregates.
func (s *selectBinder) context(clause string) exprBinder {
	return exprBinder{binder: s.binder, scope: s.scope, query: s, noAggregatesIn: clause}
}

func (s *selectBinder) listItems() error {
	for _, tree := range s.tree.SelectList {
		star, ok := tree.(*ast.StarExpression)
		if !ok {
			s.items = append(s.items, selectItem{name: s.columnName(tree), tree: tree, hasAlias: tree.GetAlias() != ""})
			continue
		}
		if err := s.expandStar(star); err != nil {
			return err
		}
	}
	return nil
}

// columnName returns the alias, the name of a column as its table spells it, or the expression's text.
func (s *selectBinder) columnName(tree ast.Expr) string {
	if alias := tree.GetAlias(); alias != "" {
		return alias
	}
	if ref, ok := tree.(*ast.ColumnRefExpression); ok {
		table, name := splitName(ref)
		if at, _ := s.scope.find(table, name); at >= 0 {
			return s.scope.entries[at].name
		}
		return name
	}
	return spell(tree)
}

func (s *selectBinder) expandStar(star *ast.StarExpression) error {
	defer s.enter(star)()
	if err := s.refuse(
		feature{star.Columns, "COLUMNS"},
		feature{len(star.ExcludeList)+len(star.QualifiedExcludeList) > 0, "EXCLUDE"},
		feature{len(star.ReplaceList) > 0, "REPLACE"},
		feature{len(star.RenameList) > 0, "RENAME"},
		feature{star.Alias != "", "an alias for *"},
	); err != nil {
		return err
	}
	entries := s.scope.star(star.RelationName)
	if entries == nil && star.RelationName != "" {
		x := s.context("")
		if whole, err := x.column(&ast.ColumnRefExpression{ColumnNames: strings.Split(star.RelationName, ".")}); err == nil {
			entries = x.fieldsOf(whole)
		}
	}
	if entries == nil && star.RelationName == "" {
		return s.errorf("SELECT * needs a FROM clause")
	} else if entries == nil {
		return s.locate(s.scope.unknown(star.RelationName, "*"))
	}
	for _, e := range entries {
		if _, err := e.read(); err != nil {
			return s.locate(err)
		}
		s.items = append(s.items, selectItem{name: e.name, column: e})
	}
	return nil
}

// aliased returns the position of the last output that has this alias, or -1.
func (s *selectBinder) aliased(name string) int {
	for i, item := range slices.Backward(s.items) {
		if item.hasAlias && !item.binding && strings.EqualFold(item.name, name) {
			return i
		}
	}
	return -1
}

// ordinal returns the output that an integer in ORDER BY or GROUP BY names, or -1 if tree is not one.
func (s *selectBinder) ordinal(tree ast.Expr, clause string) (int, error) {
	literal, ok := tree.(*ast.ConstantExpression)
	if !ok || literal.Literal.Kind != ast.LiteralInteger {
		return -1, nil
	}
	if n := literal.Value.Int64; n >= 1 && n <= int64(len(s.items)) {
		return int(n - 1), nil
	}
	defer s.enter(tree)()
	return -1, s.errorf("%s %s is not between 1 and %d", clause, literal.Literal.Text, len(s.items))
}

type modifiers struct {
	distinct bool
	order    []ordering
	limit    *plan.Limit
}

type ordering struct {
	output int
	key    plan.SortKey
}

// modifiers binds DISTINCT, ORDER BY and LIMIT. It adds to outputs what only ORDER BY needs.
func (s *selectBinder) modifiers(outputs *[]*plan.Expr) (m modifiers, err error) {
	for _, modifier := range s.tree.Modifiers {
		switch modifier := modifier.(type) {
		case *ast.DistinctModifier:
			m.distinct, err = true, s.refuse(feature{len(modifier.DistinctOnTargets) > 0, "DISTINCT ON"})
		case *ast.OrderModifier:
			m.order, err = s.orderBy(modifier.Orders, outputs)
		case *ast.LimitModifier:
			m.limit, err = s.limit(modifier)
		}
		if err != nil {
			return m, err
		}
	}
	return m, nil
}

func (s *selectBinder) orderBy(terms []ast.OrderByNode, outputs *[]*plan.Expr) (order []ordering, err error) {
	for _, term := range terms {
		at, err := s.orderTerm(term.Expression, outputs)
		if err != nil {
			return nil, err
		}
		key := plan.SortKey{Descending: term.Type == ast.OrderDescending, NullsFirst: term.NullOrder == ast.NullsFirst}
		order = append(order, ordering{at, key})
	}
	return order, nil
}

func (s *selectBinder) orderTerm(tree ast.Expr, outputs *[]*plan.Expr) (int, error) {
	if at, err := s.ordinal(tree, "ORDER BY"); at >= 0 || err != nil {
		return at, err
	}
	defer s.enter(tree)()
	switch tree := tree.(type) {
	case *ast.StarExpression:
		return 0, s.unsupported("ORDER BY ALL")
	case *ast.ConstantExpression:
		return 0, s.errorf("ORDER BY %s has no effect; write a column's name without single quotes", spell(tree))
	case *ast.ColumnRefExpression:
		if table, name := splitName(tree); table == "" {
			at := s.aliased(name)
			if at < 0 {
				at = slices.IndexFunc(s.items, func(item selectItem) bool { return strings.EqualFold(item.name, name) })
			}
			if at >= 0 {
				return at, nil
			}
		}
	}
	e, err := s.afterGrouping().expr(tree)
	if err != nil {
		return 0, err
	}
	if at := slices.IndexFunc(*outputs, e.Same); at >= 0 {
		return at, nil
	}
	*outputs = append(*outputs, e)
	return len(*outputs) - 1, nil
}

func (s *selectBinder) limit(tree *ast.LimitModifier) (*plan.Limit, error) {
	if tree.LimitType == ast.LimitPercentage {
		return nil, s.unsupported("LIMIT with a percentage")
	}
	count := func(tree ast.Expr, absent int64) (int64, error) {
		if tree == nil {
			return absent, nil
		}
		defer s.enter(tree)()
		v, err := s.constantOf(tree, types.BigInt)
		switch {
		case err != nil || v.Null:
			return absent, err
		case v.Int < 0:
			return 0, s.errorf("LIMIT and OFFSET cannot be negative")
		}
		return min(v.Int, plan.NoLimit), nil
	}
	rows, err := count(tree.Limit, plan.NoLimit)
	if err != nil {
		return nil, err
	}
	offset, err := count(tree.Offset, 0)
	return &plan.Limit{Count: rows, Offset: min(offset, plan.NoLimit-1)}, err
}

// finish computes the outputs and applies the modifiers.
func (s *selectBinder) finish(input plan.Node, outputs []*plan.Expr, m modifiers) plan.Node {
	shown := len(s.items)
	if m.distinct {
		// What only ORDER BY needs may differ within a distinct row, and any one of its values will do.
		g := grouping{keys: outputs[:shown]}
		outputs = slices.Clone(outputs)
		for i, e := range outputs[shown:] {
			outputs[shown+i] = g.call(s.ids, plan.Min, e, false, e.Type)
		}
		var keys []*plan.Expr
		input, keys = g.build(s.ids, input)
		copy(outputs, keys)
	}
	project := &plan.Project{Input: input, Exprs: outputs}
	for i, e := range outputs {
		name := e.String()
		if i < shown {
			name = s.items[i].name
		}
		project.Output = append(project.Output, s.ids.NewColumn(name, e.Type))
	}
	var node plan.Node = project
	if m.order != nil {
		sort, keys := &plan.Sort{}, plan.Extend(node, s.ids)
		for _, o := range m.order {
			o.key.Column = keys.Column(function.OrderKey(project.Output[o.output].Ref()))
			sort.Keys = append(sort.Keys, o.key)
		}
		node = sort.With(keys.Node())
	}
	if m.limit != nil {
		node = m.limit.With(node)
	}
	return plan.Keep(node, project.Output[:shown])
}

// constant binds and computes an expression that may name no column.
func (b *binder) constant(tree ast.Expr) (*plan.Expr, types.Value, error) {
	e, err := exprBinder{binder: b, scope: new(scope), noAggregatesIn: "a constant"}.expr(tree)
	if err != nil {
		return nil, types.Value{}, err
	}
	v, err := eval.Constant(e)
	return e, v, b.locate(err)
}

func (b *binder) constantOf(tree ast.Expr, t types.Type) (types.Value, error) {
	e, _, err := b.constant(tree)
	if err == nil {
		e, err = function.Cast(e, t)
	}
	if err != nil {
		return types.Value{}, b.locate(err)
	}
	v, err := eval.Constant(e)
	return v, b.locate(err)
}

func defaultName(position int) string { return fmt.Sprintf("col%d", position) }
