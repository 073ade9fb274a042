package parquet

import (
	"slices"
	"testing"
)

func TestHybridReadsAcrossRuns(t *testing.T) {
	// Four fives, then 0 to 7 as the format's specification packs them, then an unpadded run of 0 and 1.
	data := []byte{4 << 1, 5, 1<<1 | 1, 0x88, 0xC6, 0xFA, 1<<1 | 1, 0x08}
	want := []int32{5, 5, 5, 5, 0, 1, 2, 3, 4, 5, 6, 7, 0, 1}
	for skipped := range want {
		h, got := hybrid{data: data, width: 3}, make([]int32, len(want)-skipped)
		skipErr := h.skip(skipped)
		greatest, err := h.read(got)
		if skipErr != nil || err != nil || !slices.Equal(got, want[skipped:]) || int32(greatest) != slices.Max(got) {
			t.Errorf("after %d: %v with greatest %d (%v, %v)", skipped, got, greatest, skipErr, err)
		}
		if err := h.skip(1); err == nil {
			t.Error("read past the end")
		}
	}
}

func TestHybridRefusesMalformedRuns(t *testing.T) {
	for name, data := range map[string][]byte{
		"no header":     {},
		"cut header":    {0x80},
		"no value":      {2 << 1},
		"no bits":       {1<<1 | 1},
		"only empties":  {0, 1, 0, 1},
		"absurd length": {0xFE, 0xFF, 0xFF, 0xFF, 0xFF, 0x7F, 1},
	} {
		h := hybrid{data: data, width: 3}
		if _, err := h.read(make([]int32, 1)); err == nil {
			t.Errorf("%s was read", name)
		}
	}
}
