package sqltest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// Generate writes events.parquet and users.parquet in a folder, which it creates if need be.
func (d *Dataset) Generate(ctx context.Context, dir string) error {
	if err := d.Validate(); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return d.events().write(ctx, filepath.Join(dir, "events.parquet")) })
	group.Go(func() error { return d.users().write(ctx, filepath.Join(dir, "users.parquet")) })
	return group.Wait()
}

// A generated table is a recipe for each column.
type generated struct {
	rows    int64
	columns []column
}

type column struct {
	name    string
	sqlType types.Type
	value   func(row int64) types.Value // called for each row in order
}

// stream gives each column its own numbers, so that a longer table starts with the rows of a shorter one.
func (d *Dataset) stream(id uint64) random { return random{rand.NewPCG(d.Seed, id)} }

func (d *Dataset) events() generated {
	kinds, amounts, firstDay := d.stream(1), d.stream(2), types.Days(2024, 1, 1)
	return generated{d.Rows, []column{
		{"event_id", types.BigInt, func(row int64) types.Value { return types.Value{Int: row} }},
		{"user_id", types.BigInt, d.keys(d.stream(0))},
		{"kind", types.Varchar, func(int64) types.Value { return kinds.pick("view", "click", "cart", "purchase") }},
		{"amount", types.Decimal(9, 2), func(int64) types.Value { return types.Value{Int: 100*amounts.below(100) + 99} }},
		{"day", types.Date, func(row int64) types.Value { return types.Value{Int: firstDay + row*366/d.Rows} }},
	}}
}

func (d *Dataset) users() generated {
	rows, countries := d.Users, d.stream(3)
	if d.Skew == Both {
		rows += d.HotUsers - 1
	}
	return generated{rows, []column{
		{"user_id", types.BigInt, func(row int64) types.Value { return types.Value{Int: row * int64(vector.Bit(row < d.Users))} }},
		{"name", types.Varchar, func(row int64) types.Value { return types.Value{Str: fmt.Sprintf("user-%d", row)} }},
		{"country", types.Varchar, func(int64) types.Value { return countries.pick("US", "IN", "BR", "DE", "JP", "NG", "FR", "NZ") }},
	}}
}

func (g generated) write(ctx context.Context, path string) error {
	fields := make([]arrow.Field, len(g.columns))
	for i, c := range g.columns {
		fields[i] = arrow.Field{Name: c.name, Type: c.sqlType.Arrow(), Nullable: true}
	}
	schema, batch := arrow.NewSchema(fields, nil), vector.NewBatch(len(fields))
	rows := arrowio.Rows{Schema: schema, Each: func(yield func(arrow.RecordBatch) error) error {
		for first := int64(0); first < g.rows; first += vector.MaxRows {
			g.fill(batch, first)
			record, err := batch.ToRecord(schema, memory.DefaultAllocator)
			if err == nil {
				err = cmp.Or(ctx.Err(), yield(record))
			}
			if err != nil {
				return err
			}
		}
		return nil
	}}
	// A small table still has enough row groups to be scanned in even tasks, as a large one is.
	groupRows := min(max(g.rows/32, 2*vector.MaxRows), arrowio.RowGroupRows)
	return arrowio.WriteFile(path, func(w io.Writer) error {
		return arrowio.Output{Format: arrowio.ParquetOutput, RowGroupRows: int(groupRows)}.Write(w, rows)
	})
}

func (g generated) fill(batch *vector.Batch, first int64) {
	batch.Rows = int(min(g.rows-first, vector.MaxRows))
	for i, c := range g.columns {
		batch.Columns[i].Reset(c.sqlType.Kind(), batch.Rows)
		for row := range batch.Rows {
			batch.Columns[i].SetValue(row, c.value(first+int64(row)))
		}
	}
}
