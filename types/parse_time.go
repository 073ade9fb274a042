package types

import (
	"strconv"
	"strings"
)

// A scanner reads the fields of a date or time. After a mismatch it stays failed.
type scanner struct {
	rest   string
	failed bool
}

func (s *scanner) accept(prefix string) bool {
	if len(s.rest) < len(prefix) || s.rest[0]|0x20 != prefix[0]|0x20 {
		return false
	}
	if (len(prefix) > 1 || s.rest[0] != prefix[0]) && !strings.EqualFold(s.rest[:len(prefix)], prefix) {
		return false
	}
	s.rest = s.rest[len(prefix):]
	return true
}

func (s *scanner) require(ok bool) { s.failed = s.failed || !ok }

func (s *scanner) take(belongs func(byte) bool, most int) string {
	n := 0
	for n < min(most, len(s.rest)) && belongs(s.rest[n]) {
		n++
	}
	taken := s.rest[:n]
	s.rest = s.rest[n:]
	return taken
}

func (s *scanner) skipSpaces() { s.rest = strings.TrimLeft(s.rest, " \t") }

func (s *scanner) number(mostDigits int, greatest int64) int64 {
	n, v := 0, int64(0)
	for ; n < min(mostDigits, len(s.rest)) && isDigit(s.rest[n]); n++ {
		v = 10*v + int64(s.rest[n]-'0')
	}
	s.rest = s.rest[n:]
	s.require(n > 0 && v <= greatest)
	return v
}

func (s *scanner) sign() int64 {
	if s.accept("-") {
		return -1
	}
	s.accept("+")
	return 1
}

func (s *scanner) done() bool { return !s.failed && s.rest == "" }

func (s *scanner) date() (days int64) {
	sign := s.sign()
	before := len(s.rest)
	year := sign * s.number(7, 5_881_580)
	if s.failed || s.rest == "" || before-len(s.rest) < 2 || !strings.Contains(`-/\ `, s.rest[:1]) {
		s.failed = true
		return 0
	}
	separator := s.rest[:1]
	s.accept(separator)
	month := s.number(2, 12)
	s.require(s.accept(separator))
	day := s.number(2, 31)
	if s.accept(" (BC)") {
		year = 1 - year
	}
	days, valid := ValidDate(year, month, day)
	s.require(valid)
	return days
}

// clock reads the ":MM[:SS[.fraction]]" after an hour, in ticks. Finer digits are dropped.
func (s *scanner) clock(hours, perSecond int64) (ticks int64) {
	s.require(s.accept(":"))
	ticks = (hours*60 + s.number(2, 59)) * 60 * perSecond
	if !s.accept(":") {
		return ticks
	}
	ticks += s.number(2, 59) * perSecond
	if s.accept(".") {
		for _, digit := range []byte(s.take(isDigit, len(s.rest))) {
			perSecond /= 10
			ticks += int64(digit-'0') * perSecond
		}
	}
	return ticks
}

func (s *scanner) timeOfDay(perSecond int64) int64 {
	ticks := s.clock(s.number(2, 24), perSecond)
	s.require(ticks <= secondsPerDay*perSecond)
	return ticks
}

// zone reads what may follow a time of day: an offset from UTC or the name of a zone. With neither, the zone is the usual one.
func (s *scanner) zone(usual *Zone) (_ *Zone, offsetSeconds int64) {
	if name, spaced := strings.CutPrefix(s.rest, " "); spaced && len(name) > 1 && name[0] >= 'A' {
		named, err := LoadZone(name)
		s.require(err == nil)
		s.rest = ""
		return named, 0
	}
	if s.skipSpaces(); s.rest == "" {
		return usual, 0
	}
	if s.accept("Z") || s.accept("UTC") {
		return nil, 0
	}
	return nil, s.offset()
}

// offset reads +HH, +HHMM or +HH:MM[:SS].
func (s *scanner) offset() (seconds int64) {
	s.require(strings.HasPrefix(s.rest, "+") || strings.HasPrefix(s.rest, "-"))
	sign := s.sign()
	seconds = s.number(2, 23) * 3600
	if s.accept(":") || s.rest != "" && isDigit(s.rest[0]) {
		if seconds += s.number(2, 59) * 60; s.accept(":") {
			seconds += s.number(2, 59)
		}
	}
	return sign * seconds
}

// namedInstant reads the words that stand for a date or timestamp.
func (t Type) namedInstant(text string) (int64, bool) {
	if text == "" || isDigit(text[0]) {
		return 0, false
	}
	switch strings.ToLower(text) {
	case "infinity", "inf":
		return t.Infinity(), true
	case "-infinity", "-inf":
		return -t.Infinity(), true
	case "epoch":
		return 0, true
	}
	return 0, false
}

// PlainInstant is a quick way to read the usual "YYYY-MM-DD[ HH:MM:SS[.fraction]]". It reads nothing else, and ignores t's zone.
func (t Type) PlainInstant(text string) (int64, bool) {
	if len(text) < 10 || text[4] != '-' || text[7] != '-' {
		return 0, false
	}
	var greatest byte // of the digits
	two := func(at int) int64 {
		tens, ones := text[at]-'0', text[at+1]-'0'
		greatest = max(greatest, tens, ones)
		return int64(10*tens + ones)
	}
	days, ok := ValidDate(100*two(0)+two(2), two(5), two(8))
	nanos := int64(0)
	if len(text) > 10 {
		if len(text) < 19 || len(text) > 29 || text[10] != ' ' && text[10] != 'T' || text[13] != ':' || text[16] != ':' || len(text) > 19 && text[19] != '.' {
			return 0, false
		}
		hour, minute, second := two(11), two(14), two(17)
		for i := 20; i < len(text); i++ {
			nanos, greatest = 10*nanos+int64(text[i]-'0'), max(greatest, text[i]-'0')
		}
		nanos = nanos*int64(Pow10(29-len(text)).Lo) + (hour*3600+minute*60+second)*1e9
		ok = ok && hour < 24 && minute < 60 && second < 60
	}
	switch ok = ok && greatest <= 9; t.ID {
	case DateID:
		return days, ok
	case TimestampNSID:
		v, fits := t.Instant(days, nanos)
		return v, ok && fits
	}
	return days*MicrosPerDay + nanos/1000, ok
}

func (t Type) parseInstant(text string) (int64, bool) {
	if v, plain := t.PlainInstant(text); plain {
		return t.fromClocksOf(t.Zone(), v)
	}
	if v, named := t.namedInstant(text); named {
		return v, true
	}
	s := scanner{rest: text}
	days, ticks, zone := s.date(), int64(0), t.Zone()
	if s.accept("T") || s.accept(" ") {
		s.skipSpaces()
		perSecond := t.TicksPerDay() / secondsPerDay // zero for a date, which drops the time
		ticks = s.timeOfDay(perSecond)
		var offset int64
		if zone, offset = s.zone(zone); t.ID == TimestampTZID {
			ticks -= offset * perSecond
		}
	}
	v, fits := t.Instant(days, ticks)
	if !fits || !s.done() {
		return 0, false
	}
	return t.fromClocksOf(zone, v)
}

// GivesZone reports whether the text of a timestamp ends with an offset or the name of a zone.
func GivesZone(text string) bool {
	s := scanner{rest: strings.TrimSpace(text)}
	s.date()
	s.accept("T")
	s.skipSpaces()
	s.timeOfDay(MicrosPerSecond)
	return !s.failed && s.rest != ""
}

// fromClocksOf returns the value of t for what a zone's clocks show. All types but TIMESTAMPTZ keep just that.
func (t Type) fromClocksOf(zone *Zone, v int64) (int64, bool) {
	if zone == nil || t.ID != TimestampTZID {
		return v, true
	}
	return zone.ToUTC(v)
}

// parseTime reads a time of day, alone or as part of a timestamp.
func parseTime(text string) (int64, bool) {
	s := scanner{rest: text}
	micros := s.timeOfDay(MicrosPerSecond)
	if s.zone(nil); s.done() {
		return micros, true
	}
	micros, ok := Timestamp.parseInstant(text)
	_, clock := FloorDiv(micros, MicrosPerDay)
	return clock, ok && Timestamp.IsFinite(micros)
}

// DurationUnit returns the length of a unit of time, by any of its names.
func DurationUnit(name string) (Duration, bool) {
	switch strings.ToLower(name) {
	case "millennium", "millennia", "millenniums":
		return Duration{Months: 12000}, true
	case "century", "centuries":
		return Duration{Months: 1200}, true
	case "decade", "decades":
		return Duration{Months: 120}, true
	case "year", "years", "yr", "yrs", "y":
		return Duration{Months: 12}, true
	case "quarter", "quarters":
		return Duration{Months: 3}, true
	case "month", "months", "mon", "mons":
		return Duration{Months: 1}, true
	case "week", "weeks", "w":
		return Duration{Days: 7}, true
	case "day", "days", "d":
		return Duration{Days: 1}, true
	case "hour", "hours", "hr", "hrs", "h":
		return Duration{Micros: MicrosPerHour}, true
	case "minute", "minutes", "min", "mins", "m":
		return Duration{Micros: MicrosPerMinute}, true
	case "second", "seconds", "sec", "secs", "s":
		return Duration{Micros: MicrosPerSecond}, true
	case "millisecond", "milliseconds", "msec", "msecs", "ms":
		return Duration{Micros: 1000}, true
	case "microsecond", "microseconds", "usec", "usecs", "us":
		return Duration{Micros: 1}, true
	}
	return Duration{}, false
}

func parseDuration(text string) (total Duration, ok bool) {
	s := scanner{rest: strings.TrimPrefix(text, "@"), failed: text == ""}
	for s.skipSpaces(); s.rest != "" && !s.failed; s.skipSpaces() {
		if s.accept("ago") {
			return Duration{-total.Months, -total.Days, -total.Micros}, s.done()
		}
		part := s.durationPart(total == Duration{})
		total = Duration{total.Months + part.Months, total.Days + part.Days, total.Micros + part.Micros}
		_, fits := total.Pack()
		s.require(fits)
	}
	return total, s.done()
}

// durationPart reads "1.5 days" or "04:05:06". A number that stands alone counts seconds.
func (s *scanner) durationPart(first bool) Duration {
	sign := s.sign()
	amount, err := strconv.ParseFloat(s.take(func(c byte) bool { return isDigit(c) || c == '.' }, 30), 64)
	s.require(err == nil)
	if strings.HasPrefix(s.rest, ":") {
		s.require(amount < 1e9)
		return Duration{Micros: sign * s.clock(int64(amount), MicrosPerSecond)}
	}
	s.skipSpaces()
	name := s.take(func(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }, 30)
	if name == "" && first && s.rest == "" {
		name = "seconds"
	}
	unit, known := DurationUnit(name)
	part, fits := unit.Scale(float64(sign) * amount)
	s.require(known && fits)
	if unit.Months >= 12 {
		part = Duration{Months: part.Months}
	}
	return part
}
