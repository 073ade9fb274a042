package function

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func TestSieveLosesNoRow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		part := rapid.StringOfN(rapid.RuneFrom([]rune("abé")), 1, 70, -1).Draw(t, "part")
		// The texts are cut from one that spans pages, so that the part also lies just outside them.
		all := strings.Repeat(part+strings.Repeat(".", rapid.IntRange(0, 200).Draw(t, "gap")), 10_000)
		length := rapid.IntRange(0, 200).Draw(t, "length")
		texts := make([]string, vector.MaxRows)
		for i := range texts {
			texts[i] = all[3*i:][:length+i%3]
		}
		var in, out vector.Vector
		in.SetStrings(texts)
		out.Reset(types.IntKind, len(texts))
		if err := sieved(part, func(s string) int64 { return position(s, part) })(&out, []*vector.Vector{&in}); err != nil {
			t.Fatal(err)
		}
		for i, s := range texts {
			if want := position(s, part); out.Ints[i] != want {
				t.Fatalf("%q is at %d in %q, want %d", part, out.Ints[i], s, want)
			}
		}
	})
}
