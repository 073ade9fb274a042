package oracle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/bench/internal/answer"
	"github.com/shufsql/shufsql/bench/internal/duck"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openDuckDB(t *testing.T) *duck.DB {
	t.Helper()
	db, err := duck.Open()
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

// ask runs one query on a new engine that has the tables in dir, if any.
func ask(ctx context.Context, options shufsql.Options, dir, query string) (got answer.Table, err error) {
	engine, err := shufsql.Open(options)
	if err != nil {
		return got, err
	}
	defer func() { err = errors.Join(err, engine.Close()) }()
	if dir != "" {
		if err := engine.RegisterDir(dir); err != nil {
			return got, err
		}
	}
	result, err := engine.Query(ctx, query)
	if err != nil {
		return got, err
	}
	defer result.Release()
	var columnTypes []types.Type
	for _, field := range result.Schema().Fields() {
		t, ok := types.FromArrow(field.Type)
		if !ok {
			return got, fmt.Errorf("no SQL type has the Arrow type %s", field.Type)
		}
		columnTypes, got.Names, got.Types = append(columnTypes, t.In(result.TimeZone())), append(got.Names, field.Name), append(got.Types, t.String())
	}
	for result.Next() {
		got.Rows = append(got.Rows, spell(result.RecordBatch(), columnTypes)...)
	}
	return got, result.Err()
}

func spell(record arrow.RecordBatch, columnTypes []types.Type) []answer.Row {
	rows := make([]answer.Row, record.NumRows())
	for i := range rows {
		rows[i] = make(answer.Row, len(columnTypes))
	}
	var v vector.Vector
	for column, t := range columnTypes {
		v.FromArrow(record.Column(column), 0, len(rows))
		for i, row := range rows {
			if !v.IsNull(i) {
				row[column].String, row[column].Valid = t.Format(v.Value(i)), true
			}
		}
	}
	return rows
}

// diff compares the column types and then the rows, in order.
func diff(got, want answer.Table) error {
	if !slices.EqualFunc(got.Types, want.Types, sameType) {
		return fmt.Errorf("the types are %v, want %v", got.Types, want.Types)
	}
	return answer.Diff(got, want)
}

// sameType allows for Arrow's lack of a HUGEINT, and for DuckDB's dropping the type of what must be NULL.
func sameType(got, want string) bool {
	return got == want || got == "DECIMAL(38,0)" && want == "HUGEINT" || want == `"NULL"`
}
