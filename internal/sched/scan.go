package sched

import (
	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/planner/plan"
)

func (q *query) openScan(n *plan.Scan) *fragment {
	parts := q.env.Tables[n.Table.ID].Parts()
	rows := make([]int64, len(parts))
	for i, part := range parts {
		rows[i] = part.Rows
	}
	wave := aqe.PartTasks(rows, func(part int) bool { return parts[part].Estimated }, q.Adaptive)
	return &fragment{node: n, waves: []aqe.Wave{wave}}
}

// threadsFor returns how many workers may run a fragment. One that scans holds a whole page of each
// column, and some writers make them huge.
func (q *query) threadsFor(f *fragment) int {
	return int(min(int64(q.Threads), max(q.Adaptive.MemoryBytes/2/(q.pageBytes(f)+1), 1)))
}

func (q *query) pageBytes(f *fragment) (pageBytes int64) {
	for _, n := range plan.Streamed(f.node) {
		if scan, ok := n.(*plan.Scan); ok {
			pageBytes += q.env.Tables[scan.Table.ID].ScanBytes(scan)
		}
	}
	return pageBytes
}
