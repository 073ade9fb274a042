package exec

import (
	"context"
	"errors"
	"slices"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
)

// Sharing is the arguments of an exchange's ShareFilter and ShareTable, by which each process of a cluster builds its own.
type Sharing struct {
	Filter bool
	Shape  FilterShape

	Table, TracksMatches bool
	Band                 plan.Band
	TaskBytes            int64
}

// Build makes an exchange's filter and table on one goroutine, and calls built after each. Rows get the same places
// in the table in any process, so that their Matches mean the same.
func (e *Env) Build(ctx context.Context, s *Shuffle, sharing Sharing, built func(filter bool, counters Counters)) error {
	var each []plan.Slice
	for i := range s.Node.Partitions {
		span := plan.Span{First: i, End: i + 1}
		each = append(each, plan.Slice{Source: span})
		if sharing.Table || !slices.Contains(sharing.Shape.Unfiltered, i) {
			s.Expect(exchange.Range(span))
		}
	}
	run := func(n plan.Build, task []plan.Slice) error {
		n.Input = &plan.Shuffled{ID: s.Node.ID}
		p := NewPipeline(ctx, e, &n, nil)
		err := errors.Join(p.Run(plan.Task{Slices: task}), p.Close())
		built(n.Filter, p.Counters)
		return err
	}
	if sharing.Filter {
		if err := s.ShareFilter(sharing.Shape); err != nil {
			return err
		}
		if err := run(plan.Build{Filter: true}, each); err != nil {
			return err
		}
	}
	if !sharing.Table {
		return nil
	}
	if err := s.ShareTable(false, sharing.Band, sharing.TaskBytes); err != nil {
		return err
	}
	if s.sharing = sharing; s.HasDirectTable() {
		each = []plan.Slice{{Source: plan.Span{End: s.Node.Partitions}}}
	}
	return run(plan.Build{}, each)
}

// Borrow gives s the filter and table that were built from the same rows. Its record of matches is its own,
// so that an attempt which fails or loses leaves no mark.
func (s *Shuffle) Borrow(built *Shuffle, earlier Matches) error {
	if s.filter = built.filter; built.table == nil {
		return nil
	}
	table := *built.table
	if s.table, table.matched = &table, (memory.Array[bool]{}); !built.sharing.TracksMatches {
		return nil
	}
	if err := table.matched.Extend(s.mem, table.rows.Rows); err != nil {
		return err
	}
	if words := earlier[MatchedPart{s.Node.ID, wholeTable}]; words != nil {
		for row := range table.matched.Items {
			table.matched.Items[row] = words[row/64]>>(row%64)&1 != 0
		}
	}
	return nil
}
