package oracle

import (
	"os"
	"slices"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/bench/internal/duck"
	"github.com/shufsql/shufsql/bench/internal/workload"
)

var configurations = map[string]shufsql.Options{
	"default":      {},
	"forced_spill": {Settings: map[string]string{"exchange_force_spill": "true"}},
	"small_memory": {MemoryLimit: 30 << 20}, // little more than the largest pages need
	"round_trip":   {Settings: map[string]string{"task_round_trip": "true"}},
	"not_adaptive": {Settings: map[string]string{"aqe_enabled": "false"}},
	"forced_split": {Settings: map[string]string{"aqe_force_split": "true", "aqe_broadcast_enabled": "false"}},
	"many_slots":   {Settings: map[string]string{"parallelism": "64"}},
}

func TestSuites(t *testing.T) {
	for _, name := range []string{"skew", "breadth", "tpch", "tpcds"} {
		t.Run(name, func(t *testing.T) {
			db := openDuckDB(t)
			suite, err := workload.Load(db, name, workload.Size{Rows: 300_000, Seed: 1, Scale: 0.03})
			must(t, err)
			dir, err := suite.Generate(t.TempDir())
			must(t, err)
			must(t, db.Exec(duck.Views(dir, suite.Tables...)))
			for _, q := range suite.Queries {
				t.Run(q.Name, func(t *testing.T) {
					checkEveryConfiguration(t, db, dir, q.SQL)
				})
			}
		})
	}
}

func checkEveryConfiguration(t *testing.T, db *duck.DB, dir, query string) {
	want, err := db.Query(query)
	must(t, err)
	for name, options := range configurations {
		t.Run(name, func(t *testing.T) {
			options.Threads, options.SpillDirs = 2, []string{t.TempDir()}
			got, err := ask(t.Context(), options, dir, query)
			must(t, err)
			must(t, diff(got, want))
			if !slices.Equal(got.Names, want.Names) {
				t.Errorf("the columns are %q, want %q", got.Names, want.Names)
			}
			if left, err := os.ReadDir(options.SpillDirs[0]); err != nil || len(left) > 0 {
				t.Errorf("the spill folder holds %v (%v)", left, err)
			}
		})
	}
}
