package csvfile

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestIndexEqualsItsPortableTwin(t *testing.T) {
	cells := rapid.SampledFrom([]string{",", ",", "\n", "\r\n", "abc,", "é,", `"",`, `"a,""b` + "\n\"\n", `"` + strings.Repeat(",", 70) + `",`})
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(strings.Join(rapid.SliceOfN(cells, 0, 300).Draw(t, "cells"), "") + strings.Repeat(",", chunkBytes))
		text = text[:len(text)/chunkBytes*chunkBytes]
		if rapid.Bool().Draw(t, "stray") {
			text[rapid.IntRange(0, len(text)-1).Draw(t, "at")] = rapid.SampledFrom([]byte(`"x`)).Draw(t, "byte")
		}
		var found [2][]uint32
		for i, twin := range []func([]byte, byte, byte, uint32, []uint32, []uint32) (int, int){index, indexPortable} {
			marks, lines := make([]uint32, len(text)+indexSlack), make([]uint32, len(text)+indexSlack)
			markCount, lineCount := twin(text, ',', '"', 7, marks, lines)
			found[i] = slices.Concat(marks[:markCount], []uint32{0}, lines[:lineCount])
		}
		if !slices.Equal(found[0], found[1]) {
			t.Fatalf("%q:\n got %v\nwant %v", text, found[0], found[1])
		}
	})
}
