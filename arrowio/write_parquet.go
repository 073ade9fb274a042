package arrowio

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"golang.org/x/sync/errgroup"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

const (
	// RowGroupRows is the usual number of rows in a row group, which is DuckDB's.
	RowGroupRows = 122_880
	// RowGroupBytes is the usual most that a row group's values take before encoding.
	RowGroupBytes = 32 << 20
	// Larger pages and dictionaries compress little better, and each column holds one of each.
	pageBytes, dictionaryBytes = 256 << 10, 128 << 10
)

// RowGroups bounds the row groups of a file, and a zero field takes the usual value.
// A row group is held on the Go heap while it is written.
type RowGroups struct {
	Rows  int
	Bytes int // about, before encoding
}

// WriteParquet writes the rows as a Snappy-compressed Parquet file. A repeated column name gets a
// suffix: a, a_1. After an error the file has no footer, so nobody takes it for the whole result.
//
// It drives arrow-go's column writers itself, since pqarrow writes no intervals and links gRPC,
// which slows the start of every program that imports this package.
func (g RowGroups) WriteParquet(w io.Writer, records array.RecordReader) error {
	groupRows, groupBytes := cmp.Or(g.Rows, RowGroupRows), cmp.Or(g.Bytes, RowGroupBytes)
	if groupRows < 1 {
		return fmt.Errorf("a row group cannot have %d rows", groupRows)
	}
	columns, err := columnTypes(records.Schema())
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(w, 1<<16)
	p, err := newParquetWriter(out, uniqueNames(records.Schema()), columns)
	if err != nil {
		return err
	}
	batch := vector.NewBatch(len(columns))
	for records.Next() {
		record := records.RecordBatch()
		for from, rows := 0, int(record.NumRows()); from < rows; from += batch.Rows {
			loadRows(batch, record, from, from+min(rows-from, groupRows-p.rows, vector.MaxRows))
			if err := p.write(batch, groupRows, groupBytes); err != nil {
				return err
			}
		}
	}
	if err := records.Err(); err != nil {
		return err
	}
	if err := p.file.Close(); err != nil {
		return err
	}
	return out.Flush()
}

// uniqueNames returns the fields' names, made to differ in more than case.
func uniqueNames(s *arrow.Schema) []string {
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

type parquetWriter struct {
	file    *file.Writer
	columns []parquetColumn

	group       file.BufferedRowGroupWriter // nil between row groups
	rows, bytes int                         // in group
}

func newParquetWriter(w io.Writer, names []string, columns []types.Type) (p *parquetWriter, err error) {
	p = &parquetWriter{columns: make([]parquetColumn, len(columns))}
	properties := []parquet.WriterProperty{
		parquet.WithCompression(compress.Codecs.Snappy), parquet.WithDataPageSize(pageBytes), parquet.WithDictionaryPageSizeLimit(dictionaryBytes),
	}
	nodes := make(schema.FieldList, len(columns))
	for i, t := range columns {
		p.columns[i].sqlType = t
		if nodes[i], err = parquetNode(names[i], t); err != nil {
			return nil, fmt.Errorf("column %q: %w", names[i], err)
		}
		// Intervals have no order. Bounds on floats would leave NaN out, and readers that trust them lose rows.
		if t.IsFloat() || t == types.Interval {
			properties = append(properties, parquet.WithStatsFor(names[i], false))
		}
	}
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, nodes, -1)
	if err != nil {
		return nil, err
	}
	p.file, err = file.NewParquetWriterWithError(w, root, file.WithWriterProps(parquet.NewWriterProperties(properties...)))
	return p, err
}

func (p *parquetWriter) write(batch *vector.Batch, groupRows, groupBytes int) (err error) {
	if p.group == nil {
		if p.group, err = p.file.AppendBufferedRowGroupChecked(); err != nil {
			return err
		}
	}
	// The columns of a buffered row group share nothing, so they are encoded at once.
	var encoders errgroup.Group
	encoders.SetLimit(runtime.GOMAXPROCS(0))
	for i, v := range batch.Columns {
		p.bytes += v.Len()*v.Kind.ValueBytes() + v.TextBytes()
		encoders.Go(func() error {
			chunk, err := p.group.Column(i)
			if err == nil {
				err = p.columns[i].write(chunk, v)
			}
			if err != nil {
				return fmt.Errorf("column %q: %w", p.file.Schema.Column(i).Name(), err)
			}
			return nil
		})
	}
	if err := encoders.Wait(); err != nil {
		return err
	}
	if p.rows += batch.Rows; p.rows >= groupRows || p.bytes >= groupBytes {
		err = p.group.Close()
		p.group, p.rows, p.bytes = nil, 0, 0
	}
	return err
}
