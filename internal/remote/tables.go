package remote

import (
	"cmp"
	"context"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
)

// emptyTables returns a list with room for each of the job's tables at its id.
func (j *jobRecord) emptyTables() []*arrowio.Table {
	size := 0
	for id := range j.Tables {
		size = max(size, id+1)
	}
	return make([]*arrowio.Table, size)
}

func scannedBy(nodes []plan.Node) (tables []int) {
	for _, n := range nodes {
		if scan, ok := n.(*plan.Scan); ok {
			tables = append(tables, scan.Table.ID)
		}
	}
	return tables
}

// openFiles returns the tables that some nodes scan, by id. Those that were uploaded cannot be read until openUploads.
func (q *served) openFiles(ctx context.Context, nodes []plan.Node) (_ []*arrowio.Table, err error) {
	tables := q.job.emptyTables()
	for _, id := range scannedBy(nodes) {
		record := q.job.Tables[id]
		if record.Files == nil {
			tables[id] = &arrowio.Table{Source: &uploaded{parts: record.Parts}}
		} else if tables[id], err = q.tables.get(ctx, id, func() (*arrowio.Table, error) { return q.openTable(ctx, record) }); err != nil {
			return nil, err
		}
	}
	return tables, nil
}

func (q *served) openTable(ctx context.Context, record tableRecord) (*arrowio.Table, error) {
	// A table keeps the context that it was opened under, and outlasts this call.
	var changes storage.Changes
	tableCtx, cancel := context.WithCancel(changes.Watch(q.ctx))
	keep, w := context.AfterFunc(ctx, cancel), q.w
	table, err := record.Files.Open(tableCtx, record.Parts, arrowio.Resources{
		Threads: w.budget.Threads, Memory: q.memory, LimitBytes: w.budget.PoolBytes, TempFile: q.temporaries.Create, TempDirs: q.temporaries.Dirs,
		Store: w.allowance.From(record.Files.Dir, q.temporaries.Create),
	})
	if !keep() {
		return nil, ctx.Err()
	}
	return table, cmp.Or(changes.Err(), err)
}

// openUploads gives env the tables that some nodes scan and that were uploaded.
func (q *served) openUploads(env *exec.Env, nodes []plan.Node) error {
	for _, id := range scannedBy(nodes) {
		if record := q.job.Tables[id]; record.Files == nil && env.Shuffle(record.Rows.ID) == nil {
			rows, err := env.OpenSealed(exec.Sealed{Node: record.Rows}, stored(record.Segments))
			if err != nil {
				return err
			}
			env.Tables[id] = &arrowio.Table{Source: &uploaded{record.Parts, rows}}
		}
	}
	return nil
}
