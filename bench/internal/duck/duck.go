// Package duck runs SQL on DuckDB in this process.
package duck

import (
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	_ "github.com/duckdb/duckdb-go/v2" // the driver

	"github.com/shufsql/shufsql/bench/internal/answer"
)

// DSN names an in-memory database that never downloads an extension.
const DSN = "?autoinstall_known_extensions=false"

// A DB is one session of an in-memory database.
type DB struct{ db *sql.DB }

// Open returns an empty database whose time zone is UTC.
func Open() (*DB, error) {
	db, err := sql.Open("duckdb", DSN)
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1) // variables and settings belong to a connection
	if _, err := db.Exec("SET TimeZone = 'UTC'"); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &DB{db}, nil
}

// Close frees the database.
func (d *DB) Close() error { return d.db.Close() }

// Exec runs statements.
func (d *DB) Exec(script string) error {
	_, err := d.db.Exec(script)
	return err
}

// Describe returns the names and types of a query's columns, without running it.
func (d *DB) Describe(query string) (t answer.Table, err error) {
	columns, err := d.Rows("SELECT column_name, column_type FROM (DESCRIBE " + query + ")")
	for _, column := range columns {
		t.Names, t.Types = append(t.Names, column[0].String), append(t.Types, column[1].String)
	}
	return t, err
}

// Query returns a query's result.
func (d *DB) Query(query string) (answer.Table, error) {
	t, err := d.Describe(query)
	if err == nil {
		t.Rows, err = d.Rows("SELECT COLUMNS(*)::VARCHAR FROM (" + query + ")")
	}
	return t, err
}

// Rows returns the rows of a query whose columns are all text.
func (d *DB) Rows(query string) (all []answer.Row, err error) {
	rows, err := d.db.Query(query)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	targets := make([]any, len(names))
	for rows.Next() {
		row := make(answer.Row, len(names))
		for i := range row {
			targets[i] = &row[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		all = append(all, row)
	}
	return all, rows.Err()
}

// ReadCSV returns the lines of a CSV file, header included. An empty field is NULL unless it is quoted.
func (d *DB) ReadCSV(path string) ([]answer.Row, error) {
	return d.Rows("FROM read_csv(" + Quote(path) +
		`, header = false, all_varchar = true, allow_quoted_nulls = false, delim = ',', quote = '"', escape = '"', comment = '', skip = 0)`)
}

// Quote returns s as a SQL string.
func Quote(s string) string { return "'" + strings.ReplaceAll(s, "'", "''") + "'" }

// TablePath returns the Parquet file of a table in dir.
func TablePath(dir, table string) string { return filepath.Join(dir, table+".parquet") }

// Views returns the statements that name the Parquet files or folders of these tables in dir.
func Views(dir string, tables ...string) string {
	var script strings.Builder
	for _, table := range tables {
		path := TablePath(dir, table)
		if info, err := os.Stat(filepath.Join(dir, table)); err == nil && info.IsDir() {
			path = filepath.Join(dir, table, "**", "*.parquet")
		}
		fmt.Fprintf(&script, "CREATE OR REPLACE VIEW %s AS FROM %s;\n", table, Quote(path))
	}
	return script.String()
}
