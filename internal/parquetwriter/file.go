package parquetwriter

import (
	"bufio"
	"encoding/binary"
	"errors"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
)

const magic = "PAR1"

// A File writes row groups and then a footer. Without Finish it has no footer, so nobody takes it for a whole file.
type File struct {
	schema *Schema
	codec  compress.Compression
	out    *bufio.Writer // which remembers an error until Flush
	offset int64
	rows   int64
	groups [][]byte // the RowGroup of each, for the footer
}

// NewFile returns a file whose chunks are compressed with a codec. It writes nothing yet.
func (s *Schema) NewFile(w io.Writer, codec compress.Compression) *File {
	f := &File{schema: s, codec: codec, out: bufio.NewWriter(w)}
	f.write([]byte(magic))
	return f
}

func (f *File) write(data []byte) {
	n, _ := f.out.Write(data)
	f.offset += int64(n)
}

// Append writes a row group, which has a chunk for each leaf.
func (f *File) Append(rows int, chunks []*Chunk) error {
	var group record
	group.item(func() {
		start, rawBytes := f.offset, int64(0)
		group.list(1, structType, len(chunks))
		for i, c := range chunks {
			group.item(func() {
				group.i64(2, 0) // file_offset, which the format has deprecated
				group.nested(3, func() { f.describe(&group, &f.schema.leaves[i], c) })
			})
			f.write(c.pages)
			rawBytes += c.rawBytes
		}
		group.i64(2, rawBytes)
		group.i64(3, int64(rows))
		group.i64(5, start)
		group.i64(6, f.offset-start)
	})
	f.groups, f.rows = append(f.groups, group.buf), f.rows+int64(rows)
	return f.out.Flush()
}

// describe appends the fields of a ColumnMetaData, for a chunk that is about to be written.
func (f *File) describe(r *record, l *leaf, c *Chunk) {
	encodings := []parquet.Encoding{parquet.Encodings.Plain, parquet.Encodings.RLE}
	if c.dictionaryBytes > 0 {
		encodings = append(encodings, c.encoding)
	}
	r.i32(1, int(l.PhysicalType()))
	r.list(2, i32Type, len(encodings))
	for _, e := range encodings {
		r.buf = binary.AppendVarint(r.buf, int64(e))
	}
	r.list(3, binaryType, len(l.names))
	for _, name := range l.names {
		r.textItem(name)
	}
	r.i32(4, int(f.codec))
	r.i64(5, int64(c.slots))
	r.i64(6, c.rawBytes)
	r.i64(7, int64(len(c.pages)))
	r.i64(9, f.offset+int64(c.dictionaryBytes))
	if c.dictionaryBytes > 0 {
		r.i64(11, f.offset)
	}
	r.nested(12, func() {
		r.i64(3, int64(c.nulls))
		if c.distinct > 0 {
			r.i64(4, int64(c.distinct))
		}
		if len(c.bounds) > 0 {
			r.text(5, c.bounds[1])
			r.text(6, c.bounds[0])
		}
	})
	if c.dictionaryBytes == 0 {
		return
	}
	// These tell a reader that every value is in the dictionary.
	r.list(13, structType, 2)
	for _, pages := range [][3]int{{int(dictionaryPage), int(parquet.Encodings.Plain), 1}, {int(dataPage), int(c.encoding), c.dataPages}} {
		r.item(func() {
			for i, n := range pages {
				r.i32(i+1, n)
			}
		})
	}
}

// Finish writes the footer, which is a FileMetaData.
func (f *File) Finish() error {
	start := f.offset
	var footer record
	footer.item(func() {
		footer.i32(1, 1) // the version that every reader takes
		footer.list(2, structType, f.schema.nodes)
		footer.buf = append(footer.buf, f.schema.encoded...)
		footer.i64(3, f.rows)
		footer.list(4, structType, len(f.groups))
		f.write(footer.buf)
		for _, group := range f.groups {
			f.write(group)
		}
		footer.buf = footer.buf[:0]
		footer.text(6, "shufsql version 0.0.0")
		// Each column's bounds are in the order of its type.
		footer.list(7, structType, len(f.schema.leaves))
		for range f.schema.leaves {
			footer.item(func() { footer.nested(1, func() {}) })
		}
	})
	if f.write(footer.buf); f.offset-start > math.MaxInt32 {
		return errors.New("the Parquet footer would be larger than the limit of 2 GiB; write several files, or raise the memory limit for larger row groups")
	}
	f.write(append(binary.LittleEndian.AppendUint32(nil, uint32(f.offset-start)), magic...))
	return f.out.Flush()
}
