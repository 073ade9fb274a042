package sql

import (
	"strings"
	"testing"

	"github.com/sqlc-dev/darkwing/ast"
)

// Each query must lower to the tree that the default dialect makes of its twin.
func TestMySQLLowering(t *testing.T) {
	for mysql, twin := range map[string]string{
		"SELECT `a b`, `t`.`x``y` AS Status, \"it's\", 'a\\tb' AS 'c d'":                                                          "SELECT \"a b\", t.\"x`y\" AS Status, 'it''s', 'a\tb' AS \"c d\"",
		"SELECT -1, 1.50, 1e3, 9223372036854775808, NULL, TRUE FROM dual":                                                         "SELECT -1, 1.50, 1e3, 9223372036854775808, NULL, true",
		"SELECT DISTINCT *, t.* FROM t ORDER BY a DESC, 2 LIMIT 5, 10 # all":                                                      "SELECT DISTINCT *, t.* FROM t ORDER BY a DESC, 2 LIMIT 10 OFFSET 5",
		"SELECT a DIV 2, a MOD 2, a ^ b, -a * ~b, a <=> b, a <> b":                                                                "SELECT div(a, 2), a % 2, xor(a, b), (-a) * (~b), a IS NOT DISTINCT FROM b, a != b",
		"SELECT a && b && !c || d, a IS NOT NULL, a IS NOT TRUE":                                                                  "SELECT a AND b AND NOT c OR d, a IS NOT NULL, a IS NOT TRUE",
		"SELECT a LIKE 'b%', a LIKE 'b\\\\%', a NOT REGEXP 'b', a IN (1, 2)":                                                      `SELECT a LIKE 'b%', a LIKE 'b\%' ESCAPE '\', NOT regexp_matches(a, 'b'), a IN (1, 2)`,
		"SELECT CASE a WHEN 1 THEN 2 END, a NOT BETWEEN 1 AND 2, substr(a, 1)":                                                    "SELECT CASE a WHEN 1 THEN 2 END, a NOT BETWEEN 1 AND 2, substring(a, 1)",
		"SELECT CAST(a AS SIGNED), CONVERT(a, DECIMAL(5)), a + INTERVAL 1 DAY":                                                    "SELECT a::BIGINT, a::DECIMAL(5, 0), a + to_days(1::DOUBLE)",
		"SELECT DATE(a), count(DISTINCT a, b), group_concat(a, b)":                                                                "SELECT a::DATE, count(DISTINCT row(a, b)) FILTER (a IS NOT NULL AND b IS NOT NULL), string_agg(a::VARCHAR || b::VARCHAR, ',')",
		"SELECT a FROM t ORDER BY NULL LIMIT 1, 18446744073709551615":                                                             "SELECT a FROM t OFFSET 1",
		"SELECT DATE_SUB('2024-02-29', INTERVAL 1 YEAR)":                                                                          "SELECT '2024-02-29'::TIMESTAMP - to_years(1::DOUBLE)",
		"SELECT count(*), count(DISTINCT a), group_concat(a ORDER BY b SEPARATOR '''') FROM t WHERE a > 1 GROUP BY b, c HAVING d": "SELECT count(*), count(DISTINCT a), string_agg(a, '''' ORDER BY b) FROM t WHERE a > 1 GROUP BY b, c HAVING d",
		"SELECT 1 FROM a, b x JOIN c LEFT JOIN d USING (k) NATURAL RIGHT JOIN e JOIN (SELECT 1) AS anti ON p":                     "SELECT 1 FROM a, b x CROSS JOIN c LEFT JOIN d USING (k) NATURAL RIGHT JOIN e JOIN (SELECT 1) AS \"anti\" ON p",
		"(SELECT 1 LIMIT 1) UNION ALL SELECT (SELECT 2) WHERE EXISTS (SELECT 3) AND a NOT IN (SELECT 4) ORDER BY 1":               "(SELECT 1 LIMIT 1) UNION ALL SELECT (SELECT 2) WHERE EXISTS (SELECT 3) AND a NOT IN (SELECT 4) ORDER BY 1",
	} {
		if got, want := spelled(t, MySQL, mysql), spelled(t, DuckDB, twin); got != want {
			t.Errorf("%s\n got %s\nwant %s", mysql, got, want)
		}
	}
}

func spelled(t *testing.T, dialect Dialect, text string) string {
	t.Helper()
	statements, err := dialect.Parse(t.Context(), ";"+text+"\n;\n")
	if err != nil || len(statements) != 1 {
		t.Fatalf("%s: %d statements, and the error %v", text, len(statements), err)
	}
	return spellQuery(statements[0].tree.(*ast.SelectStatement).Node)
}

func TestMySQLErrors(t *testing.T) {
	const refused = "not supported in the mysql dialect; try the default dialect"
	checkErrors(t, MySQL, map[string]string{
		"SELECT 1;\nSELECT 'é', ^nope":            "nope",
		"SELECT a FROM (SELECT 1 a) t WHERE ^`b`": `"b"`,
		"SELECT 1 FROM ^missing":                  "missing",
		"SELECT 1 + ^frobnicate(2)":               "frobnicate is not supported",
		"SELECT sum(a) OVER ^() FROM t":           "the default dialect",
		"SELECT 1, ^'open":                        "syntax error",
		"SELECT 1 ^+":                             "syntax error",
		"^WITH w AS (SELECT 1) SELECT 1":          refused,
		"^CREATE VIEW v AS SELECT 1":              refused,
		"SELECT ^/*!*/ 1":                         refused,
		"SELECT 7 ^// 2":                          refused,
		"SELECT 1^--1":                            refused,
		"SELECT 1 FROM a ^ANTI JOIN b ON p":       refused,
		"SELECT 1 FROM a ^semi /**/ join b ON p":  refused,
		"SELECT 1 FROM a ^FULL JOIN b ON p":       refused,
		"SELECT 1 FROM a ^ASOF LEFT JOIN b ON p":  refused,
		"SELECT ^date '2020-01-01'":               refused,
		"SELECT ^TIMESTAMP '2020-01-01'":          refused,
		"SELECT ^N'a'":                            refused,
		"SELECT 'a' ^'b'":                         refused,
		`SELECT 'a' LIKE ^'\%'`:                   refused,
		"SELECT caf^é":                            "needs backticks",
		"SELECT ^@a":                              refused,
		"SELECT ^\x001":                           refused,
		"SELECT try_cast(^a AS b)":                refused,
		"SELECT 1 FROM ^t FOR UPDATE":             refused,
		"SELECT 1 FROM ^t USE INDEX (i)":          refused,
	})
}

func TestMySQLLimits(t *testing.T) {
	around := func(open, end string, depth int) string {
		return "SELECT " + strings.Repeat(open, depth) + "1" + strings.Repeat(end, depth)
	}
	for text, want := range map[string]string{
		around("(", ")", maxNesting-1):                          "",
		around("", " OR 1", 5000):                               "",
		around("(", ")", maxNesting):                            "nests deeper",
		around("(", ")", 4<<20):                                 "nests deeper",
		around("", "+1", 45_000):                                "depth",
		around("NOT ", "", 90_000):                              "depth",
		around("", ",1", maxTokens):                             "tokens",
		around("", " UNION SELECT 1", 2000):                     "depth",
		"SELECT 1 FROM t" + strings.Repeat(", t", 2000):         "depth",
		around("CASE ", " WHEN 1 THEN 1 WHEN 2 THEN 2 END", 60): "parts",
		around("", " DIV 1.5", 100):                             "parts",
	} {
		if err := bindAll(t, MySQL, text); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: the error is %v, want %q", text, err, want)
		}
	}
}
