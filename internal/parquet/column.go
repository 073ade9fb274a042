package parquet

import (
	"errors"
	"fmt"
	"io"

	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/rows"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A Column reads one field, chunk after chunk. A page whose rows are all passed over is never
// read. A batch never spans pages, so its strings and 64-bit values can point into the page.
type Column struct {
	leaf   *leaf
	typ    types.Type
	stored storedPages
	pages  pageSource

	pageRows int
	position int // of the next batch in the page
	decoded  int // rows of the page that levels and values have passed; -1 until it is loaded

	levels  hybrid
	inCodes bool // whether the values are in codes or in plain
	codes   hybrid
	plain   []byte

	dictPage memory.Array[byte]
	dict     *rows.Store        // with a last entry for NULL; no rows until it is loaded
	strings  *vector.Dictionary // a view of dict

	out, dense, all  vector.Vector
	levelBuf, picked []int32
	codeBuf          []int32
}

// Reset points c at the start of a field's chunk in a row group.
func (c *Column) Reset(scratch *Scratch, f *File, handle io.ReaderAt, rowGroup, field int) error {
	c.leaf, c.typ = &f.leaves[field], f.Fields[field].Type
	chunk := f.meta.RowGroups[rowGroup].Columns[c.leaf.index].MetaData
	raw := c.stored.raw
	c.stored = f.storedPages(scratch, handle, rowGroup, c.leaf)
	c.stored.raw = raw
	c.pages, c.pageRows, c.position = &c.stored, 0, 0
	if c.dict == nil {
		c.dict = rows.NewStore(scratch.Memory, []types.Kind{c.typ.Kind()})
	}
	c.dict.Clear()
	for _, encoding := range chunk.Encodings {
		if isRare(pq.Encoding(encoding)) {
			transcoded := &transcodedPages{mem: scratch.Memory, values: &c.stored.raw}
			c.pages = transcoded
			return f.transcode(handle, rowGroup, c.leaf, transcoded)
		}
	}
	return nil
}

// Available returns how many rows the next batch may have.
func (c *Column) Available() (int, error) {
	if c.position == c.pageRows {
		pageRows, err := c.pages.next()
		if err != nil {
			return 0, err
		}
		c.pageRows, c.position, c.decoded = pageRows, 0, -1
	}
	return c.pageRows - c.position, nil
}

// Advance moves past n available rows, whether or not they were read.
func (c *Column) Advance(n int) { c.position += n }

// Read returns the wanted ones of the next n rows. It may be called once before each Advance.
func (c *Column) Read(n int, wanted []int32) (*vector.Vector, error) {
	if c.decoded < 0 {
		if err := c.loadPage(); err != nil {
			return nil, err
		}
	}
	for c.decoded < c.position {
		if err := c.decode(min(c.position-c.decoded, vector.MaxRows), nil); err != nil {
			return nil, err
		}
	}
	return &c.out, c.decode(n, wanted)
}

func (c *Column) loadPage() error {
	p, err := c.pages.load()
	if err != nil {
		return err
	}
	c.levels, c.decoded, c.inCodes = hybrid{data: p.levels, width: 1}, 0, true
	switch isBoolean := c.typ == types.Boolean; {
	case p.encoding == pq.Encodings.Plain && isBoolean:
		c.codes = packedBits(p.values)
	case p.encoding == pq.Encodings.RLE && isBoolean:
		runs, _, _ := cutPrefixed(p.values) // a page of NULLs may have none
		c.codes = hybrid{data: runs, width: 1}
	case p.encoding == pq.Encodings.Plain:
		c.plain, c.inCodes = p.values, false
	case p.encoding != pq.Encodings.RLEDict && p.encoding != pq.Encodings.PlainDict:
		return fmt.Errorf("the encoding %s is not supported", p.encoding)
	case len(p.values) == 0:
		c.codes = hybrid{}
	case p.values[0] > 32:
		return errBadRun
	default:
		c.codes = hybrid{data: p.values[1:], width: int(p.values[0])}
		return c.loadDictionary()
	}
	return nil
}

func (c *Column) loadDictionary() error {
	h := c.stored.dictionary
	if c.dict.Rows > 0 {
		return nil
	}
	data, err := c.stored.body(h, &c.dictPage)
	if err != nil {
		return err
	}
	if h.values > len(data) {
		return errShortPage
	}
	if err := c.dict.Resize(h.values + 1); err != nil {
		return err
	}
	entries := c.dict.Columns[0]
	for from := 0; from < h.values; from += vector.MaxRows {
		n := min(h.values-from, vector.MaxRows)
		if data, err = c.leaf.plain.decode(&c.all, data, n); err != nil {
			return err
		}
		c.dense.Slice(entries, from, from+n)
		rows.Copy(&c.dense, &c.all)
	}
	entries.SetValue(h.values, types.Value{})
	c.strings = &vector.Dictionary{Entries: entries.Strings()}
	return nil
}

func (c *Column) decode(n int, wanted []int32) error {
	c.decoded += n
	if !c.leaf.optional || c.levels.skipOnes(n) {
		return c.decodeValues(&c.out, n, wanted)
	}
	levels := vector.Sized(&c.levelBuf, n)
	if greatest, err := c.levels.read(levels); err != nil || greatest > 1 {
		return errors.Join(err, errBadRun)
	}
	// A NULL row takes the value of the row before it, or the first, until it is zeroed.
	positions, present := vector.Sized(&c.picked, n), int32(0)
	for i, level := range levels {
		present += level
		positions[i] = max(present-1, 0)
	}
	switch {
	case int(present) == n || len(wanted) == 0:
		return c.decodeValues(&c.out, int(present), wanted)
	case present == 0:
		c.out.Fill(c.typ.Kind(), types.Value{Null: true}, len(wanted))
		return nil
	}
	if err := c.decodeValues(&c.dense, int(present), vector.AllRows(int(present))); err != nil {
		return err
	}
	if len(wanted) < n {
		vector.Gather(positions, positions, wanted)
		vector.Gather(levels, levels, wanted)
	}
	c.out.Gather(&c.dense, positions[:len(wanted)])
	nulls := c.out.MakeNulls()
	for i := range nulls {
		nulls[i] = levels[i] == 0
	}
	c.out.ZeroNulls()
	return nil
}

// decodeValues puts the wanted ones of the next n values in out.
func (c *Column) decodeValues(out *vector.Vector, n int, wanted []int32) (err error) {
	switch skipped := n * c.leaf.plain.valueBytes; {
	case c.inCodes && len(wanted) == 0:
		return c.codes.skip(n)
	case c.inCodes:
		return c.decodeCodes(out, n, wanted)
	case len(wanted) == 0 && skipped > 0 && skipped <= len(c.plain):
		c.plain = c.plain[skipped:]
	case len(wanted) == n:
		c.plain, err = c.leaf.plain.decode(out, c.plain, n)
	default:
		if c.plain, err = c.leaf.plain.decode(&c.all, c.plain, n); err == nil {
			out.Gather(&c.all, wanted)
		}
	}
	return err
}

func (c *Column) decodeCodes(out *vector.Vector, n int, wanted []int32) error {
	isString, codes := c.typ.Kind() == types.StringKind, vector.Sized(&c.codeBuf, n)
	if isString {
		if out.ResetCodes(c.strings, len(wanted)); len(wanted) == n {
			codes = out.Codes
		}
	}
	greatest, err := c.codes.read(codes)
	if err != nil {
		return err
	}
	if c.typ == types.Boolean && greatest > 1 || c.typ != types.Boolean && int(greatest) >= c.dict.Rows-1 {
		return errors.New("a code is outside its dictionary")
	}
	if len(wanted) < n {
		kept := codes[:len(wanted)]
		if isString {
			kept = out.Codes
		}
		vector.Gather(kept, codes, wanted)
		codes = kept
	}
	if c.typ == types.Boolean {
		out.Reset(types.IntKind, len(codes))
		vector.Convert(out.Ints, codes)
	} else if !isString {
		out.Gather(c.dict.Columns[0], codes)
	}
	return nil
}
