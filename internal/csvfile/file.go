package csvfile

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/textfile"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A file is the layout of one CSV file.
type file struct {
	dialect
	table   *Table
	columns int
	// positions holds the file's column for each of the table's. It is -1, or absent, where there is none.
	positions    []int32
	seeksTotal   bool
	dropsMisfits bool
	declared     []declaredColumn // if misfits are dropped

	// These are kept only during the survey.
	names    []string
	unnamed  int // how many of the last columns have an empty cell in the header
	types    []types.Type
	evidence []textfile.Evidence
}

type declaredColumn struct {
	column  int
	decoder textfile.Decoder
}

// Begin implements textfile.Format.
func (t *Table) Begin(i int, head *textfile.Block) (_ textfile.Layout, start int, err error) {
	for range t.skip {
		if start, err = endOfLine(head, start); err != nil {
			return nil, 0, err
		} else if start == len(head.Text) {
			break
		}
	}
	delimiter := t.delimiter
	// Excel takes the delimiter from a first line such as sep=;
	if line := head.Excerpt(start); len(line) == 5 && strings.HasPrefix(line, "sep=") && t.AutoDetect && line[4] != t.quote {
		delimiter = cmp.Or(delimiter, line[4:])
		if start, err = endOfLine(head, start); err != nil {
			return nil, 0, err
		}
	}
	s, err := t.sniff(head, start, delimiter)
	if err != nil {
		return nil, 0, err
	}
	if s.columns > textfile.MaxColumns {
		return nil, 0, head.Errorf(start, "the table has over %d columns, which is the limit", textfile.MaxColumns)
	}
	f := &file{dialect: s.dialect, table: t, columns: s.columns}
	var header []sampleCell
	if len(s.rows) > 0 {
		hasHeader := t.header || !t.hasHeader && s.hasHeader()
		if hasHeader && !t.hasHeader && !t.allVarchar && t.nulls == nil && !t.IgnoreErrors && s.hasUnitsRow() {
			at := s.rows[s.titleRows+1].start
			return nil, 0, head.Errorf(at, "%q looks like a row of units or a second header; header = true reads it as data, "+
				"and skip = N with header = false and names passes over it", head.Excerpt(at))
		}
		f.seeksTotal = t.totalRow == "skip" || t.totalRow == "" && hasHeader && t.AutoDetect && s.mayEndInTotal()
		if hasHeader {
			header, start = s.rows[s.titleRows].cells, s.rows[s.titleRows].end
		}
		if !t.hasTrim {
			f.trim = s.isPadded(hasHeader)
		}
	}
	if !t.hasSkipEmptyRows {
		// A database writes a row of NULLs just as a spreadsheet writes an empty row, so look for the signs of a spreadsheet.
		f.skipEmptyRows = len(s.rows) == 0 && !s.broken || head.File().HasBOM || s.isCRLF || s.titleRows > 0 || f.delimiter == ";" && t.delimiter == ""
	}
	f.nameColumns(header)
	t.files[i] = f
	return f, start, f.declareColumns(head)
}

func (f *file) nameColumns(header []sampleCell) {
	f.names = make([]string, f.columns)
	digits := len(strconv.Itoa(f.columns - 1))
	for i := range f.names {
		switch {
		case f.table.Columns != nil:
			f.names[i] = f.table.Columns[i].Name
		case i < len(f.table.names):
			f.names[i] = f.table.names[i]
		case i < len(header) && header[i].quoted:
			f.names[i] = string(f.unescape(bytes.Clone(header[i].text)))
		case i < len(header):
			f.names[i] = string(header[i].text)
		}
		if f.names[i] != "" || i >= len(header) {
			f.unnamed = 0
		} else {
			f.unnamed++
		}
		if f.names[i] == "" {
			f.names[i] = fmt.Sprintf("column%0*d", digits, i)
		}
	}
	textfile.UniqueNames(f.names)
}

// declareColumns applies the options that give types.
func (f *file) declareColumns(head *textfile.Block) error {
	t := f.table
	f.types, f.evidence = make([]types.Type, f.columns), make([]textfile.Evidence, f.columns)
	if t.allVarchar {
		vector.Fill(f.types, types.Varchar)
	}
	if given := max(len(t.names), len(t.types)); f.columns > 0 && given > f.columns && (t.names != nil || t.types[0].Name == "") {
		return fmt.Errorf("%s has %s, but the options describe %d", head.File().Name(), count(f.columns, "column"), given)
	}
	for i, field := range slices.Concat(t.Columns, t.types) {
		if field.Name != "" && t.Columns == nil {
			i = slices.IndexFunc(f.names, func(name string) bool { return strings.EqualFold(name, field.Name) })
		}
		if 0 <= i && i < f.columns {
			f.types[i] = field.Type
		}
	}
	for i, declared := range f.types {
		if declared == types.Null {
			continue
		}
		// Both passes must drop the same rows, so then only the options may say how a value is spelled.
		if t.IgnoreErrors || !declared.IsNumeric() && !declared.IsInstant() {
			f.evidence[i].SetText()
		}
		if t.IgnoreErrors && declared != types.Varchar {
			decoder, _ := t.Style.Declare(declared, &f.evidence[i])
			f.dropsMisfits, f.declared = true, append(f.declared, declaredColumn{i, decoder})
		}
	}
	return nil
}

// NewSurveyor implements textfile.Layout.
func (f *file) NewSurveyor(mem memory.Allocator) textfile.Surveyor {
	return &surveyor{mem: mem, file: f, known: make([]textfile.Evidence, f.columns)}
}

type surveyor struct {
	splitter
	// known is what the file had shown at the last commit. Starting from it spares work on each column.
	known, found []textfile.Evidence
}

// Guess implements textfile.Surveyor. A line that starts within quotes is seldom followed by rows of the right width.
func (s *surveyor) Guess(b *textfile.Block) int {
	const tries, rowsToCheck = 64, 3
	start, first := 0, -1
	for try := range tries {
		var err error
		if start, err = endOfLine(b, start); err != nil || start == len(b.Text) {
			break
		}
		if try == 0 {
			first = start
		}
		rows := 0
		for at := start; rows < rowsToCheck && s.file.cut(b, at, &s.row) == nil && s.row.cells() == s.file.columns && !s.hasStrayQuote(b); at = s.row.end {
			rows++
		}
		if rows == rowsToCheck || bytes.IndexByte(b.Text, s.file.quote) < 0 {
			return start
		}
	}
	return first
}

// hasStrayQuote reports whether a cell of s.row has a quote without starting with one.
func (s *surveyor) hasStrayQuote(b *textfile.Block) bool {
	for i := range s.row.cells() {
		cell := b.Text[s.row.marks[i] : int(s.row.marks[i+1])-len(s.file.delimiter)]
		if bytes.IndexByte(bytes.TrimLeft(cell, " "), s.file.quote) > 0 {
			return true
		}
	}
	return false
}

// Survey implements textfile.Surveyor.
func (s *surveyor) Survey(b *textfile.Block, from, stop int) (end, rows int, err error) {
	const batchRows = 256 // whose text stays in the first-level cache from one column to the next
	s.found = append(s.found[:0], s.known...)
	total := s.findTotalRow(b, from)
	if total >= stop {
		total = -1
	} else if total >= 0 {
		stop = total
	}
	for s.start(s.file, b, from); ; rows += len(s.rows) {
		if err := s.next(batchRows, stop); err != nil || len(s.rows) == 0 && s.at != total {
			return s.at, rows, err
		}
		if len(s.rows) == 0 && s.file.table.totalRow == "skip" {
			return len(b.Text), rows, nil
		} else if len(s.rows) == 0 {
			return 0, 0, b.Errorf(total, "%q looks like a row of totals, which sums would count twice; set total_row = 'skip' or 'keep'", b.Excerpt(total))
		}
		for i := range s.found {
			if e := &s.found[i]; !e.IsText() {
				e.ObserveAll(b, s.column(i, vector.AllRows(len(s.rows))), &s.file.table.Style)
			}
		}
	}
}

// Commit implements textfile.Surveyor.
func (s *surveyor) Commit() error {
	for i := range s.found {
		s.file.evidence[i].Merge(&s.found[i])
	}
	copy(s.known, s.file.evidence)
	return nil
}

// Close implements textfile.Surveyor.
func (s *surveyor) Close() { s.free() }
