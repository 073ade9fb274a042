package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/shufsql/shufsql/bench/internal/answer"
	"github.com/shufsql/shufsql/bench/internal/duck"
	"github.com/shufsql/shufsql/profile"
)

// build compiles both engines' commands, and the one that measures them, into bin/.
func build(ctx context.Context) error {
	for _, b := range []struct{ dir, cgo, output, command string }{
		{"..", "0", "bench/bin/", "./cmd/shufsql"},
		{".", "0", "bin/", "./cmd/measure"},
		{".", "1", "bin/", "./cmd/duckrun"},
	} {
		// Without a version stamp, a commit does not force a new link.
		cmd := exec.CommandContext(ctx, "go", "build", "-buildvcs=false", "-o", b.output, b.command)
		cmd.Dir, cmd.Env = b.dir, append(os.Environ(), "CGO_ENABLED="+b.cgo)
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s (run this as go run -C bench .): %w\n%s", b.command, err, output)
		}
	}
	return nil
}

// A runner runs queries as whole processes.
type runner struct {
	options
	db *duck.DB // only reads what they print
}

// A sample is one run of one query.
type sample struct {
	query               string
	seconds, cpuSeconds float64
	peakBytes           int64        // resident
	lines               []answer.Row // the header, then the rows
	profile             profile.Profile
}

// An engine returns the command that prints j's answer as CSV.
// It spills into spillDir, and may write a profile to profilePath.
type engine func(j job, spillDir, profilePath string) []string

func (r *runner) duckDB(j job, spillDir, _ string) []string {
	script := "SET temp_directory = " + duck.Quote(spillDir) + ";\n"
	if r.duckMemoryLimit != "" {
		script += "SET memory_limit = " + duck.Quote(r.duckMemoryLimit) + ";\n"
	}
	return []string{"bin/duckrun", duck.DSN + "&threads=" + strconv.Itoa(r.threads),
		script + j.views + "COPY (" + j.SQL + ") TO '/dev/stdout' (FORMAT csv, HEADER)"}
}

// shufsql returns that engine with these settings, which override those of the flags.
func (r *runner) shufsql(settings ...string) engine {
	return func(j job, spillDir, _ string) []string {
		command := []string{"bin/shufsql", "query", j.SQL,
			"--dir", j.dir, "--threads", strconv.Itoa(r.threads), "--format", "csv", "--spill-dir", spillDir}
		if r.memoryLimit != "" {
			command = append(command, "--memory-limit", r.memoryLimit)
		}
		for _, setting := range slices.Concat(r.settings, settings) {
			command = append(command, "--set", setting)
		}
		return command
	}
}

// profiled is shufsql, planning for this many slots and writing a profile.
func (r *runner) profiled(slots int, settings ...string) engine {
	plain := r.shufsql(append(settings, "parallelism="+strconv.Itoa(slots))...)
	return func(j job, spillDir, profilePath string) []string {
		return append(plain(j, spillDir, profilePath), "--profile", profilePath)
	}
}

// sampleAll runs j on each engine in turn, round after round, so that a slow spell of the machine
// falls on all alike. Every answer must be that of a first, untimed run of DuckDB, which also warms the page cache.
func (r *runner) sampleAll(ctx context.Context, j job, engines ...engine) ([][]sample, error) {
	want, err := r.reference(ctx, j)
	if err != nil {
		return nil, fmt.Errorf("DuckDB: %w", err)
	}
	samples := make([][]sample, len(engines))
	for round := range r.runs {
		for turn := range engines {
			i := (round + turn) % len(engines) // none always goes first
			s, err := r.sample(ctx, j, engines[i])
			if err != nil {
				return nil, err
			}
			if err := answer.Diff(answer.Table{Rows: s.lines}, want); err != nil {
				return nil, fmt.Errorf("wrong answer (the header is row 1): %w", err)
			}
			samples[i] = append(samples[i], s)
		}
	}
	return samples, nil
}

func (r *runner) reference(ctx context.Context, j job) (answer.Table, error) {
	s, err := r.sample(ctx, j, r.duckDB)
	if err != nil {
		return answer.Table{}, err
	}
	if err := r.db.Exec(j.views + "SELECT 1"); err != nil {
		return answer.Table{}, err
	}
	want, err := r.db.Describe(j.SQL)
	want.Rows = s.lines
	return want, err
}

func (r *runner) sample(ctx context.Context, j job, e engine) (s sample, err error) {
	// Beside the data, because the system's temporary folder may be in memory.
	scratch, err := os.MkdirTemp(r.dataDir, ".run-")
	if err != nil {
		return s, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	spillDir, outputPath, profilePath := filepath.Join(scratch, "spill"), filepath.Join(scratch, "answer.csv"), filepath.Join(scratch, "profile.json")
	if err := os.Mkdir(spillDir, 0o777); err != nil {
		return s, err
	}
	s.query = j.Name
	command := e(j, spillDir, profilePath)
	if err := s.measure(ctx, outputPath, command); err != nil {
		return s, err
	}
	if left, err := os.ReadDir(spillDir); err != nil {
		return s, err
	} else if len(left) > 0 {
		return s, fmt.Errorf("%s left %v in its spill folder", command[0], left)
	}
	if slices.Contains(command, profilePath) {
		text, err := os.ReadFile(profilePath)
		if err != nil {
			return s, err
		}
		if err := json.Unmarshal(text, &s.profile); err != nil {
			return s, fmt.Errorf("reading the profile: %w", err)
		}
	}
	s.lines, err = r.db.ReadCSV(outputPath)
	return s, err
}

var errDuckDBMemory = errors.New("not counted: DuckDB runs out of memory")

func (s *sample) measure(ctx context.Context, outputPath string, command []string) error {
	var messages bytes.Buffer
	cmd := exec.CommandContext(ctx, "bin/measure", append([]string{outputPath}, command...)...)
	cmd.Stderr = &messages
	usage, err := cmd.Output()
	if err != nil {
		firstLine, _, _ := strings.Cut(messages.String(), "\n")
		if strings.Contains(firstLine, "Out of Memory Error") {
			return errDuckDBMemory
		}
		return fmt.Errorf("%s: %s (%w)", command[0], firstLine, err)
	}
	_, err = fmt.Sscan(string(usage), &s.seconds, &s.cpuSeconds, &s.peakBytes)
	return err
}
