package shufsql_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/shufsql/shufsql/profile"
)

// skewTables are small relatives of the benchmark's. A quotient by a uniform number is Zipfian.
var skewTables = map[string]string{
	"events": `SELECT i AS event_id, 40000 // (1 + i * 7919 % 40009) * 7 + i % 3 AS user_id,
		CASE WHEN i % 5 >= 3 THEN i * 31 % 50021 END AS referrer_id,
		CASE WHEN i % 2 = 0 THEN 0 ELSE i * 17 % 4001 END::INT AS tenant_id,
		i * 104729 % 70001 AS session_id,
		'https://shop.example/' || (40000 // (1 + i * 613 % 40009) * 50 + i % 50)::VARCHAR AS url,
		(i * 37 % 100000 * 0.01)::DECIMAL(12, 2) AS amount,
		TIMESTAMP '2026-01-01' + to_days((i % 365)::INT) AS ts FROM range(80000) t(i)`,
	"users": `SELECT i AS user_id, 'segment-' || (i % 50)::VARCHAR AS segment,
		(i * 7919 % 99991)::VARCHAR || '@mail.example' AS email, (15 + i % 80)::INT AS age FROM range(40000) t(i)`,
	"orders": `SELECT i AS order_id, CASE WHEN i % 10 < 3 THEN 0 ELSE i * 31 % 80021 END AS user_id,
		(i * 41 % 500000 * 0.01)::DECIMAL(12, 2) AS total FROM range(40000) t(i)`,
}

var skewQueries = []string{
	"SELECT user_id, count(*), sum(amount) AS total, max(ts) FROM events GROUP BY user_id ORDER BY total DESC, user_id LIMIT 20",
	"SELECT url, count(*) AS n, avg(amount) FROM events GROUP BY url ORDER BY n DESC, url LIMIT 20",
	"SELECT session_id, count(*), sum(amount) AS total FROM events GROUP BY session_id ORDER BY total DESC, session_id LIMIT 20",
	"SELECT tenant_id, count(DISTINCT session_id) AS n, count(DISTINCT user_id) FROM events GROUP BY tenant_id ORDER BY n DESC, tenant_id LIMIT 20",
	"SELECT segment, count(*), sum(amount * age) FROM events JOIN users USING (user_id) GROUP BY segment ORDER BY segment",
	"SELECT segment, count(*), max(email) FROM events LEFT JOIN users ON referrer_id = users.user_id GROUP BY segment ORDER BY segment",
	"SELECT segment, count(*), count(order_id), sum(total), min(email) FROM orders FULL JOIN users USING (user_id) GROUP BY segment ORDER BY segment",
	`SELECT segment, count(*), max(email) FROM (SELECT referrer_id FROM events WHERE (event_id * 31 + tenant_id) % 101 = 7) e
		JOIN users ON referrer_id = user_id GROUP BY segment ORDER BY segment`,
}

func TestSkewQueriesAgreeHoweverTheyRun(t *testing.T) {
	dir, plain := t.TempDir(), open(t, 1024*mib)
	for name, sql := range skewTables {
		writeParquet(t, filepath.Join(dir, name+".parquet"), plain.start(sql), 16_000)
	}
	must(t, plain.RegisterDir(dir))
	answers := map[string][]string{}
	for _, sql := range skewQueries {
		if answers[sql], _ = plain.run(sql); len(answers[sql]) < 20 {
			t.Fatalf("%s: only %d rows", sql, len(answers[sql]))
		}
	}
	for _, c := range []struct {
		name       string
		limitBytes int64
		settings   []string
		mustSpill  bool
	}{
		{"least memory", 16 * mib, nil, false},
		{"lz4", 64 * mib, []string{"exchange_force_spill=true", "exchange_compression=lz4"}, true},
		{"zstd", 64 * mib, []string{"exchange_force_spill=true", "exchange_compression=zstd"}, true},
		{"uncompressed", 64 * mib, []string{"exchange_force_spill=true", "exchange_compression=none"}, true},
		{"round trip", 64 * mib, []string{"task_round_trip=true"}, false},
		{"round trip of shuffled joins", 64 * mib, []string{"task_round_trip=true", "aqe_broadcast_enabled=false", "parallelism=64"}, false},
		{"adaptivity off", 32 * mib, []string{"aqe_enabled=false"}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			h := open(t, c.limitBytes, c.settings...)
			must(t, h.RegisterDir(dir))
			for _, sql := range skewQueries {
				if p := h.expect(sql, answers[sql]...); c.mustSpill && p.SpillBytes == 0 {
					t.Errorf("%s: nothing was spilled", sql)
				}
			}
		})
	}
}

// The hot key's partition holds most of the build side, and other keys too, which must still pass the filter.
func TestAFilterIsMadeWithoutReadingAHotPartition(t *testing.T) {
	h := open(t, 64*mib, "exchange_partitions=64", "aqe_broadcast_enabled=false")
	dir := t.TempDir()
	for name, rows := range map[string]string{
		"probe": "SELECT i * 1000003 AS k FROM range(400000) t(i)",
		"build": "SELECT CASE WHEN i < 30000 THEN i * 1000003 ELSE 0 END AS k FROM range(200000) t(i)",
	} {
		openWriter(t, 64*mib).exec("COPY (" + rows + ") TO '" + filepath.Join(dir, name+".parquet") + "'")
	}
	must(t, h.RegisterDir(dir))
	p := h.expect("SELECT count(*), count(DISTINCT k) FROM probe JOIN build USING (k)", "200000 30000")
	var read int64
	for _, stage := range p.Stages {
		for _, task := range stage.Tasks {
			if strings.Contains(strings.Join(stage.Operators, ""), "Build a filter") {
				read += task.RowsIn
			}
		}
	}
	if read < 29_000 || read >= 30_000 {
		t.Errorf("the filter was made from %d rows, want those of 63 partitions in 64", read)
	}
}

// At 16 bits a key, the filter would take more than an eighth of the memory.
func TestAFilterShrinksToFit(t *testing.T) {
	h := openWriter(t, 16*mib)
	h.exec("COPY (SELECT i * 1000003 AS k FROM range(4000000) t(i)) TO 'probe.parquet'")
	p := h.expect("SELECT count(*) FROM 'probe.parquet' JOIN (SELECT i * 3000009 AS k FROM range(1200000) t(i)) USING (k)", "1200000")
	expectDecision(t, p, profile.Decision{Rule: "runtime_filter", Applied: true, Why: "tests were made and dropped 2,"})
}
