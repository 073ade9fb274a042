package ipcfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/shufsql/shufsql/internal/memory"
)

// The codecs.
const (
	uncompressed = iota - 1
	lz4Frame
	zstdFrame
)

const readAheadBytes = 32 << 10

// A buffer is one of a batch's buffers. It holds a window of it in memory, or all of it if it is compressed.
type buffer struct {
	offset, size int64 // in the file
	codec        int

	window      memory.Array[byte]
	windowStart int64
}

func (b *buffer) reset(offset, size int64, codec int) {
	b.offset, b.size, b.codec, b.windowStart = offset, size, codec, 0
	b.window.Clear()
}

// slice returns bytes [from, to), which are valid until it is next called.
func (b *buffer) slice(in *input, from, to int64) ([]byte, error) {
	if from == to {
		return nil, nil
	}
	if b.codec != uncompressed {
		if err := b.decompress(in); err != nil {
			return nil, err
		}
	}
	if from < 0 || from > to || to > b.size {
		return nil, errCorrupt
	}
	if windowEnd := b.windowStart + int64(len(b.window.Items)); from < b.windowStart || to > windowEnd {
		size := to - from
		if b.windowStart <= from && from <= windowEnd {
			size = max(size, min(readAheadBytes, b.size-from))
		}
		if _, err := in.read(&b.window, b.offset+from, size); err != nil {
			return nil, err
		}
		b.windowStart = from
	}
	return b.window.Items[from-b.windowStart : to-b.windowStart], nil
}

// decompress reads the buffer's plain size and then a frame, unless that size is -1.
func (b *buffer) decompress(in *input) error {
	const prefixBytes = 8
	if b.size < prefixBytes {
		return errCorrupt
	}
	stored, err := in.read(&in.buf, b.offset, b.size)
	if err != nil {
		return err
	}
	size, frame := int64(binary.LittleEndian.Uint64(stored)), stored[prefixBytes:]
	codec := b.codec
	if size == -1 {
		size, codec = int64(len(frame)), uncompressed
	}
	// No frame expands further than zstd's longest run.
	if size < 0 || size>>16 > b.size {
		return errCorrupt
	}
	plain, err := b.window.Scratch(in.mem, int(size))
	if err != nil {
		return err
	}
	b.size, b.codec = size, uncompressed
	return in.codecs.decode(codec, plain, frame)
}

// codecs holds the decoders that were needed so far.
type codecs struct {
	zstd *zstd.Decoder
	lz4  *lz4.Reader
}

// decode fills plain with exactly what a frame holds.
func (c *codecs) decode(codec int, plain, frame []byte) (err error) {
	var size int
	switch codec {
	case uncompressed:
		size = copy(plain, frame)
	case lz4Frame:
		if c.lz4 == nil {
			c.lz4 = lz4.NewReader(nil)
		}
		c.lz4.Reset(bytes.NewReader(frame))
		if size, err = io.ReadFull(c.lz4, plain); err == nil {
			var extra int64
			extra, err = io.CopyN(io.Discard, c.lz4, 1) // the frame's end has its checksum
			if size += int(extra); errors.Is(err, io.EOF) {
				err = nil
			}
		}
	case zstdFrame:
		if c.zstd == nil {
			if c.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
				return err
			}
		}
		var decoded []byte
		decoded, err = c.zstd.DecodeAll(frame, plain[:0])
		size = copy(plain, decoded) + max(len(decoded)-len(plain), 0)
	default:
		return fmt.Errorf("the Arrow codec number %d is not known", codec)
	}
	if err != nil || size != len(plain) {
		return fmt.Errorf("%w: a buffer does not decompress", errCorrupt)
	}
	return nil
}

func (c *codecs) close() {
	if c.zstd != nil {
		c.zstd.Close()
	}
	*c = codecs{}
}
