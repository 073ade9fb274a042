package function

import (
	"iter"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// sortedMedian is the median of a list that is in order, with its NULLs last.
const sortedMedian = "SortedMedian"

// listStatistics are those of a list's aggregates that weigh or count its elements.
func listStatistics() []definition {
	ofDoubles := takes(types.Double, types.List(types.Double))
	spread := []overload{{ofDoubles, listSpreadKernel}}
	counts := func(list types.Type) types.Type { return types.Map(list.Elem(), types.UBigInt) }
	return []definition{
		{names: "list_product", about: "Their product, as a `DOUBLE`.", example: "list_product([2, 3])", overloads: []overload{{ofDoubles, listProductKernel}}},
		{names: "list_stddev_samp", about: "Their standard deviation as a sample.", example: "list_stddev_samp([1, 3, 5])", overloads: spread},
		{names: "list_stddev_pop", about: "The same as a population.", example: "list_stddev_pop([1, 3])", overloads: spread},
		{names: "list_var_samp", about: "Their variance as a sample.", example: "list_var_samp([1, 3])", overloads: spread},
		{names: "list_var_pop", about: "The same as a population.", example: "list_var_pop([1, 3])", overloads: spread},
		{names: "list_sem", about: "The standard error of their mean.", example: "list_sem([1, 1, 3, 3])", overloads: spread},
		{names: "list_median", about: "The middle one, or halfway between two numbers or times.", example: "list_median([4, 1, 2, 9])", rewrite: listMedian},
		{names: "list_mode", about: "The commonest. Of several, the first.", example: "list_mode([1, 2, 2])", overloads: []overload{{takesList(types.Type.Elem), listModeKernel}}},
		{
			names: "list_histogram", about: "A map from each to how often it comes.", example: "list_histogram([2, 1, 2])",
			overloads: []overload{{takesList(counts), appending(listHistogramBuilder)}},
		},
	}
}

// foldDoubles returns a kernel that computes a figure of the elements that are not NULL, if there are any.
func foldDoubles[State any](start State, add func(*State, float64), finish func(*State) (float64, bool)) Kernel {
	list, state := types.List(types.Double), new(State)
	return eachCell(func(c cell) error {
		*state = start
		found := false
		for _, v := range list.Items(c.str(0)) {
			if !v.Null {
				add(state, v.Float())
				found = true
			}
		}
		figure, exists := finish(state)
		if c.out.Floats()[c.row] = figure; !found || !exists {
			c.setNull()
		}
		return nil
	})
}

func listProductKernel(*plan.Expr, memory.Allocator) Kernel {
	return foldDoubles(1, func(product *float64, x float64) { *product *= x }, func(product *float64) (float64, bool) { return *product, true })
}

func listSpreadKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	return foldDoubles(Moments{}, (*Moments).AddX, statistic(strings.TrimPrefix(call.Name, "list_")))
}

func listMedian(args []*plan.Expr) (*plan.Expr, error) {
	_, t, ok := takesList(types.Type.Elem)(args)
	switch {
	case !ok || t == types.Interval:
		return nil, nil
	case t.IsInteger() || t == types.Null:
		t = types.Double
	case t == types.Date:
		t = types.Timestamp
	}
	var c Calls
	return c.Result(c.Of(sortedMedian, c.Of("list_sort", c.Cast(args[0], types.List(t)))))
}

func sortedMedianKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	t, elem := call.Args[0].Type, call.Type
	interpolates := elem.IsNumeric() || elem.IsTimestamp() || elem == types.Time
	return eachCell(func(c cell) error {
		count := countPresent(elem, c.str(0))
		middle := t.Skip(c.str(0), max(count-1, 0)/2)
		if count == 0 || count%2 == 1 || !interpolates {
			c.setItem(elem, middle)
			return nil
		}
		low, rest := elem.NextItem(middle)
		high, _ := elem.NextItem(rest)
		c.out.SetValue(c.row, between(elem, low, high, 0.5))
		return nil
	})
}

// tally yields the first of each element that is not NULL, in order of value, and how often it comes.
func tally(keys string, sorted []itemSpan) iter.Seq2[itemSpan, int] {
	return func(yield func(itemSpan, int) bool) {
		for from, to := 0, 0; from < len(sorted); from = to {
			for to < len(sorted) && sorted[to].in(keys) == sorted[from].in(keys) {
				to++
			}
			if !yield(sorted[from], to-from) {
				return
			}
		}
	}
}

func listModeKernel(call *plan.Expr, mem memory.Allocator) Kernel {
	s := listSorter{mem: mem, list: call.Args[0].Type}
	return eachCell(func(c cell) error {
		keys, sorted, err := s.sortStably(c.str(0), false)
		best, most := itemSpan{}, 0
		for item, count := range tally(keys, sorted) {
			if count > most || count == most && item.from < best.from {
				best, most = item, count
			}
		}
		c.setItem(call.Type, best.in(c.str(0)))
		return err
	})
}

func listHistogramBuilder(call *plan.Expr, mem memory.Allocator) cellBuilder {
	s := listSorter{mem: mem, list: call.Args[0].Type}
	return func(dst []byte, c cell) ([]byte, error) {
		keys, sorted, err := s.sortStably(c.str(0), false)
		if len(sorted) == 0 {
			c.setNull()
		}
		for item, count := range tally(keys, sorted) {
			dst = types.AppendWideItem(append(types.OpenItem(dst), item.in(c.str(0))...), types.Wide(int64(count)))
		}
		return dst, err
	}
}
