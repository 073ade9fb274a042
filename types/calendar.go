package types

import (
	"math"
	"time"
)

// Units of time.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerMinute = 60 * MicrosPerSecond
	MicrosPerHour   = 60 * MicrosPerMinute
	MicrosPerDay    = 24 * MicrosPerHour
	// DaysPerMonth is the length of a month when intervals are compared or divided.
	DaysPerMonth = 30

	secondsPerDay = 86400
)

// Infinity returns the stored value of 'infinity' for a date or timestamp type.
// Its negation is '-infinity'.
func (t Type) Infinity() int64 {
	if t == Date {
		return math.MaxInt32
	}
	return math.MaxInt64
}

// IsFinite reports whether v, a date or timestamp, lies between the two infinities.
func (t Type) IsFinite(v int64) bool { return -t.Infinity() < v && v < t.Infinity() }

// TicksPerDay returns how many of a date or timestamp type's units make a day.
func (t Type) TicksPerDay() int64 {
	switch t {
	case Date:
		return 1
	case TimestampNS:
		return MicrosPerDay * 1000
	}
	return MicrosPerDay
}

// FloorDiv returns a/b rounded down, and the remainder. b is positive.
func FloorDiv(a, b int64) (quo, rem int64) {
	quo, rem = a/b, a%b
	if rem < 0 {
		return quo - 1, rem + b
	}
	return quo, rem
}

// Midnight returns the start of a day, counted from 1970, in UTC.
func Midnight(days int64) time.Time { return time.Unix(days*secondsPerDay, 0).UTC() }

// Days returns a date as days since 1970. Months and days out of range carry over.
func Days(year int, month time.Month, day int) int64 {
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
}

// Instant returns the value of a date or timestamp type that lies ticks after the start of a day,
// and whether the type reaches that far.
func (t Type) Instant(days, ticks int64) (int64, bool) {
	sum, _ := Mul64(days, t.TicksPerDay()).Add(Wide(ticks))
	v, fits := sum.Int64()
	return v, fits && t.IsFinite(v)
}

// A Duration is an INTERVAL. Months and days vary in length, so they are kept apart.
type Duration struct {
	Months, Days, Micros int64
}

// Pack returns d laid out as Arrow's month-day-nanosecond interval, and whether it fits.
func (d Duration) Pack() (Int128, bool) {
	nanos, fits := Mul64(d.Micros, 1000).Int64()
	packed := Int128{Lo: uint64(uint32(d.Months)) | uint64(d.Days)<<32, Hi: nanos}
	return packed, fits && d.Months == int64(int32(d.Months)) && d.Days == int64(int32(d.Days))
}

// Unpack is the inverse of Pack.
func Unpack(v Int128) Duration {
	return Duration{Months: int64(int32(v.Lo)), Days: int64(v.Lo) >> 32, Micros: v.Hi / 1000}
}

// Length returns d in microseconds, which is how intervals compare.
func (d Duration) Length() Int128 {
	length, _ := Mul64(d.Months*DaysPerMonth+d.Days, MicrosPerDay).Add(Wide(d.Micros))
	return length
}

// Scale multiplies d by factor, carrying fractions of months into days and of days into time.
func (d Duration) Scale(factor float64) (Duration, bool) {
	toMillionths := func(f float64) float64 { return math.Round(f*1e6) / 1e6 }
	months, monthPart := math.Modf(float64(d.Months) * factor)
	days, dayPart := math.Modf(float64(d.Days) * factor)
	carriedDays, carriedPart := math.Modf(toMillionths(monthPart * DaysPerMonth))
	wholeDays, seconds := math.Modf(dayPart + carriedPart)
	days += carriedDays + wholeDays
	micros := math.RoundToEven(float64(d.Micros)*factor + toMillionths(seconds*secondsPerDay)*MicrosPerSecond)
	fits := math.Abs(months) < 1<<31 && math.Abs(days) < 1<<31 && math.Abs(micros) < 1<<62
	return Duration{int64(months), int64(days), int64(micros)}, fits
}

// AddTo returns the timestamp d after micros, and whether it is in range.
// A day that the new month lacks becomes that month's last.
func (d Duration) AddTo(micros int64) (int64, bool) {
	if !Timestamp.IsFinite(micros) {
		return micros, true
	}
	days, clock := FloorDiv(micros, MicrosPerDay)
	if d.Months != 0 {
		year, month, day := Midnight(days).Date()
		month += time.Month(d.Months)
		days = min(Days(year, month, day), Days(year, month+1, 0))
	}
	return Timestamp.Instant(days+d.Days, clock+d.Micros)
}
