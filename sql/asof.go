package sql

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// asOfJoin pairs each left row with the nearest right row that the conditions allow. It keeps both sides' columns.
//
// Both sides go through one window, partitioned by the equalities and ordered by the inequality. A left row then takes
// its values from the last right row before it, so a hot key is cut and spilled as any window's is.
func (b *binder) asOfJoin(kind plan.JoinKind, left, right plan.Node, conditions []*plan.Expr) (plan.Node, error) {
	if err := b.refuse(feature{kind == plan.RightJoin || kind == plan.FullJoin, "ASOF RIGHT or FULL JOIN"}); err != nil {
		return nil, err
	}
	var leftOnly, rightOnly, both []*plan.Expr
	for _, e := range conditions {
		switch {
		case e.Within(right.Columns()):
			rightOnly = append(rightOnly, e)
		case e.Within(left.Columns()):
			leftOnly = append(leftOnly, e)
		default:
			both = append(both, e)
		}
	}
	keys, err := b.asOfKeys(left, right, both)
	if err != nil {
		return nil, err
	}
	// A right row with a NULL key matches nothing, and without those neither does such a left row.
	for _, key := range keys {
		if key.Op != plan.NotDistinct {
			rightOnly = append(rightOnly, plan.NotNull(key.Args[1]))
		}
	}
	var output []plan.Column
	exprs := make([][]*plan.Expr, 2)
	add := func(name string, ofLeft, ofRight *plan.Expr) plan.Column {
		output, exprs[0], exprs[1] = append(output, b.ids.NewColumn(name, ofLeft.Type)), append(exprs[0], ofLeft), append(exprs[1], ofRight)
		return output[len(output)-1]
	}
	window, nearest := new(plan.Window), keys[len(keys)-1]
	for _, key := range keys[:len(keys)-1] {
		window.Partition = append(window.Partition, add(key.Args[0].String(), key.Args[0], key.Args[1]))
	}
	// Among equal keys the right rows come first if they match, and a left row with a NULL key precedes them all.
	time := nearest.Args[0]
	if leftOnly != nil {
		time = plan.Choice(plan.AllOf(leftOnly), time, plan.NullOf(time.Type))
	}
	isRight := add("is right", plan.NullOf(types.Boolean), plan.Bool(true))
	window.Order = []plan.SortKey{
		{Column: add(time.String(), time, nearest.Args[1]), Descending: nearest.Op.Accepts(-1), NullsFirst: true},
		{Column: isRight, NullsFirst: !nearest.Op.Accepts(0)},
	}
	// A column that is a key already is not carried twice.
	carry := func(side int, c plan.Column) plan.Column {
		if at := slices.IndexFunc(exprs[side], c.Ref().Same); at >= 0 {
			return output[at]
		}
		values := []*plan.Expr{plan.NullOf(c.Type), plan.NullOf(c.Type)}
		values[side] = c.Ref()
		return add(c.Name, values[0], values[1])
	}
	result := &plan.Project{Output: slices.Clone(left.Columns())}
	for _, c := range left.Columns() {
		result.Exprs = append(result.Exprs, carry(0, c).Ref())
	}
	latest := func(c plan.Column) *plan.Expr {
		call := plan.WindowCall{Func: plan.LastValue, Arg: c, Present: isRight, Frame: plan.UpToRow(), Output: b.ids.NewColumn(c.Name, c.Type)}
		window.Calls = append(window.Calls, call)
		return call.Output.Ref()
	}
	if kind.EmitsPairs() {
		for _, c := range right.Columns() {
			result.Output, result.Exprs = append(result.Output, c), append(result.Exprs, latest(carry(1, c)))
		}
	}
	kept := []*plan.Expr{plan.Test(plan.IsNull, isRight.Ref())}
	if kind == plan.AntiJoin {
		kept = append(kept, plan.Test(plan.IsNull, latest(isRight)))
	} else if kind != plan.LeftJoin {
		kept = append(kept, plan.NotNull(latest(isRight)))
	}
	window.Input = plan.UnionOf(output, []plan.Node{left, plan.Where(right, rightOnly...)}, exprs)
	return result.With(plan.Where(window, kept...)), nil
}

// asOfKeys returns the comparisons of the left side with the right, with the one inequality last.
func (b *binder) asOfKeys(left, right plan.Node, conditions []*plan.Expr) (keys []*plan.Expr, err error) {
	var inequalities []*plan.Expr
	for _, e := range conditions {
		compares := e.Op == plan.NotDistinct || e.Op.IsComparison() && e.Op != plan.NotEqual
		if compares && e.Args[0].Within(right.Columns()) {
			if e = plan.Test(e.Op, e.Args[1], e.Args[0]); e.Op != plan.NotDistinct {
				e.Op = e.Op.Mirrored()
			}
		}
		switch {
		case !compares || !e.Args[0].Within(left.Columns()) || !e.Args[1].Within(right.Columns()):
			return nil, b.unsupported("the condition " + e.String() + " of an ASOF JOIN, which does not compare its two sides,")
		case e.Op == plan.Equal || e.Op == plan.NotDistinct:
			keys = append(keys, e)
		default:
			inequalities = append(inequalities, e)
		}
	}
	if len(inequalities) != 1 {
		return nil, b.errorf("an ASOF JOIN needs exactly one inequality between its two sides, and has %d", len(inequalities))
	}
	return append(keys, inequalities[0]), nil
}
