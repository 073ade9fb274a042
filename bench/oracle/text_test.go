package oracle

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/bench/internal/duck"
)

// Files of several parts that DuckDB writes must read as DuckDB reads them: types, values and order.
func TestTextFilesThatDuckDBWrites(t *testing.T) {
	const flat = `SELECT i AS id, nullif(i % 7, 3) - 3 AS small, (hash(i) >> 1)::BIGINT AS large, sin(i) * 10 ** (i % 40 - 20) AS wave,
		(i / 8)::DECIMAL(12,3) AS price, i % 3 = 0 AS flag, DATE '1960-01-01' + (i * 5)::INTEGER AS day,
		TIMESTAMP '2024-01-01' + to_microseconds(i * 1234567891) AS moment, TIME '00:00:00' + to_milliseconds(i * 9001) AS clock,
		['plain', ' padded ', 'a,b;c', 'say "hi"', e'two\nlines', e'tab\t', 'back\slash', 'Zoë 😀', NULL][i % 9 + 1] AS note
		FROM range(6000) t(i)`
	const nested = `SELECT id, {'day': day, 'inner': {'note': note, 'waves': [wave, NULL]}} AS item,
		CASE WHEN flag THEN [{'n': small}, NULL] WHEN small > 0 THEN [] END AS list FROM (` + flat + `)`
	db := openDuckDB(t)
	for _, c := range []struct{ file, rows, options string }{
		{"plain.csv", flat, "FORMAT csv"},
		{"quoted.csv", flat, "FORMAT csv, FORCE_QUOTE *, DELIMITER ';'"},
		{"headless.csv.gz", flat, "FORMAT csv, HEADER false"},
		{"tabs.tsv.zst", flat, "FORMAT csv, DELIMITER '\t'"},
		{"lines.jsonl", flat, "FORMAT json"},
		{"array.json.gz", flat, "FORMAT json, ARRAY true"},
		{"nested.jsonl", nested, "FORMAT json"},
	} {
		t.Run(c.file, func(t *testing.T) {
			path := duck.Quote(filepath.Join(t.TempDir(), c.file))
			must(t, db.Exec("COPY ("+c.rows+") TO "+path+" ("+c.options+")"))
			want, err := db.Query("FROM " + path)
			must(t, err)
			got, err := ask(t.Context(), shufsql.Options{AllowAnyPath: true, MemoryLimit: 64 << 20}, "", "FROM "+path)
			must(t, err)
			if strings.Contains(c.file, ".json") {
				// DuckDB takes integers of both signs for HUGEINT, and timestamps with and without a fraction for text.
				for i, name := range want.Types {
					want.Types[i] = strings.ReplaceAll(name, "HUGEINT", "BIGINT")
					if want.Names[i] == "moment" {
						want.Types[i] = "TIMESTAMP"
					}
				}
			}
			must(t, diff(got, want))
		})
	}
}
