package arrowio_test

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/klauspost/compress/zstd"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/types"
)

var errInjected = errors.New("injected")

// jsonRecords returns a record for each JSON array of rows, and then the error, if there is one.
func jsonRecords(t *testing.T, fields []arrow.Field, last error, batches ...string) array.RecordReader {
	t.Helper()
	schema, mem := arrow.NewSchema(fields, nil), memory.NewCheckedAllocator(memory.DefaultAllocator)
	reader := array.ReaderFromIter(schema, func(yield func(arrow.RecordBatch, error) bool) {
		for _, batch := range batches {
			record, _, err := array.RecordFromJSON(mem, schema, strings.NewReader(batch))
			if !yield(record, err) {
				return
			}
		}
		if last != nil {
			yield(nil, last)
		}
	})
	t.Cleanup(func() {
		reader.Release()
		mem.AssertSize(t, 0)
	})
	return reader
}

func nullable(name string, t types.Type) arrow.Field {
	return arrow.Field{Name: name, Type: t.Arrow(), Nullable: true}
}

// counting returns the numbers below 10 * batches, in a column n.
func counting(t *testing.T, batches int, last error) array.RecordReader {
	t.Helper()
	texts := make([]string, batches)
	for i := range texts {
		rows := make([]string, 10)
		for j := range rows {
			rows[j] = fmt.Sprintf(`{"n": %d}`, 10*i+j)
		}
		texts[i] = "[" + strings.Join(rows, ",") + "]"
	}
	return jsonRecords(t, []arrow.Field{nullable("n", types.BigInt)}, last, texts...)
}

func written(t *testing.T, o arrowio.Output, records array.RecordReader) string {
	t.Helper()
	var out strings.Builder
	if err := o.Write(&out, arrowio.RowsOf(records)); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTextFormats(t *testing.T) {
	fields := []arrow.Field{nullable("user_id", types.Integer), nullable("s", types.Varchar), nullable("S", types.List(types.Date))}
	const rows = `[{"user_id": 1, "s": "a|_b_\t<i>\n\"", "S": ["2020-01-02", null]}, {"s": "N"}]`
	const first, second = `{"user_id":1,"s":"a|_b_\t<i>\n\"","S_1":["2020-01-02",null]}`, `{"user_id":null,"s":"N","S_1":null}`
	for _, c := range []struct {
		format arrowio.OutputFormat
		style  arrowio.CSVStyle
		want   string
	}{
		{format: arrowio.TSVOutput, want: "user_id\ts\tS\n1\t\"a|_b_\t<i>\n\"\"\"\t[2020-01-02, NULL]\n\tN\t\n"},
		{arrowio.CSVOutput, arrowio.CSVStyle{Delimiter: "-", Escape: '\\', Null: "N", NoHeader: true}, "1-\"a|_b_\t<i>\n\\\"\"-\"[2020-01-02, NULL]\"\nN-\"N\"-N\n"},
		{format: arrowio.JSONLinesOutput, want: first + "\n" + second + "\n"},
		{format: arrowio.JSONOutput, want: "[\n\t" + first + ",\n\t" + second + "\n]\n"},
		{format: arrowio.MarkdownOutput, want: "| user_id | s | S |\n|--:|---|---|\n" + `| 1 | a\|\_b\_\\t\<i\>\\n" | \[2020-01-02, NULL\] |` + "\n| NULL | N | NULL |\n"},
	} {
		if got := written(t, arrowio.Output{Format: c.format, CSV: c.style}, jsonRecords(t, fields, nil, "[]", rows)); got != c.want {
			t.Errorf("%s: got\n%swant\n%s", c.format, got, c.want)
		}
	}
	if got := written(t, arrowio.Output{Format: arrowio.JSONOutput}, jsonRecords(t, fields, nil)); got != "[\n]\n" {
		t.Errorf("no rows give %q", got)
	}
}

func TestCompressedTextIsOneStream(t *testing.T) {
	plain := written(t, arrowio.Output{Format: arrowio.JSONOutput}, counting(t, 1000, nil))
	for codec, open := range map[arrowio.Codec]func(io.Reader) (io.Reader, error){
		arrowio.Gzip: func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
		arrowio.Zstd: func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
	} {
		r, err := open(strings.NewReader(written(t, arrowio.Output{Format: arrowio.JSONOutput, Codec: codec}, counting(t, 1000, nil))))
		if err != nil {
			t.Fatal(err)
		}
		if got, err := io.ReadAll(r); string(got) != plain || !json.Valid(got) {
			t.Errorf("%s: got %d bytes, want %d: %v", codec, len(got), len(plain), err)
		}
	}
}

func TestCSVQuoting(t *testing.T) {
	got := written(t, arrowio.Output{Format: arrowio.CSVOutput}, jsonRecords(t, []arrow.Field{nullable("a,b", types.Varchar), nullable("x", types.Double), nullable("raw", types.Blob)}, nil,
		`[{"a,b": "", "x": 1, "raw": ""}, {"a,b": null, "x": null, "raw": null}, {"a,b": "say \"hi\"\n", "x": 1e20, "raw": "ACw="}, {"a,b": "#1"}, {"a,b": " é "}]`))
	want := `"a,b",x,raw
"",1.0,""
,,
"say ""hi""
",1e+20,"\x00,"
"#1",,
 é ,,
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestCSVKeepsOrder(t *testing.T) {
	var want strings.Builder
	want.WriteString("n\n")
	for n := range 5000 {
		fmt.Fprintln(&want, n)
	}
	if written(t, arrowio.Output{Format: arrowio.CSVOutput}, counting(t, 500, nil)) != want.String() {
		t.Error("the rows are missing or out of order")
	}
}

func TestTableAlignsAndEscapes(t *testing.T) {
	got := written(t, arrowio.Output{Format: arrowio.TableOutput}, jsonRecords(t, []arrow.Field{nullable("a\nb", types.Varchar), nullable("n", types.Integer)}, nil,
		`[{"a\nb": "日本語", "n": 1}, {"a\nb": "\u001b[2J\u202e", "n": null}]`))
	want := `┌───────────────┬──────┐
│ a\nb          │    n │
├───────────────┼──────┤
│ 日本語        │    1 │
│ \x1b[2J\u202e │ NULL │
└───────────────┴──────┘
2 rows
`
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestTableIsBounded(t *testing.T) {
	got := written(t, arrowio.Output{Format: arrowio.TableOutput}, counting(t, 123, nil))
	if !strings.Contains(got, "│ 999 │\n└") || !strings.Contains(got, "1,230 rows, of which the last 230 are left out") {
		t.Errorf("the table ends with %q", got[len(got)-200:])
	}
	got = written(t, arrowio.Output{Format: arrowio.TableOutput}, jsonRecords(t, []arrow.Field{nullable("s", types.Varchar)}, nil, `[{"s": "`+strings.Repeat("x", 5000)+`"}]`))
	if !strings.Contains(got, "│ "+strings.Repeat("x", 199)+"… │") {
		t.Errorf("the long value is not cut:\n%s", got)
	}
}

func TestTableFitsTheScreen(t *testing.T) {
	fields := []arrow.Field{nullable("id", types.BigInt), nullable("text", types.Varchar), nullable("big", types.BigInt), nullable("last", types.Varchar)}
	const row = `{"id": 1234567, "text": "日本語 and a good deal more text", "big": 123456789012345, "last": "z"}`
	for width, want := range map[int]string{
		80: "│ 1234567 │ 日本語 and a good deal more text │ 123456789012345 │ z    │\n",
		60: "│ 1234567 │ 日本語 and a good de… │ 123456789012345 │ z    │\n",
		40: "│ 1234567 │ 日本語 and a good deal mo… │\n",
		8:  "│ 123… │\n",
	} {
		output := arrowio.Output{Format: arrowio.TableOutput, Table: arrowio.TableStyle{Width: width, Rows: 1}}
		got := written(t, output, jsonRecords(t, fields, nil, "["+row+","+row+"]"))
		if !strings.Contains(got, want) || !strings.Contains(got, "2 rows, of which the last is left out") ||
			strings.Contains(got, "are cut") != (width < 80) || strings.Contains(got, "No room for 2 of 4 columns: big, last") != (width == 40) {
			t.Errorf("in %d columns:\n%s", width, got)
		}
	}
}

// A fullDisk fails once it has taken some bytes.
type fullDisk struct{ free int }

func (d *fullDisk) Write(p []byte) (int, error) {
	if d.free -= len(p); d.free < 0 {
		return 0, errInjected
	}
	return len(p), nil
}

func TestWritersReportFailures(t *testing.T) {
	for _, format := range arrowio.OutputFormats {
		write := func(w io.Writer, records array.RecordReader) error {
			return arrowio.Output{Format: format}.Write(w, arrowio.RowsOf(records))
		}
		t.Run(string(format), func(t *testing.T) {
			var out bytes.Buffer
			if err := write(&out, counting(t, 0, errInjected)); !errors.Is(err, errInjected) || out.Len() > 0 {
				t.Errorf("a reader that fails at once: got %v after %q", err, &out)
			}
			if err := write(io.Discard, counting(t, 50, errInjected)); !errors.Is(err, errInjected) {
				t.Errorf("a reader that fails late: got %v", err)
			}
			for _, free := range []int{0, 100, 1000} {
				if err := write(&fullDisk{free}, counting(t, 50, nil)); !errors.Is(err, errInjected) {
					t.Errorf("a disk with %d bytes free: got %v", free, err)
				}
			}
			if err := write(io.Discard, jsonRecords(t, []arrow.Field{{Name: "l", Type: arrow.ListOf(arrow.Null)}}, nil)); err == nil {
				t.Error("a list column was accepted")
			}
		})
	}
}

func TestParquetRowGroups(t *testing.T) {
	path := filepath.Join(t.TempDir(), "n.parquet")
	if err := arrowio.WriteFile(path, func(w io.Writer) error {
		return arrowio.Output{Format: arrowio.ParquetOutput, RowGroupRows: 25}.Write(w, arrowio.RowsOf(counting(t, 6, nil)))
	}); err != nil {
		t.Fatal(err)
	}
	table, err := arrowio.OpenTable("n", []string{path})
	if err != nil {
		t.Fatal(err)
	}
	var got []int64
	for part := range table.Parts() {
		got = append(got, table.PartRows(part), table.PartStats(part, 0).Max.Int)
	}
	if want := []int64{25, 24, 25, 49, 10, 59}; !slices.Equal(got, want) {
		t.Errorf("each group's rows and maximum are %v, want %v", got, want)
	}
}

func TestWriteFileReplacesOnlyOnSuccess(t *testing.T) {
	dir := t.TempDir()
	path, link := filepath.Join(dir, "out"), filepath.Join(dir, "link")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o600), os.Symlink(path, link)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		err  error
		want string
	}{{errInjected, "old"}, {nil, "new"}} {
		err := arrowio.WriteFile(link, func(w io.Writer) error {
			_, err := io.WriteString(w, "new")
			return errors.Join(err, c.err)
		})
		text, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		info, _ := os.Stat(path)
		if !errors.Is(err, c.err) || string(text) != c.want || len(entries) != 2 || info.Mode().Perm() != 0o600 {
			t.Errorf("got error %v, text %q, mode %v and files %v; want %v and %q", err, text, info.Mode(), entries, c.err, c.want)
		}
	}
}
