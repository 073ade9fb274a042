package vector

import (
	"runtime"

	"github.com/shufsql/shufsql/types"
)

// MarkUnequal sets differs[i] where row aRows[i] of a is not the same key as row bRows[i] of b,
// and reports whether it set any. NULL is the same key as NULL.
func MarkUnequal(differs []bool, a *Vector, aRows []int32, b *Vector, bRows []int32) (found bool) {
	differs, bRows = differs[:len(aRows)], bRows[:len(aRows)]
	switch a.Kind {
	case types.IntKind:
		found = markUnequal(differs, a.Ints, aRows, b.Ints, bRows)
	case types.WideKind:
		found = markUnequal(differs, a.Wides, aRows, b.Wides, bRows)
	case types.StringKind:
		found = markUnequalText(differs, a.Strings(), aRows, b.Strings(), bRows)
	case types.FloatKind:
		for i, row := range aRows {
			if types.CanonicalFloat(a.Ints[row]) != types.CanonicalFloat(b.Ints[bRows[i]]) {
				differs[i], found = true, true
			}
		}
	}
	if a.Nulls != nil || b.Nulls != nil {
		for i, row := range aRows {
			if a.IsNull(int(row)) != b.IsNull(int(bRows[i])) {
				differs[i], found = true, true
			}
		}
	}
	return found
}

// markUnequal does not branch on the outcome, so that the cache misses of many rows overlap.
func markUnequal[T comparable](differs []bool, a []T, aRows []int32, b []T, bRows []int32) bool {
	differs, bRows = differs[:len(aRows)], bRows[:len(aRows)]
	found := 0
	for i, row := range aRows {
		unequal := Bit(a[row] != b[bRows[i]])
		differs[i] = Bit(differs[i])|unequal != 0
		found |= unequal
	}
	return found != 0
}

// markUnequalText fetches b's strings, and then their first bytes, in loops of their own if b has outgrown the cache.
// Those misses overlap, and the ones within a comparison of strings would not.
func markUnequalText(differs []bool, a []string, aRows []int32, b []string, bRows []int32) (found bool) {
	const cachedStrings = 16 << 10
	if len(b) <= cachedStrings {
		return markUnequal(differs, a, aRows, b, bRows)
	}
	var room [256]string
	for from := 0; from < len(bRows); from += len(room) {
		fetched := room[:min(len(room), len(bRows)-from)]
		Gather(fetched, b, bRows[from:][:len(fetched)])
		runtime.KeepAlive(touch(fetched))
		found = markUnequal(differs[from:], a, aRows[from:][:len(fetched)], fetched, AllRows(len(fetched))) || found
	}
	return found
}

// touch loads both ends of each string, which may lie in two cache lines.
func touch(texts []string) (sum byte) {
	for _, s := range texts {
		if s != "" {
			sum += s[0] + s[len(s)-1]
		}
	}
	return sum
}

// FloatRanks returns an integer for the bits of each float, in SQL's order of floats, reusing *buf.
func FloatRanks(buf *[]int64, floats []int64) []int64 {
	ranks := Sized(buf, len(floats))
	for i, bits := range floats {
		ranks[i] = types.FloatRank(bits)
	}
	return ranks
}
