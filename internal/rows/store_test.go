package rows

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func TestAStoreOwnsWhatItIsGiven(t *testing.T) {
	schema := arrowtest.Schema(arrow.BinaryTypes.String, arrow.PrimitiveTypes.Int64, arrow.PrimitiveTypes.Float64, types.HugeInt.Arrow())
	pool := memory.NewPool(1 << 30)
	defer func() { _ = pool.Close() }()
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		s := NewStore(pool.NewAccount(), []types.Kind{types.StringKind, types.IntKind, types.FloatKind, types.WideKind})
		var want []string
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, 600), 1, 6).Draw(t, "rows") {
			if rng.IntN(4) == 0 {
				s.Clear()
				want = nil
			}
			rec, batch := arrowtest.Record(rng, schema, n), vector.NewBatch(schema.NumFields())
			for i, v := range batch.Columns {
				v.FromArrow(rec.Column(i), 0, n)
			}
			share, all := arrowtest.Pick(rng, 0.3, 1), arrowtest.Rows(rec)
			picked := slices.DeleteFunc(slices.Clone(vector.AllRows(n)), func(int32) bool { return rng.Float64() >= share })
			for _, row := range picked {
				want = append(want, all[row])
			}
			if err := s.Append(batch.Columns, picked); err != nil {
				t.Fatal(err)
			}
			clear(rec.Column(0).Data().Buffers()[2].Bytes())
		}
		got, err := s.ToRecord(schema, arrowmemory.DefaultAllocator)
		if err != nil {
			t.Fatal(err)
		}
		if diff := arrowtest.Diff(arrowtest.Rows(got), want); diff != "" {
			t.Error(diff)
		}
		if want := int64(48*s.Rows + s.Columns[0].TextBytes()); s.Bytes() != want {
			t.Errorf("%d bytes, want %d", s.Bytes(), want)
		}
		if s.Free(); pool.UsedBytes() != 0 || s.Rows != 0 {
			t.Errorf("%d bytes and %d rows are left", pool.UsedBytes(), s.Rows)
		}
	})
}
