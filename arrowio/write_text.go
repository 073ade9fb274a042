package arrowio

import (
	"cmp"
	"io"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/vector"
)

// textOverhead is what a record and its text take, in units of the record.
const textOverhead = 4

// A textLayout is a text format, for the columns of one result.
type textLayout struct {
	head, foot string
	// between goes between rows, and not before the first.
	between string
	// before goes before each column's value, and its last item after the row.
	before []string
	null   string
	// field returns how to spell a column, on one goroutine.
	field func(column int) field
}

// A textEncoder holds the buffers for one piece of a text file.
type textEncoder struct {
	layout           *textLayout
	fields           []field
	batch            *vector.Batch
	text, compressed []byte
}

// writeText spells pieces at once. Each is compressed on its own.
func (o Output) writeText(w io.Writer, rows Rows, layout textLayout) error {
	pieces, pieceBytes := max(min(2*o.Threads, int(o.HeapBytes/(textOverhead*vector.MaxTextBytes))), min(o.Threads, 2)), int64(0)
	compressed := o.Codec != "" && o.Codec != Uncompressed
	if compressed {
		pieceBytes = vector.MaxTextBytes / 2
	}
	queue, compress := newWriteQueue(pieces), o.compressor()
	encoders := sync.Pool{New: func() any { return layout.newEncoder() }}
	var records []arrow.RecordBatch
	var size int64
	first := true
	flush := func(foot string) error {
		e, piece, isFirst := encoders.Get().(*textEncoder), records, first
		records, size, first = nil, 0, false
		var data []byte
		return queue.add(piece, func() (err error) {
			if data = e.encode(piece, isFirst, foot); compressed && (len(data) > 0 || isFirst) {
				e.compressed, err = compress(e.compressed[:0], data)
				data = e.compressed
			}
			return err
		}, func() error {
			_, err := w.Write(data)
			if err == nil {
				encoders.Put(e)
			}
			return err
		})
	}
	err := rows.Each(func(record arrow.RecordBatch) error {
		if record.NumRows() == 0 {
			return nil
		}
		record.Retain()
		if records, size = append(records, record), size+recordBytes(record); size < pieceBytes {
			return nil
		}
		isLongRow := record.NumRows() == 1 && size > 2*vector.MaxTextBytes
		if err := flush(""); err != nil || !isLongRow {
			return err
		}
		return queue.wait() // the memory for pieces has no room for several of these
	})
	if err == nil {
		err = flush(layout.foot)
	}
	releaseAll(records)
	return cmp.Or(err, queue.wait())
}

func (l *textLayout) newEncoder() *textEncoder {
	e := &textEncoder{layout: l, batch: vector.NewBatch(len(l.before) - 1)}
	for i := range e.batch.Columns {
		f := l.field(i)
		f.before, f.v = newAffix(l.before[i]), e.batch.Columns[i]
		e.fields = append(e.fields, f)
	}
	return e
}

func (e *textEncoder) encode(records []arrow.RecordBatch, first bool, foot string) []byte {
	l, text, end := e.layout, e.text[:0], newAffix(e.layout.before[len(e.fields)])
	if first {
		text = append(text, l.head...)
	}
	for _, record := range records {
		loadRows(e.batch, record, 0, int(record.NumRows()))
		for i := range e.fields {
			e.fields[i].prepare(record.Column(i))
		}
		for row := range e.batch.Rows {
			if !first && l.between != "" {
				text = append(text, l.between...)
			}
			text, first = end.appendTo(appendRow(text, e.fields, row, l.null)), false
		}
	}
	e.text = append(text, foot...)
	return e.text
}

// separators returns a textLayout's before.
func separators(columns int, open, between, end string) []string {
	before := make([]string, columns+1)
	vector.Fill(before, between)
	before[0], before[columns] = open, end
	return before
}

// header returns the names of the columns as a row.
func (l *textLayout) header(schema *arrow.Schema, escape func(dst []byte, text string) []byte) string {
	var line []byte
	for i, field := range schema.Fields() {
		line = escape(append(line, l.before[i]...), field.Name)
	}
	return string(line) + l.before[schema.NumFields()]
}
