package shufsql_test

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/internal/vfs"
)

// A saboteur strikes at one of the calls that a statement makes on files, counted by operation.
type saboteur struct {
	mu     sync.Mutex
	op     string
	left   int
	struck bool
	strike func(path string) error
}

func (s *saboteur) arm(op string, call int, strike func(path string) error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.op, s.left, s.strike, s.struck = op, call, strike, false
}

func (s *saboteur) fault(op, path string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if op != s.op {
		return nil
	}
	if s.left--; s.left != -1 {
		return nil
	}
	s.struck = true
	return s.strike(path)
}

// faultyInputs are the machine's files, opened and read through a saboteur.
type faultyInputs struct {
	fs.StatFS
	faults vfs.FS
}

type faultyInput struct {
	*os.File
	faults vfs.FS
}

func (f faultyInputs) Open(name string) (fs.File, error) {
	if err := f.faults.Check("open input", name); err != nil {
		return nil, err
	}
	file, err := f.StatFS.Open(name)
	if err != nil {
		return nil, err
	}
	return faultyInput{file.(*os.File), f.faults}, nil
}

func (f faultyInput) ReadAt(p []byte, offset int64) (int, error) {
	if err := f.faults.Check("read input", f.Name()); err != nil {
		return 0, err
	}
	return f.File.ReadAt(p, offset)
}

var allOperations = []string{vfs.Mkdir, vfs.Create, vfs.Write, vfs.Close, vfs.Rename, vfs.Open, vfs.Read, "open input", "read input"}

// A faultRig is an engine whose every exchange spills, with a table t in each format.
type faultRig struct {
	*harness
	saboteur
	spillDirs []string
	inputs    string
}

var inputFiles = map[string]string{"t": "t.parquet", "t_csv": "t.csv", "t_gzip": "t.csv.gz", "t_json": "t.jsonl", "t_arrow": "t.arrow"}

func newFaultRig(t *testing.T, spillDirs int) *faultRig {
	r := &faultRig{harness: &harness{t: t, limitBytes: 64 * mib}, inputs: t.TempDir()}
	for range spillDirs {
		r.spillDirs = append(r.spillDirs, t.TempDir())
	}
	var err error
	r.spillDir = r.spillDirs[0]
	r.Engine, err = shufsql.Open(shufsql.Options{
		MemoryLimit: r.limitBytes, Threads: 2, SpillDirs: r.spillDirs, AllowWrites: true,
		Settings: map[string]string{"exchange_force_spill": "true", "exchange_partitions": "3", "aqe_broadcast_enabled": "false"},
	})
	must(t, err)
	t.Cleanup(func() { must(t, r.Close()) })
	r.SetFault(r.fault)
	for table, name := range inputFiles {
		_, err := r.Exec(t.Context(), "COPY (SELECT i, i % 700 AS k, 'row ' || i AS s FROM range(3000) t(i)) TO ?", filepath.Join(r.inputs, name))
		must(t, errors.Join(err, r.RegisterFS(table, faultyInputs{os.DirFS(r.inputs).(fs.StatFS), r.fault}, name)))
	}
	return r
}

func (r *faultRig) rows(sql string) ([]string, error) {
	result, err := r.Query(r.t.Context(), sql)
	if err != nil {
		return nil, err
	}
	rows, err := readRows(result)
	slices.Sort(rows)
	return rows, errors.Join(err, result.Close())
}

// eachCall strikes at each call of some operations in turn, until attempt ends before the next. It checks that nothing
// leaks, and that an error is the expected one. It returns how many attempts failed.
func (r *faultRig) eachCall(ops []string, strike func(string) error, expected error, attempt func() error) (failures int) {
	r.t.Helper()
	running, files, calls := goleak.IgnoreCurrent(), openFiles(), 0
	for _, op := range ops {
		for call := 0; !testing.Short() || call < 3; call++ {
			r.arm(op, call, strike)
			err := attempt()
			if err != nil && (!r.struck || !errors.Is(err, expected) || strings.Contains(err.Error(), "\n")) {
				r.t.Errorf("%s %d: %v", op, call, err)
			}
			for _, r.spillDir = range r.spillDirs {
				r.checkIdle()
			}
			if now := openFiles(); now > files || r.t.Failed() {
				r.t.Fatalf("%s %d: %d files are open, and %d were before", op, call, now, files)
			}
			if !r.struck {
				break
			}
			if calls++; err != nil {
				failures++
			}
		}
	}
	r.arm("", 0, nil)
	goleak.VerifyNone(r.t, running)
	if r.t.Logf("%d faults, of which %d were errors", calls, failures); calls == 0 {
		r.t.Error("no call was struck")
	}
	return failures
}

// openFiles counts the process's descriptors, on a system that lists them.
func openFiles() int {
	entries, _ := os.ReadDir("/dev/fd")
	return len(entries)
}

func breakDisk(string) error { return syscall.EIO }

// answering returns an attempt that fails the test if a query gives other rows than it does undisturbed.
func (r *faultRig) answering(sql string) func() error {
	want, err := r.rows(sql)
	must(r.t, err)
	return func() error {
		got, err := r.rows(sql)
		if diff := arrowtest.Diff(got, want); err == nil && diff != "" {
			r.t.Errorf("no error, but %s", diff)
		}
		return err
	}
}

var spillingQueries = map[string]string{
	"join":      "SELECT a.i, b.s FROM t a FULL JOIN t b ON a.k = b.i",
	"aggregate": "SELECT k, count(DISTINCT s), sum(i), median(i) FROM t GROUP BY k",
	"sort":      "SELECT row_number() OVER (), * FROM (FROM t ORDER BY s DESC)",
	"window":    "SELECT i, sum(i) OVER (PARTITION BY k ORDER BY s), lag(s) OVER (ORDER BY i) FROM t",
	"recursion": "WITH RECURSIVE r(n) AS (SELECT k FROM t UNION SELECT n // 30 + 1000 FROM r) FROM r",
	"formats":   "SELECT s, count(*) FROM (FROM t_csv UNION ALL FROM t_gzip UNION ALL FROM t_json UNION ALL FROM t_arrow) GROUP BY s",
}

func TestEachCallOfASpillingQueryMayFail(t *testing.T) {
	for name, sql := range spillingQueries {
		t.Run(name, func(t *testing.T) {
			r := newFaultRig(t, 1)
			if r.eachCall(allOperations, breakDisk, syscall.EIO, r.answering(sql)) == 0 {
				t.Error("no fault was reported")
			}
		})
	}
}

func TestASecondSpillFolderTakesOver(t *testing.T) {
	r := newFaultRig(t, 2)
	if failures := r.eachCall(allOperations[:5], breakDisk, nil, r.answering(spillingQueries["join"])); failures > 0 {
		t.Errorf("%d attempts failed", failures)
	}
}

func TestDamagedSpillsAreErrors(t *testing.T) {
	for name, damage := range map[string]func(data []byte) []byte{
		"flipped": func(data []byte) []byte { data[len(data)/2] ^= 4; return data },
		"cut":     func(data []byte) []byte { return data[:len(data)/2] },
	} {
		for _, query := range []string{"join", "aggregate", "sort", "window"} {
			t.Run(name+" "+query, func(t *testing.T) {
				r := newFaultRig(t, 1)
				strike := func(path string) error {
					data, err := os.ReadFile(path + ".partial")
					if err != nil {
						return err
					}
					return os.WriteFile(path+".partial", damage(data), 0o600)
				}
				if r.eachCall([]string{vfs.Rename}, strike, exchange.ErrCorrupt, r.answering(spillingQueries[query])) == 0 {
					t.Error("no damage was reported")
				}
			})
		}
	}
}

// contents returns what is below a folder, by path. APPEND's random names are left out, and a folder holds "/".
func contents(t *testing.T, dir string) (all []string) {
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		data := []byte("/")
		if err == nil && !entry.IsDir() {
			data, err = os.ReadFile(filepath.Join(dir, path))
			path = filepath.Dir(path)
		}
		all = append(all, fmt.Sprintf("%s %q", path, data))
		return err
	}))
	slices.Sort(all)
	return all
}

func TestEachCallOfACopyMayFail(t *testing.T) {
	for _, c := range []struct{ target, options string }{
		{"old.parquet", "FORMAT parquet"},
		{"old.csv", "COMPRESSION zstd"},
		{"new.arrow", "FORMAT arrow"},
		{"new.json", "ARRAY"},
		{"new", "PARTITION_BY p"},
		{"empty", "PARTITION_BY p"},
		{"old", "PARTITION_BY p, FORMAT parquet, OVERWRITE"},
		{"old", "PARTITION_BY p, APPEND"},
	} {
		t.Run(c.target+" "+c.options, func(t *testing.T) {
			r, dir := newFaultRig(t, 1), t.TempDir()
			run := func() (before, after []string, err error) {
				must(t, errors.Join(os.RemoveAll(dir), os.MkdirAll(dir+"/old/p=1", 0o700), os.Mkdir(dir+"/empty", 0o700)))
				for _, name := range []string{"old.parquet", "old.csv", "old/p=1/kept.csv"} {
					must(t, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o600))
				}
				before = contents(t, dir)
				_, err = r.Exec(t.Context(), "COPY (SELECT *, k % 3 AS p FROM t ORDER BY s) TO ? ("+c.options+")", filepath.Join(dir, c.target))
				return before, contents(t, dir), err
			}
			_, written, err := run()
			must(t, err)
			r.eachCall(allOperations, breakDisk, syscall.EIO, func() error {
				want, got, err := run()
				if err == nil {
					want = written
				}
				if diff := arrowtest.Diff(got, want); diff != "" {
					t.Errorf("after the error %v: %.300s", err, diff)
				}
				return err
			})
		})
	}
}

func TestAFailedSpillLeavesATemporaryTableAsItWas(t *testing.T) {
	h := open(t, 16*mib)
	var s saboteur
	h.SetFault(s.fault)
	_, err := h.Exec(t.Context(), "CREATE TABLE kept AS SELECT i, md5(i::VARCHAR) AS s FROM range(1000) t(i)")
	must(t, err)
	for _, op := range allOperations[:5] {
		s.arm(op, 0, breakDisk)
		if _, err := h.Exec(t.Context(), "INSERT INTO kept SELECT i, repeat('x', 1000) || i FROM range(30000) t(i)"); !errors.Is(err, syscall.EIO) {
			t.Errorf("%s: the error is %v", op, err)
		}
		if rows, err := shufsql.One[int](h.Query(t.Context(), "SELECT count(DISTINCT s) FROM kept")); rows != 1000 || err != nil {
			t.Errorf("%s: the table has %d rows: %v", op, rows, err)
		}
	}
}

// The change comes at each read in turn, and so also while the file is open. A file that is removed then can still be read.
func TestAnInputThatChangesIsAnError(t *testing.T) {
	past := time.Now().Add(-time.Hour)
	for name, change := range map[string]func(path string, data []byte) error{
		"was removed": func(path string, _ []byte) error { return os.Remove(path) },
		"changed":     func(path string, data []byte) error { return os.WriteFile(path, data[:len(data)/2], 0o600) },
		"changed during": func(path string, data []byte) error {
			return os.WriteFile(path, bytes.ReplaceAll(data, []byte("12"), []byte("21")), 0o600)
		},
	} {
		r := newFaultRig(t, 1)
		for table, file := range inputFiles {
			path := filepath.Join(r.inputs, file)
			data, err := os.ReadFile(path)
			must(t, err)
			answer, changed := r.answering("FROM "+table), errors.New(name)
			failures := r.eachCall(allOperations[7:], func(string) error { return change(path, data) }, changed, func() error {
				must(t, errors.Join(os.WriteFile(path, data, 0o600), os.Chtimes(path, past, past)))
				err := answer()
				if err != nil && (strings.Contains(err.Error(), file+" "+name) || errors.Is(err, fs.ErrNotExist) && strings.Contains(err.Error(), file)) {
					return changed
				}
				return err
			})
			if failures == 0 {
				t.Errorf("%s %s, and no error said so", file, name)
			}
		}
	}
}
