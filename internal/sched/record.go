package sched

import (
	"cmp"
	"slices"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
)

// describe starts a stage's part of the profile.
func (q *query) describe(id int, f *fragment) *profile.Stage {
	record := &profile.Stage{ID: id, Tasks: []profile.Task{}, Decisions: append([]aqe.Decision{}, f.decisions...)}
	q.chargeSpills()
	q.history.stages, q.history.latest = q.history.stages+1, record
	for _, n := range plan.Streamed(f.node) {
		q.recordInputs(record, n)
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
	for _, s := range f.reads {
		if _, isShared := q.history.builders[product{s.Node.ID, profile.Broadcast}]; !isShared {
			q.addInput(record, s.Node.ID, profile.Consulted)
		}
	}
	return record
}

// A product is an exchange's rows, in the form that some role needs.
type product struct {
	exchange int
	role     profile.Role
}

func (q *query) recordInputs(record *profile.Stage, n plan.Node) {
	switch n := n.(type) {
	case *plan.Shuffled:
		q.addInput(record, n.ID, profile.Streamed)
	case *plan.Scan:
		for _, filter := range n.KeyFilters {
			q.addInput(record, filter.ID, profile.Filter)
		}
	case *plan.Join:
		switch right := n.Right.(type) {
		case *plan.Shuffled:
			q.addInput(record, right.ID, profile.Built)
		case *plan.Broadcast:
			q.addInput(record, right.ID, profile.Broadcast)
		}
	case *plan.Build:
		role := profile.Broadcast
		if n.Filter {
			role = profile.Filter
		}
		q.history.builders[product{n.Input.ID, role}] = record.ID
	}
}

// addInput links a stage to the one that made what it reads, unless they are linked already.
func (q *query) addInput(record *profile.Stage, exchange int, role profile.Role) {
	input := profile.Input{Stage: cmp.Or(q.history.builders[product{exchange, role}], exchange), Role: role}
	for _, r := range q.recursions {
		// No stage writes the rows of all rounds.
		if r.all.Node.ID == exchange && r.last != nil {
			input.Stage = r.last.Node.ID
		}
	}
	if !slices.ContainsFunc(record.Inputs, func(known profile.Input) bool { return known.Stage == input.Stage }) {
		record.Inputs = append(record.Inputs, input)
	}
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
	if record.CombinedRows = sum.CombinerIn; sum.CombinerIn > 0 {
		record.Decisions = append(record.Decisions, aqe.Combine(sum.CombinerIn, sum.CombinerOut, sum.CombinerPassed, q.Adaptive))
	}
}

func (q *query) recordOutput(record *profile.Stage, s *exec.Shuffle) {
	const mostKeys, leastShare = 5, 100
	stats := s.Measured
	record.ShuffleRows, record.ShuffleBytes = stats.Rows, stats.Bytes
	if q.remote == nil {
		record.Phases.Partition = max(s.Costs().Partition-s.Stalled(), 0).Seconds()
	}
	if s.Node.Route == plan.ByRange || len(s.Node.Keys) > 0 {
		record.PartitionRows = make([]int64, len(stats.Partitions))
		for i, size := range stats.Partitions {
			record.PartitionRows[i] = size.Rows
		}
	}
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

type chargedCosts struct {
	exchange.Costs
	shuffle *exec.Shuffle // a recursion gives its id to another
}

// chargeSpills gives the latest stage the time that spilling has taken since it began, whoever wrote the rows.
func (q *query) chargeSpills() {
	h := q.history
	if h.latest == nil || q.remote != nil {
		return
	}
	phases := &h.latest.Phases
	for id := range q.writers {
		s, before := q.env.Shuffle(id), h.charged[id]
		if before.shuffle != s {
			before = chargedCosts{}
		}
		now := s.Costs()
		phases.Compress += (now.Compress - before.Compress).Seconds()
		phases.Write += (now.Write - before.Write).Seconds()
		h.charged[id] = chargedCosts{now, s}
	}
	stalled := q.env.Memory.Stalled()
	phases.Stall, h.stalled = max((stalled-h.stalled).Seconds()-phases.Compress-phases.Write, 0), stalled
}

// recordCosts waits for the end of the query, since an exchange may spill long after it was written.
// The spilled bytes count for the stage that wrote the rows.
func (q *query) recordCosts() {
	q.chargeSpills()
	for id, record := range q.writers {
		if q.remote != nil {
			break // its tasks reported their own
		}
		costs := q.env.Shuffle(id).Costs()
		record.SpillRows, record.SpillBytes = costs.SpilledRows, costs.SpilledBytes
	}
	p := q.profile
	p.SpillBytes, p.PeakMemoryBytes, p.Usage = q.env.Disk.WrittenBytes(), q.env.Memory.PeakBytes(), q.history.stop()
	p.Threads, p.PoolBytes, p.OmittedStages = q.Threads, q.Adaptive.MemoryBytes, q.history.stages-len(p.Stages)
	for _, record := range p.Stages {
		phases := &record.Phases
		for _, task := range record.Tasks {
			phases.Compute += task.Seconds
		}
		phases.Compute = max(phases.Compute-phases.Scan-phases.Partition-phases.Compress-phases.Write-phases.Stall-phases.Read-phases.Output, 0)
	}
}
