package arrowio

import (
	"context"
	"io"
	"runtime"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"golang.org/x/sync/errgroup"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// WriteCSV writes a header and then the rows, spelled and quoted as DuckDB does: NULL is an empty
// field and the empty string is "". It writes nothing if the reader fails before its first record.
//
// Records are formatted on all cores, two for each at most, and written in order.
func WriteCSV(w io.Writer, records array.RecordReader) error {
	columns, err := columnTypes(records.Schema())
	if err != nil {
		return err
	}
	more := records.Next()
	if !more && records.Err() != nil {
		return records.Err()
	}
	if _, err := w.Write(csvHeader(records.Schema())); err != nil {
		return err
	}

	group, failed := errgroup.WithContext(context.Background())
	// Each formatter waits for the turn that the one before it passes on.
	turn := make(chan struct{})
	close(turn)
	idle := make(chan *csvFormatter, 2*runtime.GOMAXPROCS(0))
	for range cap(idle) {
		idle <- &csvFormatter{columns: columns, batch: vector.NewBatch(len(columns))}
	}
	for ; more; more = records.Next() {
		var f *csvFormatter
		select {
		case f = <-idle:
		case <-failed.Done():
			return group.Wait()
		}
		record, mine, next := records.RecordBatch(), turn, make(chan struct{})
		record.Retain()
		turn = next
		group.Go(func() error {
			text := f.format(record)
			record.Release()
			select {
			case <-mine:
			case <-failed.Done():
				return nil
			}
			if _, err := w.Write(text); err != nil {
				return err
			}
			close(next)
			idle <- f
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return records.Err()
}

func csvHeader(schema *arrow.Schema) (line []byte) {
	for i, field := range schema.Fields() {
		if i > 0 {
			line = append(line, ',')
		}
		line = appendCSVText(line, field.Name)
	}
	return append(line, '\n')
}

// A csvFormatter holds the buffers for formatting one record at a time.
type csvFormatter struct {
	columns []types.Type
	batch   *vector.Batch
	text    []byte
}

func (f *csvFormatter) format(record arrow.RecordBatch) []byte {
	loadRows(f.batch, record, 0, int(record.NumRows()))
	text := f.text[:0]
	for row := range f.batch.Rows {
		for i, v := range f.batch.Columns {
			if i > 0 {
				text = append(text, ',')
			}
			switch t := f.columns[i]; {
			case v.IsNull(row):
			case t == types.Varchar:
				text = appendCSVText(text, v.Strings()[row])
			case t == types.Blob:
				text = appendCSVText(text, t.Format(v.Value(row)))
			case t.IsInteger() && v.Kind == types.IntKind:
				text = strconv.AppendInt(text, v.Ints[row], 10)
			default:
				text = t.Append(text, v.Value(row))
			}
		}
		text = append(text, '\n')
	}
	f.text = text
	return text
}

// csvSpecial marks the bytes that make a field need quotes. Some readers take # to start a comment.
var csvSpecial = [256]bool{',': true, '"': true, '\n': true, '\r': true, '#': true}

func appendCSVText(dst []byte, s string) []byte {
	plain := 0
	for plain < len(s) && !csvSpecial[s[plain]] {
		plain++
	}
	if plain == len(s) && s != "" {
		return append(dst, s...)
	}
	dst = append(append(dst, '"'), s[:plain]...)
	for _, c := range []byte(s[plain:]) {
		if dst = append(dst, c); c == '"' {
			dst = append(dst, c)
		}
	}
	return append(dst, '"')
}
