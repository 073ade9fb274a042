package function

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func stringFunctions() family {
	return family{"Text", slices.Concat(measuringFunctions(), cuttingFunctions(), buildingFunctions(), formatFunctions(), pathFunctions(), similarityFunctions())}
}

// measuringFunctions give a number or a truth value.
func measuringFunctions() []definition {
	text, number := types.Varchar, types.BigInt
	byteCount := map1(func(s string) int64 { return int64(len(s)) })
	firstCharacter := func(ifEmpty int64) []overload {
		return only(map1(func(s string) int64 {
			for _, r := range s {
				return int64(r)
			}
			return ifEmpty
		}), types.Integer, text)
	}
	return []definition{
		{names: "length len char_length character_length", usage: "text", about: "The number of characters.", example: "length('héllo')", traits: neverFails, overloads: only(map1(characterCount), number, text)},
		{names: "strlen", usage: "text", about: "The number of bytes.", example: "strlen('héllo')", traits: neverFails, overloads: only(byteCount, number, text)},
		{names: "octet_length", usage: "blob", about: "The number of bytes.", example: `octet_length('\xAA\xBB'::BLOB)`, traits: neverFails, overloads: only(byteCount, number, types.Blob)},
		{names: "bit_length", usage: "text", about: "The number of bits.", example: "bit_length('ab')", traits: neverFails, overloads: only(map1(func(s string) int64 { return 8 * int64(len(s)) }), number, text)},
		{names: "ascii", usage: "text", about: "The code point of the first character, or 0.", example: "ascii('A')", traits: neverFails, overloads: firstCharacter(0)},
		{names: "unicode ord", usage: "text", about: "The code point of the first character, or -1.", example: "unicode('é')", traits: neverFails, overloads: firstCharacter(-1)},
		{names: "strpos instr position", usage: "text, part", about: "Where `part` first stands, from 1, or 0. Also `position(part IN text)`.", example: "strpos('hello', 'l')", traits: neverFails,
			overloads: []overload{{takes(number, text, text), searching(position)}}},
		{names: "contains", usage: "text, part", about: "Whether `part` stands anywhere.", example: "contains('hello', 'ell')", traits: neverFails,
			overloads: []overload{{takes(types.Boolean, text, text), searching(contains)}}},
		{names: "starts_with prefix ^@", usage: "text, part", about: "Whether `part` stands at the start.", example: "starts_with('hello', 'he')", traits: neverFails,
			overloads: only(map2(func(s, part string) int64 { return truth(hasPrefix(s, part)) }), types.Boolean, text, text)},
		{names: "ends_with suffix", usage: "text, part", about: "Whether `part` stands at the end.", example: "ends_with('hello', 'he')", traits: neverFails,
			overloads: only(map2(func(s, part string) int64 { return truth(hasSuffix(s, part)) }), types.Boolean, text, text)},
	}
}

// hasPrefix and hasSuffix look at one byte first, which mostly saves a call.
func hasPrefix(s, part string) bool {
	return len(s) >= len(part) && (part == "" || s[0] == part[0] && s[:len(part)] == part)
}

func hasSuffix(s, part string) bool {
	return len(s) >= len(part) && hasPrefix(s[len(s)-len(part):], part)
}

// cuttingFunctions give a part of their argument, and so copy nothing.
func cuttingFunctions() []definition {
	text, number := types.Varchar, types.BigInt
	return []definition{
		{names: "substring substr", usage: "text, start[, count]", about: "Characters from `start`, which counts from 1, or from the end if negative.", example: "substring('hello', 2, 3)", traits: neverFails,
			overloads: optional(stateless(substringKernel), 2, text, text, number, number)},
		{names: "left", usage: "text, count", about: "The first characters, or if `count` is negative all but the last.", example: "left('hello', 2)", traits: neverFails,
			overloads: only(map2(func(s string, n int64) string {
				if n < 0 {
					return s[:offsetOfLast(s, -clampCount(n))]
				}
				return s[:offsetOf(s, n)]
			}), text, text, number)},
		{names: "right", usage: "text, count", about: "The last characters, or if `count` is negative all but the first.", example: "right('hello', 2)", traits: neverFails,
			overloads: only(map2(func(s string, n int64) string {
				if n < 0 {
					return s[offsetOf(s, -clampCount(n)):]
				}
				return s[offsetOfLast(s, n):]
			}), text, text, number)},
		{names: "trim", usage: "text[, characters]", about: "Removes spaces, or the given characters, from both ends.", example: "trim('-a-b--', '-')", traits: neverFails, overloads: trimming(true, true)},
		{names: "ltrim", usage: "text[, characters]", about: "Removes them from the start.", example: "ltrim('007', '0')", traits: neverFails, overloads: trimming(true, false)},
		{names: "rtrim", usage: "text[, characters]", about: "Removes them from the end.", example: "rtrim('1.500', '0')", traits: neverFails, overloads: trimming(false, true)},
		{names: "split_part", usage: "text, separator, n", about: "The nth part, from the end if `n` is negative, or `''`.", example: "split_part('a,b,c', ',', 2)", traits: neverFails,
			overloads: only(map3(splitPart), text, text, text, number)},
	}
}

// clampCount keeps a count of characters far from overflow.
func clampCount(n int64) int64 { return min(max(n, -math.MaxUint32), math.MaxUint32) }

func substringKernel(out *vector.Vector, args []*vector.Vector) error {
	results := out.Strings()
	for i, s := range args[0].Strings() {
		length := int64(math.MaxUint32)
		if len(args) == 3 {
			length = clampCount(args[2].Ints[i])
		}
		results[i] = substring(s, clampCount(args[1].Ints[i]), length)
	}
	return nil
}

// substring counts characters from 1. A negative start counts from the end, and a negative length backwards.
func substring(s string, start, length int64) string {
	if start--; start < -1 {
		start += characterCount(s) + 1
	}
	from, to := max(min(start, start+length), 0), max(start, start+length, 0)
	s = s[offsetOf(s, from):]
	return s[:offsetOf(s, to-from)]
}

func trimming(start, end bool) []overload {
	isSpace := func(r rune) bool { return r == ' ' || r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r) }
	maySpace := func(c byte) bool { return c == ' ' || c >= utf8.RuneSelf }
	return []overload{
		fixed(map1(func(s string) string {
			if start && s != "" && maySpace(s[0]) {
				s = strings.TrimLeftFunc(s, isSpace)
			}
			if end && s != "" && maySpace(s[len(s)-1]) {
				s = strings.TrimRightFunc(s, isSpace)
			}
			return s
		}), types.Varchar, types.Varchar),
		fixed(map2(func(s, characters string) string {
			if start {
				s = strings.TrimLeft(s, characters)
			}
			if end {
				s = strings.TrimRight(s, characters)
			}
			return s
		}), types.Varchar, types.Varchar, types.Varchar),
	}
}

func splitPart(s, separator string, n int64) string {
	if separator == "" {
		return substring(s, clampCount(n), 1)
	}
	if n < 0 {
		n += int64(strings.Count(s, separator)) + 2
	}
	for found := true; found && n > 0; n-- {
		var part string
		if part, s, found = strings.Cut(s, separator); n == 1 {
			return part
		}
	}
	return ""
}

func character(w *textWriter, code int64) (string, error) {
	if !utf8.ValidRune(rune(code)) {
		return "", fmt.Errorf("%d is not a Unicode code point", code)
	}
	w.writeRune(rune(code))
	return w.finish(), nil
}

// ofBytes is the overloads of a function that builds text from text or a blob.
func ofBytes(f func(w *textWriter, s string) (string, error)) []overload {
	return []overload{building(f, types.Varchar, types.Varchar), building(f, types.Varchar, types.Blob)}
}

// allText is the signature of a function that takes at least so many values, each as text.
func allText(least int) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		return slices.Repeat([]types.Type{types.Varchar}, len(args)), types.Varchar, len(args) >= least
	}
}
