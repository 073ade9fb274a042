package types

import (
	"encoding/binary"
	"encoding/hex"
	"strings"
)

// UUIDValue returns the UUID that has these bytes. Its top bit is flipped, so that it sorts as they do.
func UUIDValue(b [16]byte) Value {
	return Value{Wide: Int128{Hi: int64(binary.BigEndian.Uint64(b[:]) ^ signBit), Lo: binary.BigEndian.Uint64(b[8:])}}
}

// UUID is the inverse of UUIDValue.
func (v Value) UUID() (b [16]byte) {
	binary.BigEndian.PutUint64(b[:], uint64(v.Wide.Hi)^signBit)
	binary.BigEndian.PutUint64(b[8:], v.Wide.Lo)
	return b
}

func appendUUID(dst []byte, v Value) []byte {
	b, from := v.UUID(), 0
	for _, to := range [...]int{4, 6, 8, 10} {
		dst, from = append(hex.AppendEncode(dst, b[from:to]), '-'), to
	}
	return hex.AppendEncode(dst, b[from:])
}

// parseUUID takes 32 hexadecimal digits, with hyphens anywhere, and braces or none.
func parseUUID(text string) (Value, bool) {
	if strings.HasPrefix(text, "{") && strings.HasSuffix(text, "}") {
		text = text[1 : len(text)-1]
	}
	digits := make([]byte, 0, 32)
	for i := range len(text) {
		if text[i] != '-' {
			digits = append(digits, text[i])
		}
	}
	var b [16]byte
	if len(digits) != 2*len(b) {
		return Value{}, false
	}
	_, err := hex.Decode(b[:], digits)
	return UUIDValue(b), err == nil
}
