package exec

import (
	"cmp"
	"slices"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
)

// ShareTable allocates the table that Build tasks will fill from an exchange. Rows with NULL keys that
// were set apart stay out of it.
func (s *Shuffle) ShareTable(tracksMatches bool, band plan.Band, taskBytes int64) (err error) {
	if s.sharing.Table, s.sharing.TracksMatches, s.sharing.Band, s.sharing.TaskBytes = true, tracksMatches, band, taskBytes; s.plansOnly {
		return nil
	}
	s.table = newHashTable(s.mem, s.Node.Columns(), s.Node.Keys, band)
	rows, partitions := s.sizeOf(plan.Span{End: s.Node.Partitions}).Rows, s.Node.Partitions
	s.table.coded = newCodedColumns(s.mem, s.Node, int(rows), taskBytes/8)
	if s.table.band == nil {
		if s.table.ranks, err = newKeyRanks(s.mem, s.filter, rows); err != nil || s.table.ranks != nil {
			return cmp.Or(err, s.table.allocate(rows, 0, s.Measured.HasNulls, tracksMatches))
		}
	}
	slots, keys := (slotsFor(rows)/partitions+1)*partitions, s.ranges.single()
	hasNullKeys := slices.ContainsFunc(plan.Positions(s.Node.Columns(), s.Node.Keys), func(at int) bool { return s.Measured.HasNulls[at] })
	if width := keys.width(min(8*rows+4096, taskBytes/64)); width > 0 && rows <= maxDirectRows && s.Measured.Bytes < taskBytes/2 && !hasNullKeys {
		s.table.direct, s.table.least, slots = true, keys.least, int(width)+1
	}
	return s.table.allocate(rows, slots, s.Measured.HasNulls, tracksMatches)
}

// maxDirectRows is the most rows that one task places in a few milliseconds.
const maxDirectRows = 256 << 10

// HasDirectTable reports whether the shared table's slots do not follow the partitions, so that one slice must build it all.
func (s *Shuffle) HasDirectTable() bool { return s.table != nil && s.table.direct }

// newBuilder returns the source of a stage that fills a shared table or a key filter.
func (p *Pipeline) newBuilder(n *plan.Build) func(plan.Slice) error {
	s := p.env.Shuffle(n.Input.ID)
	if n.Filter {
		return p.newFilterBuilder(s)
	}
	loader, slotsEach := p.newTableLoader(s, new(memory.Arena), s.mem), int(s.table.slots)/s.Node.Partitions
	return func(slice plan.Slice) error {
		span := slice.Source
		defer s.Release(exchange.Range(span))
		if s.table.ranks != nil {
			return loader.loadRanked(s.table, span)
		}
		end := span.End * slotsEach
		if span.End == s.Node.Partitions {
			end = int(s.table.slots)
		}
		return loader.load(s.table, span, s.sizeOf(plan.Span{End: span.First}).Rows, span.First*slotsEach, end)
	}
}
