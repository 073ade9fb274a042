// Package sqltest is a regression kit for queries over skewed data. It generates such data, and
// runs sqllogictest files under several configurations of the engine, which must all agree.
// docs/regression-tests.md describes the files.
package sqltest

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/shufsql/shufsql"
)

// Options say what a file runs against. The zero value is ready to use.
type Options struct {
	// Engine is what every configuration starts from. What it leaves unset is pinned, so that a test
	// behaves alike on any machine: 256 MiB, parallelism 8, hash_seed 1, and one thread by default but two in other configurations.
	Engine shufsql.Options
	// Tables gives the files, folders or globs of each table, in place of those in Engine.
	Tables map[string][]string
	// Dirs are folders whose Parquet files and subfolders are tables.
	Dirs []string
	// Update rewrites wrong expected rows with those of the default configuration, if the others agree.
	Update bool
}

// A Report is the outcome of one file.
type Report struct {
	Records  int // queries and statements, each run in every configuration
	Updated  int
	Failures []Failure
}

func (r *Report) String() string {
	text := fmt.Sprintf("%d of %d records passed in %d configurations", r.Records-len(r.Failures), r.Records, len(configurations))
	if r.Updated > 0 {
		text += fmt.Sprintf(", %d updated", r.Updated)
	}
	return text
}

// A Failure is a record that did not do as expected.
type Failure struct {
	Path           string
	Line           int
	SQL            string
	Configurations []string // in which it failed; Expected and Actual are from the first
	Expected       []string
	Actual         []string
}

func (f Failure) String() string {
	same := 0
	for same < min(len(f.Expected), len(f.Actual)) && f.Expected[same] == f.Actual[same] {
		same++
	}
	return fmt.Sprintf("%s:%d: failed under: %s%s\nexpected:%s\nactual:%s", f.Path, f.Line, strings.Join(f.Configurations, ", "),
		indented(strings.Split(f.SQL, "\n")), indented(excerpt(f.Expected, same)), indented(excerpt(f.Actual, same)))
}

// excerpt returns the lines around the one at which two results first differ.
func excerpt(lines []string, at int) (kept []string) {
	const before, after = 10, 20
	from, to := max(at-before, 0), min(at+after, len(lines))
	if from > 0 {
		kept = append(kept, fmt.Sprintf("(%d rows that match)", from))
	}
	kept = append(kept, lines[from:to]...)
	if to < len(lines) {
		kept = append(kept, fmt.Sprintf("(%d more rows)", len(lines)-to))
	}
	if len(lines) == 0 {
		kept = append(kept, "(no rows)")
	}
	return kept
}

func indented(lines []string) string { return "\n    " + strings.Join(lines, "\n    ") }

// T is the part of *testing.T that Run needs.
type T interface {
	Helper()
	Context() context.Context
	Error(args ...any)
}

// Run runs the files that match a glob, and reports each failure as an error of a Go test.
func Run(t T, pattern string, options Options) {
	t.Helper()
	paths, _ := filepath.Glob(pattern)
	if len(paths) == 0 {
		t.Error("no file matches " + pattern)
	}
	for _, path := range paths {
		report, err := RunFile(t.Context(), path, options)
		if err != nil {
			t.Error(err)
			continue
		}
		for _, failure := range report.Failures {
			t.Error(failure)
		}
	}
}
