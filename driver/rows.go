package driver

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"io"
	"math"
	"reflect"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/internal/govalue"
	"github.com/shufsql/shufsql/types"
)

type rows struct {
	result  *shufsql.Result
	columns []shufsql.Column
	cursor  *govalue.Cursor
}

var (
	_ driver.RowsColumnScanner              = (*rows)(nil)
	_ driver.RowsColumnTypeDatabaseTypeName = (*rows)(nil)
	_ driver.RowsColumnTypeScanType         = (*rows)(nil)
	_ driver.RowsColumnTypePrecisionScale   = (*rows)(nil)
	_ driver.RowsColumnTypeLength           = (*rows)(nil)
	_ driver.RowsColumnTypeNullable         = (*rows)(nil)
)

func newRows(result *shufsql.Result) *rows {
	columns := result.Columns()
	return &rows{result, columns, govalue.NewCursor(result, len(columns))}
}

func (r *rows) Columns() []string {
	names := make([]string, len(r.columns))
	for i, c := range r.columns {
		names[i] = c.Name
	}
	return names
}

func (r *rows) NextRow() error {
	if !r.cursor.Next() {
		return cmp.Or(r.result.Err(), io.EOF)
	}
	return nil
}

func (r *rows) ScanColumn(scan driver.ScanContext, i int, dst any) error {
	t, v := r.columns[i].Type, &r.cursor.Values[i]
	if govalue.SetNatural(t, v, dst) {
		return nil
	}
	return sql.ConvertAssign(scan, dst, govalue.Natural(t, v))
}

// Next is for wrappers of the driver. database/sql itself calls NextRow and ScanColumn.
func (r *rows) Next(dst []driver.Value) error {
	if err := r.NextRow(); err != nil {
		return err
	}
	for i := range r.cursor.Values {
		dst[i] = govalue.Natural(r.columns[i].Type, &r.cursor.Values[i])
	}
	return nil
}

// Close reports no error, since any is about rows that were not read. Otherwise QueryRow would fail or not by chance.
func (r *rows) Close() error {
	r.result.Release()
	return nil
}

func (r *rows) ColumnTypeDatabaseTypeName(i int) string { return r.columns[i].Type.String() }

func (r *rows) ColumnTypeScanType(i int) reflect.Type { return govalue.NaturalType(r.columns[i].Type) }

func (r *rows) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	t := r.columns[i].Type
	return int64(t.Precision), int64(t.Scale), t.ID == types.DecimalID
}

func (r *rows) ColumnTypeLength(i int) (length int64, ok bool) {
	if t := r.columns[i].Type; t.Kind() != types.StringKind || t.IsNested() {
		return 0, false
	}
	return math.MaxInt64, true
}

func (*rows) ColumnTypeNullable(int) (nullable, ok bool) { return true, true }

// noRows is the result of a statement that is not a query.
type noRows struct{}

func (noRows) Columns() []string         { return nil }
func (noRows) Next([]driver.Value) error { return io.EOF }
func (noRows) Close() error              { return nil }
