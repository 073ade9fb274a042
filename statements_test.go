package shufsql_test

import (
	stdsql "database/sql"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/internal/arrowtest"
)

func (h *harness) exec(sql string, args ...any) int64 {
	h.t.Helper()
	rows, err := h.Exec(h.t.Context(), sql, args...)
	if err != nil {
		h.t.Fatalf("%s: %v", sql, err)
	}
	return rows
}

func (h *harness) refuses(want, sql string, args ...any) {
	h.t.Helper()
	if _, err := h.Exec(h.t.Context(), sql, args...); err == nil || !strings.Contains(err.Error(), want) {
		h.t.Errorf("%s: the error is %v, want %q", sql, err, want)
	}
}

// sees is expect for an engine that holds tables.
func (h *harness) sees(result *shufsql.Result, want ...string) {
	h.t.Helper()
	got, err := readRows(result)
	if diff := arrowtest.Diff(got, want); err != nil || diff != "" {
		h.t.Errorf("%s: %v", diff, err)
	}
}

const wideRows = "SELECT range AS n, range || '" + "0123456789012345678901234567890123456789012345678901234567890123456789" + "' AS s FROM range(250000)"

func TestTemporaryTableSpillsAndLeavesNothing(t *testing.T) {
	h := open(t, 16*mib)
	if rows := h.exec("CREATE TABLE t AS " + wideRows); rows != 250_000 || len(h.spillFiles()) == 0 {
		t.Errorf("%d rows were inserted, with the spill files %v", rows, h.spillFiles())
	}
	h.sees(h.start("SELECT count(DISTINCT s), sum(n) FROM t"), "250000 31249875000")
	must(t, h.Close())
	h.checkIdle()
}

func TestFailedInsertAddsNothing(t *testing.T) {
	h := open(t, 64*mib)
	h.exec("CREATE TABLE t (n BIGINT NOT NULL, s VARCHAR)")
	h.refuses("NOT NULL", "INSERT INTO t SELECT nullif(n, 100000), s FROM ("+wideRows+")")
	h.expect("SELECT count(*) FROM t", "0")
}

func TestQueryKeepsItsSnapshot(t *testing.T) {
	h := open(t, 32*mib)
	h.exec("CREATE TABLE t AS FROM range(400000); INSERT INTO t VALUES (1)")
	result, rows := h.start("FROM t"), int64(0)
	h.exec("INSERT INTO t VALUES (2); INSERT INTO t FROM t; DROP TABLE t; CREATE TABLE t (other DATE)")
	for result.Next() {
		rows += result.RecordBatch().NumRows()
	}
	if must(t, result.Err()); rows != 400_001 {
		t.Errorf("the query saw %d rows", rows)
	}
	h.checkIdle()
}

func TestOneRowInsertsArePacked(t *testing.T) {
	h := open(t, 32*mib)
	h.exec("CREATE TABLE t (writer INT, n INT, s VARCHAR)")
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for n := range 500 {
				if _, err := h.Exec(t.Context(), "INSERT INTO t VALUES (?, ?, ?)", writer, n, fmt.Sprint("row ", n)); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	h.sees(h.start("SELECT count(*), sum(n), count(DISTINCT s), count(DISTINCT writer) FROM t"), "2000 499000 500 4")
	if held := h.PoolBytes(); held == 0 || held > 64<<10 {
		t.Errorf("2,000 short rows take %d bytes of the pool", held)
	}
}

func TestDefinitionsAndRegisteredTables(t *testing.T) {
	h := open(t, 32*mib)
	h.refuses("already exists", "CREATE TABLE users (a INT)")
	h.refuses("was registered", "DROP TABLE users")
	h.refuses("was registered", "INSERT INTO users DEFAULT VALUES")
	h.expect("CREATE TEMP VIEW users AS FROM users WHERE user_id < 7; SELECT count(*) FROM users", "7")
	h.expect("SHOW TABLES", "events", "users")
	h.expect("DROP VIEW users; SELECT count(*) FROM users", "2000")
}

func TestParameters(t *testing.T) {
	h := open(t, 32*mib)
	seven, none := 7, (*string)(nil)
	for _, c := range []struct {
		sql  string
		args []any
		want string
	}{
		{"SELECT ?, ?, ?, ?, ?, ?", []any{nil, true, int8(-1), uint64(1 << 63), float32(0.1), []byte{0}}, `NULL true -1 9223372036854775808 0.1 \x00`},
		{"SELECT $2, $1, $2", []any{&seven, none}, "NULL 7 NULL"},
		{"SELECT $Text, $n", []any{shufsql.Named("n", stdsql.NullInt64{Int64: 3, Valid: true}), shufsql.Named("text", "'; --")}, "'; -- 3"},
		{"SELECT ?, ?", []any{time.Unix(1, 0), 90 * time.Second}, "1970-01-01 00:00:01+00 00:01:30"},
		{"SELECT ?", []any{[]any{nil, "a"}}, "[NULL, a]"},
		{"SELECT DATE '2020-01-01' + ? > ?", []any{1, "2020-01-01"}, "true"},
		{"WITH w AS (FROM range(?)) FROM w LIMIT ? OFFSET ?", []any{9, 1, "5"}, "5"},
	} {
		result, err := h.Query(t.Context(), c.sql, c.args...)
		must(t, err)
		h.sees(result, c.want)
	}
	h.refuses("column 11: no value is given for the parameter $2", "SELECT ?, ?", 1)
	h.refuses("a value is given for $2", "SELECT ?", 1, 2)
	h.refuses("two values", "SELECT ?", 1, shufsql.Named("1", 2))
	h.refuses("cannot convert", "SELECT ?", struct{}{})
	h.refuses("not UTF-8", "SELECT ?", "\xff")
	h.refuses("both BIGINT and VARCHAR", "SELECT ?", []any{1, "a"})
}

func TestResetRestoresTheOptions(t *testing.T) {
	h := open(t, 32*mib, "batch_rows=5")
	for script, want := range map[string]int64{"SET batch_rows = 2": 2, "SET batch_rows = 2; RESET batch_rows": 5} {
		result := h.start(script + "; FROM range(100)")
		if !result.Next() || result.RecordBatch().NumRows() != want {
			t.Errorf("%s: the first batch is %v, want %d rows", script, result.RecordBatch(), want)
		}
		must(t, result.Close())
	}
}
