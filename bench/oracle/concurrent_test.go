package oracle

import (
	"fmt"
	"sync"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/bench/internal/answer"
	"github.com/shufsql/shufsql/bench/internal/duck"
	"github.com/shufsql/shufsql/bench/internal/workload"
)

func TestSkewSuiteAtOnce(t *testing.T) {
	db := openDuckDB(t)
	suite, err := workload.Load(db, "skew", workload.Size{Rows: 300_000, Seed: 1})
	must(t, err)
	dir, err := suite.Generate(t.TempDir())
	must(t, err)
	must(t, db.Exec(duck.Views(dir, suite.Tables...)))
	answers := make([]answer.Table, len(suite.Queries))
	for i, q := range suite.Queries {
		answers[i], err = db.Query(q.SQL)
		must(t, err)
	}
	// The smaller limit is to these rows as 512 MiB is to a few million.
	for _, mib := range []int64{512, 64} {
		t.Run(fmt.Sprint(mib, "MiB"), func(t *testing.T) {
			engine, err := shufsql.Open(shufsql.Options{MemoryLimit: mib << 20, Threads: 2, SpillDirs: []string{t.TempDir()}})
			must(t, err)
			must(t, engine.RegisterDir(dir))
			var queries sync.WaitGroup
			for i := range 32 {
				q, want := suite.Queries[i%len(answers)], answers[i%len(answers)]
				queries.Go(func() {
					got, err := answerOf(t, engine, q.SQL)
					if err == nil {
						err = answer.Diff(got, want)
					}
					if err != nil {
						t.Errorf("%s: %v", q.Name, err)
					}
				})
			}
			queries.Wait()
			must(t, engine.Close())
		})
	}
}
