package arrowio

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func TestJSONLayouts(t *testing.T) {
	var cases []textCase
	for name, text := range map[string]string{
		"lines":          `{"a":1,"b":"é\n"}` + "\n" + `{"a":2,"b":"😀"}` + "\n",
		"untidy lines":   "\uFEFF\r\n" + ` { "\u0061": 1 , "b" : "\u00e9\n" } ` + "\r\n\r\n" + `{"a":2,"b":"\ud83d\ude00",}`,
		"no line ends":   `{"a":1,"b":"é\n"}{"a":2,"b":"😀"}`,
		"array":          `[{"a":1,"b":"é\n"},{"a":2,"b":"😀"}]`,
		"array in lines": "[\n" + `{"a":1,"b":"é\n"},` + "\n" + `{"a":2,"b":"😀"},` + "\n]\n",
		"indented":       "[\n {\n  \"a\": 1,\n  \"b\": \"é\\n\"\n },\n {\n  \"a\": 2,\n  \"b\": \"😀\"\n }\n]",
		"two files":      `[{"a":1,"b":"é\n"}]` + "\f[]\f\f" + `{"b":"😀","a":2}`,
	} {
		cases = append(cases, textCase{name: name, text: text, want: "a BIGINT|b VARCHAR / 1|é\n / 2|😀"})
	}
	checkTextCases(t, plan.JSON, cases)
}

func TestJSONLosesNothing(t *testing.T) {
	var keys, entries []string
	for i := range 1100 {
		keys, entries = append(keys, fmt.Sprintf(`"k%d":%d`, i, i)), append(entries, fmt.Sprintf("k%d=%d", i, i))
	}
	manyKeys := func(n int) textCase {
		return textCase{
			name: fmt.Sprint(n, " keys"), text: `{"m":{` + strings.Join(keys[:n], ",") + `}} {"m":{"z":1}}`,
			want: "m MAP(VARCHAR, BIGINT) / {" + strings.Join(entries[:n], ", ") + "} / {z=1}",
		}
	}
	checkTextCases(t, plan.JSON, []textCase{
		manyKeys(300), manyKeys(1100),
		{name: "empty", want: "json JSON"},
		{name: "scalars", text: "[1, null, 2]", want: "json BIGINT / 1 / ∅ / 2"},
		{name: "lines of arrays", text: "[1,2]\n[]\n", want: "json BIGINT[] / [1, 2] / []"},
		{name: "late key", text: `{"a":1} null {"a":2,"A":true}`, want: "a BIGINT|A_1 BOOLEAN / 1|∅ / ∅|∅ / 2|true"},
		{
			name: "late values", text: `{"a":1,"b":1,"c":1,"d":"2024-01-01"} {"a":2.5,"b":18446744073709551616,"c":{"x": ["a b", ]},"d":""}`,
			want: `a DOUBLE|b HUGEINT|c JSON|d VARCHAR / 1.0|1|1|2024-01-01 / 2.5|18446744073709551616|{"x":["a b"]}|`,
		},
		{name: "long decimal", text: `{"a":9007199254740993} {"a":0.5}`, want: "a DECIMAL(38,1) / 9007199254740993.0 / 0.5"},
		{name: "not finite", text: `{"a":1} {"a":NaN} {"a":-Infinity} {"a":1e-2}`, want: "a DOUBLE / 1.0 / nan / -inf / 0.01"},
		{
			name: "strings", text: `{"a":"007","b":"true","c":"01/02/2024","d":"2024\/01\/02","e":"2024-01-01T10:00:00+02:00"}`,
			want: "a VARCHAR|b VARCHAR|c VARCHAR|d DATE|e TIMESTAMP WITH TIME ZONE / 007|true|01/02/2024|2024-01-02|2024-01-01 08:00:00+00",
		},
		{name: "unknown types", text: `{"a":null,"b":[],"c":{}}`, want: "a JSON|b JSON[]|c MAP(VARCHAR, JSON) / ∅|[]|{}"},
		{
			name: "nested", text: `{"s":{"x":1,"l":[{"p":"a\tb"},null]}} {"s":null} {"s":{"l":[{"q":1.5,"p":"c"}],"x":2}} {"s":{}}`,
			want: "s STRUCT(x BIGINT, l STRUCT(p VARCHAR, q DOUBLE)[]) / {'x': 1, 'l': [{'p': a\tb, 'q': NULL}, NULL]} / ∅ / " +
				"{'x': 2, 'l': [{'p': c, 'q': 1.5}]} / {'x': NULL, 'l': NULL}",
		},
	})
}

func TestJSONErrors(t *testing.T) {
	checkTextCases(t, plan.JSON, []textCase{
		{name: "syntax", text: "{\"a\":1}\n{\"a\":1 \"b\":2}\n", want: `error: f1: line 2: bad JSON at "\"b\":2}": a comma or } was expected`},
		{name: "comment", text: "// people\n{}", want: `error: f1: line 1: bad JSON at "// people": a value was expected; JSON has no comments`},
		{name: "cut line", text: "{\"a\":1}\n{\"a\":", want: "error: f1: line 2: the file ends in the middle of its JSON"},
		{name: "cut array", text: "[{\"a\":1},\n{\"a\":2}", want: "error: f1: line 2: the file ends in the middle of its JSON"},
		{name: "cut after a comma", text: `[{"a":1},`, want: "error: f1: line 1: the file ends in the middle of its JSON"},
		{name: "after the array", text: `[1] x`, want: `error: f1: line 1: bad JSON at "x": text follows the array`},
		{name: "open string", text: "{\"a\":\"x}\n{}", want: "error: f1: line 1: bad JSON at \"\": a string is not closed"},
		{name: "half a character", text: `{"a":"\ud83d"}`, want: `error: f1: line 1: bad JSON at "\\ud83d\"}": this is not a valid escape`},
		{name: "leading zero", text: `{"a":01}`, want: `error: f1: line 1: bad JSON at "01}": a number may not start with a zero`},
		{name: "repeated key", text: `{"a":{"b":1,"b":2}}`, want: `error: f1: line 1: bad JSON at "2}}": the key "b" appears twice`},
		{name: "depth", text: strings.Repeat("[", 100_000), want: "error: f1: line 1: bad JSON at \"" + strings.Repeat("[", 60) + "…\": values are nested over 200 deep"},
		{name: "unknown option", options: scalarOptions("delim", ";"), want: "error: read_json: the option delim is not supported"},
	})
}

func TestJSONOptions(t *testing.T) {
	columns := []types.Field{{Name: "a", Type: types.Integer}, {Name: "s", Type: types.Struct(types.Field{Name: "x", Type: types.List(types.Integer)})}}
	checkTextCases(t, plan.JSON, []textCase{
		{"format", "[1,2]\n", "json BIGINT[] / [1, 2]", scalarOptions("format", "newline_delimited")},
		{"not an array", "{}", "error: f1: line 1: format = 'array' needs an array", scalarOptions("format", "array")},
		{"records", `{"a":1}`, "json STRUCT(a BIGINT) / {'a': 1}", scalarOptions("records", "false")},
		{"not records", `{"a":1} 2`, "error: f1: records = true needs every record to be an object", scalarOptions("records", "true")},
		{"maximum_depth", `{"a":{"b":[1, 2]}}`, "a STRUCT(b JSON) / {'b': '[1,2]'}", scalarOptions("maximum_depth", "2")},
		{"map_inference_threshold", `{"a":{"b":1,"c":2}}`, "a MAP(VARCHAR, BIGINT) / {b=1, c=2}", scalarOptions("map_inference_threshold", "1")},
		{"columns", `{"z":[],"a":"7","s":{"y":0,"x":[1,"2"]}} {}`, "a INTEGER|s STRUCT(x INTEGER[]) / 7|{'x': [1, 2]} / ∅|∅", typesOption("columns", columns)},
		{"misfit", "{}\n" + `{"s":{"x":[1,"two"]}}`, `error: f1: line 2: column "s": "\"two\"" is not a value of type INTEGER`, typesOption("columns", columns)},
		{
			"ignore_errors", `{"a":1,"a":2,"s":3}` + "\n" + `{"a":` + "\n" + `{"a":"x","s":{"x":["y"]}}`,
			"a INTEGER|s STRUCT(x INTEGER[]) / 2|∅ / ∅|∅ / ∅|{'x': [NULL]}", typesOption("columns", columns, "ignore_errors", "true"),
		},
	})
}

// Inner objects and strings that look like records make a thread guess wrongly where its block's first record starts.
func TestJSONSurvivesAnyCut(t *testing.T) {
	type record struct {
		ID    int64    `json:"id"`
		Text  string   `json:"a_rather_long_key_of_over_thirty_two_bytes"`
		Inner []record `json:"inner,omitempty"`
	}
	pieces := rapid.SampledFrom([]string{"x", "é", `{"id":1}`, "\n", `\`, "\x00", "<", "},"})
	rapid.Check(t, func(rt *rapid.T) {
		records := make([]record, rapid.IntRange(1, 30).Draw(rt, "rows"))
		var want [][]string
		for i := range records {
			records[i] = record{rapid.Int64().Draw(rt, "id"), strings.Join(rapid.SliceOfN(pieces, 0, 4).Draw(rt, "text"), ""), make([]record, rapid.IntRange(0, 20).Draw(rt, "inner"))}
			want = append(want, []string{fmt.Sprint(records[i].ID), records[i].Text})
		}
		var text strings.Builder
		encoder := json.NewEncoder(&text)
		encoder.SetIndent("", rapid.SampledFrom([]string{"", " "}).Draw(rt, "indent"))
		values := []any{records}
		if rapid.Bool().Draw(rt, "apart") {
			values = nil
			for _, r := range records {
				values = append(values, r)
			}
		}
		for _, value := range values {
			if err := encoder.Encode(value); err != nil {
				rt.Fatal(err)
			}
		}
		got, err := textRead{format: plan.JSON, only: []int{0, 1}, partBytes: rapid.Int64Range(100, 3000).Draw(rt, "part"), batchRows: 7}.rows(t, text.String())
		if err != nil || !slices.EqualFunc(got[1:], want, slices.Equal) {
			rt.Fatalf("%s:\n got %q, %v\nwant %q", text.String(), got, err, want)
		}
	})
}
