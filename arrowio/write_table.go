package arrowio

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/shufsql/shufsql/types"
)

// A table is held until its widths are known, so it is bounded both ways.
const (
	defaultTableRows = 1000
	maxCellWidth     = 200
	maxCellBytes     = 8 * maxCellWidth // combining marks have no width
	// Below this width, leaving a column out is better than cutting text further.
	minTextWidth = 16
)

// A TableStyle fits the table format to a screen.
type TableStyle struct {
	Width int // zero for any
	Rows  int // the default is 1,000
}

// write draws the rows for a person at a terminal, and says what it left out. It escapes control characters.
func (s TableStyle) write(w io.Writer, result Rows, columns []types.Type) error {
	g := grid{columns: columns, widths: make([]int, len(columns))}
	names := make([]string, len(columns))
	for i := range names {
		names[i] = result.Schema.Field(i).Name
	}
	g.add(names)
	rows, err := result.spell(int64(cmp.Or(s.Rows, defaultTableRows)), g.add)
	if err != nil {
		return err
	}
	needed := g.widths
	g.fit(s.Width)
	var out strings.Builder
	out.WriteString(g.rule("┌", "┬", "┐") + g.line(g.rows[0]) + g.rule("├", "┼", "┤"))
	for _, row := range g.rows[1:] {
		out.WriteString(g.line(row))
	}
	out.WriteString(g.rule("└", "┴", "┘") + rowCount(rows, int64(len(g.rows)-1)) + "\n")
	if !slices.Equal(g.widths, needed[:len(g.widths)]) {
		out.WriteString("Values that end in … are cut\n")
	}
	if hidden := g.rows[0][len(g.widths):]; len(hidden) > 0 {
		note := fmt.Sprintf("No room for %d of %d columns: %s", len(hidden), len(columns), strings.Join(hidden, ", "))
		out.WriteString(runewidth.Truncate(note, max(s.Width, 40), "…") + "\n")
	}
	_, err = io.WriteString(w, out.String())
	return err
}

func rowCount(rows, shown int64) string {
	switch {
	case rows == 1:
		return "1 row"
	case rows == shown+1:
		return humanize.Comma(rows) + " rows, of which the last is left out; csv has them all"
	case rows > shown:
		return fmt.Sprintf("%s rows, of which the last %s are left out; csv has them all", humanize.Comma(rows), humanize.Comma(rows-shown))
	}
	return humanize.Comma(rows) + " rows"
}

// A grid is cells that are safe to print, and the width on the screen of each column that is shown.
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
		row[i] = Printable(text)
		g.widths[i] = max(g.widths[i], runewidth.StringWidth(row[i]))
	}
	g.rows = append(g.rows, row)
}

// fit keeps as many of the first columns as it can, and then cuts their text as little as it can.
// It cuts no number or time, unless the first column alone is too wide.
func (g *grid) fit(screen int) {
	const border = 3 // a line, and a space on either side of it
	cut := func(columns, most int) (widths []int, total int) {
		widths = slices.Clone(g.widths[:columns])
		for i, t := range g.columns[:columns] {
			if t.Kind() == types.StringKind {
				widths[i] = min(widths[i], most)
			}
			total += widths[i] + border
		}
		return widths, total + 1
	}
	fits := func(columns, most int) bool {
		_, total := cut(columns, most)
		return screen == 0 || total <= screen
	}
	columns, most := min(len(g.columns), 1), maxCellWidth
	for columns < len(g.columns) && fits(columns+1, minTextWidth) {
		columns++
	}
	for most > minTextWidth && !fits(columns, most) {
		most--
	}
	tooWide := !fits(columns, most)
	if g.widths, _ = cut(columns, most); tooWide && columns > 0 {
		g.widths[0] = max(screen-border-1, 1)
	}
}

func (g *grid) line(row []string) string {
	cells := make([]string, len(g.widths))
	for i, width := range g.widths {
		if text := runewidth.Truncate(row[i], width, "…"); g.columns[i].IsNumeric() {
			cells[i] = runewidth.FillLeft(text, width)
		} else {
			cells[i] = runewidth.FillRight(text, width)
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
