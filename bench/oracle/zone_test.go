package oracle

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/bench/internal/duck"
	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/sql"
)

// clockChanges are moments at which a zone's offset changes: by an hour, by half of one, at midnight, and by a whole day.
var clockChanges = map[string][]string{
	"UTC":                 {"2024-03-01 00:00:00"},
	"America/New_York":    {"2024-03-10 07:00:00", "2024-11-03 06:00:00", "2100-03-14 07:00:00"},
	"Australia/Lord_Howe": {"2024-04-06 15:00:00", "2024-10-05 15:30:00"},
	"America/Asuncion":    {"2023-03-26 03:00:00", "2023-10-01 04:00:00"},
	"Pacific/Apia":        {"2011-12-30 10:00:00"},
	"America/Caracas":     {"2007-12-09 07:00:00"},
}

// A zoneTest has both engines in one zone.
type zoneTest struct {
	*testing.T
	db      *duck.DB
	options shufsql.Options
}

func newZoneTest(t *testing.T, zone string) zoneTest {
	db := openDuckDB(t)
	must(t, db.Exec("SET TimeZone = "+duck.Quote(zone)))
	settings := map[string]string{"timezone": zone, "task_round_trip": "true"}
	return zoneTest{t, db, shufsql.Options{Settings: settings, AllowAnyPath: true, AllowWrites: true}}
}

// compare returns how the answers differ, in any order, and whether both engines have one.
func (z zoneTest) compare(query string) (answered bool, _ error) {
	got, err := ask(z.Context(), z.options, "", query)
	if err != nil {
		return false, err
	}
	want, err := z.db.Query(query)
	if err != nil {
		return false, err
	}
	got.Sort()
	want.Sort()
	return true, diff(got, want)
}

func (z zoneTest) check(with string, queries ...string) {
	z.Helper()
	for _, query := range queries {
		if _, err := z.compare(with + query); err != nil {
			z.Errorf("%.200s: %v", query, err)
		}
	}
}

// around makes the table m of moments a near some others, each with its time in UTC as the TIMESTAMP ts, the DATE d and the text s.
func around(changes []string) string {
	return `WITH m AS (SELECT make_timestamp(us) AS ts, ts AT TIME ZONE 'UTC' AS a, ts::DATE AS d, ts::VARCHAR AS s FROM (
		SELECT epoch_us(at_utc::TIMESTAMP) + days * 86400000000 + minutes * 60000000 + minutes % 7 * 1000 AS us
		FROM unnest(['` + strings.Join(changes, "', '") + `']) c(at_utc), unnest([-31, -1, 0, 1, 29]::BIGINT[]) d(days),
		unnest([-270, -70, -20, 0, 20, 70, 615]::BIGINT[]) n(minutes))) `
}

func selecting(from string, expressions ...string) (queries []string) {
	for _, e := range expressions {
		queries = append(queries, "SELECT "+strings.Replace(from, " FROM", ", "+e+" FROM", 1))
	}
	return queries
}

func TestSessionTimeZone(t *testing.T) {
	const parts = units + "|dow|isodow|doy|yearweek|epoch|julian"
	ofOne := slices.Concat(fill("date_trunc(?, a)", parts), fill("date_part(CASE WHEN a IS NOT NULL THEN ? END, a)", parts+"|era|timezone|timezone_hour|timezone_minute"), []string{
		"a::DATE", "a::TIMESTAMP", "a::TIMESTAMP_NS", "a::VARCHAR", "a::JSON", "a::TIMESTAMP(0)::TIMESTAMP", "a || '!'",
		"ts::TIMESTAMPTZ", "d::TIMESTAMPTZ", "s::TIMESTAMPTZ", "TRY_CAST(d::VARCHAR AS TIMESTAMPTZ)", "(s || '+02')::TIMESTAMPTZ", "(s || ' pst')::TIMESTAMPTZ",
		"ts::TIMESTAMP_NS::TIMESTAMPTZ", "to_json(s)::TIMESTAMPTZ", "coalesce(ts, a)", "greatest(d, a)", "a < ts", "a >= d", "a - ts", "ts - d", "age(a, ts)",
		"a > '2024-03-10 03:00'", "a IN ('2024-03-10 03:00', TIMESTAMP '2024-11-03 01:00')", "d < TIMESTAMPTZ '2024-03-10 00:00:00+00'",
		"[a]::VARCHAR", "{'a': [a]}::JSON", "[a]::DATE[]", "[ts]::TIMESTAMPTZ[]", "[ts]::VARCHAR::TIMESTAMPTZ[]", "MAP {a: ts}", "MAP {a: 1}::JSON",
		"{'x': ts}::JSON::STRUCT(x TIMESTAMPTZ)", "{'x': a, 'y': d}::STRUCT(x TIMESTAMP, y TIMESTAMPTZ)", "list_transform([a], lambda x: [hour(x), day(a)])",
		"list_contains([a], ts)", "(SELECT hour(a))", "a AT TIME ZONE 'Asia/Tokyo'", "ts AT TIME ZONE 'Asia/Tokyo'",
		"strftime(a, '%c.%f %z %Z %a %j %p')", "strptime(d::VARCHAR, ['%x %z', '%x'])", "strptime(d || ' +02', '%x %z')", "strptime(d || ' jst', '%x %Z')",
		"make_timestamptz(year(ts), month(ts), day(ts), hour(ts), minute(ts), 0)", "to_timestamp(epoch(ts))",
		"time_bucket(INTERVAL 1 DAY, a)", "time_bucket(INTERVAL 1 MONTH, a, INTERVAL 1 DAY)", "time_bucket(INTERVAL 2 DAY, a, TIMESTAMPTZ '2020-01-01')",
		"time_bucket(INTERVAL 1 MONTH, a, TIMESTAMPTZ '2020-01-01')", "time_bucket(INTERVAL 1 DAY, a, 'Europe/Paris')",
		"range(a, a + INTERVAL 3 DAY, INTERVAL 1 DAY)", "generate_series(a, a - INTERVAL 2 MONTH, INTERVAL '-1 month -2 days')",
		"count(*) OVER (ORDER BY a RANGE BETWEEN INTERVAL 2 HOUR PRECEDING AND INTERVAL 3 DAY FOLLOWING)",
		"count(*) OVER (ORDER BY a RANGE BETWEEN INTERVAL 1 DAY PRECEDING AND INTERVAL 1 DAY FOLLOWING)",
		"lag(a, 1, TIMESTAMP '2020-01-01') OVER (ORDER BY a)",
	})
	for by := range strings.SplitSeq("1 day|2 hours|1 month|1 month 1 day 1 hour|1 month -1 day|-29 days 90 minutes|1 month 999 microseconds", "|") {
		ofOne = append(ofOne, "a + INTERVAL '"+by+"'", "a - INTERVAL '"+by+"'")
	}
	ofTwo := slices.Concat(fill("date_diff(?, a, b)", units), fill("date_sub(?, a, b)", units), []string{"a - b",
		"CASE WHEN (a < b) = (a::TIMESTAMP < b::TIMESTAMP) THEN age(a, b) END", // otherwise DuckDB's is a month off
	})
	for zone, changes := range clockChanges {
		t.Run(zone, func(t *testing.T) {
			t.Parallel()
			z, start := newZoneTest(t, zone), "(TIMESTAMPTZ '"+changes[0]+"+00' - INTERVAL 50 HOUR)"
			z.check(around(changes), slices.Concat(selecting("a FROM m", ofOne...), selecting("a, b FROM m, (SELECT a FROM m) n(b)", ofTwo...), []string{
				"SELECT a::DATE, count(*), avg(a), string_agg(a, ',' ORDER BY a) FROM m GROUP BY ALL",
				"SELECT a FROM m UNION SELECT ts FROM m UNION SELECT d FROM m",
				"SELECT * FROM (SELECT a FROM m) JOIN (SELECT ts AS a FROM m) n USING (a)",
				"SELECT m.a, n.ts FROM m ASOF JOIN m n ON m.a >= n.d::TIMESTAMP AND m.ts = n.ts",
				"SELECT a FROM m WHERE ts IN (SELECT a FROM m)",
				"FROM (VALUES (TIMESTAMPTZ '2024-01-01'), (DATE '2024-07-01'), ('infinity'), ('epoch'), (NULL))",
				"FROM range(" + start + ", " + start + " + INTERVAL 5 DAY, INTERVAL 1 DAY)",
				"FROM generate_series(" + start + ", " + start + " + INTERVAL 5 DAY, INTERVAL 7 HOUR)",
				"SELECT current_date = now()::DATE, localtimestamp = now()::TIMESTAMP, age(current_date::TIMESTAMPTZ)",
			})...)
		})
	}
}

// Whatever takes a TIMESTAMPTZ, and agrees with DuckDB in UTC, must do so in another zone.
func TestEveryFunctionInTimeZone(t *testing.T) {
	const rows = ` FROM (VALUES (TIMESTAMPTZ '2024-01-01 02:10:00+00', TIMESTAMPTZ '2024-07-01 01:00:00+00'), ('infinity', NULL)) t(a, b)`
	utc, zoned, compared := newZoneTest(t, "UTC"), newZoneTest(t, "America/St_Johns"), 0
	for _, entry := range slices.Concat(function.Reference(), sql.AggregateReference()) {
		if name := entry.Names[0]; name == "mode" || name == "approx_top_k" {
			continue // DuckDB breaks their ties differently from run to run
		}
		for args := range strings.SplitSeq("a|a, b|[a, b]|[a, b], a|[a], [b]|[a, b], ','|[a], 'string_agg'|'{}', a|'%s', a|{'x': a}|MAP {a: b}", "|") {
			query := fmt.Sprintf("SELECT %q(%s)%s", entry.Names[0], args, rows)
			if _, err := utc.compare(query); err == nil {
				zoned.check("", query)
				compared++
			}
		}
	}
	if compared < 200 {
		t.Errorf("only %d calls were compared", compared)
	}
}

func TestNamesOfTimeZones(t *testing.T) {
	z := newZoneTest(t, "UTC")
	names, err := z.db.Rows("SELECT lower(name) FROM pg_timezone_names() WHERE name NOT LIKE 'SystemV/%' AND name NOT IN ('Canada/East-Saskatchewan', 'US/Pacific-New')")
	must(t, err)
	rows := []string{"'UTC+2'", "'UTC-11'", "'GMT+2'", "'gmt-02:30'", "'Mars/Olympus'", "'PDT'"}
	for _, name := range names {
		rows = append(rows, duck.Quote(name[0].String))
	}
	z.check("", "SELECT a, TRY_CAST('2020-01-02 03:04:05 ' || a AS TIMESTAMPTZ), TRY_CAST('2020-07-02 03:04:05 ' || a AS TIMESTAMPTZ) FROM "+valuesOf(rows, 1))
}

func TestFilesInTimeZone(t *testing.T) {
	z, dir := newZoneTest(t, "America/New_York"), t.TempDir()
	for name, text := range map[string]string{
		"in.csv":                         "a,b,d\n2024-03-10 02:30:00,2024-07-01 12:00:00+02,[2024-07-01]\n2024-07-01,2024-11-03 01:30:00,[]\n",
		"in.json":                        `{"a": "2024-11-03 01:30:00", "b": ["2024-07-01T12:00:00Z", "2024-07-01"]}`,
		"hive/a=2024-07-01 12:00/in.csv": "n\n1\n",
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	// ORDER BY keeps DuckDB from reading as text what is then cast to text.
	z.check("",
		"SELECT a, b, d FROM read_csv('"+dir+"/in.csv', types = {'a': 'TIMESTAMPTZ', 'd': 'TIMESTAMPTZ[]'}) ORDER BY a, b, d",
		"FROM read_json('"+dir+"/in.json', columns = {'a': 'TIMESTAMPTZ', 'b': 'TIMESTAMPTZ[]'})",
		"FROM read_csv('"+dir+"/hive/*/*.csv', hive_types = {'a': 'TIMESTAMPTZ'})")

	const rows = `(SELECT a, [a] AS list, {'x': a} AS item, a AS key FROM (VALUES (TIMESTAMPTZ '2024-07-01 12:00:00+00')) t(a))`
	engine, err := shufsql.Open(z.options)
	must(t, err)
	defer func() { must(t, engine.Close()) }()
	for i, options := range []string{"FORMAT csv", "FORMAT json", "FORMAT csv, PARTITION_BY key"} {
		var written [2]string
		for side := range written {
			out := filepath.Join(dir, fmt.Sprint("out", i, side))
			statement := "COPY " + rows + " TO " + duck.Quote(out) + " (" + options + ")"
			if side == 0 {
				must(t, z.db.Exec(statement))
			} else {
				_, err := engine.Exec(t.Context(), statement)
				must(t, err)
			}
			if parts, _ := filepath.Glob(out + "/*/*.csv"); len(parts) == 1 {
				out, written[side] = parts[0], filepath.Base(filepath.Dir(parts[0]))
			}
			text, err := os.ReadFile(out)
			must(t, err)
			written[side] += string(text)
		}
		if written[1] != written[0] {
			t.Errorf("%s: wrote %q, want %q", options, written[1], written[0])
		}
	}
}
