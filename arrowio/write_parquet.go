package arrowio

import (
	"cmp"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/internal/parquetwriter"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

const (
	// RowGroupRows is the usual number of rows in a row group, which is DuckDB's.
	RowGroupRows         = 122_880
	defaultRowGroupBytes = 32 << 20
	// rowGroupOverhead is what a row group's records, its pages and their garbage take, in units of the records.
	rowGroupOverhead = 3
)

// rowGroupBytes leaves room for a number of rows that was asked for, unless they are very wide.
func (o Output) rowGroupBytes() int64 {
	const wideRowBytes = 4 << 10
	return cmp.Or(o.RowGroupBytes, max(defaultRowGroupBytes, int64(o.RowGroupRows)*wideRowBytes))
}

// A parquetOutput collects the records of one row group while those before it are encoded.
type parquetOutput struct {
	schema   *parquetwriter.Schema
	file     *parquetwriter.File
	compress parquetwriter.Compressor
	queue    *writeQueue
	threads  chan struct{} // holds a token for each chunk that is being encoded

	maxRows  int
	maxBytes int64
	records  []arrow.RecordBatch
	tiny     int // of the last records
	rows     int
	bytes    int64
}

func (o Output) writeParquet(w io.Writer, rows Rows, columns []types.Type) error {
	schema, err := parquetwriter.NewSchema(UniqueNames(rows.Schema), columns)
	if err != nil {
		return err
	}
	o.Codec = cmp.Or(o.Codec, Snappy)
	p := &parquetOutput{
		schema: schema, file: schema.NewFile(w, pageCodecs[o.Codec]), compress: o.compressor(), threads: make(chan struct{}, o.Threads),
		maxRows: cmp.Or(o.RowGroupRows, RowGroupRows), maxBytes: max(min(o.rowGroupBytes(), o.HeapBytes/rowGroupOverhead/2), 1),
	}
	// A row group of many leaves is work for many threads.
	groups := (2*o.Threads + schema.Leaves() - 1) / max(schema.Leaves(), 1)
	p.queue = newWriteQueue(max(min(groups, o.Threads, int(o.HeapBytes/rowGroupOverhead/p.maxBytes)-1), 1))
	if err = rows.Each(p.add); err == nil && p.rows > 0 {
		err = p.flush()
	}
	releaseAll(p.records)
	if err := cmp.Or(err, p.queue.wait()); err != nil {
		return err
	}
	return p.file.Finish()
}

func (p *parquetOutput) add(record arrow.RecordBatch) error {
	all, allBytes := int(record.NumRows()), recordBytes(record)
	for from := 0; from < all; {
		rows, piece := min(all-from, p.maxRows-p.rows, vector.MaxRows), record
		if rows < all {
			piece = record.NewSlice(int64(from), int64(from+rows))
		} else {
			piece.Retain()
		}
		from += rows
		p.records, p.rows, p.bytes = append(p.records, piece), p.rows+rows, p.bytes+allBytes*int64(rows)/int64(all)
		if err := p.mergeTiny(rows == all && allBytes < 3*describingBytes*int64(p.schema.Leaves())); err != nil {
			return err
		}
		if p.rows == p.maxRows || p.bytes >= p.maxBytes {
			if err := p.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

// mergeTiny joins records that take little more memory than what describes them, as those of a wide table
// or after a strict filter do. They would make row groups small.
func (p *parquetOutput) mergeTiny(lastIsTiny bool) error {
	const mostTiny = 16
	if p.tiny++; !lastIsTiny {
		p.tiny = 0
	}
	if p.tiny < 2 || p.tiny < mostTiny && p.bytes < p.maxBytes {
		return nil
	}
	first := len(p.records) - p.tiny
	merged, err := concatenate(p.records[first:])
	if err != nil {
		return err
	}
	p.bytes, p.tiny = p.bytes+recordBytes(merged), 0
	for _, record := range p.records[first:] {
		p.bytes -= recordBytes(record)
	}
	releaseAll(p.records[first:])
	p.records = append(p.records[:first], merged)
	return nil
}

func concatenate(records []arrow.RecordBatch) (_ arrow.RecordBatch, err error) {
	columns, pieces := make([]arrow.Array, records[0].NumCols()), make([]arrow.Array, len(records))
	for c := range columns {
		for i, record := range records {
			pieces[i] = record.Column(c)
		}
		if columns[c], err = array.Concatenate(pieces, arrowmemory.DefaultAllocator); err != nil {
			return nil, err
		}
		defer columns[c].Release()
	}
	return array.NewRecordBatch(records[0].Schema(), columns, -1), nil
}

func (p *parquetOutput) flush() error {
	records, rows, chunks := p.records, p.rows, make([]*parquetwriter.Chunk, p.schema.Leaves())
	p.records, p.tiny, p.rows, p.bytes = nil, 0, 0, 0
	encode := func() error {
		var leaves errgroup.Group
		for i := range chunks {
			p.threads <- struct{}{}
			leaves.Go(func() error {
				defer func() { <-p.threads }()
				return guard.Run(func() (err error) {
					chunks[i], err = p.schema.Encode(i, records, p.compress)
					return err
				})
			})
		}
		return leaves.Wait()
	}
	return p.queue.add(records, encode, func() error { return p.file.Append(rows, chunks) })
}
