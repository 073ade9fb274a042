package sql

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"
)

// An Error is a fault in SQL text.
type Error struct {
	Line, Column int // from 1; columns count characters
	Err          error

	before, after string // the line, on either side of the fault
}

func (e *Error) Error() string { return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// Excerpt returns the line, and below it a caret under the fault. It is safe to write to a terminal.
func (e *Error) Excerpt() string {
	const reach = 60 // characters on either side
	before, after := e.before, shortened(e.after, reach)
	if runes := []rune(before[max(len(before)-utf8.UTFMax*(reach+2), 0):]); len(runes) > reach {
		before = "..." + string(runes[len(runes)-reach:])
	}
	before = harmless(before)
	return before + harmless(after) + "\n" + strings.Repeat(" ", runewidth.StringWidth(before)) + "^"
}

// shortened cuts text after so many characters.
func shortened(text string, most int) string {
	if start := fmt.Sprintf("%.*s", most, text); len(start) < len(text) {
		return start + "..."
	}
	return text
}

// harmless replaces the characters that would move a terminal's cursor, or not show.
func harmless(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return utf8.RuneError
		}
		return r
	}, text)
}

// ErrUnsupported is wrapped by the error for valid SQL that the engine does not run.
var ErrUnsupported = errors.New("not supported")

func errorAt(text string, offset int, err error) error {
	offset = min(max(offset, 0), len(text))
	before := text[strings.LastIndexByte(text[:offset], '\n')+1 : offset]
	after, _, _ := strings.Cut(text[offset:], "\n")
	return &Error{
		Line: strings.Count(text[:offset], "\n") + 1, Column: utf8.RuneCountInString(before) + 1, Err: err,
		before: before, after: strings.TrimSuffix(after, "\r"),
	}
}
