package shufsql_test

import (
	"path/filepath"
	"testing"

	"github.com/shufsql/shufsql"
)

func TestProgressOfARunningQuery(t *testing.T) {
	h := open(t, 32*mib, "exchange_force_spill=true", "aqe_broadcast_enabled=false")
	var monitor shufsql.Monitor
	result, err := h.Query(monitor.Watch(t.Context()), longResult)
	must(t, err)
	if !result.Next() {
		t.Fatal(result.Err())
	}
	if p := monitor.Progress(); p.Stage != 3 || p.TasksDone >= p.Tasks || p.RowsRead != 200_000 || p.SpilledBytes == 0 || p.Done || monitor.Profile() != nil {
		t.Errorf("in the stage after two shuffles, the progress is %+v", p)
	}
	must(t, result.Close())
	if p := monitor.Progress(); !p.Done || monitor.Profile() != result.Profile() {
		t.Errorf("at the end, the progress is %+v and the profile %v", p, monitor.Profile())
	}
}

func TestProgressOfOtherStatements(t *testing.T) {
	engine, err := shufsql.Open(shufsql.Options{MemoryLimit: 16 * mib, SpillDirs: []string{t.TempDir()}, AllowWrites: true})
	must(t, err)
	defer func() { must(t, engine.Close()) }()
	const rows = "SELECT i % 2 AS part, repeat('x', 200) || i AS pad FROM range(70000) t(i)"
	for _, sql := range []string{
		"COPY (" + rows + ") TO '" + filepath.Join(t.TempDir(), "out") + "' (FORMAT arrow, PARTITION_BY part)",
		"CREATE TABLE t AS " + rows,
	} {
		var monitor shufsql.Monitor
		_, err := engine.Exec(monitor.Watch(t.Context()), sql)
		must(t, err)
		if p := monitor.Progress(); p.Stage != 1 || p.TasksDone != p.Tasks || p.RowsRead != 70_000 || p.SpilledBytes == 0 || !p.Done {
			t.Errorf("%s: the progress is %+v", sql, p)
		}
	}
}
