package arrowio

import (
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// survivors returns the ranges of the first column's values in the rows that pruning leaves.
func survivors(t *testing.T, table *Table, filters ...*plan.Expr) string {
	scan := scanOf(table)
	scan.Filters = filters
	c := table.Scan(t.Context(), scan, memory.Heap{})
	defer c.Close()
	var spans []rowSpan
	for part := range table.Parts() {
		noError(t, c.Start(part, 0, table.PartRows(part)))
		for n, err := c.Next(64); n > 0 || err != nil; n, err = c.Next(64) {
			noError(t, err)
			v, err := c.Column(0, vector.AllRows(n))
			noError(t, err)
			for _, row := range v.Ints {
				if last := len(spans) - 1; last >= 0 && spans[last].end == row {
					spans[last].end++
				} else {
					spans = append(spans, rowSpan{row, row + 1})
				}
			}
		}
	}
	return strings.Trim(fmt.Sprint(spans), "[]")
}

func TestPruning(t *testing.T) {
	var rows []string
	for i := range 1000 {
		early := "null"
		if i < 100 {
			early = `"x"`
		}
		rows = append(rows, fmt.Sprintf(`{"i": %d, "even": %d, "early": %s, "real": %d}`, i, i*37%100*2+i/500*1000, early, i))
	}
	schema := arrow.NewSchema([]arrow.Field{column("i", types.BigInt), column("even", types.Integer), column("early", types.Varchar), column("real", types.Double)}, nil)
	rec, _, err := array.RecordFromJSON(arrowmemory.DefaultAllocator, schema, strings.NewReader("["+strings.Join(rows, ",")+"]"))
	noError(t, err)
	path := filepath.Join(t.TempDir(), "t.parquet")
	putFile(t, path, encodeParquet(t, rec, 500, pq.WithPageIndexEnabled(true), pq.WithDataPageSize(1), pq.WithBatchSize(100), pq.WithDictionaryDefault(false),
		pq.WithDictionaryFor("i", true), pq.WithBloomFilterEnabledFor("even", true), pq.WithBloomFilterNDVFor("even", 5000)))
	table := openTable(t, path)
	columns := plan.Refs(scanOf(table).Read)
	i, even, early, number := columns[0], columns[1], columns[2], columns[3]
	is := func(e *plan.Expr, op plan.Op, values ...int64) *plan.Expr {
		test := plan.Test(op, e)
		for _, v := range values {
			value := types.Value{Int: v}
			if e.Type == types.Double {
				value = types.FloatValue(float64(v))
			}
			test.Args = append(test.Args, plan.Const(e.Type, value))
		}
		return test
	}
	for _, c := range []struct {
		filter *plan.Expr
		want   string
	}{
		{is(i, plan.Equal, 250), "{200 300}"},
		{is(i, plan.In, 50, 450, 999), "{0 100} {400 500} {900 1000}"},
		{is(i, plan.Greater, 999), ""},
		{plan.Test(plan.Not, is(early, plan.IsNull)), "{0 100}"},
		{plan.Test(plan.Or, is(i, plan.Less, 10), is(number, plan.Less, 150)), "{0 200}"},
		{is(number, plan.Greater, 2000), "{0 1000}"}, // statistics leave NaN out
		{is(even, plan.Equal, 100), "{0 500}"},
		{is(even, plan.In, 101, 1101), ""},
		{is(even, plan.In, 101, 1100), "{500 1000}"},
	} {
		if got := survivors(t, table, c.filter); got != c.want {
			t.Errorf("%s leaves %q, want %q", c.filter, got, c.want)
		}
	}
}

// This file's page index calls every page a page of NULLs.
func TestAFalsePageIndexIsIgnored(t *testing.T) {
	table := openTable(t, sharedPath(t, "parquet-testing/datapage_v1-uncompressed-checksum.parquet"))
	present := plan.Test(plan.Not, plan.Test(plan.IsNull, scanOf(table).Read[0].Ref()))
	if survivors(t, table, present) != survivors(t, table) {
		t.Error("rows were lost")
	}
}

func TestSparksLegacyCalendar(t *testing.T) {
	// Spark 2 stores 0001-01-01, 1500-02-28, 1582-10-04 and 1582-10-15 as these days.
	const dates = `[{"x": -719164}, {"x": -171597}, {"x": -141428}, {"x": -141427}]`
	const instants = `[{"x": -62135769599000000}]`
	for _, c := range []struct {
		typ                  types.Type
		rows, metadata, want string
	}{
		{types.Date, dates, "version=2.4.8", "0001-01-01,1500-02-28,1582-10-04,1582-10-15"},
		{types.Date, dates, "version=3.5.0 legacyDateTime=", "0001-01-01,1500-02-28,1582-10-04,1582-10-15"},
		{types.Date, dates, "version=3.5.0", "0001-12-30 (BC),1500-03-09,1582-10-14,1582-10-15"},
		{types.TimestampTZ, instants, "version=3.5.0 legacyDateTime= timeZone=UTC", "0001-01-01 00:00:01+00"},
		{types.TimestampTZ, instants, "version=3.5.0 legacyDateTime= timeZone=Europe/Oslo", "Spark's legacy calendar"},
		{types.TimestampTZ, `[{"x": 0}]`, "version=2.4.8", "1970-01-01 00:00:00+00"},
	} {
		rec, _, err := array.RecordFromJSON(arrowmemory.DefaultAllocator, arrow.NewSchema([]arrow.Field{column("x", c.typ)}, nil), strings.NewReader(c.rows))
		noError(t, err)
		var out bytes.Buffer
		w, err := pqarrow.NewFileWriter(rec.Schema(), &out, nil, pqarrow.DefaultWriterProps())
		noError(t, err)
		for pair := range strings.FieldsSeq(c.metadata) {
			key, value, _ := strings.Cut(pair, "=")
			noError(t, w.AppendKeyValueMetadata("org.apache.spark."+key, value))
		}
		noError(t, w.Write(rec))
		noError(t, w.Close())
		path := filepath.Join(t.TempDir(), "t.parquet")
		putFile(t, path, out.Bytes())
		table := openTable(t, path)
		rows, err := scanText(table)
		if got := strings.Join(rows, ","); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s reads as %s (%v), want %s", c.metadata, got, err, c.want)
		}
		if stats := table.PartStats(0, 0); stats.Bounded && c.typ.Format(stats.Min) != rows[0] {
			t.Errorf("%s: the least value is said to be %s", c.metadata, c.typ.Format(stats.Min))
		}
	}
}
