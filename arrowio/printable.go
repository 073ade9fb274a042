package arrowio

import (
	"io"
	"os"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// Printable escapes, as Go does, whatever a terminal would obey rather than show: control
// characters, line separators, changes of direction and invalid UTF-8.
func Printable(s string) string {
	if !strings.ContainsFunc(s, func(r rune) bool { return r < ' ' || r > '~' }) {
		return s
	}
	var out strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		char := s[:size]
		if r == utf8.RuneError && size == 1 || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			char = strings.Trim(strconv.QuoteToASCII(char), `"`)
		}
		out.WriteString(char)
		s = s[size:]
	}
	return out.String()
}

// IsTerminal reports whether a reader or a writer is a terminal.
func IsTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// TerminalSize returns the columns and rows of a terminal, or zeros for any other stream.
func TerminalSize(stream any) (width, height int) {
	if f, ok := stream.(*os.File); ok {
		if width, height, err := term.GetSize(int(f.Fd())); err == nil {
			return width, height
		}
	}
	return 0, 0
}

// Harmless returns w itself, unless it is a terminal. It then escapes as Printable does, except for
// newlines and tabs. Each write must hold whole characters.
func Harmless(w io.Writer) io.Writer {
	if IsTerminal(w) {
		return harmless{w}
	}
	return w
}

type harmless struct{ terminal io.Writer }

func (h harmless) Write(p []byte) (int, error) {
	var out strings.Builder
	for text := string(p); text != ""; {
		end := strings.IndexAny(text, "\n\t")
		if end < 0 {
			out.WriteString(Printable(text))
			break
		}
		out.WriteString(Printable(text[:end]) + text[end:end+1])
		text = text[end+1:]
	}
	_, err := io.WriteString(h.terminal, out.String())
	return len(p), err
}
