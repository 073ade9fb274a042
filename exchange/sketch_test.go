package exchange

import (
	"math"
	"testing"

	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func keyBatch(keys ...int64) *vector.Batch {
	b := vector.NewBatch(1)
	b.Rows = len(keys)
	b.Columns[0].SetInts(types.IntKind, keys)
	return b
}

// measure returns the statistics of some keys, written by one writer for each count of rows.
func measure(t *testing.T, key func(row int64) int64, rowsByWriter ...int) Stats {
	x := newExchange(t, Options{Schema: arrowtest.Schema(int64Type), Keys: []int{0}})
	var row int64
	for _, rows := range rowsByWriter {
		w := x.NewWriter()
		for ; rows > 0; rows -= vector.MaxRows {
			keys := make([]int64, min(rows, vector.MaxRows))
			for i := range keys {
				keys[i] = key(row)
				row++
			}
			must(t, w.WriteBatch(keyBatch(keys...)))
		}
		must(t, w.Close())
	}
	return x.Stats()
}

func near(got, want int64, tolerance float64) bool {
	return math.Abs(float64(got-want)) <= tolerance*float64(want)
}

func TestDistinctKeysAreEstimated(t *testing.T) {
	for _, distinct := range []int64{1, 10, 300, 2500, 20_000, 400_000} {
		stats := measure(t, func(row int64) int64 { return row % distinct << 8 }, 300_000, 200_000)
		if !near(stats.DistinctKeys, distinct, 0.1) {
			t.Errorf("%d keys were estimated as %d", distinct, stats.DistinctKeys)
		}
	}
}

func TestHotKeysAreFoundInPeriodicInput(t *testing.T) {
	const rows = 512_000
	stats := measure(t, func(row int64) int64 {
		switch {
		case row%2 == 1:
			return -1
		case row%32 == 2:
			return -2
		}
		return row
	}, 1000, rows-61_000, 60_000)
	if len(stats.HotKeys) != 2 {
		t.Fatalf("hot keys %v, want two", stats.HotKeys)
	}
	hashes := vector.Hash(new([]uint64), keyBatch(-1, -2).Columns, 2, 0)
	for i, want := range []int64{rows / 2, rows / 32} {
		if got := stats.HotKeys[i]; got.Hash != hashes[i] || !near(got.Rows, want, 0.2) {
			t.Errorf("hot key %d is %+v, want %d rows of %d", i, got, want, hashes[i])
		}
	}
}
