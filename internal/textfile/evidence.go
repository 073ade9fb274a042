package textfile

import (
	"bytes"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/vector"
)

// readings is a set of ways to read text as something else.
type readings uint16

const (
	boolean     readings = 1 << iota
	pointNumber          // 1,234.5
	commaNumber          // 1.234,5
	yearFirst            // 2024-01-31, and any date that names its month
	dayFirst
	monthFirst
	timeOfDay
	byDateFormat
	byTimestampFormat

	anyReading = 1<<iota - 1
	anyNumber  = pointNumber | commaNumber
	anyDate    = yearFirst | dayFirst | monthFirst
)

// traits is a set of things that some value of a column has.
type traits uint16

const (
	hasValue traits = 1 << iota
	hasDigit
	hasPoint
	hasComma
	hasExponent // or is not finite
	overflowsBigInt
	overflowsDouble // a DOUBLE would lose digits
	hasClock
	hasZone
	hasNanos
	overflowsNanos
)

// A Span is the place of a value in some text.
type Span struct{ From, To uint32 }

// Null is the span of a NULL.
var Null = Span{From: math.MaxUint32}

// IsNull reports whether s is Null.
func (s Span) IsNull() bool { return s.From == math.MaxUint32 }

// Evidence is what a column's values say about its type. Each value rules readings out, so the order
// in which they are seen does not matter. The zero Evidence has seen nothing.
type Evidence struct {
	ruledOut     readings
	seen         traits
	whole, scale int32 // the most digits before and after the decimal mark
	doubt        *doubt
}

// A doubt is the first value that has two meanings.
type doubt struct {
	value string
	at    Place
}

// IsText reports whether nothing more is to be learned.
func (e *Evidence) IsText() bool { return e.ruledOut == anyReading }

// IsEmpty reports whether no value was seen.
func (e *Evidence) IsEmpty() bool { return e.seen&hasValue == 0 }

// SetText records a value that can only be text.
func (e *Evidence) SetText() { e.ruledOut, e.seen = anyReading, e.seen|hasValue }

// OnlyTimes rules out numbers and booleans, for text that a format has marked as a string.
func (e *Evidence) OnlyTimes() { e.ruledOut |= boolean | anyNumber }

// Merge adds the evidence of later values.
func (e *Evidence) Merge(later *Evidence) {
	e.ruledOut, e.seen = e.ruledOut|later.ruledOut, e.seen|later.seen
	e.whole, e.scale = max(e.whole, later.whole), max(e.scale, later.scale)
	if e.doubt == nil {
		e.doubt = later.doubt
	}
}

func (e *Evidence) open() readings { return anyReading &^ e.ruledOut }

// ObserveAll adds some values of a block. Runs of values like the earlier ones take a short path.
func (e *Evidence) ObserveAll(b *Block, spans []Span, style *Style) {
	for !e.IsText() {
		switch open := e.open(); {
		case open&^anyNumber == 0 && e.seen&hasDigit != 0:
			spans = spans[e.skipNumbers(b.Text, spans):]
		case open == yearFirst:
			spans = spans[e.skipISO(b.Text, spans):]
		case open == timeOfDay:
			spans = spans[skipWhile(b.Text, spans, isClock):]
		case open == boolean:
			spans = spans[skipWhile(b.Text, spans, isBool):]
		}
		if len(spans) == 0 {
			return
		}
		if s := spans[0]; !s.IsNull() {
			e.observe(trim(b.Text[s.From:s.To]), style, b.Place(int(s.From)))
		}
		spans = spans[1:]
	}
}

func skipWhile(text []byte, spans []Span, takes func([]byte) bool) int {
	for i, s := range spans {
		if s.From < s.To && !takes(text[s.From:s.To]) {
			return i
		}
	}
	return len(spans)
}

func isClock(text []byte) bool {
	nanos, end, ok := parseClock(text, 0)
	return ok && end == len(text) && nanos%1000 == 0
}

func isBool(text []byte) bool {
	_, ok := parseBool(memory.String(text))
	return ok
}

func trim(text []byte) []byte {
	if len(text) > 0 && text[0] > ' ' && text[len(text)-1] > ' ' {
		return text
	}
	return bytes.Trim(text, " \t")
}

// skipNumbers returns how many of the spans hold numbers that change nothing but the counts of digits.
func (e *Evidence) skipNumbers(text []byte, spans []Span) int {
	mark, undecided := -1, e.open() == anyNumber
	if e.open()&pointNumber != 0 && e.seen&hasPoint != 0 {
		mark = '.'
	} else if e.open() == commaNumber && e.seen&hasComma != 0 {
		mark = ','
	}
	for i := 0; i < len(spans); i++ {
		if !undecided || mark < 0 {
			if i += e.skipShorts(text, spans[i:], mark); i == len(spans) {
				break
			}
		}
		s := spans[i]
		if s.From >= s.To {
			continue
		}
		cell := text[s.From:s.To]
		sign := signBytes(cell)
		whole, scale := countDigits(cell, sign), 0
		end, isDecimal := sign+whole, false
		if end < len(cell) && int(cell[end]) == mark {
			scale, isDecimal = countDigits(cell, end+1), true
			end += 1 + scale
		}
		switch {
		case whole == 0 || whole > 1 && cell[sign] == '0':
			return i
		case undecided && isDecimal && (scale != 3 || whole > 3 || cell[sign] == '0'):
			return i
		case end < len(cell) && (e.seen&hasExponent == 0 || !takesScientific(cell, byte(mark))):
			return i
		case end == len(cell) && whole+scale > safeDigits && !e.takesLong(cell, byte(mark), whole):
			return i
		}
		e.ObserveDigits(whole, scale)
	}
	return len(spans)
}

// skipShorts is skipNumbers for short numbers without a sign. The mark is -1 if there may be none.
func (e *Evidence) skipShorts(text []byte, spans []Span, mark int) (n int) {
	var mostWhole, allOthers uint64
	for ; n < len(spans); n++ {
		s := spans[n]
		w, ok := shortAt(text, s)
		others := w.others()
		if !ok || !w.isMark(others, byte(mark)) || mark < 0 && others != 0 {
			break
		}
		whole := uint64(bits.TrailingZeros64(others)>>3) + uint64(s.To-s.From) - 8
		if whole == 0 || vector.Bit(whole > 1)&vector.Bit(text[s.From] == '0') != 0 {
			break
		}
		mostWhole, allOthers = max(mostWhole, whole), allOthers|others
	}
	e.ObserveDigits(int(mostWhole), max(7-bits.TrailingZeros64(allOthers)>>3, 0))
	return n
}

// takesLong reports whether a number of over 15 digits is sure to change no trait.
func (e *Evidence) takesLong(text []byte, mark byte, whole int) bool {
	if whole > wordDigits && e.seen&overflowsBigInt == 0 {
		if _, ok := parseInteger(text[:signBytes(text)+whole]); !ok {
			return false
		}
	}
	if e.seen&overflowsDouble != 0 {
		return true
	}
	d, ok := parseDecimal(text, mark)
	return ok && (d.mantissa < powersOfTen[safeDigits] && d.scale < 250 || d.mantissa < powersOfTen[doubleDigits] && d.isPrintOfFloat())
}

// takesScientific reports whether text is a number with an exponent that a DOUBLE is sure to hold.
func takesScientific(text []byte, mark byte) bool {
	d, ok := parseDecimal(text, mark)
	return ok && d.scale < 280 && (d.mantissa < powersOfTen[doubleDigits] || d.isPrintOfFloat())
}

// ObserveDigits adds a number that is spelled like an earlier one, and has no more than 15 digits.
func (e *Evidence) ObserveDigits(whole, scale int) {
	if int32(whole) > e.whole {
		e.whole = int32(whole)
	}
	if int32(scale) > e.scale {
		e.scale = int32(scale)
	}
}

// ObserveNumber adds a padded number of a format that has only the plain style, given its digits before and after the point.
// A number with an exponent has no whole digits.
func (e *Evidence) ObserveNumber(text []byte, whole, scale int) {
	e.ruledOut, e.seen = anyReading&^pointNumber, e.seen|hasValue|hasDigit
	if scale > 0 {
		e.seen |= hasPoint
	}
	if whole > 0 && (whole+scale <= safeDigits || e.takesLong(text, '.', whole)) {
		e.ObserveDigits(whole, scale)
	} else if whole == 0 && takesScientific(text, '.') || isNonFinite(memory.String(text)) {
		e.seen |= hasExponent
	} else {
		e.observeNumeral(text)
	}
}

func (e *Evidence) skipISO(text []byte, spans []Span) int {
	for i, s := range spans {
		if s.From < s.To && !e.takesISO(text[s.From:s.To]) {
			return i
		}
	}
	return len(spans)
}

func (e *Evidence) takesISO(text []byte) bool {
	if len(text) == 10 {
		year, month, day, ok := splitISODate(text)
		return ok && isDate(year, month, day) && year-firstNanosYear <= lastNanosYear-firstNanosYear
	}
	m, ok := parseISO(text)
	return ok && m.seen&^e.seen == 0 && fitsNanos(m.days)
}

// The years, and a few more days, that TIMESTAMP_NS holds.
const firstNanosYear, lastNanosYear, mostNanosDays = 1678, 2261, 106_749

func fitsNanos(days int64) bool { return -mostNanosDays <= days && days <= mostNanosDays }

// Observe adds a padded value, in which spaces count.
func (e *Evidence) Observe(text []byte, style *Style) {
	if len(text) == 0 {
		e.SetText()
	} else if e.open() != yearFirst || !e.takesISO(text) {
		e.observe(text, style, Place{})
	}
}

func (e *Evidence) observe(text []byte, style *Style, at Place) {
	if len(text) == 0 {
		return
	}
	e.seen |= hasValue
	e.ruledOut |= style.ruledOut()
	if isNonFinite(memory.String(text)) {
		e.seen |= hasExponent
		if e.ruledOut |= boolean | timeOfDay | dayFirst | monthFirst; !bytes.HasSuffix(text, []byte("infinity")) {
			e.ruledOut |= anyReading &^ anyNumber
		}
		return
	}
	for open := e.open(); open != 0; open &= open - 1 {
		if reading := open & -open; !e.admits(text, reading, style) {
			e.ruledOut |= reading
		}
	}
	if e.doubt == nil && e.hasTwoMeanings(text) {
		e.doubt = &doubt{string(text), at}
	}
}

// hasTwoMeanings reports whether the open readings, which all admit text, disagree on it.
func (e *Evidence) hasTwoMeanings(text []byte) bool {
	if e.ruledOut&(dayFirst|monthFirst) == 0 {
		one, _ := parseMoment(memory.String(text), dayFirst)
		other, _ := parseMoment(memory.String(text), monthFirst)
		return one != other
	}
	return e.ruledOut&anyNumber == 0 && bytes.ContainsAny(text, ".,")
}

// admits reports whether text has a reading, and if so notes its traits.
func (e *Evidence) admits(text []byte, reading readings, style *Style) bool {
	switch reading {
	case boolean:
		return isBool(text)
	case pointNumber, commaNumber:
		var buf [48]byte
		plain, ok := style.appendPlain(buf[:0], text, reading)
		if !ok || !e.observeNumeral(plain) {
			return false
		}
		if bytes.IndexByte(text, '.') >= 0 {
			e.seen |= hasPoint
		}
		if bytes.IndexByte(text, ',') >= 0 {
			e.seen |= hasComma
		}
		return true
	}
	m, ok := style.parseMoment(memory.String(text), reading)
	if ok {
		if e.seen |= m.seen | hasDigit; !fitsNanos(m.days) {
			e.seen |= overflowsNanos
		}
	}
	return ok
}

func (e *Evidence) observeNumeral(text []byte) bool {
	if len(text) == 0 {
		return false
	}
	n, ok := splitNumeral(text)
	if !ok {
		return false
	}
	e.seen |= hasDigit
	e.ObserveDigits(len(n.whole), len(n.fraction))
	if n.hasExponent {
		e.seen |= hasExponent
	}
	if !n.survivesAsDouble(text) {
		e.seen |= overflowsDouble
	}
	if len(n.whole) > wordDigits {
		if _, err := strconv.ParseInt(memory.String(text[:signBytes(text)+len(n.whole)]), 10, 64); err != nil {
			e.seen |= overflowsBigInt
		}
	}
	return true
}

// parseBool takes t and f only in lower case, as PostgreSQL writes them: a column of F is more often a code.
func parseBool(text string) (value, ok bool) {
	switch len(text) {
	case 1:
		return text == "t", text == "t" || text == "f"
	case 3, 4:
		return true, text == "true" || strings.EqualFold(text, "true") || strings.EqualFold(text, "yes")
	}
	return false, text == "false" || strings.EqualFold(text, "false") || strings.EqualFold(text, "no")
}
