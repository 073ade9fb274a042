package shufsql_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql/internal/arrowtest"
)

// null stands for NULL among numbers that are otherwise not negative.
const null = -1

// A row is one of a random table. A keyType turns k into the key that is stored.
type row struct{ id, k, k2, v, padBytes int }

var nullRow = row{null, null, null, null, null}

func spell(n int) string {
	if n == null {
		return "NULL"
	}
	return strconv.Itoa(n)
}

type keyType struct {
	arrow arrow.DataType
	text  func(k int) string // ascends with k, but for NaN
}

const nanKey = 1

var keyTypes = []keyType{
	{arrow.PrimitiveTypes.Int32, strconv.Itoa},
	{arrow.PrimitiveTypes.Int64, func(k int) string { return strconv.FormatInt(int64(k-100)<<40, 10) }},
	{arrow.BinaryTypes.String, func(k int) string { return strings.TrimRight(fmt.Sprintf("%06d", k), "0") }},
	{arrow.BinaryTypes.String, func(k int) string { return fmt.Sprintf("https://shop.example/item/%06d", k) }},
	{&arrow.Decimal128Type{Precision: 30, Scale: 2}, func(k int) string { return fmt.Sprintf("%d00000000000000000000.25", k+1) }},
	{arrow.FixedWidthTypes.Date32, func(k int) string { return time.Unix(int64(k)*86400, 0).UTC().Format(time.DateOnly) }},
	{arrow.PrimitiveTypes.Float64, func(k int) string {
		if k == nanKey {
			return "nan"
		}
		return fmt.Sprint(k, ".0")
	}},
}

func (kt keyType) isFloat() bool { return kt.arrow.ID() == arrow.FLOAT64 }

func (kt keyType) spell(k int) string {
	if k == null {
		return "NULL"
	}
	return kt.text(k)
}

// compare orders keys that are not NULL.
func (kt keyType) compare(a, b int) int {
	rank := func(k int) int {
		if kt.isFloat() && k == nanKey {
			return math.MaxInt
		}
		return k
	}
	return cmp.Compare(rank(a), rank(b))
}

// A skew changes some of a table's rows, which start with uniform keys. Its position is a fraction of the table.
type skew struct {
	name   string
	change func(rng *rand.Rand, r *row, position float64)
}

// keysWhere gives one key to the rows that are picked.
func keysWhere(k int, picks func(rng *rand.Rand, position float64) bool) func(*rand.Rand, *row, float64) {
	return func(rng *rand.Rand, r *row, position float64) {
		if picks(rng, position) {
			r.k, r.k2 = k, 0
		}
	}
}

func share(s float64) func(*rand.Rand, float64) bool {
	return func(rng *rand.Rand, _ float64) bool { return rng.Float64() < s }
}

var skews = []skew{
	{"uniform", func(*rand.Rand, *row, float64) {}},
	{"one hot key", keysWhere(0, share(0.6))},
	{"another hot key", keysWhere(nanKey, share(0.9))},
	{"mostly NULL", keysWhere(null, share(0.6))},
	{"few NULLs", keysWhere(null, share(0.01))},
	{"hot in one file", keysWhere(0, func(_ *rand.Rand, at float64) bool { return int(at*tableFiles) == 1 })},
	{"hot only late", keysWhere(0, func(_ *rand.Rand, at float64) bool { return at > 0.8 })},
	{"zipf", func(rng *rand.Rand, r *row, _ float64) { r.k = int(math.Pow(float64(r.k+2), rng.Float64())) - 1 }},
	{"many warm keys", func(rng *rand.Rand, r *row, _ float64) { r.k %= arrowtest.Pick(rng, 40, 40, r.k+1) }},
	{"few heavy rows", func(rng *rand.Rand, r *row, _ float64) {
		if rng.IntN(400) == 0 {
			r.k, r.padBytes = r.k%3, 30_000
		}
	}},
}

const tableFiles = 3

func randomRows(rng *rand.Rand, count, keys int, s skew) []row {
	rows, values, dominant := make([]row, count), arrowtest.Pick(rng, 3, 1000, 1_000_000), arrowtest.Pick(rng, 0, 0.7)
	for i := range rows {
		rows[i] = row{id: i, k: rng.IntN(keys), k2: arrowtest.Pick(rng, 0, 0, 0, 1, 1, 1, null), v: rng.IntN(values), padBytes: rng.IntN(20)}
		if draw := rng.Float64(); draw < dominant {
			rows[i].v = 2
		} else if draw > 0.95 {
			rows[i].v = null
		}
		s.change(rng, &rows[i], float64(i)/float64(count))
	}
	return rows
}

// writeRows returns a folder of files with the columns id, k, k2, v and pad.
func writeRows(t *testing.T, rng *rand.Rand, rows []row, kt keyType) string {
	dir, integer := t.TempDir(), arrow.PrimitiveTypes.Int64
	fields := arrowtest.Schema(integer, kt.arrow, integer, integer, arrow.BinaryTypes.String).Fields()
	for i, name := range []string{"id", "k", "k2", "v", "pad"} {
		fields[i].Name = name
	}
	b := array.NewRecordBuilder(memory.DefaultAllocator, arrow.NewSchema(fields, nil))
	for file := range tableFiles {
		for _, r := range rows[file*len(rows)/tableFiles : (file+1)*len(rows)/tableFiles] {
			key := kt.spell(r.k)
			if key == "0.0" && r.id%2 == 1 {
				key = "-0.0"
			}
			for i, text := range []string{spell(r.id), key, spell(r.k2), spell(r.v), strings.Repeat("x", r.padBytes)} {
				if text == "NULL" {
					b.Field(i).AppendNull()
				} else if err := b.Field(i).AppendValueFromString(text); err != nil {
					t.Fatal(err)
				}
			}
		}
		records, err := array.NewRecordReader(b.Schema(), []arrow.RecordBatch{b.NewRecordBatch()})
		must(t, err)
		writeParquet(t, filepath.Join(dir, fmt.Sprint(file, ".parquet")), records, arrowtest.Pick(rng, 1000, 10_000, 100_000))
	}
	return dir
}

// groupBy keeps the order of each group's items.
func groupBy[T any, K comparable](items []T, key func(T) K) map[K][]T {
	groups := map[K][]T{}
	for _, item := range items {
		k := key(item)
		groups[k] = append(groups[k], item)
	}
	return groups
}

// valuesOf returns the sorted values that are not NULL.
func valuesOf[T any](items []T, value func(T) int) (values []int) {
	for _, item := range items {
		if v := value(item); v != null {
			values = append(values, v)
		}
	}
	slices.Sort(values)
	return values
}
