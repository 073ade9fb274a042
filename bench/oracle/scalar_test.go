package oracle

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/bench/internal/answer"
	"github.com/shufsql/shufsql/bench/internal/duck"
)

// A domain is values of one type, separated by |. NULL is always one more.
type domain struct{ typ, values string }

func (d domain) constants() []string {
	constants := []string{"NULL::" + d.typ}
	for v := range strings.SplitSeq(d.values, "|") {
		constants = append(constants, duck.Quote(v)+"::"+d.typ)
	}
	return constants
}

var (
	booleans = []domain{{"BOOLEAN", "true|false"}}
	numbers  = []domain{
		{"TINYINT", "-128|-1|0|7|127"},
		{"SMALLINT", "-32768|0|300|32767"},
		{"INTEGER", "-2147483648|-1|0|15|2147483647"},
		{"BIGINT", "-9223372036854775808|-1|0|9007199254740993|9223372036854775807"},
		{"HUGEINT", "-170141183460469231731687303715884105728|-3|18446744073709551616|170141183460469231731687303715884105727"},
		{"UTINYINT", "0|3|255"},
		{"USMALLINT", "1|65535"},
		{"UINTEGER", "2|4294967295"},
		{"UBIGINT", "0|5|18446744073709551615"},
		{"FLOAT", "-inf|-2.5|0|0.1|16777216|3.4e38|nan"},
		{"DOUBLE", "-1.7e308|-0.0|5e-324|0.1|1.5|1e15|1e16|inf|nan"},
		{"DECIMAL(4,1)", "-999.9|-0.5|0|2.5"},
		{"DECIMAL(9,9)", "-0.000000001|0.999999999"},
		{"DECIMAL(18,3)", "-999999999999999.999|1.005|15"},
		{"DECIMAL(38,10)", "-1.5|0.0000000001|9999999999999999999999999999.9999999999"},
	}
	moments = []domain{
		{"DATE", "-infinity|0001-12-31 (BC)|1969-12-31|2024-01-31|2024-02-29|9999-12-31|5877642-06-25|infinity"},
		{"TIME", "00:00:00|12:34:56.789|24:00:00"},
		{"TIMESTAMP", "-infinity|0001-01-01|1969-12-31 23:59:59.999999|2024-02-29|2024-03-31 12:00:00.5|infinity"},
		{"TIMESTAMPTZ", "1969-12-31 23:59:59.5+00|2024-02-29 01:00:00+01|2024-03-31 02:30:00+00|infinity"},
		{"TIMESTAMP_NS", "1969-12-31 23:59:59.9999995|2024-02-29|2024-02-29 00:00:00.123456789|infinity"},
		{"INTERVAL", "0 days|1 month|30 days|-1 year 2 days 03:04:05.6|36 hours|-1 microsecond|1 month 1 day|1 month -1 day"},
	}
	texts   = []domain{{"VARCHAR", "|a|A|ab|a%|it's|Straße İ|日本語|a long string that is not inlined"}}
	blobs   = []domain{{"BLOB", `|a|\x00\xFF|\x22\x27\x5C`}}
	offsets = []domain{{"INTEGER", "-40|-2|-1|0|1|2|5|40"}}
	every   = slices.Concat(booleans, numbers, moments, texts, blobs)
)

func TestCasts(t *testing.T) {
	spellings := []domain{
		{"VARCHAR", "| |0|-0|+7| 12 |1.5|-2.5|.5|5.|1e2|1E-2|1e|1e400|1_000|1__0|0x1F|0b11|--1|1 2|127.5|128|99999999999999999999|nan|-inf|Infinity|t|FALSE|yes|no|x"},
		{"VARCHAR", "2024-02-29|2023-02-29|2024-2-9|2024/02/09|20240209|2024-13-01|-0001-01-01|epoch|2024-02-29T23:59:59.1234567Z|" +
			"2024-02-29 23:30:00-01:30|2024-02-29 23:30:00-01:30:15|2024-02-29 23:30:00 europe/paris|2024-02-29 24:00:00|2024-02-29 10:20|2024-02-29 10:61:00|1:2:3|10:20|25:00:00"},
		{"VARCHAR", `1 day|1.5 days|-2 years 3 months|1.5 months|90 minutes ago|1 week 01:02:03.5|3 fortnights|\x41|\x4|é`},
	}
	var templates []string
	for _, to := range every {
		templates = append(templates, "CAST(a AS "+to.typ+")", "TRY_CAST(a AS "+to.typ+")")
	}
	checkTemplates(t, templates, slices.Concat(every, spellings))
	checkTemplates(t, []string{"TRY_CAST(a AS TIMESTAMP(0))::TIMESTAMP", "a::TIMESTAMP(1)::TIMESTAMP", "a::TIMESTAMP_MS::TIMESTAMP"}, []domain{moments[0], moments[2], moments[3], {"VARCHAR", "1960-01-02 00:00:00.5|2020-01-02 00:00:00.5555|x"}})
}

func TestArithmetic(t *testing.T) {
	checkTemplates(t, []string{"a + b", "a - b", "a * b", "a / b", "a // b", "a % b"}, numbers, numbers)
	checkTemplates(t, []string{"-a", "+a", "abs(a)", "round(a)", "round(a, 1)", "round(a, -1)", "trunc(a)",
		"a + 1", "300 - a", "a * 2", "a * 0.5", "a / 2", "a % 7", "a + 1e0", "a + NULL", "a = 15", "a < 2.5", "a IN (0, 15, NULL)"}, numbers)
}

func TestComparisonsAndCommonTypes(t *testing.T) {
	templates := []string{"a = b", "a < b", "a IS DISTINCT FROM b", "coalesce(a, b)"}
	for _, family := range [][]domain{slices.Concat(booleans, numbers), moments, texts, blobs} {
		checkTemplates(t, templates, family, family)
	}
	checkTemplates(t, []string{"a IS NULL", "a <> a", "a >= a", "a BETWEEN a AND a", "nullif(a, a)", "a || '!'", "CASE WHEN a IS NOT NULL THEN a END"}, every)
	checkTemplates(t, []string{"a AND b", "a OR b", "NOT (a AND NOT b)", "a IS TRUE", "a IS NOT FALSE", "CASE WHEN a THEN 1 WHEN b THEN 2 END", "a NOT IN (b, true)"}, booleans, booleans)
}

func TestTime(t *testing.T) {
	checkTemplates(t, []string{"a + b", "a - b"}, moments, moments)
	checkTemplates(t, []string{"a + b", "b + a", "a - b", "a * b", "a / b"}, moments, offsets)
	checkTemplates(t, []string{"year(a)", "quarter(a)", "month(a)", "day(a)", "hour(a)", "minute(a)", "second(a)",
		"extract(year FROM a)", "date_part('months', a)", "-a", "a * 1.5", "a + INTERVAL '1' MONTH", "a - INTERVAL 90 DAY"}, moments)
}

func TestStrings(t *testing.T) {
	patterns := []domain{{"VARCHAR", `|%|_|a|a%|%a|%a%a%|_%_|__|%本_|a\%|\|STRA%|%_t%not%d`}}
	checkTemplates(t, []string{"a LIKE b", "a NOT ILIKE b", `a LIKE b ESCAPE '\'`}, texts, patterns)
	checkTemplates(t, []string{"lower(a)", "upper(a)", "length(a)", "a LIKE 'a%'", "a LIKE '%not%'", "a IN ('', 'ab')"}, texts)
	checkTemplates(t, []string{"substring(a, b)"}, texts, offsets)
	checkTemplates(t, []string{"substring(a, b, c)"}, texts, offsets, offsets)
	checkTemplates(t, []string{"a || b"}, slices.Concat(texts, blobs), slices.Concat(texts, blobs))
}

func TestAggregateTypes(t *testing.T) {
	db := openDuckDB(t)
	for _, d := range every {
		templates := []string{"count(a)", "count(DISTINCT a)", "min(a)::VARCHAR", "max(a)::VARCHAR", "quantile_disc(a, 0.5)"}
		if d.typ == "INTERVAL" {
			templates = templates[:2] // which of two equal intervals is the least is unspecified
		}
		if slices.Contains(numbers, d) {
			templates = append(templates, "sum(a)", "avg(a)", "sum(DISTINCT a)", "median(a)", "quantile_cont(a, 0.3)", "sum(a) FILTER (WHERE a BETWEEN 0 AND 100)")
		}
		for _, template := range templates {
			checkScalar(t, db, "SELECT "+template+" FROM "+valuesOf(d.constants(), 1))
		}
	}
}

func TestLiterals(t *testing.T) {
	db := openDuckDB(t)
	for _, e := range []string{
		"NULL", "2147483647", "2147483648", "-2147483648", "-9223372036854775808", "9223372036854775808", "1_000",
		"170141183460469231731687303715884105728", "1.50", ".5", "0.000", "1e3", "1.0000000000000000000000000000000000000001",
		"2147483647 + 1", "127::TINYINT + 1", "1::TINYINT + 1000", "1::UTINYINT - 2", "1::UBIGINT + -1", "7 / 2", "-7 // 2", "-7 % 2",
		"1 / 0", "1 // 0", "1 % 0", "1.0 / 0", "1.5 % 0", "0.1 + 0.2", "1.10 * 2.5", "1 - 0.05", "NULL + NULL", "-NULL", "NULL || 'a'",
		"'1' + 1", "'1' = 1", "'a' = 1", "'2' < 10", "1::VARCHAR = 1", "1::VARCHAR < 2", "true = 1", "true + 1", "'a' || 1", "NOT 1", "NOT 'x'",
		"DATE '2024-01-01' < '2024-01-02'", "DATE '2024-01-01' = 1", "DATE '2024-01-01' + 1.5", "TIMESTAMP '2024-01-01' + '1 day'",
		"DATE '2024-01-01' + '1'", "'1 day' + DATE '2024-01-01'", "DATE '2024-01-01' - '1'", "coalesce(NULL::JSON, 0)", "CASE WHEN true THEN [1] ELSE '1'::JSON END",
		"1::FLOAT(24)", "1::FLOAT(25)", "1::FLOAT(54)", "1::FLOAT(0)", "'2024-01-01 00:00:00.1234567'::TIMESTAMP(4)", "'2024-01-01 00:00:00.1234567'::TIMESTAMP(7)",
		"INTERVAL '1' YEAR", "INTERVAL 3 MONTH", "INTERVAL (1 + 1) HOUR", "INTERVAL '1.5' SECOND", "INTERVAL '2 days'",
		"1 IN (1, NULL)", "2 IN (1, NULL)", "2 NOT IN (1, NULL)", "NULL IN (1)", "1 IN ('1', 2.5)", "1 BETWEEN NULL AND 0", "'b' BETWEEN 'a' AND 'c'",
		"CASE WHEN true THEN 1 ELSE 2.5 END", "CASE WHEN true THEN '1' ELSE 2 END", "CASE WHEN true THEN 1 ELSE 'x'::INT END",
		"CASE 2 WHEN 1 THEN 'a' WHEN 2 THEN 'b' END", "CASE WHEN NULL THEN 1 END", "CASE WHEN true THEN 1 ELSE DATE '2024-01-01' END",
		"coalesce(NULL, NULL)", "coalesce(1::TINYINT, 1)", "coalesce(1::TINYINT, 1000)", "coalesce(1, 1 // 0)", "nullif(1, 1.0)", "nullif(1, 2.5)",
		"1.5::DECIMAL", "1.5::DECIMAL(5)", "1::DECIMAL(39,0)", "'abc'::VARCHAR(2)", "length(1)", "lower(NULL)", "abs('1')", "round(2.5, NULL)",
	} {
		checkScalar(t, db, "SELECT "+e)
	}
}

// checkTemplates tries expressions over the columns a, b and c, with every choice of one domain for each.
func checkTemplates(t *testing.T, templates []string, columns ...[]domain) {
	t.Helper()
	db := openDuckDB(t)
	for _, domains := range product(columns) {
		var constants [][]string
		for _, d := range domains {
			constants = append(constants, d.constants())
		}
		var rows []string
		for _, row := range product(constants) {
			rows = append(rows, strings.Join(row, ", "))
		}
		for _, template := range templates {
			checkRows(t, db, template, rows, len(columns))
		}
	}
}

func product[T any](choices [][]T) [][]T {
	all := [][]T{nil}
	for _, options := range choices {
		var longer [][]T
		for _, prefix := range all {
			for _, option := range options {
				longer = append(longer, append(slices.Clone(prefix), option))
			}
		}
		all = longer
	}
	return all
}

func valuesOf(rows []string, columns int) string {
	return fmt.Sprintf("(VALUES (%s)) t(%s)", strings.Join(rows, "), ("), "a, b, c"[:3*columns-2])
}

// checkRows compares an expression on many rows. One error hides a whole batch, so the rows on which
// DuckDB may fail are tried alone, as is every row of a batch that differs, to name the culprits.
func checkRows(t *testing.T, db *duck.DB, expression string, rows []string, columns int) {
	t.Helper()
	over := func(rows ...string) string { return "SELECT " + expression + " FROM " + valuesOf(rows, columns) }
	tried, err := db.Query("SELECT TRY(" + expression + ") FROM " + valuesOf(rows, columns))
	if err != nil { // the types do not suit
		checkScalar(t, db, over(rows[len(rows)-1]))
		return
	}
	var batch, alone []string
	want := answer.Table{Types: tried.Types}
	for i, row := range rows {
		if tried.Rows[i][0].Valid || strings.Contains(row, "NULL::") {
			batch, want.Rows = append(batch, row), append(want.Rows, tried.Rows[i])
		} else {
			alone = append(alone, row)
		}
	}
	differs := func(rows []string) (found bool) {
		for _, row := range rows {
			found = checkScalar(t, db, over(row)) || found
		}
		return found
	}
	differs(alone)
	if got, err := ask(t.Context(), shufsql.Options{}, "", over(batch...)); err != nil {
		differs(batch)
	} else if err := diff(got, want); err != nil && !differs(batch) {
		t.Errorf("%s: only in a batch: %v", over(batch...), err)
	}
}

// checkScalar requires the same type and text from both engines, or an error from both.
// It reports whether they differ, even in a known way.
func checkScalar(t *testing.T, db *duck.DB, query string) (differs bool) {
	t.Helper()
	want, wantErr := db.Query(query)
	got, err := ask(t.Context(), shufsql.Options{}, "", query)
	switch {
	case wantErr != nil && err == nil:
		err = fmt.Errorf("got %v, want %.90q", got.Rows, wantErr.Error())
	case wantErr != nil:
		return false
	case err != nil:
		err = fmt.Errorf("%w, want %v %v", err, want.Types, want.Rows)
	default:
		err = diff(got, want)
	}
	if err == nil {
		return false
	}
	if report := fmt.Sprintf("%s: %v", query, err); !knownDifferences.MatchString(report) {
		t.Error(report)
	}
	return true
}

// knownDifferences matches the reports of the differences that are meant, or harmless.
var knownDifferences = regexp.MustCompile(strings.Join([]string{
	// Types that never convert are refused at once. DuckDB waits for a value that is not NULL.
	`cannot cast .* \[\(NULL\)\]$`,
	`^SELECT a (=|IS DISTINCT FROM) b .*NULL::.*cannot mix`,
	// An operand is converted, and may not fit, even when the other makes its value irrelevant.
	`^SELECT a . b .*NULL::.*cannot convert .* \[\(NULL\)\]$`,
	`^SELECT a \* b .*'0'::DECIMAL.*cannot convert .* to DECIMAL\(38,0\)`,
	// DuckDB fails where there is an answer.
	`^SELECT (sum|avg)\(.*::HUGEINT.*: got .*Overflow`, // of a partial sum
	`^SELECT a % b .*got \[\("0"\)\], want .*Overflow in division`,
	`^SELECT a % b .*::HUGEINT, '0'::DECIMAL.*got \[\("nan"\)\]`, // both are DOUBLEs by then
	`^SELECT a \* b .*got \[\("-170141183460469231731687303715884105728"\)\]`,
	`CAST\(a AS TIME\) .*::TIMESTAMPTZ.*(got \[|want \(NULL\))`,
	`CAST\(a AS DECIMAL\(9,9\)\) .*'1E-2'.*"\.010000000"`,
	`CAST\(a AS INTERVAL\) .*'(\+7|\.5)'.*"00:00:0(7|0\.5)"`,
	`Cannot (compare|mix) values of type (BOOLEAN and|\S+ and (type )?BOOLEAN|TIMESTAMP.* and (type )?TIMESTAMP)`,
	`^SELECT '1' \+ 1: got \[\("2"\)\]`,
	// DuckDB's answer is wrong: true is not 0.000000001, and NULL does not round to 0.
	`'true'::BOOLEAN.*(cannot convert "true" to DECIMAL\(9,9\)|want \("\.000000001"\))`,
	`^SELECT round\(a, -1\) .*NULL::DECIMAL.* is \(NULL\)`,
	// DuckDB interpolates 18 digits in a DOUBLE, which holds 16.
	`^SELECT quantile_cont.*::DECIMAL\(18,3\).* is \("-399999999999999\.\d+"\)`,
	`^SELECT round_even\(a, -1\) .*NULL::DECIMAL.* is \(NULL\)`,
	`^SELECT (age|try_strptime)\(.*'infinity'`,
	`^SELECT format\('\{:\+?0?12(\.1f)?\}', a\) .*'inf'`, // it pads on the wrong side
	// DuckDB has an answer of no use, or lacks one that is plain.
	`^SELECT (hex|bin)\(a\) .*::(FLOAT|DOUBLE).*cannot be applied`,
	`^SELECT date_trunc\('era', a\) .*::TIMESTAMPTZ`,
	`^SELECT epoch_ms\(a\) .*::TIMESTAMP_NS.*Unimplemented type for cast`,
	`^SELECT timezone_hour\(a\) .*got \[\("0"\)\]`,
	`^SELECT format\('\{:é.*missing '}'`,
	`^SELECT \(div\(.*does not exist`,
	// A bad argument is an error even when another makes it irrelevant.
	`'infinity'.*(has no part|unknown time zone)`,
	`^SELECT make_timestamp.*NULL::.*there is no`,
	// There is no such type yet.
	`UHUGEINT is not supported`,
}, "|"))
