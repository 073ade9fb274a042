package aqe

import (
	"slices"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
)

// FilterBytes returns the size of a Bloom filter: one that passes about 1% of the keys that the build side lacks, if memory allows.
func FilterBytes(build exchange.Stats, heldBytes int64, s Settings) int64 {
	return min(2*build.DistinctKeys, s.shareable(heldBytes)/2)
}

// leastFilterBytes returns the size of one that passes about a tenth of them.
func leastFilterBytes(build exchange.Stats) int64 { return 5 * build.DistinctKeys / 8 }

// IsExact decides whether a filter has a bit for each value in the keys' range, given the size of that, if it is possible.
// It may be the larger, since it needs no hashing, passes no wrong key, and can stand in for a table's directory.
func IsExact(exactBytes, bloomBytes int64, s Settings) bool {
	return exactBytes > 0 && exactBytes <= bloomBytes+min(s.TaskBytes/32, 1<<20+2*bloomBytes)
}

// MayRank reports whether a shared table can probably find its rows by an exact filter, which needs keys that never repeat.
func MayRank(exactBytes int64, build exchange.Stats, s Settings) bool {
	keyedRows := float64(build.Rows - build.NullKeyRows)
	return IsExact(exactBytes, FilterBytes(build, 0, s), s) && len(build.HotKeys) == 0 && float64(build.DistinctKeys) > 0.88*keyedRows
}

// RuntimeFilter decides whether the build side's keys filter the scan that the probe side's keys come from.
func RuntimeFilter(j *plan.Join, build exchange.Stats, heldBytes int64, s Settings) Decision {
	scanRows, allowed, least := filteredRows(j), FilterBytes(build, heldBytes, s), leastFilterBytes(build)
	switch {
	case !s.Allows(RuntimeFilterRule):
		return RuntimeFilterRule.disabled()
	case j.Kind.LeftLeftover() == plan.UnmatchedRows:
		return RuntimeFilterRule.decide(false, "this %s join keeps the probe rows that have no match", j.Kind)
	case len(j.Keys) == 0 || scanRows == 0:
		return RuntimeFilterRule.decide(false, "the probe side's keys are not columns of one scan")
	case allowed < least:
		return RuntimeFilterRule.decide(false, "a filter would take at least %s, and memory allows %s", bytesOf(least), bytesOf(allowed))
	}
	// Dropping a wide row saves more.
	rowsPerKey := 3.0
	if probe, ok := j.Left.(*plan.Exchange); ok && probe.RowBytes >= bytesPerRow {
		rowsPerKey = 1.5
	}
	return RuntimeFilterRule.decide(float64(scanRows) >= rowsPerKey*float64(build.DistinctKeys),
		"the build side has about %s keys, and the scan has %s rows; a filter needs %v rows a key to pay",
		countOf(build.DistinctKeys), countOf(scanRows), rowsPerKey)
}

// filteredRows returns the rows of the scans that a filter of the build side's keys would test.
func filteredRows(j *plan.Join) (rows int64) {
	keys, _ := j.KeyColumns()
	AtKeySource(j.Left, keys, func(scan plan.Scan, _ []plan.Column) *plan.Scan {
		rows += scan.Table.Rows
		return &scan
	})
	return rows
}

// UnfilteredPartitions returns the build partitions whose every key a Bloom filter passes, so that they need not be read
// to make it. A hot key can put most of the rows in a partition that only a small share of the probe rows hash to.
func UnfilteredPartitions(j *plan.Join, build Measured) (partitions []int) {
	// Shuffling and probing with a row costs about as much as reading this many.
	const readsPerProbeRow = 16
	most := max(readsPerProbeRow*filteredRows(j)/int64(build.Keyed), minTaskRows)
	for i, size := range build.Partitions[:build.Keyed] {
		if size.Rows > most {
			partitions = append(partitions, i)
		}
	}
	return partitions
}

// ProbeFirst decides whether the probe side runs first, to filter the build side. The planner builds the
// smaller side where it can, so this serves semi and anti joins with conditions, which cannot be swapped.
func ProbeFirst(j *plan.Join, probe, build *plan.Exchange, s Settings) bool {
	return s.Allows(RuntimeFilterRule) && !j.CanSwap() && len(j.Keys) > 0 && !j.NullAware && 8*probe.Rows < build.Rows && build.Rows > 4*minTaskRows
}

// FilterOutcome reports what a stage's scans gained from their filters.
func FilterOutcome(scannedRows, testedRows, droppedRows int64) Decision {
	return RuntimeFilterRule.decide(droppedRows > 0, "of %s rows scanned, %s tests were made and dropped %s; a filter rests while it drops under a third",
		countOf(scannedRows), countOf(testedRows), countOf(droppedRows))
}

// AtKeySource returns n with a change to the scan that the key columns come from, if dropping that scan's
// rows can only drop rows of n that have the same keys, or add rows whose keys are NULL.
func AtKeySource(n plan.Node, keys []plan.Column, change func(plan.Scan, []plan.Column) *plan.Scan) plan.Node {
	switch n := n.(type) {
	case *plan.Scan:
		return change(*n, keys)
	case *plan.Project:
		below := make([]plan.Column, len(keys))
		for i, at := range plan.Positions(n.Output, keys) {
			e := n.Exprs[at].Bare()
			if e.Op != plan.ColumnRef {
				return n
			}
			below[i] = plan.Inputs(e)[0]
		}
		keys = below
	case *plan.Filter, *plan.Join, *plan.Exchange, *plan.Union:
	case *plan.Aggregate:
		if slices.Contains(plan.Positions(n.Keys, keys), -1) {
			return n
		}
	default:
		return n
	}
	return plan.MapInputs(n, func(input plan.Node) plan.Node {
		if slices.Contains(plan.Positions(input.Columns(), keys), -1) {
			return input
		}
		return AtKeySource(input, keys, change)
	})
}
