package sqltest

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/profile"
)

// TestSQL runs the project's own SQL tests.
func TestSQL(t *testing.T) {
	paths, _ := filepath.Glob("../testdata/sql/*.slt")
	if len(paths) == 0 {
		t.Fatal("there are no test files")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			Run(t, path, Options{Dirs: []string{"../testdata/demo"}})
		})
	}
}

func TestDocumentedExampleNeedsSalt(t *testing.T) {
	const path = "../testdata/sql/hot_key.slt"
	example, _ := os.ReadFile(path)
	if page, err := os.ReadFile("../docs/regression-tests.md"); !strings.Contains(string(page), string(example)) {
		t.Errorf("the docs do not show %s: %v", path, err)
	}
	report, err := RunFile(t.Context(), path, Options{Engine: shufsql.Options{Settings: map[string]string{"aqe_salt_enabled": "false"}}})
	if err != nil {
		t.Fatal(err)
	}
	if len(report.Failures) != 1 || !strings.Contains(report.Failures[0].String(), "expect decision salt applied\n    expect imbalance") {
		t.Errorf("without salt, the decision and the balance should both fail: %v", report.Failures)
	}
}

func tempFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.slt")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestVerdicts(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"query IT\nSELECT 1, ''\n----\n1\n(empty)", ""},
		{"query I rowsort\nVALUES (2), (1)\n----\n1\n2", ""},
		{"query II valuesort\nVALUES (4, 1), (3, 2)\n----\n1\n2\n3\n4", ""},
		{"query R\nSELECT 0.1::DOUBLE + 0.2\n----\n0.3", ""},
		{"statement error\nSELECT nope\n----\nline 1", ""},
		{"skipif shufsql\nquery I\nnope\n\nonlyif other\nstatement ok\nnope", ""},
		{"query IR rowsort\nVALUES (3, NULL), (1, 2.5)\n----\n4 values hashing to 6d6dada5bd345cdc5a50d4ef4a3141f8", ""},
		{"query IR\nVALUES (3, NULL), (1, 2.5)\n----\n4 values hashing to 6d6dada5bd345cdc5a50d4ef4a3141f8", "3\tNULL"},
		{"hash-threshold 8\n\nquery I nosort same\nSELECT 2\n\nquery I rowsort same\nSELECT 1 + 1\n\nhalt\n\nnope", ""},
		{"query I nosort same\nSELECT 2\n\nquery I rowsort same\nSELECT 3", "first query labelled same"},
		{"query T\nSELECT 0.1::DOUBLE + 0.2\n----\n0.3", "actual:\n    0.30000000000000004"},
		{"query R\nSELECT 'inf'::DOUBLE\n----\n1", "actual:\n    inf"},
		{"# a comment\nquery I\nVALUES (2), (1)\n----\n1\n2", "t.slt:2: failed under: default, adaptivity off"},
		{"query I\nSELECT 1", "expected:\n    (no rows)"},
		{"query I\nSELECT 1, 2\n----\n1\t2", "has 2 columns"},
		{"statement error\nSELECT 1", "actual:\n    success"},
		{"statement error overflow\nSELECT nope", `an error containing "overflow"`},
		{"statement ok\nSELECT ('x' || range)::INT FROM range(1)", "x0"},
		{"expect decision salt applied\nquery I\nSELECT 1\n----\n1", "failed under: default\n"},
		{"expect memory <= 1\nquery I\nSELECT count(DISTINCT range) FROM range(9)\n----\n9", "the peak was"},
		{"\n\nquery X\nSELECT 1", "t.slt:3: write"},
		{"quarry I\nSELECT 1", "unknown record"},
		{"expect memory 5\nquery I\nSELECT 1", "expect memory <= SIZE"},
		{"expect memory <= 5\n\nquery I\nSELECT 1", "a query must follow"},
		{"gen --nope 1", "not defined"},
	} {
		report, err := RunFile(t.Context(), tempFile(t, c.text), Options{})
		got := ""
		if err != nil {
			got = err.Error()
		} else if len(report.Failures) > 0 {
			got = report.Failures[0].String()
		}
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", c.text, got, c.want)
		}
	}
}

func TestUpdateChangesOnlyWrongRows(t *testing.T) {
	const layout = "# kept\r\nquery I\r\nVALUES (1), (2)\r\n%s\r\nquery R\r\nSELECT 1.50\r\n----\r\n1.5\r\n\r\nquery I\r\nSELECT 3 WHERE false\r\n----\r\n%s"
	path := tempFile(t, fmt.Sprintf(layout, "", "9\r\n"))
	report, err := RunFile(t.Context(), path, Options{Update: true})
	if err != nil {
		t.Fatal(err)
	}
	got, _ := os.ReadFile(path)
	if want := fmt.Sprintf(layout, "----\r\n1\r\n2\r\n", ""); string(got) != want || report.Updated != 2 || len(report.Failures) > 0 {
		t.Errorf("%s: got %q, want %q", report, got, want)
	}
}

func TestAssertions(t *testing.T) {
	even := make([]profile.Task, 8)
	for i := range even {
		even[i] = profile.Task{RowsIn: 100, BytesIn: 10}
	}
	even[0].BytesIn = 70
	p := &profile.Profile{PeakMemoryBytes: 2048, Stages: []*profile.Stage{
		{Tasks: even, Decisions: []profile.Decision{{Rule: "salt", Applied: true, Why: "key 0 is hot"}, {Rule: "split"}}},
		{Tasks: []profile.Task{{RowsIn: 50}, {RowsOut: 5000, Flush: true}}, Decisions: []profile.Decision{{Rule: "salt"}}},
	}}
	for line, want := range map[string]bool{
		"decision salt applied":       true,
		"decision salt applied key 0": true,
		"decision salt applied key 1": false,
		"decision salt declined":      false,
		"decision split declined":     true,
		"decision slat declined":      false,
		"imbalance rows <= 1":         true,
		"imbalance bytes <= 4":        true,
		"imbalance bytes <= 3.9":      false,
		"memory <= 2 KiB":             true,
		"memory <= 2047":              false,
	} {
		a, err := parseAssertion(strings.Fields("expect " + line))
		if err != nil {
			t.Fatal(err)
		}
		if got, found := a.check(p); got != want {
			t.Errorf("%s: got %v: %q", line, got, found)
		}
	}
}

func TestAnchorPaths(t *testing.T) {
	const sql = "SELECT 'users.parquet' FROM '@users.parquet', '@*.parquet' JOIN read_parquet(['@events.pa*']), 'none.parquet' WHERE a IN ('*', '/', '../')"
	spell := func(dir string) string { return strings.ReplaceAll(sql, "@", dir) }
	if got, want := anchorPaths(spell(""), "../testdata/demo"), spell("../testdata/demo/"); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestPowerIsClose(t *testing.T) {
	for _, y := range []float64{0, 0.5, 1, 1.2, 3.75} {
		if got, want := power(12345, y), math.Pow(12345, y); math.Abs(got/want-1) > 1e-4 {
			t.Errorf("power(12345, %v) = %v, want %v", y, got, want)
		}
	}
}
