package arrowio

import (
	"cmp"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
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
		if p.rows == p.maxRows || p.bytes >= p.maxBytes {
			if err := p.flush(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *parquetOutput) flush() error {
	records, rows, chunks := p.records, p.rows, make([]*parquetwriter.Chunk, p.schema.Leaves())
	p.records, p.rows, p.bytes = nil, 0, 0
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
