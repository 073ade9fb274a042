package vector

import (
	"bytes"
	"unsafe"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
)

var allRows = func() (rows [MaxRows]int32) {
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}()

// AllRows returns 0, 1, ..., n-1, for n up to MaxRows. The caller must not change it.
func AllRows(n int) []int32 { return allRows[:n:n] }

// Gather sets dst[i] to src[rows[i]].
func Gather[T any](dst, src []T, rows []int32) {
	dst = dst[:len(rows)]
	for i, row := range rows {
		dst[i] = src[row]
	}
}

// Scatter sets dst[rows[i]] to src[i].
func Scatter[T any](dst, src []T, rows []int32) {
	src = src[:len(rows)]
	for i, row := range rows {
		dst[row] = src[i]
	}
}

// Gather fills v with the given rows of src, which is another vector. Dictionary strings stay encoded.
func (v *Vector) Gather(src *Vector, rows []int32) {
	if src.Dict != nil {
		v.ResetCodes(src.Dict, len(rows))
		Gather(v.Codes, src.Codes, rows)
	} else {
		v.Reset(src.Kind, len(rows))
		switch src.Kind {
		case types.WideKind:
			Gather(v.Wides, src.Wides, rows)
		case types.StringKind:
			Gather(v.strings, src.strings, rows)
		default:
			Gather(v.Ints, src.Ints, rows)
		}
	}
	if src.Nulls != nil {
		v.Nulls = Sized(&v.own.nulls, len(rows))
		Gather(v.Nulls, src.Nulls, rows)
	}
}

// Scatter writes src over the given rows of v, which was Reset.
func (v *Vector) Scatter(src *Vector, rows []int32) {
	switch src.Kind {
	case types.WideKind:
		Scatter(v.Wides, src.Wides, rows)
	case types.StringKind:
		Scatter(v.strings, src.Strings(), rows)
	default:
		Scatter(v.Ints, src.Ints, rows)
	}
	if src.Nulls != nil {
		Scatter(v.MakeNulls(), src.Nulls, rows)
	} else if v.Nulls != nil {
		for _, row := range rows {
			v.Nulls[row] = false
		}
	}
}

// Where returns the positions at which flags equals want, reusing *buf.
func Where(buf *[]int32, flags []bool, want bool) []int32 {
	rows, n := Sized(buf, len(flags)), 0
	for i, flag := range flags {
		rows[n] = int32(i)
		n += Bit(flag == want)
	}
	return rows[:n]
}

// AnySet reports whether any flag is true.
func AnySet(flags []bool) bool { return bytes.IndexByte(memory.Cast[byte](flags), 1) >= 0 }

// Compact moves the items whose flag equals want to the front, and returns them.
func Compact[T any](items []T, flags []bool, want bool) []T {
	flags, n := flags[:len(items)], 0
	for i, item := range items {
		items[n] = item
		n += Bit(flags[i] == want)
	}
	return items[:n]
}

// AnyNull returns which rows are NULL in any of the columns, or nil if none has null flags.
// The result is valid until scratch is next used.
func AnyNull(scratch *Vector, columns []*Vector, rows int) []bool {
	scratch.start(types.IntKind, rows)
	for _, c := range columns {
		scratch.AddNulls(c)
	}
	return scratch.Nulls
}

// CopyText is copy, for a dst that has room. Short strings take two overlapping moves and no call to memmove.
func CopyText(dst []byte, s string) int {
	switch n := len(s); {
	case n > 32 || n < 4:
		return copy(dst, s)
	case n >= 16:
		copyEnds[[16]byte](dst[:n], s)
	case n >= 8:
		copyEnds[[8]byte](dst[:n], s)
	default:
		copyEnds[[4]byte](dst[:n], s)
	}
	return len(s)
}

// copyEnds copies the first and the last T of s, which is as long as dst and at least one T.
func copyEnds[T any](dst []byte, s string) {
	from, to := unsafe.Pointer(unsafe.StringData(s)), unsafe.Pointer(unsafe.SliceData(dst))
	last := uintptr(len(s)) - unsafe.Sizeof(*new(T))
	head, tail := *(*T)(from), *(*T)(unsafe.Add(from, last))
	*(*T)(to), *(*T)(unsafe.Add(to, last)) = head, tail
}
