package cli

import (
	"os"
	"strings"
	"testing"
)

// Each query has a secret in some other place: its keys, its literals, a name, a hint, a path or its error.
func TestRedactionLeavesNoValue(t *testing.T) {
	t.Chdir(t.TempDir())
	succeed(t, "query", `COPY (SELECT CASE WHEN range % 4 > 0 THEN 'secret' ELSE 'k' || range END AS k, range AS "o'clock" FROM range(60000)) TO 'secret.parquet'`)
	for _, c := range []struct{ sql, keeps string }{
		{`SELECT count(*) FROM t a JOIN (SELECT DISTINCT k FROM t) b USING (k)`, "key #1 holds"},
		{`SELECT k, sum("o'clock") OVER (PARTITION BY k ORDER BY "o'clock") FROM t`, "Hot keys of k"},
		{`SELECT "o'clock" + 987654321, 'secret' FROM t WHERE "o'clock" > 5 AND k <> 'secret' ORDER BY 2, 1`, "Scan t"},
		{`SELECT k || 'secret' AS "secret!", count(*) FROM t GROUP BY 1`, "Combine"},
		{`SELECT /*+ BROADCAST(secret), SECRET(1) */ count(*) FROM t a JOIN t b ON a."o'clock" = b."o'clock" AND a.k || b.k <> 'secret'`, "it names no"},
		{`SELECT k::INT FROM 'secret.parquet' WHERE k < 'secreu' AND k > 'm'`, "did not finish"},
		{`COPY (FROM t LIMIT 1 OFFSET 1) TO 'secrets' (FORMAT csv, PARTITION_BY k, OVERWRITE)`, "Write"},
		{`SELECT secret`, "did not finish"},
	} {
		for _, redact := range []bool{false, true} {
			args := []string{"query", "-t", "t=secret.parquet", "--set", "aqe_broadcast_enabled=false", "--set", "parallelism=16", "--report", "r.html", "--profile", "p.json", c.sql}
			if redact {
				args = append(args, "--redact")
			}
			invoke(t.Context(), "", args...)
			for _, path := range []string{"r.html", "p.json"} {
				text := read(t, path)
				if leaks := strings.Contains(strings.ToLower(text), "secre") || strings.Contains(text, "+ 987654321"); leaks == redact {
					t.Errorf("%s: with redact %v, %s has the secret: %v", c.sql, redact, path, leaks)
				}
				if redact && path == "r.html" && !strings.Contains(text, c.keeps) {
					t.Errorf("%s: the report lost %q", c.sql, c.keeps)
				}
				if err := os.Remove(path); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
}
