package arrowio

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func column(name string, t types.Type) arrow.Field {
	return arrow.Field{Name: name, Type: t.Arrow(), Nullable: true}
}

func putRows(t *testing.T, path, json string, fields ...arrow.Field) {
	t.Helper()
	rec, _, err := array.RecordFromJSON(arrowmemory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(json))
	noError(t, err)
	putFile(t, path, encodeParquet(t, rec, 100))
}

// putTree makes a folder of files, each of which holds its own name.
func putTree(t *testing.T, names ...string) (dir string) {
	dir = t.TempDir()
	for _, name := range names {
		putRows(t, filepath.Join(dir, name), fmt.Sprintf(`[{"name": %q}]`, name), column("name", types.Varchar))
	}
	return dir
}

func errorHas(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got the error %v, want one with %q", err, want)
	}
}

func hasRows(t *testing.T, table *Table, want ...string) {
	t.Helper()
	got, err := scanText(table)
	noError(t, err)
	if diff := arrowtest.Diff(got, want); diff != "" {
		t.Error(diff)
	}
}

func allows(stats plan.Stats, kind types.Kind, v types.Value) bool {
	if v.Null {
		return !stats.NoNulls
	}
	return !stats.OnlyNulls && (!stats.Bounded || types.Compare(kind, stats.Min, v) <= 0 && types.Compare(kind, v, stats.Max) <= 0)
}

func sharedPath(t *testing.T, path string) string {
	t.Helper()
	path = filepath.Join("..", "..", "shared", path)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("the shared test files are not beside this checkout: %v", err)
	}
	return path
}

func TestPathsExpand(t *testing.T) {
	dir := putTree(t, "t/b.parquet", "t/a.PARQ", "t/000_0", "t/_k=1/c.pq", "t/README", "t/sub_$folder$", "t/summary.json", "t/sub/d.parquet", "t/notes.txt",
		"t/_SUCCESS", "t/.b.parquet.crc", "t/_temporary/e.parquet", "t/.hidden.parquet", "odd[1].parquet")
	for pattern, want := range map[string]string{
		"t":                      "t/000_0 t/_k=1/c.pq t/a.PARQ t/b.parquet t/sub/d.parquet",
		"t/*.parquet":            "t/b.parquet",
		"t/**/*.parquet":         "t/b.parquet t/sub/d.parquet",
		"t/sub/**":               "t/sub/d.parquet",
		"t/s?b":                  "t/sub/d.parquet",
		"t/{b.parquet,a.PARQ}":   "t/a.PARQ t/b.parquet",
		"t/notes.txt":            "t/notes.txt",
		"t/_temporary/*.parquet": "t/_temporary/e.parquet",
		"odd[1].parquet":         "odd[1].parquet",
	} {
		t.Run(pattern, func(t *testing.T) { hasRows(t, openTable(t, filepath.Join(dir, pattern)), strings.Fields(want)...) })
	}
	tables, err := TablesIn(dir)
	want := map[string][]string{"t": {filepath.Join(dir, "t")}, "odd[1]": {filepath.Join(dir, "odd[1].parquet")}}
	if err != nil || !reflect.DeepEqual(tables, want) {
		t.Errorf("tables %v (%v), want %v", tables, err, want)
	}
}

func TestPathsAreRefused(t *testing.T) {
	dir := putTree(t, "delta/a.parquet", "delta/p=1/a.parquet", "mixed/a.csv", "mixed/b.parquet", "delta/_delta_log/0.json", "iceberg/data/a.parquet", "iceberg/metadata/v1.metadata.json",
		"hudi/.hoodie/x", "stream/_spark_metadata/0", "markers/_SUCCESS")
	putFile(t, filepath.Join(dir, "text.parquet"), []byte("name,total\nOslo,3\n"))
	putFile(t, filepath.Join(dir, "empty.parquet"), nil)
	for path, want := range map[string]string{
		"delta":                  "a Delta table",
		"delta/*.parquet":        "a Delta table",
		"delta/a*":               "a Delta table",
		"delta/p=1":              "a Delta table",
		"**/p=1/*":               "a Delta table",
		"iceberg/data/*.parquet": "an Iceberg table",
		"mixed/*":                "a.csv is CSV, but",
		"del*":                   "a Delta table",
		"iceberg":                "an Iceberg table",
		"hudi":                   "a Hudi table",
		"stream":                 "a Spark stream",
		"markers":                "no data files found",
		"*.orc":                  "no data files found",
		"missing.parquet":        "missing.parquet: file does not exist",
		"text.parquet":           "text.parquet: not a Parquet file",
		"empty.parquet":          "only 0 bytes",
	} {
		_, err := OpenTable("t", []string{filepath.Join(dir, path)})
		errorHas(t, err, want)
	}
}

func TestColumnsAreMatchedByName(t *testing.T) {
	dir := t.TempDir()
	nested := arrow.Field{Name: "nested", Type: arrow.StructOf(column("x", types.BigInt), column("y", types.BigInt)), Nullable: true}
	putRows(t, filepath.Join(dir, "a.parquet"), `[{"id": 1, "old": "x", "clash": 1}]`,
		nested, column("id", types.Integer), column("old", types.Varchar), column("clash", types.BigInt))
	putRows(t, filepath.Join(dir, "b.parquet"), `[{"ID": 5000000000, "new": 1.5, "clash": "y"}]`,
		column("clash", types.Varchar), column("new", types.Double), column("ID", types.BigInt))
	table := openTable(t, dir)
	hasRows(t, table, "NULL|1|x|NULL", "NULL|5000000000|NULL|1.5")
	if f := table.Fields; f[1].Type != types.BigInt || f[1].Stats.Min.Int != 1 || f[1].Stats.Max.Int != 5e9 {
		t.Errorf("fields %+v", f)
	}
	if why := table.Fields[3].Unreadable; !strings.Contains(why, "a.parquet") || !strings.Contains(why, "b.parquet") {
		t.Errorf("the clash is explained as %q, want both files named", why)
	}
	if !table.PartStats(0, 4).OnlyNulls || !table.PartStats(1, 2).OnlyNulls {
		t.Error("an absent column is not known to be NULL")
	}
}

func TestStatisticsAllowWhatTheyLeaveOut(t *testing.T) {
	for name, value := range map[string]types.Value{
		"nan_statistics.parquet": types.FloatValue(math.NaN()),
		"no_null_count.parquet":  {Null: true},
		"long_strings.parquet":   {Str: "customer-0002"},
	} {
		table := openTable(t, sharedPath(t, "cases/files/"+name))
		if stats := table.PartStats(0, 0); !allows(stats, table.Fields[0].Type.Kind(), value) {
			t.Errorf("%s: %+v rules out %+v", name, stats, value)
		}
	}
}

func TestAwkwardFilesAreRead(t *testing.T) {
	hasRows(t, openTable(t, sharedPath(t, "cases/files/empty.parquet")))
	hasRows(t, openTable(t, sharedPath(t, "cases/files/int96_far_dates.parquet")), "9999-12-31 00:00:00", "0001-01-01 00:00:00")
}

func TestPageChecksumsAreVerified(t *testing.T) {
	for _, name := range []string{"datapage_v1-corrupt-checksum", "rle-dict-uncompressed-corrupt-checksum"} {
		_, err := scanText(openTable(t, sharedPath(t, "parquet-testing/"+name+".parquet")))
		errorHas(t, err, "fails its checksum")
	}
}

// Each text file is DuckDB's reading of the Parquet file beside it: the names, the types, then the rows.
func TestOtherWritersReadAsInDuckDB(t *testing.T) {
	for _, writer := range []string{"pyarrow", "polars", "spark", "duckdb"} {
		t.Run(writer, func(t *testing.T) {
			path := filepath.Join("..", "testdata", "writers", writer)
			text, err := os.ReadFile(path + ".txt")
			noError(t, err)
			want, table := strings.Split(strings.TrimSpace(string(text)), "\n"), openTable(t, path+".parquet")
			var names, typeNames []string
			for _, field := range scanOf(table).Read {
				names, typeNames = append(names, field.Name), append(typeNames, field.Type.String())
			}
			if diff := arrowtest.Diff([]string{strings.Join(names, "|"), strings.Join(typeNames, "|")}, want[:2]); diff != "" {
				t.Error(diff)
			}
			hasRows(t, table, want[2:]...)
		})
	}
}
