package arrowio

import (
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A field is one column of a text format. Its speller is always right, and its method may be quicker.
type field struct {
	method method
	spell  speller
	scale  int // of a decimal

	// For text: the bytes that only the speller can deal with, and what otherwise goes around a value.
	special *[256]bool
	quote   string

	before  affix
	v       *vector.Vector
	strings []string
}

// A speller appends a row's value, which is not NULL.
type speller func(dst []byte, v *vector.Vector, row int) []byte

type method uint8

const (
	bySpeller method = iota
	asNumber
	asShortestDecimal // without zeros after the first decimal place
	asText
)

// plainField returns the field of a type whose values spell gives, and need no escaping.
func plainField(t types.Type, spell func(dst []byte, v types.Value) []byte) field {
	f := field{scale: int(t.Scale), spell: func(dst []byte, v *vector.Vector, row int) []byte { return spell(dst, v.Value(row)) }}
	switch {
	case t.IsInteger() || t.ID == types.DecimalID && t.Scale <= min(t.Precision-1, 8):
		f.method = asNumber
	case t.Kind() == types.IntKind || t.Kind() == types.FloatKind:
		f.spell = (&spellingCache{spell: f.spell}).append
	}
	return f
}

// textField returns the field of a VARCHAR. Text that is not empty and has no special byte needs only the quote.
func textField(special *[256]bool, quote string, escape func(dst []byte, text string) []byte) field {
	f := escapedField(types.Varchar, escape)
	f.special, f.quote = special, quote
	return f
}

// escapedField returns a field that passes the text of each value through escape.
func escapedField(t types.Type, escape func(dst []byte, text string) []byte) field {
	if t == types.Varchar || t == types.JSON {
		return field{spell: func(dst []byte, v *vector.Vector, row int) []byte { return escape(dst, v.Strings()[row]) }}
	}
	var text []byte
	plain := plainField(t, t.Append)
	return field{spell: func(dst []byte, v *vector.Vector, row int) []byte {
		text = plain.spell(text[:0], v, row)
		return escape(dst, memory.String(text))
	}}
}

// prepare looks at a column of the next record. One pass over all its text is quicker than one for each value.
func (f *field) prepare(column arrow.Array) {
	if f.special == nil {
		return
	}
	f.method, f.strings = bySpeller, f.v.Strings()
	if text := memory.String(column.(*array.String).ValueBytes()); !hasSpecial(text, f.special) {
		f.method = asText
	}
}

func hasSpecial(text string, special *[256]bool) bool {
	set := (*[256]uint8)(memory.Cast[uint8](special[:]))
	for ; len(text) >= 8; text = text[8:] {
		if set[text[0]]|set[text[1]]|set[text[2]]|set[text[3]]|set[text[4]]|set[text[5]]|set[text[6]]|set[text[7]] != 0 {
			return true
		}
	}
	var found uint8
	for i := range len(text) {
		found |= set[text[i]]
	}
	return found != 0
}

// An affix is text between values. If it is short, one move of a fixed size appends it.
type affix struct {
	text   string
	padded [32]byte
}

func newAffix(text string) affix {
	a := affix{text: text}
	copy(a.padded[:], text)
	return a
}

func (a *affix) appendTo(dst []byte) []byte {
	if len(a.text) > len(a.padded) || cap(dst)-len(dst) < len(a.padded) {
		return append(dst, a.text...)
	}
	*(*[32]byte)(dst[len(dst):cap(dst)]) = a.padded
	return dst[:len(dst)+len(a.text)]
}

func appendRow(dst []byte, fields []field, row int, null string) []byte {
	for i := range fields {
		f := &fields[i]
		switch dst = f.before.appendTo(dst); {
		case f.v.IsNull(row):
			dst = append(dst, null...)
		case f.method == bySpeller:
			dst = f.spell(dst, f.v, row)
		case f.method != asText && f.v.Kind == types.IntKind:
			dst = appendNumber(dst, f.v.Ints[row], f.scale, f.method == asShortestDecimal)
		case f.method != asText:
			// Sums have 128 bits, and seldom need them.
			if n, fits := f.v.Wides[row].Int64(); fits {
				dst = appendNumber(dst, n, f.scale, false)
			} else {
				dst = f.spell(dst, f.v, row)
			}
		case f.strings[row] == "":
			dst = f.spell(dst, f.v, row)
		default:
			s, at, quotes := f.strings[row], len(dst), len(f.quote)
			dst = slices.Grow(dst, len(s)+2)[:at+len(s)+2*quotes]
			if vector.CopyText(dst[at+quotes:], s); quotes > 0 {
				dst[at], dst[len(dst)-1] = f.quote[0], f.quote[0]
			}
		}
	}
	return dst
}
