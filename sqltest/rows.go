package sqltest

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/shufsql/shufsql/arrowio"
)

const (
	// maxResultRows bounds the memory that a mistaken query takes.
	maxResultRows = 1_000_000
	// tolerance is the relative error allowed in an R column, since the order of a sum varies.
	tolerance = 1e-9
)

// readRows returns a result as a test file spells it, with a line for each row and tabs between values, and its hash.
func (r *record) readRows(records array.RecordReader) (lines []string, hash string, err error) {
	if columns := records.Schema().NumFields(); columns != len(r.columns) {
		return nil, "", fmt.Errorf("the result has %d columns, but the record declares %d", columns, len(r.columns))
	}
	var rounded []string
	rows, err := arrowio.SpellRows(records, maxResultRows, func(row []string) {
		for i, text := range row {
			row[i] = cmp.Or(arrowio.Printable(text), "(empty)")
		}
		lines = r.appendRow(lines, row)
		rounded = r.appendRow(rounded, r.round(row))
	})
	if err == nil && rows > maxResultRows {
		err = fmt.Errorf("the result has %d rows, and a test compares at most %d", rows, maxResultRows)
	}
	return r.ordered(lines), hashOf(r.ordered(rounded)), err
}

func (r *record) appendRow(lines, row []string) []string {
	if r.order == "valuesort" {
		return append(lines, row...)
	}
	return append(lines, strings.Join(row, "\t"))
}

func (r *record) ordered(lines []string) []string {
	if r.order == "rowsort" || r.order == "valuesort" {
		return slices.Sorted(slices.Values(lines))
	}
	return lines
}

// expectedRows returns the record's rows as readRows would. A file may also give each value a line.
func (r *record) expectedRows() []string {
	lines := r.expected
	if isHash(lines) {
		return lines
	}
	if r.order != "valuesort" && !strings.Contains(strings.Join(lines, ""), "\t") {
		lines = nil
		for row := range slices.Chunk(r.expected, len(r.columns)) {
			lines = append(lines, strings.Join(row, "\t"))
		}
	}
	return r.ordered(lines)
}

func (r *record) sameRow(expected, actual string) bool {
	if expected == actual {
		return true
	}
	want, got := strings.Split(expected, "\t"), strings.Split(actual, "\t")
	if len(want) != len(got) {
		return false
	}
	for i := range got {
		inexact := r.columns[i] == 'R'
		if r.order == "valuesort" {
			inexact = strings.Trim(r.columns, "R") == ""
		}
		if want[i] != got[i] && (!inexact || !near(want[i], got[i])) {
			return false
		}
	}
	return true
}

func near(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return errX == nil && errY == nil && math.Abs(x-y) <= tolerance*min(math.Abs(x), math.Abs(y))
}
