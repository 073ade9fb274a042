package cli

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shufsql/shufsql/profile"
)

const demo = "../../testdata/demo"

type outcome struct {
	status         int
	stdout, stderr string
}

func invoke(ctx context.Context, stdin string, args ...string) outcome {
	var stdout, stderr strings.Builder
	status := Program(shufsqlProgram).Run(ctx, args, strings.NewReader(stdin), &stdout, &stderr)
	return outcome{status, stdout.String(), stderr.String()}
}

// succeed returns the output of a command that must not complain.
func succeed(t *testing.T, args ...string) string {
	t.Helper()
	got := invoke(t.Context(), "", args...)
	if got.status != exitOK || got.stderr != "" {
		t.Fatalf("%q: %+v", args, got)
	}
	return got.stdout
}

// refuse runs a command that must print nothing but one message, which contains want.
func refuse(t *testing.T, status int, want string, args ...string) {
	t.Helper()
	got := invoke(t.Context(), "", args...)
	lines := 1
	if strings.HasPrefix(got.stderr, "shufsql: line ") {
		lines = 3 // with the SQL and a caret
	}
	if got.status != status || got.stdout != "" || !strings.Contains(got.stderr, want) || strings.Count(got.stderr, "\n") != lines || strings.Contains(got.stderr, "\x1b") {
		t.Errorf("%q: got %+v, want status %d and one message with %q", args, got, status, want)
	}
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func tempFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestSourcesOfSQL(t *testing.T) {
	const sql, want = "SELECT 'é' AS a", "a\né\n"
	var utf16 strings.Builder
	utf16.WriteString("\xff\xfe")
	for _, r := range sql {
		utf16.Write([]byte{byte(r), 0})
	}
	equal(t, succeed(t, "query", sql), want)
	equal(t, invoke(t.Context(), sql).stdout, want)
	equal(t, succeed(t, "query", "-o", "/dev/stdout", "-- a comment\n"+sql), want)
	for _, text := range []string{sql, "\uFEFF" + sql, utf16.String()} {
		equal(t, succeed(t, "query", "-f", tempFile(t, "q.sql", text)), want)
		equal(t, invoke(t.Context(), text, "query").stdout, want)
	}
}

func TestResults(t *testing.T) {
	equal(t, succeed(t, "query", "SET aqe_enabled = false; SELECT NULL AS a, '' AS b; SELECT 1 AS c WHERE false"), "a,b\n,\"\"\nc\n")
	equal(t, succeed(t, "query", "--format", "table", "SELECT 1 AS a"), "┌───┐\n│ a │\n├───┤\n│ 1 │\n└───┘\n1 row\n")
	equal(t, succeed(t, "query", "--dir", demo, "SELECT count(*) AS n FROM users"), "n\n2000\n")
	users := "u=" + demo + "/users.parquet"
	equal(t, succeed(t, "query", "-t", users, "-t", users, "--threads", "1", "--memory-limit", "64MiB", "SELECT count(*) AS n FROM u"), "n\n4000\n")
}

func TestStatementsPrintNothing(t *testing.T) {
	path, profile := filepath.Join(t.TempDir(), "t.tsv"), filepath.Join(t.TempDir(), "profile.json")
	equal(t, succeed(t, "query", "-p", "1=7", "-p", "empty=", "-p", "to="+path, "--profile", profile,
		"CREATE TABLE t (n INT, s TEXT); INSERT INTO t (n) VALUES (?); INSERT INTO t (s) VALUES ($empty); COPY t TO $to; DROP TABLE t"), "")
	equal(t, read(t, path), "n\ts\n7\t\n\t\"\"\n")
	if !strings.Contains(read(t, profile), "Scan t") {
		t.Errorf("the profile is not that of the COPY:\n%s", read(t, profile))
	}
}

func TestFormatFollowsTheExtension(t *testing.T) {
	for name, start := range map[string]string{
		"a": "n\n1", "a.TSV": "n\n1", "a.json": "[\n", "a.ndjson": `{"n":1}`, "a.md": "| n |", "a.parquet": "PAR1",
		"a.arrow": "ARROW1", "a.arrows": "\xff\xff\xff\xff", "a.csv.gz": "\x1f\x8b", "a.jsonl.zst": "\x28\xb5",
	} {
		path := filepath.Join(t.TempDir(), name)
		if succeed(t, "query", "-o", path, "SELECT 1 AS n"); !strings.HasPrefix(read(t, path), start) {
			t.Errorf("%s holds %q", name, read(t, path))
		}
	}
}

func TestExplainIsPlainUnlessAFormatIsAsked(t *testing.T) {
	const sql = "EXPLAIN SELECT range, range + 1 FROM range(5)"
	plain, csv := succeed(t, "query", sql), succeed(t, "query", "--format", "csv", sql)
	if plain == "" || strings.Count(csv, "\n") != strings.Count(plain, "\n")+1 {
		t.Errorf("only the second should have a header:\n%s\n%s", plain, csv)
	}
}

func TestFailedQueries(t *testing.T) {
	truncated := tempFile(t, "cut.parquet", read(t, demo+"/users.parquet")[:1000])
	for _, c := range []struct{ sql, want string }{
		{"SELECT 1,\n  2 FROM FROM", "line 2, column 10"},
		{"SELECT\n nope FROM range(3)", "line 2, column 2"},
		{"SELECT * FROM 'no/such.parquet'", "no/such.parquet"},
		{"SELECT * FROM '" + truncated + "'", truncated + ": the Parquet file is truncated"},
		{"SELECT * FROM 'a\x1b[2J\n.parquet'", `a\x1b[2J\n.parquet`},
		{"SELECT ('x' || range)::INT FROM range(3)", "x0"},
		{"SET nope = 1", "nope"},
		{"SELECT nope", "SELECT nope\n"},
	} {
		refuse(t, exitFailed, c.want, "query", c.sql)
	}
	refuse(t, exitFailed, "no/such.sql", "query", "-f", "no/such.sql")
	refuse(t, exitFailed, "no/such", "query", "--dir", "no/such", "SELECT 1")
	refuse(t, exitFailed, "cannot write no/such.html", "query", "--report", "no/such.html", "SELECT 1")
	refuse(t, exitFailed, "cannot write no/such.csv", "query", "-o", "no/such.csv", "SELECT 1")
}

func TestWrongUsage(t *testing.T) {
	for _, c := range []struct{ args, want string }{
		{"qeury", "Did you mean this? query"},
		{"query", "there is no SQL"},
		{"query a b", "at most 1 arg"},
		{"query a -f b", "not both"},
		{"query a --nope", "unknown flag: --nope"},
		{"query a --format xml", "the formats are table, csv, tsv"},
		{"query a -o out.xlsx", "choose one with --format"},
		{"query a -o out.parquet.gz", "only a text format"},
		{"query a --dialect oracle", "unknown dialect"},
		{"query -t t=-", "both a table and the SQL"},
		{"query a -p 1", "NAME=TEXT"},
		{"query a -t events", "NAME=PATH"},
		{"query a --set nope=1", "nope"},
		{"query a --memory-limit lots", "such as 256MiB"},
		{"query a --threads -1", "--threads"},
		{"gen --skew odd out", "the skew must be"},
		{"gen --share NaN out", "the share must be"},
		{"query a --redact", "--report and --profile"},
		{"query a -o x.csv --report ./x.csv", "two flags"},
		{"query a -t a=x.csv --report x.csv", "two flags"},
		{"query -f x.sql --profile x.sql", "two flags"},
		{"--threads 1", "there is no SQL"},
		{"skew a", "--key"},
		{"skew a -k x -k y", "--key"},
		{"skew a b -k x -k y,z", "1 column and the second's 2"},
		{"skew a -k x --partitions 0", "--partitions"},
		{"skew a -k x --top 0", "--top"},
		{"test", "at least 1 arg"},
	} {
		refuse(t, exitUsage, c.want, strings.Fields(c.args)...)
	}
}

func TestOutputMayBeAnInput(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	from := " FROM '" + path + "'"
	equal(t, succeed(t, "query", "-o", path, "SELECT range AS n FROM range(4)"), "")
	succeed(t, "query", "-o", path, "SELECT n * 2 AS n, n, n AS N"+from)
	refuse(t, exitFailed, "x0", "query", "-o", path, "SELECT ('x' || n)::INT"+from)
	refuse(t, exitFailed, "one result", "query", "-o", path, "SELECT 1; SELECT 2")
	refuse(t, exitFailed, "no query", "query", "-o", path, "SET aqe_enabled = false")
	refuse(t, exitFailed, "cannot hold the interval -1 day", "query", "-o", path, "SELECT INTERVAL '-1 day'")
	equal(t, succeed(t, "query", "SELECT *"+from), "n,n_1,N_2\n0,0,0\n2,1,1\n4,2,2\n6,3,3\n")
}

func TestEveryTypeSurvivesParquet(t *testing.T) {
	values := []string{"true", "-128::SMALLINT", "(-128)::TINYINT", "-2147483647", "-9223372036854775807", "255::UTINYINT", "65535::USMALLINT",
		"4294967295::UINTEGER", "18446744073709551615::UBIGINT", "1.1::FLOAT", "'nan'::DOUBLE", "'-0.0'::DOUBLE", "-1.25", "-1234567890123.456",
		"-123456789012345678901234567890.12345678", "''", "'é,'", `'\x00'::BLOB`, "DATE '0001-01-01'", "TIME '23:59:59.999999'",
		"TIMESTAMP '9999-12-31 01:02:03.000004'", "TIMESTAMPTZ '2024-01-01 00:00:00+02'", "'2024-01-01 00:00:00.123456789'::TIMESTAMP_NS",
		"INTERVAL '14 months 3 days 04:05:06.007'"}
	for i, value := range values {
		values[i] = "CASE WHEN range % 3 > 0 THEN " + value + " END AS " + string(rune('a'+i))
	}
	sql, path := "SELECT "+strings.Join(values, ", ")+" FROM range(5000)", filepath.Join(t.TempDir(), "t.parquet")
	succeed(t, "query", "-o", path, sql)
	equal(t, succeed(t, "query", "SELECT * FROM '"+path+"'"), succeed(t, "query", sql))
}

func TestProfileIsAlwaysWritten(t *testing.T) {
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for _, c := range []struct {
		ctx    context.Context
		sql    string
		status int
		stages bool
	}{
		{t.Context(), "SELECT range % 3, count(*) FROM range(10) GROUP BY 1", exitOK, true},
		{t.Context(), "SELECT ('x' || range)::INT FROM range(3)", exitFailed, true},
		{t.Context(), "SELECT 1; SELECT nope", exitFailed, false},
		{interrupted, "SELECT 1", exitInterrupted, false},
	} {
		path := filepath.Join(t.TempDir(), "profile.json")
		got := invoke(c.ctx, "", "query", "--profile", path, c.sql)
		var p profile.Profile
		if err := json.Unmarshal([]byte(read(t, path)), &p); err != nil {
			t.Fatal(err)
		}
		if got.status != c.status || (p.Error == "") != (c.status == exitOK) || c.stages && len(p.Stages) == 0 {
			t.Errorf("%s: got %+v and %+v", c.sql, got, p)
		}
	}
}

func TestVersionAndCompletion(t *testing.T) {
	for args, want := range map[string]string{
		"version": "shufsql version ", "--version": "shufsql version ", "help skew": "Examples:\n  shufsql skew", "completion bash": "__start_shufsql",
	} {
		if got := succeed(t, strings.Fields(args)...); !strings.Contains(got, want) {
			t.Errorf("%s printed %q", args, got)
		}
	}
	if got := invoke(t.Context(), "", "__complete", "query", "--format", ""); !strings.Contains(got.stdout, "jsonl\n") {
		t.Errorf("got %+v", got)
	}
}

func TestCPUProfile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cpu.prof")
	t.Setenv("SHUFSQL_CPU_PROFILE", path)
	succeed(t, "query", "SELECT 1")
	if !strings.HasPrefix(read(t, path), "\x1f\x8b") {
		t.Error("the profile is not gzip")
	}
}

func TestGenMakesTheDemoTables(t *testing.T) {
	dir := t.TempDir()
	succeed(t, "gen", "--rows", "20000", "--users", "2000", dir)
	const sql = "SELECT * FROM events; SELECT * FROM users"
	if succeed(t, "query", "--dir", dir, sql) != succeed(t, "query", "--dir", demo, sql) {
		t.Error("the same seed no longer gives the same rows")
	}
}

func TestRegressionCommand(t *testing.T) {
	path := tempFile(t, "users.slt", "query I\nSELECT count(*) FROM users\n----\n7\n")
	args := []string{"test", "--dir", demo, path}
	if got := invoke(t.Context(), "", args...); got.status != exitFailed || !strings.Contains(got.stdout, "expected:\n    7\nactual:\n    2000\n") {
		t.Errorf("got %+v", got)
	}
	succeed(t, slices.Concat(args, []string{"--update"})...)
	equal(t, succeed(t, "test", "-t", "users="+demo+"/users.parquet", path), "ok   "+path+": 1 of 1 records passed in 6 configurations\n")
}
