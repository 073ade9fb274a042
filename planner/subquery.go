package planner

import (
	"slices"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// unnest turns every subquery and lateral reference into plain joins. It works from the outside in,
// so the plan that it is given never reads an outer column.
func (p *planner) unnest(n plan.Node) plan.Node {
	switch n := n.(type) {
	case *plan.Shared:
		if p.shared[n.ID] == nil {
			p.shared[n.ID] = &sharedRows{node: p.unnest(n.Rows)}
		}
		return n
	case *plan.Join:
		if isLateral(n) || slices.ContainsFunc(n.Conditions, hasSubquery) {
			return p.unnestJoin(*n)
		}
	}
	return p.unnestTop(plan.MapInputs(n, p.unnest))
}

func isSubquery(e *plan.Expr) bool  { return e.Query != nil }
func hasSubquery(e *plan.Expr) bool { return e.Any(isSubquery) }

func isLateral(j *plan.Join) bool { return readsAny(plan.FreeColumns(j.Right), j.Left.Columns()) }

func readsAny(read, columns []plan.Column) bool { return len(among(read, columns)) > 0 }

// unnestTop is unnest for a node whose inputs are done.
func (p *planner) unnestTop(n plan.Node) plan.Node {
	if !slices.ContainsFunc(plan.Exprs(n), hasSubquery) {
		return n
	}
	if filter, ok := n.(*plan.Filter); ok {
		return plan.Keep(p.filter(filter.Input, filter.Conditions), filter.Output)
	}
	r := &resolver{p: p, node: n.Inputs()[0]}
	return plan.MapExprs(n, r.resolve).With(r.node)
}

func (p *planner) unnestJoin(j plan.Join) plan.Node {
	if isLateral(&j) {
		return plan.Keep(p.lateral(j.Kind, p.unnest(j.Left), plan.Where(j.Right, j.Conditions...)), j.Output)
	}
	nested, plain := split(j.Conditions, hasSubquery)
	if j.Kind == plan.InnerJoin {
		return plan.Keep(p.filter(plan.NewJoin(j.Kind, p.unnest(j.Left), p.unnest(j.Right), plain), nested), j.Output)
	}
	spansSides := func(e *plan.Expr) bool {
		return isSubquery(e) && readsAny(plan.Inputs(e), j.Left.Columns()) && readsAny(plan.Inputs(e), j.Right.Columns())
	}
	if plan.AllOf(nested).Any(spansSides) {
		if j.Kind == plan.RightJoin {
			j = *j.Swapped()
		}
		return plan.Keep(p.lateral(j.Kind, p.unnest(j.Left), plan.Where(j.Right, j.Conditions...)), j.Output)
	}
	left, right := &resolver{p: p, node: p.unnest(j.Left)}, &resolver{p: p, node: p.unnest(j.Right)}
	j.Conditions = plan.RewriteAll(j.Conditions, func(e *plan.Expr) *plan.Expr {
		if isSubquery(e) && readsAny(plan.Inputs(e), left.node.Columns()) {
			return left.resolveTop(e)
		}
		return right.resolveTop(e)
	})
	return j.With(left.node, right.node)
}

// filter applies the plain conditions first, so that subqueries see fewer rows. Where a condition
// only asks for a match, or for none, it becomes a semi or anti join, which stops at the first.
func (p *planner) filter(n plan.Node, conditions []*plan.Expr) plan.Node {
	nested, plain := split(distinctConjuncts(conditions), hasSubquery)
	plain, late := deferParsing(plain)
	n = plan.Where(n, plain...)
	for _, e := range whenTrue(nested) {
		test, kind := e, plan.SemiJoin
		for ; test.Op == plan.Not; test = test.Args[0] {
			kind = plan.SemiJoin + plan.AntiJoin - kind
		}
		r, columns := &resolver{p: p, node: n}, n.Columns()
		switch {
		case test.Op == plan.Exists || test.Op == plan.AnyOf && kind == plan.SemiJoin:
			value, rows := r.open(test, r.resolveArgs(test))
			if value != nil {
				rows = plan.Where(rows, plan.Test(test.Query.Test, value, rows.Columns()[0].Ref()))
			}
			n = p.lateral(kind, r.node, rows)
		case test.Op == plan.AnyOf && test.Query.Test == plan.Equal && len(test.Query.Params) == 0:
			value, rows := r.open(test, r.resolveArgs(test))
			left := plan.Extend(r.node, p.ids)
			key := plan.JoinKey{Left: left.Column(value), Right: rows.Columns()[0]}
			n = &plan.Join{Kind: kind, Left: left.Node(), Right: p.unnest(rows), Keys: []plan.JoinKey{key}, Output: columns, NullAware: true}
		default:
			e = r.resolve(e)
			n = plan.Where(r.node, e)
		}
		n = plan.Keep(n, columns)
	}
	return plan.Where(n, late...)
}

// whenTrue restates conditions of the form a OR (NULL AND b), as IN of several columns has it, and their negations.
// The first holds only if a does, and the second only if neither a nor any alternative of b does.
func whenTrue(conditions []*plan.Expr) (restated []*plan.Expr) {
	isThreeValued := func(e *plan.Expr) bool {
		return e.Op == plan.Or && len(e.Args) == 2 && e.Args[1].Op == plan.And && len(e.Args[1].Args) == 2 &&
			isConstant(e.Args[1].Args[0]) && e.Args[1].Args[0].Value.Null && e.Args[1].Args[1].Op == plan.Or
	}
	for _, e := range conditions {
		switch {
		case isThreeValued(e):
			restated = append(restated, e.Args[0])
		case e.Op == plan.Not && isThreeValued(e.Args[0]):
			for _, term := range slices.Concat(e.Args[0].Args[:1], e.Args[0].Args[1].Args[1].Args) {
				restated = append(restated, plan.Test(plan.Not, term))
			}
		default:
			restated = append(restated, e)
		}
	}
	return restated
}

// A resolver adds the value of subqueries to a node, as columns.
type resolver struct {
	p            *planner
	node         plan.Node
	seen, values []*plan.Expr
}

func (r *resolver) resolve(e *plan.Expr) *plan.Expr { return e.Rewrite(r.resolveTop) }

func (r *resolver) resolveArgs(e *plan.Expr) []*plan.Expr {
	return plan.RewriteAll(e.Args, r.resolveTop)
}

func (r *resolver) resolveTop(e *plan.Expr) *plan.Expr {
	if !isSubquery(e) {
		return e
	}
	if at := slices.IndexFunc(r.seen, e.Same); at >= 0 {
		return r.values[at]
	}
	columns := r.node.Columns()
	value, rows := r.open(e, e.Args)
	var joined plan.Node
	switch e.Op {
	case plan.Scalar:
		rows = r.p.singleRow(rows)
		joined, value = r.p.lateral(plan.InnerJoin, r.node, rows), rows.Columns()[0].Ref()
	case plan.Exists:
		d := r.p.newDecorrelator(r.node)
		groups, keys := d.separate(d.lift(rows))
		joined, value = r.p.mark(d.outer, r.p.unnest(groups.node), keys, groups.pending)
	default:
		joined, value = r.p.anyOf(r.node, value, e.Query.Test, rows)
	}
	result := r.p.ids.NewColumn("subquery", e.Type)
	r.node = &plan.Project{Input: joined, Output: slices.Concat(columns, []plan.Column{result}), Exprs: append(plan.Refs(columns), value)}
	r.seen, r.values = append(r.seen, e), append(r.values, result.Ref())
	return result.Ref()
}

// open returns a subquery's rows in terms of the node's columns, and the value that AnyOf compares with them.
func (r *resolver) open(e *plan.Expr, args []*plan.Expr) (value *plan.Expr, rows plan.Node) {
	extended, params := plan.Extend(r.node, r.p.ids), substitution{}
	if e.Op == plan.AnyOf {
		if value, args = args[0], args[1:]; !value.Within(r.node.Columns()) {
			value = extended.Column(value).Ref()
		}
	}
	for i, param := range e.Query.Params {
		params[param.ID] = extended.Column(args[i]).Ref()
	}
	r.node = extended.Node()
	return value, params.inPlan(e.Query.Rows)
}

// singleRow returns exactly one row: that of n, or NULL if it has none. More are an error.
func (p *planner) singleRow(n plan.Node) plan.Node {
	if hasOneRow(n) {
		return n
	}
	c := n.Columns()[0]
	value, rows := p.ids.NewColumn(c.Name, c.Type), p.ids.NewColumn("count", types.BigInt)
	all := &plan.Aggregate{Input: n, Calls: []plan.AggregateCall{{Func: plan.Min, Arg: c, Output: value}, {Func: plan.CountRows, Output: rows}}}
	failure, _ := function.Call("error", plan.Const(types.Varchar, types.Value{Str: "a subquery that is used as a value returned more than one row; add LIMIT 1 or an aggregate"}))
	failure, _ = function.Cast(failure, c.Type)
	checked := plan.Choice(plan.Test(plan.LessOrEqual, rows.Ref(), plan.Int(1)), value.Ref(), failure)
	return &plan.Project{Input: all, Output: []plan.Column{p.ids.NewColumn(c.Name, c.Type)}, Exprs: []*plan.Expr{checked}}
}

func hasOneRow(n plan.Node) bool {
	switch n := n.(type) {
	case *plan.Project:
		return hasOneRow(n.Input)
	case *plan.Aggregate:
		return len(n.Keys) == 0
	case *plan.Values:
		return len(n.Rows) == 1
	}
	return false
}

// lateral joins each row of outer, which is unnested already, with the rows that n has for it.
func (p *planner) lateral(kind plan.JoinKind, outer, n plan.Node) plan.Node {
	if kind == plan.LeftJoin && hasOneRow(n) {
		kind = plan.InnerJoin
	}
	if kind == plan.InnerJoin && readsAny(plan.FreeColumns(n), outer.Columns()) {
		// What works row by row moves above the join, where the outer columns are at hand.
		switch n := n.(type) {
		case *plan.Project:
			above := &plan.Project{Output: slices.Concat(outer.Columns(), n.Output), Exprs: append(plan.Refs(outer.Columns()), n.Exprs...)}
			return p.unnestTop(above.With(p.lateral(kind, outer, n.Input)))
		case *plan.Filter:
			return p.filter(p.lateral(kind, outer, n.Input), n.Conditions)
		case *plan.Unnest:
			return n.With(p.lateral(kind, outer, n.Input))
		case *plan.Aggregate:
			if len(n.Keys) == 0 {
				d := p.newDecorrelator(outer)
				groups := d.group(n)
				return p.orEmpty(d.outer, p.unnest(groups.node), n.Calls, groups.pending)
			}
		}
	}
	if values, ok := n.(*plan.Values); ok && kind == plan.InnerJoin && len(values.Rows) == 1 && len(values.Output) == 0 {
		return outer
	}
	d := p.newDecorrelator(outer)
	rows := d.lift(n)
	return plan.NewJoin(kind, d.outer, p.unnest(rows.node), rows.pending)
}

// orEmpty gives each left row the results of the group that it matches, or those of no rows.
func (p *planner) orEmpty(left, groups plan.Node, calls []plan.AggregateCall, conditions []*plan.Expr) plan.Node {
	renamed := p.ids.Renamed(groups)
	names := renaming(groups.Columns(), renamed.Output)
	project := &plan.Project{Input: plan.NewJoin(plan.LeftJoin, left, renamed, names.inAll(conditions))}
	project.Output, project.Exprs = slices.Clone(left.Columns()), plan.Refs(left.Columns())
	for _, call := range calls {
		project.Output, project.Exprs = append(project.Output, call.Output), append(project.Exprs, plan.OrEmpty(call, names[call.Output.ID]))
	}
	return project
}

// mark returns outer with a test of whether a row has a match. The conditions are equalities with keys.
func (p *planner) mark(outer, rows plan.Node, keys []plan.Column, conditions []*plan.Expr) (plan.Node, *plan.Expr) {
	if len(keys) == 0 {
		rows = &plan.Limit{Input: rows, Count: 1}
	} else {
		rows = &plan.Aggregate{Input: rows, Keys: keys}
	}
	found := plan.Extend(rows, p.ids)
	marker := found.Column(plan.Bool(true))
	return plan.NewJoin(plan.LeftJoin, outer, found.Node(), conditions), plan.NotNull(marker.Ref())
}

// anyOf returns outer with the three-valued result of value's comparison with ANY of the rows.
// A summary of the rows answers an inequality, and says when no match means NULL.
func (p *planner) anyOf(outer plan.Node, value *plan.Expr, test plan.Op, rows plan.Node) (plan.Node, *plan.Expr) {
	d, item := p.newDecorrelator(outer), rows.Columns()[0]
	items, keys := d.separate(d.lift(rows))
	outer, items.node = d.outer, p.unnest(items.node)
	summary := &plan.Aggregate{Input: items.node, Keys: keys}
	call := func(f plan.AggregateFunc, arg plan.Column, t types.Type) *plan.Expr {
		summary.Calls = append(summary.Calls, plan.AggregateCall{Func: f, Arg: arg, Output: p.ids.NewColumn(item.Name, t)})
		return summary.Calls[len(summary.Calls)-1].Output.Ref()
	}
	all, known := call(plan.CountRows, plan.Column{}, types.BigInt), call(plan.Count, item, types.BigInt)
	passes := plan.Test(plan.Or)
	if test == plan.Equal {
		summary.Input = p.share(items.node)
		again := p.ids.Renamed(summary.Input)
		names := renaming(summary.Input.Columns(), again.Output)
		equal := plan.Test(plan.Equal, value, names[item.ID])
		distinct := plan.Inputs(names.inAll(append(plan.Refs(keys), item.Ref()))...)
		outer, passes = p.mark(outer, again, distinct, append(names.inAll(items.pending), equal))
	}
	if test.Accepts(1) {
		passes.Args = append(passes.Args, plan.Test(test, value, call(plan.Min, item, item.Type)))
	}
	if test.Accepts(-1) {
		passes.Args = append(passes.Args, plan.Test(test, value, call(plan.Max, item, item.Type)))
	}
	unknown := plan.Test(plan.And, plan.Test(plan.Greater, all, plan.Int(0)), plan.Test(plan.Or, plan.Test(plan.IsNull, value), plan.Test(plan.Less, known, all)))
	result := plan.Choice(passes, plan.Bool(true), plan.Choice(unknown, plan.NullOf(types.Boolean), plan.Bool(false)))
	return plan.NewJoin(plan.LeftJoin, outer, summary, items.pending), result
}

// share returns a reader of n, which is unnested already, or even cut and behind an exchange.
func (p *planner) share(n plan.Node) *plan.Shared {
	shared := plan.Share(n, p.ids)
	p.shared[shared.ID] = &sharedRows{node: n}
	return shared
}
