package exec

import (
	"sync/atomic"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// matchBits records which rows of one partition have matched, in any of the slices that share them.
type matchBits []atomic.Uint64

func (m matchBits) set(row int64) {
	if !m.has(row) {
		m[row/64].Or(1 << (row % 64))
	}
}

func (m matchBits) has(row int64) bool { return m != nil && m[row/64].Load()>>(row%64)&1 != 0 }

// ShareMatches allocates the record of a partition's matches, for slices that share its rows.
func (s *Shuffle) ShareMatches(partition int) error {
	if s.matched[partition] != nil || s.plansOnly {
		return nil
	}
	// Thousands of partitions may need a few words each.
	const wordBytes = 8
	words, err := s.matchWords.Alloc(s.mem, wordBytes*(int(s.Measured.Partitions[partition].Rows/64)+1))
	clear(words)
	s.matched[partition] = memory.Cast[atomic.Uint64](words)
	return err
}

// A shuffledJoin joins spans of two exchanges, with a hash table of its own for each slice.
type shuffledJoin struct {
	*prober
	source, build *spanReader
	loader        *tableLoader
	text          memory.Arena
	loaded        plan.Span
}

func (p *Pipeline) newShuffledJoin(j *prober) *shuffledJoin {
	build := p.env.Shuffle(j.node.Right.(*plan.Shuffled).ID)
	s := &shuffledJoin{prober: j, source: p.newSpanReader(p.env.Shuffle(j.node.Left.(*plan.Shuffled).ID)), build: p.newSpanReader(build)}
	s.loader = p.newTableLoader(build, &s.text, p.mem)
	j.table = newHashTable(p.mem, build.Node.Columns(), build.Node.Keys, j.node.Band())
	j.table.spread = uint64(build.Node.Partitions)
	return s
}

func (s *shuffledJoin) match(slice plan.Slice) error {
	tracksRight := s.node.Kind.RightLeftover() != plan.NoRows
	if err := s.loadTable(slice, tracksRight); err != nil {
		return err
	}
	s.onMatched = nil
	read := s.source.consume
	if slice.SharedSource {
		read = s.source.read
		bits, row := s.source.shuffle.matched[slice.Source.First], slice.Source.FirstRow
		s.onMatched = func(matched []bool) {
			for _, i := range vector.Where(&s.alone, matched, true) {
				bits.set(row + int64(i))
			}
			row += int64(len(matched))
		}
	}
	if err := read(slice.Source, s.push); err != nil || !tracksRight {
		return err
	}
	if !slice.SharedBuild {
		return s.emitTableLeftovers(0, s.table.rows.Rows)
	}
	bits := s.build.shuffle.matched[slice.Build.First]
	for i, place := range s.loader.places.Items {
		if s.table.matched.Items[place] {
			bits.set(slice.Build.FirstRow + int64(i))
		}
	}
	return nil
}

func (s *shuffledJoin) loadTable(slice plan.Slice, tracksMatches bool) error {
	if slice.SharedBuild && slice.Build == s.loaded {
		return nil
	}
	build := s.build.shuffle
	rows := build.sizeOf(slice.Build).Rows
	s.text.Clear()
	if err := s.table.allocate(rows, slotsFor(rows), build.Measured.HasNulls, tracksMatches); err != nil {
		return err
	}
	if err := s.loader.load(s.table, slice.Build, 0, 0, int(s.table.slots)); err != nil {
		return err
	}
	if s.loaded = slice.Build; !slice.SharedBuild {
		build.Release(exchange.Range(slice.Build))
	}
	return nil
}

// emitLeftovers emits a span's leftovers by the record of its matches. With no record, none matched.
func (s *shuffledJoin) emitLeftovers(slice plan.Slice) error {
	reader, span, leftover, emit := s.source, slice.Source, s.node.Kind.LeftLeftover(), s.emitLeft
	if span.IsEmpty() {
		reader, span, leftover, emit = s.build, slice.Build, s.node.Kind.RightLeftover(), s.emitRight
	}
	bits, row := reader.shuffle.matched[span.First], span.FirstRow
	return reader.consume(span, func(b *vector.Batch) error {
		matched := vector.Sized(&s.matched, b.Rows)
		for i := range matched {
			matched[i] = bits.has(row + int64(i))
		}
		row += int64(b.Rows)
		return emit(b, vector.Where(&s.alone, matched, leftover == plan.MatchedRows))
	})
}
