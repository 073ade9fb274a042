package textfile

import (
	"bytes"
	"fmt"

	"github.com/shufsql/shufsql/types"
)

// A Style is how a table spells numbers and dates, as far as options say or its columns show.
type Style struct {
	// DecimalMark is '.', ',' or, to detect it, zero. Thousands, if it is not empty, is the only mark between thousands.
	DecimalMark byte
	Thousands   string
	// CommaDelimited keeps "1,5" as text unless DecimalMark says otherwise: in such a file it is as likely a list.
	CommaDelimited              bool
	DateFormat, TimestampFormat *types.TimeFormat
	// Zone is that of a TIMESTAMPTZ that gives none.
	Zone *types.Zone

	shown readings // each by some column that has no other
}

func (s *Style) ruledOut() (r readings) {
	if s.DecimalMark == ',' || s.Thousands == "." {
		r |= pointNumber
	} else if s.DecimalMark == '.' || s.Thousands == "," {
		r |= commaNumber
	}
	if s.DateFormat == nil {
		r |= byDateFormat
	}
	if s.TimestampFormat == nil {
		r |= byTimestampFormat
	}
	return r
}

func (s *Style) appendPlain(dst, text []byte, reading readings) ([]byte, bool) {
	mark := byte('.')
	if reading == commaNumber {
		mark = ','
	}
	switch {
	case s.Thousands != "":
		return appendPlain(dst, text, mark, s.Thousands)
	case reading == commaNumber:
		return appendPlain(dst, text, mark, ".", " ", "\u00a0", "\u202f")
	}
	return appendPlain(dst, text, mark, ",")
}

func (s *Style) parseMoment(text string, reading readings) (moment, bool) {
	switch reading {
	case byDateFormat:
		return parseFormatted(text, s.DateFormat, 0)
	case byTimestampFormat:
		return parseFormatted(text, s.TimestampFormat, hasClock)
	}
	return parseMoment(text, reading)
}

func parseFormatted(text string, format *types.TimeFormat, seen traits) (moment, bool) {
	micros, ok := format.Parse(text)
	days, clock := types.FloorDiv(micros, types.MicrosPerDay)
	if clock != 0 {
		seen |= hasClock
	}
	if format.HasZone() {
		seen |= hasZone
	}
	return moment{days, clock * 1000, seen}, ok && types.Timestamp.IsFinite(micros)
}

// Learn notes what a column shows of the table's style, which may settle a doubt in another.
func (s *Style) Learn(e *Evidence) {
	switch open := e.open(); {
	case open == pointNumber && e.seen&hasPoint != 0, open == commaNumber && e.seen&hasComma != 0 && !s.CommaDelimited,
		open == dayFirst, open == monthFirst:
		s.shown |= open
	}
}

// Detect returns the decoder of the narrowest type that loses nothing of a column.
// If the column has two meanings, the decoder is for text and the error says how to choose.
func (s *Style) Detect(e *Evidence) (Decoder, error) {
	reading, err := s.choose(e, e.open())
	t := e.typeFor(reading)
	if t == types.TimestampNS && e.seen&hasZone != 0 && s.Zone != nil { // it would show UTC's clocks
		t = types.TimestampTZ
	}
	return Decoder{Type: t, zoned: t.In(s.Zone), reading: reading, style: s}, err
}

// Declare returns the decoder of a column whose type is given.
func (s *Style) Declare(t types.Type, e *Evidence) (Decoder, error) {
	var suitable, fallback readings
	switch {
	case t.IsNumeric():
		if suitable, fallback = anyNumber, pointNumber; s.ruledOut()&pointNumber != 0 {
			fallback = commaNumber
		}
	case t == types.Time:
		fallback = timeOfDay
	case t == types.Date && s.DateFormat != nil:
		fallback = byDateFormat
	case t.IsTimestamp() && s.TimestampFormat != nil:
		fallback = byTimestampFormat
	case t.IsInstant():
		suitable, fallback = anyDate|byDateFormat, yearFirst
	}
	reading, err := s.choose(e, e.open()&suitable)
	if reading == 0 {
		reading = fallback
	}
	return Decoder{Type: t, zoned: t.In(s.Zone), reading: reading, style: s, keepsLocalTime: reading == yearFirst && t != types.TimestampTZ}, err
}

// choose returns one of the open readings, or none for text.
func (s *Style) choose(e *Evidence, open readings) (readings, error) {
	switch {
	case e.IsEmpty():
		return 0, nil
	case e.seen&hasDigit == 0:
		return open & boolean, nil
	case open&byDateFormat != 0:
		return byDateFormat, nil
	case open&byTimestampFormat != 0:
		return byTimestampFormat, nil
	case open&anyNumber != 0:
		return s.chooseMark(e, open&anyNumber)
	case open != dayFirst|monthFirst || e.doubt == nil:
		return open & -open, nil
	}
	if shown := s.shown & open; shown == dayFirst || shown == monthFirst {
		return shown, nil
	}
	return 0, e.doubt.explain("may have the day or the month first", dateAdvice(e))
}

func dateAdvice(e *Evidence) string {
	if e.seen&hasClock != 0 {
		return "timestampformat, such as '%d/%m/%Y %H:%M:%S' or '%m/%d/%Y %H:%M:%S'"
	}
	return "dateformat, such as '%d/%m/%Y' or '%m/%d/%Y'"
}

func (s *Style) chooseMark(e *Evidence, open readings) (readings, error) {
	shown, marks := s.shown&anyNumber, e.seen&(hasPoint|hasComma)
	switch {
	case open == pointNumber || s.ruledOut()&anyNumber != 0:
		return open, nil
	case open == commaNumber:
		// Without a comma, 192.168.100.200 is an address and 123 456 789 a telephone number.
		if marks&hasComma != 0 && !s.CommaDelimited || marks == 0 && shown == commaNumber {
			return commaNumber, nil
		}
		return 0, nil
	case marks == 0, marks == hasPoint && shown != commaNumber, shown == pointNumber:
		return pointNumber, nil
	case marks == hasComma && shown == commaNumber:
		return commaNumber, nil
	}
	return 0, e.doubt.explain("may have a decimal mark or a mark between thousands", "decimal_separator = '.' or ','")
}

func (d *doubt) explain(meanings, option string) error {
	if d.at.file == nil {
		return fmt.Errorf("%q %s; set %s", d.value, meanings, option)
	}
	return d.at.Errorf("%q %s, and no other value settles it; pass read_csv the option %s, or make the column VARCHAR with types",
		d.value, meanings, option)
}

func (e *Evidence) typeFor(reading readings) types.Type {
	switch {
	case reading == 0:
		return types.Varchar
	case reading == boolean:
		return types.Boolean
	case reading == timeOfDay:
		return types.Time
	case reading == pointNumber:
		return e.numberType(e.seen&hasPoint != 0)
	case reading == commaNumber:
		return e.numberType(e.seen&hasComma != 0)
	case e.seen&hasNanos != 0 && e.seen&overflowsNanos != 0:
		return types.Varchar
	case e.seen&hasNanos != 0:
		return types.TimestampNS // in UTC, since no type with a zone is so fine
	case e.seen&hasZone != 0:
		return types.TimestampTZ
	case e.seen&hasClock != 0:
		return types.Timestamp
	}
	return types.Date
}

func (e *Evidence) numberType(hasFraction bool) types.Type {
	isInteger := !hasFraction && e.seen&hasExponent == 0
	switch {
	case isInteger && e.seen&overflowsBigInt == 0:
		return types.BigInt
	case isInteger && e.whole <= types.MaxPrecision:
		return types.HugeInt
	case !isInteger && e.seen&overflowsDouble == 0:
		return types.Double
	case !isInteger && e.seen&hasExponent == 0 && e.whole+e.scale <= types.MaxPrecision:
		return types.Decimal(types.MaxPrecision, int(e.scale))
	}
	return types.Varchar
}

// LooksTyped reports whether a value is a number, a date or the like, and so unlikely to be the name of a column.
func (s *Style) LooksTyped(text []byte) bool {
	if len(bytes.Trim(text, "0123456789")) == 0 {
		return true
	}
	var e Evidence
	e.observe(text, s, Place{})
	return !e.IsText() && (e.seen&hasDigit != 0 || bytes.EqualFold(text, []byte("true")) || bytes.EqualFold(text, []byte("false")))
}

// IsDateAboveNumbers reports whether some text can only be a date, and all the others only numbers.
func (s *Style) IsDateAboveNumbers(text []byte, others [][]byte) bool {
	var above, below Evidence
	if above.observe(text, s, Place{}); above.IsText() || above.open()&^anyDate != 0 {
		return false
	}
	for _, other := range others {
		below.observe(other, s, Place{})
	}
	return !below.IsText() && below.open()&^anyNumber == 0
}
