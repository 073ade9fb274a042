package arrowio

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// An OutputFormat is a way to write rows.
type OutputFormat string

// The formats.
const (
	TableOutput       OutputFormat = "table"
	CSVOutput         OutputFormat = "csv"
	TSVOutput         OutputFormat = "tsv"
	JSONOutput        OutputFormat = "json" // one array
	JSONLinesOutput   OutputFormat = "jsonl"
	MarkdownOutput    OutputFormat = "markdown"
	ParquetOutput     OutputFormat = "parquet"
	ArrowOutput       OutputFormat = "arrow" // IPC's file format
	ArrowStreamOutput OutputFormat = "arrows"
)

// OutputFormats lists the formats.
var OutputFormats = []OutputFormat{
	TableOutput, CSVOutput, TSVOutput, JSONOutput, JSONLinesOutput, MarkdownOutput, ParquetOutput, ArrowOutput, ArrowStreamOutput,
}

// ParseOutputFormat returns the format with a name or an extension.
func ParseOutputFormat(name string) (OutputFormat, error) {
	others := map[OutputFormat]OutputFormat{
		"ndjson": JSONLinesOutput, "md": MarkdownOutput, "parq": ParquetOutput, "pq": ParquetOutput, "feather": ArrowOutput, "ipc": ArrowOutput,
	}
	format := OutputFormat(strings.ToLower(name))
	if format = cmp.Or(others[format], format); !slices.Contains(OutputFormats, format) {
		return "", fmt.Errorf("the format %q is not supported; the formats are %s", name, joined(OutputFormats))
	}
	return format, nil
}

func joined[T ~string](names []T) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(names), "[]"), " ", ", ")
}

// IsText reports whether the format is one that people can read, and that results can follow each other in.
func (f OutputFormat) IsText() bool {
	return f != ParquetOutput && f != ArrowOutput && f != ArrowStreamOutput
}

// SplitExtension returns a path's extension without its dot, and the codec that a second one such as .gz names.
func SplitExtension(path string) (extension string, codec Codec) {
	for codec, suffix := range codecSuffixes {
		if rest, ok := strings.CutSuffix(strings.ToLower(path), suffix); ok {
			return strings.TrimPrefix(filepath.Ext(rest), "."), codec
		}
	}
	return strings.TrimPrefix(filepath.Ext(path), "."), ""
}

// An Output says how to write rows. Only Format is required.
type Output struct {
	Format OutputFormat
	// Codec compresses the whole of a text format, and the pages or buffers of another. The default is Snappy for Parquet, and otherwise none.
	Codec Codec
	Level int // of gzip or zstd

	// Threads is how many encode at once. The default is GOMAXPROCS.
	Threads int
	// HeapBytes is about the most that the writer takes of the Go heap, counting garbage. The default is MaxHeapBytes.
	HeapBytes int64

	// RowGroupRows and RowGroupBytes bound a row group of a Parquet file. HeapBytes may make it smaller.
	RowGroupRows  int
	RowGroupBytes int64 // before encoding
	CSV           CSVStyle
	Table         TableStyle
}

// Extension returns the end of a file's name, from its first dot.
func (o Output) Extension() string {
	if o.Format.IsText() {
		return "." + string(o.Format) + codecSuffixes[o.Codec]
	}
	return "." + string(o.Format)
}

// MaxHeapBytes returns the most HeapBytes that the output has any use for.
func (o Output) MaxHeapBytes() int64 {
	switch threads := int64(o.threads()); {
	case o.Format == ParquetOutput:
		return o.rowGroupBytes() * rowGroupOverhead * (threads + 1)
	case o.Codec != "" && o.Codec != Uncompressed:
		return threads * 16 << 20
	default:
		return threads * 2 * textOverhead * vector.MaxTextBytes
	}
}

func (o Output) threads() int { return cmp.Or(o.Threads, runtime.GOMAXPROCS(0)) }

// Check returns the error that Write would for the options alone.
func (o Output) Check() error {
	if _, err := ParseOutputFormat(string(o.Format)); err != nil {
		return err
	}
	if o.RowGroupRows < 0 || o.RowGroupBytes < 0 {
		return errors.New("the size of a row group cannot be negative")
	}
	if _, err := o.CSV.complete(o.Format); err != nil {
		return err
	}
	return o.checkCodec()
}

// Rows is a result that gives its records to a function, in order, until that fails.
type Rows struct {
	Schema *arrow.Schema
	Each   func(yield func(arrow.RecordBatch) error) error
	// Zone is the one in which text formats spell a TIMESTAMPTZ.
	Zone *types.Zone
}

// RowsOf returns what a reader has left, in its time zone if it has one.
func RowsOf(records array.RecordReader) Rows {
	var zone *types.Zone
	if zoned, ok := records.(interface{ TimeZone() *types.Zone }); ok {
		zone = zoned.TimeZone()
	}
	return Rows{Schema: records.Schema(), Zone: zone, Each: func(yield func(arrow.RecordBatch) error) error {
		for records.Next() {
			if err := yield(records.RecordBatch()); err != nil {
				return err
			}
		}
		return records.Err()
	}}
}

// Write writes the rows as they come, encoding them on several threads. It writes nothing if they fail
// before their first record. Values are spelled as DuckDB spells them.
func (o Output) Write(w io.Writer, rows Rows) error {
	if !o.Format.IsText() {
		rows.Zone = nil
	}
	columns, err := rows.columnTypes()
	if err = cmp.Or(err, o.Check()); err != nil {
		return err
	}
	o.Threads, o.HeapBytes = o.threads(), cmp.Or(o.HeapBytes, o.MaxHeapBytes())
	switch o.Format {
	case TableOutput:
		return o.Table.write(w, rows, columns)
	case ParquetOutput:
		return o.writeParquet(w, rows, columns)
	case ArrowOutput, ArrowStreamOutput:
		return o.writeIPC(w, rows)
	case MarkdownOutput:
		return o.writeText(w, rows, markdownLayout(rows.Schema, columns))
	case JSONOutput, JSONLinesOutput:
		return o.writeText(w, rows, jsonLayout(rows.Schema, columns, o.Format == JSONOutput))
	}
	style, _ := o.CSV.complete(o.Format)
	return o.writeText(w, rows, style.layout(rows.Schema, columns))
}

// UniqueNames returns the fields' names, made to differ in more than case: a, a_1.
func UniqueNames(s *arrow.Schema) []string {
	names, taken := make([]string, s.NumFields()), map[string]bool{}
	for i, field := range s.Fields() {
		names[i] = field.Name
		for n := 1; taken[strings.ToLower(names[i])]; n++ {
			names[i] = fmt.Sprintf("%s_%d", field.Name, n)
		}
		taken[strings.ToLower(names[i])] = true
	}
	return names
}
