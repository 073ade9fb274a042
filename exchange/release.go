package exchange

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/shufsql/shufsql/vector"
)

// Release promises that a range will not be read again. A segment is deleted once all its rows are released, and whole
// partitions are no longer kept in memory or spilled. Ranges that have only some of a partition's rows must not overlap.
func (x *Exchange) Release(rng Range) {
	x.mu.Lock()
	defer x.mu.Unlock()
	whole := rng.FirstRow == 0 && rng.EndRow == 0
	if whole {
		vector.Fill(x.released[rng.First:rng.End], true)
	}
	for partition := rng.First; partition < rng.End && !whole; partition++ {
		x.releasedRows[partition] = append(x.releasedRows[partition], rng)
	}
	before := make([]int64, rng.End-rng.First) // each partition's rows in the earlier pieces
	for _, p := range x.pieces {
		switch p := p.(type) {
		case *run:
			if whole && !p.spilling && !slices.Contains(x.released[p.first:p.end()], false) {
				x.free(p)
			}
		case *segment:
			if p.wantedRows > 0 {
				if p.release(rng, before); p.wantedRows == 0 {
					x.delete(p)
				}
			}
		}
		for i := 0; i < len(before) && !whole; i++ {
			before[i] += int64(p.rowsIn(rng.First + i))
		}
	}
}

var errReleased = errors.New("exchange: reading rows that were released")

// hasReleasedRows reports whether a range overlaps one that was released with only some of a partition's rows.
func (x *Exchange) hasReleasedRows(rng Range) bool {
	overlaps := func(other Range) bool {
		return max(rng.FirstRow, other.FirstRow) < min(cmp.Or(rng.EndRow, math.MaxInt64), cmp.Or(other.EndRow, math.MaxInt64))
	}
	for partition := rng.First; partition < rng.End && len(x.releasedRows) > 0; partition++ {
		if slices.ContainsFunc(x.releasedRows[partition], overlaps) {
			return true
		}
	}
	return false
}

// countWanted starts a new segment's count. Its partitions may have been released while it was written.
func (x *Exchange) countWanted(s *segment) {
	s.wanted = make([]int64, len(s.starts)-1)
	for _, b := range s.blocks {
		if !x.released[b.Partition] {
			s.wanted[int(b.Partition)-s.first] += int64(b.Rows)
			s.wantedRows += int64(b.Rows)
		}
	}
	if s.wantedRows == 0 {
		x.delete(s)
	}
}

// release counts off the segment's rows that are in a range, given the position of its first row in each partition of that.
func (s *segment) release(rng Range, firstRows []int64) {
	for partition := max(rng.First, s.first); partition < min(rng.End, s.first+len(s.wanted)); partition++ {
		wanted, first := &s.wanted[partition-s.first], firstRows[partition-rng.First]
		end := first + int64(s.rowsIn(partition))
		rows := min(min(end, cmp.Or(rng.EndRow, end))-max(first, rng.FirstRow), *wanted)
		if rows > 0 {
			*wanted, s.wantedRows = *wanted-rows, s.wantedRows-rows
		}
	}
}

// maxDeleters is how many of an exchange's files are being deleted at once.
const maxDeleters = 4

// deletions are the segments that are no longer wanted. They go in the background, since a
// file system can take longer to free a file's blocks than a task took to read them.
type deletions struct {
	waiting  []*segment
	deleters int
	err      error // the first
}

func (x *Exchange) delete(s *segment) {
	d := &x.deletions
	if d.waiting = append(d.waiting, s); d.deleters < maxDeleters {
		d.deleters++
		go x.deleteWaiting()
	}
}

func (x *Exchange) deleteWaiting() {
	x.mu.Lock()
	defer x.mu.Unlock()
	d := &x.deletions
	for len(d.waiting) > 0 {
		s := d.waiting[0]
		d.waiting = d.waiting[1:]
		x.mu.Unlock()
		err := x.opts.Disk.remove(s.path, s.fileBytes)
		x.mu.Lock()
		d.err = cmp.Or(d.err, err)
	}
	d.deleters--
	x.diskWorkEnded.Broadcast()
}

func (x *Exchange) awaitDeletions() (err error) {
	for x.deletions.deleters > 0 {
		x.diskWorkEnded.Wait()
	}
	err, x.deletions.err = x.deletions.err, nil
	return err
}
