package parquet

import (
	"encoding/binary"

	"golang.org/x/sys/cpu"
)

// snappySlackBytes is how far an element may be read or written past its start.
const snappySlackBytes = 96

type snappyTables struct {
	// tags has, for each tag, its element's length, the high bits of its offset, and which of the next
	// two bytes' bits are the rest. A literal has no offset, and a rare element has no length.
	tags [256]struct {
		length, offset, mask, _ uint16
	}
	// patterns has, for each offset, the shuffle that repeats so many bytes, and steps how many of the result are whole repeats.
	patterns [16][16]byte
	steps    [16]byte
}

var snappy = func() (t snappyTables) {
	for tag := range uint16(len(t.tags)) {
		switch e := &t.tags[tag]; {
		case tag&3 == 0 && tag>>2 < 60:
			e.length = tag>>2 + 1
		case tag&3 == 1:
			e.length, e.offset, e.mask = tag>>2&7+4, tag>>5<<8, 0xFF
		case tag&3 == 2:
			e.length, e.mask = tag>>2+1, 0xFFFF
		}
	}
	for offset := 1; offset < len(t.patterns); offset++ {
		t.steps[offset] = byte(16 / offset * offset)
		for i := range t.patterns[offset] {
			t.patterns[offset][i] = byte(i % offset)
		}
	}
	return t
}()

// snappyElements decodes from src[s] to dst[d] for as long as elements are of the usual kinds and start before the limits.
// It does not branch on whether one is a literal or a copy, which text makes unpredictable.
//
//go:noescape
func snappyElements(dst, src *byte, d, s, dLimit, sLimit int, tables *snappyTables) (newD, newS int)

// decodeSnappy fills dst from a block of its size, and reports whether it did. If not, the library has the last word on the block.
func decodeSnappy(dst, src []byte) bool {
	_, s := binary.Uvarint(src)
	if !cpu.X86.HasAVX2 || s <= 0 {
		return false
	}
	d := 0
	for s < len(src) {
		if dLimit, sLimit := len(dst)-snappySlackBytes, len(src)-snappySlackBytes; d < dLimit && s < sLimit {
			d, s = snappyElements(&dst[0], &src[0], d, s, dLimit, sLimit, &snappy)
		}
		var after [4]byte
		copy(after[:], src[s+1:])
		tag, next := int(src[s]), int(binary.LittleEndian.Uint32(after[:]))
		e := &snappy.tags[tag]
		length, offset := int(e.length), int(e.offset)+next&int(e.mask)
		s += 1 + tag&3
		switch {
		case tag&3 == 3:
			length, offset, s = tag>>2+1, next, s+1
		case length == 0:
			lengthBytes := tag>>2 - 59
			length, s = next&(1<<(8*lengthBytes)-1)+1, s+lengthBytes
		}
		switch isLiteral := tag&3 == 0; {
		case length > len(dst)-d || isLiteral && length > len(src)-s || !isLiteral && (offset == 0 || offset > d):
			return false
		case isLiteral:
			s += copy(dst[d:], src[s:s+length])
		default:
			for i := d; i < d+length; i++ {
				dst[i] = dst[i-offset]
			}
		}
		d += length
	}
	return d == len(dst) && s == len(src)
}
