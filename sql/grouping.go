package sql

import (
	"slices"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
)

// A grouping collects the keys and the aggregate calls of a query.
type grouping struct {
	keys  []*plan.Expr
	calls []groupedCall
}

// build returns the aggregation of input, and the value of each key above it.
func (g *grouping) build(ids *plan.IDs, input plan.Node) (plan.Node, []*plan.Expr) {
	node, below := new(plan.Aggregate), plan.Extend(input, ids)
	values := make([]*plan.Expr, len(g.keys))
	for i, key := range g.keys {
		stored := function.OrderKey(key)
		column := below.Column(stored)
		if values[i] = column.Ref(); stored != key {
			values[i] = g.call(ids, plan.Min, key, false, key.Type)
		}
		if plan.Position(node.Keys, column.ID) < 0 {
			node.Keys = append(node.Keys, column)
		}
	}
	node.Calls = g.callsOn(below)
	return node.With(below.Node()), values
}

func (s *selectBinder) bindGroups() error {
	for _, tree := range s.tree.GroupExpressions {
		at, err := s.ordinal(tree, "GROUP BY")
		if err != nil {
			return err
		}
		var key *plan.Expr
		if context := s.context("GROUP BY"); at >= 0 {
			key, err = context.item(at)
		} else {
			key, err = context.expr(tree)
		}
		if err != nil {
			return err
		}
		s.grouping.keys = append(s.grouping.keys, key)
	}
	return nil
}

// afterGrouping returns the rules for HAVING and ORDER BY.
func (s *selectBinder) afterGrouping() exprBinder {
	x := s.context("")
	x.prefersAliases = len(s.grouping.keys)+len(s.grouping.calls) > 0
	return x
}

// aggregate applies GROUP BY and HAVING, if the query aggregates, and restates outputs in terms of the result.
func (s *selectBinder) aggregate(input plan.Node, outputs []*plan.Expr) (plan.Node, []*plan.Expr, error) {
	g, having := &s.grouping, plan.Bool(true)
	if s.tree.Having != nil {
		var err error
		if having, err = s.afterGrouping().condition(s.tree.Having); err != nil {
			return nil, nil, err
		}
	} else if len(g.keys)+len(g.calls)+len(s.tree.GroupSets) == 0 {
		return input, outputs, nil
	}
	node, keyValues := g.build(s.ids, input)
	var ungrouped *plan.Expr
	var restate func(e *plan.Expr) *plan.Expr
	restate = func(e *plan.Expr) *plan.Expr {
		if at := slices.IndexFunc(g.keys, e.Same); at >= 0 && e.Op != plan.Constant {
			return keyValues[at]
		}
		if e.Op == plan.ColumnRef && ungrouped == nil && plan.Position(input.Columns(), e.Column) >= 0 {
			ungrouped = e
		}
		restated := *e
		restated.Args = make([]*plan.Expr, len(e.Args))
		for i, arg := range e.Args {
			restated.Args[i] = restate(arg)
		}
		return &restated
	}
	restated := make([]*plan.Expr, len(outputs))
	for i, e := range outputs {
		restated[i] = restate(e)
	}
	node = plan.Where(node, restate(having).Conjuncts()...)
	if ungrouped != nil {
		if position, known := s.positions[ungrouped]; known {
			s.position = position
		}
		return nil, nil, s.errorf("column %q must be in GROUP BY or inside an aggregate function", ungrouped.Name)
	}
	return node, restated, nil
}
