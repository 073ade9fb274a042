package shufsql_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
)

// A lake is an engine, and a folder for which DIR stands in its SQL.
type lake struct {
	*testing.T
	engine *shufsql.Engine
	dir    string
}

func newLake(t *testing.T) lake {
	engine, err := shufsql.Open(shufsql.Options{AllowAnyPath: true, AllowWrites: true, Threads: 2})
	must(t, err)
	t.Cleanup(func() { must(t, engine.Close()) })
	return lake{t, engine, filepath.ToSlash(t.TempDir())}
}

func (l lake) run(sql string) (string, error) {
	result, err := l.engine.Query(l.Context(), strings.ReplaceAll(sql, "DIR", l.dir))
	if err != nil {
		return "", err
	}
	defer result.Release()
	var rows []string
	_, err = arrowio.SpellRows(result, math.MaxInt64, func(row []string) { rows = append(rows, strings.Join(row, " ")) })
	return strings.ReplaceAll(strings.Join(rows, "; "), l.dir, "DIR"), err
}

func (l lake) put(name, text string) {
	must(l.T, os.MkdirAll(filepath.Dir(filepath.Join(l.dir, name)), 0o700))
	must(l.T, os.WriteFile(filepath.Join(l.dir, name), []byte(text), 0o600))
}

func (l lake) write(name, query string) {
	l.put(name, "")
	_, err := l.engine.Exec(l.Context(), "COPY ("+query+") TO '"+l.dir+"/"+name+"'")
	must(l.T, err)
}

func (l lake) gives(sql, want string) {
	l.Helper()
	if got, err := l.run(sql); got != want || err != nil {
		l.Errorf("%s gives %q (%v), want %q", sql, got, err, want)
	}
}

func (l lake) fails(sql string, parts ...string) {
	l.Helper()
	_, err := l.run(sql)
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			l.Errorf("%s gives the error %v, want one with %q", sql, err, part)
		}
	}
}

func TestPartitionsArePrunedBeforeTheyAreOpened(t *testing.T) {
	l := newLake(t)
	l.put("t/y=2019/city=Oslo/a.parquet", "broken")
	l.write("t/y=2020/city=San%20Jos%C3%A9/a.parquet", "SELECT 1 AS v")
	l.write("t/y=2021/city=Oslo/a.parquet", "SELECT 2.5::DOUBLE AS v, {n: 7} AS extra")
	l.write("t/y=2022/city=__HIVE_DEFAULT_PARTITION__/a.parquet", "SELECT 3 AS v")
	l.gives("FROM 'DIR/t' WHERE y = 2020", "1 San José 2020")
	l.gives("SELECT sum(v), max(extra.n) FROM 'DIR/t' WHERE y % 100 >= 20", "6.5 7")
	l.gives("SELECT extra.n FROM 'DIR/t' WHERE y = 2020", "NULL")
	l.gives("SELECT v FROM 'DIR/t/*/*/*.parquet' WHERE city IS NULL OR y = 2020 AND v > 0", "1; 3")
	l.gives("SELECT count(*), sum(v) FROM 'DIR/t' WHERE y = 1900", "0 NULL")
	l.gives("SELECT filename FROM 'DIR/t' WHERE filename LIKE '%=2021/%'", "DIR/t/y=2021/city=Oslo/a.parquet")
	l.gives("WITH c AS (FROM 'DIR/t') SELECT a.v, b.v FROM c a, c b WHERE a.y = 2020 AND b.y = 2022", "1 3")
	l.gives("SELECT v FROM 'DIR/t' WHERE y = 2020 AND v < (SELECT max(v) FROM 'DIR/t' WHERE y = 2022)", "1")
	l.gives("SELECT t.v FROM range(2020, 2023) r(y) JOIN 'DIR/t' t USING (y) WHERE r.y = 2022", "3")
	l.fails("SELECT sum(v) FROM 'DIR/t' WHERE city = 'Oslo'", "y=2019", "not a Parquet file")
	l.fails("SELECT absent FROM 'DIR/t' WHERE y = 2020", `unknown column "absent"`)
	must(t, os.RemoveAll(l.dir+"/t/y=2019"))
	l.gives("SELECT column_name, column_type FROM (DESCRIBE FROM 'DIR/t')", "v DOUBLE; extra STRUCT(n INTEGER); city VARCHAR; y BIGINT")
}

func TestPartitionTypes(t *testing.T) {
	l := newLake(t)
	for values, want := range map[string]string{
		"1 -2 02 NULL": "BIGINT", "2 02": "VARCHAR", "01234 12345": "VARCHAR", "0 -0": "VARCHAR", "1 1.5": "VARCHAR", "1e3": "VARCHAR", "99999999999999999999": "VARCHAR", "NULL": "VARCHAR", "100%": "VARCHAR",
		"2020-01-02 __HIVE_DEFAULT_PARTITION__": "DATE", "2020-01-02%2003%3A04%3A05": "TIMESTAMP", "2020-01": "VARCHAR", "infinity": "VARCHAR",
	} {
		must(t, os.RemoveAll(l.dir+"/t"))
		for value := range strings.FieldsSeq(values) {
			l.put("t/p="+value+"/a.csv", "v\n1\n")
		}
		l.gives("SELECT DISTINCT typeof(p) FROM 'DIR/t'", want)
	}
}

func TestUnionByNameTakesEveryPartitionsColumns(t *testing.T) {
	l := newLake(t)
	l.write("t/p=1/a.parquet", "SELECT 1 AS a")
	l.write("t/p=2/a.parquet", "SELECT 2.5::DOUBLE AS a, 'x' AS b")
	l.gives("FROM read_parquet('DIR/t', union_by_name = true) WHERE p = 1", "1.0 NULL 1")
}

func TestLinkedFolderIsReadOnce(t *testing.T) {
	l := newLake(t)
	l.put("t/p=1/a.csv", "v\n1\n")
	l.put("elsewhere/a.csv", "v\n2\n")
	for link, target := range map[string]string{"t/p=1/up": "..", "t/latest": "p=1", "t/p=2": "../elsewhere"} {
		if err := os.Symlink(target, filepath.Join(l.dir, link)); err != nil {
			t.Skip(err)
		}
	}
	sandboxed, err := shufsql.Open(shufsql.Options{AllowDirs: []string{l.dir}})
	must(t, err)
	defer func() { must(t, sandboxed.Close()) }()
	for _, l.engine = range []*shufsql.Engine{l.engine, sandboxed} {
		for _, path := range []string{"t", "t/**/*.csv", "t/*/*.csv"} {
			l.gives("FROM 'DIR/"+path+"'", "1 1; 2 2")
		}
	}
}

func TestHomeFolder(t *testing.T) {
	l := newLake(t)
	t.Setenv("HOME", l.dir)
	t.Setenv("USERPROFILE", l.dir)
	l.gives("COPY (SELECT 1 AS v) TO '~/a.csv'; SELECT v, filename FROM '~/*.csv'", "1 DIR/a.csv")
	sandboxed, err := shufsql.Open(shufsql.Options{})
	must(t, err)
	defer func() { must(t, sandboxed.Close()) }()
	l.engine = sandboxed
	l.fails("FROM '~/a.csv'", `"~/a.csv" is not allowed`)
}

func TestAppendRefusesATableWithALog(t *testing.T) {
	l := newLake(t)
	l.put("t/_delta_log/0.json", "{}")
	for _, folder := range []string{"t/", "t/p=1/"} {
		l.fails("COPY (SELECT 1 AS v) TO 'DIR/"+folder+"' (APPEND); SELECT 1", "a Delta table")
	}
}

func TestFileOptions(t *testing.T) {
	l := newLake(t)
	l.write("t/p=01/a.parquet", "SELECT range AS v, 'é'::VARCHAR AS s, encode('é') AS b FROM range(3)")
	l.write("other.parquet", "SELECT 'x' AS v, 'mine' AS filename")
	l.gives("FROM read_parquet('DIR/t', filename = true, file_row_number = true, binary_as_string = true) WHERE v = 2", "2 é é 2 DIR/t/p=01/a.parquet 1")
	l.gives("SELECT source, p FROM read_parquet('DIR/t', filename := 'source', hive_types_autocast := false, union_by_name := true) LIMIT 1", "DIR/t/p=01/a.parquet 01")
	l.gives("SELECT p FROM read_parquet('DIR/t', hive_types = {'P': 'DECIMAL(3, 1)'}) LIMIT 1", "1.0")
	l.gives("SELECT filename FROM 'DIR/other.parquet', 'DIR/t' LIMIT 1", "mine")
	l.fails("SELECT p FROM read_parquet('DIR/t', hive_partitioning = false)", `unknown column "p"`)
	l.fails("FROM read_parquet(['DIR/t', 'DIR/other.parquet'], hive_partitioning = true)", "different keys", "other.parquet")
	l.fails("SELECT v FROM read_parquet(['DIR/t', 'DIR/other.parquet'])", "BIGINT in", "a.parquet", "VARCHAR in", "other.parquet")
	l.fails("FROM read_parquet('DIR/t', hive_types = {'p': 'DATE'})", `"01"`, "DATE")
	l.fails("FROM read_parquet('DIR/t', hive_types = {'p': 'INT, 1'})", "is not a type")
	l.fails("FROM read_parquet('DIR/t', hive_types = {'q': 'INT'})", "not a partition key")
	l.fails("FROM read_parquet('DIR/other.parquet', filename = true)", "already")
	l.fails("FROM read_parquet('DIR/t', file_row_number = 'maybe')", "true or false")
	l.fails("FROM read_parquet('DIR/t', encryption_config = 1)", "encryption_config is not supported")
	l.fails("FROM 'gs://bucket/t'", "gs:// URLs are not supported")
	l.gives("SELECT path_in_schema, stats_min_value, stats_max_value FROM parquet_metadata('DIR/t') WHERE column_id = 0", "v 0 2")
	l.gives("SELECT name, duckdb_type FROM parquet_schema('DIR/other.parquet') WHERE column_id > 0", "v VARCHAR; filename VARCHAR")
}

func TestUnnestReadsOnlyItsLeaves(t *testing.T) {
	l := newLake(t)
	l.write("t.parquet", "SELECT [{x: 1, y: 'intact', z: 3}, NULL] AS l")
	l.gives("SELECT e, l[1].y FROM 'DIR/t.parquet', unnest(l) u(e) WHERE e.x = 1", "{'x': 1, 'y': intact, 'z': 3} intact")
	data, err := os.ReadFile(l.dir + "/t.parquet")
	must(t, err)
	l.put("t.parquet", strings.ReplaceAll(string(data), "intact", "broke\xFF"))
	l.gives("SELECT e.z, l[1].x FROM 'DIR/t.parquet', unnest(l) u(e) WHERE e.x IS DISTINCT FROM 2", "3 1; NULL 1")
	l.fails("SELECT e.y FROM 'DIR/t.parquet', unnest(l) u(e)", "t.parquet")
}

func TestAccessReadsOnlyItsLeaves(t *testing.T) {
	l := newLake(t)
	l.write("t.parquet", "SELECT range AS i, {a: range, b: {c: 'c', d: 1}, l: [{x: range, y: 'y'}]} AS s FROM range(3)")
	for sql, want := range map[string][2]string{
		"SELECT s.b.c FROM t WHERE s.a = 1":                                  {"c", "(s.b.c) where (s.a = 1)"},
		"SELECT s.l[1].x FROM t ORDER BY i DESC LIMIT 1":                     {"2", "(i, s.l)"},
		"SELECT b.s.a FROM t a LEFT JOIN t b ON a.s.b.d = b.i + 100":         {"NULL; NULL; NULL", "(i, s.a)"},
		"SELECT sum(e.x) FROM t, unnest(s.l) u(e) WHERE e.x > 0 AND s.a < 5": {"3", "(s.l)"},
		"SELECT sum(b.d) FROM (SELECT s.b FROM t)":                           {"3", "(s.b.d)"},
	} {
		sql = "WITH t AS NOT MATERIALIZED (FROM 'DIR/t.parquet') " + sql
		l.gives(sql, want[0])
		if plan, err := l.run("EXPLAIN " + sql); !strings.Contains(plan, want[1]) {
			t.Errorf("%s is planned as %s (%v), want a scan of %s", sql, plan, err, want[1])
		}
	}
}

func TestPipesAreTables(t *testing.T) {
	if _, err := os.Stat("/dev/fd"); err != nil {
		t.Skip("pipes have no paths here")
	}
	l := newLake(t)
	l.write("t.parquet", "SELECT 21 AS v")
	parquet, err := os.ReadFile(l.dir + "/t.parquet")
	must(t, err)
	for _, data := range []string{string(parquet), "v\n21\n", ` {"v": 21}`} {
		r, w, err := os.Pipe()
		must(t, err)
		go func() { _, _ = w.WriteString(data); _ = w.Close() }()
		l.gives(fmt.Sprintf("SELECT a.v + b.v FROM '/dev/fd/%d' a, '/dev/fd/%[1]d' b", r.Fd()), "42")
		must(t, r.Close())
	}
}
