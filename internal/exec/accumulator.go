package exec

import (
	"errors"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// An accumulator holds one aggregate's state for every group. Which groups have seen only NULLs
// is tracked apart from it, so it may hold anything for those.
type accumulator interface {
	// update adds each row of arg to its group. Every group is below count, and those that are new start empty.
	update(groups []int32, arg *vector.Vector, count int) error
	// emit puts the results of groups [from, to) in out, which has been Reset.
	emit(out *vector.Vector, from, to int) error
	// bytes returns the size of the states, and free drops them.
	bytes() int64
	clear()
	free()
}

// newAccumulator returns nil for the counts, which the tally of NULLs answers.
func newAccumulator(call plan.AggregateCall, earlier []groupedCall, mem memory.Allocator) accumulator {
	kind := call.Arg.Type.Kind()
	switch {
	case call.Func == plan.CountRows || call.Func == plan.Count:
		return nil
	case call.Func == plan.Min || call.Func == plan.Max || call.Func == plan.FirstLeast || call.Func == plan.LastLeast:
		return newExtreme(call, mem)
	case call.Func.IsQuantile():
		return newQuantile(call, earlier, mem)
	case call.Func == plan.Product:
		return accumulate(floatMonoid(call.Func), mem)
	case call.Func >= plan.BitAnd && call.Func <= plan.BitXor:
		return accumulate(bitMonoid(call.Func), mem)
	case call.Func == plan.Moments:
		return &momentsAccumulator{*accumulate(momentsMonoid(), mem)}
	case call.Func == plan.Concat || call.Func == plan.ConcatPlaced:
		return &concat{mem: mem, placed: call.Func == plan.ConcatPlaced}
	case kind == types.FloatKind:
		return &floatSum{states[float64]{mem: mem}}
	}
	return &exactSum{mem: mem, result: call.Output.Type}
}

// states is one value for each group.
type states[T any] struct {
	mem    memory.Allocator
	values memory.Array[T]
}

func (s *states[T]) bytes() int64 { return int64(len(memory.Cast[byte](s.values.Items))) }
func (s *states[T]) clear()       { s.values.Clear() }
func (s *states[T]) free()        { s.values.Free(s.mem) }

type floatSum struct{ states[float64] }

func (s *floatSum) update(groups []int32, arg *vector.Vector, count int) error {
	if err := s.values.Extend(s.mem, count); err != nil {
		return err
	}
	sums, values := s.values.Items, arg.Floats()[:len(groups)]
	if count == 1 {
		sum := sums[0]
		for _, v := range values {
			sum += v
		}
		sums[0] = sum
		return nil
	}
	for i, group := range groups {
		sums[group] += values[i]
	}
	return nil
}

func (s *floatSum) emit(out *vector.Vector, from, to int) error {
	copy(out.Floats(), s.values.Items[from:to])
	return nil
}

var errSumOverflow = errors.New("overflow in sum: the total needs more than 38 digits")

// An exactSum adds in 64 bits, and moves a group's total into 128 only when that would overflow.
type exactSum struct {
	states[int64]
	carried memory.Array[types.Int128] // as far as the last group that needed it
	result  types.Type
}

func (s *exactSum) update(groups []int32, arg *vector.Vector, count int) error {
	if err := s.values.Extend(s.mem, count); err != nil {
		return err
	}
	if count == 1 && arg.Kind == types.IntKind && addSmallInts(&s.values.Items[0], arg.Ints) {
		return nil
	}
	for at := 0; ; at++ {
		var value types.Int128
		if arg.Kind == types.IntKind {
			if at += addInts(s.values.Items, groups[at:], arg.Ints[at:]); at == len(groups) {
				return nil
			}
			value = types.Wide(arg.Ints[at])
		} else {
			if at += addWides(s.values.Items, groups[at:], arg.Wides[at:]); at == len(groups) {
				return nil
			}
			value = arg.Wides[at]
		}
		if err := s.carry(groups[at], value); err != nil {
			return err
		}
	}
}

// addSmallInts adds a batch to one sum, unless either is so large that it might overflow.
func addSmallInts(sum *int64, values []int64) bool {
	const bound = 1 << 50
	total, magnitudes := *sum, uint64(*sum>>12+bound/2)<<1
	for _, v := range values {
		total, magnitudes = total+v, magnitudes|uint64(v+bound)
	}
	if magnitudes >= 2*bound {
		return false
	}
	*sum = total
	return true
}

// addInts returns how many values it added before one that would overflow.
func addInts(sums []int64, groups []int32, values []int64) int {
	values = values[:len(groups)]
	for i, group := range groups {
		before, v := sums[group], values[i]
		sum := before + v
		if (before^sum)&(v^sum) < 0 {
			return i
		}
		sums[group] = sum
	}
	return len(groups)
}

func addWides(sums []int64, groups []int32, values []types.Int128) int {
	values = values[:len(groups)]
	for i, group := range groups {
		before := sums[group]
		v, fits := values[i].Int64()
		sum := before + v
		if !fits || (before^sum)&(v^sum) < 0 {
			return i
		}
		sums[group] = sum
	}
	return len(groups)
}

func (s *exactSum) carry(group int32, value types.Int128) error {
	if err := s.carried.Extend(s.mem, int(group)+1); err != nil {
		return err
	}
	total, first := s.carried.Items[group].Add(value)
	total, second := total.Add(types.Wide(s.values.Items[group]))
	if !first || !second {
		return errSumOverflow
	}
	s.carried.Items[group], s.values.Items[group] = total, 0
	return nil
}

func (s *exactSum) emit(out *vector.Vector, from, to int) error {
	if out.Kind == types.IntKind {
		// Counts, which cannot reach 64 bits by adding.
		copy(out.Ints, s.values.Items[from:to])
		return nil
	}
	vector.Widen(out.Wides, s.values.Items[from:to])
	for group := from; group < min(to, len(s.carried.Items)); group++ {
		total, fits := s.carried.Items[group].Add(out.Wides[group-from])
		if !fits || !s.result.Holds(total) {
			return errSumOverflow
		}
		out.Wides[group-from] = total
	}
	return nil
}

func (s *exactSum) bytes() int64 { return s.states.bytes() + 16*int64(len(s.carried.Items)) }
func (s *exactSum) clear()       { s.states.clear(); s.carried.Clear() }
func (s *exactSum) free()        { s.states.free(); s.carried.Free(s.mem) }
