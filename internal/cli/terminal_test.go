//go:build unix

package cli

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
)

// endless is a query that only an interrupt ends.
const endless = "SELECT sum(hash(range)) FROM range(1000000000000000);"

// A terminal is the command, running on a screen of 60 by 20.
type terminal struct {
	*testing.T
	command *exec.Cmd
	keys    *os.File
	screen  *bufio.Reader
}

func onTerminal(t *testing.T, history string, args ...string) terminal {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute) // so that a missing prompt is a failure, and not a hang
	command := exec.CommandContext(ctx, os.Args[0], args...)
	command.Env = append(os.Environ(), "SHUFSQL_TEST_AS_COMMAND=1", "TERM=xterm", "SHUFSQL_HISTORY="+history)
	keys, err := pty.StartWithSize(command, &pty.Winsize{Cols: 60, Rows: 20})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { cancel(); must(keys.Close()) })
	return terminal{t, command, keys, bufio.NewReader(keys)}
}

// press types some keys, and waits for each text in turn.
func (t terminal) press(keys string, texts ...string) {
	t.Helper()
	if _, err := t.keys.WriteString(keys); err != nil {
		t.Fatal(err)
	}
	var shown []byte
	for _, text := range texts {
		for start := len(shown); !strings.HasSuffix(string(shown[start:]), text); {
			b, err := t.screen.ReadByte()
			if shown = append(shown, b); err != nil {
				t.Fatalf("after %q, there is no %q in %q", keys, text, shown)
			}
		}
	}
}

func (t terminal) exits(status int) {
	t.Helper()
	if err := t.command.Wait(); t.command.ProcessState.ExitCode() != status {
		t.Errorf("got %v, want status %d", err, status)
	}
}

func TestShell(t *testing.T) {
	t.Parallel()
	const prompt, interrupt = "\nshufsql> ", "\x03"
	history, report := filepath.Join(t.TempDir(), "history"), filepath.Join(t.TempDir(), "r.html")
	shell := onTerminal(t, history, "--dir", demo, "--threads", "1")
	shell.press("", prompt)
	shell.press("CREATE TABLE t AS\r", "... ")
	shell.press("\tSELECT ';' AS s FROM use\t;\r", "Took ", " to write 2,000 rows", prompt)
	shell.press("FROM t;\r", "│ ; │", "2,000 rows, of which the last 1,989 are left out", prompt)
	shell.press("SELECT repeat('x', 99) AS a, 1 AS b;\r", "│ "+strings.Repeat("x", 51)+"… │ 1 │", "are cut", prompt)
	shell.press("SELECT nope;\r", `unknown column "nope"`, "^", prompt)
	shell.press(endless+"\r", "stage 1 ", "rows read")
	shell.press(interrupt, "shufsql: cancelled", prompt)
	shell.press(".format csv\r", prompt)
	shell.press("SELECT count(*) AS survived FROM t;\r", "survived\r\n2000\r\n", prompt)
	shell.press(".report "+report+"\r", prompt)
	shell.press(".nope\r", "there is no command .nope", prompt)
	shell.press("exit\r")
	shell.exits(exitOK)
	if !strings.Contains(read(t, report), "AS survived") {
		t.Error("the report is not that of the last query")
	}
	if info, err := os.Stat(history); err != nil || info.Mode().Perm() != 0o600 || !strings.HasPrefix(read(t, history), "CREATE TABLE t AS SELECT ';' AS s FROM users;\n") {
		t.Errorf("the history is %v, %v:\n%s", info, err, read(t, history))
	}

	shell = onTerminal(t, history, "--dir", demo, "--dialect", "mysql")
	shell.press("", prompt)
	shell.press(".tables\r", "│ users ", prompt)
	shell.press("SELECT rep\x1b[A", "repeat('x', 99)")
	shell.press(interrupt, "^C", "shufsql> ")
	shell.press("SELECT 7 DIV 2 AS `;`;\r", "│ 3 │", prompt)
	shell.press("\x04")
	shell.exits(exitOK)
}

func TestProgressBarLeavesNoTrace(t *testing.T) {
	t.Parallel()
	query := onTerminal(t, "", "query", "--threads", "1", endless)
	query.press("", "\rstage 1 ")
	query.press("\x03", "    \rshufsql: interrupted")
	query.exits(exitInterrupted)
}
