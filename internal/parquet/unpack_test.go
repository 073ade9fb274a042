package parquet

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestUnpackersReadEveryWidthOffsetAndLength(t *testing.T) {
	const values, guard = 330, -7
	rng := rand.New(rand.NewPCG(1, 2))
	for width := range 33 {
		want, packed := make([]int32, values), make([]byte, (values*width+7)/8)
		for i := range want {
			want[i] = int32(rng.Uint64() & (1<<width - 1))
			for bit := range width {
				at := i*width + bit
				packed[at/8] |= byte(want[i]>>bit&1) << (at % 8)
			}
		}
		for first := range 17 {
			for end := first; end <= values; end++ {
				var greatest uint32
				for _, v := range want[first:end] {
					greatest = max(greatest, uint32(v))
				}
				// With bytes to spare, and without.
				for _, data := range [][]byte{packed, packed[:(end*width+7)/8]} {
					for twin, unpack := range []func([]int32, []byte, int, int) uint32{unpackPortable, unpack} {
						dst := append(make([]int32, end-first, values+1), guard)
						got := unpack(dst[:end-first], data, first, width)
						if got != greatest || dst[end-first] != guard || !slices.Equal(dst[:end-first], want[first:end]) {
							t.Fatalf("unpacker %d, width %d, values [%d, %d): %v with greatest %d, want %v", twin, width, first, end, dst, got, want[first:end])
						}
					}
				}
			}
		}
	}
}

func TestSpreadMatchesItsPortableTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for rows := range 70 {
		values, present := make([]int32, rows), make([]byte, rows/8+1)
		for i := range values {
			values[i], present[i/8] = rng.Int32(), byte(rng.Uint32())
		}
		got, want := make([]int32, rows), make([]int32, rows)
		spread(got, values, present, -7)
		if spreadPortable(want, values, present, -7); !slices.Equal(got, want) {
			t.Errorf("%08b spreads to %v, want %v", present, got, want)
		}
	}
}
