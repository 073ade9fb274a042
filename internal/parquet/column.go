package parquet

import (
	"errors"
	"sort"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A Reader reads one field of row groups as one type, in batches.
type Reader interface {
	// Reset moves to the first row of a node in a row group.
	Reset(g *Group, node *Node) error
	// Available returns how many rows the next batch may have, from 1 to most.
	Available(most int) (int, error)
	// Read returns the wanted ones of the next n available rows. It may be called once before each Skip.
	Read(n int, wanted []int32) (*vector.Vector, error)
	// Skip moves past n rows, which include any that were just read.
	Skip(n int64) error
	// Free returns the reader's memory. Reset must follow before it is used again.
	Free()
}

// NewReader returns a reader of nodes whose types widen to t, or, within t's structs, have other fields.
func NewReader(t types.Type) Reader {
	if t.IsNested() {
		return &nestedReader{typ: t}
	}
	return &column{typ: t}
}

// A column reads a leaf that is in no list. A page whose rows are all passed over is never read.
// A batch never spans pages, so its strings and 64-bit values can point into the page.
type column struct {
	values
	typ       types.Type
	locations []location // nil unless the group has read the offset index

	firstRow int64 // of the page
	pageRows int
	position int // of the next batch in the page
	decoded  int // rows of the page that levels and values have passed; -1 until it is loaded
	levels   hybrid

	out, dense vector.Vector
}

func (c *column) Reset(g *Group, node *Node) error {
	chunk := g.chunk(node.leaf)
	c.locations, c.firstRow, c.pageRows, c.position = g.locations[node.leaf], 0, 0, 0
	return c.reset(g, node.leaf, &chunk, c.typ)
}

func (c *column) Free() { c.free() }

func (c *column) Available(most int) (int, error) {
	if c.position == c.pageRows {
		if err := c.next(); err != nil {
			return 0, err
		}
		c.firstRow, c.pageRows, c.position, c.decoded = c.firstRow+int64(c.pageRows), c.current.values, 0, -1
	}
	return min(c.pageRows-c.position, most), nil
}

func (c *column) Skip(n int64) error {
	if target := c.firstRow + int64(c.position) + n; n > int64(c.pageRows-c.position) && c.locations != nil {
		page := c.locations[sort.Search(len(c.locations), func(i int) bool { return c.locations[i].firstRow > target })-1]
		if err := c.seek(page.Offset, c.locations[0].Offset); err != nil {
			return err
		}
		c.firstRow, c.pageRows, c.position, n = page.firstRow, 0, 0, target-page.firstRow
	}
	for n > 0 {
		skipped, err := c.Available(int(min(n, 1<<30)))
		if err != nil {
			return err
		}
		c.position, n = c.position+skipped, n-int64(skipped)
	}
	return nil
}

func (c *column) Read(n int, wanted []int32) (*vector.Vector, error) {
	if c.decoded < 0 {
		page, err := c.load()
		if err != nil {
			return nil, err
		}
		c.levels, c.decoded = page.definitions, 0
	}
	for c.decoded < c.position {
		if err := c.decodeRows(min(c.position-c.decoded, vector.MaxRows), nil); err != nil {
			return nil, err
		}
	}
	return &c.out, c.decodeRows(n, wanted)
}

func (c *column) decodeRows(n int, wanted []int32) error {
	c.decoded += n
	defined := c.leaf.defined
	if defined == 0 || c.levels.skipRun(n, defined) {
		return c.decode(&c.out, n, wanted)
	}
	p := &c.scratch.presence
	if err := c.readPresence(p, n); err != nil {
		return err
	}
	present := p.count()
	if present == n || len(wanted) == 0 {
		return c.decode(&c.out, present, wanted)
	}
	picked := vector.AllRows(present)
	if len(wanted) < n {
		picked = p.keep(wanted, vector.Sized(&c.scratch.picked, len(wanted)))
	}
	if len(picked) == len(wanted) {
		return c.decode(&c.out, present, picked)
	}
	err := c.decodeSpread(present, picked, p)
	if err == nil {
		p.markNulls(c.out.MakeNulls())
		if !c.inCodes {
			c.out.ZeroNulls()
		}
	}
	return err
}

func (c *column) readPresence(p *presence, n int) error {
	if c.leaf.defined == 1 {
		return p.read(&c.levels, n)
	}
	levels := vector.Sized(&c.scratch.picked, n)
	if greatest, err := c.levels.read(levels); err != nil || greatest > uint32(c.leaf.defined) {
		return errors.Join(err, errBadRun)
	}
	p.setWhere(levels, c.leaf.defined)
	return nil
}

// decodeSpread decodes the picked ones of the next n values into the rows that are present.
// Unless the page is in codes, the other rows hold any value.
func (c *column) decodeSpread(n int, picked []int32, p *presence) error {
	if len(picked) == 0 {
		c.out.Fill(c.kind, types.Value{}, p.rows)
		return c.decode(&c.dense, n, nil)
	}
	positions := vector.Sized(&c.scratch.positions, p.rows)
	if !c.inCodes {
		err := c.decode(&c.dense, n, picked)
		if err == nil {
			spread(positions, vector.AllRows(p.rows), p.bytes(), 0)
			c.out.Gather(&c.dense, positions)
		}
		return err
	}
	codes := vector.Sized(&c.scratch.codes, max(n, p.rows))
	if err := c.readCodes(codes, n, picked); err != nil {
		return err
	}
	// The last entry of a dictionary stands for NULL. Booleans have none, and take false.
	null := int32(max(c.dict.Rows-1, 0))
	if c.kind == types.StringKind {
		c.out.ResetCodes(c.strings, p.rows)
		spread(c.out.Codes, codes, p.bytes(), null)
		return nil
	}
	spread(positions, codes, p.bytes(), null)
	c.lookUp(&c.out, positions)
	return nil
}
