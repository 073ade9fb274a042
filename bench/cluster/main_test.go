//go:build integration && linux

package cluster

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/shufsql/shufsql/bench/internal/answer"
	"github.com/shufsql/shufsql/bench/internal/duck"
	"github.com/shufsql/shufsql/bench/internal/workload"
)

var (
	rows    = flag.Int64("rows", 300_000, "rows in the largest table of the skew suite")
	scale   = flag.Float64("scale", 0.03, "scale factor of TPC-H")
	dataDir = flag.String("data", "", "absolute `folder` that keeps the generated tables (default: a temporary one)")

	temporalAddress, s3Address = os.Getenv("SHUFSQL_TEST_TEMPORAL"), os.Getenv("SHUFSQL_TEST_S3")

	binDir string
	db     *duck.DB // makes the tables, and reads what the commands print
)

func TestMain(m *testing.M) {
	flag.Parse()
	if err := run(m); err != nil {
		log.Fatal(err)
	}
}

func run(m *testing.M) (err error) {
	if temporalAddress == "" {
		return errors.New("run this under .ci/with-temporal")
	}
	if binDir, err = os.MkdirTemp("", "shufsql-cluster-test-"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(binDir)) }()
	if *dataDir == "" {
		*dataDir = filepath.Join(binDir, "data")
	}
	if err := os.MkdirAll(*dataDir, 0o777); err != nil {
		return err
	}
	build := exec.Command("go", "build", "-C", "../..", "-buildvcs=false", "-ldflags=-s", "-o", binDir, "./cmd/...")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	if db, err = duck.Open(); err != nil {
		return err
	}
	m.Run()
	return db.Close()
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// A job is a query, and the folder of its tables.
type job struct {
	workload.Query
	dir    string
	tables []string
}

var duckDBTurn sync.Mutex // its one session has one set of views

func suite(t testing.TB, name string) (jobs []job) {
	duckDBTurn.Lock()
	defer duckDBTurn.Unlock()
	s, err := workload.Load(db, name, workload.Size{Rows: *rows, Seed: 1, Scale: *scale})
	must(t, err)
	dir, err := s.Generate(*dataDir)
	must(t, err)
	for _, q := range s.Queries {
		jobs = append(jobs, job{q, dir, s.Tables})
	}
	return jobs
}

func skewJob(t testing.TB, name string) job {
	jobs := suite(t, "skew")
	return jobs[slices.IndexFunc(jobs, func(j job) bool { return j.Name == name })]
}

// verify compares a CSV file with what shufsql answers on one machine.
func (j job) verify(t testing.TB, path string) {
	t.Helper()
	local := filepath.Join(t.TempDir(), "local.csv")
	if output, err := exec.CommandContext(t.Context(), binDir+"/shufsql", "query", "--dir", j.dir, "-o", local, j.SQL).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	duckDBTurn.Lock()
	defer duckDBTurn.Unlock()
	must(t, db.Exec(duck.Views(j.dir, j.tables...)))
	want, err := db.Describe(j.SQL)
	must(t, err)
	want.Rows, err = db.ReadCSV(local)
	must(t, err)
	got, err := db.ReadCSV(path)
	must(t, err)
	must(t, answer.Diff(answer.Table{Rows: got}, want))
}
