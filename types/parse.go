package types

import (
	"errors"
	"strconv"
	"strings"
)

// Parse reads text as a value of t, as a cast from VARCHAR does, and reports whether it is one.
func (t Type) Parse(text string) (Value, bool) {
	switch t.ID {
	case VarcharID:
		return Value{Str: text}, true
	case BlobID:
		return parseBlob(text)
	case BooleanID:
		return parseBool(text)
	case JSONID:
		return Value{Str: text}, IsJSON(text)
	case StructID, ListID, MapID:
		items, ok := t.AppendParsed(nil, text, false)
		return Value{Str: string(items)}, ok
	case UUIDID:
		return parseUUID(text)
	}
	text = strings.TrimSpace(text)
	switch {
	case t.IsExact():
		v, ok := t.parseExact(text)
		return ExactValue(t, v), ok && t.Holds(v)
	case t.IsFloat():
		return t.parseFloat(text)
	case t.IsInstant():
		v, ok := t.parseInstant(text)
		return Value{Int: v}, ok
	case t == Time:
		v, ok := parseTime(text)
		return Value{Int: v}, ok
	case t == Interval:
		d, ok := parseDuration(text)
		packed, fits := d.Pack()
		return Value{Wide: packed}, ok && fits
	}
	return Value{}, false
}

func parseBool(text string) (Value, bool) {
	switch strings.ToLower(text) {
	case "true", "t", "yes", "y", "1":
		return BoolValue(true), true
	case "false", "f", "no", "n", "0":
		return BoolValue(false), true
	}
	return Value{}, false
}

func parseBlob(text string) (Value, bool) {
	blob := make([]byte, 0, len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' {
			if i+4 > len(text) || text[i+1] != 'x' {
				return Value{}, false
			}
			escaped, err := strconv.ParseUint(text[i+2:i+4], 16, 8)
			if err != nil {
				return Value{}, false
			}
			c, i = byte(escaped), i+3
		} else if c > 127 {
			return Value{}, false
		}
		blob = append(blob, c)
	}
	return Value{Str: string(blob)}, true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// dropSeparators removes each underscore that stands between two digits.
func dropSeparators(text string) string {
	for i := 1; i < len(text)-1; i++ {
		if text[i] == '_' && (!isDigit(text[i-1]) || !isDigit(text[i+1])) {
			return text
		}
	}
	if strings.HasPrefix(text, "_") || strings.HasSuffix(text, "_") {
		return text
	}
	return strings.ReplaceAll(text, "_", "")
}

func (t Type) parseFloat(text string) (Value, bool) {
	bits := 64
	if t == Float {
		bits = 32
	}
	if strings.EqualFold(text, "-nan") {
		text = "nan"
	}
	f, err := strconv.ParseFloat(dropSeparators(text), bits)
	return FloatValue(f), (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.ContainsAny(text, "xX")
}

// parseExact reads a number in the scale of t, rounding halves away from zero.
func (t Type) parseExact(text string) (Int128, bool) {
	if t.IsInteger() {
		if v, err := strconv.ParseInt(text, 10, 64); err == nil {
			return Wide(v), true
		}
	}
	if t.IsInteger() && len(text) > 2 && text[0] == '0' && strings.ContainsAny(text[1:2], "xXbB") {
		v, err := strconv.ParseUint(text, 0, 64)
		return Int128{Lo: v}, err == nil
	}
	text = dropSeparators(text)
	sign := int64(1)
	if text != "" && (text[0] == '-' || text[0] == '+') {
		if text[0] == '-' {
			sign = -1
		}
		text = text[1:]
	}
	shift := int(t.Scale)
	if at := strings.IndexAny(text, "eE"); at >= 0 {
		exponent, err := strconv.ParseInt(text[at+1:], 10, 16)
		if err != nil {
			return Int128{}, false
		}
		text, shift = text[:at], shift+int(exponent)
	}
	whole, fraction, _ := strings.Cut(text, ".")
	digits, kept := whole+fraction, len(whole)+shift
	var v Int128
	for i := range max(len(digits), kept) {
		var digit int64
		if i < len(digits) {
			if !isDigit(digits[i]) {
				return v, false
			}
			digit = int64(digits[i] - '0')
		}
		scaled, added := true, true
		if i < kept {
			v, scaled = v.Mul(Wide(10))
			v, added = v.Add(Wide(sign * digit))
		} else if i == kept && digit >= 5 {
			v, added = v.Add(Wide(sign))
		}
		if !scaled || !added {
			return v, false
		}
	}
	return v, digits != ""
}
