package shufsql_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"go.uber.org/goleak"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/internal/arrowtest"
)

func TestManySkewQueriesAtOnce(t *testing.T) {
	dir, plain := t.TempDir(), open(t, 1024*mib)
	for name, sql := range skewTables {
		writeParquet(t, filepath.Join(dir, name+".parquet"), plain.start(sql), 16_000)
	}
	must(t, plain.RegisterDir(dir))
	var answers [][]string
	for _, sql := range skewQueries {
		rows, _ := plain.run(sql)
		answers = append(answers, rows)
	}
	h := open(t, 32*mib)
	must(t, h.RegisterDir(dir))
	var queries sync.WaitGroup
	for i := range 16 {
		sql, want := skewQueries[i%len(answers)], answers[i%len(answers)]
		result := h.start(sql)
		queries.Go(func() {
			got, err := readRows(result)
			if diff := arrowtest.Diff(got, want); err != nil || diff != "" {
				t.Errorf("%s: %s: %v", sql, diff, err)
			}
		})
	}
	queries.Wait()
	h.checkIdle()
}

// These take memory outside their stages' workers.
func TestManyGreedyStatementsAtOnce(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.csv")
	must(t, os.WriteFile(path, bytes.Repeat([]byte("1234567,some text to make a line\n"), 70_000), 0o600))
	for name, sql := range map[string]string{
		"survey":    "SELECT count(*) FROM text",
		"insertion": "INSERT INTO numbers FROM range(130000)",
		"recursion": "WITH RECURSIVE r(n) AS (FROM range(50000) UNION ALL SELECT n + 50000 FROM r WHERE n < 50000) SELECT max(n) FROM r",
	} {
		t.Run(name, func(t *testing.T) {
			h := open(t, 32*mib)
			must(t, h.Register("text", path))
			_, err := h.Exec(t.Context(), "CREATE TABLE numbers (n BIGINT)")
			must(t, err)
			var statements sync.WaitGroup
			for range 24 {
				statements.Go(func() {
					if _, err := h.Exec(t.Context(), sql); err != nil {
						t.Error(err)
					}
				})
			}
			statements.Wait()
		})
	}
}

// The function keeps the first query's memory in use until the second has been refused its own.
func TestQueryShortOfMemoryStartsAgain(t *testing.T) {
	h := open(t, 32*mib)
	holding, release := make(chan struct{}), make(chan struct{})
	var attempts atomic.Int64
	must(t, h.RegisterVolatileFunc("hold", func(s string) int {
		close(holding)
		<-release
		return len(s)
	}))
	const long = "repeat(i::TEXT, 14000000)"
	first := h.start("SELECT hold(" + long + ") FROM range(1) t(i)")
	<-holding
	must(t, h.RegisterVolatileFunc("attempt", func() (int, error) {
		if attempts.Add(1) == 1 {
			return 0, nil
		}
		close(release)
		_, err := readRows(first)
		return 0, err
	}))
	h.expect("SELECT length("+long+") FROM (SELECT attempt() AS i)", "14000000")
	if attempts.Load() != 2 {
		t.Errorf("it took %d attempts", attempts.Load())
	}
}

// Each sort stops in its last stage, where all of them together would hold several times the limit.
func TestStalledReadersHoldNobodyUp(t *testing.T) {
	const rows, readers = 100_000, 10
	h := open(t, 32*mib)
	var results []*shufsql.Result
	for range readers {
		result := h.start(fmt.Sprintf("SELECT i, [i] AS list, i::VARCHAR AS text FROM range(%d) t(i) ORDER BY i DESC", rows))
		if !result.Next() {
			t.Fatal(result.Err())
		}
		results = append(results, result)
	}
	for _, result := range results[1:] {
		want := int64(rows - 1)
		for more := true; more; more = result.Next() {
			batch := result.RecordBatch()
			for row, got := range batch.Column(0).(*array.Int64).Int64Values() {
				if text := batch.Column(2).(*array.String).Value(row); got != want || row == 0 && text != spell(int(want)) {
					t.Fatalf("got %d and %q, want %d", got, text, want)
				}
				want--
			}
		}
		if result.Err() != nil || want != -1 {
			t.Fatalf("%d rows are missing: %v", want+1, result.Err())
		}
	}
	must(t, results[0].Close())
	h.checkIdle()
}

func TestEndlessQueriesHoldNobodyUp(t *testing.T) {
	h := open(t, 64*mib)
	for _, sql := range []string{"FROM range(1000000000000000)", "SELECT sum(hash(i)) FROM range(1000000000000000) t(i)", longResult} {
		defer h.start(sql).Release()
		got, err := readRows(h.start("SELECT count(DISTINCT i) FROM range(200000) t(i)"))
		if diff := arrowtest.Diff(got, []string{"200000"}); err != nil || diff != "" {
			t.Errorf("beside %s: %s: %v", sql, diff, err)
		}
	}
}

func TestMemoryIsFlatOverManySmallQueries(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs 10,000 queries")
	}
	defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
	h := open(t, 64*mib)
	heapAfter := func(queries int) int64 {
		for i := range queries {
			sql := fmt.Sprintf("SELECT %d", i)
			if i%100 == 0 {
				sql = fmt.Sprintf("SELECT {'f%d': count(*)} FROM users GROUP BY user_id %% 3", i+queries)
			}
			if _, err := h.Exec(t.Context(), sql); err != nil {
				t.Fatal(err)
			}
		}
		runtime.GC()
		runtime.GC() // which empties the sync.Pools
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	if before, after := heapAfter(200), heapAfter(10_000); after-before > 200<<10 {
		t.Errorf("the heap grew from %d to %d bytes", before, after)
	}
	h.checkIdle()
}
