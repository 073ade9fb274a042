package remote

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/profile"
	"github.com/shufsql/shufsql/sqltest"
)

// skipIfShort spares the race detector, under which these tests take minutes.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("it runs thousands of tasks")
	}
}

func TestSQLFiles(t *testing.T) {
	skipIfShort(t)
	paths, _ := filepath.Glob("../../testdata/sql/*.slt")
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, nil, 256*mib)
			c.options.Allow = append(c.options.Allow, os.TempDir())
			c.restart()
			sqltest.Run(t, path, sqltest.Options{Dirs: []string{"../../testdata/demo"}, Engine: shufsql.Options{Cluster: &Client{c.store, c}}})
		})
	}
}

// skewTables are small relatives of the benchmark's. A quotient by a uniform number is Zipfian.
var skewTables = map[string]string{
	"events": `SELECT i AS event_id, 60000 // (1 + i * 7919 % 60013) * 7 + i % 3 AS user_id, CASE WHEN i % 5 >= 3 THEN i * 31 % 50021 END AS referrer_id,
		CASE WHEN i % 2 = 0 THEN 0 ELSE i * 17 % 4001 END::INT AS tenant_id, i * 104729 % 70001 AS session_id, 'C' || 200 // (1 + i % 199) AS country,
		'https://shop.example/' || (40000 // (1 + i * 613 % 40009) * 50 + i % 50) AS url, (i * 37 % 100000 * 0.01)::DECIMAL(12, 2) AS amount,
		TIMESTAMP '2026-01-01' + to_days((i % 365)::INT) AS ts FROM range(120000) t(i)`,
	"users":   `SELECT i AS user_id, 'segment-' || i % 50 AS segment, i * 7919 % 99991 || '@mail.example' AS email, (15 + i % 80)::INT AS age FROM range(60000) t(i)`,
	"orders":  `SELECT i AS order_id, CASE WHEN i % 10 < 3 THEN 7 ELSE i * 31 % 120011 END AS user_id, (i * 41 % 500000 * 0.01)::DECIMAL(12, 2) AS total FROM range(60000) t(i)`,
	"devices": `SELECT CASE WHEN i % 10 < 7 THEN 0 ELSE i END AS session_id, md5(i::VARCHAR) AS fingerprint FROM range(60000) t(i)`,
	"follows": `SELECT 500 // (1 + i * 7919 % 503) AS src, 500 // (1 + i * 613 % 509) AS dst, (i * 37 % 1000)::INT AS weight FROM range(2000) t(i)`,
}

// writeSkewTables returns their folder.
func writeSkewTables(t *testing.T) string {
	dir, local := t.TempDir(), localEngine(t)
	for name, sql := range skewTables {
		_, err := local.Exec(t.Context(), fmt.Sprintf("COPY (%s) TO '%s/%s.parquet' (ROW_GROUP_SIZE 8192)", sql, dir, name))
		must(t, err)
	}
	return dir
}

// expectSame checks a query's rows, in order, against those of one machine.
func expectSame(t *testing.T, e, local *shufsql.Engine, sql string) *shufsql.Profile {
	t.Helper()
	want, _ := rowsOf(t, local, sql)
	got, p := rowsOf(t, e, sql)
	if diff := arrowtest.Diff(got, want); diff != "" {
		t.Errorf("%s: %s", sql, diff)
	}
	return p
}

func TestSkewSuite(t *testing.T) {
	skipIfShort(t)
	suite, err := os.ReadFile("../../bench/internal/workload/skew/queries.sql")
	must(t, err)
	dir, local := writeSkewTables(t), localEngine(t)
	must(t, local.RegisterDir(dir))
	for _, run := range []struct {
		name       string
		limitBytes int64
		twice      bool
		settings   []string
		applies    string
	}{
		{"default", 256 * mib, false, nil, "broadcast"},
		{"least memory", 16 * mib, false, nil, "coalesce"},
		{"every attempt twice", 64 * mib, true, []string{"aqe_broadcast_enabled=false"}, "salt"},
		{"forced split and salt", 64 * mib, true, []string{"aqe_force_split=true", "exchange_compression=zstd"}, "split"},
	} {
		t.Run(run.name, func(t *testing.T) {
			t.Parallel()
			c := newCluster(t, nil, run.limitBytes)
			c.options.Allow, c.twice = []string{dir}, run.twice
			c.restart()
			e, applied := c.engine(t, run.settings...), false
			must(t, e.RegisterDir(dir))
			for _, sql := range strings.SplitAfter(strings.TrimSpace(string(suite)), ";\n") {
				for _, stage := range expectSame(t, e, local, sql).Stages {
					applied = applied || slices.ContainsFunc(stage.Decisions, func(d profile.Decision) bool { return d.Applied && d.Rule == run.applies })
				}
			}
			if !applied {
				t.Errorf("no query applied the rule %s", run.applies)
			}
		})
	}
}

// Each of these has matches, rounds or a limit that several workers' tasks must agree on.
var sharedStateQueries = []string{
	`SELECT count(*), count(a), count(b), sum(b) FROM range(300000) l(a) FULL JOIN (SELECT i * 7 + 200000 FROM range(30000) t(i)) r(b) ON a = b`,
	`SELECT count(*), count(a), count(b), count(c) FROM range(200000) l(a) RIGHT JOIN (SELECT 'k' || i * 3 % 250000 FROM range(50000, 90000) t(i)) m(b) ON 'k' || a = b
		FULL JOIN (SELECT i * 11 FROM range(20000) t(i)) r(c) ON a = c`,
	`SELECT count(*), sum(b) FROM (SELECT i % 5000 * 100 FROM range(10000) t(i)) r(b) WHERE b NOT IN (SELECT a * 3 FROM range(200000) l(a))`,
	`SELECT count(*), count(a), sum(b) FROM range(100000) l(a) RIGHT JOIN (SELECT i * 50 FROM range(3000) t(i)) r(b) ON a BETWEEN b AND b + 2`,
	`WITH RECURSIVE r(n) AS (SELECT i FROM range(40000) t(i) UNION SELECT n * 2 FROM r WHERE n < 200000) SELECT count(*), sum(n) FROM r`,
	`SELECT i FROM range(400000) t(i) WHERE i % 50000 = 7 LIMIT 4 OFFSET 2`,
	`SELECT sum(i), count(*) FROM (SELECT i FROM range(400000) t(i) WHERE i % 3 = 0 LIMIT 70000 OFFSET 20000)`,
	`SELECT i FROM range(1000000000000000) t(i) LIMIT 3`,
	`SELECT (CASE WHEN i < 150000 THEN i::VARCHAR ELSE 'x' END)::INT FROM range(400000) t(i) WHERE i % 20000 = 0 LIMIT 6`,
	`SELECT i * 7919 % 100003 AS k FROM range(100000) t(i) ORDER BY k DESC`,
	`SELECT i % 2 AS g, median(i * 7919 % 300007), quantile_disc(i, 0.9) FROM range(300000) t(i) GROUP BY g ORDER BY g`,
}

func TestWorkersShareNothingButTheStore(t *testing.T) {
	t.Parallel()
	c, local := newCluster(t, nil, 32*mib), localEngine(t)
	c.twice, c.committed = true, func(string, int, Step) { c.restart() }
	for _, e := range []*shufsql.Engine{c.engine(t), c.engine(t, "aqe_force_split=true")} {
		for _, sql := range sharedStateQueries {
			expectSame(t, e, local, sql)
		}
	}
}

func TestSharedRowsAreEncodedOnce(t *testing.T) {
	sql := "WITH t0 AS MATERIALIZED (SELECT 1 AS n)"
	const levels = 24
	for i := range levels {
		sql += fmt.Sprintf(", t%d AS MATERIALIZED (SELECT a.n + b.n AS n FROM t%d a, t%[2]d b)", i+1, i)
	}
	if rows, _ := rowsOf(t, newCluster(t, nil, 64*mib).engine(t), fmt.Sprint(sql, " FROM t", levels)); !slices.Equal(rows, []string{fmt.Sprint(1 << levels)}) {
		t.Errorf("got %v", rows)
	}
}
