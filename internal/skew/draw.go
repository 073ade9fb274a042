package skew

import (
	"fmt"
	"math"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/figure"
)

// Draw returns the survey as text for a screen of some width.
func (s Survey) Draw(width int) string {
	var sections []string
	for _, table := range s.Tables {
		heading := fmt.Sprintf("%s: %s, %s", arrowio.Printable(table.Name), counted(table.Rows, "row"), counted(table.Keys, "key"))
		sections = append(sections, heading+"\n"+table.draw(width, false))
	}
	if j := s.Join; j != nil {
		heading := fmt.Sprintf("Their inner join: %s, from %s in both", counted(j.Rows, "row"), counted(j.Keys, "key"))
		sections = append(sections, heading+"\n"+j.draw(width, true))
	}
	return strings.Join(sections, "\n")
}

func exact(n float64) string {
	if n < 100 {
		return figure.Rounded(n) // a mean has a fraction
	}
	return humanize.Commaf(math.Round(n))
}

func counted(n float64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return exact(n) + " " + noun
}

func (s *Spread) draw(width int, isJoin bool) string {
	if s.Rows == 0 {
		return ""
	}
	c := chart{{cells: []string{strings.Join(s.Key, ", "), "", "", "rows", "share"}}}
	add := func(label string, rows, barShare float64) {
		c = append(c, line{[]string{label, "", "", exact(rows), figure.Percent(rows / s.Rows)}, barShare})
	}
	rest := s.Rows - s.NullRows
	for _, key := range s.Hot {
		if add(key.Value, key.Rows, key.Rows/s.Rows); isJoin {
			copy(c[0].cells[1:], []string{"left", "right"})
			copy(c[len(c)-1].cells[1:], []string{exact(key.LeftRows), exact(key.RightRows)})
		}
		rest -= key.Rows
	}
	if others := s.Keys - float64(len(s.Hot)); others > 0 {
		add("("+counted(others, "other")+")", rest, 0)
	}
	if !isJoin {
		add("(NULL)", s.NullRows, s.NullRows/s.Rows)
	}
	keys := c.draw(width)

	n := len(s.Partitions)
	largest, mean := s.Partitions[n-1], s.Rows/float64(n)
	c = nil
	add("largest", largest, 1)
	add("second", s.Partitions[n-2], s.Partitions[n-2]/largest)
	add("mean", mean, mean/largest)
	add("median", s.Partitions[n/2], s.Partitions[n/2]/largest)
	return fmt.Sprintf("\n%s\n  Hashed into %s, the largest is %s× the mean:\n%s", keys, counted(float64(n), "partition"), figure.Rounded(largest/mean), c.draw(width))
}

// A chart is lines of a label, figures and a bar.
type chart []line

type line struct {
	cells []string
	share float64 // of the longest bar that fits
}

func (c chart) draw(screen int) string {
	widths := make([]int, len(c[0].cells))
	for _, l := range c {
		l.cells[0] = runewidth.Truncate(arrowio.Printable(l.cells[0]), max(screen/3, 16), "…")
		for i, cell := range l.cells {
			widths[i] = max(widths[i], runewidth.StringWidth(cell))
		}
	}
	var out strings.Builder
	for _, l := range c {
		text := "  " + runewidth.FillRight(l.cells[0], widths[0]) + "  "
		for i := 1; i < len(widths); i++ {
			if widths[i] > 0 {
				text += runewidth.FillLeft(l.cells[i], widths[i]) + "  "
			}
		}
		out.WriteString(strings.TrimRight(text+bar(l.share, max(screen-1-runewidth.StringWidth(text), 4)), " ") + "\n")
	}
	return out.String()
}

// bar is exact to an eighth of a character, and shows any share above zero.
func bar(share float64, width int) string {
	eighths := int(math.Ceil(8 * share * float64(width)))
	return strings.Repeat("█", eighths/8) + []string{"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"}[eighths%8]
}
