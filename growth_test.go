package shufsql_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
)

// growingQueries have a table of $n rows, of which half have one key. No answer grows faster than that.
var growingQueries = []struct{ name, sql string }{
	{"aggregate", "SELECT count(*) FROM (SELECT s, count(*) FROM t GROUP BY s)"},
	{"distinct aggregate", "SELECT max(n) FROM (SELECT count(DISTINCT s) AS n FROM t GROUP BY k)"},
	{"quantile", "SELECT max(m) FROM (SELECT median(h) AS m FROM t GROUP BY k)"},
	{"ordered aggregate", "SELECT max(length(l)) FROM (SELECT list(i ORDER BY h) AS l FROM t GROUP BY i // 100)"},
	{"grouping sets", "SELECT count(*) FROM (SELECT count(*) FROM t GROUP BY ROLLUP (k, s))"},
	{"join", "SELECT count(a.s || b.s) FROM t a JOIN t b ON a.k = b.i"},
	{"full join", "SELECT count(a.s || b.s) FROM t a FULL JOIN t b ON a.k = b.i"},
	{"anti join", "SELECT count(s) FROM t WHERE i NOT IN (SELECT k FROM t)"},
	{"band join", "SELECT count(*) FROM t a JOIN (FROM t WHERE i % 10 = 0) b ON a.i BETWEEN b.i AND b.i + 2"},
	{"as-of join", "SELECT sum(b.i) FROM t a ASOF JOIN t b ON a.k = b.k AND a.h > b.h"},
	{"except", "SELECT count(*) FROM (SELECT k FROM t EXCEPT ALL SELECT i FROM t)"},
	{"sort", "FROM t ORDER BY k, s"},
	{"top n", "FROM t ORDER BY i DESC LIMIT 1000"},
	{"rank", "SELECT max(r) FROM (SELECT rank() OVER (PARTITION BY k ORDER BY s) AS r FROM t)"},
	{"sliding window", "SELECT max(m) FROM (SELECT min(h) OVER (PARTITION BY k ORDER BY i ROWS BETWEEN $n // 10 PRECEDING AND CURRENT ROW) AS m FROM t)"},
	{"recursion", "FROM (WITH RECURSIVE r(j) AS (FROM range(2000) UNION ALL SELECT j + 2000 FROM r WHERE j < $n) SELECT count(*) FROM r)"},
}

func growingSQL(sql string, rows int) string {
	const table = "WITH t AS NOT MATERIALIZED (SELECT i, i * (i % 2) AS k, hash(i) // 4 AS h, 'row ' || hash(i) AS s FROM range($n) r(i)) "
	return strings.ReplaceAll(table+sql, "$n", fmt.Sprint(rows))
}

// work returns the rows that a query's tasks took in, and the bytes that it spilled.
func work(tb testing.TB, engine *shufsql.Engine, sql string) (rows, spillBytes int64) {
	var monitor shufsql.Monitor
	if _, err := engine.Exec(monitor.Watch(tb.Context()), sql); err != nil {
		tb.Fatal(err)
	}
	for _, stage := range monitor.Profile().Stages {
		for _, task := range stage.Tasks {
			rows += task.RowsIn
		}
	}
	return rows, monitor.Profile().SpillBytes
}

// Every join is shuffled and every exchange spills, so that the bytes count all that is moved.
// The larger size may need one more pass.
func TestWorkGrowsWithTheInput(t *testing.T) {
	const rows, mostGrowth = 60_000, 20
	if testing.Short() {
		t.Skip("smaller inputs would fit one task")
	}
	for _, q := range growingQueries {
		h := open(t, 32*mib, "exchange_force_spill=true", "aqe_broadcast_enabled=false")
		fewRows, fewBytes := work(t, h.Engine, growingSQL(q.sql, rows))
		manyRows, manyBytes := work(t, h.Engine, growingSQL(q.sql, 10*rows))
		report := t.Logf
		if manyRows > mostGrowth*fewRows || manyBytes > mostGrowth*fewBytes {
			report = t.Errorf
		}
		report("%s: %.1f times the rows, and %.1f times the spill", q.name, float64(manyRows)/float64(fewRows), float64(manyBytes)/float64(fewBytes))
	}
}

func TestRecursionDoesNotReadEarlierRoundsAgain(t *testing.T) {
	const sql = "WITH RECURSIVE r(j) AS (FROM range(1000) UNION SELECT (j + 1000) % $n FROM r) SELECT count(*) FROM r"
	h := open(t, 64*mib)
	few, _ := work(t, h.Engine, strings.ReplaceAll(sql, "$n", "2000"))
	if many, _ := work(t, h.Engine, strings.ReplaceAll(sql, "$n", "18000")); many > 9*few {
		t.Errorf("2 rounds take in %d rows, and 18 take in %d", few, many)
	}
}

// The set of seen rows outgrows its share of memory, and a join takes over, in a round that meets old rows.
func TestRecursionOutgrowsItsSetOfRows(t *testing.T) {
	for _, seed := range []int{5000, 100_000} {
		open(t, 16*mib).expect(fmt.Sprintf("WITH RECURSIVE r(j) AS (FROM range(%d) UNION SELECT (j + step) %% 150000 FROM r, (VALUES (-1), (5000)) v(step) WHERE j > 0 OR step > 0) "+
			"SELECT count(*), sum(j) FROM r", seed), "150000 11249925000")
	}
}

// BenchmarkGrowth gives each operator's time and spill for a row, under one limit, at two sizes.
func BenchmarkGrowth(b *testing.B) {
	for _, q := range growingQueries {
		for _, rows := range []int{1_000_000, 10_000_000} {
			b.Run(fmt.Sprintf("%s/%d", q.name, rows), func(b *testing.B) {
				engine, err := shufsql.Open(shufsql.Options{MemoryLimit: 64 * mib, SpillDirs: []string{b.TempDir()}})
				if err != nil {
					b.Fatal(err)
				}
				var spillBytes int64
				for b.Loop() {
					_, spillBytes = work(b, engine, growingSQL(q.sql, rows))
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*rows), "ns/row")
				b.ReportMetric(float64(spillBytes)/float64(rows), "spilled-B/row")
				if err := engine.Close(); err != nil {
					b.Fatal(err)
				}
			})
		}
	}
}
