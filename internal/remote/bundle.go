package remote

import (
	"slices"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/planner/plan"
)

const (
	// Starting a task and reading its segments cost tens of milliseconds, so a slot gets more than one only if each has this many rows.
	leastTaskRows = 1 << 20
	tasksPerSlot  = 4
	// mostTaskRows bounds the work that is lost with a worker.
	mostTaskRows = 16 << 20
)

// bundle joins neighbours among tasks that were cut for goroutines into tasks for a cluster.
func (r *replay) bundle(fragment plan.Node, wave aqe.Wave) (tasks [][]plan.Slice) {
	if r.q.job.Adaptive.ForceSplit {
		wave = slices.Collect(slices.Chunk(slices.Concat(wave...), 1))
	}
	var rows, total float64
	weights := make([]float64, len(wave))
	for i, task := range wave {
		for _, slice := range task {
			weights[i] += float64(r.rowsIn(fragment, slice))
		}
		rows += weights[i]
	}
	for i, task := range wave {
		// A shuffled join's tasks were filled to an even predicted work, which their rows do not show.
		if weights[i]++; !task[0].Build.IsEmpty() {
			weights[i] = rows/float64(len(wave)) + 1
		}
		total += weights[i]
	}
	slots := int64(r.slots())
	count := max(slots, min(int64(rows/leastTaskRows)/slots, tasksPerSlot)*slots, int64(rows/mostTaskRows))
	if count >= int64(len(wave)) {
		return wave
	}
	// Each goes to the share of the work that its middle falls in.
	passed, open := 0.0, int64(-1)
	for i, task := range wave {
		if share := int64((passed + weights[i]/2) / total * float64(count)); share > open {
			tasks, open = append(tasks, nil), share
		}
		tasks[len(tasks)-1], passed = append(tasks[len(tasks)-1], task...), passed+weights[i]
	}
	return tasks
}

func (r *replay) rowsIn(fragment plan.Node, slice plan.Slice) (rows int64) {
	for _, read := range slice.Reads(fragment) {
		rows += r.env.Shuffle(read.Exchange).RowsIn(read.Span)
	}
	path := slice.Path(fragment)
	if scan, ok := path[len(path)-1].(*plan.Scan); ok && slice.Leftovers == 0 && slice.Source.EndRow == 0 {
		return r.q.job.Tables[scan.Table.ID].Parts[slice.Source.First].Rows
	}
	return max(rows, slice.Source.EndRow-slice.Source.FirstRow)
}
