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
func (s *session) Query(ctx context.Context, text string, args ...any) (*Result, error) {
	stmt, err := s.Prepare(ctx, text)
	if err != nil {
		return nil, err
	}
	return stmt.Query(ctx, args...)
}

// Exec runs statements until one fails, and returns how many rows they inserted or wrote to files.
// It discards the rows of queries. The arguments are as for Query.
func (s *session) Exec(ctx context.Context, text string, args ...any) (rows int64, err error) {
	stmt, err := s.Prepare(ctx, text)
	if err != nil {
		return 0, err
	}
	return stmt.Exec(ctx, args...)
}

// Run executes a script, and yields the result of each statement in it. Only a query's has columns.
// A result is closed when the loop's body ends. The script stops at the first error, including one
// that a result's Err reports. The arguments are as for Query.
func (s *session) Run(ctx context.Context, text string, args ...any) iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		stmt, err := s.Prepare(ctx, text)
		var arguments sql.Arguments
		if err == nil {
			arguments, err = stmt.check(args)
		}
		for i := 0; err == nil && i < len(stmt.statements); i++ {
			var result *Result
			if result, err = s.execute(ctx, stmt.statements[i], arguments); err == nil && !yieldOnce(result, yield) {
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

// A Stmt is SQL that was parsed once, to be run many times. Each run is planned for its own arguments, and
// for the tables as they are then. It is safe for concurrent use, and need not be closed.
type Stmt struct {
	session    *session
	statements []sql.Statement
}

// Prepare parses SQL. Names and types are checked when it runs.
func (s *session) Prepare(ctx context.Context, text string) (*Stmt, error) {
	statements, err := s.engine.options.Dialect.Parse(ctx, text)
	if err != nil {
		return nil, err
	}
	return &Stmt{s, statements}, nil
}

// Query is as its session's.
func (s *Stmt) Query(ctx context.Context, args ...any) (*Result, error) {
	arguments, err := s.check(args)
	last := len(s.statements) - 1
	switch first := slices.IndexFunc(s.statements, sql.Statement.IsQuery); {
	case err != nil:
		return nil, err
	case first < 0:
		return nil, ErrNoQuery
	case first < last:
		return nil, errors.New("the query must be the last statement; Run takes a script")
	}
	if _, err := s.session.executeAll(ctx, s.statements[:last], arguments); err != nil {
		return nil, err
	}
	return s.session.execute(ctx, s.statements[last], arguments)
}

// Exec is as its session's.
func (s *Stmt) Exec(ctx context.Context, args ...any) (rows int64, err error) {
	arguments, err := s.check(args)
	if err != nil {
		return 0, err
	}
	return s.session.executeAll(ctx, s.statements, arguments)
}

// check finds what faults it can before any statement runs.
func (s *Stmt) check(args []any) (sql.Arguments, error) {
	arguments, err := argumentsOf(args)
	if err == nil && len(arguments) > 0 {
		err = arguments.Check(s.statements)
	}
	return arguments, err
}

func (s *session) executeAll(ctx context.Context, statements []sql.Statement, arguments sql.Arguments) (rows int64, _ error) {
	for _, statement := range statements {
		result, err := s.execute(ctx, statement, arguments)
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
