package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/sql"
)

// readScript returns the SQL from the argument, the file or standard input.
func readScript(ctx context.Context, args []string, path string, stdin io.Reader) (script string, err error) {
	switch {
	case len(args) > 0 && path != "":
		return "", usagef("give the SQL as an argument or with --file, not both")
	case len(args) > 0:
		script = args[0]
	case path != "" || !arrowio.IsTerminal(stdin):
		script, err = storage.UntilCancelled(ctx, func() (string, error) { return readText(cmp.Or(path, "-"), stdin) })
	}
	if err == nil && strings.TrimSpace(script) == "" {
		return "", usagef("there is no SQL: give it as an argument, with --file or on standard input")
	}
	return script, err
}

// readText reads UTF-8, or whatever a byte-order mark names. The path "-" is standard input.
func readText(path string, in io.Reader) (string, error) {
	if path != "-" {
		f, err := os.Open(path)
		if err != nil {
			return "", err
		}
		defer func() { _ = f.Close() }() // it was only read
		in = f
	}
	// One byte too many is enough for the engine to refuse it.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), sql.MaxTextBytes+1))
	if err != nil {
		return "", fmt.Errorf("reading the SQL: %w", err)
	}
	return string(text), nil
}
