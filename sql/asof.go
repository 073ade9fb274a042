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
// A right row has a match if the row after it is a left one.
func (b *binder) asOfJoin(kind plan.JoinKind, left, right plan.Node, conditions []*plan.Expr) (plan.Node, error) {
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
	time, rightTime, eligible := nearest.Args[0], nearest.Args[1], plan.Bool(true)
	if leftOnly != nil {
		time = onlyIf(plan.AllOf(leftOnly), time)
	}
	rightRows, keepsRight := plan.Where(right, rightOnly...), kind == plan.RightJoin || kind == plan.FullJoin
	if keepsRight {
		// The right rows that cannot match stay, at the start of their partition, and are passed over.
		marked := plan.Extend(right, b.ids)
		eligible = marked.Column(onlyIf(plan.AllOf(rightOnly), eligible)).Ref()
		rightRows, rightTime = marked.Node(), onlyIf(eligible, rightTime)
	}
	isRight := add("is right", plan.NullOf(types.Boolean), eligible)
	window.Order = []plan.SortKey{
		{Column: add(time.String(), time, rightTime), Descending: nearest.Op.Accepts(-1), NullsFirst: true},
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
	var kept []*plan.Expr // the conditions on a left row
	if kind == plan.AntiJoin {
		kept = append(kept, plan.Test(plan.IsNull, latest(isRight)))
	} else if kind != plan.LeftJoin && kind != plan.FullJoin {
		kept = append(kept, plan.NotNull(latest(isRight)))
	}
	if keepsRight {
		isLeft := add("is left", plan.Bool(true), plan.NullOf(types.Boolean))
		next := plan.WindowCall{Func: plan.Lead, Arg: isLeft, Output: b.ids.NewColumn("next is left", types.Boolean)}
		next.N.Value, next.Default.Value = types.Value{Int: 1}, types.Value{Null: true}
		window.Calls = append(window.Calls, next)
		for i, c := range result.Output {
			alone := plan.NullOf(c.Type)
			if i >= len(left.Columns()) {
				alone = carry(1, c).Ref()
			}
			result.Exprs[i] = plan.Choice(isLeft.Ref(), result.Exprs[i], alone)
		}
		unmatched := plan.Test(plan.Or, plan.Test(plan.IsNull, isRight.Ref()), plan.Test(plan.IsNull, next.Output.Ref()))
		kept = []*plan.Expr{plan.Choice(isLeft.Ref(), plan.AllOf(append(kept, plan.Bool(true))), unmatched)}
	} else {
		kept = slices.Insert(kept, 0, plan.Test(plan.IsNull, isRight.Ref()))
	}
	window.Input = plan.UnionOf(output, []plan.Node{left, rightRows}, exprs)
	return result.With(plan.Where(window, kept...)), nil
}

// onlyIf returns a value that is NULL unless a condition is true.
func onlyIf(condition, value *plan.Expr) *plan.Expr {
	return plan.Choice(condition, value, plan.NullOf(value.Type))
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
