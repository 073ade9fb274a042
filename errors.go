package shufsql

import (
	stdsql "database/sql"
	"errors"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/govalue"
	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/sql"
)

// Errors that callers can test for with errors.Is. A context's error, fs.ErrNotExist, and the errors
// of the host's own functions and sources come through as well.
var (
	// ErrMemoryLimit is for a value, or the least that a query needs, that the memory limit cannot hold.
	ErrMemoryLimit = memory.ErrLimit
	// ErrSpillLimit is for a query that would pass the setting spill_max_bytes.
	ErrSpillLimit = exchange.ErrDiskLimit
	// ErrNotAllowed is for SQL that needs an option of the engine's, which the message names.
	ErrNotAllowed = storage.ErrNotAllowed
	// ErrUnsupported is for valid SQL that the engine does not run.
	ErrUnsupported = sql.ErrUnsupported
	// ErrConversion is for a Go value that SQL cannot hold, or a SQL value that a Go type cannot.
	ErrConversion = govalue.ErrConversion
	// ErrSetting is for a bad setting or option.
	ErrSetting = errors.New("bad setting")
	// ErrNoQuery is what Query returns, having run nothing, if no statement has rows.
	ErrNoQuery = errors.New("the SQL holds no query; Exec runs other statements")
	// ErrNoRows is what One returns for an empty result. It is database/sql's error of that name.
	ErrNoRows = stdsql.ErrNoRows
	// ErrClosed is for an engine that was closed, before or during a statement.
	ErrClosed = errors.New("the engine is closed")
)

// A SQLError is a fault in SQL text, with its line and column.
type SQLError = sql.Error

// A PanicError is a panic in one of the engine's goroutines, with its value and stack. It fails only its statement.
type PanicError = guard.PanicError
