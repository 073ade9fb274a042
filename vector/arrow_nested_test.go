package vector_test

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func TestNestedValuesComeBackFromArrow(t *testing.T) {
	point := types.Struct(types.Field{Name: "x", Type: types.Double}, types.Field{Name: "tags", Type: types.List(types.Varchar)})
	for _, c := range []struct {
		typ        types.Type
		json, last string
	}{
		{types.List(types.Integer), `[[7], [], null, [1, null, -3]]`, "[1, NULL, -3]"},
		{types.List(point), `[[], [null], [{"x": -0.5, "tags": ["a,\u0000", null, ""]}]]`, "[{'x': -0.5, 'tags': ['a,\x00', NULL, '']}]"},
		{point, `[{"x": 1}, null, {"tags": []}]`, "{'x': NULL, 'tags': []}"},
		{types.Map(types.Varchar, types.Decimal(20, 1)), `[[], null, [{"key": "k", "value": "1.5"}]]`, "{k=1.5}"},
		{types.List(types.UUID), `[[], [null, "f0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"]]`, "[NULL, f0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11]"},
	} {
		mem := memory.NewCheckedAllocator(memory.DefaultAllocator)
		arr, _, err := array.FromJSON(memory.DefaultAllocator, c.typ.Arrow(), strings.NewReader(c.json))
		if err != nil {
			t.Fatal(err)
		}
		b := vector.NewBatch(1)
		b.Rows = arr.Len() - 1
		b.Columns[0].FromArrow(arr, 1, arr.Len())
		if got := c.typ.Format(b.Columns[0].Value(b.Rows - 1)); got != c.last {
			t.Errorf("the last %s is %q, want %q", c.typ, got, c.last)
		}
		rec, err := b.ToRecord(arrow.NewSchema([]arrow.Field{{Type: c.typ.Arrow(), Nullable: true}}, nil), mem)
		if err != nil {
			t.Fatal(err)
		}
		if want := array.NewSlice(arr, 1, int64(arr.Len())); !array.Equal(rec.Column(0), want) {
			t.Errorf("%s came back as %s", want, rec.Column(0))
		}
		rec.Release()
		mem.AssertSize(t, 0)
	}
}
