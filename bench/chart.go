package main

import (
	"fmt"
	"html"
	"os"
	"slices"
	"strings"
)

// A pairTime is one query's median on two engines.
type pairTime struct {
	query  string
	millis [2]float64
}

// writeChart draws each query's times as two bars, in SVG.
func writeChart(path string, engines [2]string, times []pairTime) error {
	const left, barWidth, rowHeight, top = 170.0, 480, 32, 34
	colours, longest := [2]string{"#1f6feb", "#b1b7c0"}, 0.0
	for _, t := range times {
		longest = max(longest, slices.Max(t.millis[:]))
	}
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 %[1]d" width="720" height="%[1]d" font-family="sans-serif" font-size="12">`+
		`<rect width="100%%" height="100%%" fill="white"/>`+"\n", top+rowHeight*len(times))
	bar := func(engine int, x, y, width float64, label string) {
		fmt.Fprintf(&svg, `<rect x="%.0f" y="%.0f" width="%.1f" height="12" fill="%s"/><text x="%.0f" y="%.0f">%s</text>`+"\n",
			x, y, width, colours[engine], x+width+5, y+10, html.EscapeString(label))
	}
	for engine, name := range engines {
		bar(engine, left+100*float64(engine), 8, 12, name)
	}
	for row, t := range times {
		y := float64(top + row*rowHeight)
		fmt.Fprintf(&svg, `<text x="%.0f" y="%.0f" text-anchor="end">%s</text>`+"\n", left-8, y+16, html.EscapeString(t.query))
		for engine, millis := range t.millis {
			bar(engine, left, y+13*float64(engine), barWidth*millis/longest, fmt.Sprintf("%.0f ms", millis))
		}
	}
	return os.WriteFile(path, []byte(svg.String()+"</svg>\n"), 0o666)
}
