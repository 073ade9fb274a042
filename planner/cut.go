package planner

import (
	"github.com/shufsql/shufsql/planner/plan"
)

// The most that a sort keeps for a LIMIT. Past either, sorting everything is as fast, and can spill.
const (
	maxTopRows  = 20_000
	maxTopBytes = 2 << 20
)

// cut puts an exchange wherever rows must move between tasks. The scheduler may drop one that
// measurements make needless.
func (p *planner) cut(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Aggregate:
		if !n.Partial {
			return p.cutAggregate(n, p.cut(markExtremes(n)), 0)
		}
	case *plan.Join:
		return p.cutJoin(*n)
	case *plan.Sort:
		return n.With(p.exchange(plan.Exchange{Input: p.cut(n.Input), Route: plan.ByRange, Order: n.Keys}))
	case *plan.Shared:
		return &plan.Shared{ID: n.ID, Rows: p.shared[n.ID].node, Output: n.Output}
	case *plan.Window:
		return p.cutWindow(n)
	case *plan.Limit:
		return p.cutLimit(n)
	}
	return plan.MapInputs(n, p.cut)
}

func (p *planner) exchange(x plan.Exchange) *plan.Exchange {
	e := p.estimate(x.Input)
	p.lastID++
	x.ID, x.Rows, x.MaxRows, x.RowBytes = p.lastID, e.rows, e.maxRows, p.rowBytes(x.Input)
	return &x
}

func (p *planner) cutJoin(j plan.Join) plan.Node {
	side := func(input plan.Node, keys []plan.Column, leftover plan.Leftover) plan.Node {
		x := plan.Exchange{Input: input, Keys: keys, Nulls: plan.DropNulls}
		if leftover == plan.UnmatchedRows {
			x.Nulls = plan.SetNullsApart
		}
		return p.exchange(x)
	}
	leftKeys, rightKeys := j.KeyColumns()
	var right plan.Node
	if j.Kind == plan.SemiJoin || j.Kind == plan.AntiJoin {
		right, j.Conditions = p.cutExistence(&j)
	} else {
		right = p.cut(j.Right)
	}
	j.Right = side(right, rightKeys, j.Kind.RightLeftover())
	j.Left = side(p.cut(j.Left), leftKeys, j.Kind.LeftLeftover())
	p.lastJoin++
	j.ID = p.lastJoin
	return &j
}

func (p *planner) cutLimit(limit *plan.Limit) plan.Node {
	kept := limit.Count + limit.Offset
	switch input := limit.Input.(type) {
	case *plan.Project:
		// Fewer rows to compute, and a sort may lie beneath.
		return input.With(p.cutLimit(&plan.Limit{Input: input.Input, Count: limit.Count, Offset: limit.Offset}))
	case *plan.Recursion:
		bounded := *input
		bounded.Enough = kept
		limit = &plan.Limit{Input: &bounded, Count: limit.Count, Offset: limit.Offset}
	case *plan.Sort:
		if kept > 0 && kept <= maxTopRows && float64(kept-1)*p.rowBytes(input) <= maxTopBytes {
			candidates := &plan.Sort{Input: p.cut(input.Input), Keys: input.Keys, Limit: kept, Partial: true}
			sorted := &plan.Sort{Input: p.exchange(plan.Exchange{Input: candidates}), Keys: input.Keys, Limit: kept}
			if limit.Offset == 0 {
				return sorted
			}
			return p.exchange(plan.Exchange{Input: limit.With(sorted), Route: plan.InOrder})
		}
	}
	if limit.Count == 0 {
		return &plan.Values{Output: limit.Columns()}
	}
	return p.exchange(plan.Exchange{Input: limit.With(p.cut(limit.Input)), Route: plan.InOrder})
}
