package plainfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"
)

const (
	chunkBytes = 256 << 10
	// A stream that can start again keeps firstWindow chunks, and windowGrowth times as many each time that it
	// has to. So one that is read in order takes little room, and none is unpacked more than a few times.
	firstWindow  = 64
	windowGrowth = 4
	endless      = math.MaxInt64
)

// A stream is a file that can only be read from its start, and the latest chunks of it, which are in the spool.
type stream struct {
	opener *Opener
	head   []byte // the first four plain bytes
	// reopen returns the plain bytes again, through a reader that needs no closing. It is nil if the window is endless.
	reopen func() (io.Reader, error)

	unpacking sync.Mutex // guards the next four fields
	plain     io.Reader
	closers   []func()
	buf       []byte
	err       error // io.EOF after the last chunk

	// Changing the rest takes both locks, so that those who read earlier chunks do not wait for unpacking.
	mu          sync.Mutex
	window      int64   // the most chunks that are kept
	slots       []int64 // chunk i is in the spool at slots[i%window]
	first, next int64   // the chunks that are there
	lastBytes   int     // of the chunk before next; all others hold chunkBytes
}

// A chunk is where some plain bytes are, until the window passes them or grows.
type chunk struct {
	offset, window int64
	size           int
}

func (s *stream) spooled(i int64) (chunk, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i < s.first || i >= s.next {
		return chunk{}, false
	}
	c := chunk{s.slots[i%s.window], s.window, chunkBytes}
	if i == s.next-1 {
		c.size = s.lastBytes
	}
	return c, true
}

// chunk unpacks as far as the i-th chunk. If there is none, the error is io.EOF.
func (s *stream) chunk(ctx context.Context, i int64) (chunk, error) {
	for {
		if c, ok := s.spooled(i); ok {
			return c, nil
		}
		if err := ctx.Err(); err != nil {
			return chunk{}, err
		}
		if err := s.approach(i); err != nil {
			return chunk{}, err
		}
	}
}

// approach takes one step towards the i-th chunk.
func (s *stream) approach(i int64) error {
	s.unpacking.Lock()
	defer s.unpacking.Unlock()
	switch {
	case i < s.first:
		return s.restart()
	case i < s.next:
	case s.err != nil:
		return s.err
	default:
		if s.err = s.unpack(); s.err != nil {
			s.release()
		}
	}
	return nil
}

func (s *stream) restart() error {
	plain, err := s.reopen()
	if err != nil {
		return err
	}
	s.release()
	// The opener's memory may be gone by now.
	s.plain, s.buf, s.err = plain, make([]byte, chunkBytes), nil
	s.mu.Lock()
	defer s.mu.Unlock()
	s.window, s.first, s.next = windowGrowth*s.window, 0, 0
	return nil
}

func (s *stream) unpack() error {
	if s.buf == nil {
		buf, err := s.opener.Memory.Alloc(chunkBytes)
		if err != nil {
			return err
		}
		s.buf, s.closers = buf, append(s.closers, func() { s.opener.Memory.Free(buf) })
	}
	// io.ReadFull would confuse the end of the data with a compressed stream that is cut short.
	var size int
	var end error
	for size < chunkBytes && end == nil {
		var n int
		n, end = s.plain.Read(s.buf[size:])
		size += n
	}
	if end != nil && !errors.Is(end, io.EOF) {
		return describe(end)
	}
	if err := s.opener.spool.write(s.opener.TempFile, s.buf[:size], s.takeSlot(size)); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.next, s.lastBytes = s.next+1, size
	return end
}

// takeSlot returns the place of the next chunk. A slot is short only if the whole stream fits the window, and then is never reused.
func (s *stream) takeSlot(size int) (offset int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	slot := s.next % s.window
	if slot == int64(len(s.slots)) {
		s.slots = append(s.slots, s.opener.spool.reserve(size))
	}
	s.first = max(s.first, s.next-s.window+1)
	return s.slots[slot]
}

func (s *stream) release() {
	for _, release := range s.closers {
		release()
	}
	s.plain, s.closers, s.buf = nil, nil, nil
}

// finish ends the first pass, which alone has anything to close.
func (s *stream) finish() {
	s.unpacking.Lock()
	defer s.unpacking.Unlock()
	if s.closers != nil {
		s.release()
		s.err = io.EOF
	}
}

type streamReader struct {
	*File
	ctx context.Context
}

func (r streamReader) ReadAt(dst []byte, offset int64) (n int, err error) {
	for n < len(dst) {
		at := offset + int64(n)
		c, err := r.stream.chunk(r.ctx, at/chunkBytes)
		within := int(at % chunkBytes)
		if errors.Is(err, io.EOF) || err == nil && within >= c.size {
			return n, io.EOF
		}
		size := min(c.size-within, len(dst)-n)
		if err == nil {
			_, err = r.stream.opener.spool.file.ReadAt(dst[n:n+size], c.offset+int64(within))
		}
		if err != nil {
			return n, fmt.Errorf("%s: %w", r.Name(), err)
		}
		// Otherwise its slot may have been overwritten meanwhile.
		if still, _ := r.stream.spooled(at / chunkBytes); still == c {
			n += size
		}
	}
	return n, nil
}

func (streamReader) Close() {}
