package arrowio

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// ipcBytes writes a batch for each JSON array of rows.
func ipcBytes(t *testing.T, asFile bool, fields []arrow.Field, batches []string, options ...ipc.Option) string {
	t.Helper()
	var out bytes.Buffer
	schema := arrow.NewSchema(fields, nil)
	options = append(options, ipc.WithSchema(schema))
	var w interface {
		Write(arrow.RecordBatch) error
		Close() error
	} = ipc.NewWriter(&out, options...)
	if asFile {
		var err error
		if w, err = ipc.NewFileWriter(&out, options...); err != nil {
			t.Fatal(err)
		}
	}
	for _, rows := range batches {
		rec, _, err := array.RecordFromJSON(arrowmemory.DefaultAllocator, schema, strings.NewReader(rows))
		if err != nil {
			t.Fatal(err)
		}
		if err := w.Write(rec); err != nil {
			t.Fatal(err)
		}
	}
	if err := w.Close(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func nullable(name string, t arrow.DataType) arrow.Field {
	return arrow.Field{Name: name, Type: t, Nullable: true}
}

var codedText = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Uint8, ValueType: arrow.BinaryTypes.String}

// everyArrowType returns fields, their rows in JSON, and the outcome of reading them.
func everyArrowType() (fields []arrow.Field, rows, want string) {
	numbers, fixed := arrow.PrimitiveTypes, arrow.FixedWidthTypes
	var members, header, values []string
	for i, c := range []struct {
		stored          arrow.DataType
		json, sql, text string
	}{
		{arrow.Null, "null", "NULL", "∅"},
		{fixed.Boolean, "true", "BOOLEAN", "true"},
		{numbers.Int8, "-128", "TINYINT", "-128"},
		{numbers.Uint16, "65535", "USMALLINT", "65535"},
		{numbers.Uint64, `"18446744073709551615"`, "UBIGINT", "18446744073709551615"},
		{fixed.Float16, "-1.5", "FLOAT", "-1.5"},
		{numbers.Float32, "0.25", "FLOAT", "0.25"},
		{numbers.Float64, "0.1", "DOUBLE", "0.1"},
		{&arrow.Decimal32Type{Precision: 5, Scale: 2}, `"-1.25"`, "DECIMAL(5,2)", "-1.25"},
		{&arrow.Decimal128Type{Precision: 15, Scale: 2}, `"-1.25"`, "DECIMAL(15,2)", "-1.25"},
		{&arrow.Decimal256Type{Precision: 30, Scale: 1}, `"-12345678901234567890.5"`, "DECIMAL(30,1)", "-12345678901234567890.5"},
		{fixed.Date32, `"1969-12-31"`, "DATE", "1969-12-31"},
		{fixed.Date64, `"2024-02-29"`, "DATE", "2024-02-29"},
		{fixed.Time32ms, `"10:20:30.5"`, "TIME", "10:20:30.5"},
		{&arrow.TimestampType{Unit: arrow.Second}, "86401", "TIMESTAMP", "1970-01-02 00:00:01"},
		{&arrow.TimestampType{Unit: arrow.Nanosecond}, "1", "TIMESTAMP_NS", "1970-01-01 00:00:00.000000001"},
		{&arrow.TimestampType{Unit: arrow.Nanosecond, TimeZone: "+02:00"}, "2000", "TIMESTAMP WITH TIME ZONE", "1970-01-01 00:00:00.000002+00"},
		{fixed.Duration_ms, "1500", "INTERVAL", "00:00:01.5"},
		{fixed.MonthInterval, `{"months":14}`, "INTERVAL", "1 year 2 months"},
		{fixed.DayTimeInterval, `{"days":2,"milliseconds":1000}`, "INTERVAL", "2 days 00:00:01"},
		{fixed.MonthDayNanoInterval, `{"months":1,"days":2,"nanoseconds":1000}`, "INTERVAL", "1 month 2 days 00:00:00.000001"},
		{arrow.BinaryTypes.String, `"é"`, "VARCHAR", "é"},
		{arrow.BinaryTypes.LargeBinary, `"AP8="`, "BLOB", `\x00\xFF`},
		{arrow.BinaryTypes.StringView, `"longer than twelve bytes"`, "VARCHAR", "longer than twelve bytes"},
		{arrow.BinaryTypes.BinaryView, `"YWI="`, "BLOB", "ab"},
		{&arrow.FixedSizeBinaryType{ByteWidth: 2}, `"YWI="`, "BLOB", "ab"},
		{types.UUID.Arrow(), `"00112233-4455-6677-8899-aabbccddeeff"`, "UUID", "00112233-4455-6677-8899-aabbccddeeff"},
		{codedText, `"red"`, "VARCHAR", "red"},
		{arrow.LargeListOf(codedText), `["a",null,"b","a"]`, "VARCHAR[]", "[a, NULL, b, a]"},
		{arrow.FixedSizeListOf(2, numbers.Int32), "[1,2]", "INTEGER[]", "[1, 2]"},
		{arrow.MapOf(arrow.BinaryTypes.String, numbers.Int64), `[{"key":"k","value":1}]`, "MAP(VARCHAR, BIGINT)", "{k=1}"},
		{arrow.StructOf(nullable("l", arrow.ListOf(fixed.Boolean))), `{"l":[false]}`, "STRUCT(l BOOLEAN[])", "{'l': [false]}"},
	} {
		name := fmt.Sprint("c", i)
		fields, members = append(fields, nullable(name, c.stored)), append(members, fmt.Sprintf("%q:%s", name, c.json))
		header, values = append(header, name+" "+c.sql), append(values, c.text)
	}
	row := "{" + strings.Join(members, ",") + "}"
	three := " / " + strings.Join(values, "|") + " / " + strings.Repeat("∅|", len(values)-1) + "∅ / " + strings.Join(values, "|")
	return fields, "[" + strings.Repeat(row+",{},"+row+",", 2) + row + ",{}," + row + "]", strings.Join(header, "|") + strings.Repeat(three, 3)
}

func TestArrowTypes(t *testing.T) {
	fields, rows, want := everyArrowType()
	for name, content := range map[string]string{
		"stream":   ipcBytes(t, false, fields, []string{rows, "[]"}),
		"file":     ipcBytes(t, true, fields, []string{rows}),
		"LZ4 file": ipcBytes(t, true, fields, []string{rows}, ipc.WithLZ4()),
		"zstd":     ipcBytes(t, false, fields, []string{rows}, ipc.WithZstd(), ipc.WithMinSpaceSavings(0.1)),
		"gzip":     gzipped(t, ipcBytes(t, true, fields, []string{rows})),
	} {
		for _, batchRows := range []int{2, 100} {
			if got := (textRead{format: plan.Arrow, batchRows: batchRows}).outcome(t, content); got != want {
				t.Errorf("%s:\n got %s\nwant %s", name, got, want)
			}
		}
	}
}

func TestArrowDictionariesChange(t *testing.T) {
	batches := []string{`[{"d":"a"}]`, `[{"d":"a"},{"d":"b"}]`, `[{"d":"c"},{}]`}
	for _, deltas := range []bool{false, true} {
		content := ipcBytes(t, false, []arrow.Field{nullable("d", codedText)}, batches, ipc.WithDictionaryDeltas(deltas))
		if got := (textRead{format: plan.Arrow}).outcome(t, content); got != "d VARCHAR / a / a / b / c / ∅" {
			t.Errorf("deltas %t: %s", deltas, got)
		}
	}
}

func TestArrowFilesMatchByName(t *testing.T) {
	first := ipcBytes(t, true, []arrow.Field{nullable("a", arrow.PrimitiveTypes.Int8), nullable("b", codedText)}, []string{`[{"a":1,"b":"x"}]`})
	second := ipcBytes(t, false, []arrow.Field{nullable("v", arrow.ListViewOf(codedText)), nullable("A", arrow.PrimitiveTypes.Float32)}, []string{`[{"v":["y"],"A":300}]`})
	if got := (textRead{format: plan.Arrow, only: []int{0, 1}}).outcome(t, first, second); got != "a DOUBLE|b VARCHAR / 1.0|x / 300.0|∅" {
		t.Error(got)
	}
	if got := (textRead{format: plan.Arrow}).outcome(t, second); got != "error: the Arrow type list view is not supported" {
		t.Error(got)
	}
}

func TestLargeArrowBatchIsReadInLittleMemory(t *testing.T) {
	value := strings.Repeat("x", 20_000)
	rows := "[" + strings.Repeat(`{"s":"`+value+`"},`, 199) + "{}]"
	content := ipcBytes(t, true, []arrow.Field{nullable("s", arrow.BinaryTypes.String)}, []string{rows})
	pool := memory.NewPool(1 << 20)
	got, err := textRead{format: plan.Arrow, pool: pool}.rows(t, content)
	if err := errors.Join(err, pool.Close()); err != nil || len(got) != 201 || got[199][0] != value {
		t.Errorf("%d rows, %v", len(got), err)
	}
}

func TestDamagedArrowIsAnErrorAndNoPanic(t *testing.T) {
	fields, rows, want := everyArrowType()
	r := textRead{format: plan.Arrow, pool: memory.NewPool(64 << 20)}
	defer func() { _ = r.pool.Close() }()
	for _, asFile := range []bool{false, true} {
		content := ipcBytes(t, asFile, fields, []string{rows})
		if got := r.outcome(t, content[:len(content)-20]); got != "error: f1: the Arrow data is cut short" {
			t.Errorf("truncated: %s", got)
		}
		refused := 0
		for at := 0; at < len(content); at += 29 {
			damaged := []byte(content)
			damaged[at] ^= 0x81
			if got := r.outcome(t, string(damaged)); got != want && strings.HasPrefix(got, "error: ") {
				refused++
			}
		}
		if refused == 0 {
			t.Error("no damage was noticed")
		}
	}
	if got := r.outcome(t, "id,name\n1,x\n"); got != "error: f1: it is not an Arrow IPC file or stream" {
		t.Error(got)
	}
}
