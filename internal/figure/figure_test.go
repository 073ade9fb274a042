package figure

import (
	"slices"
	"testing"
)

func TestFiguresAtTheEdgesOfTheirUnits(t *testing.T) {
	got := []string{
		Percent(0), Percent(1e-9), Percent(0.0049), Percent(0.0096), Percent(0.999), Percent(1),
		Duration(0), Duration(0.00123), Duration(0.9996), Duration(119), Duration(150),
		Count(999_999), Count(1_234_567), Count(999_999_999), Plural(1, "row"), Plural(0, "row"),
	}
	want := []string{
		"0%", "<0.1%", "0.5%", "1%", ">99%", "100%",
		"0 ms", "1.23 ms", "1 s", "119 s", "2.5 min",
		"999,999", "1.23M", "1B", "1 row", "0 rows",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
