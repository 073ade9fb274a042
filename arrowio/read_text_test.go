package arrowio

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/plainfile"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

type memoryFile struct {
	name string
	*strings.Reader
}

func (f memoryFile) Name() string                                 { return f.name }
func (f memoryFile) Open(context.Context) (storage.Reader, error) { return f, nil }
func (memoryFile) Close()                                         {}

type namedOptions = map[string]plan.Option

// scalarOptions takes names and values in turn.
func scalarOptions(pairs ...string) namedOptions {
	options := namedOptions{}
	for i := 0; i < len(pairs); i += 2 {
		options[pairs[i]] = plan.Option{Text: pairs[i+1]}
	}
	return options
}

func typesOption(name string, fields []types.Field, pairs ...string) namedOptions {
	options, option := scalarOptions(pairs...), plan.Option{Nested: true}
	for _, field := range fields {
		option.Keys, option.Items = append(option.Keys, field.Name), append(option.Items, plan.Option{Type: field.Type})
	}
	options[name] = option
	return options
}

// A textRead is one way to read some files.
type textRead struct {
	format    plan.Format
	options   namedOptions
	partBytes int64
	batchRows int
	pool      *memory.Pool
	only      []int // fields; all if nil
}

// rows returns the names and types, and then each row's values. NULL is ∅.
func (r textRead) rows(t testing.TB, contents ...string) (rows [][]string, err error) {
	if r.pool == nil {
		r.pool = memory.NewPool(256 << 20)
		defer func() { err = errors.Join(err, r.pool.Close()) }()
	}
	account := r.pool.NewAccount()
	defer account.Close()
	var files []storage.File
	for i, content := range contents {
		files = append(files, memoryFile{fmt.Sprint("f", i+1), strings.NewReader(content)})
	}
	tempFile := func() (*os.File, error) {
		f, err := os.CreateTemp(t.TempDir(), "")
		t.Cleanup(func() { _ = f.Close() })
		return f, err
	}
	opener := &plainfile.Opener{Threads: 3, Memory: account, TempFile: tempFile, PartBytes: r.partBytes}
	fields, source, err := openWith(t.Context(), r.format, files, r.options, nil, opener)
	if held := r.pool.UsedBytes(); held > 0 {
		t.Errorf("opening left %d bytes allocated", held)
	}
	if err != nil {
		return nil, err
	}
	if r.only == nil {
		for i := range fields {
			r.only = append(r.only, i)
		}
	}
	var header []string
	for _, i := range r.only {
		if fields[i].Unreadable != "" {
			return nil, errors.New(fields[i].Unreadable)
		}
		header = append(header, fields[i].Name+" "+fields[i].Type.String())
	}
	rows = [][]string{header}
	cursor := source.NewCursor(t.Context(), r.only, account)
	defer cursor.Close()
	for i, part := range source.Parts() {
		// In two pieces, as the scheduler may cut a part.
		cuts := []int64{0, part.Rows / 2, part.Rows}
		if part.Estimated {
			cuts = cuts[1:]
		}
		for piece := range len(cuts) - 1 {
			if err := cursor.Start(i, cuts[piece], cuts[piece+1]); err != nil {
				return nil, err
			}
			if rows, err = r.appendRows(rows, cursor, fields); err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

func (r textRead) appendRows(rows [][]string, cursor Cursor, fields []plan.Field) ([][]string, error) {
	for {
		n, err := cursor.Next(cmp.Or(r.batchRows, vector.MaxRows))
		if n == 0 || err != nil {
			return rows, err
		}
		batch := make([][]string, n)
		for i, field := range r.only {
			v, err := cursor.Column(i, vector.AllRows(n))
			if err != nil {
				return nil, err
			}
			for row := range batch {
				text := "∅"
				if !v.IsNull(row) {
					text = fields[field].Type.Format(v.Value(row))
				}
				batch[row] = append(batch[row], text)
			}
		}
		rows = append(rows, batch...)
	}
}

// outcome spells a table as cells between | and rows between /, or an error after "error: ".
func (r textRead) outcome(t testing.TB, contents ...string) string {
	rows, err := r.rows(t, contents...)
	if err != nil {
		return "error: " + err.Error()
	}
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	return strings.Join(lines, " / ")
}

type textCase struct {
	name, text string
	want       string // an outcome, or the start of an error
	options    namedOptions
}

// checkTextCases reads each case whole and in tiny parts. A form feed separates its files.
func checkTextCases(t *testing.T, format plan.Format, cases []textCase) {
	for _, c := range cases {
		for _, r := range []textRead{{}, {partBytes: 5, batchRows: 2}} {
			r.format, r.options = format, c.options
			got := r.outcome(t, strings.Split(c.text, "\f")...)
			if got != c.want && (!strings.HasPrefix(c.want, "error: ") || !strings.HasPrefix(got, c.want)) {
				t.Errorf("%s, parts of %d bytes:\n got %s\nwant %s", c.name, r.partBytes, got, c.want)
				break
			}
		}
	}
}

func gzipped(t *testing.T, text string) string {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, gzip.BestSpeed)
	if _, err := w.Write([]byte(text)); errors.Join(err, w.Close()) != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestPackedTextReadsLikePlainText(t *testing.T) {
	var plain strings.Builder
	plain.WriteString("id,name\n")
	for i := range 600 {
		fmt.Fprintf(&plain, "%d,%s\n", i, strings.Repeat("ü", 300+i%7))
	}
	text, r := plain.String(), textRead{format: plan.CSV}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
	if err != nil {
		t.Fatal(err)
	}
	little, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	big, _ := unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().String(text)
	packed := map[string]string{
		"gzip": gzipped(t, text), "two gzip members": gzipped(t, text[:999]) + gzipped(t, text[999:]),
		"zstd": string(encoder.EncodeAll([]byte(text), nil)), "UTF-16LE": little, "UTF-16BE in gzip": gzipped(t, big),
		"marked UTF-8": "\uFEFF" + text, "marked UTF-8 in gzip": gzipped(t, "\uFEFF"+text),
	}
	want := r.outcome(t, text, text)
	for name, content := range packed {
		if got := r.outcome(t, content, content); got != want {
			t.Errorf("%s: got %.100s", name, got)
		}
	}
	for _, name := range []string{"gzip", "zstd"} {
		if got := r.outcome(t, packed[name][:len(packed[name])-3]); got != "error: f1: the compressed data is cut short" {
			t.Errorf("truncated %s: got %.100s", name, got)
		}
	}
}

func TestLargeTextIsReadInLittleMemory(t *testing.T) {
	pool := memory.NewPool(9 << 20)
	defer func() { _ = pool.Close() }()
	filler := strings.Repeat("x", 5000)
	for format, line := range map[plan.Format]string{plan.CSV: "7," + filler + "\n", plan.JSON: `{"a":7,"b":"` + filler + "\"}\n"} {
		content := strings.Repeat(gzipped(t, strings.Repeat(line, 100)), 30)
		rows, err := textRead{format: format, pool: pool, only: []int{0}}.rows(t, content)
		if err != nil || len(rows) != 1+3000 || rows[3000][0] != "7" {
			t.Errorf("%s: %d rows, %v", format, len(rows), err)
		}
	}
	_, err := textRead{format: plan.CSV, pool: pool}.rows(t, "a,b\n1,2\n3,4\n5,\""+strings.Repeat(filler, 2000))
	if !errors.Is(err, memory.ErrLimit) || !strings.HasPrefix(err.Error(), "f1: line 4: the record is very long, or a quote") {
		t.Errorf("a record that outgrows memory: %v", err)
	}
}

func TestLongRecords(t *testing.T) {
	value := strings.Repeat("abc ", 200_000)
	for _, c := range []struct {
		format     plan.Format
		limit, doc string
	}{
		{plan.CSV, "max_line_size", "a,b\n1,x\n2,\"%s\"\n3,y\n"},
		{plan.JSON, "maximum_object_size", "[\n" + `{"a":1,"b":"x"},` + "\n" + `{"a":2,"b":"%s"},{"a":3,"b":"y"}]`},
	} {
		text := fmt.Sprintf(c.doc, value)
		if got := (textRead{format: c.format}).outcome(t, text); got != "a BIGINT|b VARCHAR / 1|x / 2|"+value+" / 3|y" {
			t.Errorf("%s: got %.100s", c.format, got)
		}
		got := textRead{format: c.format, options: scalarOptions(c.limit, "524288")}.outcome(t, text)
		if want := "error: f1: line 3: the record is longer than 512 KiB, or a quote in it is never closed; " + c.limit + " raises the limit"; got != want {
			t.Errorf("%s: got %.200s", c.format, got)
		}
	}
}

func TestDamagedTextReadsAlikeHoweverItIsCut(t *testing.T) {
	samples := map[plan.Format][]string{
		plan.CSV: {"a,b,c\n" + strings.Repeat("1.5,\"x,\"\"y\",2024-01-02\r\n-2,,\n", 4), "a;b\n\n" + strings.Repeat("1,5; é\n", 6)},
		plan.JSON: {
			strings.Repeat(`{"a":1.5,"b":{"c":[1,null],"d":"\u00e9"},"e":true}`+"\n", 4),
			"[" + strings.Repeat(`{"a":"2024-01-02","m":{}}, `, 5) + "{}]",
		},
	}
	rapid.Check(t, func(rt *rapid.T) {
		r := textRead{format: rapid.SampledFrom([]plan.Format{plan.CSV, plan.JSON}).Draw(rt, "format")}
		r.options = scalarOptions("ignore_errors", fmt.Sprint(rapid.Bool().Draw(rt, "ignore")))
		text := rapid.SampledFrom(samples[r.format]).Draw(rt, "sample")
		for range rapid.IntRange(1, 4).Draw(rt, "edits") {
			at := rapid.IntRange(0, len(text)-1).Draw(rt, "at")
			text = text[:at] + rapid.StringMatching(`["\\,;:{}\[\]\r\n 0e.-]{0,2}`).Draw(rt, "new") + text[at+rapid.IntRange(0, 1).Draw(rt, "cut"):]
		}
		want := r.outcome(t, text)
		r.partBytes, r.batchRows = rapid.Int64Range(1, 99).Draw(rt, "part"), 3
		if got := r.outcome(t, text); got != want || strings.Contains(got, "changed during") {
			rt.Fatalf("%q:\n got %s\nwant %s", text, got, want)
		}
	})
}
