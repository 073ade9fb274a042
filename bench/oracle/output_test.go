package oracle

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/bench/internal/duck"
)

// writtenColumns have every type, as functions of an integer n.
var writtenColumns = []string{
	"n % 3 = 0", "(n % 256 - 128)::TINYINT", "(-n)::SMALLINT", "(n * 70001)::INT", "n * 922337203685477 - 9223372036854775807",
	"(n % 256)::UTINYINT", "(65535 - n)::USMALLINT", "(4294967295 - n * 300000)::UINTEGER", "18446744073709551615::UBIGINT - (n * 1e14)::UBIGINT",
	"(n / 8)::FLOAT", "n / 7 - 5", "['nan', '-inf', '0.0', '1e300'][n % 4 + 1]::DOUBLE",
	"(n * 0.01 - 9)::DECIMAL(9,2)", "(n * -1.001)::DECIMAL(18,3)", "(n * 1234567890123456789012.5 - 1234567890123456789012345.5)::DECIMAL(38,8)",
	`['', 'é,"#', 'NULL', 'a' || chr(10) || chr(27)][n % 4 + 1] || repeat('x', n % 300 // 299 * 300)`, `('\x00\xFF' || n)::BLOB`,
	"DATE '1969-01-01' + n::INT", "TIME '23:59:59.999999' - INTERVAL (n) SECOND", "TIMESTAMP '1969-12-31 01:02:03.000004' + INTERVAL (n) HOUR",
	"TIMESTAMPTZ '2024-01-01 00:00:00+02' + INTERVAL (n) MINUTE", "('2024-01-01 00:00:00.1' || n)::TIMESTAMP_NS",
	"INTERVAL '14 months 04:05:06.007' + INTERVAL (n) DAY", "(['0', 'f'][n % 2 + 1] || '0000000-0000-4000-8000-0000000' || (10000 + n))::UUID", `('{"a":' || n || '}')::JSON`,
	"[NULL, [], [n], [NULL, n, 2]][n % 4 + 1]", "[[[n::VARCHAR, NULL], [], NULL], [], [['b']]][n % 3 + 1]",
	"{'a': nullif(n % 3, 0), 's': [{'x': [n / 2], 'y': 'y'}, NULL][n % 2 + 1]}", "[{'a': n, 'l': [true]}, NULL, {'a': NULL, 'l': NULL}]",
	"[MAP {'k': [n, NULL], 'l': NULL}, MAP {}][n % 2 + 1]", "MAP {{'a': nullif(n % 2, 0)}: MAP {n: 1.5}}",
}

// writtenQuery returns the columns with few or many distinct values, and with NULLs alone, in long runs, or not at all.
func writtenQuery(values int, present string) string {
	columns := make([]string, len(writtenColumns))
	for i, c := range writtenColumns {
		columns[i] = fmt.Sprintf("CASE WHEN %s THEN %s END AS c%d", present, c, i)
	}
	return fmt.Sprintf("SELECT %s FROM (SELECT range AS i, range * 7 %% %d AS n FROM range(5000))", strings.Join(columns, ", "), values)
}

func copyWithShufsql(t *testing.T, query, path, options string, settings ...string) {
	t.Helper()
	engine, err := shufsql.Open(shufsql.Options{MemoryLimit: 256 << 20, AllowWrites: true})
	must(t, err)
	defer func() { must(t, engine.Close()) }()
	_, err = engine.Exec(t.Context(), strings.Join(settings, ";")+"; COPY ("+query+") TO ? ("+options+")", path)
	must(t, err)
}

func sameInDuckDB(t *testing.T, db *duck.DB, got, want string) {
	t.Helper()
	a, err := db.Query(got)
	must(t, err)
	b, err := db.Query(want)
	must(t, err)
	must(t, diff(a, b))
}

func TestDuckDBReadsOurParquet(t *testing.T) {
	db := openDuckDB(t)
	for _, c := range []struct {
		values           int
		present, options string
	}{
		{9973, "true", "COMPRESSION snappy"}, {9973, "i % 5 > 0", "COMPRESSION zstd, ROW_GROUP_SIZE 3000"}, {300, "i // 100 % 3 > 0", "COMPRESSION gzip"},
		{1, "i > 2500", "COMPRESSION lz4, ROW_GROUP_SIZE 2049"}, {12, "i < 0", "COMPRESSION brotli"}, {12, "true", "COMPRESSION uncompressed"},
	} {
		t.Run(c.options, func(t *testing.T) {
			query, path := writtenQuery(c.values, c.present), filepath.Join(t.TempDir(), "t.parquet")
			for _, batches := range []string{"SET batch_rows = 0", "SET batch_rows = 21"} {
				copyWithShufsql(t, query, path, c.options, batches)
				sameInDuckDB(t, db, "FROM "+duck.Quote(path), query)
			}
		})
	}
}

func TestOurParquetHasDuckDBsStatistics(t *testing.T) {
	db, dir := openDuckDB(t), t.TempDir()
	ours, theirs := filepath.Join(dir, "a.parquet"), filepath.Join(dir, "b.parquet")
	for _, values := range []int{9973, 50} {
		query := writtenQuery(values, "i % 5 > 0")
		copyWithShufsql(t, query, ours, "FORMAT parquet")
		must(t, db.Exec("COPY ("+query+") TO "+duck.Quote(theirs)))
		statistics := func(path string) string {
			return "SELECT path_in_schema, stats_min_value, stats_max_value FROM parquet_metadata(" + duck.Quote(path) + ") WHERE stats_min_value NOTNULL"
		}
		sameInDuckDB(t, db, statistics(ours)+" EXCEPT "+statistics(theirs), statistics(ours)+" LIMIT 0")
		sameInDuckDB(t, db, "SELECT count(*) >= 30 FROM ("+statistics(ours)+")", "SELECT true")
	}
}

func TestOurTextIsDuckDBs(t *testing.T) {
	db, query := openDuckDB(t), writtenQuery(300, "i % 50 > 0")
	for _, options := range []string{"FORMAT csv", "FORMAT csv, DELIMITER '.', NULL '1', QUOTE '''', ESCAPE '\\'", "FORMAT csv, FORCE_QUOTE *", "FORMAT json", "FORMAT json, ARRAY"} {
		var lines [2][]string
		ours, theirs := filepath.Join(t.TempDir(), "t"), filepath.Join(t.TempDir(), "t")
		copyWithShufsql(t, query, ours, options)
		must(t, db.Exec("COPY ("+query+") TO "+duck.Quote(theirs)+" ("+options+")"))
		for i, path := range []string{ours, theirs} {
			text, err := os.ReadFile(path)
			must(t, err)
			lines[i] = append(strings.Split(string(text), "\n"), "the end")
		}
		for i, want := range lines[1] {
			if lines[0][i] != want {
				t.Errorf("%s: line %d is\n%s, want\n%s", options, i+1, lines[0][i], want)
				break
			}
		}
	}
}

func TestDuckDBReadsOurPartitions(t *testing.T) {
	const query = `SELECT range AS n, ['a/b c', '', NULL, '..', 'é%=', 'null', '__HIVE_DEFAULT_PARTITION__'][range % 7 + 1] AS k,
		DATE '2020-01-01' + (range % 2)::INT AS zday FROM range(100)`
	db, dir := openDuckDB(t), filepath.Join(t.TempDir(), "out")
	copyWithShufsql(t, query, dir, "FORMAT parquet, PARTITION_BY (k, zday)")
	sameInDuckDB(t, db, "FROM "+duck.Quote(dir+"/*/*/*.parquet")+" ORDER BY n", query)
}

func TestArrow17ReadsOurArrow(t *testing.T) {
	const query = `SELECT 1::UTINYINT AS u, sum(2) AS h, 1.5 AS d, 'é' AS s, NULL::DOUBLE AS f, DATE '2020-01-02' AS day, TIMESTAMPTZ '2020-01-02' AS ts,
		INTERVAL 1 DAY AS i, [1, NULL] AS l, {'a': true} AS st, MAP {'k': 1} AS m, '00000000-0000-0000-0000-000000000001'::UUID AS id, '[]'::JSON AS j`
	const want = `u: uint8
h: decimal(38, 0)
d: decimal(2, 1)
s: utf8
f: float64
day: date32
ts: timestamp[us, tz=UTC]
i: month_day_nano_interval
l: list<item: int32, nullable>
st: struct<a: bool>
m: map<utf8, int32, items_nullable>
id: fixed_size_binary[16]
j: utf8
{"d":"1.5","day":"2020-01-02","f":null,"h":"2","i":{"months":0,"days":1,"nanoseconds":0},"id":"AAAAAAAAAAAAAAAAAAAAAQ==","j":"[]",` +
		`"l":[1,null],"m":[{"key":"k","value":1}],"s":"é","st":{"a":true},"ts":"2020-01-02 00:00:00Z","u":1}
`
	program := filepath.Join(t.TempDir(), "arrow17")
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", program, "../cmd/arrow17").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	for _, options := range []string{"FORMAT arrow", "FORMAT arrow, COMPRESSION zstd", "FORMAT arrows", "FORMAT arrows, COMPRESSION lz4"} {
		path := filepath.Join(t.TempDir(), "t")
		copyWithShufsql(t, query, path, options)
		read := exec.CommandContext(t.Context(), program, path)
		if strings.Contains(options, "arrows") {
			stream, err := os.ReadFile(path)
			must(t, err)
			read.Args, read.Stdin = read.Args[:1], strings.NewReader(string(stream))
		}
		if got, err := read.CombinedOutput(); err != nil || string(got) != want {
			t.Errorf("%s: %v: got\n%s", options, err, got)
		}
	}
}

// BenchmarkWriters times COPY beside DuckDB's, from one Parquet file. DuckDB has no Arrow writer without an extension.
func BenchmarkWriters(b *testing.B) {
	db, err := duck.Open()
	must(b, err)
	defer func() { must(b, db.Close()) }()
	dir := b.TempDir()
	source := duck.Quote(filepath.Join(dir, "lineitem.parquet"))
	must(b, db.Exec("CALL dbgen(sf = 0.3); COPY lineitem TO "+source))
	engine, err := shufsql.Open(shufsql.Options{AllowAnyPath: true, AllowWrites: true})
	must(b, err)
	defer func() { must(b, engine.Close()) }()
	const nested = "l_orderkey, [l_partkey, l_suppkey] AS keys, {'mode': l_shipmode, 'tax': l_tax} AS terms"
	for _, c := range []struct{ name, columns, options string }{
		{"parquet", "*", "FORMAT parquet"}, {"parquet-zstd", "*", "FORMAT parquet, COMPRESSION zstd"},
		{"parquet-partitioned", "*", "FORMAT parquet, PARTITION_BY l_shipmode, OVERWRITE"},
		{"csv", "*", "FORMAT csv"}, {"csv-zstd", "*", "FORMAT csv, COMPRESSION zstd"}, {"json", "*", "FORMAT json"}, {"arrow", "*", "FORMAT arrow"},
		{"nested-parquet", nested, "FORMAT parquet"}, {"nested-csv", nested, "FORMAT csv"}, {"nested-json", nested, "FORMAT json"},
	} {
		timed := func(name string, run func(statement string) error) {
			b.Run(c.name+"/"+name, func(b *testing.B) {
				statement := fmt.Sprintf("COPY (SELECT %s FROM %s) TO %s (%s)", c.columns, source, duck.Quote(filepath.Join(b.TempDir(), "out")), c.options)
				for b.Loop() {
					must(b, run(statement))
				}
			})
		}
		timed("shufsql", func(statement string) error {
			_, err := engine.Exec(b.Context(), statement)
			return err
		})
		if c.name != "arrow" {
			timed("duckdb", db.Exec)
		}
	}
}
