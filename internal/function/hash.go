package function

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"math"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func hashFunctions() family {
	return family{"Hashes", []definition{
		{names: "hash", usage: "a, ...", about: "A quick 64-bit hash, also of NULL.", example: "hash('a', 1)", traits: takesNulls | neverFails,
			rewrite: hashOfKeys, overloads: []overload{{anyTypes(1, types.UBigInt), hashKernel}}},
		{names: "md5", usage: "text", about: "The MD5 digest of text or a blob, in hexadecimal.", example: "md5('a')", overloads: digest(func(w *textWriter, data []byte) {
			sum := md5.Sum(data)
			w.writeHex(sum[:])
		})},
		{names: "md5_number_upper", usage: "text", about: "Its first 8 bytes as a number, least significant first.", example: "md5_number_upper('a')", overloads: md5Half(0)},
		{names: "md5_number_lower", usage: "text", about: "The same of its last 8.", example: "md5_number_lower('a')", overloads: md5Half(8)},
		{names: "sha1", usage: "text", about: "The SHA-1 digest.", example: "sha1('a')", overloads: digest(func(w *textWriter, data []byte) {
			sum := sha1.Sum(data)
			w.writeHex(sum[:])
		})},
		{names: "sha256", usage: "text", about: "The SHA-256 digest.", example: "left(sha256('a'), 16)", overloads: digest(func(w *textWriter, data []byte) {
			sum := sha256.Sum256(data)
			w.writeHex(sum[:])
		})},
	}}
}

func md5Half(offset int) []overload {
	half := map1(func(s string) types.Int128 {
		sum := md5.Sum(bytesOf(s))
		return types.Int128{Lo: binary.LittleEndian.Uint64(sum[offset:])}
	})
	return []overload{fixed(half, types.UBigInt, types.Varchar), fixed(half, types.UBigInt, types.Blob)}
}

// hashOfKeys makes nested values hash alike that are equal but stored differently.
func hashOfKeys(args []*plan.Expr) (*plan.Expr, error) {
	at := slices.IndexFunc(args, func(arg *plan.Expr) bool { return arg.Type.IsNested() && arg.Type.NeedsKey() })
	if at < 0 {
		return nil, nil
	}
	args = slices.Clone(args)
	args[at] = OrderKey(args[at])
	return Call("hash", args...)
}

// anyTypes is the signature of a function that takes at least so many values, as they are.
func anyTypes(least int, result types.Type) signature {
	return func(args []*plan.Expr) (params []types.Type, _ types.Type, ok bool) {
		for _, arg := range args {
			params = append(params, arg.Type)
		}
		return params, result, len(args) >= least
	}
}

func (w *textWriter) writeHex(data []byte) {
	if dst := w.extend(2 * len(data)); dst != nil {
		hex.Encode(dst, data)
	}
}

func digest(write func(w *textWriter, data []byte)) []overload {
	return ofBytes(func(w *textWriter, s string) (string, error) {
		write(w, bytesOf(s))
		return w.finish(), nil
	})
}

// The constants of DuckDB's hash, which this one equals, so that a sample taken by hash has the same rows.
const (
	hashMultiplier = 0xD6E8FEB86659FD93
	hashOfNull     = 0xBF58476D1CE4E5B9
)

func halfScramble(x uint64) uint64 { return (x ^ x>>32) * hashMultiplier }

func scramble(x uint64) uint64 {
	x = halfScramble(halfScramble(x))
	return x ^ x>>32
}

func hashText(s string) uint64 {
	h := 0xE17A1465 ^ uint64(len(s))*0xC6A4A7935BD1E995
	for ; len(s) >= 8; s = s[8:] {
		h = (h ^ wordAt(s)) * hashMultiplier
	}
	if s != "" {
		for i := range len(s) {
			h ^= uint64(s[i]) << (8 * i)
		}
		h *= hashMultiplier
	}
	return scramble(h)
}

func hashKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	var buf []uint64
	return func(out *vector.Vector, args []*vector.Vector) error {
		clear(out.Wides)
		hashes := vector.Sized(&buf, out.Len())
		for at, arg := range args {
			hashColumn(hashes, call.Args[at].Type, arg)
			for i, null := range arg.Nulls {
				if null {
					hashes[i] = hashOfNull
				}
			}
			for i, h := range hashes {
				out.Wides[i].Lo = halfScramble(out.Wides[i].Lo) ^ h
			}
		}
		return nil
	}
}

func hashColumn(hashes []uint64, t types.Type, v *vector.Vector) {
	for i, s := range v.Strings() {
		hashes[i] = hashText(s)
	}
	for i, wide := range v.Wides {
		hashes[i] = scramble(wide.Lo) ^ scramble(uint64(wide.Hi))
		if t == types.Interval {
			d := types.Unpack(wide)
			carried, micros := types.FloorDiv(d.Micros, types.MicrosPerDay)
			months, days := types.FloorDiv(d.Months*types.DaysPerMonth+d.Days+carried, types.DaysPerMonth)
			hashes[i] = scramble(uint64(months)) ^ scramble(uint64(days)) ^ scramble(uint64(micros))
		}
	}
	mask := uint64(math.MaxUint64)
	if t == types.Date || t.IsInteger() && widthOf(t) <= 32 || t.ID == types.DecimalID && t.Precision <= 9 {
		mask = math.MaxUint32
	}
	for i, word := range v.Ints {
		if v.Kind == types.FloatKind {
			if word = types.CanonicalFloat(word); t == types.Float {
				word = int64(math.Float32bits(float32(math.Float64frombits(uint64(word)))))
			}
		}
		hashes[i] = scramble(uint64(word) & mask)
	}
}
