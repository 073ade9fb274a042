// Package storage gives readers one view of input files, wherever they are kept.
package storage

import (
	"context"
	"io"

	"github.com/shufsql/shufsql/internal/memory"
)

// A File is one version of an input file. It keeps nothing open, and may be read many times and by many goroutines.
type File interface {
	// Name returns the path or URL, for messages and the filename column.
	Name() string
	Size() int64
	// Open returns a reader whose reads end with ctx. It, or a read, fails if the file has changed since it was listed.
	Open(ctx context.Context) (Reader, error)
}

// A Reader reads ranges of a File, from one goroutine at a time.
type Reader interface {
	io.ReaderAt
	// Close cannot fail, since the file was only read.
	Close()
}

// A Range is some bytes of a file.
type Range struct{ Offset, Size int64 }

// PrefetchBytes is about the most that a Prefetcher holds.
const PrefetchBytes = 16 << 20

// A Prefetcher is a Reader for which each read is slow, and that gains from knowing them ahead.
type Prefetcher interface {
	// Expect says that each range is about to be read, from its start onwards, and that earlier ones are done with.
	// The buffers come from mem, which must outlast the reader.
	Expect(ranges []Range, mem memory.Allocator) error
}

// A Stream reads a File from its start.
type Stream struct {
	*io.SectionReader
	reader Reader
}

// OpenStream returns a stream of a file's bytes.
func OpenStream(ctx context.Context, f File) (*Stream, error) {
	reader, err := f.Open(ctx)
	if err != nil {
		return nil, err
	}
	return &Stream{io.NewSectionReader(reader, 0, f.Size()), reader}, nil
}

// Close releases the file.
func (s *Stream) Close() { s.reader.Close() }
