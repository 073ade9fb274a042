//go:build unix

package cli

import (
	"bufio"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// TestMain lets the test binary stand in for the command.
func TestMain(m *testing.M) {
	if os.Getenv("SHUFSQL_TEST_AS_COMMAND") != "" {
		os.Exit(Main())
	}
	os.Exit(m.Run())
}

func filesUnder(t *testing.T, dir string) (files []string) {
	t.Helper()
	// Files come and go while a query runs, so those that vanish are no error.
	_ = filepath.WalkDir(dir, func(path string, _ fs.DirEntry, _ error) error {
		files = append(files, path)
		return nil
	})
	return files[1:]
}

// The result is far larger than a pipe holds, so the command is still running, with spills, when it is stopped.
func TestSpillsAreRemovedWhenStopped(t *testing.T) {
	for _, c := range []struct {
		name   string
		signal os.Signal
		status int
		stderr string
	}{
		{"interrupt", os.Interrupt, exitInterrupted, "shufsql: interrupted\n"},
		{"terminate", syscall.SIGTERM, exitInterrupted, "shufsql: interrupted\n"},
		{"closed pipe", nil, exitOK, ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := t.TempDir()
			command := exec.CommandContext(t.Context(), os.Args[0], "query", "--spill-dir", dir, "--threads", "2", "--set", "exchange_force_spill=true",
				"SELECT range % 400000 AS k, count(*) FROM range(500000) GROUP BY k")
			var stderr strings.Builder
			command.Env, command.Stderr = append(os.Environ(), "SHUFSQL_TEST_AS_COMMAND=1"), &stderr
			stdout, err := command.StdoutPipe()
			if err == nil {
				err = command.Start()
			}
			if err != nil {
				t.Fatal(err)
			}
			if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil || len(filesUnder(t, dir)) == 0 {
				t.Errorf("the query has not spilled: %v", err)
			}
			if c.signal == nil {
				err = stdout.Close()
			} else {
				err = command.Process.Signal(c.signal)
			}
			if err != nil {
				t.Fatal(err)
			}
			if err := command.Wait(); command.ProcessState.ExitCode() != c.status || stderr.String() != c.stderr {
				t.Errorf("got %v and %q", err, &stderr)
			}
			if left := filesUnder(t, dir); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}
