package exec

import (
	"cmp"
	"slices"
	"sort"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// smallBucket is the most rows that are quicker to test than to search.
const smallBucket = 32

// A bandIndex lets a join with inequalities visit little more than the rows that match.
//
// Each large slot of the hash table is sorted by its intervals' starts, so a binary search finds those
// that start early enough. They are walked backwards, and one that ends too early leads straight to the
// nearest before it that ends later. Only leading digits are compared, so the conditions are still tested.
type bandIndex struct {
	startAt, endAt int
	rows           memory.Array[interval]
}

type interval struct {
	start, end uint64
	longer     int32 // the nearest earlier row that ends later, or the one before the slot
}

// An interval with a NULL starts last and ends first, and a probe is the other way round.
var nullsLast, nullsFirst = plan.SortKey{}, plan.SortKey{NullsFirst: true}

func newBandIndex(columns []plan.Column, band plan.Band) *bandIndex {
	if band == (plan.Band{}) {
		return nil
	}
	start, end := band.Start.Right.ID, band.End.Right.ID
	return &bandIndex{startAt: plan.Position(columns, cmp.Or(start, end)), endAt: plan.Position(columns, cmp.Or(end, start))}
}

// placeInOrder turns each row's slot into its place, in order of start within a slot, and indexes the rows.
func (l *tableLoader) placeInOrder(t *hashTable, places []int32, firstRow int64, slots []uint64) error {
	entries, err := l.entries.Scratch(l.reader.p.mem, len(places))
	if err != nil {
		return err
	}
	spare, err := l.spare.Scratch(l.reader.p.mem, len(places))
	if err != nil {
		return err
	}
	ends, rows := t.directory.Items[1:], t.band.rows.Items
	radixSort(leadingDigits(&entries, l.arrived.Columns[t.band.startAt], nullsLast), spare)
	for _, e := range entries {
		slot := places[e.row]
		places[e.row] = int32(ends[slot] >> 32)
		rows[places[e.row]].start = e.digit
		ends[slot] += 1 << 32
	}
	for _, e := range leadingDigits(&entries, l.arrived.Columns[t.band.endAt], nullsFirst) {
		rows[places[e.row]].end = e.digit
	}
	first := int32(firstRow)
	for _, slot := range slots {
		end := int32(slot >> 32)
		for i := first; i < end; i++ {
			longer := i - 1
			for longer >= first && rows[longer].end <= rows[i].end {
				longer = rows[longer].longer
			}
			rows[i].longer = longer
		}
		first = end
	}
	return nil
}

// A bandSearch narrows the buckets of one batch at a time.
type bandSearch struct {
	startAt, endAt int // of the probe's columns; -1 where there is no bound
	digits         []entry
	// leastEnds holds, for each probe row, the least end of a match. It is zero where rows are not to be skipped.
	leastEnds []uint64
}

func newBandSearch(columns []plan.Column, band plan.Band) *bandSearch {
	if band == (plan.Band{}) {
		return nil
	}
	return &bandSearch{startAt: plan.Position(columns, band.Start.Left.ID), endAt: plan.Position(columns, band.End.Left.ID)}
}

// narrow reports whether any bucket is to be walked with take.
func (s *bandSearch) narrow(b *vector.Batch, buckets []bucket, rows []interval) (walks bool) {
	if !slices.ContainsFunc(buckets, func(k bucket) bool { return k.end-k.start > smallBucket }) {
		return false
	}
	if clear(vector.Sized(&s.leastEnds, b.Rows)); s.endAt >= 0 {
		digits := leadingDigits(&s.digits, b.Columns[s.endAt], nullsLast)
		for _, k := range buckets {
			if k.end-k.start > smallBucket {
				s.leastEnds[k.row] = digits[k.row].digit
			}
		}
	}
	if s.startAt >= 0 {
		digits := leadingDigits(&s.digits, b.Columns[s.startAt], nullsFirst)
		for i, k := range buckets {
			if own, latest := rows[k.start:k.end], digits[k.row].digit; len(own) > smallBucket {
				buckets[i].end = k.start + int32(sort.Search(len(own), func(i int) bool { return own[i].start > latest }))
			}
		}
	}
	return s.endAt >= 0
}

// take lists as many of a bucket's candidates as fit in left, and returns how many.
func (s *bandSearch) take(left, right []int32, k *bucket, rows []interval) (n int) {
	at, least := k.end-1, s.leastEnds[k.row]
	for at >= k.start && n < len(left) {
		if least > 0 && rows[at].end < least {
			at = rows[at].longer
			continue
		}
		left[n], right[n] = k.row, at
		at, n = at-1, n+1
	}
	k.end = at + 1
	return n
}

// expand is like the function of that name.
func (s *bandSearch) expand(left, right []int32, buckets []bucket, rows []interval) (n int, rest []bucket) {
	for i := range buckets {
		k := &buckets[i]
		if n += s.take(left[n:], right[n:], k, rows); k.start < k.end {
			return n, buckets[i:]
		}
	}
	return n, nil
}
