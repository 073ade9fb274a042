package types

import (
	"math"
	"strings"
	"time"
)

// A reading is the fields that a format has read.
type reading struct {
	year, month, day            int64
	hour, minute, second, nanos int64
	offset                      int64 // in seconds
	zone                        string
	// These count only if they are not negative.
	dayOfYear, week, weekday, isoYear int64
	weekCode                          byte
	hasDay                            bool
	half                              int64 // 0 for AM, 1 for PM
}

// Parse reads text as a timestamp in microseconds, and reports whether it could.
func (f *TimeFormat) Parse(text string) (micros int64, ok bool) { return f.ParseAs(Timestamp, text) }

// ParseAs reads text as a value of a timestamp type.
func (f *TimeFormat) ParseAs(t Type, text string) (int64, bool) {
	s := scanner{rest: text}
	s.skipWhiteSpace()
	if v, named := t.namedInstant(strings.TrimRight(s.rest, " ")); named {
		return v, true
	}
	r := reading{year: 1900, month: 1, day: 1, dayOfYear: -1, week: -1, weekday: -1, isoYear: -1, half: -1}
	for i := range f.fields {
		if s.literal(f.fields[i].prefix); s.failed {
			return 0, false
		}
		r.read(&s, &f.fields[i])
	}
	s.literal(f.suffix)
	s.skipWhiteSpace()
	days, valid := r.date()
	if r.half >= 0 {
		valid = valid && r.hour <= 12 && r.hour > 0
		r.hour = r.hour%12 + 12*r.half
	}
	ticks := (r.hour*3600+r.minute*60+r.second-r.offset)*1e9 + r.nanos
	if t.ID != TimestampNSID {
		ticks, _ = FloorDiv(ticks+500, 1000)
	}
	v, fits := t.Instant(days, ticks)
	if r.zone != "" && fits {
		zone, err := LoadZone(r.zone)
		if fits = err == nil; fits {
			v, fits = zone.ToUTC(v)
		}
	} else if zone := t.Zone(); zone != nil && fits && !f.HasZone() {
		v, fits = zone.ToUTC(v)
	}
	return v, s.done() && valid && fits
}

func isWhiteSpace(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

func (s *scanner) skipWhiteSpace() {
	for s.rest != "" && isWhiteSpace(s.rest[0]) {
		s.rest = s.rest[1:]
	}
}

// literal reads some text exactly, except that any run of white space matches any other.
func (s *scanner) literal(text string) {
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case isWhiteSpace(c):
			s.require(s.rest != "" && isWhiteSpace(s.rest[0]) || i > 0 && isWhiteSpace(text[i-1]))
			s.skipWhiteSpace()
		case s.rest != "" && s.rest[0] == c:
			s.rest = s.rest[1:]
		default:
			s.failed = true
		}
	}
}

// name reads one of some names, or its first three letters, and returns its number.
func (s *scanner) name(short bool, first, last int, spell func(int) string) int64 {
	for n := first; n <= last; n++ {
		if name := spell(n); short && s.accept(name[:3]) || !short && s.accept(name) {
			return int64(n)
		}
	}
	s.failed = true
	return int64(first)
}

func (r *reading) read(s *scanner, field *timeField) {
	before, n := len(s.rest), int64(0)
	if field.digits > 0 {
		n = s.number(field.digits, math.MaxInt64)
	}
	within := func(least, greatest int64) int64 {
		s.require(least <= n && n <= greatest)
		return n
	}
	switch field.code {
	case 'Y':
		r.year = n
	case 'y':
		r.year = 1969 + (n+31)%100
	case 'm':
		r.month, r.hasDay = n, true
	case 'd':
		r.day, r.hasDay = n, true
	case 'H':
		r.hour = within(0, 23)
	case 'I':
		r.hour = within(1, 12)
	case 'M':
		r.minute = within(0, 59)
	case 'S':
		r.second = within(0, 59)
	case 'g', 'f', 'n':
		r.nanos = n * int64(Pow10(9-(before-len(s.rest))).Lo)
	case 'j':
		r.dayOfYear = within(1, 366)
	case 'w':
		r.weekday = (within(0, 6) + 6) % 7
	case 'u':
		r.weekday = within(1, 7) - 1
	case 'U', 'W':
		r.week, r.weekCode = within(0, 53), field.code
	case 'V':
		r.week, r.weekCode = within(1, 53), field.code
	case 'G':
		r.isoYear = n
	case 'a', 'A':
		s.name(field.code == 'a', 0, 6, func(n int) string { return time.Weekday(n).String() })
	case 'b', 'B':
		r.month, r.hasDay = s.name(field.code == 'b', 1, 12, func(n int) string { return time.Month(n).String() }), true
	case 'p':
		r.half = s.name(false, 0, 1, func(n int) string { return [...]string{"AM", "PM"}[n] })
	case 'z':
		r.offset = s.offset()
	case 'Z':
		s.skipWhiteSpace()
		r.zone = s.take(func(c byte) bool { return !isWhiteSpace(c) }, len(s.rest))
		s.require(r.zone != "")
	}
}

func (r *reading) date() (days int64, valid bool) {
	newYear := func() int64 { return MonthStart(12 * r.year) }
	switch {
	case r.hasDay:
	case r.isoYear >= 0 || r.weekCode == 'V':
		if r.isoYear < 0 {
			r.isoYear = r.year
		}
		return ISOYearStart(r.isoYear) + 7*(max(r.week, 1)-1) + max(r.weekday, 0), true
	case r.dayOfYear >= 0:
		return newYear() + r.dayOfYear - 1, true
	case r.week >= 0:
		start := int64(0) // the weekday on which weeks start
		if r.weekCode == 'U' {
			start = 6
		}
		days = newYear() + (start-Weekday(newYear())+7)%7 + 7*(r.week-1)
		if r.weekday >= 0 {
			days += (r.weekday - start + 7) % 7
		}
		return days, true
	}
	return ValidDate(r.year, r.month, r.day)
}
