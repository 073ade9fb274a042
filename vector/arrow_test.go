package vector

import (
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/types"
)

func TestArrowRoundTrip(t *testing.T) {
	schema := arrowtest.Schema(arrowtest.Types...)
	b, gathered := NewBatch(schema.NumFields()), NewBatch(schema.NumFields())
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		from := rapid.IntRange(0, 9).Draw(t, "from")
		b.Rows = rapid.IntRange(0, 600).Draw(t, "rows")
		rec := arrowtest.Record(rng, schema, from+b.Rows+1)
		for i, v := range b.Columns {
			v.FromArrow(rec.Column(i), from, from+b.Rows)
			bare := *v
			bare.Nulls = nil
			for row := range b.Rows {
				if v.IsNull(row) && bare.Value(row) != (types.Value{}) {
					t.Fatalf("%s holds %v under a NULL", schema.Field(i).Type, bare.Value(row))
				}
			}
		}
		want := arrowtest.Rows(rec)[from:][:b.Rows]
		checkRecord(t, b, schema, want)

		rows, picked := make([]int32, b.Rows/2), make([]string, b.Rows/2)
		for i := range rows {
			rows[i] = rng.Int32N(int32(b.Rows))
			picked[i] = want[rows[i]]
		}
		gathered.Gather(b, rows)
		checkRecord(t, gathered, schema, picked)
	})
}

func checkRecord(t *rapid.T, b *Batch, schema *arrow.Schema, want []string) {
	mem := arrowmemory.NewCheckedAllocator(arrowmemory.DefaultAllocator)
	rec, err := b.ToRecord(schema, mem)
	if err != nil {
		t.Fatal(err)
	}
	if diff := arrowtest.Diff(arrowtest.Rows(rec), want); diff != "" {
		t.Error(diff)
	}
	if rec.Release(); mem.CurrentAlloc() != 0 {
		t.Errorf("a released record keeps %d bytes", mem.CurrentAlloc())
	}
}

// A round trip would not notice a sign that is wrong in both directions.
func TestFromArrowKeepsSigns(t *testing.T) {
	for typ, text := range map[types.Type]string{
		types.TinyInt: "-128", types.SmallInt: "-32768", types.Integer: "-2147483648", types.Float: "-1.5",
		types.UTinyInt: "255", types.USmallInt: "65535", types.UInteger: "4294967295", types.UBigInt: "18446744073709551615",
		types.Decimal(18, 2): "-1.25", types.Decimal(19, 2): "-1.25", types.Date: "1969-12-31",
	} {
		b := array.NewBuilder(arrowmemory.DefaultAllocator, typ.Arrow())
		if err := b.AppendValueFromString(text); err != nil {
			t.Fatal(err)
		}
		var v Vector
		if v.FromArrow(b.NewArray(), 0, 1); v.Kind != typ.Kind() || typ.Format(v.Value(0)) != text {
			t.Errorf("%s %s became %+v", typ, text, v.Value(0))
		}
	}
}
