package oracle

import (
	"slices"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/bench/internal/duck"
	"github.com/shufsql/shufsql/internal/function"
)

// calls returns a template for each of some functions, with the same arguments.
func calls(names, arguments string) (templates []string) {
	for name := range strings.FieldsSeq(names) {
		templates = append(templates, name+"("+arguments+")")
	}
	return templates
}

// fill returns a template for each of some constants, separated by |, in place of the ?.
func fill(template, constants string) (templates []string) {
	for constant := range strings.SplitSeq(constants, "|") {
		templates = append(templates, strings.ReplaceAll(template, "?", duck.Quote(constant)))
	}
	return templates
}

func TestReferenceExamples(t *testing.T) {
	db := openDuckDB(t)
	for _, entry := range function.Reference() {
		if !entry.Varies {
			checkScalar(t, db, "SELECT ("+entry.Example+")::VARCHAR, typeof("+entry.Example+")")
		}
	}
}

func TestNumberFunctions(t *testing.T) {
	checkTemplates(t, slices.Concat(calls("floor ceil sign isnan isinf isfinite even hash bit_count hex bin", "a"),
		[]string{"round(a, 2)", "round_even(a, 0)", "round_even(a, -1)", "trunc(a, 1)", "a // 3", "a % 1000", "~a", "greatest(a, 1)", "least(a, NULL, 2)"}), numbers)
	reals := []domain{{"DOUBLE", "-inf|-1000|-2.5|-1|-0.0|0|5e-324|0.001|0.49999999999999994|0.5|1|1.0000001|2.675|10|709.5|1e15|1e300|inf|nan"}}
	checkTemplates(t, calls("sqrt cbrt exp ln log log2 degrees radians sin cos tan cot asin acos atan sinh cosh tanh asinh acosh atanh gamma lgamma round signbit", "a"), reals)
	checkTemplates(t, calls("pow log atan2 fdiv greatest least", "a, b"), reals, reals)
	checkTemplates(t, calls("round round_even trunc", "a, b"), reals, offsets)
	for _, d := range numbers[:9] {
		checkTemplates(t, []string{"a & b", "a | b", "xor(a, b)", "a << b", "a >> b", "gcd(a, b)"}, []domain{d}, []domain{d, {d.typ, "1|6|30|64|100"}})
	}
	checkTemplates(t, []string{"factorial(a)", "lcm(a, 6)", "to_base(a, 7, 2)", "format_bytes(a * 1000)", "chr(a * 1000)", "bar(a / 3, -0.5, 2, 4.5)", "round(a / 7.0::DECIMAL, 1 + 1)", "round(a * 1.234, 1 + 1)"}, offsets)
}

func TestTextFunctions(t *testing.T) {
	words := []domain{{"VARCHAR", "|a| a b |,|a,b,,c|abab|Straße İ|日本語|é👍🏽e\u0301|The Quick Brown Fox, @[`{ \u00a0|" + strings.Repeat("abcde", 30)}}
	checkTemplates(t, slices.Concat(calls("upper lower length strlen bit_length ascii unicode trim ltrim rtrim reverse strip_accents nfc_normalize md5 sha1 sha256 hash hex bin encode url_encode regexp_escape", "a"),
		[]string{"unhex(hex(a))", "unbin(bin(a))", "decode(from_base64(base64(encode(a))))", "url_decode(url_encode(a))", "translate(a, 'aé日a,', '本x')", "parse_filename(replace(a, 'b', '/.'), true)"}), words)
	checkTemplates(t, append(calls("strpos contains starts_with ends_with trim ltrim rtrim levenshtein hamming jaccard jaro_similarity jaro_winkler_similarity concat greatest least hash", "a, b"),
		"replace(a, b, '<>')", "concat_ws(a, b, NULL, 1, b)", "translate(a, b, 'xy')"), words, words)
	checkTemplates(t, slices.Concat(calls("left right repeat", "a, b"), fill("split_part(a, ?, b)", "|,|ab"), fill("lpad(a, b, ?)", "|.|é-"), fill("rpad(a, b, ?)", ".|é-"),
		[]string{"overlay(a PLACING 'é-' FROM b)", "overlay(a PLACING 'é-' FROM 2 FOR b)"}), words, offsets)
	checkTemplates(t, []string{"unhex(a)", "url_decode(a)", "from_base64(a)"}, []domain{{"VARCHAR", "|f|0aF|xy|%|%4|%41+%zz|%ff|YQ==|YQ"}})
	checkTemplates(t, []string{"hash(a)", "concat(a, 1)", "typeof(a)", "greatest(a, a)", "if(a IS NULL, NULL, a)", "format('{}', a)"}, every)
}

func TestPathsAndDistances(t *testing.T) {
	paths := []domain{{"VARCHAR", `|/|//|a|/a|a/|//a|.b|a/.b|/a//b\c.d.e/|\a\é.txt|s3://b/k=1/f.parquet`}}
	const names = "parse_path parse_dirname parse_dirpath parse_filename"
	checkTemplates(t, calls(names+" md5_number_lower md5_number_upper", "a"), paths)
	checkTemplates(t, append(calls(names, "a, b"), "parse_filename(a, true, b)"), paths, []domain{{"VARCHAR", "system|both_slash|forward_slash|backslash|other"}})
	words := []domain{{"VARCHAR", "|a|ca|abc|duck|udck|ducks|abcdef|badcfe|fabdc|é|éè"}}
	checkTemplates(t, []string{"damerau_levenshtein(a, b)", "jaro_similarity(a, b, 0.7)", "jaro_winkler_similarity(a, b, 0.91)"}, words, words)
}

func TestJSONDocuments(t *testing.T) {
	documents := []domain{{"VARCHAR", `1| 1.0 |1.00|"a"|"\u0061"|null|true|[]|{}|[1, -1, null]|[1, 2.5]|[1, "a",]|[[], [1]]|[{"a": 1}, {"b": "x"}, null]|[{"a": 1}, [1]]|` +
		`{"a": 1}| {"a": null} |{"b": 2, "a": 1, "a": 3}|{"a": {"b": null, "c": [1, {}]}, "d\n": 1.50}|{"a": {"b": 1}, "": NaN}|{"a": [1]}|[1`}}
	checkTemplates(t, []string{"json_pretty(a)", "json_structure(a)", "json_value(a, '$')", "json_value(a, 'a')", "json_value(a, '$[*]')"}, documents)
	documents[0].values = strings.TrimSuffix(documents[0].values, "|[1")
	checkTemplates(t, []string{"json_contains(a, b)", "json_merge_patch(a, b)", `json_merge_patch(a, b, '{"z": 1, "a": null}')`}, documents, documents)
}

func TestVectors(t *testing.T) {
	const values = "[]|[0]|[2]|[0.1, -0.7]|[3, 1e10]|[1, NULL]|[0.3, 0.3, 0.3]|[1.1, 2.2, 3.3]"
	vectors := []domain{{"FLOAT[]", values}, {"DOUBLE[]", values}, {"INTEGER[]", "[1, 2]"}}
	checkTemplates(t, append(calls("list_dot_product list_negative_inner_product", "a, b"), "a <-> b",
		"round(list_cosine_similarity(a, b), 5)", "round(list_cosine_distance(a, b), 5)"), vectors, vectors)
}

func TestTemplates(t *testing.T) {
	integers, reals := []domain{{"BIGINT", "-1234567|0|65"}}, []domain{{"DOUBLE", "-1234567.891|0|0.00001234|2.5|100|1e20|inf"}}
	checkTemplates(t, fill("format(?, a)", "{}|{0}{0}{{}}|{1}|{|}|{:8}|{:<8}|{:*^9}|{:>9}|{:08}|{:+}|{: d}|{:,}|{:_}|{:x}|{:#X}|{:#b}|{:#o}|{:.2}|{:f}|{:s}"), integers)
	checkTemplates(t, fill("format(?, a)", "{}|{:12}|{:<12}|{:.2f}|{:,.2f}|{:+012.1f}|{:e}|{:.1E}|{:g}|{:.3g}|{:.3}|{:,}|{:d}"), reals)
	checkTemplates(t, fill("format(?, a)", "{}|{:4}|{:>4}|{:é^6}|{:.2}|{:04}|{:d}"), texts)
	checkTemplates(t, fill("printf(?, a)", "%d%%|%1$d %1$i|%8d|%-8d|%08d|%+d|% d|%.4d|%,d|%ld|%u|%x|%#X|%o|%b|%s|%f|%|%d %d"), integers)
	checkTemplates(t, fill("printf(?, a)", "%f|%.0f|%12.2f|%-12.2f|%,.2f|%e|%.2E|%g|%.3G|%d"), reals)
	checkTemplates(t, fill("printf(?, a)", "%s|%4s|%-4s|%.2s|%04s|%d"), texts)
}

func TestRegularExpressions(t *testing.T) {
	subjects := []domain{{"VARCHAR", "|a|abc|ABC abc|a\nb|a1b22c333|日本語|x@y.org, é@z.com|a*[]"}}
	patterns := []domain{{"VARCHAR", `|a|^a|c$|a.b|b*|\d+|(\w+)@(\w+)\.|(a)(x)?|\babc\b|[^a-c]+?|(?i)B|本.|\pL{2}|(`}}
	checkTemplates(t, []string{"a ~ b", "a !~ b", "a SIMILAR TO b", "regexp_matches(a, b, 'is')", "regexp_matches(a, b, 'l')", "regexp_extract(a, b)", "regexp_extract(a, b, 'k')",
		"regexp_replace(a, b, '-')", `regexp_replace(a, b, '<\0\\>', 'g')`}, subjects, patterns)
	checkTemplates(t, slices.Concat(fill(`regexp_replace(a, '(\w)(\d)?', ?, 'gi')`, `\2\1|\3|\|$1`), fill("regexp_matches(a, 'a', ?)", "g|z"),
		[]string{`regexp_extract(a, '(\w+)@(\w+)', 2)`, `regexp_extract(a, '(A)(x)?', 2, 'i')`, "regexp_extract(a, '(a)', 2)", "a ~* 'B'", "a NOT SIMILAR TO 'a|abc'"}), subjects)
	checkTemplates(t, []string{"a GLOB b"}, subjects, []domain{{"VARCHAR", `|*|a*|a?c|*[0-9]|[!a]*|a\*[[][]]|[a|[c-a]*|*.org*|\`}})
}

var (
	days = []domain{
		{"DATE", "-infinity|0044-03-15 (BC)|1969-12-28|2000-01-01|2021-01-03|2024-01-31|2024-02-29|2024-12-30"},
		{"TIMESTAMP", "1899-12-31 23:59:59.9996|1969-12-31 23:59:59.5|2024-01-31 12:00:00|2024-02-29 00:00:00.000001|2024-03-31 11:45:06.789123|infinity"},
		{"TIMESTAMPTZ", "1969-12-31 23:59:59.5+00|2024-01-31 12:00:00+00|2024-02-29 11:00:00.25+00|2024-03-31 01:30:00+00|infinity"},
	}
	otherMoments = []domain{moments[1], moments[4], {"INTERVAL", "0 days|-1 year -7 months 12 days -03:04:05.678901|1234 years 5 months 36 hours"}}
)

const units = "millennium|century|decade|year|quarter|month|week|day|hour|minute|second|millisecond|microsecond|isoyear"

func TestDateFunctions(t *testing.T) {
	all := slices.Concat(days, otherMoments)
	checkTemplates(t, calls(strings.ReplaceAll(units, "|", " ")+" nanosecond dayofweek isodow dayofyear yearweek era epoch epoch_ms epoch_us epoch_ns julian dayname monthname last_day isinf timezone_hour", "a"), all)
	checkTemplates(t, fill("date_trunc(?, a)", units+"|dow|era|nope"), all)
	checkTemplates(t, []string{"date_part(b, a)", "date_trunc(b, a)", "date_part('ye' || 'ar', a)"}, days[1:2], []domain{{"VARCHAR", "YEARS|mon|doy|epoch|us|nope"}})
	for _, d := range append(slices.Clone(days), moments[1]) {
		checkTemplates(t, slices.Concat(fill("date_diff(?, a, b)", units), fill("date_sub(?, a, b)", units), []string{"age(a, b)"}), []domain{d}, []domain{d})
	}
	widths := []domain{{"INTERVAL", "0 days|1 microsecond|15 minutes|7 hours|1 day|2 weeks|1 month|5 months|-1 day|1 month 1 day"}}
	checkTemplates(t, []string{"time_bucket(b, a)", "time_bucket(b, a, INTERVAL '1 day 5 minutes')"}, days, widths)
	checkTemplates(t, []string{"time_bucket(b, a, TIMESTAMP '2023-05-06 07:08:09')"}, days[1:2], widths)
	checkTemplates(t, []string{"time_bucket(b, a)", "time_bucket(b, a, INTERVAL 2 HOUR)", "time_bucket(b, a, TIME '03:00')"},
		[]domain{{"TIME", "00:00:00|01:20:00|23:59:59.5"}}, []domain{{"INTERVAL", "25 minutes|7 hours|2 days|1 month"}})
	checkTemplates(t, []string{"time_bucket(b, a, 'Asia/Kolkata')", "time_bucket(b, a, 'Europe/Paris')"}, days[2:], widths)
	checkTemplates(t, []string{"make_date(2024, a, b)", "make_time(a, b, 1.5)", "make_timestamp(a, 2, 29, b, 0, 59.9999999)"}, offsets, offsets)
	checkTemplates(t, []string{"make_date(a)", "make_timestamp(a)", "epoch_ms(a)", "to_timestamp(a / 3)", "to_weeks(a)", "to_seconds(a / 3)"}, offsets)
}

func TestTimeZones(t *testing.T) {
	const around = "1880-01-01|2024-03-10 02:30:00|2024-03-10 07:00:00|2024-03-31 02:30:00|2024-11-03 01:30:00|2024-11-03 06:00:00|2100-07-01|infinity"
	checkTemplates(t, []string{"a AT TIME ZONE b"}, []domain{{"TIMESTAMP", around}, {"TIMESTAMPTZ", around}},
		[]domain{{"VARCHAR", "UTC|America/New_York|Europe/Paris|Australia/Lord_Howe|Asia/Kathmandu|Etc/GMT+5|Local|Mars/Olympus"}})
	checkTemplates(t, []string{"a::TIMESTAMPTZ"}, []domain{{"VARCHAR", "2024-07-01 12:00:00 Europe/Paris|2024-07-01 12:00:00 UTC|2024-07-01 12:00:00 Mars/Olympus"}})
}

func TestTimeFormats(t *testing.T) {
	checkTemplates(t, fill("strftime(a, ?)", "%a %A %w %u %d %-d %b %h %B %m %-m %y %-y %Y %G|%H %-H %I %-I %p %M %-M %S %-S %f %g|%z %Z %j %-j %U %W %V|%c %x %X %T %%c é|%e|%"), days)
	checkTemplates(t, fill("strptime(strftime(a, ?), ?)", "%c.%f|%a %-d %b %y %I%p|%Y%m%d%H%M%S.%g|%Y %j|%Y %U %w|%Y %W %w|%G-W%V-%u|%A, %B %d|%x %z|%x %X.%n"), days[1:2])
	checkTemplates(t, slices.Concat(fill("try_strptime(a, ?)", "%Y-%m-%d|%d/%m/%y %H:%M|%x %z|%x %Z|%I:%M %p"), []string{"strptime(a, '%x')", "try_strptime(a, ['%x', '%d/%m/%y %H:%M'])"}),
		[]domain{{"VARCHAR", "|2024-02-29| 2024-2-9 |2023-02-29|2024-02-29x|1/2/68  3:04|1/2/69 24:00|2024-02-29 -01:30|2024-02-29 Asia/Tokyo|12:30 am|13:30 PM|infinity"}})
}

func TestNamesOfColumns(t *testing.T) {
	const query = `WITH t AS (SELECT 1 a, 2 b, 'x' "My Col", {'f': 1} s, [1, 2] l)
		SELECT (SELECT 1), EXISTS (SELECT * FROM t WHERE a = 1), a IN (SELECT a FROM t x), a > ALL (SELECT 1), (SELECT 1 UNION ALL SELECT 1 LIMIT 1),
			(SELECT max(c) AS m FROM t, t u(c) JOIN (SELECT 1 z) v ON true LEFT JOIN (SELECT 1 b) w USING (b) GROUP BY z HAVING true ORDER BY 1 DESC LIMIT 1 OFFSET 0),
			(WITH c AS (SELECT 1) SELECT DISTINCT * FROM c), (SELECT count(*) FROM range(3) r CROSS JOIN t AS q),
			t."My Col" || 'b', left("My Col", 1), "My Col".upper(), position('a' IN 'b'), extract(year FROM DATE '2020-01-01'), ifnull(1, 2), ~a, 'a' GLOB 'b',
			l[1], l[:1], (s).f, {'a': 1}, ARRAY[1], l::INT[], s::STRUCT(f INT), list_transform(l, lambda x, i: x)
		FROM t`
	want, err := openDuckDB(t).Query(query)
	must(t, err)
	got, err := ask(t.Context(), shufsql.Options{}, "", query)
	must(t, err)
	for i, name := range want.Names {
		if got.Names[i] != name {
			t.Errorf("a column is named %s, want %s", got.Names[i], name)
		}
	}
}
