package exchange

import (
	"bytes"
	"fmt"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// Compression is the codec of spilled blocks.
type Compression uint8

// The codecs.
const (
	LZ4 Compression = iota
	Zstd
	Uncompressed
)

// blockBytes bounds a block's values, and its text likewise. It is large enough to compress well
// and small enough that encoding needs no reservation, which a spill could not make.
const blockBytes = 256 << 10

const restingBlocks = 15

// A blockEncoder turns collated rows into an Arrow IPC stream.
type blockEncoder struct {
	x     *Exchange
	next  collation
	batch *vector.Batch
	text  []byte
	codes vector.Vector
	out   bytes.Buffer
	mem   *recycler
	// resting is how many more blocks go uncompressed before LZ4 is tried again.
	resting int
}

func newBlockEncoder(x *Exchange) *blockEncoder {
	e := &blockEncoder{x: x, batch: vector.NewBatch(len(x.kinds)), mem: recyclers.Get().(*recycler)}
	e.next.maxRows, e.next.maxTextBytes = max(blockBytes/8/max(len(x.kinds), 1), 256), blockBytes
	return e
}

// encode empties the collation into a block, which is valid until the next call.
func (e *blockEncoder) encode() ([]byte, error) {
	defer e.x.costs.compress.since(time.Now())
	e.next.unpack(e.batch, e.x.kinds, vector.Sized(&e.text, e.next.copiedBytes))
	rec, err := e.record()
	if e.next.reset(); err != nil {
		return nil, err
	}
	defer rec.Release()
	options := []ipc.Option{ipc.WithSchema(rec.Schema()), ipc.WithAllocator(e.mem)}
	triesLZ4 := e.x.opts.Compression == LZ4 && e.resting == 0
	switch e.resting = max(e.resting-1, 0); {
	case triesLZ4:
		options = append(options, ipc.WithLZ4())
	case e.x.opts.Compression == Zstd:
		options = append(options, ipc.WithZstdLevel(1))
	}
	e.out.Reset()
	writer := ipc.NewWriter(&e.out, options...)
	if err := writer.Write(rec); err != nil {
		return nil, err
	}
	// LZ4 takes longer over rows that it cannot halve than a disk takes to write the difference.
	if err = writer.Close(); triesLZ4 && 2*int64(e.out.Len()) > vector.RecordBytes(rec) {
		e.resting = restingBlocks
	}
	return e.out.Bytes(), err
}

// record returns the unpacked rows. A column keeps the exchange's codes if its dictionary is small beside them.
func (e *blockEncoder) record() (_ arrow.RecordBatch, err error) {
	const rowsPerEntry = 4
	fields, columns := e.fields(), make([]arrow.Array, len(e.batch.Columns))
	for i, v := range e.batch.Columns {
		if v.Dict != nil && !e.x.opts.Portable && rowsPerEntry*len(v.Dict.Entries) <= e.batch.Rows {
			columns[i], err = e.dictionaryArray(v, fields[i].Type)
		} else {
			columns[i], err = v.ToArrow(fields[i].Type, e.mem)
		}
		if err != nil {
			return nil, err
		}
		defer columns[i].Release()
		fields[i].Type = columns[i].DataType()
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, int64(e.batch.Rows)), nil
}

func (e *blockEncoder) dictionaryArray(v *vector.Vector, valueType arrow.DataType) (arrow.Array, error) {
	var entries vector.Vector
	entries.SetStrings(v.Dict.Entries[:v.Dict.NullCode()])
	values, err := entries.ToArrow(valueType, e.mem)
	if err != nil {
		return nil, err
	}
	defer values.Release()
	e.codes.Reset(types.IntKind, v.Len())
	vector.Convert(e.codes.Ints, v.Codes)
	e.codes.Nulls = v.Nulls
	e.codes.ZeroNulls()
	indexType := integerTypes[signedBytes(int64(entries.Len()))]
	indices, err := e.codes.ToArrow(indexType, e.mem)
	if err != nil {
		return nil, err
	}
	defer indices.Release()
	return array.NewDictionaryArray(&arrow.DictionaryType{IndexType: indexType, ValueType: valueType}, indices, values), nil
}

var integerTypes = map[int]arrow.DataType{
	1:  arrow.PrimitiveTypes.Int8,
	2:  arrow.PrimitiveTypes.Int16,
	4:  arrow.PrimitiveTypes.Int32,
	8:  arrow.PrimitiveTypes.Int64,
	16: types.HugeInt.Arrow(),
}

// fields gives each integer-like column the narrowest type that holds this block's values,
// which leaves the codec less to do.
func (e *blockEncoder) fields() []arrow.Field {
	fields := e.x.opts.Schema.Fields()
	for i := range fields {
		switch e.x.kinds[i] {
		case types.StringKind:
		case types.FloatKind:
			fields[i].Type = arrow.PrimitiveTypes.Float64
		default:
			size := 1
			for _, s := range e.next.spans {
				size = max(size, s.columns[i].valueBytes)
			}
			fields[i].Type = integerTypes[size]
		}
	}
	return fields
}

func (e *blockEncoder) close() { e.mem.retire() }

// A blockReader holds one spilled block, decompressed.
type blockReader struct {
	loaded  spilledBlock
	columns []packedColumn
	nulls   [][]bool
	data    []byte
	stream  *ipc.Reader // owns the memory of columns
	mem     *recycler
}

func (r *blockReader) decode(x *Exchange, b spilledBlock, data []byte) (err error) {
	r.unload()
	if r.mem == nil {
		r.mem = recyclers.Get().(*recycler)
		r.columns, r.nulls = make([]packedColumn, len(x.kinds)), make([][]bool, len(x.kinds))
	}
	if r.stream, err = ipc.NewReader(bytes.NewReader(data), ipc.WithAllocator(r.mem)); err != nil {
		return fmt.Errorf("%s: %w: %w", b.segment.path, ErrCorrupt, err)
	}
	rec, err := r.stream.Read()
	if err != nil {
		return fmt.Errorf("%s: %w: %w", b.segment.path, ErrCorrupt, err)
	}
	for i, arr := range rec.Columns() {
		buffers := arr.Data().Buffers()
		c := packedColumn{valueBytes: 4, values: buffers[1].Bytes()}
		if coded, ok := arr.DataType().(*arrow.DictionaryType); ok {
			c.valueBytes = coded.IndexType.(arrow.FixedWidthDataType).Bytes()
			c.entries, c.longest = x.dictionaries.columns[i].snapshot()
		} else if fixed, ok := arr.DataType().(arrow.FixedWidthDataType); ok {
			c.valueBytes = fixed.Bytes()
		} else if buffers[2] != nil {
			c.text = buffers[2].Bytes()
		}
		if arr.NullN() > 0 {
			c.nulls = vector.Sized(&r.nulls[i], arr.Len())
			vector.ExpandNulls(c.nulls, arr, 0)
		}
		r.columns[i] = c
	}
	r.loaded = b
	return nil
}

func (r *blockReader) unload() {
	if r.stream != nil {
		r.stream.Release()
	}
	r.stream, r.loaded = nil, spilledBlock{}
}

// rest lets go of a block that is one long row, since a task may have many readers that wait.
func (r *blockReader) rest() {
	if r.loaded.block != nil && slices.ContainsFunc(r.columns, func(c packedColumn) bool { return len(c.text) > blockBytes }) {
		r.close()
	}
}

func (r *blockReader) close() {
	r.unload()
	if r.mem != nil {
		r.mem.retire()
	}
	*r = blockReader{}
}

var recyclers = sync.Pool{New: func() any { return new(recycler) }}

// A recycler is an Arrow allocator that reuses freed buffers, so that blocks make no garbage.
// It zeroes them, because the IPC writer takes a new buffer as the bitmap of a column that is all NULL.
type recycler struct {
	free [64][][]byte // by the log of the capacity
}

// retire keeps the recycler for another user, without the buffers of long rows, which each would come to hold.
func (r *recycler) retire() {
	clear(r.free[bits.Len(4*blockBytes):])
	recyclers.Put(r)
}

func (r *recycler) Allocate(size int) []byte {
	class := bits.Len(uint(max(size, 64) - 1))
	list := r.free[class]
	if len(list) == 0 {
		return memory.Cast[byte](make([]uint64, 1<<class/8))[:size]
	}
	r.free[class] = list[:len(list)-1]
	buf := list[len(list)-1][:size]
	clear(buf)
	return buf
}

func (r *recycler) Reallocate(size int, old []byte) []byte {
	buf := r.Allocate(size)
	copy(buf, old)
	r.Free(old)
	return buf
}

func (r *recycler) Free(buf []byte) {
	if cap(buf) > 0 {
		class := bits.Len(uint(cap(buf))) - 1
		r.free[class] = append(r.free[class], buf)
	}
}
