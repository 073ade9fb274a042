package shufsql_test

import (
	"database/sql"
	"errors"
	"math/big"
	"net/netip"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/shufsql/shufsql"
)

func scans[T any](h *harness, query string, want ...T) {
	h.t.Helper()
	if got, err := shufsql.Collect[T](h.Query(h.t.Context(), query)); err != nil || !reflect.DeepEqual(got, want) {
		h.t.Errorf("%s: got %#v and %v, want %#v", query, got, err, want)
	}
}

func cannotScan[T any](h *harness, query, want string) {
	h.t.Helper()
	if _, err := shufsql.Collect[T](h.Query(h.t.Context(), query)); !errors.Is(err, shufsql.ErrConversion) || !strings.Contains(err.Error(), want) {
		h.t.Errorf("%s: the error is %v, want ErrConversion with %q", query, err, want)
	}
}

func TestScanningValues(t *testing.T) {
	h := open(t, 32*mib)
	scans[int8](h, "VALUES (-128::HUGEINT), (127)", -128, 127)
	scans[uint64](h, "SELECT 18446744073709551615::UBIGINT", 1<<64-1)
	scans(h, "SELECT 0.1::DECIMAL(38, 30)", 0.1)
	scans(h, "SELECT 1.50", "1.50")
	scans(h, "SELECT 1.50", big.NewRat(3, 2))
	scans(h, "SELECT 1::HUGEINT << 100", new(big.Int).Lsh(big.NewInt(1), 100))
	scans(h, "VALUES (1), (NULL), (3)", new(1), nil, new(3))
	scans(h, "VALUES ('a'), (NULL)", sql.Null[string]{V: "a", Valid: true}, sql.Null[string]{})
	scans(h, "VALUES (''::BLOB), (NULL)", []byte{}, nil)
	scans(h, "SELECT INTERVAL '1 day 1 minute'", 24*time.Hour+time.Minute)
	scans(h, "SELECT TIME '01:00:00'", time.Hour)
	scans(h, "SELECT TIMESTAMP '1900-01-01 00:00:00.5'", time.Date(1900, 1, 1, 0, 0, 0, 5e8, time.UTC))
	scans(h, "SELECT 'f0000000-0000-0000-0000-000000000001'::UUID", [16]byte{0: 0xf0, 15: 1})
	scans(h, "SELECT '192.0.2.1'", netip.MustParseAddr("192.0.2.1"))
	scans(h, "VALUES ([[1], [], NULL]), (NULL)", [][]int{{1}, {}, nil}, nil)
	scans(h, "SELECT [1, 2]", [2]float32{1, 2})
	scans(h, "SELECT MAP {'a': [1]}", map[string][]int{"a": {1}})
	scans(h, `SELECT '{"a": 1}'::JSON`, map[string]int{"a": 1})
	scans[any](h, "SELECT MAP {[1]: (2, 'b')}", map[any]any{"[1]": []any{int64(2), "b"}})

	cannotScan[int8](h, "VALUES (1), (128)", "row 2")
	cannotScan[uint](h, "SELECT -1", "-1")
	cannotScan[int](h, "SELECT 1.5", "DECIMAL(2,1)")
	cannotScan[int](h, "SELECT 1::DOUBLE", "DOUBLE")
	cannotScan[float32](h, "SELECT 1e300", "float32")
	cannotScan[string](h, "SELECT NULL", "use a pointer")
	cannotScan[[]int](h, "SELECT [NULL::INT]", "use a pointer")
	cannotScan[[1]int](h, "SELECT [1, 2]", "list of 2")
	cannotScan[map[any]int](h, "SELECT MAP {[1]: 2}", "[1]")
	cannotScan[time.Time](h, "SELECT 'infinity'::DATE", "infinity")
	cannotScan[time.Duration](h, "SELECT INTERVAL 1 MONTH", "1 month")
	cannotScan[time.Duration](h, "SELECT 5", "INTEGER")
	cannotScan[int](h, "SELECT 1, 2", "use a struct")
	h.checkIdle()
}

func TestScanningStructs(t *testing.T) {
	type place struct{ X, Y int }
	type Hidden struct{ Behind int }
	type row struct {
		place
		*Hidden
		UserID  int
		Name    string `db:"full name"`
		Ignored int    `db:"-"`
		Home    *place
	}
	h := open(t, 32*mib)
	const query = `SELECT 1 AS x, i AS user_id, 'n' AS "full name", CASE WHEN i = 0 THEN {'y': 2} END AS home FROM range(2) t(i)`
	first, second := row{X: 1, Name: "n", Home: &place{Y: 2}}, row{X: 1, UserID: 1, Name: "n"}
	scans(h, query, first, second)
	scans(h, query, &first, &second)
	scans(h, "SELECT 1 AS a, NULL AS b", map[string]any{"a": int64(1), "b": nil})
	for _, columns := range []string{"1 AS ignored", "1 AS behind", "'n' AS name", "1 AS x, 2 AS x", "{'z': 1} AS home"} {
		cannotScan[row](h, "SELECT "+columns, "no free field")
	}
	cannotScan[map[string]any](h, "SELECT 1 AS a, 2 AS a", "two columns")
}

func TestRowsCloseTheirResult(t *testing.T) {
	h := open(t, 32*mib)
	scans(h, "SELECT count(*) FROM range(5000)", 5000)
	if _, err := shufsql.One[[]any](h.Query(t.Context(), longResult)); err != nil {
		t.Error(err)
	}
	cannotScan[int](h, longResult, "2 columns")
	h.checkIdle()
	if _, err := shufsql.One[int](h.Query(t.Context(), "FROM range(0)")); !errors.Is(err, sql.ErrNoRows) {
		t.Errorf("the error is %v, want ErrNoRows", err)
	}
	rows, failure := 0, error(nil)
	for _, failure = range shufsql.Rows[int](h.Query(t.Context(), "SELECT (CASE WHEN i < 5000 THEN '1' ELSE 'x' END)::INT FROM range(6000) t(i)")) {
		rows++
	}
	if rows < 2 || failure == nil {
		t.Errorf("after %d rows, the error is %v", rows, failure)
	}
}

func TestArgumentsComeBack(t *testing.T) {
	h := open(t, 32*mib)
	for _, want := range []any{shufsql.Interval{Months: -1, Days: 2, Micros: 3}, uint64(1 << 63), time.Unix(-1, 0).UTC()} {
		if got, err := shufsql.One[any](h.Query(t.Context(), "SELECT ?", want)); got != want || err != nil {
			t.Errorf("got %v and %v, want %v", got, err, want)
		}
	}
	huge := new(big.Int).Lsh(big.NewInt(-1), 100)
	if got, err := shufsql.One[string](h.Query(t.Context(), "SELECT ? || ?::TEXT", huge, []uint64{1, 1 << 63})); got != huge.String()+"[1, 9223372036854775808]" {
		t.Errorf("got %s and %v", got, err)
	}
	if _, err := h.Exec(t.Context(), "SELECT ?", huge.Lsh(huge, 100)); !errors.Is(err, shufsql.ErrConversion) {
		t.Errorf("the error is %v, want ErrConversion", err)
	}
}

func BenchmarkPrepared(b *testing.B) {
	ctx, engine, done := demo()
	defer done()
	for name, query := range map[string]string{
		"constant": "SELECT ?",
		"lookup":   "SELECT count(*) FROM users WHERE user_id = ?",
		"join":     "SELECT count(*) FROM events JOIN users USING (user_id) WHERE user_id = ?",
	} {
		b.Run(name, func(b *testing.B) {
			stmt, err := engine.Prepare(ctx, query)
			check(err)
			b.ReportAllocs()
			for b.Loop() {
				_, err := shufsql.One[int](stmt.Query(ctx, 7))
				check(err)
			}
		})
	}
}

func TestRowsOfAResultThatWasLeftAreAnError(t *testing.T) {
	h := open(t, 32*mib)
	result := h.start("FROM range(3)")
	if _, err := shufsql.One[int](result, nil); err != nil {
		t.Fatal(err)
	}
	if rest, err := shufsql.Collect[int](result, nil); err == nil {
		t.Errorf("got %v and no error", rest)
	}
}
