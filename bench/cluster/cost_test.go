//go:build integration && linux

package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

// usage is what a worker holds.
type usage struct{ residentMiB, goroutines, files, sockets float64 }

func (p *process) usage() usage {
	u := usage{residentMiB: p.metric("process_resident_memory_bytes") / (1 << 20), goroutines: p.metric("go_goroutines")}
	descriptors, err := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.command.Process.Pid))
	must(p.t, err)
	for _, descriptor := range descriptors {
		if target, err := os.Readlink(descriptor); strings.HasPrefix(target, "socket:") {
			u.sockets++
		} else if err == nil {
			u.files++
		}
	}
	return u
}

func TestAWorkerStaysFlatOver200Queries(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes minutes")
	}
	f := newFarm(t)
	f.dismiss(syscall.SIGTERM)
	worker, jobs := f.hire(1)[0], suite(t, "skew")
	var early usage
	for i := 1; i <= 200; i++ {
		client, _ := f.query(t, jobs[i%len(jobs)], "--set", "parallelism=4")
		if client.expect(0, ""); i%50 != 0 {
			continue
		}
		now := worker.usage()
		if t.Logf("after %d queries: %+v", i, now); i == 50 {
			early = now
		}
		if now.residentMiB > 1.25*early.residentMiB || now.goroutines > early.goroutines+20 || now.files > early.files+4 || now.sockets > early.sockets+8 {
			t.Errorf("that has grown from %+v", early)
		}
	}
}

// BenchmarkWorkers times one query on one worker and on two, each of one thread, with the store in a folder.
func BenchmarkWorkers(b *testing.B) {
	j := skewJob(b, "agg_uniform")
	j.SQL = `SELECT count(*) AS sessions, sum(n) AS events, max(digest) AS digest FROM (
		SELECT session_id, copy, count(*) AS n, max(md5(url || copy)) AS digest
		FROM events, range(8) AS copies(copy) GROUP BY ALL)`
	for workers := 1; workers <= 2; workers++ {
		b.Run(fmt.Sprint(workers), func(b *testing.B) { measure(b, j, workers) })
	}
}

// BenchmarkCosts gives what a sizing needs: the work and the traffic of TPC-H, and the overhead of steps and tasks.
func BenchmarkCosts(b *testing.B) {
	b.Run("tpch", func(b *testing.B) {
		jobs := suite(b, "tpch")
		all := jobs[0]
		for _, j := range jobs[1:] {
			all.SQL += ";\n" + j.SQL
		}
		measure(b, all, 1)
	})
	j := skewJob(b, "agg_uniform")
	j.SQL = "SELECT 1"
	b.Run("empty", func(b *testing.B) { measure(b, j, 1) })
	j.SQL = "SELECT max(n) FROM (SELECT count(*) AS n FROM range(100000) t(i) GROUP BY i)"
	b.Run("tasks", func(b *testing.B) {
		measure(b, j, 2, "--set", "exchange_partitions=2048", "--set", "parallelism=2048", "--set", "aqe_coalesce_enabled=false")
	})
}

func measure(b *testing.B, j job, workers int, flags ...string) {
	f := newEmptyFarm(b)
	f.hire(workers)
	for b.Loop() {
		client, _ := f.query(b, j, append(flags, "--worker-timeout", time.Minute.String())...)
		client.expect(0, "")
	}
	for unit, metric := range map[string]string{
		"cpu-s/op": "process_cpu_seconds_total", "task-s/op": `shufsql_activity_seconds_sum{activity="task"`,
		"tasks/op": `shufsql_activity_seconds_count{activity="task"`, "steps/op": `shufsql_activity_seconds_count{activity="advance"`,
		"reads/op": "shufsql_store_reads_total", "writes/op": "shufsql_store_writes_total", "written-B/op": "shufsql_store_written_bytes_total",
	} {
		b.ReportMetric(f.total(metric)/float64(b.N), unit)
	}
}
