package driver

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/shufsql/shufsql"
)

// A conn is a session. database/sql prepares each statement that it runs, which costs no more than running it directly.
type conn struct {
	session *shufsql.Session
	owned   *shufsql.Engine // nil if the engine outlasts the connection
}

var (
	_ driver.ConnPrepareContext = (*conn)(nil)
	_ driver.NamedValueChecker  = (*conn)(nil)
	_ driver.StmtQueryContext   = stmt{}
	_ driver.StmtExecContext    = stmt{}
)

func (c *conn) Prepare(text string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), text)
}

func (c *conn) PrepareContext(ctx context.Context, text string) (driver.Stmt, error) {
	prepared, err := c.session.Prepare(ctx, text)
	if err != nil {
		return nil, err
	}
	return stmt{prepared}, nil
}

// CheckNamedValue leaves every argument to the engine, which takes more types than database/sql does.
func (*conn) CheckNamedValue(*driver.NamedValue) error { return nil }

func (*conn) Begin() (driver.Tx, error) {
	return nil, fmt.Errorf("a transaction is %w; each statement takes effect whole or not at all", shufsql.ErrUnsupported)
}

func (c *conn) Close() error {
	if c.owned == nil {
		return nil
	}
	return c.owned.Close()
}

type stmt struct{ prepared *shufsql.Stmt }

// NumInput leaves the count to the engine, whose error says which parameter lacks a value.
func (stmt) NumInput() int { return -1 }
func (stmt) Close() error  { return nil }

func (s stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return s.exec(ctx, argumentsOf(args))
}

func (s stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return s.query(ctx, argumentsOf(args))
}

func (s stmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.exec(context.Background(), plainArguments(args))
}

func (s stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.query(context.Background(), plainArguments(args))
}

func (s stmt) exec(ctx context.Context, args []any) (driver.Result, error) {
	affected, err := s.prepared.Exec(ctx, args...)
	return driver.RowsAffected(affected), err
}

func (s stmt) query(ctx context.Context, args []any) (driver.Rows, error) {
	result, err := s.prepared.Query(ctx, args...)
	if errors.Is(err, shufsql.ErrNoQuery) {
		// Tools that take any SQL send it all this way.
		_, err = s.prepared.Exec(ctx, args...)
		return noRows{}, err
	} else if err != nil {
		return nil, err
	}
	return newRows(result), nil
}

func argumentsOf(values []driver.NamedValue) []any {
	args := make([]any, len(values))
	for i, v := range values {
		if args[i] = v.Value; v.Name != "" {
			args[i] = shufsql.Named(v.Name, v.Value)
		}
	}
	return args
}

func plainArguments(values []driver.Value) []any {
	args := make([]any, len(values))
	for i, v := range values {
		args[i] = v
	}
	return args
}
