package function

import (
	"errors"
	"fmt"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// maxRangeElements keeps one list to 144 MiB.
const maxRangeElements = 1 << 24

var errLongRange = fmt.Errorf("a list from range or generate_series cannot have over %d elements; call it in FROM instead", maxRangeElements)

func listRangeFunctions() []definition {
	number, numbers := types.BigInt, types.List(types.BigInt)
	overloads := func(inclusive bool) []overload {
		ofNumbers, ofInstants := numberRangeKernel(inclusive), appending(instantRangeBuilder(inclusive))
		return []overload{
			{takes(numbers, number), ofNumbers},
			{takes(numbers, number, number), ofNumbers},
			{takes(numbers, number, number, number), ofNumbers},
			{func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
				params, result, ok := takes(types.List(types.Timestamp), types.Timestamp, types.Timestamp, types.Interval)(args)
				return params, result, ok && !AreZoned(args[:2]...)
			}, ofInstants},
			{takes(types.List(types.TimestampTZ), types.TimestampTZ, types.TimestampTZ, types.Interval), ofInstants},
		}
	}
	return []definition{
		{
			names: "range", usage: "[start, ]stop[, step]", about: "A list of integers, or of timestamps, that ends before `stop`.",
			example: "range(2, 8, 3)", overloads: overloads(false),
		},
		{
			names: "generate_series", usage: "[start, ]stop[, step]", about: "The same, with `stop`.",
			example: "generate_series(2, 8, 3)", overloads: overloads(true),
		},
	}
}

// rangeLength returns how many steps lie between start and stop, or over maxRangeElements.
func rangeLength(start, stop, step int64, inclusive bool) int {
	if step == 0 || start != stop && stop > start != (step > 0) || start == stop && !inclusive {
		return 0
	}
	distance := uint64(max(start, stop)-min(start, stop)) - uint64(vector.Bit(!inclusive))
	return int(min(distance/uint64(max(step, -step)), maxRangeElements)) + 1
}

// numberRangeKernel knows each list's size, so that it can build even a long one in the pool.
func numberRangeKernel(inclusive bool) kernelMaker {
	return writing(func(_ *plan.Expr, w *textWriter) Kernel {
		return eachCell(func(c cell) error {
			start, stop, step := int64(0), c.int(0), int64(1)
			if len(c.args) > 1 {
				start, stop = stop, c.int(1)
			}
			if len(c.args) > 2 {
				step = c.int(2)
			}
			length := rangeLength(start, stop, step, inclusive)
			if length > maxRangeElements {
				return errLongRange
			}
			if !w.reserve(length * types.IntItemBytes) {
				return w.err
			}
			for i := range int64(length) {
				w.buf = types.AppendIntItem(w.buf, start+i*step)
			}
			c.out.Strings()[c.row] = w.finish()
			return nil
		})
	})
}

func instantRangeBuilder(inclusive bool) func(*plan.Expr, memory.Allocator) cellBuilder {
	build := func(zone *types.Zone, dst []byte, c cell) ([]byte, error) {
		at, stop, step := c.int(0), c.int(1), types.Unpack(c.args[2].Wides[c.row])
		rises, falls := max(step.Months, step.Days, step.Micros) > 0, min(step.Months, step.Days, step.Micros) < 0
		stride, isShort := step.Length().Int64()
		switch {
		case !types.Timestamp.IsFinite(at) || !types.Timestamp.IsFinite(stop):
			return nil, errors.New("a range cannot start or stop at infinity")
		case rises && falls:
			return nil, errors.New("a range's step cannot have both positive and negative parts")
		case isShort && rangeLength(at, stop, stride, inclusive) > maxRangeElements:
			return nil, errLongRange
		}
		for fits := rises || falls; fits && (at == stop && inclusive || at != stop && at < stop == rises); at, fits = zone.Add(at, step) {
			dst = types.AppendIntItem(dst, at)
		}
		return dst, nil
	}
	return func(call *plan.Expr, _ memory.Allocator) cellBuilder {
		zone := call.Zone.Remembering()
		return func(dst []byte, c cell) ([]byte, error) { return build(zone, dst, c) }
	}
}
