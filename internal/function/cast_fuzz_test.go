package function

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// FuzzCastFromText checks that a cast's quick path agrees with its general one, and that a scalar reads back from its spelling.
func FuzzCastFromText(f *testing.F) {
	pair := types.Struct(types.Field{Name: "a", Type: types.Integer}, types.Field{Name: "b", Type: types.List(types.Varchar)})
	targets := []types.Type{
		types.Boolean, types.TinyInt, types.Integer, types.BigInt, types.HugeInt, types.UInteger, types.UBigInt, types.Float, types.Double,
		types.Decimal(3, 3), types.Decimal(18, 4), types.Decimal(38, 0), types.Decimal(38, 38), types.Blob, types.UUID, types.JSON,
		types.Date, types.Time, types.Timestamp, types.TimestampTZ, types.TimestampNS, types.Interval,
		types.List(types.Double), types.List(types.List(types.Date)), pair, types.List(pair), types.Map(types.Varchar, types.Integer),
	}
	for seed := range strings.SplitSeq(`true|-128|1_000.5e-2|0x7F|-0.0|.005|170141183460469231731687303715884105727|-inf|nan|\xFFa|2024-02-29|`+
		`0044-03-15 (BC)|294247-01-10 04:00:54.775806|2024-02-29T23:59:60.123456789+05:30|2024-03-10 02:30:00 America/New_York|epoch|24:00:00|`+
		`1 year -2 mons 3.5 days 04:05:06 ago|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|[1.5, NULL, '2']|[['2024-01-01'], []]|{'a': 1, 'b': [x, "y\"z"]}|`+
		`[(1, [a])]|{k=1, 'l m'=NULL}|{"a": 1e2, "b": ["\u00e9", null]}|"12"`, "|") {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			t.Skip()
		}
		sources := []types.Type{types.Varchar}
		if types.IsJSON(text) {
			sources = append(sources, types.JSON)
		}
		for _, to := range targets {
			for _, from := range sources {
				got := tryCast(t, from, to, text)
				spelled := to.Format(got)
				if to.IsNested() || from == to {
					continue
				}
				if want, ok := converter(from, to)(types.Value{Str: text}); !ok && !got.Null || ok && spelled != to.Format(want) {
					t.Errorf("%s %q as %s is %s, but the general conversion gives %s (%t)", from, text, to, spelled, to.Format(want), ok)
				}
				if again := to.Format(tryCast(t, types.Varchar, to, spelled)); !got.Null && again != spelled {
					t.Errorf("%s %q as %s is %s, which reads back as %s", from, text, to, spelled, again)
				}
			}
		}
	})
}

func tryCast(t *testing.T, from, to types.Type, text string) types.Value {
	var in, out vector.Vector
	in.SetStrings([]string{text})
	out.Reset(to.Kind(), 1)
	cast := &plan.Expr{Op: plan.TryCast, Type: to, Args: []*plan.Expr{plan.Const(from, types.Value{Str: text})}}
	if err := castKernel(cast, memory.Heap{})(&out, []*vector.Vector{&in}); err != nil {
		t.Fatalf("TRY_CAST of %s %q to %s: %v", from, text, to, err)
	}
	return out.Value(0)
}
