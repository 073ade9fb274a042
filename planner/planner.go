// Package planner turns a logical plan into a physical one: simplified, with its joins ordered,
// and cut into stages at exchanges.
package planner

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
)

// A planner plans one query.
type planner struct {
	ids       *plan.IDs
	estimates map[plan.Node]estimate
	shared    map[int]*sharedRows
	lastID    int // of exchanges
	lastJoin  int
}

// Plan returns the physical plan of a query, with the same columns.
func Plan(root plan.Node, ids *plan.IDs) plan.Node {
	p := &planner{ids: ids, estimates: map[plan.Node]estimate{}, shared: map[int]*sharedRows{}}
	columns := root.Columns()
	root, order := p.inlineShared(p.unnest(root))
	// Shared rows are narrowed once all their readers have been, and sized before any is.
	root = p.narrow(root, nil, columns)
	for _, s := range slices.Backward(order) {
		s.narrow(p)
	}
	for _, s := range order {
		if s.readers > 0 {
			s.node = p.exchange(plan.Exchange{Input: p.place(s.node, s.needed)})
		}
	}
	return plan.Keep(p.place(root, columns), columns)
}

// narrow drops rows and columns as early as it can. Conjuncts are pushed in their simplest form.
func (p *planner) narrow(n plan.Node, conditions []*plan.Expr, columns []plan.Column) plan.Node {
	n = p.narrowScans(prune(pushFilters(simplifyAll(n), conditions), columns))
	p.noteReaders(n)
	return n
}

// place orders joins by the sizes that narrow leaves, and adds exchanges, which carry only what is still needed.
func (p *planner) place(n plan.Node, columns []plan.Column) plan.Node {
	return p.cut(pruneExactly(p.aggregateEarly(p.orderJoins(n)), columns))
}
