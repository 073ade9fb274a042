package shufsql_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shufsql/shufsql/profile"
)

// TestInputsLargerThanMemory takes the paths that only a shortage of memory leads to.
func TestInputsLargerThanMemory(t *testing.T) {
	const (
		padded = "i::VARCHAR || '..................................................' AS pad"
		// These hold for every row, which the planner cannot know.
		allRows = "i // 10000000 = 0 AND i // 20000000 = 0 AND i // 30000000 = 0"
	)
	for _, c := range []struct {
		name, settings, sql, want string
		applies, why              string
	}{
		{
			name: "groups outgrow one partition's table", settings: "exchange_partitions=1",
			sql:  "SELECT count(*), sum(k), min(n), max(n), sum(total) FROM (SELECT i % 400000 AS k, count(*) AS n, sum(i) AS total FROM range(800000) t(i) GROUP BY k)",
			want: "400000 79999800000 2 2 319999600000",
		},
		{
			name: "a hot group's distinct strings",
			sql:  "SELECT i % 1, count(DISTINCT pad) FROM (SELECT i, " + padded + " FROM range(400000) t(i)) GROUP BY 1",
			want: "0 400000", applies: "salt", why: "DISTINCT",
		},
		{
			name: "a hot group's quantiles",
			sql:  "SELECT i % 1, median(i), quantile_disc(i, 0.25) FROM range(600000) t(i) GROUP BY 1",
			want: "0 299999.5 149999", applies: "salt", why: "cut by its values",
		},
		{
			name: "a hot group's quantiles, sorted by one task", settings: "aqe_salt_enabled=false",
			sql:  "SELECT i % 1, median(i), quantile_disc(i, 0.25) FROM range(600000) t(i) GROUP BY 1",
			want: "0 299999.5 149999",
		},
		{
			name: "a build side far above its estimate",
			sql: "SELECT count(*), sum(length(pad || j::VARCHAR)) - 2 * sum(length(j::VARCHAR)) FROM range(400000) a(j) " +
				"JOIN (SELECT i, " + padded + " FROM range(300000) t(i) WHERE " + allRows + ") b ON j = i",
			want: "300000 15000000", applies: "split", why: "more hash bits",
		},
		{
			name: "a probe side far below its estimate",
			sql: "SELECT count(*), count(i), sum(j) FROM (SELECT j FROM range(9000000) a(j) WHERE j % 10000 < 1) " +
				"FULL JOIN range(250000) b(i) ON j = i",
			want: "250875 250000 4045500000", applies: "broadcast", why: "swapped",
		},
		{
			name: "one build key larger than memory", settings: "aqe_broadcast_enabled=false",
			sql: "SELECT count(*), count(j), count(pad), max(length(pad || j::VARCHAR)) FROM range(900000) a(j) " +
				"FULL JOIN (SELECT i, CASE WHEN i < 300000 THEN 0 ELSE -i END AS k, " + padded + " FROM range(330000) t(i)) b ON j = k AND (i + j) % 2 = 0",
			want: "1229999 1049999 330000 57", applies: "salt", why: "build chunks",
		},
		{
			name: "one build key larger than memory, without adaptivity", settings: "aqe_enabled=false",
			sql: "SELECT count(*), sum(j) FROM range(900000) a(j) " +
				"ANTI JOIN (SELECT i % 1 + 5 AS k, " + padded + " FROM range(300000) t(i)) b ON j = k AND pad LIKE '29999' || j::VARCHAR || '.%'",
			want: "899999 404999549995",
		},
	} {
		for _, limit := range []int64{16, 32} {
			t.Run(fmt.Sprintf("%s/%dMiB", c.name, limit), func(t *testing.T) {
				p := open(t, limit*mib, strings.Fields(c.settings)...).expect(c.sql, c.want)
				if c.applies != "" && limit == 16 {
					expectDecision(t, p, profile.Decision{Rule: c.applies, Applied: true, Why: c.why})
				}
			})
		}
	}
}

// Ranges hold equal bytes, so where most bytes are in a few long rows, a range of the short ones has
// more rows than a task can sort, and is cut again.
func TestSortsOfShortAndLongRows(t *testing.T) {
	const rows, longRows = 300_000, 3000
	padding := strings.Repeat("x", 20_000)
	for name, isLong := range map[string]string{"scattered": "i % 100 = 0", "adjacent": fmt.Sprint("i < ", longRows)} {
		t.Run(name, func(t *testing.T) {
			// The short rows sort first.
			from := fmt.Sprintf("(SELECT CASE WHEN %s THEN 'x' || i::VARCHAR || '%s' ELSE (100000 + i)::VARCHAR END AS s FROM range(%d) t(i))", isLong, padding, rows)
			var want []string
			for i := range rows {
				if name == "scattered" && i%100 != 0 || name == "adjacent" && i >= longRows {
					want = append(want, spell(100_000+i))
				}
			}
			want = append(want, slices.Repeat([]string{"long"}, longRows)...)
			h := open(t, 16*mib)
			if p := h.expect("SELECT CASE WHEN s >= 'x' THEN 'long' ELSE s END FROM "+from+" ORDER BY s", want...); p.SpillBytes == 0 {
				t.Error("nothing was spilled")
			}
			h.expect("SELECT quantile_disc(s, 0.1), median(s), quantile_disc(s, 0.9) FROM "+from,
				want[rows/10-1]+" "+want[rows/2-1]+" "+want[rows*9/10-1])
		})
	}
}
