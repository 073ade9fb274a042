package shufsql_test

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql"
)

func TestRegisteredFoldersAreListedAfresh(t *testing.T) {
	h, dir := open(t, 32*mib), t.TempDir()
	write := func(name string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte("n\n1\n"), 0o600)) }
	write("gone.csv")
	write("unwanted.csv")
	must(t, errors.Join(h.RegisterDir(dir), h.Register("whole", dir), h.Unregister("unwanted")))
	write("late.csv")
	write("users.csv")
	must(t, os.Remove(filepath.Join(dir, "gone.csv")))
	h.expect("SELECT (SELECT count(*) FROM late), (SELECT count(*) FROM whole), (SELECT count(*) FROM users)", "1 3 2000")
	write("later.csv")
	h.expect("SHOW TABLES", "events", "late", "later", "users", "whole")
}

func TestRegisterFS(t *testing.T) {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	must(t, errors.Join(w.AddFS(os.DirFS("testdata/demo")), w.Close()))
	zipped, err := zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	must(t, err)
	h := open(t, 32*mib)
	for _, fsys := range []fs.FS{os.DirFS("testdata/demo"), zipped} {
		must(t, h.RegisterFS("t", fsys, "u*.parquet", "./users.parquet"))
		h.expect("SELECT count(*), count(DISTINCT user_id) FROM t", "4000 2000")
		for _, path := range []string{"go.mod", "../demo/users.parquet", "-"} {
			must(t, h.RegisterFS("t", fsys, path))
			if _, err := h.Exec(t.Context(), "FROM t"); err == nil || !strings.Contains(err.Error(), path) {
				t.Errorf("%s: the error is %v", path, err)
			}
		}
	}
}

func TestRecordsOfManyArrowTypes(t *testing.T) {
	mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
	defer mem.AssertSize(t, 0)
	schema := arrow.NewSchema([]arrow.Field{
		{Name: "coded", Type: &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String}},
		{Name: "large", Type: arrow.BinaryTypes.LargeString},
		{Name: "view", Type: arrow.BinaryTypes.StringView},
		{Name: "millis", Type: &arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "UTC"}},
		{Name: "pair", Type: arrow.FixedSizeListOf(2, arrow.FixedWidthTypes.Boolean)},
		{Name: "nested", Type: arrow.StructOf(arrow.Field{Name: "l", Type: arrow.LargeListOf(arrow.PrimitiveTypes.Int8)})},
		{Name: "nothing", Type: arrow.Null},
	}, nil)
	const rows = `{"coded": "a", "large": "b", "view": "longer than twelve", "millis": 1500, "pair": [true, null], "nested": {"l": [1, 2]}} {} {"coded": "z"} `
	h := open(t, 32*mib)
	// One row a record replaces the dictionary, and all in one is cut into pieces.
	for chunk, repeats := range map[int]int{1: 2, -1: 12_001} {
		records := array.NewJSONReader(strings.NewReader(strings.Repeat(rows, repeats)), schema, array.WithChunk(chunk), array.WithAllocator(mem))
		must(t, h.RegisterRecords(t.Context(), "t", records))
		records.Release()
		scans(h, "SELECT (count(*), whole)::TEXT FROM (SELECT t AS whole FROM t) GROUP BY whole ORDER BY whole",
			fmt.Sprintf("(%d, {'coded': a, 'large': b, 'view': longer than twelve, 'millis': '1970-01-01 00:00:01.5+00', 'pair': [true, NULL], 'nested': {'l': [1, 2]}, 'nothing': NULL})", repeats),
			fmt.Sprintf("(%d, {'coded': z, 'large': NULL, 'view': NULL, 'millis': NULL, 'pair': NULL, 'nested': NULL, 'nothing': NULL})", repeats),
			fmt.Sprintf("(%d, {'coded': NULL, 'large': NULL, 'view': NULL, 'millis': NULL, 'pair': NULL, 'nested': NULL, 'nothing': NULL})", repeats))
	}
	must(t, h.Unregister("T"))
	h.checkIdle()
}

func TestRecordsLargerThanMemory(t *testing.T) {
	h := open(t, 16*mib)
	records := h.start("SELECT i, repeat('x', 200) AS pad, i::TEXT AS s FROM range(70000) t(i)")
	defer records.Release()
	must(t, h.RegisterRecords(t.Context(), "t", records))
	if len(h.spillFiles()) == 0 {
		t.Error("nothing was spilled")
	}
	scans(h, "SELECT s FROM t LIMIT 2 OFFSET 60000", "60000", "60001")
	h.refuses("was registered", "DROP TABLE t")

	failing := h.start("SELECT (CASE WHEN i < 5000 THEN '1' ELSE 'x' END)::INT FROM range(6000) t(i)")
	defer failing.Release()
	if err := h.RegisterRecords(t.Context(), "t", failing); err == nil || !errors.Is(err, failing.Err()) {
		t.Errorf("the error is %v, want the reader's", err)
	}
	running := h.start("SELECT count(*) FROM t a JOIN t b USING (i) WHERE a.s = b.s")
	must(t, h.Unregister("t"))
	if rows, err := shufsql.Collect[int](running, nil); err != nil || rows[0] != 70000 {
		t.Errorf("got %v, %v", rows, err)
	}
	if left, _ := filepath.Glob(filepath.Join(h.spillDir, "*", "*.segment*")); len(left) > 0 || h.PoolBytes() != 0 {
		t.Errorf("%v and %d bytes are left", left, h.PoolBytes())
	}
}

func TestSourceIsToldWhatIsNeeded(t *testing.T) {
	h := open(t, 32*mib, "task_round_trip=true")
	const part = "SELECT i::INT AS i, 'n' || i AS s, DATE '2026-01-01' + i::INT AS day, i::FLOAT AS f, {'a': i} AS nested FROM range(? * 10, $1 * 10 + 10) t(i)"
	described, err := h.Query(t.Context(), part, 0)
	must(t, errors.Join(err, described.Close()))
	var mu sync.Mutex
	var asked []string
	must(t, h.RegisterSource("t", shufsql.Source{Schema: described.Schema(), Parts: 3, Scan: func(ctx context.Context, r shufsql.ScanRequest) (array.RecordReader, error) {
		mu.Lock()
		defer mu.Unlock()
		asked = append(asked, fmt.Sprint(r.Columns, r.Filters))
		return h.Query(ctx, part, r.Part)
	}}))
	for _, c := range []struct{ query, want, asked string }{
		{"SELECT count(*) FROM t", "30", "[i] []"},
		{"SELECT max(s) FROM t WHERE 15 > i", "n9", "[i s] [{i < [15]}]"},
		{"SELECT count(*) FROM t WHERE s IN ('n1', 'n22')", "2", "[s] [{s IN [n1 n22]}]"},
		{"SELECT count(*) FROM t WHERE s NOT IN ('n1', 'n22')", "28", "[s] []"},
		{"SELECT count(*) FROM t WHERE s IN ('n1', NULL)", "1", "[s] []"},
		{"SELECT count(*) FROM t WHERE day IS NOT NULL", "30", "[day] [{day IS NOT NULL []}]"},
		{"SELECT count(*) FROM t WHERE day = '2026-01-02'", "1", "[day] [{day = [2026-01-02 00:00:00 +0000 UTC]}]"},
		{"SELECT count(*) FROM t WHERE day < 'infinity' AND f < 'NaN'", "30", "[day f] []"},
		{"SELECT count(*) FROM t WHERE i < 2.5 OR i > 28", "4", "[i] []"},
		{"SELECT sum(nested.a) FROM t WHERE nested.a > 27", "57", "[nested] []"},
		{"SELECT count(*) FROM t JOIN (VALUES (4), (6)) v(i) USING (i)", "2", "[i] [{i >= [4]} {i <= [6]}]"},
	} {
		asked = nil
		if h.expect(c.query, c.want); !slices.Equal(asked, slices.Repeat([]string{c.asked}, 3)) {
			t.Errorf("%s: the parts were asked for %q, want %q", c.query, asked, c.asked)
		}
	}
}

func TestSourcesThatMisbehave(t *testing.T) {
	h := open(t, 32*mib)
	schema := arrow.NewSchema([]arrow.Field{{Name: "i", Type: arrow.PrimitiveTypes.Int64}}, nil)
	type scan = func(context.Context, shufsql.ScanRequest) (array.RecordReader, error)
	from := func(query string) scan {
		return func(ctx context.Context, _ shufsql.ScanRequest) (array.RecordReader, error) {
			return h.Query(ctx, query)
		}
	}
	for want, scan := range map[string]scan{
		`no column "i" of type BIGINT`: from("SELECT 'x' AS i"),
		`no column "i"`:                from("SELECT 1::BIGINT AS j"),
		"unknown table":                from("FROM nowhere"),
		"no reader":                    func(context.Context, shufsql.ScanRequest) (array.RecordReader, error) { return nil, nil },
		"its source panicked":          func(context.Context, shufsql.ScanRequest) (array.RecordReader, error) { panic("oh") },
	} {
		must(t, h.RegisterSource("t", shufsql.Source{Schema: schema, Scan: scan}))
		if _, err := h.Exec(t.Context(), "FROM t"); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), `table "t"`) {
			t.Errorf("the error is %v, want %q", err, want)
		}
	}
	must(t, h.RegisterSource("t", shufsql.Source{Schema: schema, Scan: from("FROM range(1000000000000) t(i)")}))
	h.expect("FROM t LIMIT 2", "0", "1")
	for _, source := range []shufsql.Source{{}, {Schema: schema}, {Schema: arrow.NewSchema(slices.Repeat(schema.Fields(), 2), nil), Scan: from("")}} {
		if h.RegisterSource("t", source) == nil {
			t.Errorf("%+v was accepted", source)
		}
	}
}
