package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/bits"

	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/vector"
)

const (
	// usualHeaderBytes is enough for a page header without long statistics.
	usualHeaderBytes = 256
	maxHeaderBytes   = 16 << 20
	// maxPageBytes bounds a page as it is stored, decompressed and decoded. DuckDB writes the largest, of 100 MiB.
	maxPageBytes = 1 << 30
)

var errBadHeader = errors.New("a page header is corrupt")

// A Scratch is the buffers that the columns of one scan can share.
type Scratch struct {
	Memory memory.Allocator

	header     []byte
	stored     memory.Array[byte]
	dictionary memory.Array[byte]
	lengths    memory.Array[int32]
	entries    vector.Vector

	presence                 presence
	codes, picked, positions []int32
}

// pages walks the pages of a column chunk.
type pages struct {
	scratch *Scratch
	file    io.ReaderAt
	leaf    *leaf
	codec   compress.Compression
	// The end is that of the file, since old writers understate a chunk's size.
	start, offset, end int64

	current, dictionary header
	raw                 memory.Array[byte]
}

func (p *pages) reset(g *Group, l *leaf, c *chunk) error {
	*p = pages{scratch: g.Scratch, file: g.handle, leaf: l, codec: c.codec, start: c.start(), offset: c.start(), end: g.file.Size(), raw: p.raw}
	if c.elsewhere {
		return errors.New("encrypted or external Parquet columns are not supported")
	}
	return nil
}

// next moves to the next data page, and reads only its header.
func (p *pages) next() error {
	for {
		h, err := p.readHeader()
		if err != nil {
			return err
		}
		switch p.offset = h.offset + int64(h.storedBytes); {
		case h.pageType == dictionaryPage:
			p.dictionary = h
		case (h.pageType == dataPage || h.pageType == dataPageV2) && h.values > 0:
			p.current = h
			return nil
		}
	}
}

// seek makes the data page at an offset the next one. What comes before the first is the dictionary.
func (p *pages) seek(offset, first int64) error {
	if p.offset < first {
		h, err := p.readHeader()
		if err != nil {
			return err
		}
		if h.pageType == dictionaryPage {
			p.dictionary = h
		}
	}
	p.offset = offset
	return nil
}

// readHeader reads more and more until a header parses, since nothing gives its size.
func (p *pages) readHeader() (header, error) {
	for size := int64(usualHeaderBytes); ; size *= 16 {
		if size = min(size, p.end-p.offset); size <= 0 || p.offset < 0 {
			return header{}, errShortColumn
		}
		r := structIn(vector.Sized(&p.scratch.header, int(size)))
		if _, err := p.file.ReadAt(r.data, p.offset); err != nil {
			return header{}, err
		}
		h := r.header()
		if r.failed && size < min(maxHeaderBytes, p.end-p.offset) {
			continue
		}
		h.offset = p.offset + int64(r.at)
		if r.failed || h.levelBytes() > min(h.storedBytes, h.rawBytes) || h.offset+int64(h.storedBytes) > p.end {
			return h, errBadHeader
		}
		return h, nil
	}
}

// body reads a page and decompresses it into raw.
func (p *pages) body(h *header, raw *memory.Array[byte]) ([]byte, error) {
	levelBytes := h.levelBytes()
	compressed := h.compressed && p.codec != compress.Codecs.Uncompressed
	buffer := raw
	if compressed {
		buffer = &p.scratch.stored
	}
	stored, err := p.buffer(buffer, h.storedBytes)
	if err != nil {
		return nil, err
	}
	if _, err := p.file.ReadAt(stored, h.offset); err != nil {
		return nil, err
	}
	if h.crc.present && crc32.ChecksumIEEE(stored) != uint32(h.crc.value) {
		return nil, errors.New("a page fails its checksum")
	}
	if !compressed {
		return stored, nil
	}
	body, err := p.buffer(raw, h.rawBytes)
	if err != nil {
		return nil, err
	}
	if copy(body, stored[:levelBytes]) == len(body) {
		return body, nil // writers differ in how they compress nothing
	}
	return body, decompress(p.codec, body[levelBytes:], stored[levelBytes:])
}

func (p *pages) buffer(array *memory.Array[byte], size int) ([]byte, error) {
	if err := checkPageBytes(size); err != nil {
		return nil, err
	}
	buffer, err := array.Scratch(p.scratch.Memory, size)
	if err != nil {
		return nil, fmt.Errorf("a page of %d bytes must be held whole: %w", size, err)
	}
	return buffer, nil
}

func checkPageBytes(size int) error {
	if size > maxPageBytes {
		return fmt.Errorf("a page claims %d bytes, over the limit of %d; the file is corrupt, or must be written with smaller pages", size, maxPageBytes)
	}
	return nil
}

// A page is a data page's body.
type page struct {
	repetitions, definitions hybrid
	values                   []byte
}

// load returns the current page, which is valid until the next call.
func (p *pages) load() (loaded page, err error) {
	h := &p.current
	body, err := p.body(h, &p.raw)
	if err != nil {
		return page{}, err
	}
	if h.pageType == dataPageV2 {
		return page{
			levelsIn(body[:h.repetitionBytes], p.leaf.repetition), levelsIn(body[h.repetitionBytes:h.levelBytes()], p.leaf.defined),
			body[h.levelBytes():],
		}, nil
	}
	if loaded.repetitions, body, err = cutLevels(body, h.repetitionEncoding, p.leaf.repetition); err == nil {
		loaded.definitions, loaded.values, err = cutLevels(body, h.definitionEncoding, p.leaf.defined)
	}
	return loaded, err
}

func levelsIn(data []byte, greatest int32) hybrid {
	return hybrid{data: data, width: bits.Len32(uint32(greatest))}
}

func cutLevels(body []byte, encoding pq.Encoding, greatest int32) (levels hybrid, rest []byte, err error) {
	switch {
	case greatest == 0:
		return hybrid{}, body, nil
	case encoding != pq.Encodings.RLE:
		return hybrid{}, nil, fmt.Errorf("levels in the encoding %s are not supported", encoding)
	}
	runs, rest, err := cutPrefixed(body)
	return levelsIn(runs, greatest), rest, err
}

// cutPrefixed splits off the bytes that a four-byte length announces.
func cutPrefixed(data []byte) (prefixed, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}
