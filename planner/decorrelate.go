package planner

import (
	"slices"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A decorrelator rewrites a plan that reads an outer row as one that is computed once for all of them.
//
// The conditions on outer columns rise through the plan to become those of a join. Where a node needs
// an outer column's value, it gets a column of its own that stands for it: one that a condition equates
// with it, or else one from a join with the distinct values that the outer rows have.
type decorrelator struct {
	p       *planner
	columns []plan.Column
	// outer is replaced by a Shared once its values are needed.
	outer plan.Node
}

// lifted is a plan whose rows for an outer row are those of node that pass the pending conditions.
// Node has the columns of the original, and may have others.
type lifted struct {
	node    plan.Node
	pending []*plan.Expr
}

func (p *planner) newDecorrelator(outer plan.Node) *decorrelator {
	return &decorrelator{p: p, columns: outer.Columns(), outer: outer}
}

func (d *decorrelator) outerIn(exprs ...*plan.Expr) []plan.Column {
	return among(plan.Inputs(exprs...), d.columns)
}

func (d *decorrelator) innerIn(exprs ...*plan.Expr) []plan.Column {
	_, inner := split(plan.Inputs(exprs...), func(c plan.Column) bool { return plan.Position(d.columns, c.ID) >= 0 })
	return inner
}

func (d *decorrelator) lift(n plan.Node) lifted {
	free := among(plan.FreeColumns(n), d.columns)
	if len(free) == 0 {
		return lifted{node: n}
	}
	switch n := n.(type) {
	case *plan.Filter:
		return d.liftFilter(n)
	case *plan.Project:
		l, names := d.bind(d.lift(n.Input), d.outerIn(n.Exprs...))
		output, exprs := d.carrying(l, n.Output, names.inAll(n.Exprs))
		return lifted{&plan.Project{Input: l.node, Output: output, Exprs: exprs}, l.pending}
	case *plan.Expand:
		l, expand := d.lift(n.Input), new(plan.Expand)
		for _, branch := range n.Branches {
			expand.Output, branch = d.carrying(l, n.Output, branch)
			expand.Branches = append(expand.Branches, branch)
		}
		return lifted{expand.With(l.node), l.pending}
	case *plan.Sort:
		return d.lift(n.Input)
	case *plan.Limit:
		return d.liftLimit(n)
	case *plan.Aggregate:
		return d.liftAggregate(n, free)
	case *plan.Window:
		l, keys := d.separate(d.lift(n.Input))
		window := *n
		window.Partition = plan.Inputs(plan.Refs(slices.Concat(keys, n.Partition))...)
		return lifted{window.With(l.node), l.pending}
	case *plan.Join:
		return d.liftJoin(*n, free)
	case *plan.Union:
		return d.liftUnion(n, free)
	case *plan.Recursion:
		return d.liftRecursion(*n, free)
	}
	l := d.lift(n.Inputs()[0])
	return lifted{n.With(l.node), l.pending}
}

// carrying adds to a projection the columns that the pending conditions read.
func (d *decorrelator) carrying(l lifted, output []plan.Column, exprs []*plan.Expr) ([]plan.Column, []*plan.Expr) {
	_, more := split(d.innerIn(l.pending...), func(c plan.Column) bool { return plan.Position(output, c.ID) >= 0 })
	return slices.Concat(output, more), slices.Concat(exprs, plan.Refs(more))
}

// liftFilter first moves equalities onto the left side of a join, which may have to meet the outer rows' values.
func (d *decorrelator) liftFilter(n *plan.Filter) lifted {
	j, ok := n.Input.(*plan.Join)
	if !ok || j.Kind.RightLeftover() != plan.NoRows {
		return d.where(d.lift(n.Input), n.Conditions)
	}
	keys, rest := split(distinctConjuncts(n.Conditions), func(e *plan.Expr) bool {
		return d.isKey(e) && e.Within(slices.Concat(d.columns, j.Left.Columns())) && len(d.outerIn(e)) > 0 && !mayFail(e)
	})
	return d.where(d.lift(j.With(plan.Where(j.Left, keys...), j.Right)), rest)
}

// isKey reports whether e equates an outer value with one that depends on the inner row.
func (d *decorrelator) isKey(e *plan.Expr) bool {
	_, inner, ok := d.sides(e)
	return ok && len(d.innerIn(inner)) > 0
}

// where filters l. A condition that holds a subquery, or is volatile, must be tested where it stands.
func (d *decorrelator) where(l lifted, conditions []*plan.Expr) lifted {
	correlated, own := split(distinctConjuncts(conditions), func(e *plan.Expr) bool { return len(d.outerIn(e)) > 0 })
	rising, staying := split(correlated, func(e *plan.Expr) bool { return e.Within(plan.Inputs(e)) })
	l, names := d.bind(lifted{plan.Where(l.node, own...), slices.Concat(l.pending, rising)}, d.outerIn(staying...))
	return lifted{plan.Where(l.node, names.inAll(staying)...), l.pending}
}

// sides returns the two sides of an equality between outer and inner values.
func (d *decorrelator) sides(e *plan.Expr) (outer, inner *plan.Expr, ok bool) {
	for side := 0; side < 2 && (e.Op == plan.Equal || e.Op == plan.NotDistinct); side++ {
		if outer, inner = e.Args[side], e.Args[1-side]; len(d.innerIn(outer))+len(d.outerIn(inner)) == 0 {
			return outer, inner, true
		}
	}
	return nil, nil, false
}

// bind gives l a column for each of some outer columns. Afterwards, the only pending condition on
// each of those equates it with its column.
func (d *decorrelator) bind(l lifted, outer []plan.Column) (lifted, substitution) {
	if len(outer) == 0 {
		return l, nil
	}
	names, extended, rest := substitution{}, plan.Extend(l.node, d.p.ids), slices.Clone(l.pending)
	var links []*plan.Expr
	for _, c := range outer {
		at := d.equating(rest, c)
		if at < 0 {
			return d.bindByDomain(l, outer)
		}
		_, inner, _ := d.sides(rest[at])
		names[c.ID] = extended.Column(inner).Ref()
		links = append(links, plan.Test(rest[at].Op, c.Ref(), names[c.ID]))
		rest = slices.Delete(rest, at, at+1)
	}
	return d.settle(extended.Node(), links, names.inAll(rest)), names
}

// equating returns the position of a condition that equates an outer column with an inner value, or -1.
func (d *decorrelator) equating(conditions []*plan.Expr, c plan.Column) int {
	return slices.IndexFunc(conditions, func(e *plan.Expr) bool {
		value, _, ok := d.sides(e)
		return ok && value.Same(c.Ref())
	})
}

// bindByDomain is bind by a join with the outer rows' values. It binds the columns of the pending equalities too,
// since those are that join's keys: without them, every row would meet every value.
func (d *decorrelator) bindByDomain(l lifted, outer []plan.Column) (lifted, substitution) {
	keys, _ := split(l.pending, d.isKey)
	outer = d.outerIn(append(plan.Refs(outer), keys...)...)
	domain := d.domain(outer)
	names, links := renaming(outer, domain.Output), alike(plan.Refs(outer), plan.Refs(domain.Output))
	for i, c := range outer {
		if at := d.equating(keys, c); at >= 0 {
			links[i].Op = keys[at].Op // plain equality is the quicker key, where NULL has no rows
		}
	}
	return d.settle(plan.NewJoin(plan.InnerJoin, l.node, domain, nil), links, names.inAll(l.pending)), names
}

// settle tests the conditions that no longer read the outer row.
func (d *decorrelator) settle(n plan.Node, links, conditions []*plan.Expr) lifted {
	pending, settled := split(conditions, func(e *plan.Expr) bool { return len(d.outerIn(e)) > 0 })
	return lifted{plan.Where(n, settled...), append(links, pending...)}
}

// domain returns the distinct values of some outer columns.
func (d *decorrelator) domain(columns []plan.Column) *plan.Project {
	if _, isShared := d.outer.(*plan.Shared); !isShared {
		d.outer = d.p.share(d.outer)
	}
	return d.p.ids.Renamed(&plan.Aggregate{Input: d.outer, Keys: columns})
}

// separate leaves only conditions that pass or fail all the rows that agree on the keys that it returns,
// and that pass at most one such group for an outer row.
func (d *decorrelator) separate(l lifted) (_ lifted, keys []plan.Column) {
	_, mixed := split(l.pending, func(e *plan.Expr) bool {
		_, _, ok := d.sides(e)
		return ok || len(d.innerIn(e)) == 0
	})
	l, _ = d.bind(l, d.outerIn(mixed...))
	extended := plan.Extend(l.node, d.p.ids)
	var pending []*plan.Expr
	for _, e := range l.pending {
		if outer, inner, ok := d.sides(e); ok && len(d.innerIn(inner)) > 0 {
			e = plan.Test(e.Op, outer, extended.Column(inner).Ref())
		} else if len(d.innerIn(e)) > 0 {
			// Binding has put an inner column into a condition on other outer ones.
			return d.separate(l)
		}
		pending = append(pending, e)
	}
	return lifted{extended.Node(), pending}, d.innerIn(pending...)
}

// group aggregates the rows of each outer row apart. One without rows gets no group.
func (d *decorrelator) group(n *plan.Aggregate) lifted {
	input, order := n.Input, []plan.SortKey(nil)
	if slices.ContainsFunc(n.Calls, func(c plan.AggregateCall) bool { return c.Func.KeepsOrder() && c.Order == nil }) {
		input, order = withOrder(input)
	}
	l, keys := d.separate(d.lift(input))
	grouped := *n
	grouped.Keys = plan.Inputs(plan.Refs(slices.Concat(n.Keys, keys))...)
	if order != nil {
		return lifted{d.inOrder(grouped, l.node, order), l.pending}
	}
	return lifted{grouped.With(l.node), l.pending}
}

// inOrder makes the calls that take rows as they come take them in the order of a sort, which lifting has dropped.
func (d *decorrelator) inOrder(n plan.Aggregate, input plan.Node, order []plan.SortKey) plan.Node {
	below, above := plan.Extend(input, d.p.ids), &plan.Project{Output: n.Columns(), Exprs: plan.Refs(n.Columns())}
	n.Calls = slices.Clone(n.Calls)
	for i, call := range n.Calls {
		switch {
		case call.Func == plan.Concat && call.Order == nil && !call.Distinct:
			n.Calls[i].Order = order
		case call.Func == plan.FirstLeast || call.Func == plan.LastLeast:
			terms, last := make([]function.OrderTerm, len(order)), call.Func == plan.LastLeast
			for k, key := range order {
				terms[k] = function.OrderTerm{Expr: key.Column.Ref(), Descending: key.Descending != last, NullsFirst: key.NullsFirst != last}
			}
			n.Calls[i].Arg = below.Column(function.InOrder(call.Arg.Ref(), terms))
			n.Calls[i].Output = d.p.ids.NewColumn(call.Output.Name, n.Calls[i].Arg.Type)
			above.Exprs[len(n.Keys)+i] = function.Unkeyed(n.Calls[i].Output.Ref(), call.Output.Type)
		}
	}
	return above.With(n.With(below.Node()))
}

func (d *decorrelator) liftAggregate(n *plan.Aggregate, free []plan.Column) lifted {
	groups := d.group(n)
	if len(n.Keys) > 0 {
		return groups
	}
	all, names := d.bind(lifted{node: plan.OneRow()}, free)
	return lifted{d.p.orEmpty(all.node, groups.node, n.Calls, names.inAll(groups.pending)), all.pending}
}

// withOrder returns the order that n's rows have from a sort, if any, and n with its keys carried up through projections.
func withOrder(n plan.Node) (plan.Node, []plan.SortKey) {
	switch n := n.(type) {
	case *plan.Sort:
		return n, n.Keys
	case *plan.Limit:
		input, order := withOrder(n.Input)
		return n.With(input), order
	case *plan.Filter:
		input, order := withOrder(n.Input)
		return plan.Where(input, n.Conditions...), order
	case *plan.Project:
		input, order := withOrder(n.Input)
		project := &plan.Project{Input: input, Output: slices.Clone(n.Output), Exprs: slices.Clone(n.Exprs)}
		for _, key := range order {
			if plan.Position(project.Output, key.Column.ID) < 0 {
				project.Output, project.Exprs = append(project.Output, key.Column), append(project.Exprs, key.Column.Ref())
			}
		}
		return project, order
	}
	return n, nil
}

func (d *decorrelator) liftLimit(n *plan.Limit) lifted {
	input, order := withOrder(n.Input)
	l, keys := d.separate(d.lift(input))
	number := d.p.ids.NewColumn("row_number", types.BigInt)
	kept := plan.Where(plan.Numbered(l.node, keys, order, number),
		plan.Test(plan.LessOrEqual, number.Ref(), plan.Int(n.Count+n.Offset)), plan.Test(plan.Greater, number.Ref(), plan.Int(n.Offset)))
	return lifted{kept, l.pending}
}

func (d *decorrelator) liftJoin(j plan.Join, free []plan.Column) lifted {
	if j.Kind == plan.RightJoin {
		j = *j.Swapped()
	}
	if j.Kind == plan.FullJoin {
		return d.liftFullJoin(j, free)
	}
	left := d.lift(j.Left)
	if isLateral(&j) {
		// The right side is left to a decorrelator of its own, and reads only the left.
		left, names := d.bind(left, d.outerIn(append(plan.Refs(plan.FreeColumns(j.Right)), j.Conditions...)...))
		return lifted{plan.NewJoin(j.Kind, left.node, names.inPlan(j.Right), names.inAll(j.Conditions)), left.pending}
	}
	right := d.lift(j.Right)
	if j.Kind == plan.InnerJoin {
		return d.where(lifted{plan.NewJoin(j.Kind, left.node, right.node, nil), slices.Concat(left.pending, right.pending)}, j.Conditions)
	}
	conditions := slices.Concat(right.pending, j.Conditions)
	left, names := d.bind(left, d.outerIn(conditions...))
	return lifted{plan.NewJoin(j.Kind, left.node, right.node, names.inAll(conditions)), left.pending}
}

// labelled returns n's rows for every outer row, with a column that holds each of the free columns.
func (d *decorrelator) labelled(n plan.Node, free []plan.Column) (_ plan.Node, labels []*plan.Expr) {
	l, names := d.bind(d.lift(n), free)
	var known []*plan.Expr
	for _, link := range l.pending {
		if link.Op == plan.Equal {
			known = append(known, plan.NotNull(link.Args[1]))
		}
	}
	return plan.Where(l.node, known...), names.inAll(plan.Refs(free))
}

func alike(a, b []*plan.Expr) (conditions []*plan.Expr) {
	for i := range a {
		conditions = append(conditions, plan.Test(plan.NotDistinct, a[i], b[i]))
	}
	return conditions
}

func (d *decorrelator) liftFullJoin(j plan.Join, free []plan.Column) lifted {
	left, leftLabels := d.labelled(j.Left, free)
	right, rightLabels := d.labelled(j.Right, free)
	names, either := substitution{}, make([]*plan.Expr, len(free))
	for i, c := range free {
		names[c.ID], either[i] = leftLabels[i], plan.FirstOf(leftLabels[i], rightLabels[i])
	}
	conditions := append(alike(leftLabels, rightLabels), names.inAll(j.Conditions)...)
	return lifted{plan.NewJoin(plan.FullJoin, left, right, conditions), alike(plan.Refs(free), either)}
}

func (d *decorrelator) liftUnion(n *plan.Union, free []plan.Column) lifted {
	var labels []plan.Column
	for _, c := range free {
		labels = append(labels, d.p.ids.NewColumn(c.Name, c.Type))
	}
	inputs, exprs := make([]plan.Node, len(n.Branches)), make([][]*plan.Expr, len(n.Branches))
	for i, branch := range n.Branches {
		inputs[i], exprs[i] = d.labelled(branch, free)
		exprs[i] = append(plan.Refs(n.Output), exprs[i]...)
	}
	return lifted{plan.UnionOf(slices.Concat(n.Output, labels), inputs, exprs), alike(plan.Refs(free), plan.Refs(labels))}
}

// liftRecursion runs the rounds of all outer rows together. The binder has made the step read only its outer row's own.
func (d *decorrelator) liftRecursion(n plan.Recursion, free []plan.Column) lifted {
	seed, seedLabels := d.labelled(n.Seed, free)
	step, stepLabels := d.labelled(n.Step, free)
	// The rounds of a value that no outer row has might never end.
	domain := d.domain(free)
	seed = plan.NewJoin(plan.SemiJoin, seed, domain, alike(seedLabels, plan.Refs(domain.Output)))
	own, labels := n.Output, d.p.ids.Renamed(domain).Output
	n.Output = slices.Concat(own, labels)
	n.Seed = &plan.Project{Input: seed, Output: n.Output, Exprs: append(plan.Refs(own), seedLabels...)}
	n.Step = &plan.Project{Input: step, Output: n.Output, Exprs: append(plan.Refs(own), stepLabels...)}
	return lifted{&n, alike(plan.Refs(free), plan.Refs(labels))}
}
