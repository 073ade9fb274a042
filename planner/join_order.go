package planner

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// orderJoins reorders each run of inner joins, turns equalities into keys, and builds the smaller side.
func (p *planner) orderJoins(n plan.Node) plan.Node {
	j, ok := n.(*plan.Join)
	if !ok || j.Kind != plan.InnerJoin {
		n = plan.MapInputs(n, p.orderJoins)
		if j, ok := n.(*plan.Join); ok {
			return p.chooseSides(j)
		}
		return n
	}
	var inputs []plan.Node
	var conditions []*plan.Expr
	var flatten func(n plan.Node)
	flatten = func(n plan.Node) {
		if j, ok := n.(*plan.Join); ok && j.Kind == plan.InnerJoin {
			flatten(j.Left)
			flatten(j.Right)
			conditions = append(conditions, j.Conditions...)
		} else {
			inputs = append(inputs, p.orderJoins(n))
		}
	}
	flatten(j)
	return p.joinGreedily(inputs, conditions)
}

// A pairing is a join of two inputs that might be made next.
type pairing struct {
	join *plan.Join
	cost float64
}

// joinGreedily makes the join with the least output, again and again. It makes a cross product only when no equality is left.
func (p *planner) joinGreedily(inputs []plan.Node, conditions []*plan.Expr) plan.Node {
	pairings := map[[2]plan.Node]pairing{}
	for len(inputs) > 1 {
		var best pairing
		for i, left := range inputs {
			for _, right := range inputs[i+1:] {
				candidate, known := pairings[[2]plan.Node{left, right}]
				if !known {
					candidate = p.pair(left, right, conditions)
					pairings[[2]plan.Node{left, right}] = candidate
				}
				if best.join == nil || candidate.cost < best.cost {
					best = candidate
				}
			}
		}
		conditions = slices.DeleteFunc(conditions, func(e *plan.Expr) bool { return slices.Contains(best.join.Conditions, e) })
		inputs = slices.DeleteFunc(inputs, func(n plan.Node) bool { return n == best.join.Left || n == best.join.Right })
		inputs = append(inputs, p.chooseSides(best.join))
	}
	// What is left is volatile.
	return plan.Where(inputs[0], conditions...)
}

func (p *planner) pair(left, right plan.Node, conditions []*plan.Expr) pairing {
	j := plan.NewJoin(plan.InnerJoin, left, right, nil)
	j.Conditions, _ = split(conditions, func(e *plan.Expr) bool { return e.Within(j.Output) })
	cost := p.joinRows(j)
	if pairs, _ := equalities(j); len(pairs) == 0 {
		const crossPenalty = 1e50
		cost *= crossPenalty
	}
	return pairing{j, cost}
}

// equalities separates the conditions that equate an expression of the left with one of the right.
func equalities(j *plan.Join) (pairs [][2]*plan.Expr, rest []*plan.Expr) {
	left, right := j.Left.Columns(), j.Right.Columns()
	for _, e := range j.Conditions {
		if e.Op != plan.Equal && e.Op != plan.NotDistinct || e.Args[0].Within(nil) || e.Args[1].Within(nil) {
			rest = append(rest, e)
			continue
		}
		l, r := e.Args[0], e.Args[1]
		if !l.Within(left) {
			l, r = r, l
		}
		switch {
		case !l.Within(left) || !r.Within(right):
			rest = append(rest, e)
		case e.Op == plan.Equal:
			pairs = append(pairs, [2]*plan.Expr{l, r})
		default:
			// Two keys that are never NULL let NULL match NULL.
			pairs = append(pairs, [2]*plan.Expr{orZero(l), orZero(r)}, [2]*plan.Expr{plan.Test(plan.IsNull, l), plan.Test(plan.IsNull, r)})
		}
	}
	return pairs, rest
}

func orZero(e *plan.Expr) *plan.Expr {
	return plan.FirstOf(e, plan.Const(e.Type, types.Value{}))
}

func (p *planner) chooseSides(n *plan.Join) plan.Node {
	j := *n
	left, right := plan.Extend(j.Left, p.ids), plan.Extend(j.Right, p.ids)
	pairs, rest := equalities(&j)
	for _, pair := range pairs {
		j.Keys = append(j.Keys, plan.JoinKey{Left: left.Column(pair[0].Bare()), Right: right.Column(pair[1].Bare())})
	}
	j.Left, j.Right, j.Conditions = left.Node(), right.Node(), rest
	swap := p.tableBytes(j.Left) < p.tableBytes(j.Right)
	if hintsLeft := plan.HintOf(j.Left) != plan.NoHint; hintsLeft != (plan.HintOf(j.Right) != plan.NoHint) {
		swap = hintsLeft
	}
	if swap && j.CanSwap() {
		j = *j.Swapped()
	}
	j.Hint = plan.HintOf(j.Right)
	return &j
}
