package sql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

type modifiers struct {
	distinct   bool
	distinctOn []outputKey
	order      []ordering
	limit      limiter
}

// An outputKey is an output, as it is compared.
type outputKey struct {
	output    int
	collation collation
}

type ordering struct {
	outputKey
	key plan.SortKey
}

// modifiers binds DISTINCT, ORDER BY and LIMIT. It adds to outputs what only ORDER BY needs.
func (s *selectBinder) modifiers(outputs *[]*plan.Expr) (m modifiers, err error) {
	m.limit = sorted
	for _, modifier := range s.tree.Modifiers {
		switch modifier := modifier.(type) {
		case *ast.DistinctModifier:
			m.distinct = len(modifier.DistinctOnTargets) == 0
			for _, target := range modifier.DistinctOnTargets {
				keys, err := s.outputKeys(target, outputs)
				if err != nil {
					return m, err
				}
				m.distinctOn = append(m.distinctOn, keys...)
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
			for at, item := range s.items {
				order = append(order, ordering{outputKey{at, item.collation}, key})
			}
			continue
		}
		keys, err := s.outputKeys(term.Expression, outputs)
		if err != nil {
			return nil, err
		}
		for _, by := range keys {
			order = append(order, ordering{by, key})
		}
	}
	return order, nil
}

// outputKeys binds a term of ORDER BY or DISTINCT ON, once for each column of any COLUMNS in it.
// One that names an output has that one's collation, unless it has its own.
func (s *selectBinder) outputKeys(tree ast.Expr, outputs *[]*plan.Expr) (keys []outputKey, _ error) {
	defer s.enter(tree)()
	tree, c := peelCollation(tree)
	at, err := s.namedOutput(tree)
	if err != nil {
		return nil, err
	} else if at >= 0 {
		return []outputKey{{at, cmp.Or(c, s.items[at].collation)}}, s.checkCollation(c, (*outputs)[at])
	}
	if s.tree.FromTable == nil && columnsIn(tree) != nil {
		return nil, s.unsupported("COLUMNS in the ORDER BY of a set operation")
	}
	values, err := s.afterGrouping().forColumns(tree, exprBinder.expr)
	if err != nil {
		return nil, err
	}
	for _, e := range values {
		if at = slices.IndexFunc(*outputs, e.Same); at < 0 {
			at, *outputs = len(*outputs), append(*outputs, e)
		}
		keys, err = append(keys, outputKey{at, c}), cmp.Or(err, s.checkCollation(c, e))
	}
	return keys, err
}

// namedOutput returns the position of the item that a term names, or -1.
func (s *selectBinder) namedOutput(tree ast.Expr) (int, error) {
	if at, err := s.ordinal(tree, "ORDER BY"); at >= 0 || err != nil {
		return at, err
	}
	switch tree := s.substituted(tree).(type) {
	case *ast.PositionalReferenceExpression: // which elsewhere counts the columns of FROM
		if tree.Index < 1 || tree.Index > uint64(len(s.items)) {
			return 0, s.errorf("ORDER BY #%d is not between 1 and %d", tree.Index, len(s.items))
		}
		return int(tree.Index - 1), nil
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
	return -1, nil
}

// finish computes the outputs and applies the modifiers.
func (s *selectBinder) finish(input plan.Node, outputs []*plan.Expr, m modifiers) plan.Node {
	shown := len(s.items)
	if m.distinct {
		// What only ORDER BY needs may differ within a distinct row, and any one of its values will do.
		g := grouping{keys: outputs[:shown]}
		for _, item := range s.items {
			g.collations = append(g.collations, item.collation)
		}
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
		keyOf := func(k outputKey) plan.Column {
			return keys.Column(function.OrderKey(k.collation.key(project.Output[k.output].Ref())))
		}
		for _, o := range m.order {
			o.key.Column = keyOf(o.outputKey)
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
