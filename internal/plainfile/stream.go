package plainfile

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
)

const chunkBytes = 256 << 10

// A spool is a temporary file that holds the chunks of many streams.
type spool struct {
	once sync.Once
	file *os.File
	err  error
	size atomic.Int64
}

func (s *spool) append(create func() (*os.File, error), chunk []byte) (offset int64, err error) {
	s.once.Do(func() { s.file, s.err = create() })
	if err = s.err; err == nil {
		offset = s.size.Add(int64(len(chunk))) - int64(len(chunk))
		_, err = s.file.WriteAt(chunk, offset)
	}
	if err != nil {
		return 0, fmt.Errorf("keeping an unpacked copy: %w; free some space or choose another --spill-dir", err)
	}
	return offset, nil
}

// A stream is a file that can only be read from its start, and the chunks of it that are in the spool.
type stream struct {
	ctx    context.Context
	opener *Opener
	head   []byte // the first four plain bytes

	unpacking sync.Mutex // guards the next four fields
	plain     io.Reader
	closers   []func()
	buf       []byte
	err       error // io.EOF after the last chunk

	mu     sync.Mutex // apart from unpacking, so that those who read earlier chunks do not wait
	chunks []chunk
}

// A chunk holds chunkBytes, unless it is the last.
type chunk struct {
	offset int64 // in the spool
	size   int
}

func (s *stream) spooled(i int64) (chunk, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i < int64(len(s.chunks)) {
		return s.chunks[i], true
	}
	return chunk{}, false
}

// chunk unpacks as far as the i-th chunk. If there is none, the error is io.EOF.
func (s *stream) chunk(i int64) (chunk, error) {
	for {
		if c, ok := s.spooled(i); ok {
			return c, nil
		}
		s.unpacking.Lock()
		_, ok := s.spooled(i)
		err := s.err
		if !ok && err == nil {
			s.err = s.unpack()
		}
		s.unpacking.Unlock()
		if !ok && err != nil {
			return chunk{}, err
		}
	}
}

func (s *stream) unpack() (err error) {
	if s.buf == nil {
		if s.buf, err = s.opener.Memory.Alloc(chunkBytes); err != nil {
			return err
		}
	}
	// io.ReadFull would confuse the end of the data with a compressed stream that is cut short.
	size, end := 0, s.ctx.Err()
	for size < chunkBytes && end == nil {
		var n int
		n, end = s.plain.Read(s.buf[size:])
		size += n
	}
	if end != nil && !errors.Is(end, io.EOF) {
		return describe(end)
	}
	offset, err := s.opener.spool.append(s.opener.TempFile, s.buf[:size])
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.chunks = append(s.chunks, chunk{offset, size})
	return end
}

func (s *stream) close() {
	s.unpacking.Lock()
	defer s.unpacking.Unlock()
	for _, release := range s.closers {
		release()
	}
	s.opener.Memory.Free(s.buf)
	s.plain, s.closers, s.buf, s.err = nil, nil, nil, io.EOF
}

type streamReader struct{ *File }

func (r streamReader) ReadAt(dst []byte, offset int64) (n int, err error) {
	for n < len(dst) {
		at := offset + int64(n)
		c, err := r.stream.chunk(at / chunkBytes)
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
		n += size
	}
	return n, nil
}

func (streamReader) Close() {}
