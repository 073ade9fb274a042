package parquetwriter

import (
	"encoding/binary"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"

	"github.com/shufsql/shufsql/types"
)

// A page ends with the record that takes it past either of these. Larger ones compress little
// better, and a reader holds one for each column.
const (
	pageBytes = 256 << 10
	pageSlots = 64 << 10
)

// A Compressor appends src to dst, compressed. It is safe for concurrent use.
type Compressor func(dst, src []byte) ([]byte, error)

// A Chunk is one leaf of a row group, ready to be written.
type Chunk struct {
	pages           []byte
	rawBytes        int64 // of pages, were they not compressed
	dictionaryBytes int   // at the start of pages
	dataPages       int
	encoding        parquet.Encoding

	slots, nulls int
	distinct     int      // or zero if it is not known
	bounds       []string // the least and the greatest value, or none
}

// An encoder is the buffers for encoding one chunk at a time.
type encoder struct {
	shredder
	dictionary dictionary
	ends       []pageEnd
	body       []byte
	pager      pager
}

type pageEnd struct{ slots, values int }

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// Encode returns one leaf of some records, none of them empty. It is safe for concurrent use.
func (s *Schema) Encode(leaf int, records []arrow.RecordBatch, compress Compressor) (*Chunk, error) {
	e, l := encoders.Get().(*encoder), &s.leaves[leaf]
	defer func() {
		e.reset()
		e.dictionary.entries.reset()
		encoders.Put(e)
	}()
	e.collect(l, records)
	chunk, err := e.encode(l, compress)
	if err != nil {
		return nil, fmt.Errorf("column %q: %w", l.names[0], err)
	}
	return chunk, nil
}

func (e *encoder) collect(l *leaf, records []arrow.RecordBatch) {
	e.ends = e.ends[:0]
	start, text := pageEnd{}, 0
	for i, record := range records {
		text += e.add(l, record)
		end := pageEnd{len(e.definitions), e.len()}
		if text+8*(end.values-start.values) >= pageBytes || end.slots-start.slots >= pageSlots || i == len(records)-1 {
			e.ends, start, text = append(e.ends, end), end, 0
		}
	}
}

func (e *encoder) encode(l *leaf, compress Compressor) (c *Chunk, err error) {
	c = &Chunk{encoding: parquet.Encodings.Plain, slots: len(e.definitions), dataPages: len(e.ends), nulls: len(e.definitions) - e.len()}
	e.pager.start(compress)
	if err := e.chooseEncoding(l, c); err != nil {
		return nil, err
	}
	start := pageEnd{}
	for _, end := range e.ends {
		if err := e.encodePage(l, c.encoding, start, end); err != nil {
			return nil, err
		}
		start = end
	}
	c.pages, c.rawBytes = slices.Clone(e.pager.pages), e.pager.rawBytes
	return c, nil
}

// chooseEncoding writes the dictionary if there is to be one, and finds the chunk's bounds.
func (e *encoder) chooseEncoding(l *leaf, c *Chunk) (err error) {
	least, greatest := intBounds(e.ints)
	if l.sqlType == types.Boolean || !e.dictionary.build(e.values, least, greatest) {
		if l.sqlType.Kind() == types.IntKind && len(e.ints) > 0 {
			return c.setBounds(l, values{ints: []int64{least, greatest}})
		}
		return c.setBounds(l, e.values)
	}
	entries := e.dictionary.entries
	if e.body, err = l.appendPlain(e.body[:0], entries); err != nil {
		return err
	}
	if err := e.pager.add(dictionaryPage, e.body, entries.len(), parquet.Encodings.Plain); err != nil {
		return err
	}
	c.encoding, c.dictionaryBytes = parquet.Encodings.RLEDict, len(e.pager.pages)
	c.distinct = entries.len()
	return c.setBounds(l, entries)
}

func (e *encoder) encodePage(l *leaf, encoding parquet.Encoding, start, end pageEnd) (err error) {
	body := e.body[:0]
	if l.MaxRepetitionLevel() > 0 {
		body = appendLevels(body, e.repetitions[start.slots:end.slots], l.MaxRepetitionLevel())
	}
	body = appendLevels(body, e.definitions[start.slots:end.slots], l.MaxDefinitionLevel())
	if encoding == parquet.Encodings.RLEDict {
		width := max(bits.Len(uint(e.dictionary.entries.len()-1)), 1)
		body = appendHybrid(append(body, byte(width)), e.dictionary.codes[start.values:end.values], width)
	} else if body, err = l.appendPlain(body, e.slice(start.values, end.values)); err != nil {
		return err
	}
	e.body = body
	return e.pager.add(dataPage, body, end.slots-start.slots, encoding)
}

// appendLevels appends levels after their size.
func appendLevels(dst []byte, levels []uint16, greatest int16) []byte {
	at := len(dst)
	dst = appendHybrid(append(dst, 0, 0, 0, 0), levels, bits.Len(uint(greatest)))
	binary.LittleEndian.PutUint32(dst[at:], uint32(len(dst)-at-4))
	return dst
}
