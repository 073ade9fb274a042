package sql

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
)

// A selectBinder binds one SELECT.
type selectBinder struct {
	*binder
	tree     *ast.SelectNode
	scope    *scope
	items    []selectItem
	grouping grouping
	// synonyms holds other spellings of the items, in lower case, for ORDER BY.
	synonyms map[string]int
	// subqueries makes an item that is bound twice, for its alias or its ordinal, the same both times.
	subqueries map[subqueryKey]plan.Node
}

// A selectItem is one output: an expression, a column that a star stands for, or an expression with such a column for its COLUMNS.
type selectItem struct {
	name      string
	tree      ast.Expr
	column    entry
	star      *ast.StarExpression
	only      *plan.Expr // if set, the condition on the rows that the item's aggregates take
	binding   bool       // to catch an alias that refers to itself
	hasAlias  bool
	collation collation // which has been taken off the tree
}

func (s *selectBinder) bind(outer *scope) (plan.Node, error) {
	done := s.expectFilter(s.tree)
	input, scope, err := s.from(s.tree.FromTable, outer)
	done()
	if err == nil {
		input, err = s.sample(input, s.tree.Sample)
	}
	if err != nil {
		return nil, err
	}
	s.scope, scope.outer = scope, outer
	if err := s.listItems(); err != nil {
		return nil, err
	}
	return s.bindClauses(input)
}

// bindClauses binds all that follows FROM, once the scope and the items are known.
func (s *selectBinder) bindClauses(input plan.Node) (_ plan.Node, err error) {
	if s.tree.Where != nil {
		condition, err := s.context("WHERE").filter(s.tree.Where)
		if err == nil {
			err = s.requireRowwise("WHERE", condition)
		}
		if err != nil {
			return nil, err
		}
		input = plan.Where(input, condition.Conjuncts()...)
	}
	if err := s.bindGroups(); err != nil {
		return nil, err
	}
	outputs := make([]*plan.Expr, len(s.items))
	for i := range s.items {
		if outputs[i], err = s.context("").item(i); err == nil {
			err = s.checkCollation(s.items[i].collation, outputs[i])
		}
		if err != nil {
			return nil, err
		}
	}
	if s.tree.AggregateHandling == ast.ForceAggregates {
		s.grouping.groupByAll(outputs)
	}
	m, err := s.modifiers(&outputs)
	if err != nil {
		return nil, err
	}
	qualify, err := s.qualify(outputs)
	if err != nil {
		return nil, err
	}
	if input, outputs, err = s.aggregate(input, append(outputs, qualify)); err != nil {
		return nil, err
	}
	input, outputs = s.planWindows(input, outputs)
	last := len(outputs) - 1
	input, outputs = s.planUnnests(plan.Where(input, outputs[last].Conjuncts()...), outputs[:last])
	return s.finish(input, outputs, m), nil
}

func isWindowed(e *plan.Expr) bool { return e.Op == plan.Windowed }
func isUnnested(e *plan.Expr) bool { return e.Op == plan.Unnested }

// requireRowwise refuses what only the select list can compute.
func (b *binder) requireRowwise(clause string, exprs ...*plan.Expr) error {
	switch all := plan.Test(plan.And, exprs...); {
	case all.Any(isWindowed):
		return b.errorf("a window function is not allowed in %s; filter on one with QUALIFY", clause)
	case all.Any(isUnnested):
		return b.errorf("unnest is not allowed in %s", clause)
	}
	return nil
}

func (s *selectBinder) qualify(outputs []*plan.Expr) (*plan.Expr, error) {
	if s.tree.Qualify == nil {
		return plan.Bool(true), nil
	}
	defer s.enter(s.tree.Qualify)()
	condition, err := s.context("").condition(s.tree.Qualify)
	switch {
	case err != nil:
		return nil, err
	case condition.Any(isUnnested):
		return nil, s.errorf("unnest is not allowed in QUALIFY")
	case !condition.Any(isWindowed) && !plan.Test(plan.And, outputs...).Any(isWindowed):
		return nil, s.errorf("QUALIFY needs a window function, in it or in the select list")
	}
	return condition, nil
}

// context returns the rules for binding a clause. An empty clause allows aggregates.
func (s *selectBinder) context(clause string) exprBinder {
	return exprBinder{binder: s.binder, scope: s.scope, query: s, noAggregatesIn: clause}
}

func (s *selectBinder) listItems() error {
	for _, tree := range s.tree.SelectList {
		if fields := s.unnestedFields(tree); fields != nil {
			s.items = append(s.items, fields...)
		} else if star := starIn(tree); star == nil {
			s.items = append(s.items, selectItem{name: s.columnName(tree), tree: tree, hasAlias: tree.GetAlias() != ""})
		} else if items, err := s.context("").expandStar(tree, star); err != nil {
			return err
		} else {
			s.items = append(s.items, items...)
		}
	}
	if len(s.items) == 0 {
		return s.errorf("the select list is empty once its stars are expanded")
	}
	// Anything else that read the column would have to honour its collation too.
	if s.result == s.tree && s.tree.AggregateHandling != ast.ForceAggregates {
		for i := range s.items {
			s.items[i].tree, s.items[i].collation = peelCollation(s.items[i].tree)
		}
	}
	return nil
}

// columnName returns the alias, the name of a column as its table spells it, or the expression's text.
func (s *selectBinder) columnName(tree ast.Expr) string {
	if alias := tree.GetAlias(); alias != "" {
		return alias
	}
	tree = s.substituted(tree)
	if ref, ok := tree.(*ast.ColumnRefExpression); ok {
		table, name := splitName(ref)
		if at, _ := s.scope.find(table, name); at >= 0 && strings.EqualFold(s.scope.entries[at].name, name) {
			return s.scope.entries[at].name
		}
		return name
	}
	return spell(tree)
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
	literal, ok := s.substituted(tree).(*ast.ConstantExpression)
	if !ok || literal.Literal.Kind != ast.LiteralInteger {
		return -1, nil
	}
	if n := literal.Value.Int64; n >= 1 && n <= int64(len(s.items)) {
		return int(n - 1), nil
	}
	defer s.enter(tree)()
	return -1, s.errorf("%s %s is not between 1 and %d", clause, literal.Literal.Text, len(s.items))
}
