package parquetwriter

import (
	"bufio"
	"encoding/binary"
	"io"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/metadata"
)

const magic = "PAR1"

// A File writes row groups and then a footer. Without Finish it has no footer, so nobody takes it for a whole file.
type File struct {
	out    *bufio.Writer // which remembers an error until Flush
	offset int64
	footer *metadata.FileMetaDataBuilder
}

// NewFile returns a file whose chunks are compressed with a codec. It writes nothing yet.
func (s *Schema) NewFile(w io.Writer, codec compress.Compression) *File {
	properties := parquet.NewWriterProperties(parquet.WithCompression(codec), parquet.WithCreatedBy("shufsql version 0.0.0"))
	f := &File{out: bufio.NewWriter(w), footer: metadata.NewFileMetadataBuilder(s.stored, properties, nil)}
	f.write([]byte(magic))
	return f
}

func (f *File) write(data []byte) {
	n, _ := f.out.Write(data)
	f.offset += int64(n)
}

// Append writes a row group, which has a chunk for each leaf.
func (f *File) Append(rows int, chunks []*Chunk) error {
	group := f.footer.AppendRowGroup()
	group.SetNumRows(rows)
	for _, c := range chunks {
		info := metadata.ChunkMetaInfo{
			NumValues: int64(c.slots), IndexPageOffset: -1, DataPageOffset: f.offset + int64(c.dictionaryBytes),
			CompressedSize: int64(len(c.pages)), UncompressedSize: c.rawBytes,
		}
		pages := metadata.EncodingStats{DataEncodingStats: map[parquet.Encoding]int32{c.encoding: c.dataPages}}
		if c.dictionaryBytes > 0 {
			info.DictPageOffset, pages.DictEncodingStats = f.offset, map[parquet.Encoding]int32{parquet.Encodings.Plain: 1}
		}
		column := group.NextColumnChunk()
		column.SetStats(c.stats)
		if err := column.Finish(info, c.dictionaryBytes > 0, false, pages); err != nil {
			return err
		}
		f.write(c.pages)
	}
	if err := group.Finish(0, 0); err != nil {
		return err
	}
	return f.out.Flush()
}

// Finish writes the footer.
func (f *File) Finish() error {
	footer, err := f.footer.Finish()
	if err != nil {
		return err
	}
	for _, group := range footer.RowGroups {
		group.Ordinal = nil // only encryption needs it, and it has just 16 bits
	}
	size, err := footer.WriteTo(f.out, nil)
	if err != nil {
		return err
	}
	f.write(append(binary.LittleEndian.AppendUint32(nil, uint32(size)), magic...))
	return f.out.Flush()
}
