package sched

import (
	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
)

// describe starts a stage's part of the profile.
func describe(id int, f *fragment) *profile.Stage {
	record := &profile.Stage{ID: id, Tasks: []profile.Task{}, Decisions: append([]aqe.Decision{}, f.decisions...)}
	for _, n := range plan.Streamed(f.node) {
		text := n.String()
		switch n := n.(type) {
		case *plan.Scan:
			record.Tables = append(record.Tables, n.Table.Name)
		case *plan.Join:
			text += " [" + n.Right.String() + "]"
		case *plan.Exchange:
			text = "Exchange: " + text
			for _, key := range n.Keys {
				record.Keys = append(record.Keys, key.Name)
			}
			for _, key := range n.Order {
				record.Keys = append(record.Keys, key.String())
			}
		}
		record.Operators = append(record.Operators, text)
	}
	return record
}

func (q *query) recordCounters(record *profile.Stage, workers []exec.Counters) {
	var sum exec.Counters
	for _, c := range workers {
		sum.Add(c)
	}
	record.Phases.Scan, record.Phases.Read = sum.Scan.Seconds(), sum.Read.Seconds()
	if sum.FilterTested > 0 {
		record.Decisions = append(record.Decisions, aqe.FilterOutcome(sum.RowsIn, sum.FilterTested, sum.FilterDropped))
	}
	if sum.CombinerIn > 0 {
		record.Decisions = append(record.Decisions, aqe.Combine(sum.CombinerIn, sum.CombinerOut, sum.CombinerPassed, q.Adaptive))
	}
}

func (q *query) recordOutput(record *profile.Stage, s *exec.Shuffle) {
	const mostKeys, leastShare = 5, 100
	stats := s.Measured
	record.ShuffleRows, record.ShuffleBytes = stats.Rows, stats.Bytes
	for _, hot := range stats.HotKeys[:min(len(stats.HotKeys), mostKeys)] {
		// After a combiner, a key may come once from each worker without being hot.
		if hot.Rows*leastShare >= stats.Rows && hot.Rows > int64(q.Threads) {
			record.HotKeys = append(record.HotKeys, profile.HotKey{Value: q.spell(s, hot.Hash), Rows: hot.Rows})
		}
	}
}

// spell names a key in a message. If its rows cannot be read, the stage that needs them will say why.
func (q *query) spell(s *exec.Shuffle, hash uint64) string {
	value, err := q.env.SpellKey(s, hash)
	if err != nil {
		return "(unreadable)"
	}
	return value
}

// recordCosts waits for the end of the query, since an exchange may spill long after it was written.
// The spill counts for the stage that wrote the rows.
func (q *query) recordCosts() {
	for id, record := range q.writers {
		costs, phases := q.env.Shuffle(id).Costs(), &record.Phases
		record.SpillRows, record.SpillBytes = costs.SpilledRows, costs.SpilledBytes
		phases.Compress, phases.Write = costs.Compress.Seconds(), costs.Write.Seconds()
		phases.Partition = max(costs.Partition.Seconds()-phases.Compress-phases.Write, 0)
	}
	q.profile.SpillBytes = q.env.Disk.WrittenBytes()
	for _, record := range q.profile.Stages {
		phases := &record.Phases
		for _, task := range record.Tasks {
			phases.Compute += task.Seconds
		}
		phases.Compute = max(phases.Compute-phases.Scan-phases.Partition-phases.Compress-phases.Write-phases.Read, 0)
	}
}
