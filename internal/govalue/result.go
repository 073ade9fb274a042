package govalue

import (
	"fmt"
	"reflect"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A Cursor reads a result row by row.
type Cursor struct {
	// Values are those of the current row. They are valid until Next.
	Values []types.Value

	records array.RecordReader
	batch   *vector.Batch
	row     int
}

// NewCursor returns a cursor that is before the first row.
func NewCursor(records array.RecordReader, columns int) *Cursor {
	return &Cursor{Values: make([]types.Value, columns), records: records, batch: vector.NewBatch(columns)}
}

// Next moves to the next row. It returns false once the records' Next does.
func (c *Cursor) Next() bool {
	for c.row++; c.row >= c.batch.Rows; c.row = 0 {
		if !c.records.Next() {
			return false
		}
		record := c.records.RecordBatch()
		c.batch.Rows = int(record.NumRows())
		for i, v := range c.batch.Columns {
			v.FromArrow(record.Column(i), 0, c.batch.Rows)
		}
	}
	for i, v := range c.batch.Columns {
		// Field by field, which is several times faster than copying whole values.
		value := &c.Values[i]
		switch value.Null = v.IsNull(c.row); v.Kind {
		case types.WideKind:
			value.Wide = v.Wides[c.row]
		case types.StringKind:
			value.Str = v.Strings()[c.row]
		default:
			value.Int = v.Ints[c.row]
		}
	}
	return true
}

// NewResultDecoder returns the decoder of a result's rows. Unless the type stands for a whole row, there must be one column.
func NewResultDecoder(columns []types.Field, to reflect.Type) (RowDecoder, error) {
	isStruct := func(t reflect.Type) bool { return t.Kind() == reflect.Struct && !IsScalar(t) }
	switch {
	case isStruct(to) || to == reflect.TypeFor[[]any]() || to == reflect.TypeFor[map[string]any]():
		return NewRowDecoder(columns, to)
	case to.Kind() == reflect.Pointer && isStruct(to.Elem()):
		decode, err := NewRowDecoder(columns, to.Elem())
		return func(values []types.Value, dst reflect.Value) error {
			dst.Set(reflect.New(to.Elem()))
			return decode(values, dst.Elem())
		}, err
	case len(columns) != 1:
		return nil, fmt.Errorf("%w %d columns to the Go type %s; use a struct", ErrConversion, len(columns), to)
	}
	return columnsDecoder(columns, func(int) reflect.Type { return to }, func(dst reflect.Value, _ int) reflect.Value { return dst })
}
