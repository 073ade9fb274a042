package arrowio

import (
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// The writers' quick ways must spell numbers as their types do.
func TestNumbersAreSpelledAsTheirTypesSpellThem(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		precision := rapid.IntRange(1, types.MaxPrecision).Draw(t, "precision")
		decimal := types.Decimal(precision, rapid.IntRange(0, min(precision, 10)).Draw(t, "scale"))
		column := rapid.SampledFrom([]types.Type{decimal, decimal, types.BigInt}).Draw(t, "type")
		least, greatest := column.Bounds()
		if column.Kind() == types.WideKind {
			least, greatest = types.BigInt.Bounds()
		}
		drawn := rapid.SliceOfN(rapid.Int64Range(int64(least.Lo), int64(greatest.Lo)), 1, 50).Draw(t, "values")
		for power := int64(1); power <= int64(greatest.Lo)/10; power *= 10 {
			drawn = append(drawn, power-1, -power, drawn[0]/power, drawn[0]/power*power)
		}
		// Enough repeats for spellings to be remembered.
		b := vector.NewBatch(1)
		b.Rows = 5000
		b.Columns[0].Reset(column.Kind(), b.Rows)
		var csv, json []byte
		for row := range b.Rows {
			v := types.ExactValue(column, types.Wide(drawn[row%len(drawn)]))
			if row == 0 && column.Kind() == types.WideKind {
				v.Wide, _ = column.Bounds()
			}
			b.Columns[0].SetValue(row, v)
			csv, json = append(column.Append(csv, v), '\n'), append(column.AppendJSON(append(json, `{"n":`...), v), "}\n"...)
		}
		schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: column.Arrow()}}, nil)
		record, _ := b.ToRecord(schema, memory.DefaultAllocator)
		for format, want := range map[OutputFormat]string{CSVOutput: "n\n" + string(csv), JSONLinesOutput: string(json)} {
			var got strings.Builder
			err := Output{Format: format}.Write(&got, Rows{Schema: schema, Each: func(yield func(arrow.RecordBatch) error) error { return yield(record) }})
			if err != nil || got.String() != want {
				t.Fatalf("%s: %v: got\n%.500s\nwant\n%.500s", format, err, &got, want)
			}
		}
	})
}
