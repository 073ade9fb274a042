package function

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func listAggregateFunctions() []definition {
	ofElement := takesList(types.Type.Elem)
	ofTruths := func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		return takes(types.Boolean, types.List(types.Boolean))(args)
	}
	at := func(position int64) func([]*plan.Expr) (*plan.Expr, error) {
		return func(args []*plan.Expr) (*plan.Expr, error) {
			if _, _, ok := ofElement(args); !ok {
				return nil, nil
			}
			return Call("list_extract", args[0], plan.Int(position))
		}
	}
	least, greatest := pickKernel(func(a, b string) bool { return a < b }), pickKernel(func(a, b string) bool { return a > b })
	aggregates := []definition{
		{
			names: "list_sum", about: "The sum of the elements. Like the functions that follow, it skips NULLs.", example: "list_sum([1, NULL, 3])",
			overloads: []overload{{takesNumbers(listSumType), listSumKernel}},
		},
		{names: "list_avg", about: "Their mean.", example: "list_avg([1, 2])", overloads: []overload{{takesNumbers(always(types.Double)), listSumKernel}}},
		{names: "list_min", about: "The least.", example: "list_min([2, 1])", traits: neverFails, overloads: []overload{{ofElement, least}}},
		{names: "list_max", about: "The greatest.", example: "list_max([2, 1])", traits: neverFails, overloads: []overload{{ofElement, greatest}}},
		{
			names: "list_count", about: "How many they are.", example: "list_count([1, NULL])",
			traits: neverFails, overloads: []overload{{takesList(always(types.BigInt)), listCountKernel}},
		},
		{
			names: "list_any_value", about: "The first of them.", example: "list_any_value([NULL, 2])",
			traits: neverFails, overloads: []overload{{ofElement, pickKernel(func(_, _ string) bool { return false })}},
		},
		{names: "list_bool_and", about: "Whether all are true.", example: "list_bool_and([true, false])", overloads: []overload{{ofTruths, least}}},
		{names: "list_bool_or", about: "Whether any is true.", example: "list_bool_or([true, false])", overloads: []overload{{ofTruths, greatest}}},
		{names: "list_first", about: "The first element, NULL or not.", example: "list_first([1, 2])", rewrite: at(1)},
		{names: "list_last", about: "The last element, NULL or not.", example: "list_last([1, 2])", rewrite: at(-1)},
	}
	aggregates = append(aggregates, listStatistics()...)
	known := []string{"string_agg"}
	for i := range aggregates {
		aggregates[i].usage, known = "list", append(known, strings.TrimPrefix(aggregates[i].names, "list_"))
	}
	return append(aggregates, definition{names: sortedMedian, overloads: []overload{{ofElement, sortedMedianKernel}}}, definition{
		names: "list_aggregate list_aggr array_aggregate array_aggr aggregate", usage: "list, name",
		about: "One of the functions above by its name, or `string_agg`.", example: "list_aggregate([1, 2], 'sum')",
		rewrite: func(args []*plan.Expr) (*plan.Expr, error) {
			if len(args) < 2 {
				return nil, nil
			}
			name, _ := constantText(args[1])
			name = strings.ToLower(name)
			aliases := map[string]string{"mean": "avg", "stddev": "stddev_samp", "variance": "var_samp", "group_concat": "string_agg", "listagg": "string_agg"}
			if name = cmp.Or(aliases[name], name); !slices.Contains(known, name) {
				return nil, fmt.Errorf("list_aggregate takes one of these names, as a constant: %s", strings.Join(known, ", "))
			}
			return Call("list_"+name, slices.Concat(args[:1], args[2:])...)
		},
	})
}

func takesNumbers(result resultType) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		params, elem, ok := takesList(types.Type.Elem)(args)
		return params, result(elem), ok && (elem.IsNumeric() || elem == types.Null || elem == types.Boolean)
	}
}

func listSumType(elem types.Type) types.Type {
	switch {
	case elem.IsFloat():
		return types.Double
	case elem.ID == types.DecimalID:
		return types.Decimal(types.MaxPrecision, int(elem.Scale))
	}
	return types.HugeInt
}

func listSumKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	elem, isMean := call.Args[0].Type.Elem(), call.Name == "list_avg"
	if elem.IsFloat() {
		return eachCell(func(c cell) error {
			sum, count := sumFloats(c.str(0))
			if count == 0 {
				c.setNull()
			} else if isMean {
				sum /= float64(count)
			}
			c.out.Floats()[c.row] = sum
			return nil
		})
	}
	return eachCell(func(c cell) error {
		switch sum, count, fits := sumExact(elem, c.str(0)); {
		case !fits:
			return errors.New("the sum of a list is out of range")
		case count == 0:
			c.setNull()
		case isMean:
			c.out.Floats()[c.row] = sum.Float64() / (float64(count) * math.Pow10(int(elem.Scale)))
		default:
			c.out.Wides[c.row] = sum
		}
		return nil
	})
}

func sumFloats(items string) (sum float64, count int) {
	for ; items != ""; items = items[types.IntItemBytes:] {
		if !types.IsNullItem(items) {
			sum, count = sum+math.Float64frombits(uint64(types.FloatItem(items))), count+1
		}
	}
	return sum, count
}

func sumExact(t types.Type, items string) (sum types.Int128, count int, fits bool) {
	for size := t.FixedItemBytes(); items != ""; items = items[size:] {
		if types.IsNullItem(items) {
			continue
		}
		term := types.Wide(types.IntItem(items))
		if size != types.IntItemBytes {
			v, _ := t.NextItem(items)
			term = v.Wide
		}
		if sum, fits = sum.Add(term); !fits {
			return sum, count, false
		}
		count++
	}
	return sum, count, true
}

// pickKernel gives the element that is not NULL and that no later one beats.
func pickKernel(beats func(key, best string) bool) kernelMaker {
	return func(call *plan.Expr, _ memory.Allocator) Kernel {
		t := call.Args[0].Type
		var buffer keyBuffer
		return eachCell(func(c cell) error {
			var best itemSpan
			keys := buffer.of(t, c.str(0))
			for from, to := range itemSpans(call.Type, keys) {
				if !types.IsNullItem(keys[from:]) && (best.to == 0 || beats(keys[from:to], best.in(keys))) {
					best = itemSpan{from, to}
				}
			}
			c.setItem(call.Type, best.in(c.str(0)))
			return nil
		})
	}
}

func listCountKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	elem := call.Args[0].Type.Elem()
	return eachCell(func(c cell) error {
		c.out.Ints[c.row] = int64(countPresent(elem, c.str(0)))
		return nil
	})
}

// countPresent returns how many of some items of type t are not NULL.
func countPresent(t types.Type, items string) (count int) {
	for from := range itemSpans(t, items) {
		if !types.IsNullItem(items[from:]) {
			count++
		}
	}
	return count
}
