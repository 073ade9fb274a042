package aqe

import (
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
)

// Measured is an exchange that has been written.
type Measured struct {
	exchange.Stats
	// Keyed is the number of partitions, without the one for NULL keys.
	Keyed int
	// Boundaries returns the rows that cut a partition into at most n ranges of equal bytes.
	Boundaries func(partition, n int) []int64
	// Spell returns the value of a hot key.
	Spell func(hash uint64) string
}

// cut returns a partition as at most n spans, or as none if it is empty.
func (m Measured) cut(partition, n int) (spans []plan.Span) {
	switch {
	case m.Partitions[partition].Rows == 0:
		return nil
	case n <= 1:
		return []plan.Span{{First: partition, End: partition + 1}}
	}
	rows := m.Boundaries(partition, n)
	for i, end := range rows[1:] {
		spans = append(spans, plan.Span{First: partition, End: partition + 1, FirstRow: rows[i], EndRow: end})
	}
	return spans
}

// A JoinPlan is the tasks of a shuffled join.
type JoinPlan struct {
	Matches   Wave
	Leftovers Wave // runs after Matches
	// KeysTogether says that all the output for a key comes from one slice.
	KeysTogether bool
	Pairs        float64 // predicted
	Decisions    []Decision
}

// PlanJoin cuts a shuffled join into tasks of even predicted work, whose tables fit in memory.
//
// A partition that is too large becomes a grid: its build rows are cut into chunks, its probe rows into
// ranges, and each pair is a slice. A row's position is thus its salt, and no data moves.
// Chunks that memory needs are made even with the rules off.
func PlanJoin(j *plan.Join, probe, build Measured, s Settings) JoinPlan {
	loads, total := predict(j, probe, build)
	g := gridPlanner{
		join: j, probe: probe, build: build, settings: s, target: s.taskWork(total),
		matches: s.newPacker(total), leftovers: &packer{target: s.taskWork(total)},
	}
	var open exchange.Size
	var pairs float64
	for i, l := range loads {
		pairs += l.pairs
		if l.isPointless(j.Kind) {
			continue
		}
		whole := plan.Span{First: i, End: i + 1}
		if chunks, ranges := g.shape(l); chunks*ranges > 1 {
			g.addGrid(i, l, chunks, ranges)
		} else if last := g.matches.last(l.work(1, 1)); last != nil && extendsTo(last, i) && s.fitsCache(open.Plus(l.build)) {
			last.Source.End, last.Build.End, open = i+1, i+1, open.Plus(l.build)
			g.matches.open += l.work(1, 1)
		} else {
			g.matches.add(plan.Slice{Source: whole, Build: whole}, l.work(1, 1))
			open = l.build
		}
	}
	// Rows with NULL keys match nothing, so any task can emit any of them.
	for side, m := range []Measured{probe, build} {
		if len(m.Partitions) > m.Keyed {
			g.addLeftovers(m, m.Keyed, side == 1)
		}
	}
	return JoinPlan{
		Matches: g.matches.wave, Leftovers: g.leftovers.wave, KeysTogether: !g.scattered, Pairs: pairs,
		Decisions: []Decision{g.saltDecision(loads, total), g.splitDecision(loads, total), s.coalesced(len(loads), len(g.matches.wave), probe.Plus(build.Size))},
	}
}

// extendsTo reports whether a slice is whole partitions that end just before this one.
func extendsTo(slice *plan.Slice, partition int) bool {
	return slice.Build == plan.Span{First: slice.Build.First, End: partition} && slice.Source == slice.Build
}

type gridPlanner struct {
	join               *plan.Join
	probe, build       Measured
	settings           Settings
	target             float64
	matches, leftovers *packer
	scattered          bool
	salted, split      cuts
}

// cuts sums up the grids that one rule made.
type cuts struct {
	partitions, slices int
	worst              load
	chunks, ranges     int // of the worst
}

// shape returns the smallest grid whose cells are near the target and fit in memory.
func (g *gridPlanner) shape(l load) (chunks, ranges int) {
	s := g.settings
	chunks, ranges = int(tableBytes(l.build)/s.TaskBytes)+1, 1
	switch {
	case s.ForceSplit:
		chunks, ranges = max(chunks, 2), 2
	case s.Allows(l.rule()) && l.work(1, 1) > 1.5*g.target:
		for l.work(chunks, ranges) > g.target && chunks*ranges < 4*tasksPerSlot*s.Parallelism {
			// Each cell reads its share of both sides, so cut the one that weighs more.
			if buildCost*work(l.build)/float64(chunks) > work(l.probe)/float64(ranges) {
				chunks++
			} else {
				ranges++
			}
		}
	}
	return int(min(int64(chunks), max(l.build.Rows, 1))), int(min(int64(ranges), max(l.probe.Rows, 1)))
}

func (g *gridPlanner) addGrid(partition int, l load, chunks, ranges int) {
	whole := []plan.Span{{First: partition, End: partition + 1}}
	builds, probes := g.build.cut(partition, chunks), g.probe.cut(partition, ranges)
	if builds == nil {
		builds = whole
	}
	if probes == nil {
		probes = whole
	}
	for _, b := range builds {
		for _, p := range probes {
			slice := plan.Slice{Source: p, Build: b, SharedSource: len(builds) > 1, SharedBuild: len(probes) > 1}
			g.matches.add(slice, l.work(len(builds), len(probes)))
		}
	}
	if len(builds) > 1 && g.join.Kind.LeftLeftover() != plan.NoRows {
		g.addLeftovers(g.probe, partition, false)
	}
	if len(probes) > 1 && g.join.Kind.RightLeftover() != plan.NoRows {
		g.addLeftovers(g.build, partition, true)
	}
	g.scattered = true

	c := &g.split
	if l.rule() == SaltRule {
		c = &g.salted
	}
	if c.partitions, c.slices = c.partitions+1, c.slices+len(builds)*len(probes); l.work(1, 1) > c.worst.work(1, 1) {
		c.worst, c.chunks, c.ranges = l, len(builds), len(probes)
	}
}

func (g *gridPlanner) addLeftovers(m Measured, partition int, isBuild bool) {
	total := work(m.Partitions[partition])
	spans := m.cut(partition, int(total/g.target)+1)
	g.scattered = g.scattered || len(spans) > 1
	for _, span := range spans {
		slice := plan.Slice{Leftovers: g.join.ID, Source: span}
		if isBuild {
			slice.Source, slice.Build = plan.Span{}, span
		}
		g.leftovers.add(slice, total/float64(len(spans)))
	}
}

func (g *gridPlanner) splitDecision(loads []load, total float64) Decision {
	c := g.split
	if c.partitions > 0 {
		return SplitRule.decide(true, "%d partitions become %d slices; the largest, with %s build and %s probe rows and %.0f%% of the work, is cut %d by %d",
			c.partitions, c.slices, countOf(c.worst.build.Rows), countOf(c.worst.probe.Rows), percent(c.worst.work(1, 1), total), c.chunks, c.ranges)
	}
	if !g.settings.Allows(SplitRule) {
		return SplitRule.disabled()
	}
	var largest float64
	for _, l := range loads {
		if l.rule() == SplitRule {
			largest = max(largest, l.work(1, 1))
		}
	}
	return SplitRule.decide(false, "the largest partition without a hot key holds %.1f%% of the work, and a task may hold %.1f%%",
		percent(largest, total), min(percent(1.5*g.target, total), 100))
}
