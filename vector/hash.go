package vector

import (
	"github.com/zeebo/xxh3"

	"github.com/shufsql/shufsql/types"
)

// nullSalt tells a NULL from the zero that it holds.
const nullSalt = 0x2545F4914F6CDD1D

// Mix scrambles x so that both its high and its low bits depend on all of x.
func Mix(x uint64) uint64 {
	x = (x ^ x>>32) * 0x9E3779B97F4A7C15
	x = (x ^ x>>29) * 0xD6E8FEB86659FD93
	return x ^ x>>32
}

// Hash returns a hash of each row's keys, reusing *buf. It is the same on every platform.
// Floats that SQL holds equal hash alike.
func Hash(buf *[]uint64, keys []*Vector, rows int, seed uint64) []uint64 {
	hashes, seed := Sized(buf, rows), Mix(seed+1)
	if len(keys) > 0 && keys[0].Kind == types.IntKind {
		for i, v := range keys[0].Ints[:len(hashes)] {
			hashes[i] = Mix(seed ^ uint64(v))
		}
		saltNulls(hashes, keys[0].Nulls)
		keys = keys[1:]
	} else {
		Fill(hashes, seed)
	}
	for _, key := range keys {
		key.mixInto(hashes)
		saltNulls(hashes, key.Nulls)
	}
	return hashes
}

func saltNulls(hashes []uint64, nulls []bool) {
	for i, null := range nulls {
		hashes[i] ^= -uint64(Bit(null)) & nullSalt
	}
}

func (v *Vector) mixInto(hashes []uint64) {
	switch {
	case v.Kind == types.IntKind:
		for i, value := range v.Ints[:len(hashes)] {
			hashes[i] = Mix(hashes[i] ^ uint64(value))
		}
	case v.Kind == types.FloatKind:
		for i, bits := range v.Ints[:len(hashes)] {
			hashes[i] = Mix(hashes[i] ^ uint64(types.CanonicalFloat(bits)))
		}
	case v.Kind == types.WideKind:
		for i, value := range v.Wides[:len(hashes)] {
			hashes[i] = Mix(Mix(hashes[i]^value.Lo) ^ uint64(value.Hi))
		}
	case v.Dict != nil && v.Dict.isWorthHashing(len(hashes)):
		entryHashes := v.Dict.entryHashes()
		for i, code := range v.Codes[:len(hashes)] {
			hashes[i] = Mix(hashes[i] ^ entryHashes[code])
		}
	default:
		for i, s := range v.Strings()[:len(hashes)] {
			hashes[i] = Mix(hashes[i] ^ xxh3.HashString(s))
		}
	}
}

// isWorthHashing waits for half as many rows as there are entries, and leaves out a dictionary whose hashes would miss the cache.
func (d *Dictionary) isWorthHashing(rows int) bool {
	d.hashed += rows
	return len(d.Entries) <= min(2*d.hashed, 64<<10)
}

func (d *Dictionary) entryHashes() []uint64 {
	if d.hashes == nil {
		d.hashes = make([]uint64, len(d.Entries))
		for i, s := range d.Entries {
			d.hashes[i] = xxh3.HashString(s)
		}
	}
	return d.hashes
}
