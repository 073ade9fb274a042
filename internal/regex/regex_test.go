package regex

import (
	"reflect"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func patterns(depth int) *rapid.Generator[string] {
	atoms := rapid.SampledFrom([]string{"", "a", "b", "ab", "é", ".", "(?s:.)", "[^a]", `\w`, "(?i:É)", "^", "$", "(?m:^)", "(?m:$)", `\b`, `\B`})
	return rapid.Custom(func(t *rapid.T) string {
		if depth == 0 {
			return atoms.Draw(t, "atom")
		}
		form := rapid.SampledFrom([]string{"X", "XY", "XY", "(?:X|Y)", "(X)", "(?:X)*", "(X)+", "(?:X)*?", "(X)?", "(?:X){1,2}"}).Draw(t, "form")
		return strings.NewReplacer("X", patterns(depth-1).Draw(t, "x"), "Y", patterns(depth-1).Draw(t, "y")).Replace(form)
	})
}

func agree(t rapid.TB, pattern string, texts ...string) {
	t.Helper()
	standard := regexp.MustCompile(pattern)
	re, err := Compile(pattern, syntax.Perl, false)
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range texts {
		var all [][]int
		for match := range re.All(s) {
			all = append(all, slices.Clone(match))
		}
		if want := standard.FindAllStringSubmatchIndex(s, -1); !reflect.DeepEqual(all, want) || re.Matches(s) != (want != nil) {
			t.Fatalf("%q in %.40q: matches is %v, and the matches are %v, want %v", pattern, s, re.Matches(s), all, want)
		}
	}
}

func TestAgreesWithStandardLibrary(t *testing.T) {
	texts := rapid.SliceOfN(rapid.StringOfN(rapid.RuneFrom([]rune("aab é\n")), 0, 8, -1), 10, 10)
	rapid.Check(t, func(t *rapid.T) { agree(t, patterns(3).Draw(t, "pattern"), texts.Draw(t, "texts")...) })
}

func TestLongTexts(t *testing.T) {
	long := strings.Repeat("a", maxTries/4)
	agree(t, `\b(a|b|aa)*(a+)+(c)?é`, long+"é "+long+"cé a", long)

	// Counting in binary reaches more states than a DFA keeps.
	var text []byte
	for i := range 2000 {
		for bit := range 12 {
			text = append(text, "ab"[i>>bit&1])
		}
	}
	agree(t, `a[ab]{11}[cd]`, string(text), string(text)+"abbbbbbbbbbbc")
}
