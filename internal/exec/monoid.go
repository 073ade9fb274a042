package exec

import (
	"math"
	"unsafe"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A monoid is an aggregate as a state that merges. Windows use one for every aggregate that has such a state,
// and groups for those that have no loop of their own.
type monoid[S any] struct {
	empty S
	merge func(into, later *S)
	// load makes a state of each row of v, which holds arguments or results. What it makes of a NULL means nothing.
	load func(dst []S, v *vector.Vector)
	// store sets the rows of out, which has been Reset. Strings may point at the states.
	store func(out *vector.Vector, states []S) error
}

func (m *monoid[S]) loadAll(dst []S, v *vector.Vector) {
	m.load(dst, v)
	for i, null := range v.Nulls {
		if null {
			dst[i] = m.empty
		}
	}
}

func floatMonoid(f plan.AggregateFunc) *monoid[float64] {
	m := &monoid[float64]{
		merge: func(into, later *float64) { *into += *later },
		load:  func(dst []float64, v *vector.Vector) { copy(dst, v.Floats()) },
		store: func(out *vector.Vector, states []float64) error { copy(out.Floats(), states); return nil },
	}
	if f == plan.Product {
		m.empty, m.merge = 1, func(into, later *float64) { *into *= *later }
	}
	return m
}

func loadExact(dst []types.Int128, v *vector.Vector) {
	vector.Widen(dst, v.Ints)
	copy(dst, v.Wides)
}

func storeExact(out *vector.Vector, states []types.Int128) error {
	for i := range out.Ints {
		out.Ints[i] = int64(states[i].Lo)
	}
	copy(out.Wides, states)
	return nil
}

func exactSumMonoid(result types.Type) *monoid[types.Int128] {
	overflowed := false
	least, greatest := result.Bounds()
	return &monoid[types.Int128]{
		merge: func(into, later *types.Int128) {
			var fits bool
			if *into, fits = into.Add(*later); !fits {
				overflowed = true
			}
		},
		load: loadExact,
		store: func(out *vector.Vector, states []types.Int128) error {
			for _, sum := range states {
				// Nearly always it is far from either bound.
				overflowed = overflowed || uint64(sum.Hi+1) > 1 && (sum.Less(least) || greatest.Less(sum))
			}
			if overflowed {
				return errSumOverflow
			}
			return storeExact(out, states)
		},
	}
}

func bitMonoid(f plan.AggregateFunc) *monoid[types.Int128] {
	m := &monoid[types.Int128]{load: loadExact, store: storeExact}
	switch f {
	case plan.BitAnd:
		m.empty, m.merge = types.Wide(-1), func(a, b *types.Int128) { a.Lo, a.Hi = a.Lo&b.Lo, a.Hi&b.Hi }
	case plan.BitOr:
		m.merge = func(a, b *types.Int128) { a.Lo, a.Hi = a.Lo|b.Lo, a.Hi|b.Hi }
	default:
		m.merge = func(a, b *types.Int128) { a.Lo, a.Hi = a.Lo^b.Lo, a.Hi^b.Hi }
	}
	return m
}

func momentsMonoid() *monoid[function.Moments] {
	return &monoid[function.Moments]{
		merge: (*function.Moments).Merge,
		load: func(dst []function.Moments, v *vector.Vector) {
			for i, x := range v.Floats() {
				dst[i] = function.Point(x, 0)
			}
			for i, pair := range v.Wides {
				dst[i] = function.Point(math.Float64frombits(pair.Lo), math.Float64frombits(uint64(pair.Hi)))
			}
			for i, state := range v.Strings() {
				copy(memory.Cast[byte](dst[i:i+1]), state)
			}
		},
		store: func(out *vector.Vector, states []function.Moments) error {
			results := out.Strings()
			for i := range states {
				results[i] = memory.String(memory.Cast[byte](states[i : i+1]))
			}
			return nil
		},
	}
}

// wordMonoid is min or max of 64-bit values, held as a wordExtreme holds them.
func wordMonoid(f plan.AggregateFunc) *monoid[uint64] {
	flip := wordFlip(f)
	return &monoid[uint64]{
		merge: func(into, later *uint64) { *into = max(*into, *later) },
		load: func(dst []uint64, v *vector.Vector) {
			for i, value := range v.Ints {
				if v.Kind == types.FloatKind {
					value = types.FloatRank(value)
				}
				dst[i] = uint64(value) ^ flip
			}
		},
		store: func(out *vector.Vector, states []uint64) error { storeWords(out, states, flip); return nil },
	}
}

// wideMonoid keeps the best of some 128-bit values.
func wideMonoid(f plan.AggregateFunc, t types.Type) *monoid[wideState] {
	beats := wideContest(f, t)
	return &monoid[wideState]{
		merge: func(into, later *wideState) {
			if later.seen && (!into.seen || beats(later.value, into.value)) {
				*into = *later
			}
		},
		load: func(dst []wideState, v *vector.Vector) {
			for i, value := range v.Wides {
				dst[i] = wideState{value, true}
			}
		},
		store: func(out *vector.Vector, states []wideState) error { storeWides(out, states); return nil },
	}
}

// textMonoid keeps the best of some strings, as a view.
func textMonoid(f plan.AggregateFunc) *monoid[textState] {
	beats := textContest(f)
	return &monoid[textState]{
		merge: func(into, later *textState) {
			if *later != nil && (*into == nil || beats(memory.String(*later), memory.String(*into))) {
				*into = *later
			}
		},
		load: func(dst []textState, v *vector.Vector) {
			for i, s := range v.Strings() {
				if dst[i] = (textState{}); s != "" {
					dst[i] = unsafe.Slice(unsafe.StringData(s), len(s))
				}
			}
		},
		store: func(out *vector.Vector, states []textState) error { storeTexts(out, states); return nil },
	}
}

// A monoidAccumulator keeps a monoid's state for every group. The states must hold no pointer.
type monoidAccumulator[S any] struct {
	states[S]
	monoid *monoid[S]
	loaded []S
}

func accumulate[S any](m *monoid[S], mem memory.Allocator) *monoidAccumulator[S] {
	return &monoidAccumulator[S]{mem: mem, monoid: m}
}

func (a *monoidAccumulator[S]) update(groups []int32, arg *vector.Vector, count int) error {
	old := len(a.values.Items)
	if err := a.values.Resize(a.mem, count); err != nil {
		return err
	}
	states, loaded, merge := a.values.Items, vector.Sized(&a.loaded, len(groups)), a.monoid.merge
	vector.Fill(states[old:], a.monoid.empty)
	a.monoid.loadAll(loaded, arg)
	for i, group := range groups {
		merge(&states[group], &loaded[i])
	}
	return nil
}

func (a *monoidAccumulator[S]) emit(out *vector.Vector, from, to int) error {
	return a.monoid.store(out, a.values.Items[from:to])
}

// A momentsAccumulator adds plain values in a loop of its own.
type momentsAccumulator struct {
	monoidAccumulator[function.Moments]
}

func (a *momentsAccumulator) update(groups []int32, arg *vector.Vector, count int) error {
	if arg.Kind != types.FloatKind {
		return a.monoidAccumulator.update(groups, arg, count)
	}
	if err := a.values.Extend(a.mem, count); err != nil {
		return err
	}
	states := a.values.Items
	for i, x := range arg.Floats()[:len(groups)] {
		if !arg.IsNull(i) {
			states[groups[i]].AddX(x)
		}
	}
	return nil
}
