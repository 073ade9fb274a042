package exchange

import (
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A run is rows in memory, grouped by partition, in one allocation.
type run struct {
	first    int     // partition
	starts   []int32 // the first row of each partition from first on, then the number of rows
	columns  []packedColumn
	buf      []byte
	spilling bool
}

// A packedColumn has Arrow's layout, with integers as narrow as their values allow and a byte for each null flag.
type packedColumn struct {
	valueBytes int
	values     []byte // numbers, or 32-bit offsets into text
	text       []byte
	nulls      []bool

	// entries, unless it is nil, are the strings that values are codes of. Each counts as long as the longest.
	entries []string
	longest int
}

func (c *packedColumn) offsets() []int32 { return memory.Cast[int32](c.values) }

func (r *run) end() int { return r.first + len(r.starts) - 1 }

func (r *run) heldBytes() int64 { return int64(cap(r.buf)) }

func (r *run) rowsIn(partition int) int {
	if partition < r.first || partition >= r.end() {
		return 0
	}
	return int(r.starts[partition-r.first+1] - r.starts[partition-r.first])
}

// spanOf returns a partition's rows. The run must have some.
func (r *run) spanOf(partition int) span {
	return span{r.columns, int(r.starts[partition-r.first]), int(r.starts[partition-r.first+1])}
}

// A span is rows [from, to) of some packed columns.
type span struct {
	columns  []packedColumn
	from, to int
}

func (s span) rows() int { return s.to - s.from }

// textBytes returns the length of the span's strings, and of those among them that reading copies.
func (s span) textBytes(skipped []bool) (total, copied int) {
	for i := range s.columns {
		if c := &s.columns[i]; skipped == nil || !skipped[i] {
			if total += c.longest * s.rows(); len(c.text) > 0 {
				offsets := c.offsets()
				copied += int(offsets[s.to] - offsets[s.from])
			}
		}
	}
	return total + copied, copied
}

// A collation is the spans that will make up one batch.
type collation struct {
	spans                 []span
	rows, textBytes       int
	copiedBytes           int
	maxRows, maxTextBytes int
	skipped               []bool // by column, or nil
	words                 []int64
	dicts                 map[int]*vector.Dictionary // by column
}

func (c *collation) reset() { c.spans, c.rows, c.textBytes, c.copiedBytes = c.spans[:0], 0, 0, 0 }

// add takes as many of a span's first rows as fit, and returns how many. An empty collation takes at least one.
func (c *collation) add(s span) int {
	s.to = min(s.to, s.from+c.maxRows-c.rows)
	text, copied := s.textBytes(c.skipped)
	for c.textBytes+text > c.maxTextBytes && s.rows() > vector.Bit(c.rows == 0) {
		s.to = s.from + s.rows()/2
		text, copied = s.textBytes(c.skipped)
	}
	if s.rows() > 0 {
		c.spans = append(c.spans, s)
		c.rows += s.rows()
		c.textBytes, c.copiedBytes = c.textBytes+text, c.copiedBytes+copied
	}
	return s.rows()
}

// unpack copies the spans into dst, and their strings' bytes into text.
func (c *collation) unpack(dst *vector.Batch, kinds []types.Kind, text []byte) {
	dst.Rows = c.rows
	for i, v := range dst.Columns {
		if c.skipped != nil && c.skipped[i] {
			continue
		}
		if dict := c.dictionaryOf(i); dict != nil {
			v.ResetCodes(dict, c.rows)
		} else {
			v.Reset(kinds[i], c.rows)
		}
		at := 0
		for _, s := range c.spans {
			packed := &s.columns[i]
			if packed.nulls != nil && vector.AnySet(packed.nulls[s.from:s.to]) {
				copy(v.MakeNulls()[at:], packed.nulls[s.from:s.to])
			}
			switch size := packed.valueBytes; {
			case packed.entries != nil:
				codes := vector.Sized(&c.words, s.rows())
				vector.WidenSigned(codes, packed.values[s.from*size:s.to*size], size)
				unpackCodes(v, at, codes, packed.entries)
			case v.Kind == types.StringKind:
				text = unpackStrings(v.Strings()[at:], packed.offsets()[s.from:s.to+1], packed.text, text)
			case size == 16:
				copy(memory.Cast[byte](v.Wides[at:]), packed.values[s.from*size:s.to*size])
			case v.Kind == types.WideKind:
				words := vector.Sized(&c.words, s.rows())
				vector.WidenSigned(words, packed.values[s.from*size:s.to*size], size)
				vector.Widen(v.Wides[at:], words)
			default:
				vector.WidenSigned(v.Ints[at:], packed.values[s.from*size:s.to*size], size)
			}
			at += s.rows()
		}
		if v.Dict != nil {
			v.ZeroNulls()
		}
	}
}

func unpackCodes(v *vector.Vector, at int, codes []int64, entries []string) {
	if v.Dict != nil {
		vector.Convert(v.Codes[at:], codes)
		return
	}
	dst := v.Strings()[at:]
	for i, code := range codes {
		dst[i] = entries[code]
	}
}

// unpackStrings copies some strings' bytes to the start of room, points dst at them, and returns what is left of room.
func unpackStrings(dst []string, offsets []int32, text, room []byte) []byte {
	base, ends := offsets[0], offsets[1:]
	copied := copy(room, text[base:ends[len(ends)-1]])
	all, start := memory.String(room[:copied]), int32(0)
	dst = dst[:len(ends)]
	for i, end := range ends {
		dst[i], start = all[start:end-base], end-base
	}
	return room[copied:]
}
