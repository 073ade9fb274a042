package planner

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
)

// orderJoins reorders each run of joins. The result has the columns of n, and may have others.
func (p *planner) orderJoins(n plan.Node) plan.Node {
	j, ok := n.(*plan.Join)
	switch {
	case !ok:
		return plan.MapInputs(n, p.orderJoins)
	case !commutes(j):
		return p.chooseSides(plan.MapInputs(j, p.orderJoins).(*plan.Join))
	}
	g := &joinGraph{p: p, owners: map[plan.ColumnID]int{}, costs: map[[2]plan.Node]float64{}}
	g.add(j)
	g.findClasses()
	for g.step() {
		continue
	}
	// What is left is volatile.
	return plan.Where(g.inputs[slices.IndexFunc(g.inputs, func(n plan.Node) bool { return n != nil })], g.conditions...)
}

// commutes reports whether a join may be made before or after the inner joins of its left side.
func commutes(j *plan.Join) bool {
	return j.Kind == plan.InnerJoin || j.Kind.RightLeftover() == plan.NoRows && !plan.AllOf(j.Conditions).Any(isVolatile)
}

// A joinGraph makes the join with the least output, again and again. It makes a cross product only when no equality is left.
type joinGraph struct {
	p          *planner
	inputs     []plan.Node // nil once joined to another
	owners     map[plan.ColumnID]int
	conditions []*plan.Expr
	// classes are sets of columns that are all equal, so any two inputs that hold one can be joined.
	classes [][]plan.Column
	// lookups are left, semi and anti joins, each waiting for an input that has the columns it reads.
	lookups []lookup
	costs   map[[2]plan.Node]float64
}

type lookup struct {
	join  *plan.Join
	reads []plan.Column
}

func (g *joinGraph) add(n plan.Node) {
	if project, ok := n.(*plan.Project); ok && onlyPicks(project) {
		if j, ok := project.Input.(*plan.Join); ok && commutes(j) {
			n = j
		}
	}
	j, ok := n.(*plan.Join)
	switch {
	case !ok || !commutes(j):
		g.inputs = append(g.inputs, nil)
		g.set(len(g.inputs)-1, plan.Keep(g.p.orderJoins(n), n.Columns()))
	case j.Kind == plan.InnerJoin:
		g.add(j.Left)
		g.add(j.Right)
		g.conditions = append(g.conditions, j.Conditions...)
	default:
		g.add(j.Left)
		keys, _ := j.KeyColumns()
		reads := slices.Concat(keys, among(plan.Inputs(j.Conditions...), j.Left.Columns()))
		g.lookups = append(g.lookups, lookup{j.With(j.Left, plan.Keep(g.p.orderJoins(j.Right), j.Right.Columns())).(*plan.Join), reads})
	}
}

func (g *joinGraph) set(at int, n plan.Node) {
	g.inputs[at] = n
	for _, c := range n.Columns() {
		g.owners[c.ID] = at
	}
}

// ownersOf returns the inputs that have some columns, in order, and whether all the columns are there yet.
func (g *joinGraph) ownersOf(columns []plan.Column) (owners []int, ok bool) {
	for _, c := range columns {
		at, ok := g.owners[c.ID]
		if !ok {
			return nil, false
		}
		owners = append(owners, at)
	}
	slices.Sort(owners)
	return slices.Compact(owners), true
}

func (g *joinGraph) findClasses() {
	g.conditions = slices.DeleteFunc(g.conditions, func(e *plan.Expr) bool {
		class := plan.Inputs(e)
		if owners, _ := g.ownersOf(class); e.Op != plan.Equal || len(owners) != 2 || e.Args[0].Bare().Op != plan.ColumnRef || e.Args[1].Bare().Op != plan.ColumnRef {
			return false
		}
		linked, others := split(g.classes, func(other []plan.Column) bool { return readsAny(class, other) })
		g.classes = append(others, plan.Inputs(plan.Refs(slices.Concat(append(linked, class)...))...))
		return true
	})
	// From here on, the members of a class within one input are equal.
	for _, class := range g.classes {
		first := map[int]plan.Column{}
		for _, c := range class {
			at := g.owners[c.ID]
			if other, seen := first[at]; seen {
				g.inputs[at] = plan.Where(g.inputs[at], plan.Test(plan.Equal, other.Ref(), c.Ref()))
			}
			first[at] = c
		}
	}
}

// links returns the conditions between each pair of inputs that has any.
func (g *joinGraph) links() map[[2]int][]*plan.Expr {
	links := map[[2]int][]*plan.Expr{}
	for _, class := range g.classes {
		var members []plan.Column // one for each input
		for _, c := range class {
			if slices.ContainsFunc(members, func(other plan.Column) bool { return g.owners[other.ID] == g.owners[c.ID] }) {
				continue
			}
			for _, other := range members {
				a, b := g.owners[other.ID], g.owners[c.ID]
				pair := [2]int{min(a, b), max(a, b)}
				links[pair] = append(links[pair], plan.Test(plan.Equal, other.Ref(), c.Ref()))
			}
			members = append(members, c)
		}
	}
	for _, e := range g.conditions {
		if owners, _ := g.ownersOf(plan.Inputs(e)); len(owners) == 2 && !e.Any(isVolatile) {
			links[[2]int(owners)] = append(links[[2]int(owners)], e)
		}
	}
	return links
}

// step makes one join, or reports that none is left.
func (g *joinGraph) step() bool {
	g.conditions = slices.DeleteFunc(g.conditions, func(e *plan.Expr) bool {
		owners, _ := g.ownersOf(plan.Inputs(e))
		if len(owners) != 1 || e.Any(isVolatile) {
			return false
		}
		g.inputs[owners[0]] = plan.Where(g.inputs[owners[0]], e)
		return true
	})
	var best func()
	var least float64
	consider := func(cost float64, join func()) {
		if best == nil || cost < least {
			best, least = join, cost
		}
	}
	links := g.links()
	for a, left := range g.inputs {
		for b := a + 1; b < len(g.inputs) && left != nil; b++ {
			if right, conditions := g.inputs[b], links[[2]int{a, b}]; right != nil {
				consider(g.cost(left, right, conditions), func() {
					g.conditions = slices.DeleteFunc(g.conditions, func(e *plan.Expr) bool { return slices.Contains(conditions, e) })
					g.inputs[b] = nil
					g.set(a, g.p.chooseSides(plan.NewJoin(plan.InnerJoin, left, right, conditions)))
				})
			}
		}
	}
	for i, l := range g.lookups {
		owners, ok := g.ownersOf(l.reads)
		for at, input := range g.inputs {
			if input == nil || !ok || len(owners) > 0 && !slices.Equal(owners, []int{at}) {
				continue
			}
			j := plan.NewJoin(l.join.Kind, input, l.join.Right, l.join.Conditions)
			j.Keys, j.NullAware = l.join.Keys, l.join.NullAware
			consider(g.p.joinRows(j), func() {
				g.lookups = slices.Delete(g.lookups, i, i+1)
				g.set(at, g.p.chooseSides(j))
			})
		}
	}
	if best != nil {
		best()
	}
	return best != nil
}

func (g *joinGraph) cost(left, right plan.Node, conditions []*plan.Expr) float64 {
	const crossPenalty = 1e50
	if len(conditions) == 0 {
		return g.p.estimate(left).rows * g.p.estimate(right).rows * crossPenalty
	}
	cost, known := g.costs[[2]plan.Node{left, right}]
	if !known {
		j := &plan.Join{Left: left, Right: right, Conditions: conditions}
		cost = g.p.joinRows(j)
		if pairs, _ := equalities(j); len(pairs) == 0 && !hasOneRow(left) && !hasOneRow(right) {
			cost *= crossPenalty
		}
		g.costs[[2]plan.Node{left, right}] = cost
	}
	return cost
}
