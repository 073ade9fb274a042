package shufsql_test

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/profile"
)

func TestSQLNamesFilesOnlyIfAllowed(t *testing.T) {
	closed := open(t, 32*mib)
	allowing, err := shufsql.Open(shufsql.Options{AllowAnyPath: true})
	must(t, err)
	defer func() { must(t, allowing.Close()) }()
	for _, from := range []string{
		"'testdata/demo/users.parquet'", `"testdata/demo/users.parquet"`, "read_parquet('testdata/demo/u*')",
		"read_parquet(['testdata/demo/users.parquet'])", "(SELECT * FROM 'testdata/demo/users.parquet')",
	} {
		sql := "SELECT count(*) FROM " + from
		if _, err := closed.Query(t.Context(), sql); err == nil || !strings.Contains(err.Error(), "AllowAnyPath") {
			t.Errorf("%s: the error is %v, want one that names the option", sql, err)
		}
		result, err := allowing.Query(t.Context(), sql)
		must(t, err)
		if rows, err := readRows(result); err != nil || arrowtest.Diff(rows, []string{"2000"}) != "" {
			t.Errorf("%s: got %v, %v", sql, rows, err)
		}
	}
}

func TestBadSettings(t *testing.T) {
	h := open(t, 32*mib)
	for _, c := range []struct{ key, value, want string }{
		{"aqe_sallt_enabled", "true", "aqe_salt_enabled"},
		{"aqe_enabled", "maybe", "true or false"},
		{"batch_rows", "2049", "up to 2048"},
		{"parallelism", "-1", "a whole number"},
		{"exchange_partitions", "1.5", "a whole number"},
		{"exchange_compression", "gzip", "lz4, zstd or none"},
		{"spill_max_bytes", "plenty", "a size"},
		{"hash_seed", "-1", "not negative"},
	} {
		_, fromSQL := h.Query(t.Context(), "SET "+c.key+" = '"+c.value+"'; SELECT 1")
		_, fromOptions := shufsql.Open(shufsql.Options{Settings: map[string]string{c.key: c.value}})
		for _, err := range []error{h.Set(c.key, c.value), fromSQL, fromOptions} {
			if !errors.Is(err, shufsql.ErrSetting) || !strings.Contains(err.Error(), c.want) {
				t.Errorf("%s=%s: the error is %v, want ErrSetting with %q", c.key, c.value, err, c.want)
			}
		}
	}
	for _, options := range []shufsql.Options{{MemoryLimit: 16*mib - 1}, {MemoryLimit: -1}, {Threads: -1}} {
		if _, err := shufsql.Open(options); !errors.Is(err, shufsql.ErrSetting) {
			t.Errorf("%+v: the error is %v, want ErrSetting", options, err)
		}
	}
}

func TestQueryErrors(t *testing.T) {
	h := open(t, 32*mib)
	must(t, h.Register("gone", filepath.Join(t.TempDir(), "gone.parquet")))
	for sql, want := range map[string]string{
		"":                       "no query",
		"SET aqe_enabled = true": "no query",
		"SELECT 1; SELECT 2":     "must be the last",
		"SELECT * FROM gone":     "gone.parquet",
		"SELECT * FROM nowhere":  "events, gone, users",
	} {
		if _, err := h.Query(t.Context(), sql); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: the error is %v, want %q", sql, err, want)
		}
	}
	h.checkIdle()
	must(t, h.Close())
	if _, err := h.Query(t.Context(), "SELECT 1"); !errors.Is(err, shufsql.ErrClosed) {
		t.Errorf("the error is %v, want ErrClosed", err)
	}
}

func TestScriptStopsAtItsFirstError(t *testing.T) {
	h := open(t, 32*mib)
	var got []string
	for result, err := range h.Run(t.Context(), "SELECT 1; SET batch_rows = 1; SELECT 2;\nSELECT nope; SELECT 3") {
		if located, ok := errors.AsType[*shufsql.SQLError](err); ok {
			got = append(got, "line "+spell(located.Line))
			continue
		}
		must(t, err)
		rows, err := readRows(result)
		must(t, err)
		got = append(got, rows...)
	}
	if diff := arrowtest.Diff(got, []string{"1", "2", "line 2"}); diff != "" {
		t.Error(diff)
	}
	for _, err := range h.Run(t.Context(), longResult+"; SELECT 2") {
		must(t, err)
		break
	}
	h.checkIdle()
}

func TestHints(t *testing.T) {
	h := open(t, 64*mib)
	for hint, want := range map[string]profile.Decision{
		"BROADCAST(u)":    {Rule: "broadcast", Applied: true, Why: "a hint asks for it"},
		"broadcast(E)":    {Rule: "broadcast", Applied: true, Why: "a hint asks for it"},
		"SHUFFLE_HASH(u)": {Rule: "broadcast", Why: "a hint asks for a shuffle"},
		"BROADCAST(x)":    {Rule: "hint", Why: "BROADCAST(x): it names no Parquet table"},
		"MERGE(u)":        {Rule: "hint", Why: "every join here is a hash join"},
		"REPARTITION(8)":  {Rule: "hint", Why: "exchange_partitions"},
		"REBALANCE":       {Rule: "hint", Why: "sized from measurements"},
	} {
		expectDecision(t, h.expect("SELECT /*+ "+hint+" */ count(*) FROM events e JOIN users u USING (user_id)", "20000"), want)
	}
}

func TestGroupByAJoinsKeyNeedsNoSecondShuffle(t *testing.T) {
	const sql = "SELECT a.user_id, count(*) FROM users a JOIN users b USING (user_id) GROUP BY 1"
	for setting, wantStages := range map[string]int{"aqe_broadcast_enabled=false": 3, "aqe_force_split=true": 4} {
		rows, p := open(t, 64*mib, setting).run(sql)
		if len(rows) != 2000 || len(p.Stages) != wantStages {
			t.Errorf("%s: %d groups in %d stages, want 2000 in %d", setting, len(rows), len(p.Stages), wantStages)
		}
	}
}

func TestAggregateBelowAManyToManyJoin(t *testing.T) {
	p := open(t, 64*mib).expect("SELECT count(*), sum(j), max(i) FROM range(200000) a(i) JOIN range(100000) b(j) ON i % 2 = j % 2",
		"10000000000 499995000000000 199999")
	expectDecision(t, p, profile.Decision{Rule: "combine", Applied: true, Why: "both sides are aggregated"})
}

func TestScansSkipRowGroups(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	h := open(t, 64*mib)
	writeParquet(t, path, h.start("SELECT i, (10000 + i)::VARCHAR AS s, CASE WHEN i >= 1000 THEN i END AS late FROM range(10000) t(i)"), 1000)
	must(t, h.Register("t", path))
	for _, c := range []struct {
		where, count string
		rowsIn       int64
	}{
		{"i = 4321", "1", 1000},
		{"i BETWEEN 1999 AND 2000", "2", 2000},
		{"i > 9999", "0", 0},
		{"i IN (5, 9500)", "2", 2000},
		{"i < 10 OR i > 9989", "20", 2000},
		{"s >= '19000'", "1000", 1000},
		{"late IS NULL", "1000", 1000},
		{"late IS NOT NULL", "9000", 9000},
		{"i % 1000 = 1", "10", 10_000},
		{"i IN (SELECT j FROM range(3000, 3010) keys(j))", "10", 1000},
	} {
		for pruning, want := range map[string]int64{"true": c.rowsIn, "false": 10_000} {
			must(t, h.Set("scan_pruning_enabled", pruning))
			var rowsIn int64
			for _, stage := range h.expect("SELECT count(*) FROM t WHERE "+c.where, c.count).Stages {
				for _, task := range stage.Tasks {
					rowsIn += task.RowsIn * int64(len(stage.Tables))
				}
			}
			if rowsIn != want {
				t.Errorf("%s, with pruning %s: %d rows were scanned, want %d", c.where, pruning, rowsIn, want)
			}
		}
	}
}
