package shufsql

import (
	"errors"
	"fmt"
	"iter"
	"reflect"

	"github.com/shufsql/shufsql/internal/govalue"
)

// Rows yields each row of a result as a T, and closes the result when the loop ends. It takes the two values that Query returns:
//
//	for user, err := range shufsql.Rows[User](engine.Query(ctx, "FROM users")) {
//
// T may be:
//   - A struct or a pointer to one. Each column needs a field: the one whose db tag is its name, or else whose
//     own name is, whatever the case and underscores.
//   - []any or map[string]any.
//   - Any other type, for a result of one column.
//
// NULL needs a pointer, a slice, a map, an interface or a sql.Scanner such as sql.Null. A value that does not fit is an error.
// An error is the last thing yielded. Rows share no memory with each other or the engine.
func Rows[T any](result *Result, err error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var zero T
		failure := err
		if failure == nil {
			failure = eachRow(result, func(row T) bool { return yield(row, nil) })
		}
		if failure != nil {
			yield(zero, failure)
		}
	}
}

// Collect returns all that Rows would yield. They count against no memory limit.
func Collect[T any](result *Result, err error) ([]T, error) {
	var all []T
	for row, err := range Rows[T](result, err) {
		if err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, nil
}

// One returns the first row that Rows would yield, or ErrNoRows.
func One[T any](result *Result, err error) (row T, _ error) {
	for row, err := range Rows[T](result, err) {
		return row, err
	}
	return row, ErrNoRows
}

// eachRow returns nil if visit stops it.
func eachRow[T any](result *Result, visit func(T) bool) error {
	if result.ended && result.IsQuery() {
		return errors.New("the result has been read or closed already")
	}
	defer func() { _ = result.Close() }() // an error in rows that nobody wants
	columns := result.Columns()
	for i, c := range columns {
		columns[i].Type = c.Type.In(result.zone)
	}
	decode, err := govalue.NewResultDecoder(columns, reflect.TypeFor[T]())
	if err != nil {
		return err
	}
	var row, zero T
	cursor, dst := govalue.NewCursor(result, len(result.columns)), reflect.ValueOf(&row).Elem()
	for number := 1; cursor.Next(); number++ {
		row = zero
		if err := decode(cursor.Values, dst); err != nil {
			return fmt.Errorf("row %d: %w", number, err)
		}
		if !visit(row) {
			return nil
		}
	}
	return result.Err()
}
