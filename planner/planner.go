// Package planner turns a logical plan into a physical one: simplified, with its joins ordered,
// and cut into stages at exchanges.
package planner

import "github.com/shufsql/shufsql/planner/plan"

// A planner plans one query.
type planner struct {
	ids       *plan.IDs
	estimates map[plan.Node]estimate
	lastID    int // of exchanges
	lastJoin  int
}

// Plan returns the physical plan of a query, with the same columns.
func Plan(root plan.Node, ids *plan.IDs) plan.Node {
	p := &planner{ids: ids, estimates: map[plan.Node]estimate{}}
	columns := root.Columns()
	// Each pass needs the one before: conjuncts are pushed in their simplest form, joins are ordered by
	// the sizes that filters and pruning leave, and exchanges carry only what is still needed.
	n := simplifyAll(root)
	n = pushFilters(n, nil)
	n = prune(n, columns)
	n = p.narrowScans(n)
	n = p.orderJoins(n)
	n = prune(n, columns)
	n = p.cut(n)
	return plan.Keep(n, columns)
}
