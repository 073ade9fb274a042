package exec

import (
	"math"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// newExtreme returns the accumulator of min or max.
func newExtreme(call plan.AggregateCall, mem memory.Allocator) accumulator {
	sign := 2*vector.Bit(call.Func == plan.Max) - 1
	switch t := call.Arg.Type; {
	case t.Kind() == types.StringKind:
		return &textExtreme{states: states[textState]{mem: mem}, sign: sign}
	case t == types.Interval:
		return &wideExtreme{states[wideState]{mem: mem}, func(a, b types.Int128) bool {
			return types.Unpack(a).Length().Compare(types.Unpack(b).Length()) == sign
		}}
	case t.Kind() == types.WideKind:
		return &wideExtreme{states[wideState]{mem: mem}, func(a, b types.Int128) bool { return a.Compare(b) == sign }}
	case call.Func == plan.Max:
		return &wordExtreme{states: states[uint64]{mem: mem}, flip: 1 << 63}
	}
	return &wordExtreme{states: states[uint64]{mem: mem}, flip: math.MaxInt64}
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

func (e *wordExtreme) emit(out *vector.Vector, from, to int) error {
	for i, state := range e.values.Items[from:to] {
		v := int64(state ^ e.flip)
		if out.Kind == types.FloatKind {
			v ^= v >> 63 & math.MaxInt64 // undoes FloatRank
		}
		out.Ints[i] = v
	}
	return nil
}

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
	for i, state := range e.values.Items[from:to] {
		out.Wides[i] = state.value
	}
	return nil
}

// A textState is the best string so far, in a buffer that the next can reuse. It is nil until there is one.
type textState []byte

type textExtreme struct {
	states[textState]
	text memory.Arena
	sign int
}

func (e *textExtreme) update(groups []int32, arg *vector.Vector, count int) (err error) {
	if err := e.values.Extend(e.mem, count); err != nil {
		return err
	}
	for i, s := range arg.Strings() {
		best := &e.values.Items[groups[i]]
		if arg.IsNull(i) || *best != nil && !e.beats(s, memory.String(*best)) {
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

func (e *textExtreme) beats(s, best string) bool {
	if s != "" && best != "" && s[0] != best[0] {
		return s[0] > best[0] == (e.sign > 0)
	}
	return strings.Compare(s, best) == e.sign
}

func (e *textExtreme) emit(out *vector.Vector, from, to int) error {
	values := out.Strings()
	for i, state := range e.values.Items[from:to] {
		values[i] = memory.String(state)
	}
	return nil
}

func (e *textExtreme) bytes() int64 { return e.states.bytes() + e.text.UsedBytes() }
func (e *textExtreme) clear()       { e.states.clear(); e.text.Clear() }
func (e *textExtreme) free()        { e.states.free(); e.text.Free(e.mem) }
