package cli

import (
	"io"
	"os"
	"regexp"

	"github.com/shufsql/shufsql/arrowio"
)

// An account is a kind of file that tells of a query. It replaces only an earlier one of its kind, since any
// other file at its path may be an input, which the SQL can name in more ways than could be compared.
type account struct{ name, start string }

var (
	profileAccount = account{"profile", `^\{\s+"seconds": \S+\s+"threads": \d+,\s+"peak_memory_bytes"`}
	reportAccount  = account{"report", `(?i)^\s*<(!doctype )?html`}
)

func (a account) check(path string) error {
	if path == "" || !arrowio.WouldReplace(path) {
		return nil
	}
	old, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = old.Close() }() // it was only read
	head, err := io.ReadAll(io.LimitReader(old, 256))
	if err == nil && len(head) > 0 && !regexp.MustCompile(a.start).Match(head) {
		return usagef("%s exists and is not a %s, so it is not replaced; remove it or choose another path", path, a.name)
	}
	return err
}

func (a account) write(path string, write func(io.Writer) error) error {
	if err := a.check(path); err != nil {
		return err
	}
	return arrowio.WriteFile(path, write)
}
