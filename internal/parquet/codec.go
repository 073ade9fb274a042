package parquet

import (
	"encoding/binary"
	"fmt"

	"github.com/apache/arrow-go/v18/parquet/compress"
)

// decompress fills target, which is not empty, with exactly the bytes that stored holds.
func decompress(compression compress.Compression, target, stored []byte) error {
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
