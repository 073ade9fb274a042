package parquet

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/s2"
)

// echoes returns noise in which stretches of every length repeat at every distance.
func echoes(rng *rand.Rand, size int) (data []byte) {
	for len(data) < size {
		length, distance := 1+rng.IntN(1<<rng.IntN(9)), 1+rng.IntN(1<<rng.IntN(18))
		for fresh := distance > len(data) || rng.IntN(3) == 0; length > 0; length-- {
			if fresh {
				data = append(data, byte(rng.Uint32()))
			} else {
				data = append(data, data[len(data)-distance])
			}
		}
	}
	return data
}

func TestSnappyAgreesWithTheLibrary(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for trial := range 600 {
		want := echoes(rng, 1<<rng.IntN(14+trial%50/49*5))
		block := s2.EncodeSnappyBetter(nil, want)
		if trial%2 == 0 {
			block[rng.IntN(len(block))] ^= 1 << rng.IntN(8)
			block = block[:len(block)-rng.IntN(4)/3]
		}
		guard := bytes.Repeat([]byte{7}, 128)
		buffer := slices.Concat(guard, make([]byte, len(want)), guard)
		got := buffer[len(guard):][:len(want)]
		if size, err := s2.DecodedLen(block); err != nil || size != len(want) {
			want = nil
		} else {
			want, _ = s2.Decode(nil, block)
		}
		if err := decompress(compress.Codecs.Snappy, got, block); (err == nil) != (want != nil) || err == nil && !bytes.Equal(got, want) {
			t.Fatalf("trial %d: %v, or the wrong bytes", trial, err)
		}
		if !bytes.HasPrefix(buffer, guard) || !bytes.HasSuffix(buffer, guard) {
			t.Fatalf("trial %d wrote outside its buffer", trial)
		}
	}
}
