package csvfile

import (
	"bytes"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/textfile"
)

// Spreadsheets put rows among the data that are not data. Nothing tells them apart for certain, so the user is asked.

var (
	totalLabels = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "totaal", "totale"}
	nullWords   = []string{"na", "n/a", "#n/a", "null", "none", "nan", "-", "?", `\n`}
)

func isOneOf(words []string, text []byte) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.EqualFold(word, string(text)) })
}

// hasUnitsRow reports whether the row below the header has only words, each above a column of numbers or dates.
func (s *sample) hasUnitsRow() bool {
	row := s.titleRows + 1
	if row+2 >= len(s.rows) {
		return false
	}
	for column, c := range s.rows[row].cells {
		if c.isFilled && (isOneOf(nullWords, c.text) || !s.isAboveTyped(row, column)) {
			return false
		}
	}
	return s.rows[row].count(isFilled) > 0 && s.columns > 1
}

// findTotalRow returns where the last line of a file starts, if it is a label such as Total and then numbers. Otherwise it is -1.
func (s *surveyor) findTotalRow(b *textfile.Block, from int) int {
	f := s.file
	if !b.Last || !f.seeksTotal {
		return -1
	}
	start := bytes.LastIndexAny(bytes.TrimRight(b.Text, "\r\n \t"+f.delimiter), "\r\n") + 1
	if start < from || f.cut(b, start, &s.row) != nil || s.row.cells() != f.columns {
		return -1
	}
	var last sampleRow
	for i := range f.columns {
		last.cells = append(last.cells, f.sampleCell(b.Text, s.row.marks[i], s.row.marks[i+1], &f.table.Style))
	}
	label, numbers := last.cells[0].text, last.count(isTyped)
	if numbers == 0 || last.count(isFilled) != 1+numbers || !isOneOf(totalLabels, bytes.TrimSuffix(label, []byte(":"))) {
		return -1
	}
	return start
}

// mayEndInTotal reports whether there are rows to add up, and a label such as Total is not a category among them.
func (s *sample) mayEndInTotal() bool {
	return len(s.rows) >= s.titleRows+4 &&
		!slices.ContainsFunc(s.rows[s.titleRows+1:len(s.rows)-1], func(r sampleRow) bool { return isOneOf(totalLabels, r.cells[0].text) })
}
