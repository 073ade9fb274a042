package exchange

// Exchanges in different processes act as one through segments in a store. Each writer's exchange is Portable,
// and Exports its segments and its Tally. Each reader's exchange Attaches those segments, and Fetches their blocks.

import (
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/zeebo/xxh3"
)

// An Index describes a segment, so that reading it takes no request for its footer.
type Index struct {
	Partitions int // including the one for NULL keys
	Blocks     []Block
	TextBytes  []int32 // of each block, before compression
}

// Digest is the same for two segments only if their bytes are.
func (i Index) Digest() uint64 {
	entries, _ := binary.Append(nil, binary.LittleEndian, i.Blocks) // whose size is fixed
	return xxh3.Hash(entries)
}

// A File is a segment on a Disk that no exchange owns.
type File struct {
	Index
	Bytes int64

	disk *Disk
	path string
}

// Export writes out all that a Portable exchange holds, and hands over its segments in the order of their rows.
// Its writers must have been closed.
func (x *Exchange) Export() (files []*File, err error) {
	if err := x.Spill(math.MaxInt64); err != nil {
		return nil, err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, p := range x.pieces {
		s := p.(*segment)
		files = append(files, &File{Index{x.partitions, s.blocks, s.textBytes}, s.fileBytes, x.opts.Disk, s.path})
	}
	x.pieces = nil
	return files, nil
}

// Use calls read with the open file.
func (f *File) Use(read func(*io.SectionReader) error) error {
	file, err := f.disk.fs().Open(f.path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }() // it was only read
	return read(io.NewSectionReader(file, 0, f.Bytes))
}

// Remove deletes the file.
func (f *File) Remove() error { return f.disk.remove(f.path, f.Bytes) }

// A Stored is a segment in a store. Any number of exchanges may share it.
type Stored struct{ segment }

// NewStored returns the segment that a Fetch knows by a name.
func NewStored(name string, index Index) *Stored {
	s := &Stored{segment{path: name, blocks: index.Blocks, textBytes: index.TextBytes, stored: true}}
	s.locateBlocks()
	return s
}

// A Fetch fills data from an offset in a stored segment, such that intact then reports true. Many may run at once.
type Fetch func(name string, offset int64, data []byte, intact func() bool) error

// Attach adds the rows of segments, from exchanges with the same schema and partitions, after those that x has.
func (x *Exchange) Attach(segments ...*Stored) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, s := range segments {
		x.pieces = append(x.pieces, &s.segment)
	}
}

// Attached returns the segments that were attached to x, in order.
func (x *Exchange) Attached() (segments []*Stored) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, p := range x.pieces {
		if s, ok := p.(*segment); ok && s.stored {
			segments = append(segments, &Stored{*s})
		}
	}
	return segments
}

// A Tally is what an exchange has measured, in a form that adds up.
type Tally struct {
	Partitions  []Size
	HasNulls    []bool
	NullKeyRows int64
	Registers   []uint8
	Sample      []uint64
	StrideBits  int
}

// Tally returns the figures of the writers that have been closed.
func (x *Exchange) Tally() Tally {
	x.mu.RLock()
	defer x.mu.RUnlock()
	t, s := &x.tally, &x.tally.sketch
	return Tally{slices.Clone(t.partitions), slices.Clone(t.hasNulls), s.nullKeyRows, slices.Clone(s.registers[:]), slices.Clone(s.sample), s.strideBits}
}

// Count adds another exchange's figures to the Stats of x.
func (x *Exchange) Count(other Tally) {
	x.mu.Lock()
	defer x.mu.Unlock()
	t := &x.tally
	for p, size := range other.Partitions {
		t.partitions[p] = t.partitions[p].Plus(size)
	}
	for column, has := range other.HasNulls {
		t.hasNulls[column] = t.hasNulls[column] || has
	}
	s := sketch{nullKeyRows: other.NullKeyRows, sample: slices.Clone(other.Sample), strideBits: other.StrideBits}
	copy(s.registers[:], other.Registers)
	t.sketch.merge(&s)
}
