package types

import (
	"bytes"
	"math"
	"slices"
	"strconv"
)

// maxDoubleDigits is the most digits that survive a DOUBLE.
const maxDoubleDigits = 15

// AppendJSON appends v as JSON on one line, as DuckDB's to_json does.
func (t Type) AppendJSON(dst []byte, v Value) []byte {
	switch {
	case v.Null:
		return append(dst, "null"...)
	case t.ID == VarcharID:
		return AppendJSONString(dst, v.Str)
	case t.ID == JSONID:
		return appendCompactJSON(dst, v.Str)
	case t.IsNested():
		dst, _ = t.appendNestedJSON(dst, v.Str)
		return dst
	case t.IsFloat():
		return appendJSONFloat(dst, v.Float())
	case t.ID == DecimalID && t.Precision <= maxDoubleDigits:
		return appendJSONFloat(dst, float64(v.Int)/math.Pow10(int(t.Scale)))
	case t.ID == DecimalID:
		// With a digit to spare there is always one before the point, which JSON requires.
		return Decimal(MaxPrecision+1, int(t.Scale)).appendDecimal(dst, v.Exact())
	case t.IsInteger() || t.ID == BooleanID:
		return t.Append(dst, v)
	}
	return t.appendAsJSONString(dst, v)
}

func (t Type) appendAsJSONString(dst []byte, v Value) []byte {
	switch {
	case t.ID == VarcharID:
		return AppendJSONString(dst, v.Str)
	case t.Kind() == StringKind:
		return AppendJSONString(dst, t.Format(v))
	}
	return append(t.Append(append(dst, '"'), v), '"')
}

// appendNestedJSON appends the value of type t whose items start a string, and returns what follows them.
func (t Type) appendNestedJSON(dst []byte, items string) (_ []byte, rest string) {
	brackets, isArray := "{}", t.ID == ListID || t.IsTuple()
	if isArray {
		brackets = "[]"
	}
	dst = append(dst, brackets[0])
	for i := 0; t.hasItem(i, items); i++ {
		if i > 0 {
			dst = append(dst, ',')
		}
		child := t.Child(i)
		if t.ID == MapID {
			var key Value
			key, items = t.MapKey().NextItem(items[1:])
			dst, child = append(t.MapKey().appendAsJSONString(dst, key), ':'), t.MapValue()
		} else if !isArray {
			dst = append(AppendJSONString(dst, t.Fields()[i].Name), ':')
		}
		dst, items = child.appendItemJSON(dst, items)
	}
	return append(dst, brackets[1]), items
}

func (t Type) appendItemJSON(dst []byte, items string) (_ []byte, rest string) {
	switch {
	case IsNullItem(items):
	case t.IsInteger() && t.Kind() == IntKind:
		return strconv.AppendInt(dst, IntItem(items), 10), items[IntItemBytes:]
	case t.ID == VarcharID:
		s, rest := t.NextStringItem(items)
		return AppendJSONString(dst, s), rest
	case t.ID == StructID:
		return t.appendNestedJSON(dst, items[1:])
	case t.IsNested():
		dst, rest = t.appendNestedJSON(dst, items[1:])
		return dst, rest[1:]
	}
	v, rest := t.NextItem(items)
	return t.AppendJSON(dst, v), rest
}

// AppendJSONString appends s as a JSON string, with DuckDB's choice of escapes.
func AppendJSONString(dst []byte, s string) []byte {
	const hex, short = "0123456789ABCDEF", "uuuuuuuubtnufruuuuuuuuuuuuuuuuuu"
	dst = append(dst, '"')
	from := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, from = append(append(dst, s[from:i]...), '\\'), i+1
		if c >= ' ' {
			dst = append(dst, c)
		} else if dst = append(dst, short[c]); short[c] == 'u' {
			dst = append(dst, '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(dst, s[from:]...), '"')
}

func appendJSONFloat(dst []byte, f float64) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs >= 1e21 || abs != 0 && abs < 1e-6:
		dst = strconv.AppendFloat(dst, f, 'e', -1, 64)
		sign := bytes.LastIndexByte(dst, 'e') + 1
		if dst[sign] == '+' {
			return slices.Delete(dst, sign, sign+1)
		} else if dst[sign+1] == '0' {
			return slices.Delete(dst, sign+1, sign+2)
		}
		return dst
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(dst, f, 'f', -1, 64), ".0"...)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, 64)
}
