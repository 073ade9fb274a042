package textfile

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
)

const (
	// safeDigits is how many significant digits every DOUBLE keeps, and doubleDigits how many tell any two apart.
	safeDigits, doubleDigits = 15, 17
	// wordDigits is how many digits always fit in 63 bits.
	wordDigits = 18
)

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

var floatPowersOfTen = [len(powersOfTen)]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19}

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

// parseInteger reads a sign and up to 18 digits. The text is padded and not empty.
func parseInteger(text []byte) (int64, bool) {
	sign := signBytes(text)
	v, end := appendDigits(0, text, sign)
	return int64(v) ^ -int64(sign) + int64(sign), end == len(text) && uint(end-sign-1) < wordDigits
}

// parseDecimal reads digits around a decimal mark as mantissa/10^scale, if they are few. The text is padded and not empty.
func parseDecimal(text []byte, mark byte) (mantissa uint64, scale int, ok bool) {
	sign := signBytes(text)
	mantissa, end := appendDigits(0, text, sign)
	whole := end - sign
	if end < len(text) && text[end] == mark {
		point := end + 1
		mantissa, end = appendDigits(mantissa, text, point)
		scale = end - point
	}
	fits := whole+scale <= wordDigits || whole == 1 && text[sign] == '0' && scale < len(powersOfTen) && mantissa < 1e18
	return mantissa, scale, end == len(text) && whole > 0 && fits
}

// quotient returns the float nearest to mantissa/10^scale.
func quotient(mantissa uint64, scale int) float64 {
	power := floatPowersOfTen[scale]
	q := float64(int64(mantissa)) / power
	if mantissa <= 1<<53 {
		return q // both operands are exact
	}
	// The correction errs by 2^-52 of the last place, and no quotient by 10^19 or less comes that near a tie without being one.
	return q + remainder(mantissa, q, power)/power
}

// remainder returns mantissa - q*power, without cancellation.
func remainder(mantissa uint64, q, power float64) float64 {
	high := float64(int64(mantissa))
	return math.FMA(-q, power, high) + float64(int64(mantissa)-int64(high))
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
	text = strings.TrimPrefix(text, "-")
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
