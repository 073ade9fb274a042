package arrowio

import (
	"context"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
)

var testResources = Resources{Threads: 2, Memory: memory.Heap{}, LimitBytes: 256 << 20}

// OpenTable returns the table of all the files that some paths stand for.
func OpenTable(name string, paths []string) (*Table, error) {
	return openAll(name, plan.Files{Paths: paths}, testResources)
}

func openAll(name string, files plan.Files, resources Resources) (*Table, error) {
	set, err := OpenFiles(context.Background(), name, files, nil, resources)
	if err != nil {
		return nil, err
	}
	set.Need(nil)
	_, err = set.Settle(context.Background())
	return &set.Table, err
}

func (t *Table) PartRows(part int) int64 { return t.Parts()[part].Rows }

// PartStats returns what a Parquet table's footers say of a field in a part.
func (t *Table) PartStats(part, field int) plan.Stats {
	scan := &plan.Scan{Read: []plan.Column{{Type: t.Fields[field].Type}}, Fields: []int{field}}
	c := t.files.(*fileScanner).stored.scan(context.Background(), scan, memory.Heap{}).(*parquetCursor)
	defer c.Close()
	if err := c.Start(part, 0, t.PartRows(part)); err != nil {
		panic(err)
	}
	return c.groupStats(0)
}
