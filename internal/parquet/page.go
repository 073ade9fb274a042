package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/shufsql/shufsql/internal/memory"
)

const maxHeaderBytes = 16 << 20

var errBadHeader = errors.New("a page header is corrupt")

// A pageSource yields a column chunk's data pages.
type pageSource interface {
	// next moves to the next page, reading as little as it can, and returns its number of rows.
	next() (rows int, err error)
	// load returns the current page, which is valid until the next call of next.
	load() (page, error)
}

type page struct {
	encoding       pq.Encoding
	levels, values []byte
}

// The page types of parquet.thrift.
const (
	dataPage       = 0
	dictionaryPage = 2
	dataPageV2     = 3
)

type header struct {
	pageType, rawBytes, storedBytes int
	crc                             uint32
	hasCRC                          bool
	values                          int
	encoding, levelEncoding         pq.Encoding
	levelBytes                      int // version 2 only; they are never compressed
	compressed                      bool
	offset                          int64 // of the body
}

// A Scratch is the buffers that the columns of one scan can share.
type Scratch struct {
	Memory memory.Allocator

	stored   memory.Array[byte]
	header   []byte
	input    thrift.TMemoryBuffer
	protocol *thrift.TCompactProtocol
}

// storedPages walks the pages of a column chunk in a file.
type storedPages struct {
	scratch     *Scratch
	file        io.ReaderAt
	offset, end int64
	codec       compress.Compression
	optional    bool

	current, dictionary header
	raw                 memory.Array[byte]
}

func (f *File) storedPages(scratch *Scratch, handle io.ReaderAt, rowGroup int, l *leaf) storedPages {
	chunk := f.meta.RowGroups[rowGroup].Columns[l.index].MetaData
	start := chunk.DataPageOffset
	if at := chunk.GetDictionaryPageOffset(); at > 0 && at < start {
		start = at
	}
	// The chunk's size is not used: old writers understate it.
	return storedPages{scratch: scratch, file: handle, offset: start, end: f.Size(), codec: compress.Compression(chunk.Codec), optional: l.optional}
}

func (p *storedPages) next() (int, error) {
	for {
		h, err := p.readHeader()
		if err != nil {
			return 0, err
		}
		switch p.offset = h.offset + int64(h.storedBytes); {
		case h.pageType == dictionaryPage:
			p.dictionary = h
		case (h.pageType == dataPage || h.pageType == dataPageV2) && h.values > 0:
			p.current = h
			return h.values, nil
		}
	}
}

// readHeader reads more and more until a header parses, since nothing gives its size.
func (p *storedPages) readHeader() (header, error) {
	s := p.scratch
	if s.protocol == nil {
		s.input.Buffer = new(bytes.Buffer)
		s.protocol = thrift.NewTCompactProtocolConf(&s.input, &thrift.TConfiguration{MaxMessageSize: maxHeaderBytes})
	}
	for size := int64(256); ; size *= 16 {
		if size = min(size, p.end-p.offset); size <= 0 || p.offset < 0 {
			return header{}, errors.New("the column ends before its rows do")
		}
		s.header = append(s.header[:0], make([]byte, size)...)
		if _, err := p.file.ReadAt(s.header, p.offset); err != nil {
			return header{}, err
		}
		*s.input.Buffer = *bytes.NewBuffer(s.header)
		h, err := parseHeader(s.protocol)
		if err != nil && size < min(maxHeaderBytes, p.end-p.offset) {
			s.protocol = thrift.NewTCompactProtocolConf(&s.input, &thrift.TConfiguration{MaxMessageSize: maxHeaderBytes})
			continue
		}
		h.offset = p.offset + size - int64(s.input.Len())
		if err != nil || min(h.values, h.levelBytes, h.storedBytes-h.levelBytes, h.rawBytes-h.levelBytes) < 0 || h.offset+int64(h.storedBytes) > p.end {
			return h, errBadHeader
		}
		return h, nil
	}
}

// thriftFields is the integers and booleans of a struct, by field id.
type thriftFields struct {
	values  [9]int
	present [9]bool
}

// read reads a struct. If inner is not nil, the structs within it are read into inner.
func (f *thriftFields) read(protocol *thrift.TCompactProtocol, inner *thriftFields) error {
	ctx := context.Background()
	if _, err := protocol.ReadStructBegin(ctx); err != nil {
		return err
	}
	for {
		_, kind, id, err := protocol.ReadFieldBegin(ctx)
		if err != nil || kind == thrift.STOP {
			return errors.Join(err, protocol.ReadStructEnd(ctx))
		}
		switch known := id >= 0 && int(id) < len(f.values); {
		case known && kind == thrift.I32:
			var v int32
			v, err = protocol.ReadI32(ctx)
			f.values[id], f.present[id] = int(v), true
		case known && kind == thrift.BOOL:
			var v bool
			if v, err = protocol.ReadBool(ctx); v {
				f.values[id] = 1
			}
			f.present[id] = true
		case known && kind == thrift.STRUCT && inner != nil:
			err = inner.read(protocol, nil)
		default:
			err = thrift.SkipDefaultDepth(ctx, protocol, kind)
		}
		if err != nil {
			return err
		}
	}
}

// parseHeader reads the PageHeader of parquet.thrift, whose field ids these are.
func parseHeader(protocol *thrift.TCompactProtocol) (header, error) {
	var outer, inner thriftFields
	err := outer.read(protocol, &inner)
	h := header{
		pageType: outer.values[1], rawBytes: outer.values[2], storedBytes: outer.values[3],
		crc: uint32(outer.values[4]), hasCRC: outer.present[4],
		values: inner.values[1], encoding: pq.Encoding(inner.values[2]), levelEncoding: pq.Encoding(inner.values[3]),
		compressed: true,
	}
	if h.pageType == dataPageV2 {
		h.encoding, h.levelBytes = pq.Encoding(inner.values[4]), inner.values[5]
		h.compressed = !inner.present[7] || inner.values[7] == 1
	}
	return h, err
}

// body reads a page and decompresses it into raw.
func (p *storedPages) body(h header, raw *memory.Array[byte]) ([]byte, error) {
	compressed := h.compressed && p.codec != compress.Codecs.Uncompressed && h.rawBytes > h.levelBytes
	buffer := raw
	if compressed {
		buffer = &p.scratch.stored
	}
	stored, err := buffer.Scratch(p.scratch.Memory, h.storedBytes)
	if err != nil {
		return nil, err
	}
	if _, err := p.file.ReadAt(stored, h.offset); err != nil {
		return nil, err
	}
	if h.hasCRC && crc32.ChecksumIEEE(stored) != h.crc {
		return nil, errors.New("a page fails its checksum")
	}
	if !compressed {
		return stored, nil
	}
	body, err := raw.Scratch(p.scratch.Memory, h.rawBytes)
	if err != nil {
		return nil, err
	}
	copy(body, stored[:h.levelBytes])
	return body, decompress(p.codec, body[h.levelBytes:h.rawBytes], stored[h.levelBytes:])
}

func (p *storedPages) load() (page, error) {
	h := p.current
	body, err := p.body(h, &p.raw)
	switch {
	case err != nil:
		return page{}, err
	case h.pageType == dataPageV2 || !p.optional:
		return page{h.encoding, body[:h.levelBytes], body[h.levelBytes:]}, nil
	case h.levelEncoding != pq.Encodings.RLE:
		return page{}, fmt.Errorf("levels in the encoding %s are not supported", h.levelEncoding)
	}
	levels, values, err := cutPrefixed(body)
	return page{h.encoding, levels, values}, err
}

// cutPrefixed splits off the bytes that a four-byte length announces.
func cutPrefixed(data []byte) (prefixed, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}
