package eval

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestSelectBetweenEqualsItsPortableTwin(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Int64(), 0, 100).Draw(t, "values")
		least, width := rapid.Int64().Draw(t, "least"), rapid.Uint64().Draw(t, "width")
		got, want := make([]int32, len(values)), make([]int32, len(values))
		got, want = got[:selectBetween(got, values, least, width)], want[:selectBetweenPortable(want, values, 0, least, width)]
		if !slices.Equal(got, want) {
			t.Fatalf("selected %v, want %v", got, want)
		}
	})
}
