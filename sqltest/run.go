package sqltest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
)

// RunFile runs one sqllogictest file in every configuration. A wrong answer is in the report;
// the error is for a file that cannot be read, parsed or set up.
func RunFile(ctx context.Context, path string, options Options) (report *Report, err error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	newline := "\n"
	if strings.Contains(string(text), "\r\n") {
		newline = "\r\n"
	}
	lines := strings.Split(strings.ReplaceAll(strings.TrimPrefix(string(text), "\uFEFF"), "\r\n", "\n"), "\n")
	records, err := parse(path, lines)
	if err != nil {
		return nil, err
	}
	r := &runner{path: path, update: options.Update, hashes: map[string]string{}}
	defer func() { err = errors.Join(err, r.close()) }()
	for _, c := range configurations {
		engine, err := c.open(options)
		if err != nil {
			return nil, err
		}
		r.engines = append(r.engines, engine)
	}
	for _, record := range records {
		if record.dataset == nil {
			r.run(ctx, record)
		} else if err := r.generate(ctx, record.dataset); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", path, record.line, err)
		}
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
	}
	if r.report.Updated = len(r.updated); len(r.updated) > 0 {
		err = rewrite(path, lines, newline, r.updated)
	}
	return &r.report, err
}

// A runner runs one file's records.
type runner struct {
	path     string
	update   bool
	engines  []*shufsql.Engine // for each configuration
	datasets string            // the temporary folder of generated tables, once there are any
	report   Report
	updated  []*record
	hashes   map[string]string // of the first result with each label
}

func (r *runner) close() error {
	err := os.RemoveAll(r.datasets)
	for _, engine := range r.engines {
		err = errors.Join(err, engine.Close())
	}
	return err
}

// generate makes a dataset the tables events and users, in place of any earlier one.
func (r *runner) generate(ctx context.Context, dataset *Dataset) (err error) {
	if r.datasets == "" {
		if r.datasets, err = os.MkdirTemp("", "shufsql-gen-"); err != nil {
			return err
		}
		for _, engine := range r.engines {
			for _, name := range []string{"events", "users"} {
				if err := engine.Register(name, filepath.Join(r.datasets, name+".parquet")); err != nil {
					return err
				}
			}
		}
	}
	return dataset.Generate(ctx, r.datasets)
}

func (r *runner) run(ctx context.Context, rec *record) {
	failure := Failure{Path: r.path, Line: rec.line, SQL: rec.sql}
	sql, stale := anchorPaths(rec.sql, filepath.Dir(r.path)), false
	for i, engine := range r.engines {
		got := rec.execute(ctx, engine, sql)
		expected, actual, ok := rec.judge(got)
		if !ok && i == 0 && r.update && got.profile != nil {
			rec.expected, stale, ok = rec.toKeep(got), true, true
		}
		if ok && rec.label != "" {
			expected, actual, ok = r.checkLabel(rec.label, got.hash)
		}
		if ok && i == 0 {
			expected, actual, ok = rec.assert(got.profile)
		}
		if ok {
			continue
		}
		if failure.Configurations == nil {
			failure.Expected, failure.Actual = expected, actual
		}
		failure.Configurations = append(failure.Configurations, configurations[i].name)
	}
	r.report.Records++
	if failure.Configurations != nil {
		r.report.Failures = append(r.report.Failures, failure)
	} else if stale {
		r.updated = append(r.updated, rec)
	}
}

// An outcome is what a record's SQL did.
type outcome struct {
	rows    []string
	hash    string
	profile *shufsql.Profile // of a query record that succeeded
	err     error
}

func (r *record) execute(ctx context.Context, engine *shufsql.Engine, sql string) outcome {
	if r.columns == "" {
		return outcome{err: drain(ctx, engine, sql)}
	}
	result, err := engine.Query(ctx, sql)
	if err != nil {
		return outcome{err: err}
	}
	rows, hash, err := r.readRows(result)
	if closeErr := result.Close(); err != nil || closeErr != nil {
		return outcome{err: errors.Join(err, closeErr)}
	}
	return outcome{rows: rows, hash: hash, profile: result.Profile()}
}

// drain runs a script to its end, since an error may come with any row.
func drain(ctx context.Context, engine *shufsql.Engine, sql string) error {
	for result, err := range engine.Run(ctx, sql) {
		if err == nil {
			_, err = arrowio.SpellRows(result, 0, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// judge compares an outcome with what the record expects.
func (r *record) judge(got outcome) (expected, actual []string, ok bool) {
	actual = []string{"success"}
	if got.err != nil {
		actual = []string{"error: " + arrowio.Printable(got.err.Error())}
	}
	switch {
	case r.wantsError:
		return []string{fmt.Sprintf("an error containing %q", r.errorText)}, actual, got.err != nil && strings.Contains(got.err.Error(), r.errorText)
	case r.columns == "":
		return []string{"success"}, actual, got.err == nil
	case got.err != nil:
		return r.expectedRows(), actual, false
	case r.unchecked:
		return nil, nil, true
	case isHash(r.expected):
		return r.expected, append([]string{got.hash}, got.rows...), r.expected[0] == got.hash
	}
	expected = r.expectedRows()
	return expected, got.rows, slices.EqualFunc(expected, got.rows, r.sameRow)
}

// assert checks the record's expect lines, and returns those that do not hold.
func (r *record) assert(p *shufsql.Profile) (expected, actual []string, ok bool) {
	for _, a := range r.assertions {
		if holds, found := a.check(p); !holds {
			expected = append(expected, a.text)
			for _, line := range found {
				actual = append(actual, arrowio.Printable(line))
			}
		}
	}
	return expected, actual, expected == nil
}

// rewrite puts the records' new rows in the file, and leaves every other line as it was.
func rewrite(path string, lines []string, newline string, records []*record) error {
	lines = slices.Clone(lines)
	for _, r := range slices.Backward(records) {
		lines = slices.Replace(lines, r.resultsFrom, r.resultsTo, append([]string{"----"}, r.expected...)...)
	}
	return arrowio.WriteFile(path, func(w io.Writer) error {
		_, err := io.WriteString(w, strings.Join(lines, newline))
		return err
	})
}
