package shufsql_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/internal/arrowtest"
)

// longResult has far more rows than can wait to be read, so it is still running after its first batch.
const longResult = "SELECT a.i, b.i FROM range(100000) a(i) JOIN range(100000) b(i) ON a.i % 100 = b.i % 100"

func TestStoppingLeavesNothingBehind(t *testing.T) {
	for _, c := range []struct {
		name string
		stop func(*harness, *shufsql.Result, context.CancelFunc) error
		want error
	}{
		{"cancel", func(_ *harness, _ *shufsql.Result, cancel context.CancelFunc) error { cancel(); return nil }, context.Canceled},
		{"close", func(_ *harness, r *shufsql.Result, _ context.CancelFunc) error { return r.Close() }, nil},
		{"release", func(_ *harness, r *shufsql.Result, _ context.CancelFunc) error { r.Release(); return nil }, nil},
		{"close the engine", func(h *harness, _ *shufsql.Result, _ context.CancelFunc) error { return h.Close() }, shufsql.ErrClosed},
	} {
		for _, midStream := range []bool{false, true} {
			t.Run(fmt.Sprintf("%s/mid-stream=%t", c.name, midStream), func(t *testing.T) {
				defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
				h := open(t, 32*mib, "exchange_force_spill=true", "aqe_broadcast_enabled=false")
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				result, err := h.Query(ctx, longResult)
				must(t, err)
				if midStream && (!result.Next() || len(h.spillFiles()) == 0) {
					t.Fatalf("the query is not running from spill files: %v", result.Err())
				}
				must(t, c.stop(h, result, cancel))
				if _, err := readRows(result); !errors.Is(err, c.want) {
					t.Errorf("the error is %v, want %v", err, c.want)
				}
				if result.Profile() == nil {
					t.Error("there is no profile")
				}
				must(t, result.Close())
				h.checkIdle()
			})
		}
	}
}

func TestFailuresLeaveNothingBehind(t *testing.T) {
	const failsLate = "(CASE WHEN i = 90000 THEN 'x' ELSE i::VARCHAR END)::INT"
	for _, c := range []struct{ name, sql, want string }{
		{"before an exchange", "SELECT " + failsLate + ", count(*) FROM range(100000) t(i) GROUP BY 1", `"x"`},
		{"after an exchange", "SELECT " + failsLate + " FROM (SELECT i FROM range(100000) t(i) GROUP BY i)", `"x"`},
		{"in a probe", "SELECT count(*) FROM range(100000) a(i) JOIN range(95000) b(j) ON i = j AND " + failsLate + " >= j", `"x"`},
		{"under a sort", "SELECT i FROM range(100000) t(i) ORDER BY " + failsLate, `"x"`},
		{"at the spill limit", "SET spill_max_bytes = '10KB'; SELECT DISTINCT i * 7919 FROM range(100000) t(i)", "spill_max_bytes"},
		{"at the memory limit", "SELECT max(s) FROM " + strings.Repeat("(SELECT s || s || s || s AS s FROM ", 3) +
			"(SELECT i::VARCHAR || '" + strings.Repeat("x", 300_000) + "' AS s FROM range(1) t(i)" + strings.Repeat(")", 4), shufsql.ErrMemoryLimit.Error()},
	} {
		t.Run(c.name, func(t *testing.T) {
			defer goleak.VerifyNone(t, goleak.IgnoreCurrent())
			h := open(t, 16*mib, "exchange_force_spill=true")
			result := h.start(c.sql)
			if _, err := readRows(result); err == nil || !strings.Contains(err.Error(), c.want) || result.Profile().Error != err.Error() {
				t.Errorf("the error is %v and the profile's is %q, want %q in both", err, result.Profile().Error, c.want)
			}
			h.checkIdle()
			h.expect("SET spill_max_bytes = '1GiB'; SELECT count(DISTINCT user_id) FROM users", "2000")
		})
	}
}

func TestUnusableSpillFolderIsNamed(t *testing.T) {
	h := open(t, 16*mib, "exchange_force_spill=true")
	must(t, os.Remove(h.spillDir))
	must(t, os.WriteFile(h.spillDir, nil, 0o600))
	if _, err := readRows(h.start("SELECT DISTINCT user_id FROM events")); err == nil || !strings.Contains(err.Error(), filepath.Base(h.spillDir)) {
		t.Errorf("the error is %v, want one that names %s", err, h.spillDir)
	}
	if held := h.PoolBytes(); held != 0 {
		t.Errorf("the pool still holds %d bytes", held)
	}
}

func TestLimitStopsItsInput(t *testing.T) {
	open(t, 32*mib).expect("SELECT i FROM range(1000000000000) t(i) LIMIT 2 OFFSET 1", "1", "2")
}

func TestBatchesOutliveTheEngine(t *testing.T) {
	h := open(t, 32*mib)
	result := h.start("SELECT 'name ' || i::VARCHAR FROM range(2) t(i) ORDER BY 1 DESC")
	if !result.Next() {
		t.Fatal(result.Err())
	}
	batch := result.RecordBatch()
	must(t, errors.Join(result.Close(), h.Close()))
	if diff := arrowtest.Diff(arrowtest.Rows(batch), []string{"'name 1'", "'name 0'"}); diff != "" {
		t.Error(diff)
	}
}

func TestConcurrentQueriesShareTheLimit(t *testing.T) {
	for _, limit := range []int64{16, 64} {
		t.Run(fmt.Sprint(limit, "MiB"), func(t *testing.T) {
			h := open(t, limit*mib)
			var queries sync.WaitGroup
			for i := range 8 {
				rows := 150_000 + i
				result := h.start(fmt.Sprintf("SELECT count(*), max(n) FROM (SELECT i::VARCHAR, count(*) AS n "+
					"FROM range(%d) a(i) JOIN range(200000) b(j) ON i = j GROUP BY 1)", rows))
				queries.Go(func() {
					got, err := readRows(result)
					if diff := arrowtest.Diff(got, []string{fmt.Sprint(rows, " 1")}); err != nil || diff != "" {
						t.Errorf("query %d: %s: %v", i, diff, err)
					}
				})
			}
			queries.Wait()
			h.checkIdle()
		})
	}
}
