package sql

import (
	"slices"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// maxSetKeys bounds the expressions that grouping sets expand to. It allows a CUBE of 12 columns.
const maxSetKeys = 50_000

// A groupingMask is a call of GROUPING: a bit for each of some keys, set where a row's grouping set lacks it.
type groupingMask struct {
	keys   []*plan.Expr
	output plan.Column
}

func (x exprBinder) groupingMask(trees []ast.Expr) (*plan.Expr, error) {
	if x.noAggregatesIn != "" {
		return nil, x.errorf("GROUPING is not allowed in %s", x.noAggregatesIn)
	}
	g := &x.query.grouping
	keys, err := x.exprs(trees)
	switch {
	case err != nil:
		return nil, err
	case len(keys) == 0 || len(keys) > 63 || slices.ContainsFunc(keys, func(e *plan.Expr) bool { return !slices.ContainsFunc(g.keys, e.Same) }):
		return nil, x.errorf("GROUPING takes 1 to 63 expressions of GROUP BY")
	case g.sets == nil:
		return plan.Int(0), nil
	}
	at := slices.IndexFunc(g.masks, func(m groupingMask) bool { return slices.EqualFunc(m.keys, keys, (*plan.Expr).Same) })
	if at < 0 {
		at, g.masks = len(g.masks), append(g.masks, groupingMask{keys, x.ids.NewColumn("grouping", types.BigInt)})
	}
	return g.masks[at].output.Ref(), nil
}

// labels returns the number of a grouping set, and its value for each mask.
func (g *grouping) labels(set int) []*plan.Expr {
	labels := []*plan.Expr{plan.Int(int64(set))}
	for _, mask := range g.masks {
		var bits int64
		for _, key := range mask.keys {
			bits = 2*bits + int64(vector.Bit(!slices.ContainsFunc(g.sets[set], func(at int) bool { return g.keys[at].Same(key) })))
		}
		labels = append(labels, plan.Int(bits))
	}
	return labels
}

// bySets makes n aggregate each row once for each grouping set, with NULL for the keys that the set lacks.
// Stored holds the column of each of g's keys, and values what each is above n.
func (g *grouping) bySets(ids *plan.IDs, n *plan.Aggregate, stored []plan.Column, values []*plan.Expr) (plan.Node, []*plan.Expr) {
	labels := []plan.Column{ids.NewColumn("set", types.BigInt)}
	for _, mask := range g.masks {
		labels = append(labels, mask.output)
	}
	var args []*plan.Expr
	for _, call := range n.Calls {
		args = append(args, plan.Refs(call.Inputs())...)
	}
	keys := ids.Renamed(&plan.Values{Output: n.Keys}).Output
	expand := &plan.Expand{Input: n.Input, Output: slices.Concat(labels, keys, plan.Inputs(args...))}
	totals := &plan.Values{Output: ids.Renamed(&plan.Values{Output: labels}).Output}
	for number, set := range g.sets {
		branch := g.labels(number)
		if len(set) == 0 {
			totals.Rows = append(totals.Rows, branch)
		}
		for _, key := range n.Keys {
			if slices.ContainsFunc(set, func(at int) bool { return stored[at] == key }) {
				branch = append(branch, key.Ref())
			} else {
				branch = append(branch, plan.NullOf(key.Type))
			}
		}
		expand.Branches = append(expand.Branches, append(branch, plan.Refs(plan.Inputs(args...))...))
	}
	for i, value := range values {
		if values[i] = keys[plan.Position(n.Keys, stored[i].ID)].Ref(); value.Column != stored[i].ID {
			values[i] = plan.Choice(plan.NotNull(values[i]), value, plan.NullOf(value.Type))
		}
	}
	grouped := g.thinned(ids, &plan.Aggregate{Input: expand, Keys: slices.Concat(labels, keys), Calls: n.Calls})
	if totals.Rows == nil {
		return grouped, values
	}
	return withTotals(ids, grouped, totals), values
}

// withTotals adds the rows of the empty grouping sets, which exist even if the input is empty.
func withTotals(ids *plan.IDs, n *plan.Aggregate, totals *plan.Values) plan.Node {
	groups := ids.Renamed(n)
	sameSet := plan.Test(plan.Equal, groups.Output[0].Ref(), totals.Output[0].Ref())
	project := &plan.Project{Input: plan.NewJoin(plan.FullJoin, groups, totals, []*plan.Expr{sameSet}), Output: n.Columns(), Exprs: plan.Refs(groups.Output)}
	for i, label := range totals.Output {
		project.Exprs[i] = plan.FirstOf(project.Exprs[i], label.Ref())
	}
	for i, call := range n.Calls {
		project.Exprs[len(n.Keys)+i] = plan.OrEmpty(call, project.Exprs[len(n.Keys)+i])
	}
	return project
}
