// Package answer compares query results that are spelled as text.
package answer

import (
	"cmp"
	"database/sql"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A Table is a query's result.
type Table struct {
	Names []string
	Types []string // as DuckDB names them
	Rows  []Row
}

// A Row holds each value as DuckDB spells it.
type Row []sql.NullString

func (r Row) String() string {
	cells := make([]string, len(r))
	for i, cell := range r {
		cells[i] = "NULL"
		if cell.Valid {
			cells[i] = strconv.Quote(cell.String)
		}
	}
	return "(" + strings.Join(cells, ", ") + ")"
}

// tolerances holds the relative error allowed in the types whose sums depend on the order of their terms.
var tolerances = map[string]float64{"DOUBLE": 1e-9, "FLOAT": 1e-6}

// Diff describes the first row in which got differs from want, or returns nil.
// Columns that want types as floats may differ by rounding; all others must be spelled alike.
func Diff(got, want Table) error {
	for i := range min(len(got.Rows), len(want.Rows)) {
		if !want.sameRow(got.Rows[i], want.Rows[i]) {
			return fmt.Errorf("row %d of %d is %v, want %v of %d", i+1, len(got.Rows), got.Rows[i], want.Rows[i], len(want.Rows))
		}
	}
	if len(got.Rows) != len(want.Rows) {
		return fmt.Errorf("%d rows, want %d", len(got.Rows), len(want.Rows))
	}
	return nil
}

func (t Table) sameRow(a, b Row) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range a {
		if a[i] != b[i] && !near(a[i].String, b[i].String, tolerances[t.Types[i]]) {
			return false
		}
	}
	return true
}

// parseFloat drops the sign of a NaN, which DuckDB prints and which depends on the processor.
func parseFloat(s string) (float64, error) {
	return strconv.ParseFloat(strings.Replace(s, "-nan", "nan", 1), 64)
}

func near(a, b string, tolerance float64) bool {
	x, errX := parseFloat(a)
	y, errY := parseFloat(b)
	return tolerance > 0 && errX == nil && errY == nil && (cmp.Compare(x, y) == 0 || math.Abs((x-y)/y) <= tolerance)
}

// Sort puts the rows in a fixed order, for queries that specify none.
// Floats decide last and by value, so that rounding seldom moves a row.
func (t Table) Sort() {
	slices.SortFunc(t.Rows, func(a, b Row) int {
		byFloats := 0
		for i := range a {
			if tolerances[t.Types[i]] > 0 && a[i].Valid && b[i].Valid {
				x, _ := parseFloat(a[i].String)
				y, _ := parseFloat(b[i].String)
				byFloats = cmp.Or(byFloats, cmp.Compare(x, y))
			} else if order := compareCells(a[i], b[i]); order != 0 {
				return order
			}
		}
		return byFloats
	})
}

func compareCells(a, b sql.NullString) int {
	switch {
	case a.Valid == b.Valid:
		return strings.Compare(a.String, b.String)
	case a.Valid:
		return -1
	}
	return 1
}
