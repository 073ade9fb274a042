//go:build unix

package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A spiller is a process whose result is far larger than a pipe holds, so that it keeps its spills until that is read.
type spiller struct {
	*exec.Cmd
	stdout io.ReadCloser
	rows   *bufio.Reader // of stdout, after the header
	stderr strings.Builder
}

const spillerRows = 400_000

func startSpiller(t *testing.T, dir string) *spiller {
	s := &spiller{Cmd: exec.CommandContext(t.Context(), os.Args[0], "query", "--spill-dir", dir, "--threads", "2", "--memory-limit", "64MiB",
		"--set", "exchange_force_spill=true", fmt.Sprintf("SELECT range %% %d AS k, count(*) FROM range(500000) GROUP BY k", spillerRows))}
	s.Env, s.Stderr = append(os.Environ(), "SHUFSQL_TEST_AS_COMMAND=1"), &s.stderr
	var err error
	if s.stdout, err = s.StdoutPipe(); err == nil {
		err = s.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	s.rows = bufio.NewReader(s.stdout)
	if _, err := s.rows.ReadString('\n'); err != nil || len(filesUnder(t, dir)) == 0 {
		t.Errorf("the query has not spilled: %v", err)
	}
	return s
}

func TestTheNextRunRemovesOnlyAKilledRunsSpills(t *testing.T) {
	dir := t.TempDir()
	live := startSpiller(t, dir)
	kept := filesUnder(t, dir)
	doomed := startSpiller(t, dir)
	if err := doomed.Process.Kill(); err != nil || doomed.Wait() == nil || len(filesUnder(t, dir)) <= len(kept) {
		t.Fatalf("the killed run left nothing: %v", err)
	}
	succeed(t, "query", "--spill-dir", dir, "SELECT 1")
	if left := filesUnder(t, dir); !slices.Equal(left, kept) {
		t.Errorf("%v are left, want %v", left, kept)
	}
	rows, err := io.ReadAll(live.rows)
	if err := errors.Join(err, live.Wait()); err != nil || strings.Count(string(rows), "\n") != spillerRows || len(filesUnder(t, dir)) > 0 {
		t.Errorf("the live run ended with %v and %q, and left %v", err, &live.stderr, filesUnder(t, dir))
	}
}

func TestManyFilesNeedFewDescriptors(t *testing.T) {
	t.Chdir(t.TempDir())
	const script = "COPY (SELECT range AS n, range // 2 AS p FROM range(400)) TO 'parts' (FORMAT parquet, PARTITION_BY p);" +
		"COPY (FROM 'parts') TO 'texts' (PARTITION_BY p); SELECT count(*) AS n FROM 'parts' a JOIN 'texts' b USING (n, p)"
	command := exec.CommandContext(t.Context(), "sh", "-c", `ulimit -n 64 && exec "$@"`, "sh",
		os.Args[0], "query", "--spill-dir", "spills", "--threads", "8", "--set", "exchange_force_spill=true")
	command.Env, command.Stdin = append(os.Environ(), "SHUFSQL_TEST_AS_COMMAND=1"), strings.NewReader(script)
	if got, err := command.CombinedOutput(); err != nil || string(got) != "n\n400\n" {
		t.Errorf("got %v and %s", err, got)
	}
}

func TestSpillFaultsNameTheFolderAndTheRemedy(t *testing.T) {
	dir, blocked := t.TempDir(), filepath.Join(tempFile(t, "file", ""), "below")
	spills := []string{"query", "--set", "exchange_force_spill=true", "SELECT count(DISTINCT hash(range)) AS n FROM range(50000)"}
	equal(t, succeed(t, append(spills, "--spill-dir", blocked, "--spill-dir", dir)...), "n\n50000\n")
	refuse(t, exitFailed, "spilling to "+blocked, append(spills, "--spill-dir", blocked)...)
	refuse(t, exitFailed, "in "+dir+"; raise spill_max_bytes", append(spills, "--spill-dir", dir, "--set", "spill_max_bytes=1KB")...)
	if left := filesUnder(t, dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestTheLeastMemoryLimitIsNamedAndWorks(t *testing.T) {
	t.Chdir(t.TempDir())
	const sorts = "FROM range(1000000) ORDER BY hash(range)"
	refuse(t, exitUsage, "at least 16 MiB", "query", "--memory-limit", "16MB", sorts)
	succeed(t, "query", "--memory-limit", "16MiB", "-o", "sorted.parquet", sorts)
}
