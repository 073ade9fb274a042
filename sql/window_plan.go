package sql

import (
	"slices"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// windowing is what the binder knows of a statement's Windowed expressions: the shape of each, by its Column.
// Their Args are the inputs of that shape, which may since have been restated.
type windowing struct{ shapes []windowSpec }

// eachInput returns the place of every expression that the spec has.
func (w *windowSpec) eachInput() (places []**plan.Expr) {
	for i := range w.partition {
		places = append(places, &w.partition[i])
	}
	for i := range w.order {
		places = append(places, &w.order[i].Expr)
	}
	return append(places, slices.DeleteFunc(w.operands(), func(e **plan.Expr) bool { return *e == nil })...)
}

func (w *windowSpec) inputs() (exprs []*plan.Expr) {
	for _, place := range w.eachInput() {
		exprs = append(exprs, *place)
	}
	return exprs
}

// with returns a copy of the spec that has other inputs.
func (w windowSpec) with(inputs []*plan.Expr) windowSpec {
	w.partition, w.order = slices.Clone(w.partition), slices.Clone(w.order)
	for i, place := range w.eachInput() {
		*place = inputs[i]
	}
	return w
}

// windowed returns the expression that stands for a window function until planWindows. Equal calls give the same one.
func (b *binder) windowed(w windowSpec, result types.Type) *plan.Expr {
	number := slices.IndexFunc(b.windowing.shapes, func(other windowSpec) bool {
		return other.WindowCall == w.WindowCall && len(other.partition) == len(w.partition) &&
			slices.EqualFunc(other.operands(), w.operands(), func(a, b **plan.Expr) bool { return (*a == nil) == (*b == nil) }) &&
			slices.EqualFunc(other.order, w.order, func(a, b function.OrderTerm) bool {
				return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst
			})
	})
	if number < 0 {
		number, b.windowing.shapes = len(b.windowing.shapes), append(b.windowing.shapes, w)
	}
	return &plan.Expr{Op: plan.Windowed, Name: "window", Type: result, Column: plan.ColumnID(number), Args: w.inputs()}
}

// planWindows computes the Windowed parts of exprs above input, and returns exprs restated to read them.
func (b *binder) planWindows(input plan.Node, exprs []*plan.Expr) (plan.Node, []*plan.Expr) {
	// Some aggregates are windows of windows, so the innermost go first.
	for plan.Test(plan.And, exprs...).Any(isWindowed) {
		level := windowLevel{binder: b, below: plan.Extend(input, b.ids)}
		exprs = level.restateAll(exprs)
		input = level.stack()
	}
	return input, exprs
}

// A windowLevel collects window functions that do not read one another.
type windowLevel struct {
	*binder
	below   *plan.Extension
	seen    []*plan.Expr
	results []plan.Column
	windows []*plan.Window
}

func (l *windowLevel) restateAll(exprs []*plan.Expr) []*plan.Expr {
	restated := slices.Clone(exprs)
	for i, e := range exprs {
		switch {
		case slices.ContainsFunc(e.Args, func(arg *plan.Expr) bool { return arg.Any(isWindowed) }):
			outer := *e
			outer.Args, restated[i] = l.restateAll(e.Args), &outer
		case isWindowed(e):
			at := slices.IndexFunc(l.seen, e.Same)
			if at < 0 {
				at, l.seen, l.results = len(l.seen), append(l.seen, e), append(l.results, l.add(l.windowing.shapes[e.Column].with(e.Args), e.Type))
			}
			restated[i] = l.results[at].Ref()
		}
	}
	return restated
}

// add puts a call in the window that has its keys, and returns its result.
func (l *windowLevel) add(w windowSpec, result types.Type) plan.Column {
	call, window := w.WindowCall, &plan.Window{Order: sortKeysOn(l.below, w.order)}
	for _, e := range w.partition {
		if c := l.below.Column(function.OrderKey(e)); !slices.Contains(window.Partition, c) && e.Op != plan.Constant {
			window.Partition = append(window.Partition, c)
		}
	}
	slices.SortFunc(window.Partition, func(a, b plan.Column) int { return int(a.ID - b.ID) })
	constants := map[**plan.Expr]*types.Value{&w.n: &call.N.Value, &w.fallback: &call.Default.Value}
	for side, bound := range []*plan.Bound{&call.Frame.Start, &call.Frame.End} {
		if bound.Unit != plan.ByValue {
			constants[&w.offsets[side]] = &bound.Offset.Value
		}
	}
	columns := call.Operands()
	for i, place := range w.operands() {
		if *place == nil {
			continue
		}
		// A constant that fails is left to fail on the first row.
		if value := constants[place]; value != nil && (*place).Within(nil) {
			if v, err := l.evaluate(*place); err == nil {
				*value = v
				continue
			}
		}
		*columns[i] = l.below.Column(*place)
	}
	call.Output = l.ids.NewColumn(call.String(), result)
	at := slices.IndexFunc(l.windows, func(other *plan.Window) bool {
		return slices.Equal(other.Partition, window.Partition) && slices.Equal(other.Order, window.Order)
	})
	if at < 0 {
		at, l.windows = len(l.windows), append(l.windows, window)
	}
	l.windows[at].Calls = append(l.windows[at].Calls, call)
	return call.Output
}

// stack returns the windows, one above another. One that has no order joins another with its partition if it can.
func (l *windowLevel) stack() plan.Node {
	needsPeers := func(c plan.WindowCall) bool {
		return c.Func != plan.FrameAggregate || c.Frame != plan.Frame{} || c.Aggregate.KeepsOrder()
	}
	for _, w := range l.windows {
		at := slices.IndexFunc(l.windows, func(other *plan.Window) bool { return other.Order != nil && slices.Equal(other.Partition, w.Partition) })
		if w.Order == nil && at >= 0 && !slices.ContainsFunc(w.Calls, needsPeers) {
			l.windows[at].Calls, w.Calls = append(l.windows[at].Calls, w.Calls...), nil
		}
	}
	// One with no keys takes rows as they come, so it must be the first to see them.
	slices.SortStableFunc(l.windows, func(a, b *plan.Window) int { return min(len(a.Keys()), 1) - min(len(b.Keys()), 1) })
	node := l.below.Node()
	for _, w := range l.windows {
		if w.Calls != nil {
			node = w.With(node)
		}
	}
	return node
}
