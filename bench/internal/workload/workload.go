// Package workload defines the benchmark suites and generates their tables.
package workload

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/bench/internal/duck"
)

var (
	//go:embed skew/data.sql
	skewData string
	//go:embed skew/queries.sql
	skewQueries string
	//go:embed breadth/data.sql
	breadthData string
	//go:embed breadth/queries.sql
	breadthQueries string
)

// A Size says how much data to generate.
type Size struct {
	Rows  int64   // of the largest table, except in TPC's suites
	Seed  int64   // TPC's specifications fix their data
	Scale float64 // of TPC-H and TPC-DS
}

// A Suite is tables and the queries over them.
type Suite struct {
	Label   string // its name and size, which identify its data
	Tables  []string
	Queries []Query
	create  string            // the statements that make the tables in DuckDB
	layouts map[string]string // the options of COPY, for tables that have any
}

// A Query is one named SELECT.
type Query struct {
	Name, SQL string
}

// Load returns the suite "tpch", "tpcds", "breadth", "skew", or "uniform", which is the skew suite with evenly spread keys.
func Load(db *duck.DB, name string, size Size) (Suite, error) {
	switch name {
	case "skew":
		return skew(name, size, 1.2), nil
	case "uniform":
		return skew(name, size, 0), nil
	case "breadth":
		return breadth(size), nil
	case "tpch":
		return tpc(db, name, size, "dbgen", "q", "customer lineitem nation orders part partsupp region supplier")
	case "tpcds":
		return tpc(db, name, size, "dsdgen", "ds", `call_center catalog_page catalog_returns catalog_sales customer customer_address
			customer_demographics date_dim household_demographics income_band inventory item promotion reason ship_mode store
			store_returns store_sales time_dim warehouse web_page web_returns web_sales web_site`)
	}
	return Suite{}, fmt.Errorf("no suite is called %q; choose skew, uniform, breadth, tpch or tpcds", name)
}

func skew(name string, size Size, exponent float64) Suite {
	return Suite{
		Queries: named(skewQueries),
		Label:   fmt.Sprintf("%s-rows%d-seed%d", name, size.Rows, size.Seed),
		Tables:  strings.Fields("events users orders devices follows"),
		create: fmt.Sprintf("SET VARIABLE n = %d; SET VARIABLE seed = %d; SET VARIABLE s = %g; SET VARIABLE hot = %t;\n%s",
			size.Rows, size.Seed, exponent, exponent > 0, skewData),
	}
}

func breadth(size Size) Suite {
	return Suite{
		Queries: named(breadthQueries),
		Label:   fmt.Sprintf("breadth-rows%d-seed%d", size.Rows, size.Seed),
		Tables:  strings.Fields("facts items packed shards notes wide carts"),
		create:  fmt.Sprintf("SET VARIABLE n = %d; SET VARIABLE seed = %d;\n%s", size.Rows, size.Seed, breadthData),
		layouts: map[string]string{
			"packed": "(COMPRESSION zstd, PARQUET_VERSION v2, ROW_GROUP_SIZE 2000000)",
			"shards": "(FORMAT parquet, PARTITION_BY shop)",
		},
	}
}

func named(script string) (queries []Query) {
	for _, entry := range strings.Split(script, "-- name: ")[1:] {
		name, text, _ := strings.Cut(entry, "\n")
		queries = append(queries, Query{name, trimStatement(text)})
	}
	return queries
}

func tpc(db *duck.DB, name string, size Size, generator, queryPrefix, tables string) (Suite, error) {
	s := Suite{
		Label:  fmt.Sprintf("%s-sf%g", name, size.Scale),
		Tables: strings.Fields(tables),
		create: fmt.Sprintf("CALL %s(sf = %g)", generator, size.Scale),
	}
	rows, err := db.Rows("SELECT query_nr::VARCHAR, query FROM " + name + "_queries() q ORDER BY q.query_nr")
	for _, row := range rows {
		s.Queries = append(s.Queries, Query{queryPrefix + row[0].String, trimStatement(row[1].String)})
	}
	return s, err
}

func trimStatement(text string) string { return strings.Trim(text, "; \n") }

// TablesOf returns the tables that q reads. A column alias that is spelled like a table does not count.
func (s Suite) TablesOf(q Query) []string {
	return slices.DeleteFunc(slices.Clone(s.Tables), func(table string) bool {
		return !regexp.MustCompile(`(?i)(\bfrom\s|\bjoin\s|,)\s*` + table + `\b`).MatchString(q.SQL)
	})
}

// Generate returns the folder under cacheDir that holds the suite's Parquet files, writing them if it is absent.
// The folder appears only once it is complete.
func (s Suite) Generate(cacheDir string) (dir string, err error) {
	dir = filepath.Join(cacheDir, s.Label)
	if exists(dir) {
		return dir, nil
	}
	if err := os.MkdirAll(cacheDir, 0o777); err != nil {
		return "", err
	}
	partial, err := os.MkdirTemp(cacheDir, ".partial-")
	if err != nil {
		return "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(partial)) }()
	if err := s.write(partial); err != nil {
		return "", fmt.Errorf("generating %s: %w", s.Label, err)
	}
	// Another run may have got there first, with the same data.
	if err := os.Rename(partial, dir); err != nil && !exists(dir) {
		return "", err
	}
	return dir, nil
}

func (s Suite) write(dir string) error {
	db, err := duck.Open()
	if err != nil {
		return err
	}
	script := "SET temp_directory = " + duck.Quote(filepath.Join(dir, ".spill")) + ";\n" + trimStatement(s.create)
	for _, table := range s.Tables {
		path := duck.TablePath(dir, table)
		if strings.Contains(s.layouts[table], "PARTITION_BY") {
			path = filepath.Join(dir, table)
		}
		script += fmt.Sprintf(";\nCOPY %s TO %s %s", table, duck.Quote(path), s.layouts[table])
	}
	return errors.Join(db.Exec(script), db.Close())
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
