package csvfile

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/textfile"
)

// none stands for no character: it never occurs in UTF-8.
const none = 0xFF

// A dialect is how a file is cut into rows and cells. A line ends with LF, CR LF or CR.
type dialect struct {
	delimiter              string
	quote, escape, comment byte
	nulls                  []string // nil if only an empty cell is NULL
	quotedNulls            bool
	trim                   bool // drop the spaces around cells
	skipEmptyRows          bool // even those that have all their delimiters
}

var (
	errOpenQuote  = errors.New("a quote is never closed")
	errAfterQuote = errors.New("text follows a closing quote")
)

// A row is the result of cutting one record.
type row struct {
	// marks holds the row's start, and then the end of each cell plus the length of the delimiter.
	// It stops after textfile.MaxColumns and one more.
	marks     []uint32
	end       int // of the line
	isComment bool
}

func (r *row) cells() int { return len(r.marks) - 1 }

// cut reads the record that starts at a position. It is the definition of the format, and the index a
// shortcut for its usual cases. After an error in the quotes, r.end is where that is.
func (d *dialect) cut(b *textfile.Block, at int, r *row) (err error) {
	text, first := b.Text, d.delimiter[0]
	r.marks, r.isComment = append(r.marks[:0], uint32(at)), at < len(text) && text[at] == d.comment
	for {
		start, quoted := at, false
		if open := d.skipSpaces(text, at); open < len(text) && text[open] == d.quote {
			if at = d.skipQuoted(text, open+1); at < 0 {
				r.end = open
				return endedIn(b, errOpenQuote)
			}
			start, quoted = d.skipSpaces(text, at), true
		}
		for at = start; at < len(text); at++ {
			if c := text[at]; c == first && strings.HasPrefix(memory.String(text[at:]), d.delimiter) || c == '\n' || c == '\r' || c == d.comment {
				break
			}
		}
		if at == len(text) && !b.Last {
			return textfile.ErrShort
		}
		if quoted && at > start {
			r.end = start
			return errAfterQuote
		}
		if len(r.marks) <= textfile.MaxColumns+1 {
			r.marks = append(r.marks, uint32(at+len(d.delimiter)))
		}
		if at == len(text) || text[at] != first {
			r.end, err = endOfLine(b, at)
			return err
		}
		at += len(d.delimiter)
	}
}

func endedIn(b *textfile.Block, fault error) error {
	if b.Last {
		return fault
	}
	return textfile.ErrShort
}

// endOfLine returns the start of the next line, whatever the quotes.
func endOfLine(b *textfile.Block, at int) (int, error) {
	text := b.Text
	for at < len(text) && text[at] != '\n' && text[at] != '\r' {
		at++
	}
	switch {
	case at == len(text) || at == len(text)-1 && text[at] == '\r':
		return len(text), endedIn(b, nil)
	case text[at] == '\r' && text[at+1] == '\n':
		return at + 2, nil
	}
	return at + 1, nil
}

func (d *dialect) skipSpaces(text []byte, at int) int {
	for at < len(text) && text[at] == ' ' && d.delimiter[0] != ' ' {
		at++
	}
	return at
}

// skipQuoted returns the position after the closing quote, or -1.
func (d *dialect) skipQuoted(text []byte, at int) int {
	for ; at < len(text); at++ {
		if d.isEscape(text, at) {
			at++
		} else if text[at] == d.quote {
			return at + 1
		}
	}
	return -1
}

func (d *dialect) isEscape(text []byte, at int) bool {
	return text[at] == d.escape && at+1 < len(text) && (text[at+1] == d.quote || text[at+1] == d.escape)
}

// cell returns the value between two marks, without its quotes but with its escapes.
func (d *dialect) cell(text []byte, mark, nextMark uint32) (s textfile.Span, quoted bool) {
	if mark == nextMark {
		return textfile.Null, false // it pads a short row
	}
	s = textfile.Span{From: mark, To: nextMark - uint32(len(d.delimiter))}
	inner := s
	for inner.From < inner.To && text[inner.From] == ' ' {
		inner.From++
	}
	for inner.From < inner.To && text[inner.To-1] == ' ' {
		inner.To--
	}
	if quoted = inner.To-inner.From >= 2 && text[inner.From] == d.quote; quoted {
		s = textfile.Span{From: inner.From + 1, To: inner.To - 1}
	} else if d.trim {
		s = inner
	}
	if (!quoted || d.quotedNulls) && (d.nulls == nil && s.From == s.To || slices.Contains(d.nulls, memory.String(text[s.From:s.To]))) {
		return textfile.Null, quoted
	}
	return s, quoted
}

// unescape removes a quoted value's escapes in place, and returns what is left.
func (d *dialect) unescape(value []byte) []byte {
	n := bytes.IndexByte(value, d.escape)
	if n < 0 {
		return value
	}
	for at := n; at < len(value); at, n = at+1, n+1 {
		if d.isEscape(value, at) {
			at++
		}
		value[n] = value[at]
	}
	return value[:n]
}

// isBlank reports whether cells [from, r.cells()) hold nothing but spaces.
func (d *dialect) isBlank(text []byte, r *row, from int) bool {
	for i := from; i < r.cells(); i++ {
		if len(bytes.Trim(text[r.marks[i]:int(r.marks[i+1])-len(d.delimiter)], " \t")) > 0 {
			return false
		}
	}
	return true
}
