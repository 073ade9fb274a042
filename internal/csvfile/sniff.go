package csvfile

import (
	"bytes"
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/textfile"
	"github.com/shufsql/shufsql/vector"
)

const (
	sampleRows   = 64
	maxTitleRows = 30
)

// A sample is the first rows of a file, as one dialect cuts them.
type sample struct {
	dialect
	rows   []sampleRow // without the blank ones
	broken bool        // by an error in the quotes, after the rows
	isCRLF bool

	titleRows int
	columns   int
}

type sampleRow struct {
	cells      []sampleCell
	start, end int
	afterBlank bool
}

type sampleCell struct {
	text              []byte // without spaces and quotes
	quoted            bool
	padLeft, padRight bool
	isFilled          bool
	style             *textfile.Style
}

// takeSample returns textfile.ErrShort if the head does not hold a few whole rows.
func takeSample(d dialect, head *textfile.Block, at int, style *textfile.Style) (*sample, error) {
	s, afterBlank := &sample{dialect: d}, false
	var r row
	for ; at < len(head.Text) && len(s.rows) < sampleRows; at = r.end {
		err := d.cut(head, at, &r)
		if errors.Is(err, textfile.ErrShort) {
			break
		}
		if s.broken = err != nil; s.broken {
			return s, nil
		}
		s.isCRLF = s.isCRLF || bytes.HasSuffix(head.Text[:r.end], []byte("\r\n"))
		if r.isComment || d.isBlank(head.Text, &r, 0) {
			afterBlank = true
			continue
		}
		cells := make([]sampleCell, r.cells())
		for i := range cells {
			cells[i] = d.sampleCell(head.Text, r.marks[i], r.marks[i+1], style)
		}
		s.rows, afterBlank = append(s.rows, sampleRow{cells, at, r.end, afterBlank}), false
	}
	if !head.Last && (len(s.rows) == 0 || len(s.rows) < 3 && len(head.Text) < 1<<20) {
		return nil, textfile.ErrShort
	}
	return s, nil
}

func (d dialect) sampleCell(text []byte, mark, nextMark uint32, style *textfile.Style) (c sampleCell) {
	raw := text[mark : int(nextMark)-len(d.delimiter)]
	c.padLeft, c.padRight = bytes.HasPrefix(raw, []byte(" ")), bytes.HasSuffix(raw, []byte(" "))
	d.trim = true
	span, quoted := d.cell(text, mark, nextMark)
	if !span.IsNull() {
		c.text, c.quoted = bytes.TrimSpace(text[span.From:span.To]), quoted
		c.isFilled = len(c.text) > 0
		c.style = style
	}
	return c
}

func (r sampleRow) count(matches func(sampleCell) bool) (n int) {
	for _, c := range r.cells {
		if matches(c) {
			n++
		}
	}
	return n
}

func isFilled(c sampleCell) bool { return c.isFilled }
func isTyped(c sampleCell) bool  { return c.isFilled && c.style.LooksTyped(c.text) }
func isPadded(c sampleCell) bool { return c.padLeft || c.padRight }

// usualWidth returns the commonest number of cells in a row.
func (s *sample) usualWidth() (width int) {
	rowsOf := map[int]int{}
	for _, r := range s.rows {
		n := len(r.cells)
		if rowsOf[n]++; rowsOf[n] > rowsOf[width] || rowsOf[n] == rowsOf[width] && n > width {
			width = n
		}
	}
	return width
}

// findTitle counts the rows above the header. To take data for a title would lose it, so the row after
// them must be unmistakable: full of names, and above numbers or dates or set off by a blank row.
func (s *sample) findTitle() int {
	width, used := s.usualWidth(), 0
	for _, r := range s.rows {
		used = max(used, r.count(isFilled)*vector.Bit(len(r.cells) == width))
	}
	header := slices.IndexFunc(s.rows, func(r sampleRow) bool { return len(r.cells) == width && r.count(isFilled) == used })
	if header <= 0 || header > maxTitleRows || used < 2 || s.rows[header].count(isTyped) > 0 {
		return 0
	}
	isSparse := true
	for _, r := range s.rows[:header] {
		filled := r.count(isFilled)
		// A data frame's header leaves the first name out.
		if filled >= used && len(r.cells) > 1 && len(r.cells) <= width || len(r.cells) == width && filled == used-1 && !r.cells[0].isFilled {
			return 0
		}
		isSparse = isSparse && (filled == 1 || 2*filled <= used)
	}
	if s.namesTypedColumn(header) || s.rows[header].afterBlank && isSparse {
		return header
	}
	return 0
}

// namesTypedColumn reports whether a row has text above a column that holds only numbers, dates and the like.
func (s *sample) namesTypedColumn(row int) bool {
	for column, c := range s.rows[row].cells {
		if c.isFilled && s.isAboveTyped(row, column) {
			return true
		}
	}
	return false
}

// isAboveTyped reports whether a cell is not typed, and all those below it are.
func (s *sample) isAboveTyped(row, column int) (typed bool) {
	if isTyped(s.rows[row].cells[column]) {
		return false
	}
	for _, r := range s.rows[row+1:] {
		if column < len(r.cells) && r.cells[column].isFilled {
			if typed = isTyped(r.cells[column]); !typed {
				return false
			}
		}
	}
	return typed
}

// hasHeader takes the first row for names unless it has a value, and nothing that stands out from the rows below.
func (s *sample) hasHeader() bool {
	return s.rows[s.titleRows].count(isTyped) == 0 || s.namesTypedColumn(s.titleRows) || s.datesNumbers(s.titleRows)
}

// datesNumbers reports whether a row has a date above a column of numbers, as in a sheet with a column for each day.
func (s *sample) datesNumbers(row int) bool {
	for column, c := range s.rows[row].cells {
		var below [][]byte
		for _, r := range s.rows[row+1:] {
			if column < len(r.cells) && r.cells[column].isFilled {
				below = append(below, r.cells[column].text)
			}
		}
		if c.isFilled && below != nil && c.style.IsDateAboveNumbers(c.text, below) {
			return true
		}
	}
	return false
}

// isPadded reports whether spaces around cells are the file's layout, and not part of its values.
func (s *sample) isPadded(hasHeader bool) bool {
	rows := s.rows[s.titleRows:]
	padded, spacedThroughout := 0, s.columns > 1
	for _, r := range rows {
		padded += vector.Bit(r.count(isPadded) > 0)
		spacedThroughout = spacedThroughout && !slices.ContainsFunc(r.cells[1:], func(c sampleCell) bool { return c.isFilled && !c.padLeft })
	}
	return 2*padded > len(rows) && (spacedThroughout || hasHeader && rows[0].count(isPadded) > 0)
}

// evenness is the share of rows that have a cell for each column, if there are several.
func (s *sample) evenness() float64 {
	rows, even := s.rows[s.titleRows:], 0
	for _, r := range rows {
		even += vector.Bit(len(r.cells) == s.columns)
	}
	switch {
	case s.columns > 1:
		return float64(even) / float64(len(rows)+vector.Bit(s.broken))
	case s.usualWidth() > 1 && len(rows) > 2:
		// Only the first row lacks the delimiter. That deserves an error, and not a table of one column.
		return 1.0 / (2 * sampleRows)
	}
	return float64(-vector.Bit(s.broken))
}

func (s *sample) typedShare() float64 {
	typed, cells := 0, 0
	for _, r := range s.rows[s.titleRows:] {
		typed, cells = typed+r.count(isTyped), cells+len(r.cells)
	}
	return float64(typed) / float64(cells)
}

// beats reports whether s shows the better dialect. In 1,5;2,5 both delimiters make even rows, but only one makes numbers.
func (s *sample) beats(other *sample) bool {
	if order := cmp.Compare(s.evenness(), other.evenness()); order != 0 || s.columns < 2 {
		return order > 0
	}
	return cmp.Or(cmp.Compare(s.typedShare(), other.typedShare()), cmp.Compare(s.columns, other.columns)) > 0
}

// sniff returns the sample of the dialect that suits the file best, among those that the options allow.
func (o *options) sniff(head *textfile.Block, at int, delimiter string) (best *sample, err error) {
	delimiters, escapes := []string{",", "\t", ";", "|"}, []byte{o.escape}
	if strings.Contains(strings.ToLower(head.File().Name()), ".tsv") {
		delimiters[0], delimiters[1] = delimiters[1], delimiters[0]
	}
	if delimiter != "" || !o.AutoDetect {
		delimiters = []string{cmp.Or(delimiter, ",")}
	}
	if !o.hasEscape && o.AutoDetect && bytes.Contains(head.Text, []byte{'\\', o.quote}) {
		escapes = append(escapes, '\\')
	}
	short := false
	for _, escape := range escapes {
		for i, delimiter := range delimiters {
			if i > 0 && !bytes.Contains(head.Text, []byte(delimiter)) {
				continue
			}
			d := o.dialect
			d.delimiter, d.escape = delimiter, escape
			s, err := takeSample(d, head, at, &o.Style)
			if short = short || err != nil; err != nil {
				continue
			}
			o.measure(s)
			if best == nil || s.beats(best) {
				best = s
			}
		}
	}
	if best == nil || short && best.columns < 2 {
		return nil, textfile.ErrShort
	}
	return best, nil
}

// measure finds a sample's title and width.
func (o *options) measure(s *sample) {
	if o.findsTitle {
		s.titleRows = s.findTitle()
	}
	for i, r := range s.rows[s.titleRows:] {
		if i == 0 || o.nullPadding {
			s.columns = max(s.columns, len(r.cells))
		}
	}
	if o.Columns != nil {
		s.columns = len(o.Columns)
	}
}
