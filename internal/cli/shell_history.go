package cli

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/peterh/liner"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/sql"
)

// A history keeps entries between runs. Each is appended at once, so that shells can share the file.
type history struct {
	editor *liner.State
	stderr io.Writer
	path   string // empty if it cannot be kept
}

func openHistory(editor *liner.State, stderr io.Writer) *history {
	h := &history{editor: editor, stderr: stderr, path: os.Getenv("SHUFSQL_HISTORY")}
	if h.path == "" {
		home, err := os.UserHomeDir()
		h.path = filepath.Join(home, ".shufsql_history")
		h.giveUpOn(err)
	}
	if h.path != "" {
		h.giveUpOn(h.load())
	}
	return h
}

func (h *history) giveUpOn(err error) {
	if err != nil {
		h.path = ""
		complain(h.stderr, "the history will not be saved: "+err.Error())
	}
}

func (h *history) load() error {
	text, err := os.ReadFile(h.path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	entries := 0
	for line := range strings.Lines(string(text)) {
		h.editor.AppendHistory(strings.TrimSuffix(line, "\n"))
		entries++
	}
	if entries < 2*liner.HistoryLimit {
		return nil
	}
	return arrowio.WriteFile(h.path, func(w io.Writer) error {
		_, err := h.editor.WriteHistory(w)
		return err
	})
}

func (h *history) add(entries ...string) {
	for _, entry := range entries {
		if h.editor.AppendHistory(entry); h.path != "" {
			h.giveUpOn(h.save(entry))
		}
	}
}

func (h *history) save(entry string) error {
	// SQL may hold secrets, so only its owner may read it.
	f, err := os.OpenFile(h.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = f.WriteString(entry + "\n")
	return cmp.Or(err, f.Close())
}

// historyEntries makes one line of a statement's, so that one key recalls it. Where a line ends in a
// string or a comment that would change its meaning, and the lines stay apart.
func historyEntries(lines []string, dialect sql.Dialect) []string {
	var trimmed []string
	for i, line := range lines {
		if i < len(lines)-1 && !dialect.IsComplete(line+" ;") {
			return lines
		}
		trimmed = append(trimmed, strings.TrimSpace(line))
	}
	if trimmed = slices.DeleteFunc(trimmed, func(line string) bool { return line == "" }); len(trimmed) == 0 {
		return nil
	}
	return []string{strings.Join(trimmed, " ")}
}
