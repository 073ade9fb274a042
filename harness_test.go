package shufsql_test

import (
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow/array"
	"go.uber.org/goleak"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/profile"
)

const mib = 1 << 20

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A harness is an engine with a spill folder of its own. It has the tables of testdata/demo.
type harness struct {
	*shufsql.Engine
	t          *testing.T
	limitBytes int64
	spillDir   string
}

// open takes settings as KEY=VALUE.
func open(t *testing.T, limitBytes int64, settings ...string) *harness {
	t.Helper()
	h := &harness{t: t, limitBytes: limitBytes, spillDir: t.TempDir()}
	options := shufsql.Options{MemoryLimit: limitBytes, Threads: 2, SpillDirs: []string{h.spillDir}, Settings: map[string]string{}}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		options.Settings[key] = value
	}
	var err error
	h.Engine, err = shufsql.Open(options)
	must(t, err)
	t.Cleanup(func() { must(t, h.Close()) })
	must(t, h.RegisterDir("testdata/demo"))
	return h
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (h *harness) start(sql string) *shufsql.Result {
	h.t.Helper()
	result, err := h.Query(h.t.Context(), sql)
	if err != nil {
		h.t.Fatalf("%s: %v", sql, err)
	}
	return result
}

// readRows returns each row as its values, joined by spaces.
func readRows(result *shufsql.Result) (rows []string, err error) {
	_, err = arrowio.SpellRows(result, math.MaxInt64, func(row []string) { rows = append(rows, strings.Join(row, " ")) })
	return rows, err
}

// run checks that a query succeeds within the memory limit, and leaves nothing behind.
func (h *harness) run(sql string) ([]string, *shufsql.Profile) {
	h.t.Helper()
	result := h.start(sql)
	rows, err := readRows(result)
	if err != nil {
		h.t.Fatalf("%s: %v", sql, err)
	}
	if peak := result.Profile().PeakMemoryBytes; peak > h.limitBytes {
		h.t.Errorf("%s: peak memory is %d bytes, over the limit of %d", sql, peak, h.limitBytes)
	}
	h.checkIdle()
	return rows, result.Profile()
}

func (h *harness) expect(sql string, want ...string) *shufsql.Profile {
	h.t.Helper()
	got, p := h.run(sql)
	if diff := arrowtest.Diff(got, want); diff != "" {
		h.t.Errorf("%s: %s", sql, diff)
	}
	return p
}

func (h *harness) spillFiles() []os.DirEntry {
	h.t.Helper()
	entries, err := os.ReadDir(h.spillDir)
	must(h.t, err)
	return entries
}

func (h *harness) checkIdle() {
	h.t.Helper()
	if left := h.spillFiles(); len(left) > 0 {
		h.t.Errorf("the spill folder still holds %v", left)
	}
	if held := h.PoolBytes(); held != 0 {
		h.t.Errorf("the pool still holds %d bytes", held)
	}
}

func writeParquet(t *testing.T, path string, records array.RecordReader, groupRows int) {
	t.Helper()
	must(t, arrowio.WriteFile(path, func(w io.Writer) error {
		return arrowio.Output{Format: arrowio.ParquetOutput, RowGroupRows: groupRows}.Write(w, arrowio.RowsOf(records))
	}))
}

func decisions(p *shufsql.Profile) (all []profile.Decision) {
	for _, stage := range p.Stages {
		all = append(all, stage.Decisions...)
	}
	return all
}

// expectDecision checks for a decision whose reason contains want.Why.
func expectDecision(t *testing.T, p *shufsql.Profile, want profile.Decision) {
	t.Helper()
	if !slices.ContainsFunc(decisions(p), func(d profile.Decision) bool {
		return d.Rule == want.Rule && d.Applied == want.Applied && strings.Contains(d.Why, want.Why)
	}) {
		t.Errorf("no decision is like %+v:\n%s", want, strings.Join(p.Lines(), "\n"))
	}
}
