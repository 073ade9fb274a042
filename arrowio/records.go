package arrowio

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// columnTypes returns the SQL type of each field, in the zone.
func (r Rows) columnTypes() ([]types.Type, error) {
	columns := make([]types.Type, r.Schema.NumFields())
	for i, field := range r.Schema.Fields() {
		t, ok := types.FromArrow(field.Type)
		if !ok {
			return nil, fmt.Errorf("column %q: writing the Arrow type %s is not supported", field.Name, field.Type)
		}
		columns[i] = t.In(r.Zone)
	}
	return columns, nil
}

// loadRows makes b hold rows [from, to) of a record, whose text it points into.
func loadRows(b *vector.Batch, record arrow.RecordBatch, from, to int) {
	for i, v := range b.Columns {
		v.FromArrow(record.Column(i), from, to)
	}
	b.Rows = to - from
}

// SpellRows calls visit with the first limit rows, each value spelled as DuckDB spells it, and
// returns the number of all rows. The slice is reused between calls.
func SpellRows(records array.RecordReader, limit int64, visit func(row []string)) (rows int64, err error) {
	return RowsOf(records).spell(limit, visit)
}

func (r Rows) spell(limit int64, visit func(row []string)) (rows int64, err error) {
	columns, err := r.columnTypes()
	if err != nil {
		return 0, err
	}
	batch, texts := vector.NewBatch(len(columns)), make([]string, len(columns))
	err = r.Each(func(record arrow.RecordBatch) error {
		loadRows(batch, record, 0, int(min(record.NumRows(), max(limit-rows, 0))))
		for row := range batch.Rows {
			for i, v := range batch.Columns {
				texts[i] = columns[i].Format(v.Value(row))
			}
			visit(texts)
		}
		rows += record.NumRows()
		return nil
	})
	return rows, err
}
