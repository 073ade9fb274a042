// Package plainfile gives random access to the plain bytes of files that may be compressed, remote or not in UTF-8.
// Such a file is unpacked, as far as it is read, into a temporary file that a table's files share.
package plainfile

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/storage"
)

// maxZstdWindowBytes is what the zstd command accepts without being asked for more.
const maxZstdWindowBytes = 128 << 20

// An Opener opens the files of one table. It is safe for concurrent use.
type Opener struct {
	Threads  int
	Memory   memory.Allocator
	TempFile func() (*os.File, error)
	// PartBytes, unless it is zero, is the size of the parts that text is cut into.
	PartBytes int64

	spool spool
}

// A File is the plain bytes of a file. It may be read by many goroutines.
type File struct {
	source storage.File
	// HasBOM says that the text began with a byte-order mark, which is not among the plain bytes.
	HasBOM bool

	skip   int64   // bytes at the start of source
	stream *stream // nil if source is read in place
}

// Open opens a binary file. Its Finish must be called.
func (o *Opener) Open(ctx context.Context, source storage.File) (*File, error) {
	return o.open(ctx, source, false, nil)
}

// OpenText opens a file as UTF-8. Unless it has a byte-order mark, it is in charset, or in UTF-8 if that is nil.
// Its Finish must be called.
func (o *Opener) OpenText(ctx context.Context, source storage.File, charset encoding.Encoding) (*File, error) {
	return o.open(ctx, source, true, charset)
}

func (o *Opener) open(ctx context.Context, source storage.File, isText bool, charset encoding.Encoding) (*File, error) {
	raw, err := storage.OpenStream(ctx, source)
	if err != nil {
		return nil, err
	}
	f, s := &File{source: source}, &stream{opener: o, window: endless, closers: []func(){raw.Close}}
	packing, err := s.decompress(raw)
	if err != nil {
		s.finish()
		return nil, fmt.Errorf("%s: %w", source.Name(), err)
	}
	// A remote file is copied, so that it is fetched once however often it is read.
	isLocal := !strings.Contains(source.Name(), "://")
	inPlace := isLocal && packing == unpacked
	if isText {
		isUTF8 := bytes.HasPrefix(s.head, []byte("\uFEFF"))
		f.HasBOM = isUTF8 || bytes.HasPrefix(s.head, []byte("\xFF\xFE")) || bytes.HasPrefix(s.head, []byte("\xFE\xFF"))
		switch {
		case inPlace && isUTF8:
			f.skip = int64(len("\uFEFF"))
		case f.HasBOM:
			s.plain, inPlace = transform.NewReader(s.plain, unicode.BOMOverride(transform.Nop)), false
		case charset != nil:
			s.plain, inPlace = transform.NewReader(s.plain, charset.NewDecoder()), false
		case isLocal && packing == zstdPacked:
			// Unpacking it again costs about as much as writing it down, and needs no room.
			s.window, s.reopen = firstWindow, func() (io.Reader, error) { return newZstdReader(storage.Unheld(source)) }
		}
	}
	if inPlace {
		s.finish()
	} else {
		f.stream = s
	}
	return f, nil
}

type packing int

const (
	unpacked packing = iota
	gzipPacked
	zstdPacked
)

// decompress sets s.plain and s.head.
func (s *stream) decompress(raw io.Reader) (packing, error) {
	if err := s.start(raw); err != nil {
		return unpacked, err
	}
	const readBytes = 64 << 10
	switch head := string(s.head); {
	case strings.HasPrefix(head, "\x1F\x8B"):
		r, err := gzip.NewReader(bufio.NewReaderSize(s.plain, readBytes))
		if err != nil {
			return gzipPacked, describe(err)
		}
		return gzipPacked, s.start(r)
	case head == "\x28\xB5\x2F\xFD" || len(head) == 4 && head[0]&0xF0 == 0x50 && head[1:] == "\x2A\x4D\x18":
		r, err := newZstdReader(s.plain)
		if err != nil {
			return zstdPacked, err
		}
		return zstdPacked, s.start(r)
	}
	return unpacked, nil
}

// newZstdReader returns a decoder that starts no goroutine, and so needs no closing.
func newZstdReader(packed io.Reader) (io.Reader, error) {
	return zstd.NewReader(packed, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindowBytes))
}

func (s *stream) start(r io.Reader) error {
	buffered := bufio.NewReaderSize(r, 16)
	head, err := buffered.Peek(4)
	s.plain, s.head = buffered, bytes.Clone(head)
	if err == nil || errors.Is(err, io.EOF) {
		return nil
	}
	return describe(err)
}

func describe(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("the compressed data is cut short")
	}
	return fmt.Errorf("unpacking: %w", err)
}

// Name returns the file's path or URL.
func (f *File) Name() string { return f.source.Name() }

// Open returns a reader of the plain bytes.
func (f *File) Open(ctx context.Context) (storage.Reader, error) {
	if f.stream != nil {
		return streamReader{f, ctx}, nil
	}
	r, err := f.source.Open(ctx)
	return shiftedReader{r, f.skip}, err
}

// Finish releases what unpacking needs. From then on, only the bytes that were read before can be read.
func (f *File) Finish() {
	if f.stream != nil {
		f.stream.finish()
	}
}

type shiftedReader struct {
	storage.Reader
	skip int64
}

func (r shiftedReader) ReadAt(dst []byte, offset int64) (int, error) {
	return r.Reader.ReadAt(dst, offset+r.skip)
}

// A Handle keeps open the file that it last read.
type Handle struct {
	file   *File
	reader storage.Reader
}

// Read returns the start of dst, filled from an offset of f. It is shorter than dst only at the end of the file.
func (h *Handle) Read(ctx context.Context, f *File, dst []byte, offset int64) ([]byte, error) {
	if h.file != f {
		h.Close()
		reader, err := f.Open(ctx)
		if err != nil {
			return nil, err
		}
		h.file, h.reader = f, reader
	}
	n, err := h.reader.ReadAt(dst, offset)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return dst[:n], err
}

// Close closes the file that is open, if any.
func (h *Handle) Close() {
	if h.file != nil {
		h.reader.Close()
	}
	*h = Handle{}
}

// ChangedError says that the file no longer holds what it held when it was first read.
func (f *File) ChangedError() error { return storage.ChangedError(f.source) }

// Size returns the number of plain bytes, unpacking them all if need be.
func (f *File) Size(ctx context.Context) (int64, error) {
	if f.stream == nil {
		return f.source.Size() - f.skip, nil
	}
	var size int64
	for i := int64(0); ; i++ {
		c, err := f.stream.chunk(ctx, i)
		if errors.Is(err, io.EOF) {
			return size, nil
		} else if err != nil {
			return 0, fmt.Errorf("%s: %w", f.Name(), err)
		}
		size += int64(c.size)
	}
}
