package types

import (
	"bytes"
	"slices"
)

func (t Type) appendNested(dst []byte, value string) []byte {
	brackets, tuple := "{}", t.IsTuple()
	if t.ID == ListID {
		brackets = "[]"
	} else if tuple {
		brackets = "()"
	}
	dst = append(dst, brackets[0])
	for i, v := range t.Items(value) {
		if i > 0 {
			dst = append(dst, ", "...)
		}
		switch {
		case t.ID == MapID:
			key, rest := t.MapKey().NextItem(v.Str)
			v, _ = t.MapValue().NextItem(rest)
			dst = t.MapValue().appendChild(append(t.MapKey().appendChild(dst, key), '='), v)
		case t.ID == ListID && t.Elem() == JSON:
			dst = JSON.Append(dst, v)
		case t.ID == ListID || tuple:
			dst = t.Child(i).appendChild(dst, v)
		default:
			dst = append(quoteFrom(append(dst, t.Fields()[i].Name...), len(dst)), ": "...)
			dst = t.Child(i).appendChild(dst, v)
		}
	}
	if tuple && len(t.Fields()) == 1 {
		dst = append(dst, ',')
	}
	return append(dst, brackets[1])
}

// appendChild quotes a value whose text would otherwise read back as something else.
func (t Type) appendChild(dst []byte, v Value) []byte {
	start := len(dst)
	if dst = t.Append(dst, v); v.Null || t.IsNested() || t.IsNumeric() {
		return dst
	}
	text := dst[start:]
	if len(text) == 0 || isSpace(text[0]) || isSpace(text[len(text)-1]) || bytes.ContainsAny(text, `"'(),:=[]{}\`) ||
		len(text) == 4 && bytes.EqualFold(text, []byte("null")) {
		return quoteFrom(dst, start)
	}
	return dst
}

func isSpace(c byte) bool { return c == ' ' || c >= '\t' && c <= '\r' }

// quoteFrom puts dst[start:] in single quotes, in place.
func quoteFrom(dst []byte, start int) []byte {
	end := len(dst)
	added := 2 + bytes.Count(dst[start:], []byte{'\''}) + bytes.Count(dst[start:], []byte{'\\'})
	dst = slices.Grow(dst, added)[:end+added]
	to := len(dst) - 1
	dst[to] = '\''
	for from := end - 1; from >= start; from-- {
		c := dst[from]
		to--
		if dst[to] = c; c == '\'' || c == '\\' {
			to--
			dst[to] = '\\'
		}
	}
	dst[start] = '\''
	return dst
}
