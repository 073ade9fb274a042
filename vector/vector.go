// Package vector holds the column batches that flow between operators, and converts them to and from Arrow.
//
// A batch is dense: a filter compacts it, so kernels need no selection vector.
// A NULL row always holds its kind's zero, so most kernels can ignore NULLs.
package vector

import (
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
)

// MaxRows is the most rows in a batch: enough to spread a call's cost, few enough to stay in cache.
const MaxRows = 2048

// RowsFor returns the rows in a batch of so many columns, which is fewer than MaxRows if they are many.
func RowsFor(columns int) int { return min(max(16*MaxRows/max(columns, 1), 32), MaxRows) }

// MaxTextBytes is the most text in a batch of more than one row.
const MaxTextBytes = 512 << 10

// A Batch is some rows, by column. It belongs to its producer, who may reuse it and the text
// that its strings point to as soon as the call that passed it returns.
type Batch struct {
	Columns []*Vector
	Rows    int
}

// NewBatch returns a batch of empty vectors.
func NewBatch(columns int) *Batch {
	b, vectors := &Batch{Columns: make([]*Vector, columns)}, make([]Vector, columns)
	for i := range vectors {
		b.Columns[i] = &vectors[i]
	}
	return b
}

// Gather fills b with the given rows of src.
func (b *Batch) Gather(src *Batch, rows []int32) {
	for i, v := range b.Columns {
		v.Gather(src.Columns[i], rows)
	}
	b.Rows = len(rows)
}

// Pick returns the columns at the given positions, reusing dst.
func (b *Batch) Pick(dst []*Vector, positions []int) []*Vector {
	dst = dst[:0]
	for _, at := range positions {
		dst = append(dst, b.Columns[at])
	}
	return dst
}

// A Vector is one column of a batch. Its slices point into its own reused storage or are
// views of memory that belongs to someone else.
type Vector struct {
	Kind  types.Kind
	Ints  []int64 // IntKind, and the bits of FloatKind
	Wides []types.Int128
	Nulls []bool // nil when no row is NULL

	// Dict, when it is not nil, holds the strings, and Codes index it.
	Dict  *Dictionary
	Codes []int32

	strings []string // nil until a dictionary's strings are asked for
	rows    int

	own struct {
		words   []int64
		strings []string
		codes   []int32
		nulls   []bool
		text    []byte // of nested values that came from Arrow
	}
}

// A Dictionary is a set of strings that vectors refer to by position. It is immutable, so work
// done for each entry may be cached under its address. The last entry is the empty string and
// stands for NULL.
type Dictionary struct {
	Entries []string
	hashes  []uint64
	hashed  int // rows, before there were hashes
	longest int // plus one, once it is known
}

// LongestEntry returns the length of the longest string.
func (d *Dictionary) LongestEntry() int {
	if d.longest == 0 {
		for _, s := range d.Entries {
			d.longest = max(d.longest, len(s)+1)
		}
	}
	return d.longest - 1
}

// NullCode returns the code of NULL rows.
func (d *Dictionary) NullCode() int32 { return int32(len(d.Entries) - 1) }

// Sized returns *buf with length n, reallocating it if need be. The contents are unspecified.
func Sized[T any](buf *[]T, n int) []T {
	if cap(*buf) < n || *buf == nil {
		*buf = make([]T, max(n, min(2*cap(*buf), MaxRows)))
	}
	*buf = (*buf)[:n]
	return *buf
}

// Len returns the number of rows.
func (v *Vector) Len() int { return v.rows }

func (v *Vector) start(kind types.Kind, rows int) {
	v.Kind, v.rows = kind, rows
	v.Ints, v.Wides, v.strings, v.Nulls, v.Dict, v.Codes = nil, nil, nil, nil, nil, nil
}

// Reset makes v hold rows values in its own storage, unspecified and not NULL.
func (v *Vector) Reset(kind types.Kind, rows int) {
	v.start(kind, rows)
	switch kind {
	case types.WideKind:
		v.Wides = memory.Cast[types.Int128](Sized(&v.own.words, 2*rows))
	case types.StringKind:
		v.strings = Sized(&v.own.strings, rows)
	default:
		v.Ints = Sized(&v.own.words, rows)
	}
}

// ResetCodes makes v hold rows unspecified codes into dict.
func (v *Vector) ResetCodes(dict *Dictionary, rows int) {
	v.start(types.StringKind, rows)
	v.Dict, v.Codes = dict, Sized(&v.own.codes, rows)
}

// SetInts makes v a view of values, which are integers or the bits of floats.
func (v *Vector) SetInts(kind types.Kind, values []int64) {
	v.start(kind, len(values))
	v.Ints = values
}

// SetWides makes v a view of values.
func (v *Vector) SetWides(values []types.Int128) {
	v.start(types.WideKind, len(values))
	v.Wides = values
}

// SetStrings makes v a view of values.
func (v *Vector) SetStrings(values []string) {
	v.start(types.StringKind, len(values))
	v.strings = values
}

// Slice makes v a view of rows [from, to) of src.
func (v *Vector) Slice(src *Vector, from, to int) {
	switch src.Kind {
	case types.WideKind:
		v.SetWides(src.Wides[from:to])
	case types.StringKind:
		v.SetStrings(src.Strings()[from:to])
	default:
		v.SetInts(src.Kind, src.Ints[from:to])
	}
	if src.Nulls != nil {
		v.Nulls = src.Nulls[from:to]
	}
}

// Floats returns the values of a FloatKind vector.
func (v *Vector) Floats() []float64 { return memory.Cast[float64](v.Ints) }

// Strings returns the values of a StringKind vector, looking codes up on first use.
func (v *Vector) Strings() []string {
	if v.strings == nil && v.Dict != nil {
		v.strings = Sized(&v.own.strings, v.rows)
		Gather(v.strings, v.Dict.Entries, v.Codes)
	}
	return v.strings
}

// StringAt returns one value of a StringKind vector, and looks up no other.
func (v *Vector) StringAt(row int) string {
	if v.Dict != nil {
		return v.Dict.Entries[v.Codes[row]]
	}
	return v.strings[row]
}

// TextBytes returns the total length of a vector's strings.
func (v *Vector) TextBytes() (total int) {
	for _, s := range v.Strings() {
		total += len(s)
	}
	return total
}

// MakeNulls gives v null flags in its own storage, all false, unless it has some.
func (v *Vector) MakeNulls() []bool {
	if v.Nulls == nil {
		v.Nulls = Sized(&v.own.nulls, v.rows)
		clear(v.Nulls)
	}
	return v.Nulls
}

// AddNulls makes NULL the rows that are NULL in src. It leaves their values to ZeroNulls.
func (v *Vector) AddNulls(src *Vector) {
	if src.Nulls == nil {
		return
	}
	dst := memory.Cast[uint8](v.MakeNulls())[:len(src.Nulls)]
	for i, null := range memory.Cast[uint8](src.Nulls) {
		dst[i] |= null
	}
}

// ZeroNulls restores the rule that NULL rows hold zero.
func (v *Vector) ZeroNulls() {
	switch {
	case v.Dict != nil:
		nullCode := v.Dict.NullCode()
		for i, null := range v.Nulls {
			v.Codes[i] = max(v.Codes[i], nullCode*int32(Bit(null)))
		}
	case v.Kind == types.WideKind:
		zeroWhere(v.Wides, v.Nulls)
	case v.Kind == types.StringKind:
		zeroWhere(v.strings, v.Nulls)
	default:
		for i, null := range v.Nulls {
			v.Ints[i] &= int64(Bit(null) - 1)
		}
	}
}

func zeroWhere[T any](values []T, nulls []bool) {
	var zero T
	for i, null := range nulls {
		if null {
			values[i] = zero
		}
	}
}

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool { return v.Nulls != nil && v.Nulls[row] }

// Value returns one row. A string points at the vector's text.
func (v *Vector) Value(row int) types.Value {
	switch {
	case v.IsNull(row):
		return types.Value{Null: true}
	case v.Kind == types.WideKind:
		return types.Value{Wide: v.Wides[row]}
	case v.Kind == types.StringKind:
		return types.Value{Str: v.StringAt(row)}
	}
	return types.Value{Int: v.Ints[row]}
}

// SetValue sets one row of a vector that was Reset.
func (v *Vector) SetValue(row int, value types.Value) {
	if value.Null || v.Nulls != nil {
		v.MakeNulls()[row] = value.Null
	}
	switch v.Kind {
	case types.WideKind:
		v.Wides[row] = value.Wide
	case types.StringKind:
		v.strings[row] = value.Str
	default:
		v.Ints[row] = value.Int
	}
}

// Fill makes v hold one value, rows times.
func (v *Vector) Fill(kind types.Kind, value types.Value, rows int) {
	v.Reset(kind, rows)
	Fill(v.Ints, value.Int)
	Fill(v.Wides, value.Wide)
	Fill(v.strings, value.Str)
	if value.Null {
		Fill(v.MakeNulls(), true)
	}
}

// Fill sets every element of dst.
func Fill[T any](dst []T, value T) {
	for i := range dst {
		dst[i] = value
	}
}

// Bit returns 1 for true and 0 for false, without a branch.
func Bit(b bool) int {
	var bit int
	if b {
		bit = 1
	}
	return bit
}
