// Bench times shufsql beside DuckDB, as whole processes on the same files, and checks every answer.
//
//	go run -C bench . [flags]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"runtime"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/bench/internal/duck"
	"github.com/shufsql/shufsql/bench/internal/workload"
)

type options struct {
	mode, suites, queries string
	size                  workload.Size
	dataDir, chart        string
	runs, threads         int
	memoryLimit           string
	duckMemoryLimit       string
	settings              []string
}

// A mode is one kind of report.
type mode struct {
	suites string // when none is asked for
	report func(ctx context.Context, r *runner, jobs []job) error
}

var modes = map[string]mode{
	"compare":    {"skew,tpch", compare},
	"formats":    {"tpch", formats},
	"api":        {"skew", apis},
	"scaling":    {"skew", scaling},
	"replay":     {"skew", replay},
	"balance":    {"skew", balance},
	"adaptivity": {"uniform,tpch", adaptivity},
}

func main() {
	log.SetFlags(0)
	var o options
	flag.StringVar(&o.mode, "mode", "compare", `compare: time and memory beside DuckDB
replay: simulate the measured tasks on 64 and 1,024 slots, with adaptivity on and off
balance: the longest task of each large stage, when planning for 64 slots
adaptivity: time with adaptivity on and off, on uniform data
scaling: time on one thread, on --threads, and replayed on 64 slots
api: time Arrow, structs, database/sql and the command beside duckdb-go, on one row and on --rows
formats: time every writer and reader, on a tenth of --rows of TPC-H's lineitem`)
	flag.StringVar(&o.suites, "suite", "", "comma-separated `names` out of skew, uniform, breadth, tpch and tpcds (default: by mode)")
	flag.StringVar(&o.queries, "queries", "", "comma-separated `names`, such as agg_zipf,q1,ds72 (default: all)")
	flag.Int64Var(&o.size.Rows, "rows", 10_000_000, "rows in the largest table of the skew and breadth suites")
	flag.Int64Var(&o.size.Seed, "seed", 1, "seed of the skew and breadth suites")
	flag.Float64Var(&o.size.Scale, "scale", 1, "scale factor of TPC-H and TPC-DS")
	flag.StringVar(&o.dataDir, "data", "data", "`folder` that keeps the generated tables")
	flag.StringVar(&o.chart, "chart", "", "an SVG `file` to draw the two engines' times in")
	flag.IntVar(&o.runs, "runs", 5, "runs of each query; times are their median")
	flag.IntVar(&o.threads, "threads", runtime.GOMAXPROCS(0), "threads of each engine")
	flag.StringVar(&o.memoryLimit, "memory-limit", "", "shufsql's memory limit, a `size` such as 256MiB")
	flag.StringVar(&o.duckMemoryLimit, "duckdb-memory-limit", "", "DuckDB's memory limit, a `size`")
	flag.Func("set", "a shufsql setting, as `KEY=VALUE`; repeatable", func(setting string) error {
		o.settings = append(o.settings, setting)
		return nil
	})
	flag.Parse()
	if _, ok := modes[o.mode]; !ok || flag.NArg() > 0 || o.runs < 1 || o.threads < 1 || o.size.Rows < 100 || o.size.Scale <= 0 {
		log.Print("bench takes only flags: a known mode, at least 100 rows, and positive runs, threads and scale")
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	context.AfterFunc(ctx, stop) // a second interrupt ends the process at once
	if err := run(ctx, o); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options) (err error) {
	db, err := duck.Open()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	if o.suites == "" {
		o.suites = modes[o.mode].suites
	}
	jobs, err := prepare(db, o)
	if err != nil {
		return err
	}
	if err := build(ctx); err != nil {
		return err
	}
	fmt.Printf("%d threads, median of %d runs, memory limit %q (DuckDB %q), settings %v\n",
		o.threads, o.runs, o.memoryLimit, o.duckMemoryLimit, o.settings)
	return modes[o.mode].report(ctx, &runner{o, db}, jobs)
}

// A job is a query and the files that it reads.
type job struct {
	workload.Query
	suite string
	dir   string
	views string // DuckDB's statements that name those files
}

// prepare returns the chosen queries, and generates the suites that have any.
func prepare(db *duck.DB, o options) (jobs []job, err error) {
	names := strings.FieldsFunc(o.queries, func(c rune) bool { return c == ',' })
	unknown := slices.Clone(names)
	var suites []workload.Suite
	for name := range strings.SplitSeq(o.suites, ",") {
		suite, err := workload.Load(db, name, o.size)
		if err != nil {
			return nil, err
		}
		suite.Queries = slices.DeleteFunc(suite.Queries, func(q workload.Query) bool {
			unknown = slices.DeleteFunc(unknown, func(name string) bool { return name == q.Name })
			return len(names) > 0 && !slices.Contains(names, q.Name)
		})
		if len(suite.Queries) > 0 {
			suites = append(suites, suite)
		}
	}
	if len(unknown) > 0 {
		return nil, fmt.Errorf("no query in %s is called %s", o.suites, strings.Join(unknown, " or "))
	}
	for _, suite := range suites {
		log.Printf("preparing %s", suite.Label)
		dir, err := suite.Generate(o.dataDir)
		if err != nil {
			return nil, err
		}
		for _, q := range suite.Queries {
			jobs = append(jobs, job{q, suite.Label, dir, duck.Views(dir, suite.TablesOf(q)...)})
		}
	}
	return jobs, nil
}
