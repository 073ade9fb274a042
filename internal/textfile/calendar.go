package textfile

import (
	"strings"
	"time"

	"github.com/shufsql/shufsql/types"
)

// civilDays returns a date of the years 1 to 9999 as days since 1970, and whether there is such a date.
func civilDays(year, month, day uint32) (int64, bool) {
	return types.Days(int(year), time.Month(month), int(day)), isDate(year, month, day)
}

func isDate(year, month, day uint32) bool {
	if month-1 >= 12 || year == 0 {
		return false
	}
	const lastDays = "\x1f\x1c\x1f\x1e\x1f\x1e\x1f\x1f\x1e\x1f\x1e\x1f"
	return day-1 < uint32(lastDays[month-1]) || month == 2 && day == 29 && year%4 == 0 && (year%100 != 0 || year%400 == 0)
}

// digitPairs turns eight digits into four numbers of 16 bits.
func digitPairs(w uint64) uint64 { return ((w ^ zeros) * (10<<8 + 1) >> 8) & 0x00FF00FF00FF00FF }

// splitISODate reads the YYYY-MM-DD that starts text, which has ten bytes or more.
func splitISODate(text []byte) (year, month, day uint32, ok bool) {
	head := word(text, 0)
	digits := head&0xFFFFFFFF | head>>8&0xFFFF00000000 | word(text, 2)&0xFFFF000000000000
	pairs := digitPairs(digits)
	return uint32(pairs&0xFF*100 + pairs>>16&0xFF), uint32(pairs >> 32 & 0xFF), uint32(pairs >> 48),
		nonDigits(digits) == 0 && head&0xFF0000FF00000000 == '-'<<56|'-'<<32
}

func parseISODate(text []byte) (days int64, ok bool) {
	if len(text) != 10 {
		return 0, false
	}
	year, month, day, spelled := splitISODate(text)
	days, ok = civilDays(year, month, day)
	return days, ok && spelled
}

// parseISO reads YYYY-MM-DD[ HH:MM:SS[.fraction][Z|+HH[:MM]]], the spellings that programs write. The text is padded.
func parseISO(text []byte) (m moment, ok bool) {
	if m.days, ok = parseISODate(text[:min(len(text), 10)]); !ok || len(text) == 10 {
		return m, ok
	}
	var end int
	if m.nanos, end, ok = parseClock(text, 11); !ok || text[10] != ' ' && text[10] != 'T' {
		return m, false
	}
	if m.seen = hasClock; m.nanos%1000 != 0 {
		m.seen |= hasNanos
	}
	zone := text[end:]
	if len(zone) == 0 {
		return m, true
	}
	if m.seen |= hasZone; len(zone) == 1 {
		return m, zone[0] == 'Z'
	}
	var minutes uint64
	hours, end := appendDigits(0, zone, 1)
	if ok = end == 3 && (zone[0] == '+' || zone[0] == '-'); ok && len(zone) == 6 && zone[3] == ':' {
		minutes, end = appendDigits(0, zone, 4)
	}
	m.nanos -= int64(1-2*signBytes(zone)) * int64(hours*60+minutes) * 60e9
	return m, ok && end == len(zone) && hours < 24 && minutes < 60
}

// parseClock reads HH:MM:SS[.fraction] at a position of padded text.
func parseClock(text []byte, at int) (nanos int64, end int, ok bool) {
	if end = at + 8; end > len(text) {
		return 0, 0, false
	}
	w := word(text, at)
	digits := w&0xFFFF | w>>8&0xFFFF0000 | w>>16&0xFFFF00000000 | zeros&0xFFFF000000000000
	pairs := digitPairs(digits)
	hour, minute, second := pairs&0xFF, pairs>>16&0xFF, pairs>>32&0xFF
	ok = nonDigits(digits) == 0 && w&0xFF0000FF0000 == ':'<<40|':'<<16 && hour < 24 && minute < 60 && second < 60
	nanos = int64((hour*60+minute)*60+second) * 1e9
	if end < len(text) && text[end] == '.' {
		fraction, last := appendDigits(0, text, end+1)
		if size := last - end - 1; size >= 1 && size <= 9 {
			return nanos + int64(fraction*powersOfTen[9-size]), last, ok
		}
	}
	return nanos, end, ok
}

// A moment is a date, a time of day or both.
type moment struct {
	days, nanos int64 // nanos may leave the day, once an offset from UTC is taken off
	seen        traits
}

// value returns m as a value of a date or time type, and whether that holds it.
func (m moment) value(t types.Type) (int64, bool) {
	switch t.ID {
	case types.TimeID:
		return m.nanos / 1000, true
	case types.DateID:
		return m.days, true
	case types.TimestampNSID:
		return t.Instant(m.days, m.nanos)
	}
	micros, _ := types.FloorDiv(m.nanos, 1000)
	return m.days*types.MicrosPerDay + micros, true
}

// A dateScanner reads dates and times as people spell them. After a mismatch it stays failed.
type dateScanner struct {
	rest   string
	failed bool
}

func (s *dateScanner) require(ok bool) { s.failed = s.failed || !ok }

func (s *dateScanner) accept(word string) bool {
	found := len(s.rest) >= len(word) && s.rest[0]|0x20 == word[0]|0x20 && (s.rest[0] == word[0] && len(word) == 1 || strings.EqualFold(s.rest[:len(word)], word))
	if found {
		s.rest = s.rest[len(word):]
	}
	return found
}

func (s *dateScanner) number(leastDigits, mostDigits int) (v uint32, digits int) {
	for ; digits < min(mostDigits, len(s.rest)) && isDigit(s.rest[digits]); digits++ {
		v = v*10 + uint32(s.rest[digits]-'0')
	}
	s.rest = s.rest[digits:]
	s.require(digits >= leastDigits)
	return v, digits
}

// monthName returns zero if no month is named.
func (s *dateScanner) monthName() uint32 {
	if s.rest == "" || isDigit(s.rest[0]) {
		return 0
	}
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); s.accept(name) || s.accept(name[:3]) {
			return uint32(month)
		}
	}
	return 0
}

// year reads four digits, or two that stand for 1969 to 2068.
func (s *dateScanner) year(leastDigits int) uint32 {
	year, digits := s.number(leastDigits, 4)
	s.require(digits != 3)
	if digits == 2 {
		return 1969 + (year+31)%100
	}
	return year
}

// date reads a date whose numbers come in the order of one reading. A month's name leaves no doubt, so it suits yearFirst.
func (s *dateScanner) date(order readings) int64 {
	var year, month, day uint32
	if month = s.monthName(); month > 0 {
		s.require(order == yearFirst && s.accept(" "))
		day, _ = s.number(1, 2)
		s.accept(",")
		s.require(s.accept(" "))
		return s.days(s.year(4), month, day)
	}
	first, digits := s.number(1, 4)
	if s.failed || s.rest == "" || s.rest[0] != '/' && s.rest[0] != '.' && s.rest[0] != '-' && s.rest[0] != ' ' {
		s.failed = true
		return 0
	}
	separator := s.rest[:1]
	s.rest = s.rest[1:]
	month = s.monthName()
	named := month > 0
	if !named {
		month, _ = s.number(1, 2)
		s.require(separator != " ")
	}
	s.require(s.accept(separator) && digits != 3 && (order == yearFirst) == (named || digits == 4))
	switch {
	case digits == 4:
		year = first
		day, _ = s.number(1, 2)
	case named || separator == "/":
		day, year = first, s.year(2)
	default:
		// 1.2.24 is as likely a version, and 10-11-12 a code.
		day, year = first, s.year(4)
	}
	if order == monthFirst {
		s.require(separator != ".")
		day, month = month, day
	}
	return s.days(year, month, day)
}

func (s *dateScanner) days(year, month, day uint32) int64 {
	days, ok := civilDays(year, month, day)
	s.require(ok)
	return days
}

// clock reads H:MM[:SS[.fraction]] and an optional AM or PM.
func (s *dateScanner) clock(m *moment) {
	var second, fraction uint32
	hour, _ := s.number(1, 2)
	s.require(s.accept(":"))
	minute, _ := s.number(2, 2)
	if s.accept(":") {
		if second, _ = s.number(2, 2); s.accept(".") {
			var digits int
			fraction, digits = s.number(1, 9)
			fraction *= uint32(powersOfTen[9-digits])
		}
	}
	if morning := s.accept(" AM") || s.accept("AM"); morning || s.accept(" PM") || s.accept("PM") {
		s.require(hour-1 < 12)
		if hour %= 12; !morning {
			hour += 12
		}
	}
	s.require(hour < 24 && minute < 60 && second < 60)
	m.nanos = int64((hour*60+minute)*60+second)*1e9 + int64(fraction)
	if m.seen |= hasClock; fraction%1000 != 0 {
		m.seen |= hasNanos
	}
}

func (s *dateScanner) zone(m *moment) {
	m.seen |= hasZone
	if s.accept(" "); s.accept("Z") || s.accept("UTC") {
		return
	}
	sign := int64(1)
	if !s.accept("+") {
		sign = -1
		s.require(s.accept("-"))
	}
	var minutes uint32
	hours, _ := s.number(2, 2)
	if s.accept(":") || s.rest != "" {
		minutes, _ = s.number(2, 2)
	}
	s.require(hours < 24 && minutes < 60)
	m.nanos -= sign * int64(hours*60+minutes) * 60e9
}

// parseMoment reads text by one of the readings of dates and times.
func parseMoment(text string, reading readings) (m moment, ok bool) {
	s := dateScanner{rest: text}
	if reading == timeOfDay {
		s.clock(&m)
		return m, !s.failed && s.rest == "" && m.seen&hasNanos == 0
	}
	if m.days = s.date(reading); !s.failed && s.rest != "" && (s.accept(" ") || s.accept("T") || s.accept(", ")) {
		if s.clock(&m); s.rest != "" {
			s.zone(&m)
		}
	}
	return m, !s.failed && s.rest == ""
}
