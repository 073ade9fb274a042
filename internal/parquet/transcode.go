package parquet

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow/bitutil"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/vector"
)

func isRare(e pq.Encoding) bool {
	switch e {
	case pq.Encodings.DeltaBinaryPacked, pq.Encodings.DeltaByteArray, pq.Encodings.DeltaLengthByteArray, pq.Encodings.ByteStreamSplit:
		return true
	}
	return false
}

// transcodedPages reads a chunk in a rare encoding through arrow-go, and presents it as PLAIN pages,
// so that each type's conversion is written once.
type transcodedPages struct {
	mem    memory.Allocator
	read   func(levels []int16) (rows int, values [][]byte, err error)
	levels []int16
	bits   []byte
	values *memory.Array[byte]
}

func (f *File) transcode(handle io.ReaderAt, rowGroup int, l *leaf, p *transcodedPages) (err error) {
	defer recoverCorrupt(&err)
	props := pq.NewReaderProperties(arrowmemory.DefaultAllocator)
	props.BufferedStreamEnabled = true
	reader, err := file.NewParquetReader(io.NewSectionReader(handle, 0, f.Size()), file.WithMetadata(f.meta), file.WithReadProps(props))
	if err != nil {
		return err
	}
	chunk, err := reader.RowGroup(rowGroup).Column(l.index)
	switch chunk := chunk.(type) {
	case *file.Int32ColumnChunkReader:
		p.read = transcoder(chunk.ReadBatchInPage, appendNumbers)
	case *file.Int64ColumnChunkReader:
		p.read = transcoder(chunk.ReadBatchInPage, appendNumbers)
	case *file.Float32ColumnChunkReader:
		p.read = transcoder(chunk.ReadBatchInPage, appendNumbers)
	case *file.Float64ColumnChunkReader:
		p.read = transcoder(chunk.ReadBatchInPage, appendNumbers)
	case *file.FixedLenByteArrayColumnChunkReader:
		p.read = transcoder(chunk.ReadBatchInPage, func(parts [][]byte, values []pq.FixedLenByteArray) [][]byte {
			for _, v := range values {
				parts = append(parts, v)
			}
			return parts
		})
	case *file.ByteArrayColumnChunkReader:
		lengths := make([]uint32, vector.MaxRows)
		p.read = transcoder(chunk.ReadBatchInPage, func(parts [][]byte, values []pq.ByteArray) [][]byte {
			for i, v := range values {
				lengths[i] = uint32(len(v))
				parts = append(parts, memory.Cast[byte](lengths[i:i+1]), v)
			}
			return parts
		})
	default:
		return errors.Join(err, errors.New("the encoding does not suit the column's type"))
	}
	return nil
}

func appendNumbers[T vector.Number](parts [][]byte, values []T) [][]byte {
	return append(parts, memory.Cast[byte](values))
}

// transcoder returns a function that reads some rows, and gives their PLAIN encoding in parts.
func transcoder[T any](
	read func(size int64, values []T, definition, repetition []int16) (int64, int, error),
	encode func(parts [][]byte, values []T) [][]byte,
) func([]int16) (int, [][]byte, error) {
	values := make([]T, vector.MaxRows)
	var parts [][]byte
	return func(levels []int16) (int, [][]byte, error) {
		rows, n, err := read(int64(len(values)), values, levels, nil)
		parts = encode(parts[:0], values[:n])
		return int(rows), parts, err
	}
}

func (p *transcodedPages) next() (rows int, err error) {
	defer recoverCorrupt(&err)
	rows, parts, err := p.read(vector.Sized(&p.levels, vector.MaxRows))
	if err != nil || rows == 0 {
		return 0, errors.Join(err, errShortPage)
	}
	total := 0
	for _, part := range parts {
		total += len(part)
	}
	values, err := p.values.Scratch(p.mem, total)
	if err != nil {
		return 0, err
	}
	for _, part := range parts {
		values = values[copy(values, part):]
	}
	groups := (rows + 7) / 8
	p.bits = binary.AppendUvarint(p.bits[:0], uint64(groups<<1|1))
	start := len(p.bits)
	p.bits = append(p.bits, make([]byte, groups)...)
	for i, level := range p.levels[:rows] {
		bitutil.SetBitTo(p.bits[start:], i, level > 0)
	}
	return rows, nil
}

func (p *transcodedPages) load() (page, error) {
	return page{pq.Encodings.Plain, p.bits, p.values.Items}, nil
}
