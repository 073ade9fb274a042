package exchange

import (
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

var (
	int64Type = arrow.PrimitiveTypes.Int64
	textType  = arrow.BinaryTypes.String
)

func must(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func sameRows(t rapid.TB, got, want []string) {
	t.Helper()
	if diff := arrowtest.Diff(got, want); diff != "" {
		t.Error(diff)
	}
}

func newExchange(t rapid.TB, opts Options) *Exchange {
	t.Helper()
	x, err := New(opts)
	must(t, err)
	return x
}

// write adds records through one writer.
func write(x *Exchange, records ...arrow.RecordBatch) (err error) {
	w := x.NewWriter()
	for i := 0; i < len(records) && err == nil; i++ {
		err = w.Write(records[i])
	}
	return errors.Join(err, w.Close())
}

// read returns the rows of a range, and calls afterBatch, if it is not nil, between reads.
func read(x *Exchange, rng Range, afterBatch func(arrow.RecordBatch)) (rows []string, err error) {
	r := x.NewReader(rng)
	defer r.Close()
	for {
		rec, err := r.Read()
		if errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return rows, err
		}
		if rows = append(rows, arrowtest.Rows(rec)...); afterBatch != nil {
			afterBatch(rec)
		}
	}
}

func readPartitions(t rapid.TB, x *Exchange) (partitions [][]string) {
	t.Helper()
	for p := range x.partitions {
		rows, err := read(x, Range{First: p, End: p + 1}, nil)
		must(t, err)
		partitions = append(partitions, rows)
	}
	return partitions
}

// keyOf spells a row's key so that keys that SQL holds equal are spelled alike.
func keyOf(rec arrow.RecordBatch, keys []int, row int) (key string, hasNull bool) {
	for _, k := range keys {
		column := rec.Column(k)
		cell := arrowtest.Cell(column, row)
		if arrow.IsFloating(column.DataType().ID()) {
			if cell = column.ValueStr(row); cell == "-0" {
				cell = "0"
			}
		}
		key, hasNull = key+cell+" ", hasNull || column.IsNull(row)
	}
	return key, hasNull
}

func drawOptions(t *rapid.T) Options {
	columns := rapid.SliceOfN(rapid.SampledFrom(arrowtest.Types), 0, 5).Draw(t, "columns")
	opts := Options{
		Schema:       arrowtest.Schema(columns...),
		Partitions:   rapid.SampledFrom([]int{0, 2, 7, 70}).Draw(t, "partitions"),
		Seed:         rapid.Uint64().Draw(t, "hash seed"),
		NullKeys:     rapid.SampledFrom([]NullKeys{HashNulls, DropNulls, SetNullsApart}).Draw(t, "null keys"),
		Method:       rapid.SampledFrom([]Method{DirectMethod, SortMethod, AutoMethod}).Draw(t, "method"),
		Compression:  rapid.SampledFrom([]Compression{Uncompressed, LZ4, Zstd}).Draw(t, "codec"),
		BufferBytes:  rapid.SampledFrom([]int{0, 64 << 10}).Draw(t, "buffer bytes"),
		MaxHeldBytes: rapid.SampledFrom([]int64{0, 64 << 10}).Draw(t, "held bytes"),
	}
	if len(columns) > 0 {
		opts.Keys = rapid.SliceOfN(rapid.IntRange(0, len(columns)-1), 0, 2).Draw(t, "keys")
	}
	return opts
}

func TestEveryRowComesBackOnceBesideItsKey(t *testing.T) {
	dir := t.TempDir()
	rapid.Check(t, func(t *rapid.T) {
		opts := drawOptions(t)
		rig := newRig(t, dir, 1<<30, opts)
		defer rig.close()
		x, rng := rig.x, rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "data seed"), 0))

		var want []string
		var nullKeyRows int64
		for range rapid.IntRange(1, 2).Draw(t, "writers") {
			var records []arrow.RecordBatch
			for _, rows := range rapid.SliceOfN(rapid.SampledFrom([]int{9, 0, 1, 300, vector.MaxRows + 5}), 1, 3).Draw(t, "rows") {
				rec := arrowtest.Record(rng, opts.Schema, rows)
				records = append(records, rec)
				for row, text := range arrowtest.Rows(rec) {
					_, hasNull := keyOf(rec, opts.Keys, row)
					if nullKeyRows += int64(vector.Bit(hasNull)); !hasNull || opts.NullKeys != DropNulls {
						want = append(want, text)
					}
				}
			}
			must(t, write(x, records...))
		}

		before := readPartitions(t, x)
		sameRows(t, slices.Sorted(slices.Values(slices.Concat(before...))), slices.Sorted(slices.Values(want)))
		must(t, x.Spill(math.MaxInt64))
		stats, homes := x.Stats(), map[string]int{}
		if stats.Rows != int64(len(want)) || stats.NullKeyRows != nullKeyRows {
			t.Errorf("counted %d rows and %d NULL keys, want %d and %d", stats.Rows, stats.NullKeyRows, len(want), nullKeyRows)
		}
		for p, size := range stats.Partitions {
			after, err := read(x, Range{First: p, End: p + 1}, func(rec arrow.RecordBatch) {
				for i, column := range rec.Columns() {
					if column.NullN() > 0 && !stats.HasNulls[i] {
						t.Fatalf("column %d has NULLs that were not noted", i)
					}
				}
				for row := range int(rec.NumRows()) {
					key, hasNull := keyOf(rec, opts.Keys, row)
					if home, seen := homes[key]; seen && home != p {
						t.Fatalf("key %s is in partitions %d and %d", key, home, p)
					}
					if homes[key] = p; opts.NullKeys == SetNullsApart && hasNull != (p == x.partitions-1) {
						t.Fatalf("key %s is in partition %d of %d", key, p, x.partitions)
					}
				}
			})
			must(t, err)
			if sameRows(t, after, before[p]); size.Rows != int64(len(after)) {
				t.Errorf("partition %d has %d rows, but %d were counted", p, len(after), size.Rows)
			}
		}
	})
}

// numbered returns rows whose key and text differ in each.
func numbered(first, rows int) arrow.RecordBatch {
	b := array.NewRecordBuilder(arrowHeap, numberedSchema)
	for i := first; i < first+rows; i++ {
		b.Field(0).(*array.Int64Builder).Append(int64(i))
		b.Field(1).(*array.StringBuilder).Append(strings.Repeat("x", i%40))
	}
	return b.NewRecordBatch()
}

var numberedSchema = arrowtest.Schema(int64Type, textType)

func TestRangesNameTheSameRowsWhileSpilling(t *testing.T) {
	for _, method := range []Method{DirectMethod, SortMethod} {
		const partitions, rows = 3, 60_000
		rig := newRig(t, t.TempDir(), 1<<30, Options{Keys: []int{0}, Partitions: partitions, Method: method, BufferBytes: 256 << 10})
		x := rig.x
		must(t, write(x, numbered(0, rows)))
		all := readPartitions(t, x)
		check := func(seed uint64, afterBatch func(arrow.RecordBatch)) {
			rng := rand.New(rand.NewPCG(seed, 0))
			r := Range{First: rng.IntN(partitions), FirstRow: rng.Int64N(rows / partitions)}
			r.End, r.EndRow = r.First+1+rng.IntN(partitions-r.First), arrowtest.Pick(rng, 0, r.FirstRow+1, r.FirstRow+1+rng.Int64N(9000))
			var want []string
			for _, p := range all[r.First:r.End] {
				if r.EndRow > 0 {
					p = p[:min(len(p), int(r.EndRow))]
				}
				want = append(want, p[min(len(p), int(r.FirstRow)):]...)
			}
			got, err := read(x, r, afterBatch)
			if diff := arrowtest.Diff(got, want); err != nil || diff != "" {
				t.Errorf("method %d, %+v: %s (%v)", method, r, diff, err)
			}
		}
		// Each reader spills a little between its batches, under itself and under the others.
		var readers sync.WaitGroup
		for reader := range uint64(4) {
			check(reader, nil)
		}
		for reader := range uint64(4) {
			readers.Go(func() {
				for i := range uint64(6) {
					check(reader+4*i, func(arrow.RecordBatch) {
						if err := x.Spill(1); err != nil {
							t.Error(err)
						}
					})
				}
			})
		}
		readers.Wait()
		must(t, x.Spill(math.MaxInt64))
		for seed := range uint64(8) {
			check(seed, nil)
		}
		if spilled := x.Costs().SpilledRows; spilled != rows {
			t.Errorf("spilled %d rows, want %d", spilled, rows)
		}
		rig.close()
	}
}

func TestBatchesAndBlocksAreBoundedInText(t *testing.T) {
	rig := newRig(t, t.TempDir(), 1<<30, Options{Schema: arrowtest.Schema(textType)})
	defer rig.close()
	b := array.NewRecordBuilder(arrowHeap, rig.x.opts.Schema)
	for i, size := range []int{10, 3 * vector.MaxTextBytes, 0, blockBytes, blockBytes, blockBytes, blockBytes + 1, 5} {
		b.Field(0).(*array.StringBuilder).Append(strings.Repeat(string(rune('a'+i)), size))
	}
	rec := b.NewRecordBatch()
	must(t, write(rig.x, rec))
	for range 2 {
		got, err := read(rig.x, Range{End: 1}, func(rec arrow.RecordBatch) {
			if size := len(rec.Column(0).(*array.String).ValueBytes()); size > vector.MaxTextBytes && rec.NumRows() > 1 {
				t.Errorf("a batch of %d rows has %d bytes", rec.NumRows(), size)
			}
		})
		if must(t, err); !slices.Equal(got, arrowtest.Rows(rec)) {
			t.Error("the strings changed")
		}
		must(t, rig.x.Spill(math.MaxInt64))
	}
}

func TestWriteToUsesTheCallersPartitions(t *testing.T) {
	for _, method := range []Method{DirectMethod, SortMethod} {
		x := newExchange(t, Options{Schema: arrowtest.Schema(int64Type), Partitions: 3, Method: method})
		b := vector.NewBatch(1)
		b.Rows = 4
		b.Columns[0].SetInts(types.IntKind, []int64{0, 1, 2, 3})
		w := x.NewWriter()
		must(t, errors.Join(w.WriteTo(b, []int32{2, 0, 2, 0}), w.Close()))
		rec, err := x.NewReader(Range{End: 3}).Read()
		if must(t, err); rec.Column(0).String() != "[1 3 0 2]" || x.Stats().Partitions[1].Rows != 0 {
			t.Errorf("method %d gave %s in %v", method, rec.Column(0), x.Stats().Partitions)
		}
	}
}

func TestMisuseIsAnError(t *testing.T) {
	for want, opts := range map[string]Options{
		"no schema":     {},
		"the limit is":  {Schema: numberedSchema, Partitions: MaxPartitions + 1},
		"not a column":  {Schema: numberedSchema, Keys: []int{2}},
		"not supported": {Schema: arrowtest.Schema(arrow.ListOf(int64Type))},
	} {
		_, err := New(opts)
		failsWith(t, err, want)
	}
	x := newExchange(t, Options{Schema: arrowtest.Schema(int64Type)})
	failsWith(t, write(x, numbered(0, 1)), "but the exchange has")
	failsWith(t, x.Spill(1), "no disk")
	_, err := read(x, Range{End: 2}, nil)
	failsWith(t, err, "outside its 1 partitions")
}

func failsWith(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}
