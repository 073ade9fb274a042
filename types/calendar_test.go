package types

import (
	"math"
	"testing"
	"time"
)

func TestCalendarAgreesWithTime(t *testing.T) {
	check := func(days int64) {
		want := time.Unix(days*secondsPerDay, 0).UTC()
		year, month, day := Civil(days)
		isoYear, week := ISOWeek(days)
		wantYear, wantWeek := want.ISOWeek()
		back, valid := ValidDate(year, month, day)
		if [...]int64{year, month, day, isoYear, week, DayOfYear(days), (Weekday(days) + 1) % 7, back} !=
			[...]int64{int64(want.Year()), int64(want.Month()), int64(want.Day()), int64(wantYear), int64(wantWeek), int64(want.YearDay()), int64(want.Weekday()), days} || !valid {
			t.Fatalf("day %d is %d-%d-%d, in week %d of %d; want %v", days, year, month, day, week, isoYear, want)
		}
	}
	for days := range int64(daysPerEra) {
		check(days - 800_000) // across the year 0
	}
	for days := int64(-math.MaxInt32 + 1); days < math.MaxInt32; days += 99_991 {
		check(days)
	}
}
