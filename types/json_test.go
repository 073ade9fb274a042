package types

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// A file may say that a column is JSON when it is not, so the walkers meet any text.
func TestJSONAgreesWithTheStandardLibrary(t *testing.T) {
	tokens := rapid.SampledFrom([]string{"[", "]", "{", "}", ",", ":", " ", `"a":`, `"\"]"`, `"`, `\`, "1", "-", "2.50", "e3", "null", "[]", `{"long enough":1}`})
	rapid.Check(t, func(t *rapid.T) {
		text := "[" + strings.Join(rapid.SliceOfN(tokens, 0, 5).Draw(t, "tokens"), "") + rapid.SampledFrom([]string{"]", ""}).Draw(t, "end")
		compact, members := JSON.AppendJSON(nil, Value{Str: text}), 0
		for range JSONMembers(text) {
			members++
		}
		var got, want []any
		if json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		if err := json.Unmarshal(compact, &got); err != nil || !reflect.DeepEqual(got, want) || members != len(want) || !IsJSON(text) {
			t.Fatalf("%s became %s (%v), with %d members", text, compact, err, members)
		}
	})
}

func TestJSONHasADepthLimit(t *testing.T) {
	for depth, want := range map[int]bool{MaxJSONDepth: true, MaxJSONDepth + 1: false} {
		if got := IsJSON(strings.Repeat("[", depth) + strings.Repeat("]", depth)); got != want {
			t.Errorf("%d deep is JSON: %t, want %t", depth, got, want)
		}
	}
}
