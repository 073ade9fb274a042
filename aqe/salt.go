package aqe

import (
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
)

// A load is the predicted work of one partition of a join.
type load struct {
	probe, build exchange.Size
	pairs        float64

	hotWork float64 // the part due to hot keys
	hottest hotKey
}

type hotKey struct {
	hash                 uint64
	probeRows, buildRows int64 // zero on a side where it is not hot
	work                 float64
}

// The costs of building a row and of making a pair, against that of probing with a row.
const buildCost, pairCost = 1.5, 0.5

// work returns that of one cell of a grid.
func (l load) work(chunks, ranges int) float64 {
	c, r := float64(chunks), float64(ranges)
	return buildCost*work(l.build)/c + work(l.probe)/r + pairCost*l.pairs/(c*r)
}

// rule returns the rule that may cut the partition: salt if its hot keys are most of its work.
func (l load) rule() Rule {
	if 2*l.hotWork > l.work(1, 1) {
		return SaltRule
	}
	return SplitRule
}

func (l load) isPointless(kind plan.JoinKind) bool {
	keepsProbe := l.probe.Rows > 0 && kind.LeftLeftover() == plan.UnmatchedRows
	keepsBuild := l.build.Rows > 0 && kind.RightLeftover() == plan.UnmatchedRows
	return (l.probe.Rows == 0 || l.build.Rows == 0) && !keepsProbe && !keepsBuild
}

// coldRepeats returns how often a side holds a key that is not hot.
func coldRepeats(m exchange.Stats) float64 {
	rows := float64(m.Rows)
	for _, hot := range m.HotKeys {
		// With its margin of error, which would otherwise be charged to the other keys.
		rows -= 1.1 * float64(hot.Rows)
	}
	return max(rows/float64(max(m.DistinctKeys-int64(len(m.HotKeys)), 1)), 1)
}

// predict returns each partition's load, and the total work. A key that is hot on one side only
// is assumed to be on the other as often as any.
func predict(j *plan.Join, probe, build Measured) (loads []load, total float64) {
	var keys []hotKey
	positions := map[uint64]int{}
	for i, hot := range probe.HotKeys {
		keys, positions[hot.Hash] = append(keys, hotKey{hash: hot.Hash, probeRows: hot.Rows}), i
	}
	for _, hot := range build.HotKeys {
		if at, both := positions[hot.Hash]; both {
			keys[at].buildRows = hot.Rows
		} else {
			keys = append(keys, hotKey{hash: hot.Hash, buildRows: hot.Rows})
		}
	}
	probeRepeats, buildRepeats := coldRepeats(probe.Stats), coldRepeats(build.Stats)
	walksPairs := j.Kind.EmitsPairs() || len(j.Conditions) > 0
	loads = make([]load, build.Keyed)
	for i := range loads {
		l := load{probe: probe.Partitions[i], build: build.Partitions[i]}
		if l.pairs = float64(l.probe.Rows); walksPairs {
			l.pairs *= min(buildRepeats, float64(l.build.Rows))
		}
		loads[i] = l
	}
	for _, key := range keys {
		l := &loads[exchange.PartitionOf(key.hash, len(loads))]
		probeRows, buildRows := max(float64(key.probeRows), probeRepeats), max(float64(key.buildRows), buildRepeats)
		pairs := probeRows
		if walksPairs {
			pairs *= buildRows
			l.pairs += pairs - probeRows*buildRepeats
		}
		key.work = buildCost*buildRows*rowWork(l.build) + probeRows*rowWork(l.probe) + pairCost*pairs
		if l.hotWork += key.work; key.work > l.hottest.work {
			l.hottest = key
		}
	}
	for i := range loads {
		l := &loads[i]
		l.pairs = min(l.pairs, float64(l.probe.Rows)*float64(l.build.Rows))
		total += l.work(1, 1)
	}
	return loads, total
}

func rowWork(size exchange.Size) float64 { return work(size) / float64(max(size.Rows, 1)) }

func (g *gridPlanner) saltDecision(loads []load, total float64) Decision {
	if c := g.salted; c.partitions > 0 {
		key, holder := c.worst.hottest, g.probe
		if key.buildRows > key.probeRows {
			holder = g.build
		}
		value := holder.Spell(key.hash)
		decision := SaltRule.decide(g.settings.Allows(SaltRule),
			"key %s holds %.0f%% of %s probe rows and %.0f%% of %s build rows, and its partition makes about %s pairs; "+
				"it is cut into %d build chunks by %d probe ranges (%d hot partitions become %d slices)",
			value, min(percent(key.probeRows, g.probe.Rows), 100), countOf(g.probe.Rows),
			min(percent(key.buildRows, g.build.Rows), 100), countOf(g.build.Rows), countOf(c.worst.pairs), c.chunks, c.ranges, c.partitions, c.slices)
		decision.Key = value
		return decision
	}
	if !g.settings.Allows(SaltRule) {
		return SaltRule.disabled()
	}
	var hottest float64
	for _, l := range loads {
		hottest = max(hottest, l.hottest.work)
	}
	return SaltRule.decide(false, "the hottest key holds %.1f%% of the work, and a task may hold %.1f%%",
		min(percent(hottest, total), 100), min(percent(1.5*g.target, total), 100))
}

// SaltQuantiles reports how the ranges that quantiles are sorted in cut the largest group.
func SaltQuantiles(groupBounds, bounds int, s Settings) Decision {
	if !s.Allows(SaltRule) {
		return SaltRule.disabled()
	}
	return SaltRule.decide(groupBounds > 1, "the largest group is cut by its values into %d of the %d ranges", groupBounds+1, bounds+1)
}
