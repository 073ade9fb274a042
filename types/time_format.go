package types

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// A TimeFormat is a compiled format of strftime and strptime. It is safe for concurrent use.
type TimeFormat struct {
	fields []timeField
	suffix string
}

// A timeField is a specifier and the text before it.
type timeField struct {
	prefix string
	code   byte
	digits int // of a number
	padded bool
}

// CompileTimeFormat compiles a format with DuckDB's specifiers.
func CompileTimeFormat(format string) (*TimeFormat, error) {
	f := &TimeFormat{}
	var literal strings.Builder
	for rest := strings.NewReplacer("%%", "%%", "%c", "%Y-%m-%d %H:%M:%S", "%x", "%Y-%m-%d", "%X", "%H:%M:%S", "%T", "%H:%M:%S", "%h", "%b").Replace(format); ; {
		text, after, found := strings.Cut(rest, "%")
		if literal.WriteString(text); !found {
			f.suffix = literal.String()
			return f, nil
		}
		after, bare := strings.CutPrefix(after, "-")
		allowed := "aAwudbBmyYGHIpMSfgnzZjUWV%"
		if bare {
			allowed = "dmyHIMSj"
		}
		if after == "" || !strings.Contains(allowed, after[:1]) {
			return nil, fmt.Errorf("the time format %.80q has an unknown specifier at %.2q", format, rest[len(text):])
		}
		if rest = after[1:]; after[0] == '%' {
			literal.WriteByte('%')
			continue
		}
		f.fields = append(f.fields, timeField{literal.String(), after[0], digitsOf(after[0]), !bare})
		literal.Reset()
	}
}

func digitsOf(code byte) int {
	switch code {
	case 'a', 'A', 'b', 'B', 'p', 'z', 'Z':
		return 0
	case 'w', 'u':
		return 1
	case 'j', 'g':
		return 3
	case 'Y', 'G':
		return 4
	case 'f':
		return 6
	case 'n':
		return 9
	}
	return 2
}

func (f *TimeFormat) has(codes string) bool {
	for _, field := range f.fields {
		if strings.IndexByte(codes, field.code) >= 0 {
			return true
		}
	}
	return false
}

// HasZone reports whether the format reads an offset or the name of a zone.
func (f *TimeFormat) HasZone() bool { return f.has("zZ") }

// Type returns the type of the timestamps that the format reads.
func (f *TimeFormat) Type() Type {
	switch {
	case f.HasZone():
		return TimestampTZ
	case f.has("n"):
		return TimestampNS
	}
	return Timestamp
}

// MaxBytes returns the most that Append writes for a type.
func (f *TimeFormat) MaxBytes(t Type) int {
	longest := max(len("September"), len(t.Zone().String()))
	n := len(f.suffix) + longest
	for _, field := range f.fields {
		n += len(field.prefix) + longest
	}
	return n
}

// DayName returns the English name of a day's weekday.
func DayName(days int64) string { return time.Weekday((Weekday(days) + 1) % 7).String() }

// Append appends v, a date or timestamp of type t.
func (f *TimeFormat) Append(dst []byte, t Type, v int64) []byte {
	if !t.IsFinite(v) {
		return t.Append(dst, Value{Int: v})
	}
	days, nanos, offset := v, int64(0), int64(0)
	switch t.ID {
	case TimestampNSID:
		days, nanos = FloorDiv(v, 1000*MicrosPerDay)
	case TimestampID:
		days, nanos = FloorDiv(v, MicrosPerDay)
		nanos *= 1000
	case TimestampTZID:
		days, nanos, offset = t.Zone().ClocksAt(v)
		nanos *= 1000
	}
	year, month, day := Civil(days)
	seconds, nanos := nanos/1e9, nanos%1e9
	for i := range f.fields {
		field := &f.fields[i]
		if len(field.prefix) == 1 {
			dst = append(dst, field.prefix[0])
		} else if field.prefix != "" {
			dst = append(dst, field.prefix...)
		}
		var n int64
		switch field.code {
		case 'Y':
			n = year
		case 'y':
			n = max(year, -year) % 100
		case 'm':
			n = month
		case 'd':
			n = day
		case 'H':
			n = seconds / 3600
		case 'I':
			n = (seconds/3600+11)%12 + 1
		case 'M':
			n = seconds / 60 % 60
		case 'S':
			n = seconds % 60
		case 'g':
			n = nanos / 1e6
		case 'f':
			n = nanos / 1e3
		case 'n':
			n = nanos
		case 'j':
			n = DayOfYear(days)
		case 'w':
			n = (Weekday(days) + 1) % 7
		case 'u':
			n = Weekday(days) + 1
		case 'U':
			n = (DayOfYear(days) + 6 - (Weekday(days)+1)%7) / 7
		case 'W':
			n = (DayOfYear(days) + 6 - Weekday(days)) / 7
		case 'G':
			n, _ = ISOWeek(days)
		case 'V':
			_, n = ISOWeek(days)
		case 'z':
			dst = appendOffset(dst, offset)
			continue
		default:
			dst = append(dst, wordFor(field.code, t, days, month, seconds)...)
			continue
		}
		dst = field.appendNumber(dst, n)
	}
	return append(dst, f.suffix...)
}

func (field *timeField) appendNumber(dst []byte, n int64) []byte {
	switch u := uint32(n); {
	case !field.padded || n < 0 || field.digits == 4 && n > 9999:
		return strconv.AppendInt(dst, n, 10)
	case field.digits == 2:
		return append(dst, '0'+byte(u/10), '0'+byte(u%10))
	case field.digits == 4:
		return append(dst, '0'+byte(u/1000), '0'+byte(u/100%10), '0'+byte(u/10%10), '0'+byte(u%10))
	}
	dst = append(dst, "000000000"[:field.digits]...)
	for i := len(dst) - 1; n > 0; i, n = i-1, n/10 {
		dst[i] += byte(n % 10)
	}
	return dst
}

func wordFor(code byte, t Type, days, month, seconds int64) string {
	switch code {
	case 'a':
		return DayName(days)[:3]
	case 'A':
		return DayName(days)
	case 'b':
		return time.Month(month).String()[:3]
	case 'B':
		return time.Month(month).String()
	case 'p':
		return [...]string{"AM", "PM"}[seconds/(secondsPerDay/2)]
	}
	if t.ID == TimestampTZID {
		return t.Zone().String()
	}
	return ""
}
