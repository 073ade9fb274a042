package types

import (
	"errors"
	"slices"
	"strings"
)

const spaces = " \t\n\v\f\r"

// AppendParsed reads text as a value of the nested type t, appends its items, and reports whether it is one.
// If lenient, a part that does not convert becomes NULL.
func (t Type) AppendParsed(dst []byte, text string, lenient bool) (_ []byte, ok bool) {
	text = strings.Trim(text, spaces)
	if len(text) < 2 {
		return dst, false
	}
	start, body := len(dst), strings.Trim(text[1:len(text)-1], spaces)
	switch brackets := [2]byte{text[0], text[len(text)-1]}; {
	case t.ID == ListID && brackets == [2]byte{'[', ']'}:
		ok = eachPart(body, func(part string) (ok bool) {
			dst, ok = t.Elem().appendPart(dst, part, lenient)
			return ok
		})
		return dst, ok
	case t.ID == MapID && brackets == [2]byte{'{', '}'}:
		ok = eachPart(body, func(part string) bool {
			key, value, found := cutOutside(part, '=')
			var keyOK, valueOK bool
			dst, keyOK = t.MapKey().appendPart(OpenItem(dst), key, false)
			dst, valueOK = t.MapValue().appendPart(dst, value, lenient)
			return found && keyOK && valueOK
		})
		return dst, ok && t.CheckKeys(string(dst[start:])) == nil
	case t.ID == StructID && (brackets == [2]byte{'{', '}'} || brackets == [2]byte{'(', ')'}):
		return t.appendParsedStruct(dst, body, brackets[0] == '{', lenient)
	}
	return dst, false
}

func (t Type) appendParsedStruct(dst []byte, body string, named, lenient bool) (_ []byte, ok bool) {
	parts, at := slices.Repeat([]string{"NULL"}, len(t.Fields())), -1
	ok = eachPart(strings.TrimSuffix(body, ","), func(part string) bool {
		found := true
		if at++; named {
			var name string
			name, part, found = cutOutside(part, ':')
			name = unquote(strings.Trim(name, spaces))
			at = slices.IndexFunc(t.Fields(), func(f Field) bool { return f.Name == name })
		}
		if found = found && at >= 0 && at < len(parts); found {
			parts[at] = part
		}
		return found
	})
	for i := 0; ok && i < len(parts); i++ {
		dst, ok = t.Child(i).appendPart(dst, parts[i], lenient)
	}
	return dst, ok
}

// appendPart appends the item of type t that a part of a nested value's text spells.
func (t Type) appendPart(dst []byte, part string, lenient bool) (_ []byte, ok bool) {
	start := len(dst)
	switch part = strings.Trim(part, spaces); {
	case strings.EqualFold(part, "null"):
		return t.AppendNullItem(dst), true
	case t.IsNested():
		dst, ok = t.AppendParsed(OpenItem(dst), unquote(part), lenient)
		dst = t.CloseItem(dst)
	default:
		if t != JSON || !IsJSON(part) {
			part = unquote(part)
		}
		var v Value
		v, ok = t.Parse(part)
		dst = t.AppendItem(dst, v)
	}
	if !ok {
		return t.AppendNullItem(dst[:start]), lenient
	}
	return dst, true
}

// eachPart visits what the commas separate, and reports whether all is well.
func eachPart(body string, visit func(part string) bool) bool {
	for more := body != ""; more; {
		var part string
		if part, body, more = cutOutside(body, ','); !visit(part) || !more && spanOutside(part, ',') < 0 {
			return false
		}
	}
	return true
}

func cutOutside(text string, separator byte) (before, after string, found bool) {
	if at := spanOutside(text, separator); at >= 0 && at < len(text) {
		return text[:at], text[at+1:], true
	}
	return text, "", false
}

// spanOutside returns the length of text up to a separator outside quotes and brackets, or -1 if they do not close.
func spanOutside(text string, separator byte) int {
	var s textScanner
	for i := range len(text) {
		if text[i] == separator && s.depth == 0 && s.quote == 0 {
			return i
		}
		if s.step(text[i]); s.depth == 0 && s.quote == 0 && text[i] == ']' && !s.closed {
			return -1
		}
	}
	if s.depth > 0 || s.quote != 0 {
		return -1
	}
	return len(text)
}

// unquote drops the quotes, and the backslashes within them, that are outside brackets.
func unquote(part string) string {
	if !strings.ContainsAny(part, `'"`) {
		return part
	}
	var s textScanner
	text := make([]byte, 0, len(part))
	for i := range len(part) {
		if isSyntax := s.step(part[i]); !isSyntax || s.depth > 0 {
			text = append(text, part[i])
		}
	}
	return string(text)
}

// A textScanner follows the quotes and brackets in a nested value's text.
type textScanner struct {
	depth   int
	quote   byte
	escaped bool // the last byte was a backslash within quotes
	closed  bool // the last byte closed a bracket
}

// step takes a byte, and reports whether it opens or closes quotes, or escapes the next.
func (s *textScanner) step(c byte) (isSyntax bool) {
	s.closed = false
	switch {
	case s.escaped:
		s.escaped = false
	case s.quote != 0 && c == '\\':
		s.escaped = true
		return true
	case s.quote != 0 && c != s.quote:
	case c == '\'' || c == '"':
		s.quote ^= c
		return true
	case c == '[' || c == '{' || c == '(':
		s.depth++
	case s.depth > 0 && (c == ']' || c == '}' || c == ')'):
		s.depth, s.closed = s.depth-1, true
	}
	return false
}

// The ways in which a list of entries fails to be a map.
var (
	ErrNullKey     = errors.New("a map's key cannot be NULL")
	ErrRepeatedKey = errors.New("a map's keys must be unique")
)

// CheckKeys returns an error unless some entries make a value of the map type t.
func (t Type) CheckKeys(entries string) error {
	keyType, keys := t.MapKey(), make([]string, 0, 32)
	for ; entries != ""; entries = entries[t.Elem().ItemBytes(entries):] {
		if IsNullItem(entries) || IsNullItem(entries[1:]) {
			return ErrNullKey
		}
		key := entries[1:][:keyType.ItemBytes(entries[1:])]
		if keyType.NeedsKey() {
			key = string(keyType.AppendItemKey(nil, key))
		}
		keys = append(keys, key)
	}
	if slices.Sort(keys); len(slices.Compact(keys)) < len(keys) {
		return ErrRepeatedKey
	}
	return nil
}
