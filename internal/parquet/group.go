package parquet

import (
	"context"
	"fmt"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/types"
)

// A Group is a position at one row group after another. It keeps the file open, once that is needed, until Close.
type Group struct {
	Scratch *Scratch

	file   *File
	handle *lazyReader
	rows   int64

	encoded   memory.Array[byte]
	chunks    [][]byte // encoded, for each leaf
	locations map[*leaf][]location
}

// A lazyReader opens its file at the first read, so that a file whose row groups are all ruled out is not opened.
type lazyReader struct {
	ctx    context.Context
	file   storage.File
	reader storage.Reader
}

func (r *lazyReader) open() (err error) {
	if r.reader == nil {
		r.reader, err = r.file.Open(r.ctx)
	}
	return err
}

func (r *lazyReader) ReadAt(p []byte, offset int64) (int, error) {
	if err := r.open(); err != nil {
		return 0, err
	}
	return r.reader.ReadAt(p, offset)
}

// MoveTo moves to one of a file's row groups.
func (g *Group) MoveTo(ctx context.Context, file *File, position int) error {
	if g.file != file {
		g.Close()
		g.file, g.handle = file, &lazyReader{ctx: ctx, file: file.File}
	}
	group := &file.Groups[position]
	encoded := group.encoded
	if encoded == nil {
		var err error
		if encoded, err = g.read(storage.Range{Offset: group.offset, Size: int64(group.size)}, &g.encoded); err != nil {
			return fmt.Errorf("%s: %w", file.Name(), err)
		}
	}
	if g.rows = group.Rows; !g.parse(encoded, len(file.Schema.leaves)) {
		return fmt.Errorf("%s: %w: a row group does not match the schema", file.Name(), errBadFooter)
	}
	return nil
}

func (g *Group) parse(encoded []byte, leaves int) bool {
	clear(g.locations)
	g.chunks = g.chunks[:0]
	r := structIn(encoded)
	r.fields(func(id int) {
		if id == 1 {
			r.items(func() { g.chunks = append(g.chunks, r.raw()) })
		}
	})
	return !r.failed && len(g.chunks) == leaves
}

func (g *Group) chunk(l *leaf) chunk {
	r := structIn(g.chunks[l.index])
	return r.chunk()
}

func (g *Group) holds(r storage.Range) bool {
	return r.Offset > 0 && r.Size > 0 && r.Size <= g.file.Size() && r.Offset <= g.file.Size()-r.Size
}

func (g *Group) read(r storage.Range, buffer *memory.Array[byte]) ([]byte, error) {
	data, err := buffer.Scratch(g.Scratch.Memory, int(r.Size))
	if err == nil {
		_, err = g.handle.ReadAt(data, r.Offset)
	}
	return data, err
}

// TakeFile goes on with the reader of another Group of the same file, and so with what that has fetched.
func (g *Group) TakeFile(other *Group) {
	g.Close()
	g.file, g.handle, other.handle = other.file, other.handle, nil
}

// Close closes the file.
func (g *Group) Close() {
	if g.handle != nil && g.handle.reader != nil {
		g.handle.reader.Close()
	}
	g.file, g.handle = nil, nil
}

// AppendRanges appends the parts of the file that hold rows [firstRow, endRow) of a node, read as a type.
func (g *Group) AppendRanges(ranges []storage.Range, node *Node, as types.Type, firstRow, endRow int64) []storage.Range {
	node.eachLeaf(as, func(l *leaf) {
		c := g.chunk(l)
		start, end := c.start(), c.start()+c.storedBytes
		if locations := g.locations[l]; locations != nil && node.leaf != nil {
			if dictionaryBytes := locations[0].Offset - start; dictionaryBytes > 0 {
				ranges = append(ranges, storage.Range{Offset: start, Size: dictionaryBytes + usualHeaderBytes})
			}
			for _, page := range locations {
				if page.firstRow <= firstRow {
					start = page.Offset
				}
				if page.firstRow < endRow {
					end = page.Offset + page.Size
				}
			}
		}
		ranges = append(ranges, storage.Range{Offset: start, Size: end - start + usualHeaderBytes})
	})
	return ranges
}

// Expect tells a remote file which ranges are about to be read.
func (g *Group) Expect(ranges []storage.Range) error {
	if err := g.handle.open(); err != nil {
		return err
	}
	if remote, ok := g.handle.reader.(storage.Prefetcher); ok {
		return remote.Expect(ranges, g.Scratch.Memory)
	}
	return nil
}

// RawBytes returns the size of a node's pages before compression.
func (g *Group) RawBytes(node *Node, as types.Type) (total int64) {
	node.eachLeaf(as, func(l *leaf) {
		c := g.chunk(l)
		total += min(max(c.rawBytes, 0), 1<<40)
	})
	return total
}

// PageBytes estimates the memory that reading a node takes, from its first pages.
// It leaves out what cannot be read, which the scan will then report.
func (g *Group) PageBytes(node *Node, as types.Type) (total int64) {
	node.eachLeaf(as, func(l *leaf) {
		var p pages
		if c := g.chunk(l); p.reset(g, l, &c) == nil && p.next() == nil {
			total += int64(p.dictionary.rawBytes + 16*p.dictionary.values + p.current.rawBytes + p.current.storedBytes)
		}
	})
	return total
}
