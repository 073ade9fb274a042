package oracle

import (
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/bench/internal/answer"
	"github.com/shufsql/shufsql/bench/internal/duck"
)

func TestMain(m *testing.M) {
	// These are only defaults: the command line is parsed later.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "200", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}

var scale = flag.Int("scale", 1, "multiplies the rows and keys of the random tables")

var datasets = flag.Uint64("datasets", 8, "how many sets of random tables to query")

// TestRandomQueries shrinks a failing query, and prints it with its settings and seed.
// Most sets of tables are tiny, so that deeply correlated subqueries stay cheap.
func TestRandomQueries(t *testing.T) {
	for dataSeed := range *datasets {
		t.Run(fmt.Sprint("data", dataSeed), func(t *testing.T) {
			db, dir, spillDir := openDuckDB(t), t.TempDir(), t.TempDir()
			divisor, subqueries := 100, 4
			if dataSeed%4 == 0 {
				divisor, subqueries = 1, 0
			}
			must(t, db.Exec("SET threads = 1;"+randomTables(dataSeed, divisor, dir)))
			rapid.Check(t, func(t *rapid.T) {
				g := generator{t: t, salt: dataSeed, dir: dir, subqueries: subqueries}
				q := g.query()
				options := g.options()
				options.SpillDirs = []string{spillDir}
				if err := checkRandom(t, db, options, dir, q); err != nil {
					t.Fatalf("%v\n%s\n%+v", err, q.sql, options)
				}
			})
			if left, err := os.ReadDir(spillDir); err != nil || len(left) > 0 {
				t.Errorf("the spill folder holds %v (%v)", left, err)
			}
		})
	}
}

func checkRandom(t *rapid.T, db *duck.DB, options shufsql.Options, dir string, q randomQuery) error {
	want, err := db.Query(q.sql)
	if err != nil {
		// It does not count among the checks.
		t.Skipf("DuckDB: %v", err)
	}
	got, err := ask(t.Context(), options, dir, q.sql)
	if err != nil {
		return err
	}
	compare := func(want answer.Table) error {
		if !q.ordered {
			got.Sort()
			want.Sort()
		}
		return diff(got, want)
	}
	if err = compare(want); err == nil {
		return nil
	}
	// DuckDB's optimizer has faults of its own, such as a LIMIT that it loses.
	if db.Exec("PRAGMA disable_optimizer") != nil {
		return err
	}
	want, plainErr := db.Query(q.sql)
	if db.Exec("PRAGMA enable_optimizer") != nil || plainErr != nil || compare(want) != nil {
		return err
	}
	log.Printf("DuckDB agrees only without its optimizer: %s", q.sql)
	return nil
}

// randomTables returns the statements that make the tables in DuckDB and write them to dir.
// Each column has its own count of keys, share of a hot key, share of NULLs and clustering.
// Floats are multiples of a quarter, so their sums are exact in any order.
func randomTables(seed uint64, divisor int, dir string) string {
	r := rand.New(rand.NewPCG(seed, 0))
	var script strings.Builder
	for _, table := range []struct {
		name string
		rows int
	}{{"big", (9000 + r.IntN(3000)) * *scale / divisor}, {"mid", (2100 + r.IntN(2500)) * *scale / divisor}, {"small", 1 + r.IntN(60)/min(divisor, 6)}, {"empty", 0}} {
		key := func() string {
			draw := func(n int) string { return fmt.Sprintf("(hash(id + %d) %% %d)::BIGINT", r.Int32(), n) }
			hot := []string{draw(100) + " < 60", draw(100) + " < 3", fmt.Sprint("id > ", table.rows*2/3), "false"}[r.IntN(4)]
			nulls := []string{draw(100) + " < 50", draw(100) + " < 2", fmt.Sprint("id < ", 2048/divisor), "false"}[r.IntN(4)]
			spread := []string{draw(12), draw(400 * *scale / divisor), draw(5000 * *scale / divisor), "id // 2"}[r.IntN(4)]
			return fmt.Sprintf("(CASE WHEN %s THEN NULL WHEN %s THEN %d ELSE %s - 3 END)", nulls, hot, r.IntN(3), spread)
		}
		fmt.Fprintf(&script, `CREATE TABLE %[1]s AS SELECT id, %[4]s::INTEGER AS i, %[5]s AS j, (%[6]s %% 100)::TINYINT AS t,
			CASE s %% 4 WHEN 0 THEN '' WHEN 1 THEN 'k' || s WHEN 2 THEN 'é' || s ELSE repeat('long key ', 1 + s %% 9) || s END AS s,
			CASE f WHEN -3 THEN 'nan'::DOUBLE WHEN -2 THEN '-0.0'::DOUBLE ELSE f / 4 END AS f,
			(%[9]s * 0.25)::DECIMAL(9, 2) AS d, (%[10]s * 0.5)::DECIMAL(24, 3) AS w, DATE '2024-01-01' + %[11]s::INTEGER AS dt, %[12]s %% 2 = 0 AS b
			FROM (SELECT id, %[7]s AS s, %[8]s AS f FROM range(%[2]d) r(id));
			COPY %[1]s TO %[3]s (ROW_GROUP_SIZE 2048, PARQUET_VERSION %[13]s);`,
			table.name, table.rows, duck.Quote(duck.TablePath(dir, table.name)),
			key(), key(), key(), key(), key(), key(), key(), key(), key(), []string{"V1", "V2"}[r.IntN(2)])
	}
	return script.String()
}

func (g *generator) options() shufsql.Options {
	options := shufsql.Options{
		Threads:     pick(g, 1, 2, 4),
		MemoryLimit: pick[int64](g, 0, 32<<20),
		Settings:    map[string]string{"hash_seed": strconv.Itoa(g.below(100))},
	}
	vary := func(key string, values ...string) {
		if g.oneIn(4) {
			options.Settings[key] = pick(g, values...)
		}
	}
	for rule := range strings.FieldsSeq("coalesce split salt null_keys combine runtime_filter empty rebalance") {
		vary("aqe_"+rule+"_enabled", "false")
	}
	if g.oneIn(2) { // or tables this small would seldom be shuffled
		options.Settings["aqe_broadcast_enabled"] = "false"
	}
	vary("aqe_enabled", "false")
	vary("aqe_force_split", "true")
	vary("exchange_force_spill", "true")
	vary("exchange_compression", "none", "lz4", "zstd")
	vary("exchange_partitions", "1", "4", "256")
	vary("parallelism", "1", "7", "64")
	vary("batch_rows", "1", "7", "100")
	vary("scan_pruning_enabled", "false")
	vary("task_round_trip", "true")
	return options
}
