package sched

import (
	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/planner/plan"
)

func (q *query) openScan(n *plan.Scan) *fragment {
	table := q.env.Tables[n.Table.ID]
	parts := make([]int64, table.Parts())
	for i := range parts {
		parts[i] = table.PartRows(i)
	}
	return &fragment{node: n, waves: []aqe.Wave{aqe.RowTasks(parts, true, q.Adaptive)}}
}

// threadsFor returns how many workers may run a fragment. One that scans holds a whole page of each
// column, and some writers make them huge.
func (q *query) threadsFor(f *fragment) int {
	scan, ok := plan.Source(f.node).(*plan.Scan)
	if !ok {
		return q.Threads
	}
	pageBytes := q.env.Tables[scan.Table.ID].PageBytes(scan.Fields)
	return int(min(int64(q.Threads), max(q.Adaptive.MemoryBytes/2/(pageBytes+1), 1)))
}
