package shufsql

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/shufsql/shufsql/sql"
)

// Query starts one query, which other statements may precede. The result must be closed or read to its end.
//
// The arguments are the values of the parameters ? and $1, $2..., in order, and those from Named are for $name.
// Each statement sees them all. See Named for the types that they may have.
func (e *Engine) Query(ctx context.Context, text string, args ...any) (*Result, error) {
	statements, arguments, err := e.parse(ctx, text, args)
	if err != nil {
		return nil, err
	}
	switch first := slices.IndexFunc(statements, sql.Statement.IsQuery); {
	case first < 0:
		return nil, errors.New("the SQL holds no query; Exec runs other statements")
	case first < len(statements)-1:
		return nil, errors.New("the query must be the last statement; Run takes a script")
	}
	last := len(statements) - 1
	if _, err := e.executeAll(ctx, statements[:last], arguments); err != nil {
		return nil, err
	}
	return e.execute(ctx, statements[last], arguments)
}

// Exec runs statements until one fails, and returns how many rows they inserted or wrote to files.
// It discards the rows of queries. The arguments are as for Query.
func (e *Engine) Exec(ctx context.Context, text string, args ...any) (rows int64, err error) {
	statements, arguments, err := e.parse(ctx, text, args)
	if err != nil {
		return 0, err
	}
	return e.executeAll(ctx, statements, arguments)
}

// Run executes a script, and yields the result of each statement in it. Only a query's has columns.
// A result is closed when the loop's body ends. The script stops at the first error, including one
// that a result's Err reports. The arguments are as for Query.
func (e *Engine) Run(ctx context.Context, text string, args ...any) iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		statements, arguments, err := e.parse(ctx, text, args)
		for i := 0; i < len(statements) && err == nil; i++ {
			var result *Result
			if result, err = e.execute(ctx, statements[i], arguments); err == nil && !yieldOnce(result, yield) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func yieldOnce(result *Result, yield func(*Result, error) bool) (more bool) {
	defer result.Release()
	if !yield(result, nil) {
		return false
	}
	if err := cmp.Or(result.Err(), result.Close()); err != nil {
		yield(nil, err)
		return false
	}
	return true
}

// parse finds what faults it can before any statement runs.
func (e *Engine) parse(ctx context.Context, text string, args []any) ([]sql.Statement, sql.Arguments, error) {
	statements, err := e.options.Dialect.Parse(ctx, text)
	if err != nil {
		return nil, nil, err
	}
	arguments, err := argumentsOf(args)
	if err == nil && len(arguments) > 0 {
		err = arguments.Check(statements)
	}
	return statements, arguments, err
}

func (e *Engine) executeAll(ctx context.Context, statements []sql.Statement, arguments sql.Arguments) (rows int64, _ error) {
	for _, statement := range statements {
		result, err := e.execute(ctx, statement, arguments)
		if err != nil {
			return rows, err
		}
		if err := result.discard(); err != nil {
			return rows, err
		}
		rows += result.RowsAffected()
	}
	return rows, nil
}
