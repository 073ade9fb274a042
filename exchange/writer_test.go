package exchange

import (
	"errors"
	"fmt"
	"io"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/vector"
)

// BenchmarkWriters shuffles half a million rows and reads them back, since the method also decides how rows lie for readers.
func BenchmarkWriters(b *testing.B) {
	const batches = 256
	rec, batch := numbered(0, vector.MaxRows), vector.NewBatch(3)
	batch.Rows = vector.MaxRows
	for i, column := range []int{0, 0, 1} {
		batch.Columns[i].FromArrow(rec.Column(column), 0, batch.Rows)
	}
	shuffle := func(b *testing.B, opts Options) {
		x := newExchange(b, opts)
		w, r := x.NewWriter(), x.NewReader(Range{End: opts.Partitions})
		for range batches {
			for i := range batch.Columns[0].Ints {
				batch.Columns[0].Ints[i] += vector.MaxRows
			}
			must(b, w.WriteBatch(batch))
		}
		err := w.Close()
		for err == nil {
			_, err = r.ReadBatch(nil)
		}
		if r.Close(); !errors.Is(err, io.EOF) {
			b.Fatal(err)
		}
		must(b, x.Close())
	}
	pool := memory.NewPool(1 << 30)
	defer func() { _ = pool.Close() }()
	account := pool.NewAccount()
	defer account.Close()
	// An idle pool gives its pages back, which a running query's does not.
	_, err := account.Alloc(1)
	must(b, err)
	for _, schema := range []*arrow.Schema{arrowtest.Schema(int64Type, int64Type), arrowtest.Schema(int64Type, int64Type, textType)} {
		batch.Columns = batch.Columns[:schema.NumFields()]
		for _, partitions := range []int{1, 2, 4, 8, 16, 32, 64, 256, 1024} {
			for i, name := range []string{"direct", "sort"} {
				b.Run(fmt.Sprintf("columns=%d/partitions=%d/%s", schema.NumFields(), partitions, name), func(b *testing.B) {
					for b.Loop() {
						shuffle(b, Options{Schema: schema, Keys: []int{0}, Partitions: partitions, Method: DirectMethod + Method(i), Memory: account})
					}
					b.ReportMetric(float64(b.Elapsed())/float64(b.N*batches*vector.MaxRows), "ns/row")
				})
			}
		}
	}
}
