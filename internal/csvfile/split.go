package csvfile

import (
	"errors"
	"fmt"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/textfile"
	"github.com/shufsql/shufsql/vector"
)

// windowBytes is the most text that is indexed at once: a block and the row that crosses its end.
const windowBytes = textfile.BlockBytes + 4<<10

// A splitter cuts a block into batches of rows.
type splitter struct {
	mem   memory.Allocator
	file  *file
	block *textfile.Block
	at    int // where the next row starts

	// marks holds the index of a window of text, and then the marks of the batch's rows that had to be cut slowly.
	marks   memory.Array[uint32]
	indexed int                  // how many marks are the index's
	lines   memory.Array[uint32] // the last mark of each line in the index
	line    int                  // the next of them
	first   uint32               // its first mark

	rows  []uint32 // the first mark of each row in the batch
	row   row
	spans []textfile.Span
}

func (s *splitter) start(f *file, b *textfile.Block, at int) {
	s.file, s.block, s.at, s.indexed, s.line = f, b, at, 0, 0
	s.lines.Clear()
}

// next moves to a batch of whole rows that start before stop. It is empty when there are no more.
func (s *splitter) next(maxRows, stop int) (err error) {
	s.rows, stop = s.rows[:0], min(stop, len(s.block.Text))
	for err == nil && len(s.rows) < maxRows && s.at < stop {
		if len(s.rows) == 0 {
			s.marks.Items = s.marks.Items[:s.indexed]
		} else if len(s.marks.Items)-s.indexed > windowBytes/4 {
			break // padded rows may have far more marks than bytes
		}
		if s.line == len(s.lines.Items) && len(s.rows) == 0 {
			if err := s.indexWindow(stop); err != nil {
				return err
			}
		}
		before, hadLines := len(s.rows), s.line < len(s.lines.Items)
		s.takeUsualRows(maxRows, stop)
		if len(s.rows) == before && s.at < stop {
			err = s.cutRow()
		}
		if s.file.dropsMisfits {
			s.dropMisfits(before)
		}
		// The next window needs the marks' room. That is worth a short batch, unless indexing keeps stopping early.
		if hadLines && s.line == len(s.lines.Items) && s.indexed > 1024 && len(s.rows) > 0 {
			break
		}
	}
	if errors.Is(err, textfile.ErrShort) {
		return nil
	}
	return err
}

func (s *splitter) indexWindow(stop int) error {
	d := &s.file.dialect
	s.indexed, s.line, s.first = 0, 0, 0
	s.marks.Clear()
	s.lines.Clear()
	if len(d.delimiter) > 1 || d.escape != d.quote || d.comment != none {
		return nil
	}
	size := min(len(s.block.Text)-s.at, stop-s.at+1024, windowBytes)
	size = (size + chunkBytes - 1) / chunkBytes * chunkBytes // into the padding, at most
	marks, marksErr := s.marks.Scratch(s.mem, 1+size+indexSlack)
	lines, linesErr := s.lines.Scratch(s.mem, size+indexSlack)
	if err := errors.Join(marksErr, linesErr); err != nil {
		return err
	}
	marks[0] = uint32(s.at)
	markCount, lineCount := index(s.block.Text[s.at:s.at+size], d.delimiter[0], d.quote, uint32(s.at), marks[1:], lines)
	s.indexed, s.marks.Items, s.lines.Items = 1+markCount, marks[:1+markCount], lines[:lineCount]
	return nil
}

// takeUsualRows takes rows from the index until one needs a closer look.
func (s *splitter) takeUsualRows(maxRows, stop int) {
	text, marks, lines := s.block.Text, s.marks.Items, s.lines.Items
	rows, line, first, at := s.rows, s.line, s.first, uint32(s.at)
	columns, checkBlank, longest := uint32(s.file.columns), s.file.skipEmptyRows, uint32(s.file.table.MaxRecordBytes()-1)
	for line < len(lines) && len(rows) < maxRows && at < uint32(stop) {
		last, nextLine := lines[line], line+1
		end := marks[last]
		if last-first != columns || end-at > longest || checkBlank && s.mayBeBlank(text[at]) {
			break
		}
		if text[end-1] == '\r' {
			if nextLine == len(lines) {
				break
			}
			if text[end] == '\n' {
				last, end, nextLine = last+1, end+1, nextLine+1
			}
		}
		rows, line, first, at = append(rows, first), nextLine, last, end
	}
	s.rows, s.line, s.first, s.at = rows, line, first, int(at)
}

func (s *splitter) mayBeBlank(first byte) bool { return first <= ' ' || first == s.file.delimiter[0] }

// cutRow takes one record without the index, and moves the index past it.
func (s *splitter) cutRow() error {
	f, b, r := s.file, s.block, &s.row
	fault := f.cut(b, s.at, r)
	if errors.Is(fault, errAfterQuote) && f.table.IgnoreErrors {
		r.isComment = true
		r.end, fault = endOfLine(b, r.end)
	}
	switch {
	case errors.Is(fault, textfile.ErrShort):
		return fault
	case errors.Is(fault, errOpenQuote):
		return b.Errorf(r.end, "%w: %q; if quotes are ordinary characters in this file, set quote = ''", fault, b.Excerpt(r.end))
	case fault != nil:
		return b.Errorf(s.at, "%w, or a quote is never closed: %q; a quote within quotes must be doubled, or else set quote or escape", fault, b.Excerpt(s.at))
	}
	if err := f.table.CheckLength(b, s.at, r.end); err != nil {
		return err
	}
	isEmpty := (f.skipEmptyRows || r.cells() == 1 && f.columns > 1) && f.isBlank(b.Text, r, 0)
	fits := r.cells() >= f.columns && r.cells() <= textfile.MaxColumns && f.isBlank(b.Text, r, f.columns) || r.cells() < f.columns && f.table.nullPadding
	if !r.isComment && !isEmpty {
		if !fits && !f.table.IgnoreErrors {
			return s.raggedError()
		}
		if fits {
			if err := s.keepRow(); err != nil {
				return err
			}
		}
	}
	for s.at = r.end; s.line < len(s.lines.Items) && int(s.marks.Items[s.first]) < s.at; s.line++ {
		s.first = s.lines.Items[s.line]
	}
	return nil
}

func (s *splitter) keepRow() error {
	first := len(s.marks.Items)
	if err := s.marks.Resize(s.mem, first+s.file.columns+1); err != nil {
		return err
	}
	marks := s.marks.Items[first:]
	vector.Fill(marks[copy(marks, s.row.marks):], s.row.marks[s.row.cells()])
	s.rows = append(s.rows, uint32(first))
	return nil
}

func (s *splitter) raggedError() error {
	advice := "a value that holds the delimiter needs quotes; skip = N passes over lines above the header, and delim sets the delimiter"
	if s.row.cells() < s.file.columns {
		advice = "null_padding = true fills short rows with NULL, and ignore_errors = true drops them"
	}
	return s.block.Errorf(s.at, "the row has %s, but the table has %s, separated by %q: %q; %s",
		count(s.row.cells(), "cell"), count(s.file.columns, "column"), s.file.delimiter, s.block.Excerpt(s.at), advice)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// dropMisfits drops those of the batch's rows, from one on, in which a value is not of its declared type.
func (s *splitter) dropMisfits(from int) {
	f, kept := s.file, s.rows[:from]
rows:
	for _, first := range s.rows[from:] {
		for i := range f.declared {
			decoder, marks := &f.declared[i].decoder, s.marks.Items[int(first)+f.declared[i].column:]
			if span, quoted := f.cell(s.block.Text, marks[0], marks[1]); !span.IsNull() {
				value := s.block.Text[span.From:span.To]
				if quoted {
					value = f.unescape(append(make([]byte, 0, len(value)+textfile.Padding), value...))
				}
				if _, ok := decoder.Decode(value); !ok {
					continue rows
				}
			}
		}
		kept = append(kept, first)
	}
	s.rows = kept
}

// column returns the values of a column in some rows of the batch, with their escapes.
func (s *splitter) column(column int, rows []int32) []textfile.Span {
	d, text, marks := &s.file.dialect, s.block.Text, s.marks.Items[column:]
	spans := vector.Sized(&s.spans, len(rows))
	isUsual := len(d.delimiter) == 1 && d.nulls == nil && !d.trim
	for i := 0; i < len(rows); i++ {
		if isUsual {
			if i += usualCells(spans[i:], text, marks, s.rows, rows[i:], d.quote); i == len(rows) {
				break
			}
		}
		first := s.rows[rows[i]]
		spans[i], _ = d.cell(text, marks[first], marks[first+1])
	}
	return spans
}

// usualCells sets spans until it meets an empty quoted cell or spaces that may surround quotes. It returns how many it set.
func usualCells(spans []textfile.Span, text []byte, marks, firstMarks []uint32, rows []int32, quote byte) int {
	spans = spans[:len(rows)]
	for i, row := range rows {
		first := int(firstMarks[row])
		span := textfile.Span{From: marks[first], To: marks[first+1] - 1}
		if span.From >= span.To {
			span = textfile.Null
		} else if c := text[span.From]; c == ' ' {
			return i
		} else if c == quote {
			if span.From, span.To = span.From+1, span.To-1; span.From == span.To || text[span.To] != quote {
				return i
			}
		}
		spans[i] = span
	}
	return len(rows)
}

// unescapeAll removes the escapes from values of the batch. It changes the text, so it may see each cell only once.
func (s *splitter) unescapeAll(spans []textfile.Span) {
	d, text := &s.file.dialect, s.block.Text
	for i, span := range spans {
		// Only a quoted value directly follows a quote.
		if at := span.From - 1; at < uint32(len(text)) && text[at] == d.quote {
			spans[i].To = span.From + uint32(len(d.unescape(text[span.From:span.To])))
		}
	}
}

func (s *splitter) free() {
	s.marks.Free(s.mem)
	s.lines.Free(s.mem)
}
