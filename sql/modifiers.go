package sql

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

type modifiers struct {
	distinct   bool
	distinctOn []int // outputs
	order      []ordering
	limit      limiter
}

type ordering struct {
	output int
	key    plan.SortKey
}

// modifiers binds DISTINCT, ORDER BY and LIMIT. It adds to outputs what only ORDER BY needs.
func (s *selectBinder) modifiers(outputs *[]*plan.Expr) (m modifiers, err error) {
	m.limit = sorted
	for _, modifier := range s.tree.Modifiers {
		switch modifier := modifier.(type) {
		case *ast.DistinctModifier:
			m.distinct = len(modifier.DistinctOnTargets) == 0
			for _, target := range modifier.DistinctOnTargets {
				at, err := s.orderTerm(target, outputs)
				if err != nil {
					return m, err
				}
				m.distinctOn = append(m.distinctOn, at)
			}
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
		key := plan.SortKey{Descending: term.Type == ast.OrderDescending, NullsFirst: term.NullOrder == ast.NullsFirst}
		if all, ok := term.Expression.(*ast.StarExpression); ok && all.Columns && len(all.Children())+len(all.ExcludeList) == 0 && all.RelationName == "" {
			for at := range s.items {
				order = append(order, ordering{at, key})
			}
			continue
		}
		at, err := s.orderTerm(term.Expression, outputs)
		if err != nil {
			return nil, err
		}
		order = append(order, ordering{at, key})
	}
	return order, nil
}

func (s *selectBinder) orderTerm(tree ast.Expr, outputs *[]*plan.Expr) (int, error) {
	if at, err := s.ordinal(tree, "ORDER BY"); at >= 0 || err != nil {
		return at, err
	}
	defer s.enter(tree)()
	switch tree := s.substituted(tree).(type) {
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
	if at, known := s.synonyms[strings.ToLower(spell(s.substituted(tree)))]; known {
		return at, nil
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
	var order []plan.SortKey
	if m.order != nil || m.distinctOn != nil {
		keys := plan.Extend(node, s.ids)
		keyOf := func(output int) plan.Column { return keys.Column(function.OrderKey(project.Output[output].Ref())) }
		for _, o := range m.order {
			o.key.Column = keyOf(o.output)
			order = append(order, o.key)
		}
		var groups []plan.Column
		for _, output := range m.distinctOn {
			groups = append(groups, keyOf(output))
		}
		if node = keys.Node(); groups != nil {
			number := s.ids.NewColumn("row_number", types.BigInt)
			node = plan.Where(plan.Numbered(node, plan.Inputs(plan.Refs(groups)...), order, number), plan.Test(plan.LessOrEqual, number.Ref(), plan.Int(1)))
		}
	}
	return plan.Keep(m.limit(node, order), project.Output[:shown])
}
