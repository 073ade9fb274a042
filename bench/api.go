package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/shufsql/shufsql/bench/internal/duck"
)

// A reading is how long it took to get a query's rows, and a checksum of them.
type reading struct {
	seconds  float64
	checksum string
}

// apis times each way of getting rows beside duckdb-go's.
func apis(ctx context.Context, r *runner, jobs []job) error {
	compile := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-tags", "duckdb_arrow", "-o", "bin/", "./cmd/apirun")
	if output, err := compile.CombinedOutput(); err != nil {
		return fmt.Errorf("building apirun: %w\n%s", err, output)
	}
	const events = "SELECT event_id, user_id, amount::DOUBLE AS amount, country, ts FROM events"
	dir := jobs[0].dir
	fmt.Printf("\n%-*s%-14s%12s %12s %7s\n", nameWidth, "rows", "through", "shufsql ms", "DuckDB ms", "ratio")
	for _, j := range []job{
		{Name: "1, constant", SQL: "SELECT 1::BIGINT AS event_id, 2::BIGINT AS user_id, 3::DOUBLE AS amount, 'C4' AS country, TIMESTAMP '2026-01-05' AS ts"},
		{Name: "1, the first", SQL: events + " LIMIT 1", views: duck.Views(dir, "events")},
		{Name: "1, looked up", SQL: fmt.Sprint(events, " WHERE event_id = ", r.size.Rows/2), views: duck.Views(dir, "events")},
		{Name: strconv.FormatInt(r.size.Rows, 10), SQL: events, views: duck.Views(dir, "events")},
	} {
		j.dir = dir
		for _, api := range []string{"arrow", "structs", "database/sql", "command"} {
			if err := r.timeAPI(ctx, j, api); err != nil {
				return fmt.Errorf("%s through %s: %w", j.Name, api, err)
			}
		}
	}
	return nil
}

func (r *runner) timeAPI(ctx context.Context, j job, api string) error {
	names := [2]string{"shufsql", "duckdb"}
	var readings [2][]reading
	for round := range r.runs {
		for turn := range names {
			i := (round + turn) % len(names)
			got, err := r.read(ctx, j, names[i], api)
			if err != nil {
				return fmt.Errorf("%s: %w", names[i], err)
			}
			readings[i] = append(readings[i], got)
		}
		if ours, theirs := readings[0][round].checksum, readings[1][round].checksum; ours != theirs {
			return fmt.Errorf("wrong answer: the checksum is %s, and DuckDB's is %s", ours, theirs)
		}
	}
	millis := func(r reading) float64 { return 1000 * r.seconds }
	ours, theirs := median(readings[0], millis), median(readings[1], millis)
	fmt.Printf("%-*s%-14s%12.3f %12.3f %7.2f\n", nameWidth, j.Name, api, ours, theirs, ours/theirs)
	return nil
}

func (r *runner) read(ctx context.Context, j job, name, api string) (got reading, _ error) {
	if api == "command" {
		return r.readByCommand(ctx, j, map[string]engine{"shufsql": r.shufsql(), "duckdb": r.duckDB}[name])
	}
	cmd := exec.CommandContext(ctx, "bin/apirun", name, api, j.dir, strconv.Itoa(r.threads), j.SQL)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err == nil {
		_, err = fmt.Sscan(string(output), &got.seconds, &got.checksum)
	}
	return got, err
}

// readByCommand times a whole process that writes CSV.
func (r *runner) readByCommand(ctx context.Context, j job, e engine) (_ reading, err error) {
	scratch, err := os.MkdirTemp(r.dataDir, ".run-")
	if err != nil {
		return reading{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	var s sample
	path, hash := filepath.Join(scratch, "answer.csv"), sha256.New()
	if err := s.measure(ctx, path, e(j, scratch, "")); err != nil {
		return reading{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return reading{}, err
	}
	_, err = io.Copy(hash, file)
	return reading{s.seconds, fmt.Sprintf("%x", hash.Sum(nil))}, errors.Join(err, file.Close())
}
