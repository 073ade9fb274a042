package sql

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/shufsql/shufsql/planner/plan"
)

type noTables struct{}

func (noTables) Named(string) (*plan.Table, error)   { return nil, nil }
func (noTables) Names() []string                     { return nil }
func (noTables) Files([]string) (*plan.Table, error) { return nil, errors.New("no such file") }

func bindAll(t *testing.T, dialect Dialect, text string) error {
	statements, err := dialect.Parse(t.Context(), text)
	for i := 0; i < len(statements) && err == nil; i++ {
		_, err = statements[i].Bind(noTables{})
	}
	return err
}

func TestErrorPositions(t *testing.T) {
	checkErrors(t, DuckDB, map[string]string{
		"SELECT 1 FROM ^WHERE":                                    "syntax error",
		"SELECT (1 ^+\n\n":                                        "syntax error",
		"SELECT 1,\n  ^'open":                                     "unterminated",
		"SELECT 1;\r\nSELECT ^nope":                               "nope",
		"SELECT 'héllo→', /* é */ ^nope":                          "nope",
		"SELECT 1\nFROM ^missing":                                 "missing",
		"SELECT 1 FROM ^'a.parquet'":                              "no such file",
		"SELECT 1 + ^frobnicate(2)":                               "frobnicate is not supported",
		"SELECT ^i FROM range(1) a(i), range(1) b(i)":             "ambiguous",
		"SELECT count(*),\n\t^i FROM range(1) t(i)":               "GROUP BY",
		"SELECT i FROM range(1) t(i) WHERE ^sum(i) > 0":           "WHERE",
		"SELECT i FROM range(1) t(i) ORDER BY ^2":                 "ORDER BY",
		"SELECT quantile_disc(i, ^1.5) FROM range(1) t(i)":        "between 0 and 1",
		"WITH w AS (SELECT ^nope)\nSELECT * FROM w":               "nope",
		"SELECT 1 FROM range(1) t(i) WHERE i IN (\nSELECT ^nope)": "nope",
		"SELECT 1; -- a comment\n  ^DELETE FROM t":                "DELETE statement is not supported",
	})
}

func TestAdvice(t *testing.T) {
	const two = "SELECT * FROM range(1) a(i) "
	checkErrors(t, DuckDB, map[string]string{
		"SELECT ^cuont FROM range(1) t(count)":                       `did you mean "count"?`,
		"SELECT ^price FROM (SELECT 1 AS l_price, 2 AS prize_money)": `did you mean "l_price"?`,
		"SELECT ^nope FROM range(1) t(i)":                            "the columns are i",
		"SELECT ^ordrs.i FROM range(1) orders(i)":                    `did you mean "orders"?`,
		"SELECT ^date_trnuc('day', now())":                           `not supported; did you mean "date_trunc"?`,
		"WITH r AS (SELECT 1 UNION ALL FROM ^r) FROM r":              "needs WITH RECURSIVE",
		two + `WHERE i = ^"x"`:                                       "single quotes for text",
		"SELECT date_trunc(^month, now())":                           "as in 'month'",
		"SELECT ^l.a FROM (SELECT [1] l)":                            `"l" has no field "a", since its type is INTEGER[]`,
		"SELECT ^* EXCLUDE (idd) FROM range(1) t(id)":                `did you mean "id"?`,
		"FROM t JOIN ^u":                                             "a JOIN needs ON",
		"FROM t LEFT JOIN u AS v ^WHERE true":                        "a JOIN needs ON",
		"SELECT ^row_number()":                                       "needs OVER",
		"SELECT ^rnak() OVER ()":                                     `not supported; did you mean "rank"?`,
		"SELECT 1^::INTEGR":                                          `not supported; did you mean "integer"?`,
		"FROM ^read_parqet('a')":                                     `not supported; did you mean "read_parquet"?`,
		"SELECT ^left('a')":                                          "its form is left(text, count)",
		"SELECT ^arg_min(1)":                                         "its form is arg_min(x, key[, n])",
		"SELECT 1, ^current_date * 2":                                "cannot be applied",
		"SELECT ^nvl(1, 2)":                                          "not supported; write coalesce",
		"SELECT ^`a b` FROM t":                                       "--dialect mysql",
		two + "LEFT ^ANTI JOIN range(1) b(i) USING (i)":              "write ANTI JOIN",
		two + "left ^semi join range(1) b(i) USING (i)":              "write SEMI JOIN",
		two + "LIMIT 1^, 2":                                          "OFFSET",
		two + "WHERE i ^DIV 2 = 0":                                   "write //",
		two + "GROUP BY i ^WITH ROLLUP":                              "ROLLUP (keys)",
		"SELECT 'a' RLIKE ^'b'":                                      "regexp_matches",
	})
}

func TestExcerpt(t *testing.T) {
	long := strings.Repeat("é", 100)
	for text, want := range map[string]string{
		"SELECT 1,\r\n\t'日本', nope\r\nFROM range(1)":  " '日本', nope\n         ^",
		"SELECT '\x1b[2J\u202e', nope":                "SELECT '\ufffd[2J\ufffd', nope\n                ^",
		"SELECT '" + long + "', nope, '" + long + "'": "..." + long[:2*57] + "', nope, '" + long[:2*53] + "...\n" + strings.Repeat(" ", 63) + "^",
	} {
		if err, ok := errors.AsType[*Error](bindAll(t, DuckDB, text)); !ok {
			t.Errorf("%q has no error with a position", text)
		} else if got := err.Excerpt(); got != want {
			t.Errorf("the excerpt is\n%s\nwant\n%s", got, want)
		}
	}
}

// checkErrors takes statements in which a ^ marks where the error should point.
func checkErrors(t *testing.T, dialect Dialect, cases map[string]string) {
	t.Helper()
	for marked, want := range cases {
		before, after, _ := strings.Cut(marked, "^")
		lines := strings.Split(before, "\n")
		at := fmt.Sprintf("line %d, column %d: ", len(lines), len([]rune(lines[len(lines)-1]))+1)
		err := bindAll(t, dialect, before+after)
		if _, located := errors.AsType[*Error](err); !located || !strings.HasPrefix(err.Error(), at) || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: the error is %v, want %q at %s", marked, err, want, at)
		} else if errors.Is(err, ErrUnsupported) != strings.Contains(want, "not supported") {
			t.Errorf("%q: %v is wrong about ErrUnsupported", marked, err)
		}
	}
}

func TestLimits(t *testing.T) {
	nested := func(open, end string, depth int) string {
		return "SELECT " + strings.Repeat(open, depth) + "1" + strings.Repeat(end, depth)
	}
	// Each step names the one before twice.
	doubling := func(step, separator string) string {
		steps := make([]string, 40)
		for i := range steps {
			steps[i] = fmt.Sprintf(step, i+1, i)
		}
		return strings.Join(steps, separator)
	}
	const tooDeep, tooLong, tooLarge = "nests deeper", "tokens", "parts"
	for _, c := range []struct{ name, text, want string }{
		{"parentheses at the limit", nested("(", ")", maxNesting), ""},
		{"parentheses", nested("(", ")", maxNesting+1), tooDeep},
		{"many parentheses", nested("(", ")", 200_000), tooDeep},
		{"lists", nested("[", "]", maxNesting+1), tooDeep},
		{"CASE", nested("case when true then ", " end", maxNesting+1), tooDeep},
		{"subqueries", nested("* FROM (SELECT ", ")", maxNesting+1), tooDeep},
		{"a chain of operators", nested("", "+1", 45_000), "depth"},
		{"a chain of prefixes", nested("NOT ", "", 90_000), "depth"},
		{"parentheses in a string", "SELECT '" + strings.Repeat("(", 1000) + "'", ""},
		{"parentheses side by side", "SELECT 1" + strings.Repeat(", (1)", 1000), ""},
		{"a long list", "SELECT 1 IN (1" + strings.Repeat(", 1", maxTokens/2) + ")", tooLong},
		{"text", "SELECT 1" + strings.Repeat(" ", MaxTextBytes), "bytes"},
		{"text full of parentheses", "SELECT " + strings.Repeat("(", MaxTextBytes-10), tooDeep},
		{"CASE as an operand", nested("CASE ", " WHEN 1 THEN 1 WHEN 2 THEN 2 END", 40), tooLarge},
		{"a dotted name", "SELECT a" + strings.Repeat(".a", 45_000), tooDeep},
		{"nullif", nested("nullif(", ", 2)", 40), tooLarge},
		{"BETWEEN", nested("(", " BETWEEN false AND true)", 40), tooLarge},
		{"IN", nested("(", " IN (random() > 0, random() > 1))", 40), tooLarge},
		{"aliases", "SELECT 1 AS a0, " + doubling("a%[2]d + a%[2]d AS a%[1]d", ", "), tooLarge},
		{"WITH", "WITH w0 AS (SELECT 1), " + doubling("w%[1]d AS NOT MATERIALIZED (SELECT 1 FROM w%[2]d a, w%[2]d b)", ", ") + " SELECT * FROM w40", tooLarge},
	} {
		t.Run(c.name, func(t *testing.T) {
			if err := bindAll(t, DuckDB, c.text); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
				t.Errorf("the error is %v, want %q", err, c.want)
			}
		})
	}
}
