package function

import (
	"cmp"
	"math"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// withZonedTypes returns a call or a cast as its kernel sees it: with its zone in each TIMESTAMPTZ.
// Whatever reads, spells or converts values through their types then follows the zone with no code of its own.
func withZonedTypes(e *plan.Expr) *plan.Expr {
	if e.Zone == nil {
		return e
	}
	zoned := func(part plan.Expr) *plan.Expr {
		part.Type = part.Type.In(e.Zone)
		return &part
	}
	call := zoned(*e)
	call.Args = slices.Clone(e.Args)
	for i, arg := range call.Args {
		call.Args[i] = zoned(*arg)
	}
	return call
}

// onClocks gives a kernel, all of whose arguments have one type, the TIMESTAMPs that the zone's clocks show.
func onClocks(maker kernelMaker) kernelMaker {
	return func(call *plan.Expr, mem memory.Allocator) Kernel {
		if call.Zone == nil {
			return maker(call, mem)
		}
		local := *call
		local.Args = slices.Repeat([]*plan.Expr{plan.NullOf(types.Timestamp)}, len(call.Args))
		kernel, toLocal := maker(&local, mem), converting(call.Zone.Remembering().ToLocal)
		clocks := vector.NewBatch(len(call.Args)).Columns
		return func(out *vector.Vector, args []*vector.Vector) error {
			for i, v := range clocks {
				v.Reset(types.IntKind, out.Len())
				if err := toLocal(v, args[i:]); err != nil {
					return err
				}
			}
			return kernel(out, clocks)
		}
	}
}

// converting is the kernel of a function of a moment that may go out of range.
func converting(f func(int64) (int64, bool)) Kernel {
	return try1(func(v int64) (int64, error) { return instantValue(f(v)) })
}

// castZonedInstants is the loop for a cast between a zoned TIMESTAMPTZ and a date, a time or a TIMESTAMP.
func castZonedInstants(from, to types.Type) castLoop {
	each := func(f func(int64) (int64, bool)) castLoop {
		return func(out, in *vector.Vector) (fits bool) {
			for i, v := range in.Ints {
				if out.Ints[i], fits = f(v); !fits {
					break
				}
			}
			return fits
		}
	}
	var first, second castLoop
	if zone := from.Zone(); zone != nil {
		if first, second = each(zone.Remembering().ToLocal), castInstants(types.Timestamp, to); to == types.Timestamp {
			return first
		}
	} else if first, second = castInstants(from, types.Timestamp), each(to.Zone().Remembering().ToUTC); from == types.Timestamp {
		return second
	}
	if first == nil || second == nil {
		return nil
	}
	return func(out, in *vector.Vector) bool { return first(out, in) && second(out, out) }
}

// truncationIn returns date_trunc for a zone's moments. As in DuckDB, a unit of less than an hour keeps
// the moment's offset, and the start of any other is read off the clocks.
func truncationIn(zone *types.Zone, name string, unit types.Duration) func(int64) (int64, bool) {
	start := startOf(name, unit)
	return func(v int64) (int64, bool) {
		if !types.Timestamp.IsFinite(v) {
			return v, true
		}
		local, near := zone.ToLocal(v)
		days, clock := split(false, local)
		past := clock % cmp.Or(unit.Micros, types.MicrosPerDay)
		if 0 < unit.Micros && unit.Micros < types.MicrosPerHour {
			return v - past, near && v-past <= v
		}
		local, fits := types.Timestamp.Instant(start(days), clock-past)
		v, back := zone.ToUTC(local)
		return v, near && fits && back
	}
}

// A zonedMeasure counts units from one finite moment to another, and reports whether the count fits.
type zonedMeasure func(start, end int64) (int64, bool)

// betweenClocks measures between the times that a zone's clocks show.
func betweenClocks(zone *types.Zone, count measure) zonedMeasure {
	return func(a, b int64) (int64, bool) {
		var start, end dayTime
		start.days, start.clock, _ = zone.ClocksAt(a)
		end.days, end.clock, _ = zone.ClocksAt(b)
		return count(start, end)
	}
}

func wholeUnitsIn(zone *types.Zone, _ string, unit types.Duration) zonedMeasure {
	return func(start, end int64) (int64, bool) {
		if unit.Micros == 0 {
			return zone.Count(start, end, unit), true
		}
		micros, fits := elapsed(start, end)
		return micros / unit.Micros, fits
	}
}

func boundariesIn(zone *types.Zone, name string, unit types.Duration) zonedMeasure {
	count := wholeUnitsIn(zone, name, unit)
	if name == "week" { // which counts sevens of days
		name = "day"
	}
	truncate := truncationIn(zone, name, unit)
	return func(start, end int64) (int64, bool) {
		start, near := truncate(start)
		end, fits := truncate(end)
		if !near || !fits {
			return 0, false
		}
		return count(start, end)
	}
}

// subtractZoned counts the days of the zone's calendar between two moments, and then the time that is left.
func subtractZoned(call *plan.Expr, _ memory.Allocator) Kernel {
	if call.Zone == nil {
		return try2(subtractTimestamps)
	}
	zone := call.Zone.Remembering()
	return try2(func(a, b int64) (types.Int128, error) {
		start, end, sign := min(a, b), max(a, b), 1-2*truth(a < b)
		if _, fits := elapsed(start, end); !fits || max(a, b, -a, -b) == math.MaxInt64 {
			return types.Int128{}, errIntervalRange
		}
		days := zone.Count(start, end, types.Duration{Days: 1})
		reached, _ := zone.Add(start, types.Duration{Days: days})
		return intervalValue(types.Duration{Days: sign * days, Micros: sign * (end - reached)}, true)
	})
}

// offsetKernel is the kernel of a part of the offset from UTC, given in seconds. Only a zoned moment has one.
func offsetKernel(part func(seconds int64) int64) kernelMaker {
	return func(call *plan.Expr, mem memory.Allocator) Kernel {
		if call.Zone == nil {
			return datePart{ofClock: func(int64) int64 { return 0 }}.kernel(call, mem)
		}
		zone := call.Zone.Remembering()
		return try1(func(v int64) (int64, error) {
			if !types.Timestamp.IsFinite(v) {
				return 0, errNull
			}
			return part(zone.Offset(v) / types.MicrosPerSecond), nil
		})
	}
}
