package exchange

import (
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/vector"
)

// A Range is rows [FirstRow, EndRow) of each of partitions [First, End).
// An EndRow of zero means all that there are.
type Range struct {
	First, End       int
	FirstRow, EndRow int64
}

// A Reader reads ranges of an exchange, from one goroutine. The exchange may spill meanwhile.
type Reader struct {
	x      *Exchange
	rng    Range
	at     cursor
	next   collation
	batch  *vector.Batch
	text   memory.Array[byte]
	block  blockReader
	window window
}

// A cursor is the next row to read.
type cursor struct {
	partition int
	row       int64

	// Where to resume the search for it, for as long as the exchange keeps this layout.
	layout, piece int
	pieceRow      int64
}

// NewReader returns a reader that is at the start of rng.
func (x *Exchange) NewReader(rng Range) *Reader {
	r := &Reader{x: x, batch: vector.NewBatch(len(x.kinds))}
	r.next.maxRows, r.next.maxTextBytes = vector.RowsFor(len(x.kinds)), vector.MaxTextBytes
	r.Reset(rng)
	return r
}

// Reset moves to the start of another range, keeping the reader's buffers.
func (r *Reader) Reset(rng Range) {
	r.rng, r.at = rng, cursor{partition: rng.First, row: rng.FirstRow}
}

// Only makes ReadBatch fill just these columns of its batches, at their usual positions. Read cannot be used afterwards.
func (r *Reader) Only(columns []int) {
	r.next.skipped, r.next.maxRows = slices.Repeat([]bool{true}, len(r.x.kinds)), vector.RowsFor(len(columns))
	for _, at := range columns {
		r.next.skipped[at] = false
	}
}

// Read returns the next rows on the Go heap, or io.EOF.
func (r *Reader) Read() (arrow.RecordBatch, error) {
	b, err := r.ReadBatch(nil)
	if err != nil {
		return nil, err
	}
	return b.ToRecord(r.x.opts.Schema, arrowmemory.DefaultAllocator)
}

// ReadBatch returns the next rows, valid until the next call, or io.EOF. The bytes of its strings
// go where allocText says, or stay in the exchange's dictionaries until it is closed, and so can outlast the batch.
// If allocText is nil, they do not.
func (r *Reader) ReadBatch(allocText func(size int) ([]byte, error)) (*vector.Batch, error) {
	defer r.x.costs.read.since(time.Now())
	if r.rng.First < 0 || r.rng.End > r.x.partitions || r.rng.FirstRow < 0 {
		return nil, fmt.Errorf("exchange: %+v is outside its %d partitions", r.rng, r.x.partitions)
	}
	if allocText == nil {
		allocText = func(size int) ([]byte, error) { return r.text.Scratch(r.x.opts.Memory, size) }
	}
	// Allocating or loading may spill, so neither happens under the lock. The rows are located again afterwards.
	for text := []byte(nil); ; {
		r.x.mu.RLock()
		after, wanted, err := r.locate()
		ready := r.next.rows > 0 && r.next.copiedBytes <= len(text)
		if ready {
			r.next.unpack(r.batch, r.x.kinds, text)
			r.at = after
		}
		r.x.mu.RUnlock()
		switch {
		case err != nil:
		case ready:
			return r.batch, nil
		case r.next.rows > 0:
			text, err = allocText(r.next.copiedBytes)
		case wanted.block != nil:
			err = r.load(wanted)
		default:
			r.block.rest()
			err = io.EOF
		}
		if err != nil {
			return nil, err
		}
	}
}

func (r *Reader) load(b spilledBlock) (err error) {
	var data []byte
	if b.segment.stored {
		data, err = r.fetch(b)
	} else {
		data = vector.Sized(&r.block.data, int(b.block.Bytes))
		err = b.read(r.x.opts.Disk, data)
	}
	if err != nil {
		return err
	}
	return r.block.decode(r.x, b, data)
}

// locate collates the next batch. It stops short at a spilled block that is not loaded, and returns that.
func (r *Reader) locate() (at cursor, wanted spilledBlock, err error) {
	x := r.x
	r.next.reset()
	if r.at.partition == r.rng.First && r.at.row == r.rng.FirstRow && x.hasReleasedRows(r.rng) {
		return at, wanted, errReleased
	}
	if at = r.at; at.layout != x.layout {
		at = cursor{partition: at.partition, row: at.row, layout: x.layout}
	}
	for at.partition < r.rng.End {
		if x.released[at.partition] {
			return at, wanted, errReleased
		}
		if at.piece == len(x.pieces) || r.rng.EndRow > 0 && at.row >= r.rng.EndRow {
			at = cursor{partition: at.partition + 1, row: r.rng.FirstRow, layout: x.layout}
			continue
		}
		skip, rows := int(at.row-at.pieceRow), x.pieces[at.piece].rowsIn(at.partition)
		if skip >= rows {
			at.piece++
			at.pieceRow += int64(rows)
			continue
		}
		var s span
		switch p := x.pieces[at.piece].(type) {
		case *run:
			s = p.spanOf(at.partition)
		case *segment:
			var found spilledBlock
			if found, skip = p.find(at.partition, skip); found != r.block.loaded {
				return at, found, nil
			}
			s = span{r.block.columns, 0, int(found.block.Rows)}
		}
		s.from += skip
		if r.rng.EndRow > 0 {
			s.to = s.from + int(min(int64(s.rows()), r.rng.EndRow-at.row))
		}
		taken := r.next.add(s)
		if at.row += int64(taken); taken < s.rows() {
			break
		}
	}
	return at, wanted, nil
}

// Close frees the reader's memory.
func (r *Reader) Close() {
	r.text.Free(r.x.opts.Memory)
	r.block.close()
	r.window.bytes.Free(r.x.opts.Memory)
	r.window.blocks = nil
}
