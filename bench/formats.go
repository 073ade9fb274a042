package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/shufsql/shufsql/bench/internal/answer"
	"github.com/shufsql/shufsql/bench/internal/duck"
)

// A formatTable is rows to write and read, made from TPC-H's lineitem.
type formatTable struct {
	name, columns string
	// checksum reads every value, which statistics could not answer for.
	checksum string
}

var (
	flatTable = formatTable{"flat", "*", `count(*) AS n, sum(l_orderkey + l_partkey + l_suppkey + l_linenumber) AS keys,
		sum(l_quantity + l_extendedprice + l_discount + l_tax)::DOUBLE AS amounts,
		sum(l_receiptdate - l_shipdate) AS transit, sum(l_commitdate - DATE '1992-01-01') AS days,
		sum(length(l_returnflag) + length(l_linestatus) + length(l_shipinstruct) + length(l_shipmode) + length(l_comment)) AS letters`}
	nestedTable = formatTable{"nested", `l_orderkey AS id, {'part': l_partkey, 'ship': {'day': l_shipdate, 'mode': l_shipmode}} AS item,
		[l_partkey, l_suppkey, l_linenumber] AS keys, string_split(l_comment, ' ') AS words`,
		`count(*) AS n, sum(id + item.part + keys[2] + len(keys)) AS numbers, sum(item.ship.day - DATE '1992-01-01') AS days,
		sum(length(item.ship.mode) + len(words) + length(words[-1])) AS letters`}
)

// A fileFormat is one way to store a table.
type fileFormat struct {
	table         formatTable
	file, options string // of COPY
	// peer is the file that DuckDB writes and reads instead, if it cannot do this one without an extension.
	peer string
}

var fileFormats = []fileFormat{
	{flatTable, "plain.parquet", "FORMAT parquet, COMPRESSION uncompressed", ""},
	{flatTable, "snappy.parquet", "FORMAT parquet, COMPRESSION snappy", ""},
	{flatTable, "zstd.parquet", "FORMAT parquet, COMPRESSION zstd", ""},
	{flatTable, "gzip.parquet", "FORMAT parquet, COMPRESSION gzip", ""},
	{flatTable, "lz4.parquet", "FORMAT parquet, COMPRESSION lz4_raw", ""},
	{flatTable, "flat.csv", "FORMAT csv", ""},
	{flatTable, "flat.tsv", "FORMAT csv, DELIMITER '\t'", ""},
	{flatTable, "flat.csv.gz", "FORMAT csv, COMPRESSION gzip", ""},
	{flatTable, "flat.csv.zst", "FORMAT csv, COMPRESSION zstd", ""},
	{flatTable, "flat.jsonl", "FORMAT json", ""},
	{flatTable, "flat.json", "FORMAT json, ARRAY true", ""},
	{flatTable, "flat.jsonl.zst", "FORMAT json, COMPRESSION zstd", ""},
	{flatTable, "flat.arrow", "FORMAT arrow", "plain.parquet"},
	{nestedTable, "nested.parquet", "FORMAT parquet, COMPRESSION snappy", ""},
	{nestedTable, "nested.jsonl", "FORMAT json", ""},
	{nestedTable, "nested.arrow", "FORMAT arrow", "nested.parquet"},
}

// formats times every writer and reader beside DuckDB's. Both engines read the files that DuckDB wrote,
// and DuckDB checks those that shufsql wrote.
func formats(ctx context.Context, r *runner, jobs []job) (err error) {
	dir, err := os.MkdirTemp(r.dataDir, ".formats-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	b, rows := formatBench{runner: r, dir: dir, byFile: map[string]fileFormat{}}, r.size.Rows/10
	for _, table := range []formatTable{flatTable, nestedTable} {
		query := fmt.Sprintf("SELECT %s FROM %s LIMIT %d", table.columns, duck.Quote(duck.TablePath(jobs[0].dir, "lineitem")), rows)
		if err := r.db.Exec("COPY (" + query + ") TO " + b.source(table)); err != nil {
			return err
		}
	}
	var writes, reads []job
	for _, f := range fileFormats {
		b.byFile[f.file] = f
		theirs := f
		if f.peer != "" {
			theirs = b.byFile[f.peer]
		}
		// A writer prints nothing, so its COPY comes before a query that does.
		write := job{Name: f.file, SQL: "SELECT 1 AS one", suite: fmt.Sprint("Writing up to ", rows, " rows"), dir: jobs[0].dir}
		write.views = b.copy(theirs, "duckdb")
		read := job{Name: f.file, SQL: b.checksum(theirs, "duckdb"), suite: "Reading them", dir: jobs[0].dir}
		writes, reads = append(writes, write), append(reads, read)
	}
	fmt.Println("DuckDB has no Arrow files without an extension, so it writes and reads Parquet in their place.")
	return errors.Join(
		r.timePair(ctx, writes, "shufsql", "DuckDB", b.writer, r.duckDB),
		b.checkWritten(),
		r.timePair(ctx, reads, "shufsql", "DuckDB", b.reader, r.duckDB))
}

type formatBench struct {
	*runner
	dir    string
	byFile map[string]fileFormat
}

// path returns a file's path as SQL spells it.
func (b formatBench) path(author, file string) string {
	return duck.Quote(filepath.Join(b.dir, author+"-"+file))
}

func (b formatBench) source(t formatTable) string { return b.path("source", t.name+".parquet") }

func (b formatBench) copy(f fileFormat, author string) string {
	return fmt.Sprintf("COPY (FROM %s) TO %s (%s);\n", b.source(f.table), b.path(author, f.file), f.options)
}

func (b formatBench) checksum(f fileFormat, author string) string {
	return "SELECT " + f.table.checksum + " FROM " + b.path(author, f.file)
}

func (b formatBench) writer(j job, spillDir, profilePath string) []string {
	if f, ok := b.byFile[j.Name]; ok {
		j.SQL = b.copy(f, "shufsql") + j.SQL
	}
	return b.shufsql()(j, spillDir, profilePath)
}

func (b formatBench) reader(j job, spillDir, profilePath string) []string {
	if f := b.byFile[j.Name]; f.peer != "" {
		j.SQL = b.checksum(f, "shufsql")
	}
	return b.shufsql()(j, spillDir, profilePath)
}

// checkWritten has DuckDB read what shufsql wrote. A file that it cannot read is checked when shufsql reads it.
func (b formatBench) checkWritten() error {
	var errs []error
	var checked []string
	for _, f := range fileFormats {
		if f.peer != "" {
			continue
		}
		want, wantErr := b.db.Query("SELECT " + f.table.checksum + " FROM " + b.source(f.table))
		got, gotErr := b.db.Query(b.checksum(f, "shufsql"))
		if err := cmp.Or(wantErr, gotErr, answer.Diff(got, want)); err != nil {
			errs = append(errs, fmt.Errorf("shufsql wrote %s wrongly: %w", f.file, err))
		} else {
			checked = append(checked, f.file)
		}
	}
	fmt.Printf("DuckDB finds the right values in shufsql's %s.\n\n", strings.Join(checked, ", "))
	return errors.Join(errs...)
}
