package oracle

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/bench/internal/duck"
)

// parquetTesting holds files of apache/parquet-testing, beside the checkout.
const parquetTesting = "../../../shared/parquet-testing"

var (
	unsupported = regexp.MustCompile(`(not |un)supported`)
	nestedType  = regexp.MustCompile(`^(STRUCT|MAP)|\[\]$`)
	// mayBeRefused matches the flat files that use something not yet read.
	mayBeRefused = regexp.MustCompile(`^(float16|floating_orders|unknown-logical-type)`)
)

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
			got, err := ask(t.Context(), shufsql.Options{AllowAnyPath: true}, "", query)
			if strings.Contains(name, "corrupt-checksum") {
				if err == nil || !strings.Contains(err.Error(), "checksum") || !strings.Contains(err.Error(), name) {
					t.Fatalf("got %v, want an error that names the file and its checksum", err)
				}
				return
			}
			schema, schemaErr := db.Describe(query)
			flat := schemaErr == nil && !slices.ContainsFunc(schema.Types, nestedType.MatchString)
			if err != nil && (!flat || mayBeRefused.MatchString(name)) {
				if !unsupported.MatchString(err.Error()) {
					t.Errorf("the refusal does not say what is not supported: %v", err)
				}
				return
			}
			must(t, err)
			want, err := db.Query(query)
			must(t, err)
			if name == "int96_from_spark.parquet" {
				want.Rows[5][0].String = "290000-12-30 23:00:00" // DuckDB's reading wraps around to a date BC
			}
			must(t, diff(got, want))
		})
	}
}
