package oracle

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/bench/internal/duck"
)

// parquetTesting holds files of apache/parquet-testing, beside the checkout.
const parquetTesting = "../../../shared/parquet-testing"

func TestParquetTesting(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join(parquetTesting, "*.parquet"))
	must(t, err)
	if len(paths) == 0 {
		t.Skipf("%s is absent", parquetTesting)
	}
	db := openDuckDB(t)
	for _, path := range paths {
		name := filepath.Base(path)
		t.Run(name, func(t *testing.T) {
			query := "SELECT * FROM " + duck.Quote(path)
			got, err := ask(t.Context(), shufsql.Options{AllowAnyPath: true, MemoryLimit: 256 << 20}, "", query)
			if strings.Contains(name, "corrupt-checksum") {
				if err == nil || !strings.Contains(err.Error(), "checksum") || !strings.Contains(err.Error(), name) {
					t.Fatalf("got %v, want an error that names the file and its checksum", err)
				}
				return
			}
			if name == "large_string_map.brotli.parquet" {
				if err == nil || !strings.Contains(err.Error(), "over the limit of 1073741824") {
					t.Fatalf("got %v, want an error about its 1 GiB page", err)
				}
				return
			}
			must(t, err)
			if name == "null_list.parquet" {
				query = "SELECT emptylist::INTEGER[] AS emptylist FROM " + duck.Quote(path) // as a result spells the type of NULL
			}
			if name == "map_no_value.parquet" {
				// DuckDB refuses a map without values. The format allows it to be read as its keys, which this file also has as a list.
				query = "SELECT map_from_entries([{k: k, v: NULL::INT} FOR k IN l]) AS my_map, l AS my_map_no_v, l AS my_list FROM (VALUES ([1, 2, 3]), ([4, 5, 6]), ([7, 8, 9])) t(l)"
			}
			if name == "int96_from_spark.parquet" {
				// DuckDB refuses the last value, which is far beyond the range of nanoseconds.
				query = `SELECT unnest(['2024-01-01 20:34:56.123456', '2024-01-01 01:00:00', '9999-12-31 03:00:00', '2024-12-30 23:00:00', NULL, '290000-12-30 23:00:00'])::TIMESTAMP AS a`
			}
			want, err := db.Query(query)
			must(t, err)
			must(t, diff(got, want))
		})
	}
}

func TestParquetMetadata(t *testing.T) {
	paths, err := filepath.Glob("../../testdata/writers/*.parquet")
	must(t, err)
	db := openDuckDB(t)
	for _, path := range paths {
		for _, query := range []string{
			"SELECT * EXCLUDE (logical_type), CASE WHEN logical_type NOT LIKE 'Int%%' THEN logical_type END AS logical FROM parquet_schema(%s)",
			"SELECT * FROM parquet_kv_metadata(%s)",
			"SELECT file_name, created_by, num_rows, num_row_groups, format_version, file_size_bytes, footer_size FROM parquet_file_metadata(%s)",
			`SELECT file_name, row_group_id, row_group_num_rows, row_group_num_columns, row_group_bytes, column_id, file_offset, num_values, path_in_schema, type,
				stats_null_count, stats_distinct_count, stats_min_value, stats_max_value, compression, encodings, index_page_offset, dictionary_page_offset, data_page_offset,
				total_compressed_size, total_uncompressed_size, key_value_metadata, bloom_filter_offset, bloom_filter_length, min_is_exact, max_is_exact
			FROM parquet_metadata(%s) WHERE type NOT IN ('FLOAT', 'DOUBLE')`,
		} {
			parquetAgrees(t, db, fmt.Sprintf(query, duck.Quote(path)))
		}
	}
}

func parquetAgrees(t *testing.T, db *duck.DB, query string) {
	t.Helper()
	got, err := ask(t.Context(), shufsql.Options{AllowAnyPath: true}, "", query)
	must(t, err)
	want, err := db.Query(query)
	must(t, err)
	if err := diff(got, want); err != nil {
		t.Errorf("%s: %v", query, err)
	}
}

// DuckDB's second version of the format has the delta and byte-stream-split encodings, and both have Bloom filters.
func TestParquetFromDuckDB(t *testing.T) {
	const rows = `SELECT i, (i * 7919 % 400 * 2)::INTEGER AS even, (i % 100 * 2)::UTINYINT AS tiny, (i % 50 * 2)::UBIGINT AS unsigned, hash(i)::HUGEINT::DECIMAL(30, 2) AS wide,
		(hash(i) >> 1)::BIGINT - 4611686018427387904 AS noise, i / 7 AS real, (i % 40)::FLOAT / 4 AS quarter, 'name ' || i AS name, 'kind ' || i % 30 * 2 AS kind,
		md5((i % 20)::VARCHAR)::UUID AS id, DATE '2020-01-01' + (i % 60 * 2)::INTEGER AS day, (i % 90 * 2)::DECIMAL(9, 1) AS price,
		CASE WHEN i % 5 > 0 THEN {a: nullif(i % 7, 0), b: CASE WHEN i % 3 > 0 THEN {c: 'c' || i, l: range(i % 4)} END} END AS s,
		CASE WHEN i % 11 > 0 THEN [CASE WHEN j <> 1 THEN {x: i + j, y: ['y' || j, NULL]} END FOR j IN range(i % 4)] END AS l,
		MAP {'k': {u: i, v: 'v'}, 'k' || i % 3: NULL} AS m
		FROM range(7000) t(i)`
	db := openDuckDB(t)
	for _, version := range []string{"V1", "V2"} {
		path := duck.Quote(filepath.Join(t.TempDir(), "t.parquet"))
		must(t, db.Exec(fmt.Sprintf("COPY (%s) TO %s (PARQUET_VERSION %s, ROW_GROUP_SIZE 4096)", rows, path, version)))
		for _, query := range []string{
			"SELECT * FROM %s",
			"SELECT * FROM %s WHERE i %% 997 < 2 OR i > 6990",
			"SELECT s.a, s.b.c, s.b.l, s.b IS NULL AS absent, l[1].x, l[3].y[1] AS y, m['k'].u FROM %s",
			"SELECT i, s FROM %s WHERE s.a IS NULL AND s.b.c LIKE 'c1%%'",
			"SELECT a.s.a, b.l[1].x, b.s.b.c FROM %[1]s a LEFT JOIN %[1]s b ON a.s.a = b.l[1].x AND b.i < 5 ORDER BY a.i, b.i",
		} {
			parquetAgrees(t, db, fmt.Sprintf(query, path))
		}
		for _, condition := range []string{
			"even = 10", "even IN (11, 13)", "even IN (11, 12)", "tiny = 198", "unsigned = 98", "quarter = 2.25", "quarter = -0.0", "kind = 'kind 4'", "kind = 'kind 5'",
			"id = md5('7')::UUID", "day = DATE '2020-01-03'", "price = 4",
		} {
			parquetAgrees(t, db, fmt.Sprintf("SELECT count(*) AS n FROM %s WHERE %s", path, condition))
		}
	}
}
