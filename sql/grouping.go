package sql

import (
	"cmp"
	"slices"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
)

// A grouping collects the keys and the aggregate calls of a query.
type grouping struct {
	keys []*plan.Expr
	// collations holds that of each of the first keys.
	collations []collation
	calls      []groupedCall
	// sets holds the positions in keys of each grouping set, if there are several.
	sets  [][]int
	masks []groupingMask
}

// build returns the aggregation of input, and the value of each key above it.
func (g *grouping) build(ids *plan.IDs, input plan.Node) (plan.Node, []*plan.Expr) {
	node, below := new(plan.Aggregate), plan.Extend(input, ids)
	values, columns := make([]*plan.Expr, len(g.keys)), make([]plan.Column, len(g.keys))
	for i, key := range g.keys {
		stored := function.OrderKey(key)
		isCollated := i < len(g.collations) && g.collations[i] != ""
		if isCollated {
			stored = g.collations[i].key(key)
		}
		column := below.Column(stored)
		columns[i] = column
		if values[i] = column.Ref(); isCollated {
			first := function.KeyedIfPresent(key)
			values[i] = function.Unkeyed(g.call(ids, plan.FirstLeast, first, false, first.Type), key.Type)
		} else if stored != key {
			values[i] = g.call(ids, plan.Min, key, false, key.Type)
		}
		if plan.Position(node.Keys, column.ID) < 0 {
			node.Keys = append(node.Keys, column)
		}
	}
	node.Calls = g.callsOn(below)
	if node.Input = below.Node(); g.sets != nil {
		return g.bySets(ids, node, columns, values)
	}
	return g.thinned(ids, node), values
}

func (s *selectBinder) bindGroups() error {
	for _, tree := range s.tree.GroupExpressions {
		key, c, err := s.groupKey(tree)
		if err == nil {
			err = cmp.Or(s.checkCollation(c, key), s.refuse(feature{c != "" && len(s.tree.GroupSets) > 1, "COLLATE in grouping sets"}))
		}
		if err != nil {
			return err
		}
		s.grouping.keys, s.grouping.collations = append(s.grouping.keys, key), append(s.grouping.collations, c)
	}
	for _, set := range s.tree.GroupSets {
		if len(s.tree.GroupSets) > 1 {
			s.grouping.sets = append(s.grouping.sets, set)
		}
	}
	if len(s.grouping.sets)*len(s.grouping.keys) > maxSetKeys {
		return s.errorf("the grouping sets times their keys are over the limit of %d", maxSetKeys)
	}
	_, keys := s.planUnnests(plan.OneRow(), s.grouping.keys)
	return s.requireRowwise("GROUP BY", keys...)
}

// groupKey binds a term of GROUP BY. One that names an output has that one's collation, unless it has its own.
func (s *selectBinder) groupKey(tree ast.Expr) (key *plan.Expr, _ collation, _ error) {
	at, err := s.ordinal(tree, "GROUP BY")
	if err != nil {
		return nil, "", err
	}
	tree, c := peelCollation(tree)
	if ref, ok := tree.(*ast.ColumnRefExpression); ok && len(ref.ColumnNames) == 1 && !s.scope.has(ref) {
		if alias := s.aliased(ref.ColumnNames[0]); alias >= 0 && s.items[alias].collation != "" {
			at = alias
		}
	}
	if at < 0 {
		key, err = s.context("GROUP BY").expr(tree)
		return key, c, err
	}
	key, err = s.context("GROUP BY").item(at)
	return key, cmp.Or(c, s.items[at].collation), err
}

// groupByAll makes a key of each output that reads the input and holds no aggregate.
func (g *grouping) groupByAll(outputs []*plan.Expr) {
	isLater := func(e *plan.Expr) bool {
		return isWindowed(e) || isUnnested(e) || e.Op == plan.ColumnRef && slices.ContainsFunc(g.calls, func(c groupedCall) bool { return c.Output.ID == e.Column })
	}
	for _, e := range outputs {
		if len(plan.Inputs(e)) > 0 && !e.Any(isLater) {
			g.keys = append(g.keys, e)
		}
	}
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
		if err := s.requireRowwise("HAVING", having); err != nil {
			return nil, nil, err
		}
	} else if len(g.keys)+len(g.calls)+len(s.tree.GroupSets) == 0 {
		return input, outputs, nil
	}
	unnested := *g
	input, unnested.keys = s.planUnnests(input, g.keys)
	node, keyValues := unnested.build(s.ids, input)
	var ungrouped *plan.Expr
	var restate func(e *plan.Expr, isOutput bool) *plan.Expr
	restate = func(e *plan.Expr, isOutput bool) *plan.Expr {
		if at := slices.IndexFunc(g.keys, e.Same); at >= 0 && (e.Op != plan.Constant || g.sets != nil && isOutput) {
			return keyValues[at]
		}
		if e.Op == plan.ColumnRef && ungrouped == nil && plan.Position(input.Columns(), e.Column) >= 0 {
			ungrouped = e
		}
		restated := *e
		restated.Args = make([]*plan.Expr, len(e.Args))
		for i, arg := range e.Args {
			restated.Args[i] = restate(arg, false)
		}
		return &restated
	}
	restated := make([]*plan.Expr, len(outputs))
	for i, e := range outputs {
		restated[i] = restate(e, i < len(s.items))
	}
	node = plan.Where(node, restate(having, false).Conjuncts()...)
	if ungrouped != nil {
		if position, known := s.positions[ungrouped]; known {
			s.position = position
		}
		return nil, nil, s.errorf("column %q must be in GROUP BY or inside an aggregate function", ungrouped.Name)
	}
	return node, restated, nil
}
