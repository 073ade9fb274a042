package sched

import (
	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/exec"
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

// ThreadsFor returns how many of a process's threads may run some nodes at once. One that scans holds a whole page of each
// column, and some writers make them huge.
func ThreadsFor(nodes []plan.Node, env *exec.Env, threads int, poolBytes int64) int {
	return int(min(int64(threads), max(poolBytes/2/(pageBytes(nodes, env)+1), 1)))
}

func pageBytes(nodes []plan.Node, env *exec.Env) (total int64) {
	for _, n := range nodes {
		if scan, ok := n.(*plan.Scan); ok {
			total += env.Tables[scan.Table.ID].ScanBytes(scan)
		}
	}
	return total
}
