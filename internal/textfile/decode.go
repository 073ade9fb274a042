package textfile

import (
	"bytes"
	"cmp"
	"math"
	"math/bits"
	"strconv"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A Decoder turns a column's text into values of its type.
type Decoder struct {
	Type    types.Type
	zoned   types.Type // Type in the style's zone
	reading readings
	style   *Style
	// keepsLocalTime ignores an offset from UTC, as a cast to a type without a zone does.
	keepsLocalTime bool
}

// DecodeAll fills v from spans of padded text, which its strings then point into.
// It returns the index of the first span that is not of the type, or -1.
func (d *Decoder) DecodeAll(v *vector.Vector, text []byte, spans []Span) int {
	v.Reset(d.Type.Kind(), len(spans))
	for i := 0; ; i++ {
		if i += d.decodeRun(v, i, text, spans[i:]); i == len(spans) {
			return -1
		}
		value := types.Value{Null: true}
		if s := spans[i]; !s.IsNull() {
			var ok bool
			if value, ok = d.decodeSlowly(text[s.From:s.To]); !ok {
				return i
			}
		}
		v.SetValue(i, value)
	}
}

// decodeRun decodes spans into v from a row on, until one is NULL or not in the usual spelling. It returns how many it did.
func (d *Decoder) decodeRun(v *vector.Vector, row int, text []byte, spans []Span) int {
	switch t := d.Type; {
	case t.ID == types.VarcharID:
		return viewStrings(v.Strings()[row:], text, spans)
	case t.ID == types.BigIntID:
		return decodeIntegers(v.Ints[row:], text, spans)
	case t.ID == types.DoubleID:
		return d.decodeDoubles(v.Floats()[row:], text, spans)
	case t.ID == types.DateID && d.reading == yearFirst:
		return decodeWhile(v.Ints[row:], text, spans, parseISODate)
	case v.Kind != types.StringKind && v.Kind != types.WideKind:
		return decodeWhile(v.Ints[row:], text, spans, d.parseUsual)
	case t.IsExact():
		return decodeWhile(v.Wides[row:], text, spans, d.parseExact)
	}
	return 0
}

func viewStrings(dst []string, text []byte, spans []Span) int {
	dst = dst[:len(spans)]
	for i, s := range spans {
		if s.IsNull() {
			return i
		}
		dst[i] = memory.String(text)[s.From:s.To]
	}
	return len(spans)
}

func decodeIntegers(dst []int64, text []byte, spans []Span) int {
	dst = dst[:len(spans)]
	for i, s := range spans {
		w, ok := shortAt(text, s)
		if dst[i] = int64(alignedValue(uint64(w))); ok && w.others() == 0 {
			continue
		}
		if s.From >= s.To {
			return i
		}
		if dst[i], ok = parseInteger(text[s.From:s.To]); !ok {
			return i
		}
	}
	return len(spans)
}

func (d *Decoder) decodeDoubles(dst []float64, text []byte, spans []Span) int {
	dst, mark := dst[:len(spans)], d.mark()
	for i, s := range spans {
		w, ok := shortAt(text, s)
		if others := w.others(); ok && w.isMark(others, mark) && (others == 0 || s.To-s.From > 1) {
			// The digits before the mark move up into its place.
			digits, scale := uint64(w), 0
			if others != 0 {
				before := others>>7 - 1
				digits, scale = digits&before<<8|digits&^(before<<8|0xFF), 7-bits.TrailingZeros64(others)>>3
			}
			dst[i] = float64(int64(alignedValue(digits))) / floatPowersOfTen[scale]
			continue
		}
		if s.From >= s.To {
			return i
		}
		value, ok := d.parseDouble(text[s.From:s.To])
		if !ok {
			return i
		}
		dst[i] = math.Float64frombits(uint64(value))
	}
	return len(spans)
}

func decodeWhile[T any](dst []T, text []byte, spans []Span, parse func([]byte) (T, bool)) int {
	for i, s := range spans {
		if s.From >= s.To {
			return i
		}
		v, ok := parse(text[s.From:s.To])
		if !ok {
			return i
		}
		dst[i] = v
	}
	return len(spans)
}

func (d *Decoder) mark() byte {
	if d.reading == commaNumber {
		return ','
	}
	return '.'
}

func (d *Decoder) parseDouble(text []byte) (int64, bool) {
	number, ok := parseDecimal(text, d.mark())
	if !ok {
		return 0, false
	}
	f, ok := number.float()
	if !ok {
		var err error
		f, err = strconv.ParseFloat(memory.String(text[signBytes(text):]), 64)
		ok = err == nil
	}
	return int64(math.Float64bits(f) | uint64(signBytes(text))<<63), ok
}

// parseExact reads an integer or a decimal that needs no rounding.
func (d *Decoder) parseExact(text []byte) (types.Int128, bool) {
	v, digits, ok := parseWide(text, d.mark(), int(d.Type.Scale))
	return v, ok && (digits < d.Type.WholeDigits()+int(d.Type.Scale) && !d.Type.IsUnsigned() || d.Type.Holds(v))
}

// parseTime reads a date, a time or both.
func (d *Decoder) parseTime(text []byte) (int64, bool) {
	var m moment
	var ok bool
	switch d.reading {
	case yearFirst:
		m, ok = parseISO(text)
	case timeOfDay:
		var end int
		m.nanos, end, ok = parseClock(text, 0)
		ok = ok && end == len(text)
	}
	if !ok {
		m, ok = d.style.parseMoment(memory.String(text), d.reading)
	}
	if !ok || d.keepsLocalTime && m.seen&hasZone != 0 {
		return 0, false
	}
	v, ok := m.value(d.Type)
	if zone := d.zoned.Zone(); zone != nil && m.seen&hasZone == 0 {
		return zone.ToUTC(v)
	}
	return v, ok
}

// parseUsual reads a value of 64 bits, if it is spelled as programs spell it. The text is padded and not empty.
func (d *Decoder) parseUsual(text []byte) (int64, bool) {
	switch d.Type.ID {
	case types.BigIntID:
		return parseInteger(text)
	case types.DoubleID:
		return d.parseDouble(text)
	case types.DateID, types.TimeID, types.TimestampID, types.TimestampTZID, types.TimestampNSID:
		return d.parseTime(text)
	case types.BooleanID:
		v, ok := parseBool(memory.String(text))
		return int64(vector.Bit(v)), ok
	case types.IntegerID:
		v, ok := parseInteger(text)
		return v, ok && v == int64(int32(v))
	}
	if !d.Type.IsExact() || d.Type.Kind() != types.IntKind {
		return 0, false
	}
	v, ok := d.parseExact(text)
	return int64(v.Lo), ok
}

// Decode reads one padded value. A string points into text.
func (d *Decoder) Decode(text []byte) (types.Value, bool) {
	if len(text) > 0 {
		if v, ok := d.parseUsual(text); ok {
			return types.Value{Int: v}, true
		}
	}
	return d.decodeSlowly(text)
}

func (d *Decoder) decodeSlowly(text []byte) (types.Value, bool) {
	if d.Type.Kind() == types.StringKind {
		return cmp.Or(d.zoned, d.Type).Parse(memory.String(text))
	}
	if text = trim(text); len(text) == 0 {
		return types.Value{Null: true}, true
	}
	switch {
	case isNonFinite(memory.String(text)):
	case d.reading&anyNumber != 0:
		var buf [48]byte
		if plain, ok := d.style.appendPlain(buf[:0], text, d.reading); ok && !bytes.Equal(plain, text) {
			return d.Type.Parse(string(plain))
		} else if !ok && d.reading == commaNumber {
			return types.Value{}, false
		}
	case d.reading > boolean:
		if v, ok := d.parseTime(text); ok {
			return types.Value{Int: v}, true
		}
		if d.reading != yearFirst && d.reading != timeOfDay {
			return types.Value{}, false
		}
	}
	return d.zoned.Parse(memory.String(text))
}
