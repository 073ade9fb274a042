package textfile

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

const (
	// safeDigits is how many significant digits every DOUBLE keeps, and doubleDigits how many tell any two apart.
	safeDigits, doubleDigits = 15, 17
	// wordDigits is how many digits always fit in 63 bits.
	wordDigits = 18
)

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

// floatPowersOfTen are those that a float holds exactly.
var floatPowersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

func isDigit(c byte) bool { return c-'0' <= 9 }

// word returns the eight bytes from text[at] on, of which some may lie in the slice's spare capacity.
func word(text []byte, at int) uint64 { return binary.LittleEndian.Uint64(text[at : at+8]) }

const zeros = 0x3030303030303030

// nonDigits sets the top bit of each byte of w that is not a digit. Bytes after the first such may be marked wrongly.
func nonDigits(w uint64) uint64 {
	w ^= zeros
	return (w + 0x7676767676767676 | w) & 0x8080808080808080
}

// LeadingDigits returns how many of the first bytes of a little-endian word are digits.
func LeadingDigits(w uint64) int { return bits.TrailingZeros64(nonDigits(w)) >> 3 }

// digitsValue returns the number that the first n bytes of w spell.
func digitsValue(w uint64, n int) uint64 {
	return alignedValue((w ^ zeros) << (64 - 8*uint(n)))
}

// alignedValue returns the number whose decimal digits are the bytes of w.
func alignedValue(w uint64) uint64 {
	w = (w * (10<<8 + 1) >> 8) & 0x00FF00FF00FF00FF
	w = (w * (100<<16 + 1) >> 16) & 0x0000FFFF0000FFFF
	return w * (10000<<32 + 1) >> 32
}

// A short is the text of a number of one to eight bytes, most of which are that short. It is moved to
// the end of a word, and each digit replaced by its value.
type short uint64

// shortAt returns the short at a span, and whether the span is of that size.
func shortAt(text []byte, s Span) (short, bool) {
	size := s.To - s.From
	if s.From >= s.To || size > 8 {
		return 0, false
	}
	return short((word(text, int(s.From)) ^ zeros) << ((64 - 8*size) & 63)), true
}

// others sets the top bit of each byte that is not a digit.
func (w short) others() uint64 { return nonDigits(uint64(w) ^ zeros) }

// isMark reports whether the bytes that are not digits are just one mark. It is true if there are none.
func (w short) isMark(others uint64, mark byte) bool {
	lowBit := others >> 7
	return others&(others-1)|(uint64(w)&(lowBit*0xFF)^lowBit*uint64(mark^'0')) == 0
}

// countDigits returns how many digits follow text[at]. The text is padded.
func countDigits(text []byte, at int) int {
	n := LeadingDigits(word(text, at))
	if n == 8 {
		for at+n < len(text) && isDigit(text[at+n]) {
			n++
		}
	}
	return min(n, len(text)-at)
}

// appendDigits returns v followed by the digits from text[at] on, and where they end. The text is padded.
func appendDigits(v uint64, text []byte, at int) (uint64, int) {
	for {
		w := word(text, at)
		n := min(LeadingDigits(w), len(text)-at)
		v, at = v*powersOfTen[n]+digitsValue(w, n), at+n
		if n < 8 {
			return v, at
		}
	}
}

func signBytes(text []byte) int {
	if text[0] == '-' {
		return 1
	}
	return 0
}

// parseInteger reads a BIGINT, unless it is the least. The text is padded and not empty.
func parseInteger(text []byte) (int64, bool) {
	sign := signBytes(text)
	v, end := appendDigits(0, text, sign)
	return int64(v) ^ -int64(sign) + int64(sign), end == len(text) && uint(end-sign-1) <= wordDigits && int64(v) >= 0
}

// parseWide reads digits around a decimal mark in units of 10^-scale, if that takes no rounding and at most 38 digits.
// The text is padded and not empty.
func parseWide(text []byte, mark byte, scale int) (v types.Int128, digits int, ok bool) {
	sign, point := signBytes(text), 0
	var hi, lo uint64
	shiftIn := func(n int, value uint64) {
		high, low := bits.Mul64(lo, powersOfTen[n])
		var carry uint64
		lo, carry = bits.Add64(low, value, 0)
		hi, digits = hi*powersOfTen[n]+high+carry, digits+n
	}
	for at := sign; at < len(text); {
		w := word(text, at)
		if n := min(LeadingDigits(w), len(text)-at); n > 0 {
			shiftIn(n, digitsValue(w, n))
			at += n
		} else if text[at] == mark && point == 0 {
			at++
			point, scale = at, scale-(len(text)-at)
		} else {
			return v, 0, false
		}
	}
	for ok = digits > 0 && scale >= 0; scale > 0; scale -= wordDigits {
		shiftIn(min(scale, wordDigits), 0)
	}
	if v = (types.Int128{Hi: int64(hi), Lo: lo}); sign != 0 {
		v = v.Neg()
	}
	return v, digits, ok && digits <= types.MaxPrecision
}

// A decimal is mantissa/10^scale.
type decimal struct {
	mantissa uint64
	scale    int
}

// parseDecimal reads up to 19 significant digits around a decimal mark, and an exponent. It drops the sign.
// The text is padded and not empty.
func parseDecimal(text []byte, mark byte) (d decimal, ok bool) {
	sign := signBytes(text)
	mantissa, end := appendDigits(0, text, sign)
	digits := end - sign
	if ok = digits > 0; end < len(text) && text[end] == mark {
		point, last := end+1, len(text)
		if last-sign > safeDigits+1 && point+countDigits(text, point) == last {
			for text[last-1] == '0' {
				last--
			}
		}
		first := point
		if digits == 1 && mantissa == 0 {
			for digits = 0; first < last && text[first] == '0'; {
				first++
			}
		}
		mantissa, end = appendDigits(mantissa, text[:last], first)
		d.scale, digits = end-point, digits+end-first
		if end == last {
			end = len(text)
		}
	}
	if end < len(text) {
		exponent, valid := parseExponent(text[end:])
		d.scale, ok = d.scale-exponent, ok && valid
	}
	d.mantissa = mantissa
	return d, ok && digits < len(powersOfTen)
}

// parseExponent reads the likes of e-07, if they keep any mantissa far from a float's limits. The text is padded.
func parseExponent(text []byte) (exponent int, ok bool) {
	if len(text) < 2 || text[0]|0x20 != 'e' {
		return 0, false
	}
	first := 1 + vector.Bit(text[1] == '-' || text[1] == '+')
	v, end := appendDigits(0, text, first)
	return int(v) * (1 - 2*signBytes(text[1:])), end == len(text) && first < end && end <= first+3 && v < 250
}

// float returns the nearest float, if that is quickly found.
func (d decimal) float() (f float64, ok bool) {
	switch exact := d.mantissa <= 1<<53; {
	case exact && uint(d.scale) < uint(len(floatPowersOfTen)):
		return float64(int64(d.mantissa)) / floatPowersOfTen[d.scale], true
	case exact && uint(-d.scale) < uint(len(floatPowersOfTen)):
		return float64(int64(d.mantissa)) * floatPowersOfTen[-d.scale], true
	case uint(d.scale) >= uint(len(floatPowersOfTen)):
		return 0, false
	}
	// The correction errs by 2^-52 of the last place, and no quotient by 10^19 or less comes that near a tie without being one.
	q := float64(d.mantissa) / floatPowersOfTen[d.scale]
	return q + d.minus(q)/floatPowersOfTen[d.scale], d.scale < len(powersOfTen)
}

// minus returns d - f in units of d's last digit, without cancellation.
func (d decimal) minus(f float64) float64 {
	high := float64(d.mantissa)
	return math.FMA(-f, floatPowersOfTen[d.scale], high) + float64(int64(d.mantissa-uint64(high)))
}

// isPrintOfFloat reports whether it is quickly found that some float, rounded to as many digits, is d.
func (d decimal) isPrintOfFloat() bool {
	if uint(d.scale) >= uint(len(floatPowersOfTen)) {
		return false
	}
	f, _ := d.float()
	return math.Abs(d.minus(f)) < 0.5
}

// A numeral is the spelling of a number in the plain style: -12.5e3.
type numeral struct {
	whole, fraction []byte
	hasExponent     bool
}

// splitNumeral refuses leading zeros and a plus sign, which mark codes and telephone numbers.
func splitNumeral(text []byte) (n numeral, ok bool) {
	take := func() (digits []byte) {
		end := 0
		for end < len(text) && isDigit(text[end]) {
			end++
		}
		digits, text = text[:end], text[end:]
		return digits
	}
	text = text[signBytes(text):]
	n.whole = take()
	if len(text) > 0 && text[0] == '.' {
		text = text[1:]
		n.fraction = take()
	}
	if len(text) > 1 && text[0]|0x20 == 'e' {
		if text = text[1:]; text[0] == '+' || text[0] == '-' {
			text = text[1:]
		}
		if n.hasExponent = len(take()) > 0; !n.hasExponent {
			return n, false
		}
	}
	return n, len(text) == 0 && len(n.whole)+len(n.fraction) > 0 && (len(n.whole) < 2 || n.whole[0] != '0')
}

// survivesAsDouble reports whether a DOUBLE, printed to as many digits, gives the numeral's digits back.
func (n numeral) survivesAsDouble(text []byte) bool {
	var buffers [2][40]byte
	digits := bytes.Trim(append(append(buffers[0][:0], n.whole...), n.fraction...), "0")
	if len(digits) == 0 || len(digits) <= safeDigits && len(text) < 300 && !n.hasExponent {
		return true
	}
	f, err := strconv.ParseFloat(memory.String(text), 64)
	switch {
	case err != nil || f == 0:
		return false
	case n.hasExponent && len(digits) <= doubleDigits:
		return true // it was a float when it was printed
	case len(digits) > doubleDigits && !n.hasExponent:
		return false
	}
	for _, precision := range []int{len(digits) - 1, -1} {
		printed, _, _ := bytes.Cut(strconv.AppendFloat(buffers[1][:0], math.Abs(f), 'e', precision, 64), []byte("e"))
		if printed[0] == digits[0] && bytes.Equal(printed[min(2, len(printed)):], digits[1:]) {
			return true
		}
	}
	return false
}

func isNonFinite(text string) bool {
	if text = strings.TrimPrefix(text, "-"); text == "" || text[0] < 'A' {
		return false
	}
	return strings.EqualFold(text, "nan") || strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity")
}

// appendPlain appends a number in the plain style, given its decimal mark and what may stand between its thousands.
// It reports whether the marks are in their places, and leaves the rest to be checked.
func appendPlain(dst, text []byte, mark byte, separators ...string) ([]byte, bool) {
	for _, minus := range []string{"-", "\u2212"} {
		if strings.HasPrefix(memory.String(text), minus) {
			dst, text = append(dst, '-'), text[len(minus):]
			break
		}
	}
	for group := 0; ; group++ {
		n := 0
		for n < len(text) && isDigit(text[n]) {
			n++
		}
		dst, text = append(dst, text[:n]...), text[n:]
		width := 0
		for _, separator := range separators {
			if strings.HasPrefix(memory.String(text), separator) {
				width = len(separator)
			}
		}
		if group > 0 && n != 3 || width > 0 && (n == 0 || n > 3) {
			return dst, false
		}
		if text = text[width:]; width == 0 {
			break
		}
	}
	if len(text) > 0 && text[0] == mark {
		dst, text = append(dst, '.'), text[1:]
	}
	return append(dst, text...), bytes.IndexByte(text, '.') < 0
}
