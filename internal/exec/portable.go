package exec

// What an exchange's tasks share through memory on one machine, they pass as plain data on many.

import (
	"slices"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
)

// maxOutputBytes bounds the rows of one segment of a task's output, before compression.
const maxOutputBytes = 256 << 20

// OpenOutput is OpenShuffle for rows that will go to other processes, by way of a disk. The pool never makes it spill,
// so that its segments depend on nothing but the rows.
func (e *Env) OpenOutput(n *plan.Exchange, disk *exchange.Disk) (*Shuffle, error) {
	opts := e.optionsFor(n, e.Seed)
	opts.Portable, opts.Disk, opts.MaxHeldBytes = true, disk, min(e.TaskBytes/2, maxOutputBytes)
	return e.add(e.newShuffleWith(n, opts))
}

// Stub returns an exchange without the plan beneath it, which is all that its readers need.
func Stub(n plan.Exchange) *plan.Exchange {
	n.Input = &plan.Values{Output: n.Columns()}
	return &n
}

// A Summary is what the tasks that wrote an exchange found out.
type Summary struct {
	Tally   exchange.Tally
	Ranges  [][2]int64 // least and greatest
	Weights [][3]int64 // of the census
}

// Summary returns what was written to s, or absorbed.
func (s *Shuffle) Summary() Summary {
	summary := Summary{Tally: s.Tally()}
	for _, r := range s.ranges.each {
		summary.Ranges = append(summary.Ranges, [2]int64{r.least, r.greatest})
	}
	for i := 0; s.census != nil && i < s.census.count; i++ {
		w := &s.census.weights[i]
		summary.Weights = append(summary.Weights, [3]int64{w.below.Load(), w.at.Load(), w.above.Load()})
	}
	return summary
}

// Absorb counts rows that were written elsewhere as if they had been written to s.
func (s *Shuffle) Absorb(summary Summary) {
	s.Count(summary.Tally)
	ranges := make([]keyRange, len(summary.Ranges))
	for i, r := range summary.Ranges {
		ranges[i] = keyRange{r[0], r[1]}
	}
	s.ranges.merge(ranges)
	for i, sums := range summary.Weights {
		s.census.weights[i].add(sums)
	}
}

// A Sealed is an exchange that has been written, as a task in another process needs to know it.
type Sealed struct {
	Node     *plan.Exchange
	Measured exchange.Stats
	Summary  Summary // without its Tally
	Sharing  Sharing
}

// Sealed describes s.
func (s *Shuffle) Sealed() Sealed {
	summary := s.Summary()
	summary.Tally = exchange.Tally{}
	return Sealed{Stub(*s.Node), s.Measured, summary, s.sharing}
}

// OpenSealed is OpenShuffle for an exchange whose rows are in a store.
func (e *Env) OpenSealed(sealed Sealed, segments []*exchange.Stored) (*Shuffle, error) {
	s, err := e.OpenShuffle(sealed.Node)
	if err != nil {
		return nil, err
	}
	s.Measured = sealed.Measured
	s.Absorb(sealed.Summary)
	s.Attach(segments...)
	return s, nil
}

// Matches has a bit for each row that has matched, of those whose leftovers a later wave emits.
type Matches map[MatchedPart][]uint64

// A MatchedPart is a partition of an exchange, or its shared table.
type MatchedPart struct{ Exchange, Partition int }

const wholeTable = -1

// Add makes *m the union of both.
func (m *Matches) Add(other Matches) {
	for part, words := range other {
		if *m == nil {
			*m = Matches{}
		}
		own := (*m)[part]
		if own == nil {
			(*m)[part] = slices.Clone(words)
		}
		for i := range own {
			own[i] |= words[i]
		}
	}
}

// Matches returns those that have been recorded in e.
func (e *Env) Matches() Matches {
	matches := Matches{}
	for id, s := range e.shuffles {
		for partition, bits := range s.matched {
			words := make([]uint64, len(bits))
			for i := range bits {
				words[i] = bits[i].Load()
			}
			matches[MatchedPart{id, partition}] = words
		}
		if s.table == nil || len(s.table.matched.Items) == 0 {
			continue
		}
		words := make([]uint64, len(s.table.matched.Items)/64+1)
		for row, matched := range s.table.matched.Items {
			if matched {
				words[row/64] |= 1 << (row % 64)
			}
		}
		matches[MatchedPart{id, wholeTable}] = words
	}
	return matches
}

// ResumeMatches is ShareMatches, starting from the matches of earlier waves.
func (s *Shuffle) ResumeMatches(partition int, earlier Matches) error {
	if s.matched[partition] != nil {
		return nil
	}
	if err := s.ShareMatches(partition); err != nil {
		return err
	}
	for i, word := range earlier[MatchedPart{s.Node.ID, partition}] {
		s.matched[partition][i].Store(word)
	}
	return nil
}
