package arrowio

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func randomType(rng *rand.Rand, depth int) types.Type {
	switch kind := rng.IntN(3); {
	case depth == 0:
		return arrowtest.Pick(rng, types.BigInt, types.Varchar, types.Boolean, types.Double, types.Decimal(30, 2))
	case kind == 0:
		return types.Struct(types.Field{Name: "a", Type: randomType(rng, rng.IntN(depth))}, types.Field{Name: "b", Type: randomType(rng, depth-1)})
	case kind == 1:
		return types.Map(types.BigInt, randomType(rng, depth-1))
	}
	return types.List(randomType(rng, depth-1))
}

// randomValue now and then makes a list that spans pages, while the budget of elements lasts.
func randomValue(rng *rand.Rand, t types.Type, budget *int) types.Value {
	var items []byte
	switch {
	case rng.IntN(6) == 0:
		return types.Value{Null: true}
	case t == types.Varchar:
		return types.Value{Str: strings.Repeat("x\x00", rng.IntN(3)) + fmt.Sprint(rng.IntN(50))}
	case t == types.Double:
		return types.FloatValue(rng.NormFloat64())
	case t == types.Boolean:
		return types.BoolValue(rng.IntN(2) == 0)
	case !t.IsNested():
		return types.ExactValue(t, types.Wide(rng.Int64N(2000)-1000))
	case t.ID == types.StructID:
		for _, field := range t.Fields() {
			items = field.Type.AppendItem(items, randomValue(rng, field.Type, budget))
		}
		return types.Value{Str: string(items)}
	}
	length := rng.IntN(4)
	if rng.IntN(100) == 0 {
		length = rng.IntN(*budget + 1)
		*budget -= length
	}
	for i := range length {
		if t.ID == types.MapID {
			items = t.MapValue().AppendItem(types.AppendIntItem(types.OpenItem(items), int64(i)), randomValue(rng, t.MapValue(), budget))
		} else {
			items = t.Elem().AppendItem(items, randomValue(rng, t.Elem(), budget))
		}
	}
	return types.Value{Str: string(items)}
}

func TestNestedColumnsReadAsArrowWroteThem(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		batch, columnTypes := vector.NewBatch(2), []types.Type{randomType(rng, 1+rng.IntN(3)), randomType(rng, 1)}
		batch.Rows = arrowtest.Pick(rng, 1, 30, 30, 600)
		for i, column := range batch.Columns {
			budget := arrowtest.Pick(rng, 10, 10, 20_000)
			column.Reset(types.StringKind, batch.Rows)
			for row := range batch.Rows {
				column.SetValue(row, randomValue(rng, columnTypes[i], &budget))
			}
		}
		rec, err := batch.ToRecord(arrow.NewSchema([]arrow.Field{column("x", columnTypes[0]), column("y", columnTypes[1])}, nil), arrowmemory.DefaultAllocator)
		noError(t, err)
		putFile(t, path, encodeParquet(t, rec, int64(batch.Rows), pq.WithDataPageVersion(arrowtest.Pick(rng, pageVersions...)),
			pq.WithDataPageSize(arrowtest.Pick[int64](rng, 100, 1<<20)), pq.WithBatchSize(arrowtest.Pick[int64](rng, 50, 1024)), pq.WithDictionaryDefault(rng.IntN(2) == 0)))

		resources := testResources
		if rapid.Bool().Draw(t, "in slabs") {
			resources.LimitBytes = 40_000
		}
		table, err := openAll("t", plan.Files{Paths: []string{path}}, resources)
		noError(t, err)
		noError(t, withCursor(table, func(c Cursor) error {
			for _, first := range []int{0, rng.IntN(batch.Rows)} {
				noError(t, c.Start(0, int64(first), int64(batch.Rows)))
				for at := first; at < batch.Rows; {
					n, err := c.Next(arrowtest.Pick(rng, 1, 13, vector.MaxRows))
					if noError(t, err); n == 0 {
						t.Fatalf("stopped at row %d of %d", at, batch.Rows)
					}
					for i, want := range batch.Columns {
						share := arrowtest.Pick(rng, 0, 0.2, 1, 1)
						wanted := slices.DeleteFunc(slices.Clone(vector.AllRows(n)), func(int32) bool { return rng.Float64() >= share })
						got, err := c.Column(i, wanted)
						noError(t, err)
						for j, row := range wanted {
							if got, want := got.Value(j), want.Value(at+int(row)); got != want {
								t.Fatalf("row %d of %s is %.200s, want %.200s", at+int(row), columnTypes[i], columnTypes[i].Format(got), columnTypes[i].Format(want))
							}
						}
					}
					at += n
				}
			}
			return nil
		}))
	})
}

func TestNestedColumnsAreMatchedByName(t *testing.T) {
	dir := t.TempDir()
	fields := func(name string, t types.Type) types.Type { return types.Struct(types.Field{Name: name, Type: t}) }
	putRows(t, filepath.Join(dir, "a.parquet"), `[{"l": [{"old": 1}, null], "s": {"n": 1}, "e": [null]}]`,
		column("l", types.List(fields("old", types.Integer))), column("s", fields("n", types.Integer)), arrow.Field{Name: "e", Type: arrow.ListOf(arrow.Null)})
	putRows(t, filepath.Join(dir, "b.parquet"), `[{"l": [{"new": ["x"]}], "s": {"N": 0.5}, "e": ["y"]}]`,
		column("l", types.List(fields("new", types.List(types.Varchar)))), column("s", fields("N", types.Double)), column("e", types.List(types.Varchar)))
	table := openTable(t, dir)
	hasRows(t, table, "[{'old': 1, 'new': NULL}, NULL]|{'n': 1.0}|[NULL]", "[{'old': NULL, 'new': [x]}]|{'n': 0.5}|[y]")

	// Where a file has none of the fields that are read, another says which structs are NULL.
	table.Fields[0].Type = types.List(fields("new", types.List(types.Varchar)))
	hasRows(t, table, "[{'new': NULL}, NULL]|{'n': 1.0}|[NULL]", "[{'new': [x]}]|{'n': 0.5}|[y]")
}

func TestDamagedNestedFilesGiveErrorsThatNameThem(t *testing.T) {
	path, rng := filepath.Join(t.TempDir(), "damaged.parquet"), rand.New(rand.NewPCG(1, 1))
	for trial := range 40 {
		typ, batch, budget := randomType(rng, 3), vector.NewBatch(1), 0
		batch.Rows = 30
		batch.Columns[0].Reset(types.StringKind, batch.Rows)
		for row := range batch.Rows {
			batch.Columns[0].SetValue(row, randomValue(rng, typ, &budget))
		}
		rec, err := batch.ToRecord(arrow.NewSchema([]arrow.Field{column("x", typ)}, nil), arrowmemory.DefaultAllocator)
		noError(t, err)
		data := encodeParquet(t, rec, 30, pq.WithDataPageVersion(pageVersions[trial%2]))
		for range 30 {
			damaged := slices.Clone(data)
			damaged[rng.IntN(len(data))] ^= 1 << rng.IntN(8)
			putFile(t, path, damaged)
			table, err := OpenTable("t", []string{path})
			if err == nil {
				_, err = scanText(table)
			}
			if err != nil && (!strings.Contains(err.Error(), path) || strings.Contains(err.Error(), "internal error")) {
				t.Fatalf("%s: %v", typ, err)
			}
		}
	}
}
