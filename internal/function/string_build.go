package function

import (
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"golang.org/x/text/unicode/norm"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// buildingFunctions make new text.
func buildingFunctions() []definition {
	text, number := types.Varchar, types.BigInt
	repeat := writing(repeatKernel)
	return []definition{
		{names: "||", usage: "a || b", about: "Joins two values as text, or two blobs. NULL if either is.", example: "'No. ' || 1", overloads: []overload{{concatSignature, writing(concatKernel)}}},
		{names: "concat", usage: "a, b, ...", about: "Joins the values that are not NULL.", example: "concat('a', NULL, 1)", traits: takesNulls, overloads: []overload{{allText(1), writing(concatKernel)}}},
		{names: "concat_ws", usage: "separator, a, b, ...", about: "Joins them, and the elements of lists, with a separator.", example: "concat_ws('-', 'a', NULL, [1, 2])", traits: takesNulls, rewrite: joinLists, overloads: []overload{{allText(2), writing(separatedKernel)}}},
		{names: "lower lcase", usage: "text", about: "In lower case.", example: "lower('ÉCOLE')", traits: neverFails, overloads: []overload{{takes(text, text), writing(lowerCase.kernel)}}},
		{names: "upper ucase", usage: "text", about: "In upper case.", example: "upper('école')", traits: neverFails, overloads: []overload{{takes(text, text), writing(upperCase.kernel)}}},
		{names: "replace", usage: "text, old, new", about: "Replaces each `old`.", example: "replace('a-b-c', '-', '+')", overloads: []overload{{takes(text, text, text, text), writing(replaceKernel)}}},
		{names: "translate", usage: "text, from, to", about: "Replaces each character of `from` by the one at its place in `to`, or drops it.", example: "translate('a-b_c', '-_', '+')",
			overloads: []overload{{takes(text, text, text, text), compiled(compileTranslation, 1, 2)}}},
		{names: "overlay", usage: "text, new, start[, count]", about: "Writes `new` over some characters. Also `overlay(text PLACING new FROM start FOR count)`.", example: "overlay('hello' PLACING 'a' FROM 2)",
			overloads: optional(writing(overlayKernel), 3, text, text, text, number, number)},
		{names: "lpad", usage: "text, length, filler", about: "Fills at the start, or cuts, to a length.", example: "lpad('7', 3, '0')", overloads: padding(true)},
		{names: "rpad", usage: "text, length, filler", about: "Fills at the end, or cuts, to a length.", example: "rpad('a', 4, '.-')", overloads: padding(false)},
		{names: "repeat", usage: "text, count", about: "Text or a blob, so many times.", example: "repeat('ab', 3)",
			overloads: []overload{{takes(text, text, number), repeat}, {takes(types.Blob, types.Blob, number), repeat}}},
		{names: "reverse", usage: "text", about: "Backwards, keeping accents with their letters.", example: "reverse('héllo')", overloads: []overload{building(reverse, text, text)}},
		{names: "chr", usage: "code", about: "The character with a code point.", example: "chr(233)", overloads: []overload{building(character, text, types.Integer)}},
		{names: "strip_accents", usage: "text", about: "Without accents and other marks.", example: "strip_accents('crème brûlée')", overloads: []overload{building(stripAccents, text, text)}},
		{names: "nfc_normalize", usage: "text", about: "In Unicode's composed form.", example: "length(nfc_normalize('e' || chr(769)))", overloads: []overload{building(composed, text, text)}},
	}
}

func concatSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	t := types.Varchar
	if common, err := CommonType(args...); err == nil && common == types.Blob && !slices.ContainsFunc(args, isTextLiteral) {
		t = common
	}
	return []types.Type{t, t}, t, len(args) == 2
}

// concatKernel need not look for NULLs, which hold the empty string.
func concatKernel(call *plan.Expr, w *textWriter) Kernel {
	columns := make([][]string, len(call.Args))
	return func(out *vector.Vector, args []*vector.Vector) error {
		total := 0
		for i, arg := range args {
			columns[i] = arg.Strings()
			total += arg.TextBytes()
		}
		text, results := w.extend(total), out.Strings()
		if w.err != nil {
			return w.err
		}
		all, end := memory.String(text), 0
		for row := range results {
			start := end
			for _, column := range columns {
				end += vector.CopyText(text[end:], column[row])
			}
			results[row] = all[start:end]
		}
		return nil
	}
}

func separatedKernel(_ *plan.Expr, w *textWriter) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		out.AddNulls(args[0])
		results := out.Strings()
		for row, separator := range args[0].Strings() {
			before := ""
			for _, arg := range args[1:] {
				if !arg.IsNull(row) {
					w.write(before)
					w.write(arg.Strings()[row])
					before = separator
				}
			}
			results[row] = w.finish()
		}
		return nil
	}
}

// A letterCase is the case that letters are changed to.
type letterCase bool

const lowerCase, upperCase letterCase = false, true

func (c letterCase) of(r rune) rune {
	switch {
	case c == lowerCase:
		return unicode.ToLower(r)
	case r == 'ß': // as in DuckDB; Unicode's simple mapping has no capital for it
		return 'ẞ'
	}
	return unicode.ToUpper(r)
}

// changeASCII changes the ASCII letters of some whole words of text, and reports whether all of it is ASCII.
func (c letterCase) changeASCII(text []byte) bool {
	first := uint64('A' + 32*truth(c == upperCase))
	fromFirst, pastLast := (0x80-first)*lowBits, (0x80-first-26)*lowBits
	var all uint64
	for ; len(text) >= 8; text = text[8:] {
		word := binary.LittleEndian.Uint64(text)
		low := word &^ highBits
		all |= word
		binary.LittleEndian.PutUint64(text, word^(low+fromFirst)&^(low+pastLast)&^word&highBits>>2)
	}
	return all&highBits == 0
}

// change copies the strings side by side and changes them as one, and then redoes those that are not ASCII.
func (c letterCase) change(w *textWriter, results []string, in *vector.Vector) {
	total := in.TextBytes()
	text := w.extend(total + -total&7)
	if w.finish(); w.err != nil {
		clear(results)
		return
	}
	clear(text[total:])
	all, end := memory.String(text), 0
	for i, s := range in.Strings() {
		results[i] = all[end : end+len(s)]
		end += vector.CopyText(text[end:], s)
	}
	if c.changeASCII(text) {
		return
	}
	for i, s := range results {
		if !isASCII(s) {
			for _, r := range s {
				w.writeRune(c.of(r))
			}
			results[i] = w.finish()
		}
	}
}

func (c letterCase) kernel(_ *plan.Expr, w *textWriter) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		c.change(w, out.Strings(), args[0])
		return nil
	}
}

func replaceKernel(_ *plan.Expr, w *textWriter) Kernel {
	return try3(func(s, old, replacement string) (string, error) {
		at := strings.Index(s, old)
		if at < 0 || old == "" {
			return s, nil
		}
		for ; at >= 0; at = strings.Index(s, old) {
			w.write(s[:at])
			w.write(replacement)
			s = s[at+len(old):]
		}
		w.write(s)
		return w.finish(), w.err
	})
}

func compileTranslation(_ *plan.Expr, r recipe, w *textWriter) (Kernel, error) {
	const dropped = -1
	var ascii [utf8.RuneSelf]rune
	for c := range ascii {
		ascii[c] = rune(c)
	}
	from, to, others := []rune(r[0]), []rune(r[1]), map[rune]rune{}
	for i, c := range slices.Backward(from) { // so that the first mention wins
		replacement := rune(dropped)
		if i < len(to) {
			replacement = to[i]
		}
		if others[c] = replacement; c < utf8.RuneSelf {
			ascii[c] = replacement
		}
	}
	return try1(func(s string) (string, error) {
		if !w.reserve(utf8.UTFMax * len(s)) {
			return "", w.err
		}
		text := w.buf
		for _, c := range s {
			if c < utf8.RuneSelf {
				c = ascii[c]
			} else if replacement, listed := others[c]; listed {
				c = replacement
			}
			if c != dropped {
				text = utf8.AppendRune(text, c)
			}
		}
		w.buf = text
		return w.finish(), nil
	}), nil
}

func overlayKernel(_ *plan.Expr, w *textWriter) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		for i, s := range args[0].Strings() {
			replacement, start := args[1].Strings()[i], clampCount(args[2].Ints[i])
			count := characterCount(replacement)
			if len(args) == 4 && args[3].Ints[i] >= 0 {
				count = clampCount(args[3].Ints[i])
			}
			w.write(s[:offsetOf(s, start-1)])
			w.write(replacement)
			w.write(s[offsetOf(s, start-1+count):])
			out.Strings()[i] = w.finish()
		}
		return nil
	}
}

func padding(atStart bool) []overload {
	text := types.Varchar
	return []overload{{takes(text, text, types.Integer, text), writing(func(_ *plan.Expr, w *textWriter) Kernel {
		return try3(func(s string, length int64, filler string) (string, error) {
			missing := length - characterCount(s)
			if missing <= 0 {
				return s[:offsetOf(s, length)], nil
			}
			if filler == "" {
				return "", errors.New("cannot pad with an empty filler")
			}
			if !atStart {
				w.write(s)
			}
			if len(filler) == 1 {
				vector.Fill(w.extend(int(missing)), filler[0])
			} else {
				each := max(characterCount(filler), 1)
				w.repeat(filler, missing/each)
				w.write(filler[:offsetOf(filler, missing%each)])
			}
			if atStart {
				w.write(s)
			}
			return w.finish(), w.err
		})
	})}}
}

func reverse(w *textWriter, s string) (string, error) {
	text := w.extend(len(s))
	switch {
	case w.err != nil:
	case isASCII(s):
		for ; len(s) >= 8; s = s[8:] {
			binary.BigEndian.PutUint64(text[len(s)-8:], wordAt(s))
		}
		for i := range len(s) {
			text[len(s)-1-i] = s[i]
		}
	default:
		for clusters := graphemes.FromString(s); clusters.Next(); {
			copy(text[len(s)-clusters.End():], clusters.Value())
		}
	}
	return w.finish(), w.err
}

func stripAccents(w *textWriter, s string) (string, error) {
	if isASCII(s) {
		return s, nil
	}
	return composed(w, strings.Map(func(r rune) rune {
		if unicode.IsMark(r) {
			return -1
		}
		return r
	}, norm.NFD.String(s)))
}

func composed(w *textWriter, s string) (string, error) {
	w.write(norm.NFC.String(s))
	return w.finish(), w.err
}

func repeatKernel(_ *plan.Expr, w *textWriter) Kernel {
	return try2(func(s string, times int64) (string, error) {
		w.repeat(s, times)
		return w.finish(), w.err
	})
}
