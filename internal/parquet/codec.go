package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/zstd"
)

var errWrongSize = errors.New("a page does not have the size that its header gives")

// zstdDecoder differs from arrow-go's in serving every core, and in never growing its output.
var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
})

// decompress fills target, which is not empty, with exactly the bytes that stored holds. It may write on all of target's capacity.
func decompress(compression compress.Compression, target, stored []byte) error {
	switch compression {
	case compress.Codecs.Zstd:
		return decodeZstd(target, stored)
	case compress.Codecs.Snappy:
		// The library would allocate whatever size a corrupt block claims.
		if size, _ := binary.Uvarint(stored); size != uint64(len(target)) {
			return errWrongSize
		}
		if decodeSnappy(target, stored) {
			return nil
		}
	}
	legacyLZ4 := compression == compress.Codecs.Lz4
	if legacyLZ4 {
		compression = compress.Codecs.Lz4Raw
	}
	codec, err := compress.GetCodec(compression)
	if err != nil {
		return fmt.Errorf("the codec %s is not supported", compression)
	}
	// Under the old name LZ4, some writers mean Hadoop's frames and others one bare block.
	if legacyLZ4 && decodeHadoopFrames(codec, target, stored) || decodeBlock(codec, target, stored) {
		return nil
	}
	return fmt.Errorf("a page does not decompress as %s", compression)
}

func decodeZstd(target, stored []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	switch decoded, err := decoder.DecodeAll(stored, target[:0]); {
	case err != nil:
		return fmt.Errorf("a page does not decompress as ZSTD: %w", err)
	case len(decoded) != len(target):
		return errWrongSize
	case &decoded[0] != &target[0]:
		copy(target, decoded)
	}
	return nil
}

func decodeBlock(codec compress.Codec, target, block []byte) bool {
	decoded, err := compress.Decode(codec, target[:len(target):len(target)], block)
	if err != nil || len(decoded) != len(target) {
		return false
	}
	if &decoded[0] != &target[0] {
		copy(target, decoded)
	}
	return true
}

// decodeHadoopFrames reads blocks that each follow their raw and their stored size, as big-endian uint32s.
func decodeHadoopFrames(codec compress.Codec, target, frames []byte) bool {
	for len(frames) >= 8 {
		rawBytes, storedBytes := int64(binary.BigEndian.Uint32(frames)), int64(binary.BigEndian.Uint32(frames[4:]))
		frames = frames[8:]
		if rawBytes == 0 || rawBytes > int64(len(target)) || storedBytes > int64(len(frames)) ||
			!decodeBlock(codec, target[:rawBytes], frames[:storedBytes]) {
			return false
		}
		target, frames = target[rawBytes:], frames[storedBytes:]
	}
	return len(target) == 0 && len(frames) == 0
}
