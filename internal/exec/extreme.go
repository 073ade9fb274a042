package exec

import (
	"math"
	"strings"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// newExtreme returns the accumulator of an aggregate that keeps the best of its values.
func newExtreme(call plan.AggregateCall, mem memory.Allocator) accumulator {
	switch t := call.Arg.Type; t.Kind() {
	case types.StringKind:
		return &textExtreme{mem: mem, beats: textContest(call.Func), takesTies: call.Func == plan.LastLeast}
	case types.WideKind:
		return &wideExtreme{states[wideState]{mem: mem}, wideContest(call.Func, t)}
	}
	return &wordExtreme{mem: mem, flip: wordFlip(call.Func)}
}

func wordFlip(f plan.AggregateFunc) uint64 { return math.MaxInt64 + uint64(vector.Bit(f == plan.Max)) }

// wideContest returns the test of whether a value replaces the best so far.
func wideContest(f plan.AggregateFunc, t types.Type) func(value, best types.Int128) bool {
	switch sign := 2*vector.Bit(f == plan.Max) - 1; {
	case f == plan.FirstLeast:
		return func(value, best types.Int128) bool { return value.Hi < best.Hi }
	case f == plan.LastLeast:
		return func(value, best types.Int128) bool { return value.Hi <= best.Hi }
	case t == types.Interval:
		return func(value, best types.Int128) bool {
			return types.Unpack(value).Length().Compare(types.Unpack(best).Length()) == sign
		}
	default:
		return func(value, best types.Int128) bool { return value.Compare(best) == sign }
	}
}

func textContest(f plan.AggregateFunc) func(s, best string) bool {
	if f == plan.FirstLeast || f == plan.LastLeast {
		tie := vector.Bit(f == plan.LastLeast)
		return func(s, best string) bool {
			key, _ := function.SplitKeyed(s)
			bestKey, _ := function.SplitKeyed(best)
			return strings.Compare(key, bestKey) < tie
		}
	}
	sign := 2*vector.Bit(f == plan.Max) - 1
	return func(s, best string) bool {
		if s != "" && best != "" && s[0] != best[0] {
			return s[0] > best[0] == (sign > 0)
		}
		return strings.Compare(s, best) == sign
	}
}

// A wordExtreme flips the bits of 64-bit values so that the best is the greatest, and none is worse than zero.
type wordExtreme struct {
	states[uint64]
	flip  uint64
	ranks []int64
}

func (e *wordExtreme) update(groups []int32, arg *vector.Vector, count int) error {
	if err := e.values.Extend(e.mem, count); err != nil {
		return err
	}
	best, values, flip := e.values.Items, arg.Ints[:len(groups)], e.flip
	if arg.Kind == types.FloatKind {
		values = vector.FloatRanks(&e.ranks, values)
	}
	if arg.Nulls == nil && count == 1 {
		best[0] = greatestWord(best[0], values, flip)
		return nil
	}
	if arg.Nulls == nil {
		for i, group := range groups {
			best[group] = max(best[group], uint64(values[i])^flip)
		}
		return nil
	}
	for i, group := range groups {
		best[group] = max(best[group], (uint64(values[i])^flip)&uint64(vector.Bit(arg.Nulls[i])-1))
	}
	return nil
}

// greatestWord takes four values at a time, so that few comparisons wait for the one before.
func greatestWord(best uint64, values []int64, flip uint64) uint64 {
	for ; len(values) >= 4; values = values[4:] {
		best = max(best, max(max(uint64(values[0])^flip, uint64(values[1])^flip), max(uint64(values[2])^flip, uint64(values[3])^flip)))
	}
	for _, v := range values {
		best = max(best, uint64(v)^flip)
	}
	return best
}

func (e *wordExtreme) emit(out *vector.Vector, from, to int) error {
	storeWords(out, e.values.Items[from:to], e.flip)
	return nil
}

func storeWords(out *vector.Vector, states []uint64, flip uint64) {
	for i, state := range states {
		if out.Ints[i] = int64(state ^ flip); out.Kind == types.FloatKind {
			out.Ints[i] = unrankFloat(out.Ints[i])
		}
	}
}

// unrankFloat undoes types.FloatRank.
func unrankFloat(rank int64) int64 { return rank ^ rank>>63&math.MaxInt64 }

type wideState struct {
	value types.Int128
	seen  bool
}

type wideExtreme struct {
	states[wideState]
	beats func(a, b types.Int128) bool
}

func (e *wideExtreme) update(groups []int32, arg *vector.Vector, count int) error {
	if err := e.values.Extend(e.mem, count); err != nil {
		return err
	}
	for i, group := range groups {
		if best := &e.values.Items[group]; !arg.IsNull(i) && (!best.seen || e.beats(arg.Wides[i], best.value)) {
			*best = wideState{arg.Wides[i], true}
		}
	}
	return nil
}

func (e *wideExtreme) emit(out *vector.Vector, from, to int) error {
	storeWides(out, e.values.Items[from:to])
	return nil
}

func storeWides(out *vector.Vector, states []wideState) {
	for i, state := range states {
		out.Wides[i] = state.value
	}
}

// A textState is the best string so far, in a buffer that the next can reuse. It is nil until there is one.
type textState []byte

type textExtreme struct {
	states[textState]
	text  memory.Arena
	beats func(s, best string) bool

	// triedIn holds, for each entry of dict, the group that it last competed in, plus one. Only LastLeast lets an entry compete twice.
	dict      *vector.Dictionary
	triedIn   []int32
	takesTies bool
	untried   []int32
}

// contenders returns the rows that may change their group's best.
func (e *textExtreme) contenders(groups []int32, arg *vector.Vector) []int32 {
	if arg.Dict == nil || e.takesTies {
		return vector.AllRows(len(groups))
	}
	if arg.Dict != e.dict {
		e.dict = arg.Dict
		clear(vector.Sized(&e.triedIn, len(arg.Dict.Entries)))
	}
	rows, triedIn, n := vector.Sized(&e.untried, len(groups)), e.triedIn, 0
	for i, code := range arg.Codes[:len(groups)] {
		rows[n] = int32(i)
		n += vector.Bit(triedIn[code] != groups[i]+1)
		triedIn[code] = groups[i] + 1
	}
	return rows[:n]
}

func (e *textExtreme) update(groups []int32, arg *vector.Vector, count int) (err error) {
	if err := e.values.Extend(e.mem, count); err != nil {
		return err
	}
	for _, i := range e.contenders(groups, arg) {
		best, s := &e.values.Items[groups[i]], arg.StringAt(int(i))
		if arg.IsNull(int(i)) || *best != nil && !e.beats(s, memory.String(*best)) {
			continue
		}
		if *best == nil || len(s) > cap(*best) {
			if *best, err = e.text.Alloc(e.mem, max(len(s), 2*cap(*best), 1)); err != nil {
				return err
			}
		}
		*best = append((*best)[:0], s...)
	}
	return nil
}

func (e *textExtreme) emit(out *vector.Vector, from, to int) error {
	storeTexts(out, e.values.Items[from:to])
	return nil
}

func storeTexts(out *vector.Vector, states []textState) {
	values := out.Strings()
	for i, state := range states {
		values[i] = memory.String(state)
	}
}

func (e *textExtreme) bytes() int64 { return e.states.bytes() + e.text.UsedBytes() }
func (e *textExtreme) clear()       { e.states.clear(); e.text.Clear(); e.dict = nil }
func (e *textExtreme) free()        { e.states.free(); e.text.Free(e.mem); e.dict = nil }
