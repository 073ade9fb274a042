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
	if t.ID == DateID {
		return math.MaxInt32
	}
	return math.MaxInt64
}

// IsFinite reports whether v, a date or timestamp, lies between the two infinities.
func (t Type) IsFinite(v int64) bool { return -t.Infinity() < v && v < t.Infinity() }

// TicksPerDay returns how many of a date or timestamp type's units make a day.
func (t Type) TicksPerDay() int64 {
	switch t.ID {
	case DateID:
		return 1
	case TimestampNSID:
		return MicrosPerDay * 1000
	}
	return MicrosPerDay
}

// FloorDiv returns a/b rounded down, and the remainder. b is positive.
func FloorDiv(a, b int64) (quo, rem int64) {
	quo, rem = a/b, a%b
	return quo + rem>>63, rem + rem>>63&b
}

// The calendar repeats every era of 400 years. Counted from 1 March, a year has its leap day last.
// Starting many eras back keeps every number positive, and unsigned division is quick.
const (
	daysPerEra  = 146_097
	erasBack    = 1 << 20
	daysTo1970  = erasBack*daysPerEra + 719_468
	yearsToZero = erasBack * 400
)

// Civil returns the date that lies so many days after the start of 1970. The year 0 is 1 BC.
// The method is Neri and Schneider's.
func Civil(days int64) (year, month, day int64) {
	quarters := 4*uint64(days+daysTo1970) + 3
	century, inCentury := quarters/daysPerEra, quarters%daysPerEra|3
	yearAndRest := 2_939_745 * inCentury
	dayOfYear := uint32(yearAndRest) / (2_939_745 * 4)
	monthAndDay := 2141*dayOfYear + 197_913
	nextYear := int64(305-int32(dayOfYear)) >> 63 // -1 in January and February
	return int64(100*century+yearAndRest>>32) - yearsToZero - nextYear, int64(monthAndDay>>16) + 12*nextYear, int64(monthAndDay&0xFFFF/2141) + 1
}

// Days returns a date as days since 1970. Months and days out of range carry over.
func Days(year int, month time.Month, day int) int64 {
	return MonthStart(int64(year)*12+int64(month)-1) + int64(day) - 1
}

// MonthStart returns the first day of a month, which is counted from January of the year 0.
func MonthStart(months int64) int64 {
	fromMarch := uint64(months - 2 + 12*yearsToZero)
	year, month := fromMarch/12, fromMarch%12
	return int64(1461*year/4-year/100+year/400+(153*month+2)/5) - daysTo1970
}

// MonthOf returns the month that a day is in, counted from January of the year 0, and its day of that month.
func MonthOf(days int64) (months, day int64) {
	year, month, day := Civil(days)
	return year*12 + month - 1, day
}

// Weekday returns 0 for a Monday, up to 6 for a Sunday.
func Weekday(days int64) int64 { return int64(uint64(days+erasBack*daysPerEra+3) % 7) }

// DayOfYear counts from 1.
func DayOfYear(days int64) int64 {
	year, _, _ := Civil(days)
	return days - MonthStart(year*12) + 1
}

// ISOWeek returns a day's year and week in ISO 8601, where a week belongs to the year of its Thursday.
func ISOWeek(days int64) (year, week int64) {
	thursday := days - Weekday(days) + 3
	year, _, _ = Civil(thursday)
	return year, (thursday-MonthStart(year*12))/7 + 1
}

// ISOYearStart returns the Monday of an ISO year's first week.
func ISOYearStart(year int64) int64 {
	fourth := MonthStart(year*12) + 3
	return fourth - Weekday(fourth)
}

// ValidDate returns a date as days since 1970, and whether there is such a date.
func ValidDate(year, month, day int64) (int64, bool) {
	if max(year, -year) > yearsToZero/2 || year == math.MinInt64 || month < 1 || month > 12 || day < 1 || day > 31 {
		return 0, false
	}
	days := MonthStart(year*12+month-1) + day - 1
	return days, Date.IsFinite(days) && (day <= 28 || days < MonthStart(year*12+month))
}

// Instant returns the value of a date or timestamp type that lies ticks after the start of a day,
// and whether the type reaches that far.
func (t Type) Instant(days, ticks int64) (int64, bool) {
	const safeDays, safeTicks = 1 << 15, 1 << 61
	if uint64(days+safeDays) < 2*safeDays && uint64(ticks+safeTicks) < 2*safeTicks {
		v := days*t.TicksPerDay() + ticks
		return v, t.IsFinite(v)
	}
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
		months, day := MonthOf(days)
		if days = MonthStart(months+d.Months) + day - 1; day > 28 {
			days = min(days, MonthStart(months+d.Months+1)-1)
		}
	}
	return Timestamp.Instant(days+d.Days, clock+d.Micros)
}
