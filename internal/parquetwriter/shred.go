package parquetwriter

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A shredder collects one leaf of some records as Parquet has it: the levels of each slot, and the
// values of those that are not NULL or empty at some depth.
type shredder struct {
	definitions, repetitions []uint16
	values

	slots, spare []slot
	rows         []int32
	all, present vector.Vector
}

// values are those of one kind.
type values struct {
	ints    []int64
	wides   []types.Int128
	strings []string
}

func (v values) len() int { return len(v.ints) + len(v.wides) + len(v.strings) }

func (v values) slice(from, to int) values {
	return values{sliceOf(v.ints, from, to), sliceOf(v.wides, from, to), sliceOf(v.strings, from, to)}
}

func sliceOf[T any](items []T, from, to int) []T {
	if len(items) == 0 {
		return nil
	}
	return items[from:to]
}

func (v *values) reset() {
	clear(v.strings) // they would keep their records alive
	v.ints, v.wides, v.strings = v.ints[:0], v.wides[:0], v.strings[:0]
}

// A slot is on its way down to the leaf.
type slot struct {
	row                    int32 // in the array that it has reached, or ended
	definition, repetition uint16
}

const ended = -1

func (s *shredder) reset() {
	s.definitions, s.repetitions = s.definitions[:0], s.repetitions[:0]
	s.values.reset()
	s.all, s.present = vector.Vector{}, vector.Vector{}
}

// add appends a record's slots, and returns the bytes of their text.
func (s *shredder) add(l *leaf, record arrow.RecordBatch) (textBytes int) {
	v, column := &s.all, record.Column(l.path[0])
	if len(l.path) == 1 {
		v.FromArrow(column, 0, column.Len())
		s.flatLevels(v)
	} else {
		s.nestedLevels(l, column)
	}
	if len(s.rows) < v.Len() {
		v = &s.present
		v.Gather(&s.all, s.rows)
	}
	s.ints, s.wides, s.strings = append(s.ints, v.Ints...), append(s.wides, v.Wides...), append(s.strings, v.Strings()...)
	return v.TextBytes()
}

// flatLevels and nestedLevels leave in s.rows the rows of s.all that are values, or at least as many if all are.
func (s *shredder) flatLevels(v *vector.Vector) {
	first := len(s.definitions)
	s.definitions = slices.Grow(s.definitions, v.Len())[:first+v.Len()]
	levels := s.definitions[first:]
	if v.Nulls == nil {
		levels[0] = 1
		for filled := 1; filled < len(levels); filled *= 2 {
			copy(levels[filled:], levels[:filled])
		}
		vector.Sized(&s.rows, v.Len())
		return
	}
	for row, null := range v.Nulls {
		levels[row] = uint16(vector.Bit(!null))
	}
	s.rows = vector.Where(&s.rows, v.Nulls, false)
}

func (s *shredder) nestedLevels(l *leaf, column arrow.Array) {
	s.slots = vector.Sized(&s.slots, column.Len())
	for row := range s.slots {
		s.slots[row] = slot{row: int32(row)}
	}
	// A map's entries and their keys are required, and so have no level.
	required, depth := 0, uint16(0)
	for _, child := range l.path[1:] {
		s.enter(column, required > 0)
		switch nested := column.(type) {
		case *array.Struct:
			column, required = nested.Field(child), vector.Bit(required == 2 && child == 0)
		case array.ListLike:
			depth++
			s.expand(nested, depth)
			column, required = nested.ListValues(), 2*vector.Bit(nested.DataType().ID() == arrow.MAP)
		}
	}
	s.enter(column, required > 0)

	s.rows = s.rows[:0]
	for _, slot := range s.slots {
		s.definitions, s.repetitions = append(s.definitions, slot.definition), append(s.repetitions, slot.repetition)
		if slot.row != ended {
			s.rows = append(s.rows, slot.row)
		}
	}
	if len(s.rows) == 0 {
		s.all.FromArrow(column, 0, 0)
		return
	}
	first := s.rows[0]
	s.all.FromArrow(column, int(first), int(s.rows[len(s.rows)-1])+1)
	for i := range s.rows {
		s.rows[i] -= first
	}
}

// enter ends the slots that are NULL in an array, and takes the others one level down.
func (s *shredder) enter(column arrow.Array, required bool) {
	if required {
		return
	}
	hasNulls := column.NullN() > 0
	for i := range s.slots {
		switch slot := &s.slots[i]; {
		case slot.row == ended:
		case hasNulls && column.IsNull(int(slot.row)):
			slot.row = ended
		default:
			slot.definition++
		}
	}
}

// expand replaces the slot of each list with one for each of its elements.
func (s *shredder) expand(lists array.ListLike, depth uint16) {
	expanded := s.spare[:0]
	for _, parent := range s.slots {
		var first, end int64
		if parent.row != ended {
			first, end = lists.ValueOffsets(int(parent.row))
		}
		if first == end {
			expanded = append(expanded, slot{ended, parent.definition, parent.repetition})
		}
		for row := first; row < end; row++ {
			expanded, parent.repetition = append(expanded, slot{int32(row), parent.definition + 1, parent.repetition}), depth
		}
	}
	s.slots, s.spare = expanded, s.slots
}
