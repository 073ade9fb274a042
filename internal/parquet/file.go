// Package parquet reads Parquet files into vectors, straight from their pages. arrow-go supplies the codecs.
package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/storage"
)

const (
	// Magic starts and ends a Parquet file.
	Magic          = "PAR1"
	encryptedMagic = "PARE"
	tailBytes      = 8
	maxFooterBytes = 256 << 20
	// firstReadBytes is enough for most footers, which saves an object store a second request.
	firstReadBytes = 32 << 10
)

var errBadFooter = errors.New("the Parquet footer is corrupt")

// A File is what is kept of a Parquet file's footer.
type File struct {
	storage.File
	Schema *Schema
	Groups []RowGroup
}

// A RowGroup says where in the footer a row group is described.
type RowGroup struct {
	Rows, FirstRow int64
	RawBytes       int64 // before compression
	// Indexed says that its first column has an offset index.
	Indexed bool

	offset  int64
	size    int
	encoded []byte // nil if it was not kept
}

// IsKept reports whether moving to the row group takes no read.
func (g *RowGroup) IsKept() bool { return g.encoded != nil }

// An Opener reads the footers of a table's files, from any number of goroutines. Files with one schema share it.
type Opener struct {
	Memory memory.Allocator
	// KeptBytes is how much of the footers stays in memory. The rest is read again when it is needed.
	KeptBytes int64
	// BinaryAsString reads bytes that have no logical type as text.
	BinaryAsString bool

	kept    atomic.Int64
	mu      sync.Mutex
	schemas map[quirks]map[string]*Schema
}

// Open reads a file's footer.
func (o *Opener) Open(ctx context.Context, stored storage.File) (file *File, err error) {
	err = o.withFooter(ctx, stored, func(f *footer, _ int) (err error) {
		file = &File{File: stored, Groups: f.groups}
		for i := range f.groups {
			if group := &f.groups[i]; o.kept.Add(int64(group.size)) <= o.KeptBytes {
				group.encoded = bytes.Clone(group.encoded)
			} else {
				group.encoded = nil
			}
		}
		file.Schema, err = o.schema(f)
		return err
	})
	return file, err
}

func (o *Opener) schema(f *footer) (schema *Schema, err error) {
	q := quirksOf(f)
	q.binaryAsString = o.BinaryAsString
	o.mu.Lock()
	defer o.mu.Unlock()
	if schema = o.schemas[q][string(f.schema)]; schema != nil {
		return schema, nil
	}
	if schema, err = newSchema(f.schema, q); err != nil {
		return nil, err
	}
	if o.schemas == nil {
		o.schemas = map[quirks]map[string]*Schema{}
	}
	if o.schemas[q] == nil {
		o.schemas[q] = map[string]*Schema{}
	}
	o.schemas[q][string(f.schema)] = schema
	return schema, nil
}

var firstReads = sync.Pool{New: func() any { return new([firstReadBytes]byte) }}

// withFooter calls use with a footer, which is valid during the call, and its size.
func (o *Opener) withFooter(ctx context.Context, stored storage.File, use func(f *footer, size int) error) error {
	handle, err := stored.Open(ctx)
	if err != nil {
		return err
	}
	defer handle.Close()
	if err := o.readFooter(handle, stored.Size(), use); err != nil {
		return fmt.Errorf("%s: %w", stored.Name(), err)
	}
	return nil
}

func (o *Opener) readFooter(handle io.ReaderAt, size int64, use func(f *footer, size int) error) error {
	if size < int64(len(Magic)+tailBytes) {
		return fmt.Errorf("not a Parquet file, or a truncated one: it has only %d bytes", size)
	}
	buffer := firstReads.Get().(*[firstReadBytes]byte)
	defer firstReads.Put(buffer)
	data := buffer[:min(size, firstReadBytes)]
	if _, err := handle.ReadAt(data, size-int64(len(data))); err != nil {
		return err
	}
	data, tail := data[:len(data)-tailBytes], data[len(data)-tailBytes:]
	length := int64(binary.LittleEndian.Uint32(tail))
	offset := size - tailBytes - length
	switch ending := string(tail[4:]); {
	case ending == encryptedMagic:
		return errors.New("encrypted Parquet is not supported")
	case ending != Magic || offset < 0:
		return missingFooter(handle)
	case length > maxFooterBytes:
		return fmt.Errorf("the footer is larger than the limit of %d bytes", maxFooterBytes)
	case length > int64(len(data)):
		whole, err := o.Memory.Alloc(int(length))
		if err != nil {
			return err
		}
		defer o.Memory.Free(whole)
		if _, err := handle.ReadAt(whole[:len(whole)-len(data)], offset); err != nil {
			return err
		}
		copy(whole[len(whole)-len(data):], data)
		data = whole
	}
	f, ok := parseFooter(data[len(data)-int(length):], offset)
	if !ok {
		return errBadFooter
	}
	return use(&f, int(length))
}

func missingFooter(handle io.ReaderAt) error {
	var head [len(Magic)]byte
	if _, err := handle.ReadAt(head[:], 0); err != nil {
		return err
	}
	if string(head[:]) != Magic {
		return errors.New("not a Parquet file")
	}
	return errors.New("the Parquet file is truncated, or still being written: it has no footer")
}
