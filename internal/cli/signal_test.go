//go:build unix

package cli

import (
	"io/fs"
	"os"
	"path/filepath"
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
			command := startSpiller(t, dir)
			var err error
			if c.signal == nil {
				err = command.stdout.Close()
			} else {
				err = command.Process.Signal(c.signal)
			}
			if err != nil {
				t.Fatal(err)
			}
			if err := command.Wait(); command.ProcessState.ExitCode() != c.status || command.stderr.String() != c.stderr {
				t.Errorf("got %v and %q", err, &command.stderr)
			}
			if left := filesUnder(t, dir); len(left) > 0 {
				t.Errorf("left behind: %v", left)
			}
		})
	}
}
