// Package figure spells measurements for people, to about three digits.
package figure

import (
	"fmt"
	"strconv"

	"github.com/dustin/go-humanize"
)

// Ratio returns part / whole, or zero if there is no whole.
func Ratio[T int | int64 | float64](part, whole T) float64 {
	if whole <= 0 {
		return 0
	}
	return float64(part) / float64(whole)
}

// Percent spells a share of 1. One that is neither none nor all never reads as either.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share > 0 && share < 0.0095:
		return fmt.Sprintf("%.1f%%", 100*share)
	case share >= 0.995 && share < 1-1e-9:
		return ">99%"
	}
	return fmt.Sprintf("%.0f%%", 100*share)
}

// Duration spells seconds in the unit that suits them.
func Duration(seconds float64) string {
	switch {
	case seconds >= 120:
		return Rounded(seconds/60) + " min"
	case seconds >= 0.9995:
		return Rounded(seconds) + " s"
	}
	return humanize.FtoaWithDigits(round(1000*seconds), 2) + " ms"
}

// Count is exact below a million.
func Count(n int64) string {
	switch {
	case n < 1e6:
		return humanize.Comma(n)
	case n < 999_500_000:
		return Rounded(float64(n)/1e6) + "M"
	}
	return Rounded(float64(n)/1e9) + "B"
}

// Plural counts a noun whose plural ends in s.
func Plural[T int | int64](n T, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(int64(n)) + " " + noun
}

// Size spells bytes.
func Size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// Rounded spells the first three digits of x.
func Rounded(x float64) string { return humanize.Commaf(round(x)) }

func round(x float64) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', 3, 64), 64)
	return rounded
}
