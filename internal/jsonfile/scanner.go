package jsonfile

import (
	"encoding/binary"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/textfile"
)

// maxDepth is how deep arrays and objects may nest.
const maxDepth = 200

// failed is the position that a scanner's methods return after a fault.
const failed = -1

// A scanner checks the syntax of a block. Its methods take a position and return the one after what they read.
// As DuckDB does, it allows NaN, Infinity and a comma after the last item.
type scanner struct {
	text    []byte // with the padding, whose zeros end every token
	block   *textfile.Block
	depth   int
	fault   string
	faultAt int

	key      []byte // of the last member that was not foreseen
	keySpace []byte
}

func (s *scanner) start(b *textfile.Block) {
	s.block, s.text, s.depth = b, b.Text[:len(b.Text)+textfile.Padding], 0
}

func (s *scanner) fail(at int, fault string) int {
	s.fault, s.faultAt, s.depth = fault, at, 0
	return failed
}

// isShort reports whether the fault may be only that the block ends.
func (s *scanner) isShort() bool {
	const longestToken = len(`\uD83D\uDE00`)
	return !s.block.Last && s.faultAt+longestToken >= len(s.block.Text)
}

// err describes the fault in a record that starts at a position.
func (s *scanner) err(record int) error {
	if s.faultAt >= len(s.block.Text) {
		return s.block.Errorf(record, "the file ends in the middle of its JSON, which may have been cut short: %q", s.block.Excerpt(record))
	}
	return s.block.Errorf(s.faultAt, "bad JSON at %q: %s", s.block.Excerpt(s.faultAt), s.fault)
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

func (s *scanner) skipSpace(at int) int {
	for isSpace(s.text[at]) {
		at++
	}
	return at
}

func (s *scanner) word(at int) uint64 { return binary.LittleEndian.Uint64(s.text[at:]) }

// skipString reads the string whose opening quote is at a position.
func (s *scanner) skipString(at int) (end int, escaped bool) {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for at++; ; {
		// Subtracting borrows from a byte that is a quote, a backslash or a control character.
		w := s.word(at)
		special := ((w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones) | (w - ones*' ')) &^ w & tops
		if special == 0 {
			at += 8
			continue
		}
		switch at += bits.TrailingZeros64(special) / 8; s.text[at] {
		case '"':
			return at + 1, escaped
		case '\\':
			_, size := readEscape(s.text[at:])
			if size == 0 {
				return s.fail(at, "this is not a valid escape"), false
			}
			at, escaped = at+size, true
		default:
			return s.fail(at, "a string is not closed, or holds a control character that is not escaped"), false
		}
	}
}

// readEscape returns the character that starts text with a backslash, and its size, which is zero if it is invalid.
func readEscape(text []byte) (r rune, size int) {
	if i := strings.IndexByte(`"\/bfnrt`, text[1]); i >= 0 {
		return rune("\"\\/\b\f\n\r\t"[i]), 2
	}
	unit := func(text []byte) rune {
		if v, err := strconv.ParseUint(memory.String(text[2:6]), 16, 16); err == nil && text[0] == '\\' && text[1] == 'u' {
			return rune(v)
		}
		return -1
	}
	if r = unit(text); r >= 0 && !utf16.IsSurrogate(r) {
		return r, 6
	}
	if r = utf16.DecodeRune(r, unit(text[6:12])); r != utf8.RuneError {
		return r, 12
	}
	return 0, 0
}

// appendUnescaped appends the characters between the quotes of a valid string. dst may be the start of text itself.
func appendUnescaped(dst, text []byte) []byte {
	for {
		at := strings.IndexByte(memory.String(text), '\\')
		if at < 0 {
			return append(dst, text...)
		}
		r, size := readEscape(text[at:])
		dst, text = utf8.AppendRune(append(dst, text[:at]...), r), text[at+size:]
	}
}

// appendCompact appends a valid value without the space between its tokens or commas after last items.
// dst may be the start of text itself.
func appendCompact(dst, text []byte) []byte {
	inString, escaped := false, false
	for _, c := range text {
		if !inString && (c == ']' || c == '}') && dst[len(dst)-1] == ',' {
			dst = dst[:len(dst)-1]
		}
		if inString || !isSpace(c) {
			dst = append(dst, c)
		}
		inString, escaped = inString != (c == '"' && !escaped), c == '\\' && !escaped
	}
	return dst
}

func (s *scanner) skipDigits(at int) int {
	for {
		n := textfile.LeadingDigits(s.word(at))
		if at += n; n < 8 {
			return at
		}
	}
}

// skipNumber also returns the digits before and after the point. A number with an exponent counts as having none.
func (s *scanner) skipNumber(start int) (end, whole, scale int) {
	at := start
	if s.text[at] == '-' {
		at++
	}
	end = s.skipDigits(at)
	if whole = end - at; whole == 0 {
		return s.skipName(start, at), 0, 0
	}
	if whole > 1 && s.text[at] == '0' {
		return s.fail(start, "a number may not start with a zero"), 0, 0
	}
	if s.text[end] == '.' {
		at = end + 1
		end = s.skipDigits(at)
		scale = end - at
	}
	if end > at && s.text[end]|0x20 == 'e' {
		if at = end + 1; s.text[at] == '+' || s.text[at] == '-' {
			at++
		}
		end, whole = s.skipDigits(at), 0
	}
	if end == at {
		return s.fail(at, "a digit was expected"), 0, 0
	}
	return end, whole, scale
}

// skipName reads the name of a number that is not finite.
func (s *scanner) skipName(start, at int) int {
	for _, name := range [...]string{"nan", "infinity", "inf"} {
		if strings.EqualFold(memory.String(s.text[at:at+len(name)]), name) {
			return at + len(name)
		}
	}
	return s.fail(start, "a value was expected; JSON has no comments, and its strings take double quotes")
}

func (s *scanner) isNull(at int) bool { return string(s.text[at:at+4]) == "null" }

func (s *scanner) skipBool(at int) int {
	switch {
	case string(s.text[at:at+4]) == "true":
		return at + 4
	case string(s.text[at:at+5]) == "false":
		return at + 5
	}
	return s.skipName(at, at)
}

func (s *scanner) skipValue(at int) int {
	switch s.text[at] {
	case '"':
		at, _ = s.skipString(at)
		return at
	case 't', 'f':
		return s.skipBool(at)
	case '{':
		for at, more := s.nextKey(at, true); ; at, more = s.nextKey(at, false) {
			if !more {
				return at
			}
			if at = s.skipValue(at); at == failed {
				return failed
			}
		}
	case '[':
		for at, more := s.nextElement(at, true); ; at, more = s.nextElement(at, false) {
			if !more {
				return at
			}
			if at = s.skipValue(at); at == failed {
				return failed
			}
		}
	}
	if s.isNull(at) {
		return at + 4
	}
	at, _, _ = s.skipNumber(at)
	return at
}

// nextItem moves from an opening bracket, or from the end of an item, to the next item or past the closing bracket.
func (s *scanner) nextItem(at int, isFirst bool, closing byte) (next int, more bool) {
	if isFirst {
		if s.depth++; s.depth > maxDepth {
			return s.fail(at, "values are nested over "+strconv.Itoa(maxDepth)+" deep, which is the limit"), false
		}
		at = s.skipSpace(at + 1)
	} else if at = s.skipSpace(at); s.text[at] == ',' {
		at = s.skipSpace(at + 1)
	} else if s.text[at] != closing {
		return s.fail(at, "a comma or "+string(closing)+" was expected"), false
	}
	if s.text[at] == closing {
		s.depth--
		return at + 1, false
	}
	return at, true
}

func (s *scanner) nextElement(at int, isFirst bool) (next int, more bool) {
	return s.nextItem(at, isFirst, ']')
}

// nextKey is nextItem for an object. It sets s.key, and moves on to the member's value.
func (s *scanner) nextKey(at int, isFirst bool) (next int, more bool) {
	if at, more = s.nextItem(at, isFirst, '}'); !more {
		return at, false
	}
	if s.text[at] != '"' {
		return s.fail(at, "a key in double quotes was expected"), false
	}
	end, escaped := s.skipString(at)
	if end == failed {
		return failed, false
	}
	if s.key = s.text[at+1 : end-1]; escaped {
		s.keySpace = appendUnescaped(s.keySpace[:0], s.key)
		s.key = s.keySpace
	}
	if at = s.skipSpace(end); s.text[at] != ':' {
		return s.fail(at, "a colon was expected"), false
	}
	return s.skipSpace(at + 1), true
}

// nextRecord moves from the end of a record to the start of the next, or to the end of the file.
func (s *scanner) nextRecord(at int, inArray, isFirst bool) int {
	more := true
	if !inArray {
		at = s.skipSpace(at)
	} else if at, more = s.nextElement(at, isFirst); at == failed {
		return failed
	}
	if s.depth = 0; !more {
		if at = s.skipSpace(at); at < len(s.block.Text) {
			return s.fail(at, "text follows the array; if each line is a value, set format = 'newline_delimited'")
		}
	}
	if at == len(s.block.Text) && (!s.block.Last || inArray && more) {
		return s.fail(at, "the text ends")
	}
	return at
}
