package arrowio

import (
	"fmt"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/shufsql/shufsql/types"
)

// A table is held until its widths are known, so it is bounded both ways.
const (
	maxTableRows = 1000
	maxCellWidth = 200
	maxCellBytes = 8 * maxCellWidth // combining marks have no width
)

// writeTable draws the rows for a person at a terminal. It shows the first 1,000 and says how many
// there were, ends a long value with "…", and escapes control characters.
func writeTable(w io.Writer, result Rows, columns []types.Type) error {
	g := grid{columns: columns, widths: make([]int, len(columns))}
	names := make([]string, len(columns))
	for i := range names {
		names[i] = result.Schema.Field(i).Name
	}
	g.add(names)
	rows, err := result.spell(maxTableRows, g.add)
	if err != nil {
		return err
	}
	var out strings.Builder
	out.WriteString(g.rule("┌", "┬", "┐") + g.line(g.rows[0]) + g.rule("├", "┼", "┤"))
	for _, row := range g.rows[1:] {
		out.WriteString(g.line(row))
	}
	out.WriteString(g.rule("└", "┴", "┘") + rowCount(rows) + "\n")
	_, err = io.WriteString(w, out.String())
	return err
}

func rowCount(rows int64) string {
	switch {
	case rows == 1:
		return "1 row"
	case rows > maxTableRows:
		return fmt.Sprintf("%s rows, of which the last %s are left out; the csv format has them all",
			humanize.Comma(rows), humanize.Comma(rows-maxTableRows))
	}
	return humanize.Comma(rows) + " rows"
}

// A grid is cells that are ready to print, and the width of each column on the screen.
type grid struct {
	columns []types.Type
	widths  []int
	rows    [][]string
}

func (g *grid) add(texts []string) {
	row := make([]string, len(texts))
	for i, text := range texts {
		if len(text) > maxCellBytes {
			text = strings.ToValidUTF8(text[:maxCellBytes], "") + "…"
		}
		row[i] = runewidth.Truncate(Printable(text), maxCellWidth, "…")
		g.widths[i] = max(g.widths[i], runewidth.StringWidth(row[i]))
	}
	g.rows = append(g.rows, row)
}

func (g *grid) line(row []string) string {
	cells := make([]string, len(row))
	for i, text := range row {
		if g.columns[i].IsNumeric() {
			cells[i] = runewidth.FillLeft(text, g.widths[i])
		} else {
			cells[i] = runewidth.FillRight(text, g.widths[i])
		}
	}
	return "│ " + strings.Join(cells, " │ ") + " │\n"
}

func (g *grid) rule(left, middle, right string) string {
	dashes := make([]string, len(g.widths))
	for i, width := range g.widths {
		dashes[i] = strings.Repeat("─", width+2)
	}
	return left + strings.Join(dashes, middle) + right + "\n"
}
