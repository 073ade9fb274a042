package function

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

const digitSymbols = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"

func encodingFunctions() family {
	text, blob := types.Varchar, types.Blob
	return family{"Encodings", []definition{
		{names: "hex to_hex", usage: "x", about: "An integer, or the bytes of text or a blob, in hexadecimal.", example: "hex(255)", overloads: bitsPerDigit(4).encoders()},
		{names: "unhex from_hex", usage: "text", about: "The blob that hexadecimal digits spell.", example: "unhex('4869')", overloads: []overload{building(bitsPerDigit(4).decode, blob, text)}},
		{names: "bin to_binary", usage: "x", about: "An integer, or the bytes of text, in binary.", example: "bin(5)", overloads: bitsPerDigit(1).encoders()},
		{names: "unbin from_binary", usage: "text", about: "The blob that binary digits spell.", example: "unbin('01000001')", overloads: []overload{building(bitsPerDigit(1).decode, blob, text)}},
		{names: "to_base", usage: "n, base[, digits]", about: "A number in a base from 2 to 36, in at least so many digits.", example: "to_base(255, 16, 4)",
			overloads: optional(writing(toBaseKernel), 2, text, types.BigInt, types.Integer, types.Integer)},
		{names: "to_base64 base64", usage: "blob", about: "In Base64.", example: "to_base64('Hi'::BLOB)", overloads: []overload{building(toBase64, text, blob)}},
		{names: "from_base64", usage: "text", about: "The blob that Base64 spells.", example: "from_base64('SGk=')", overloads: []overload{building(fromBase64, blob, text)}},
		{names: "encode", usage: "text", about: "Its UTF-8, as a blob.", example: "encode('é')", traits: neverFails, overloads: only(map1(func(s string) string { return s }), blob, text)},
		{names: "decode", usage: "blob", about: "UTF-8 as text. Other bytes are an error.", example: `decode('\xC3\xA9'::BLOB)`, overloads: only(try1(validText), text, blob)},
		{names: "url_encode", usage: "text", about: "With `%XX` for all but letters, digits and `-_.~`.", example: "url_encode('a b/c')", overloads: []overload{building(urlEncode, text, text)}},
		{names: "url_decode", usage: "text", about: "The inverse.", example: "url_decode('a%20b')", overloads: []overload{building(urlDecode, text, text)}},
	}}
}

// bitsPerDigit is 1 for binary and 4 for hexadecimal.
type bitsPerDigit int

func (n bitsPerDigit) encoders() []overload {
	wide := func(w *textWriter, v types.Int128) (string, error) {
		n.write(w, uint64(v.Hi), 64*vector.Bit(v.Hi != 0))
		n.write(w, v.Lo, 64)
		digits := w.finish()
		return digits[max(min(len(digits)-len(strings.TrimLeft(digits, "0")), len(digits)-1), 0):], w.err
	}
	return append(ofBytes(func(w *textWriter, s string) (string, error) {
		for _, c := range bytesOf(s) {
			n.write(w, uint64(c), 8)
		}
		return w.finish(), w.err
	}),
		building(func(w *textWriter, v int64) (string, error) { return wide(w, types.Int128{Lo: uint64(v)}) }, types.Varchar, types.BigInt),
		building(wide, types.Varchar, types.HugeInt))
}

// write writes the low bits of v.
func (n bitsPerDigit) write(w *textWriter, v uint64, bits int) {
	digits := w.extend(bits >> (n / 2))
	for i := len(digits) - 1; i >= 0; i-- {
		digits[i] = digitSymbols[v&(1<<n-1)]
		v >>= n
	}
}

// digitValue returns 36 for what is not a digit in any base.
func digitValue(c byte) byte {
	switch {
	case c-'0' < 10:
		return c - '0'
	case c|0x20-'a' < 26:
		return c | 0x20 - 'a' + 10
	}
	return 36
}

func (n bitsPerDigit) decode(w *textWriter, s string) (string, error) {
	var next byte
	for i, c := range bytesOf(s) {
		if digitValue(c) >= 1<<n {
			return "", fmt.Errorf("%s is not a number in base %d", quote(s), 1<<n)
		}
		if next = next<<n | digitValue(c); (len(s)-1-i)*int(n)%8 == 0 {
			w.writeByte(next)
		}
	}
	return w.finish(), w.err
}

func toBaseKernel(_ *plan.Expr, w *textWriter) Kernel {
	return rowFunc(func(args []types.Value) (types.Value, error) {
		n, base, width := args[0].Int, args[1].Int, int64(0)
		if len(args) == 3 {
			width = args[2].Int
		}
		if n < 0 || base < 2 || base > 36 || width < 0 || width > 64 {
			return types.Value{}, errors.New("to_base needs a number that is not negative, a base from 2 to 36, and 0 to 64 digits")
		}
		var buf [64]byte
		digits := strconv.AppendInt(buf[:0], n, int(base))
		w.repeat("0", width-int64(len(digits)))
		for _, c := range digits {
			w.writeByte(digitSymbols[digitValue(c)])
		}
		return types.Value{Str: w.finish()}, w.err
	}).kernel()
}

func toBase64(w *textWriter, s string) (string, error) {
	if w.reserve(base64.StdEncoding.EncodedLen(len(s))) {
		w.buf = base64.StdEncoding.AppendEncode(w.buf, bytesOf(s))
	}
	return w.finish(), w.err
}

func fromBase64(w *textWriter, s string) (_ string, err error) {
	if w.reserve(len(s)) {
		if w.buf, err = base64.StdEncoding.AppendDecode(w.buf, bytesOf(s)); err != nil {
			return "", fmt.Errorf("%s is not Base64", quote(s))
		}
	}
	return w.finish(), w.err
}

func validText(s string) (string, error) {
	if !utf8.ValidString(s) {
		return "", fmt.Errorf("%s is not UTF-8", quote(s))
	}
	return s, nil
}

func urlEncode(w *textWriter, s string) (string, error) {
	for _, c := range bytesOf(s) {
		if digitValue(c) < 36 || c == '-' || c == '_' || c == '.' || c == '~' {
			w.writeByte(c)
		} else {
			w.writeByte('%')
			bitsPerDigit(4).write(w, uint64(c), 8)
		}
	}
	return w.finish(), w.err
}

// urlDecode leaves a % that starts no escape, as DuckDB does and net/url does not.
func urlDecode(w *textWriter, s string) (string, error) {
	for i := 0; i < len(s); i++ {
		c := s[i]
		if c == '%' && i+2 < len(s) && max(digitValue(s[i+1]), digitValue(s[i+2])) < 16 {
			c, i = digitValue(s[i+1])<<4|digitValue(s[i+2]), i+2
		}
		w.writeByte(c)
	}
	return validText(w.finish())
}
