package types

import (
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
)

// MaxJSONDepth is how deeply JSON may nest. The validator recurses.
const MaxJSONDepth = 10_000

// IsJSON reports whether text is JSON as DuckDB reads it, which allows NaN, Infinity and a comma before a closing bracket.
func IsJSON(text string) bool {
	if len(text) > MaxJSONDepth && strings.Count(text, "[")+strings.Count(text, "{") > MaxJSONDepth && isTooDeep(text) {
		return false
	}
	return gjson.Valid(text) || gjson.ValidBytes(standardJSON(text))
}

func isTooDeep(text string) bool {
	for depth := 0; text != ""; {
		var token string
		switch token, text = nextJSONToken(text); token {
		case "[", "{":
			if depth++; depth > MaxJSONDepth {
				return true
			}
		case "]", "}":
			depth--
		}
	}
	return false
}

// standardJSON replaces what DuckDB allows beyond the standard, for the validator's eyes.
func standardJSON(text string) (standard []byte) {
	for previous := ""; text != ""; {
		var token string
		token, text = nextJSONToken(text)
		word := strings.TrimPrefix(token, "-")
		switch {
		case strings.EqualFold(word, "nan") || strings.EqualFold(word, "inf") || strings.EqualFold(word, "infinity"):
			standard = append(standard, "0 "...)
		case token != "," || previous == "[" || previous == "{" || !closesNext(text):
			standard = append(append(standard, token...), ' ')
		}
		if previous == "," && token == "," {
			return nil
		}
		previous = token
	}
	return standard
}

func closesNext(text string) bool {
	next, _ := nextJSONToken(text)
	return next == "]" || next == "}"
}

func isJSONSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func isJSONMark(c byte) bool { return c == ',' || c == ':' || c|0x20 == '{' || c|0x20 == '}' }

// nextJSONToken returns a mark, a string, or a run of anything else. It is empty only at the end.
func nextJSONToken(text string) (token, rest string) {
	for text != "" && isJSONSpace(text[0]) {
		text = text[1:]
	}
	end := 1
	switch {
	case text == "" || isJSONMark(text[0]):
	case text[0] == '"':
		end = jsonStringEnd(text, 0)
	default:
		for end < len(text) && !isJSONMark(text[end]) && !isJSONSpace(text[end]) {
			end++
		}
	}
	end = min(end, len(text))
	return text[:end], text[end:]
}

func jsonStringEnd(text string, start int) (end int) {
	for end = start + 1; end+8 <= len(text); end += 8 {
		word := binary.LittleEndian.Uint64(bytesOf(text[end:]))
		if found := zeroBytes(word^'"'*eachByte) | zeroBytes(word^'\\'*eachByte); found != 0 {
			end += bits.TrailingZeros64(found) / 8
			break
		}
	}
	for ; end < len(text) && text[end] != '"'; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	return end + 1
}

// appendCompactJSON appends valid JSON as DuckDB rewrites it: with no spaces, and its own spelling of strings and fractions.
func appendCompactJSON(dst []byte, text string) []byte {
	for text != "" {
		var token string
		switch token, text = nextJSONToken(text); {
		case token == "" || token == "," && closesNext(text):
		case token[0] == '"' && strings.IndexByte(token, '\\') >= 0:
			dst = AppendJSONString(dst, JSONString(token))
		case token == "-0":
			dst = append(dst, '0')
		case (token[0] == '-' || isDigit(token[0])) && !isCompactNumber(token):
			if f, _ := strconv.ParseFloat(token, 64); !math.IsInf(f, 0) {
				dst = appendJSONFloat(dst, f)
				break
			}
			fallthrough
		default:
			dst = append(dst, token...)
		}
	}
	return dst
}

// isCompactNumber reports whether a number is an integer, or a fraction that is surely its DOUBLE's shortest spelling.
func isCompactNumber(number string) bool {
	isFraction := false
	for i := range len(number) {
		if number[i]|0x20 == 'e' {
			return false
		}
		isFraction = isFraction || number[i] == '.'
	}
	return !isFraction || len(number) <= maxDoubleDigits && !strings.Contains(number, "0.000000") &&
		(number[len(number)-1] != '0' || number[len(number)-2] == '.')
}

// JSONMembers yields the key and the text of each member of a valid JSON object, or with no key those of an array.
// It is here because the library's walker stumbles on NaN and Infinity.
func JSONMembers(container string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		open, rest := nextJSONToken(container)
		for open == "{" || open == "[" {
			var key, value string
			if value, rest = nextJSONValue(rest); value == "}" || value == "]" || value == "" {
				return
			}
			if open == "{" {
				key = JSONString(value)
				_, rest = nextJSONToken(rest)
				value, rest = nextJSONValue(rest)
			}
			if !yield(key, value) {
				return
			}
			if value, rest = nextJSONToken(rest); value != "," {
				return
			}
		}
	}
}

// nextJSONValue is nextJSONToken, except that it takes a whole array or object.
func nextJSONValue(text string) (value, rest string) {
	value, rest = nextJSONToken(text)
	if value != "[" && value != "{" {
		return value, rest
	}
	start := len(text) - len(rest) - 1
	for depth, i := 1, start+1; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			i = jsonStringEnd(text, i) - 1
		case c|0x20 == '{':
			depth++
		case c|0x20 == '}':
			if depth--; depth == 0 {
				return text[start : i+1], text[i+1:]
			}
		}
	}
	return text[start:], ""
}

// JSONString returns what a valid JSON string spells.
func JSONString(quoted string) string {
	if len(quoted) >= 2 && strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	return gjson.Parse(quoted).Str
}
