package planner

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
)

// sharedRows is the plan of what some Shared nodes read, and what they want of it.
type sharedRows struct {
	node    plan.Node
	readers int
	needed  []plan.Column
	wanted  []*plan.Expr // by each reader
}

// inlineShared puts rows that have one reader in its place. It returns the others, each after those that it reads.
func (p *planner) inlineShared(root plan.Node) (_ plan.Node, order []*sharedRows) {
	readers := map[int]int{}
	var count func(n plan.Node, weight int)
	count = func(n plan.Node, weight int) {
		if shared, ok := n.(*plan.Shared); ok {
			if readers[shared.ID] += weight; readers[shared.ID] == weight {
				count(p.shared[shared.ID].node, 1)
			}
		}
		for i, input := range n.Inputs() {
			if _, repeats := n.(*plan.Recursion); repeats && i == 1 {
				weight = 2
			}
			count(input, weight)
		}
	}
	count(root, 1)
	var inline func(n plan.Node) plan.Node
	inline = func(n plan.Node) plan.Node {
		shared, ok := n.(*plan.Shared)
		if !ok {
			return plan.MapInputs(n, inline)
		}
		s := p.shared[shared.ID]
		if readers[shared.ID] == 1 {
			return inline(s.node)
		}
		if !slices.Contains(order, s) {
			s.node = inline(s.node)
			order = append(order, s)
		}
		return n
	}
	root = inline(root)
	return root, order
}

func (p *planner) noteReaders(n plan.Node) {
	if shared, ok := n.(*plan.Shared); ok {
		s := p.shared[shared.ID]
		s.readers++
		s.needed, s.wanted = append(s.needed, shared.Output...), append(s.wanted, plan.AllOf(shared.Filters))
	}
	for _, input := range n.Inputs() {
		p.noteReaders(input)
	}
}

func (s *sharedRows) narrow(p *planner) {
	if s.readers > 0 {
		s.needed = among(s.node.Columns(), s.needed)
		s.node = p.narrow(s.node, simplify(plan.Test(plan.Or, s.wanted...)).Conjuncts(), s.needed)
	}
}

func pushToShared(n plan.Shared, conditions []*plan.Expr) plan.Node {
	n.Filters, _ = split(conditions, func(e *plan.Expr) bool { return e.Within(n.Output) && !mayFail(e) })
	return plan.Where(&n, conditions...)
}
