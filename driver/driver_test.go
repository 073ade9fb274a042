package driver_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"
	"uuid"

	"go.uber.org/goleak"

	"github.com/shufsql/shufsql"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, name string) *sql.DB {
	t.Helper()
	db, err := sql.Open("shufsql", name)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func TestValuesAndColumnTypes(t *testing.T) {
	db := open(t, "")
	for _, c := range []struct {
		expr, typeName string
		want           any
	}{
		{"true", "BOOLEAN", true},
		{"-7::TINYINT", "TINYINT", int64(-7)},
		{"18446744073709551615::UBIGINT", "UBIGINT", uint64(1<<64 - 1)},
		{"sum(3)", "HUGEINT", int64(3)},
		{"1.1::FLOAT", "FLOAT", float32(1.1)},
		{"1.1::DOUBLE", "DOUBLE", 1.1},
		{"12.50::DECIMAL(30,2)", "DECIMAL(30,2)", "12.50"},
		{"''", "VARCHAR", ""},
		{`'\x00a'::BLOB`, "BLOB", []byte{0, 'a'}},
		{`'{"a":1}'::JSON`, "JSON", []byte(`{"a":1}`)},
		{"DATE '1969-12-31'", "DATE", time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC)},
		{"TIME '01:02:03'", "TIME", time.Date(1, 1, 1, 1, 2, 3, 0, time.UTC)},
		{"TIMESTAMPTZ '2026-01-02 03:04:05.000006+01'", "TIMESTAMP WITH TIME ZONE", time.Date(2026, 1, 2, 2, 4, 5, 6000, time.UTC)},
		{"'2026-01-02 03:04:05.000000007'::TIMESTAMP_NS", "TIMESTAMP_NS", time.Date(2026, 1, 2, 3, 4, 5, 7, time.UTC)},
		{"INTERVAL '1 month 2 days 3 seconds'", "INTERVAL", shufsql.Interval{Months: 1, Days: 2, Micros: 3e6}},
		{"'f0000000-0000-0000-0000-000000000001'::UUID", "UUID", "f0000000-0000-0000-0000-000000000001"},
		{"[1, NULL]", "INTEGER[]", []any{int64(1), nil}},
		{"{'a': 'x'}", "STRUCT(a VARCHAR)", map[string]any{"a": "x"}},
		{"MAP {1: 'x'}", "MAP(INTEGER, VARCHAR)", map[any]any{int64(1): "x"}},
	} {
		rows, err := db.Query("SELECT unnest([x, NULL]) AS v FROM (SELECT " + c.expr + " AS x)")
		must(t, err)
		columns, err := rows.ColumnTypes()
		must(t, err)
		var got []any
		for rows.Next() {
			var v any
			must(t, rows.Scan(&v))
			got = append(got, v)
		}
		must(t, rows.Err())
		if column := columns[0]; column.Name() != "v" || column.DatabaseTypeName() != c.typeName || column.ScanType() != reflect.TypeOf(c.want) {
			t.Errorf("%s: the column is %s %s, of the Go type %s", c.expr, column.Name(), column.DatabaseTypeName(), column.ScanType())
		}
		if precision, scale, ok := columns[0].DecimalSize(); ok != strings.HasPrefix(c.typeName, "DECIMAL") || ok && (precision != 30 || scale != 2) {
			t.Errorf("%s: the decimal size is %d, %d, %t", c.expr, precision, scale, ok)
		}
		if !reflect.DeepEqual(got, []any{c.want, nil}) {
			t.Errorf("%s: got %#v, want %#v and nil", c.expr, got, c.want)
		}
	}
}

func TestScanIntoUsualTypes(t *testing.T) {
	db := open(t, "")
	var (
		total   int32
		price   float64
		huge    string
		missing sql.NullString
		absent  *time.Time
		raw     json.RawMessage
	)
	must(t, db.QueryRow("SELECT sum(5), 1.25, 2::HUGEINT << 100, NULL::TEXT, NULL::DATE, '[1]'::JSON").Scan(&total, &price, &huge, &missing, &absent, &raw))
	if got, want := fmt.Sprintln(total, price, huge, missing.Valid, absent, string(raw)), "5 1.25 2535301200456458802993406410752 false <nil> [1]\n"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if err := db.QueryRow("SELECT 'infinity'::DATE").Scan(new(time.Time)); err == nil {
		t.Error("infinity became a time.Time")
	}
}

// Scanning skips database/sql's conversion for a few types, and must give what that would.
func TestScanConvertsAsDatabaseSQLDoes(t *testing.T) {
	db := open(t, "")
	for _, expr := range []string{
		"NULL::BIGINT", "NULL::VARCHAR", "true", "-7::TINYINT", "4000000000::UINTEGER", "5::UBIGINT", "sum(3)", "1.1::FLOAT", "1.1::DOUBLE", "12.50", "'12'",
		"'1'::JSON", "DATE '1969-12-31'", "DATE 'infinity'", "TIME '01:02:03'", "'2026-01-02 03:04:05.000000007'::TIMESTAMP_NS",
	} {
		var natural any
		must(t, db.QueryRow("SELECT "+expr).Scan(&natural))
		for _, zero := range []any{int64(0), 0.0, "", time.Time{}} {
			got, want := reflect.New(reflect.TypeOf(zero)).Interface(), reflect.New(reflect.TypeOf(zero)).Interface()
			err, wantErr := db.QueryRow("SELECT "+expr).Scan(got), sql.ConvertAssign(driver.ScanContext{}, want, natural)
			if (err == nil) != (wantErr == nil) || !reflect.DeepEqual(got, want) {
				t.Errorf("%s into %T: got %v, %v; want %v, %v", expr, zero, reflect.ValueOf(got).Elem(), err, reflect.ValueOf(want).Elem(), wantErr)
			}
		}
	}
}

func TestUUIDsGoInAndOut(t *testing.T) {
	var got uuid.UUID
	var typeName string
	want := uuid.MustParse("f0000000-0000-0000-0000-000000000001")
	must(t, open(t, "").QueryRow("SELECT $1, typeof($1)", want).Scan(&got, &typeName))
	if got != want || typeName != "UUID" {
		t.Errorf("got %s, a %s", got, typeName)
	}
}

func TestConnectionsShareTablesButNotSettings(t *testing.T) {
	db, ctx := open(t, "?spill_dir="+t.TempDir()+"&exchange_force_spill=true&spill_max_bytes=1GB"), t.Context()
	var conns [2]*sql.Conn
	for i := range conns {
		var err error
		conns[i], err = db.Conn(ctx)
		must(t, err)
		defer func() { must(t, conns[i].Close()) }()
	}
	inserted, err := conns[0].ExecContext(ctx, "CREATE TABLE t AS SELECT hash(i) AS h FROM range(?) t(i); SET spill_max_bytes = '1KB'", 10_000)
	must(t, err)
	if rows, err := inserted.RowsAffected(); rows != 10_000 || err != nil {
		t.Errorf("%d rows were inserted: %v", rows, err)
	}
	for i, want := range []error{shufsql.ErrSpillLimit, nil} {
		if err := conns[i].QueryRowContext(ctx, "SELECT count(DISTINCT h) FROM t").Scan(new(int)); !errors.Is(err, want) {
			t.Errorf("connection %d: the error is %v, want %v", i, err, want)
		}
	}
}

func TestPreparedStatementsAndNestedQueries(t *testing.T) {
	db := open(t, "?table=u=../testdata/demo/users.parquet&memory_limit=32MiB")
	count, err := db.Prepare("SELECT count(*) FROM u WHERE list_contains(?, user_id)")
	must(t, err)
	outer, err := db.Query("FROM range(1000000000000)")
	must(t, err)
	for i := 0; i < 3 && outer.Next(); i++ {
		var id, found int64
		must(t, outer.Scan(&id))
		must(t, count.QueryRow([]int64{0, id, -1}).Scan(&found))
		if want := min(id+1, 2); found != want {
			t.Errorf("found %d users, want %d", found, want)
		}
	}
	must(t, errors.Join(outer.Err(), outer.Close(), count.Close()))
}

func TestQueryRunsAnyStatement(t *testing.T) {
	db := open(t, "")
	if err := db.QueryRow("CREATE TABLE t AS SELECT 7").Scan(); !errors.Is(err, sql.ErrNoRows) {
		t.Errorf("the error is %v, want no rows", err)
	}
	var got int
	if err := db.QueryRow("FROM t").Scan(&got); got != 7 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
}

func TestErrors(t *testing.T) {
	db := open(t, "")
	cancelled, cancel := context.WithCancel(t.Context())
	rows, err := db.QueryContext(cancelled, "SELECT sum(hash(i)) FROM range(1000000000000) t(i)")
	must(t, err)
	cancel()
	rows.Next()
	_, noTransaction := db.Begin()
	_, noFile := db.Exec("FROM '../testdata/demo/users.parquet'")
	_, noWrite := db.Exec("COPY (SELECT 1) TO ?", t.TempDir()+"/out.csv")
	_, noChannel := db.Exec("SELECT ?", make(chan int))
	for _, c := range [][2]error{
		{rows.Err(), context.Canceled}, {noTransaction, shufsql.ErrUnsupported}, {noFile, shufsql.ErrNotAllowed},
		{noWrite, shufsql.ErrNotAllowed}, {noChannel, shufsql.ErrConversion},
	} {
		if !errors.Is(c[0], c[1]) {
			t.Errorf("the error is %v, want %v", c[0], c[1])
		}
	}
	if _, ok := errors.AsType[*shufsql.SQLError](db.QueryRow("SELECT nope").Err()); !ok {
		t.Error("an unknown column gives no SQLError")
	}
	for name, want := range map[string]string{
		"data.db": "starts with ?", "?memory_limit=lots": "1GiB", "?threads=x": "threads", "?table=t": "NAME=PATH", "?allow_writes=maybe": "allow_writes",
		"?dri=.": `"dri" is unknown`, "?dir=%zz": "escape", "?dir=nowhere": "nowhere", "?allow_dir=nowhere": "nowhere", "?dialect=tsql": "dialect",
	} {
		if _, err := sql.Open("shufsql", name); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: the error is %v, want %q", name, err, want)
		}
	}
}
