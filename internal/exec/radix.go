package exec

import (
	"math/bits"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/vector"
)

// A rowSorter sorts rows in memory: by the first digit of the first key, and then each run of ties by the next digit.
type rowSorter struct {
	order
	mem            memory.Allocator
	columns        []*vector.Vector
	entries, spare memory.Array[entry]
	rows           []int32
	out            *vector.Batch

	// breaks, if it is set, learns how each sorted row differs from the one before. The first groupKeys keys make a group.
	breaks    []rowBreak
	groupKeys int
}

// A rowBreak is how a sorted row differs from the one before it.
type rowBreak uint8

const (
	noBreak rowBreak = iota
	newPeers
	newGroup
)

func newRowSorter(mem memory.Allocator, o order, columns int) *rowSorter {
	return &rowSorter{order: o, mem: mem, out: vector.NewBatch(columns)}
}

// sort returns b's rows in order, until the next call.
func (s *rowSorter) sort(b *vector.Batch) ([]entry, error) {
	entries, err := s.entries.Scratch(s.mem, b.Rows)
	if err != nil {
		return nil, err
	}
	if _, err := s.spare.Scratch(s.mem, b.Rows); err != nil {
		return nil, err
	}
	numberEntries(entries)
	s.columns = b.Pick(s.columns, s.at)
	s.sortFrom(entries, 0, 0)
	return entries, nil
}

// emit pushes the given rows of b to next.
func (s *rowSorter) emit(b *vector.Batch, entries []entry, next Consumer) error {
	for ; len(entries) > 0; entries = entries[s.out.Rows:] {
		rows := vector.Sized(&s.rows, min(len(entries), vector.RowsFor(len(b.Columns))))
		for i := range rows {
			rows[i] = entries[i].row
		}
		s.out.Gather(b, rows)
		if err := next(s.out); err != nil {
			return err
		}
	}
	return nil
}

// sortFrom sorts rows that tie before a key's digit. It loops on the last run of ties, so that long equal strings need no stack.
func (s *rowSorter) sortFrom(entries []entry, key, depth int) {
	for len(entries) > 1 && key < len(s.keys) {
		v, sortKey := s.columns[key], s.keys[key]
		if depth == 0 && v.Nulls != nil {
			first, rest := partitionNulls(entries, s.spare.Items, v.Nulls, sortKey.NullsFirst)
			if len(first) > 0 && len(rest) > 0 {
				s.noteBreak(rest, key)
			}
			nulls := rest
			if entries = first; sortKey.NullsFirst {
				nulls, entries = first, rest
			}
			s.sortFrom(nulls, key+1, 0)
		}
		setDigits(entries, v, sortKey, depth)
		radixSort(entries, s.spare.Items)
		nextKey, nextDepth := key, depth
		for len(entries) > 0 {
			digit, end := entries[0].digit, 1
			for end < len(entries) && entries[end].digit == digit {
				end++
			}
			if nextKey, nextDepth = key+1, 0; continues(v.Kind, sortKey, depth, digit) {
				nextKey, nextDepth = key, depth+1
			}
			if end == len(entries) {
				break
			} else if end > 1 {
				s.sortFrom(entries[:end], nextKey, nextDepth)
			}
			entries = entries[end:]
			s.noteBreak(entries, key)
		}
		key, depth = nextKey, nextDepth
	}
}

// noteBreak records that the first of some entries differs in a key from the one before. Their capacity tells their place.
func (s *rowSorter) noteBreak(entries []entry, key int) {
	if s.breaks != nil {
		s.breaks[cap(s.entries.Items)-cap(entries)] = newPeers + rowBreak(vector.Bit(key < s.groupKeys))
	}
}

// partitionNulls moves NULLs to one end, and keeps the order within both parts.
func partitionNulls(entries, spare []entry, isNull []bool, nullsFirst bool) (first, rest []entry) {
	n, moved := 0, 0
	for _, e := range entries {
		stays := vector.Bit(isNull[e.row] == nullsFirst)
		entries[n], spare[moved] = e, e
		n, moved = n+stays, moved+1-stays
	}
	copy(entries[n:], spare[:moved])
	return entries[:n], entries[n:]
}

const (
	// insertionRows is the most that an insertion sort orders faster than a pass of the radix sort.
	insertionRows = 12
	fewBuckets    = 1 << 8
	manyBuckets   = 1 << 11
)

// radixSort sorts by digit, from the highest bits that differ.
func radixSort(entries, spare []entry) {
	switch {
	case len(entries) <= insertionRows:
		insertionSort(entries)
	case len(entries) <= fewBuckets:
		radixPass(entries, spare, make([]int32, fewBuckets))
	default:
		radixSortMany(entries, spare)
	}
}

// radixSortMany is apart so that short runs do not pay to clear its buckets.
//
//go:noinline
func radixSortMany(entries, spare []entry) { radixPass(entries, spare, make([]int32, manyBuckets)) }

// radixPass deals entries into up to two buckets for each. One insertion sort then orders all the small buckets.
func radixPass(entries, spare []entry, ends []int32) {
	least, greatest := entries[0].digit, entries[0].digit
	for _, e := range entries {
		least, greatest = min(least, e.digit), max(greatest, e.digit)
	}
	if least == greatest {
		return
	}
	shift := uint(max(bits.Len64(greatest-least)-bits.Len(uint(min(len(entries), len(ends)-1))), 0)) & 63
	ends = ends[:(greatest-least)>>shift+1]
	spare = spare[:len(entries)]
	for i, e := range entries {
		spare[i] = e
		ends[(e.digit-least)>>shift]++
	}
	var start, largest int32
	for i, count := range ends {
		ends[i] = start
		start, largest = start+count, max(largest, count)
	}
	for _, e := range spare {
		end := &ends[(e.digit-least)>>shift]
		entries[*end] = e
		*end++
	}
	if start = 0; shift == 0 {
		return
	}
	var sorted int32
	for i := 0; largest > insertionRows && i < len(ends); i++ {
		if end := ends[i]; end-start > insertionRows {
			insertionSort(entries[sorted:start])
			radixSort(entries[start:end], spare)
			sorted = end
		}
		start = ends[i]
	}
	insertionSort(entries[sorted:])
}

func insertionSort(entries []entry) {
	for i := 1; i < len(entries); i++ {
		e, j := entries[i], i
		for ; j > 0 && entries[j-1].digit > e.digit; j-- {
			entries[j] = entries[j-1]
		}
		entries[j] = e
	}
}
