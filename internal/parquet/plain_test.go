package parquet

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/shufsql/shufsql/vector"
)

func TestTextMustBeUTF8(t *testing.T) {
	// This one's length is a byte that can continue a character.
	long := strings.Repeat("x", 0xA9)
	for _, c := range []struct {
		values []string
		valid  bool
	}{
		{[]string{"", "é", long}, true},
		{[]string{"a", "\xFF"}, false},
		{[]string{"\xC3", long}, false},
	} {
		var page []byte
		for _, s := range c.values {
			page = append(binary.LittleEndian.AppendUint32(page, uint32(len(s))), s...)
		}
		if _, err := decodeText(new(vector.Vector), page, len(c.values)); (err == nil) != c.valid {
			t.Errorf("%q: %v", c.values, err)
		}
	}
}
