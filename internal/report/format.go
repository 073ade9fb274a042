package report

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/figure"
)

// px is a coordinate, printed no finer than a screen shows it.
type px float64

func (x px) String() string { return humanize.FtoaWithDigits(float64(x), 1) }

func rows(n int64) string { return figure.Plural(n, "row") }

func cut(text string, runes int) string {
	if start := fmt.Sprintf("%.*s", runes, text); len(start) < len(text) {
		return start + "…"
	}
	return text
}

// line bounds text that comes from the data or the SQL, and keeps it from reordering the words around it.
func line(text string) string { return arrowio.Printable(cut(text, maxLineRunes)) }

func paragraph(text string) string {
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\t", "    ").Replace(cut(text, maxSQLRunes)), "\n")
	for i, text := range lines {
		lines[i] = arrowio.Printable(text)
	}
	return strings.Join(lines, "\n")
}
