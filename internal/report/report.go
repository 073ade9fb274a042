// Package report draws a query's profile as one HTML page, which has no script and needs no network.
package report

import (
	"cmp"
	"embed"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/figure"
	"github.com/shufsql/shufsql/profile"
)

// The page stays small whatever the query, by leaving out what is beyond these and saying so.
const (
	maxStages    = 60
	maxListItems = 24
	maxLineRunes = 400
	maxSQLRunes  = 20_000
)

//go:embed page.html stage.html style.css
var templates embed.FS

// A Query is what a page describes.
type Query struct {
	SQL string
	// Seconds includes what the profile's does not: opening files, and planning.
	Seconds float64
	Profile *profile.Profile
}

type page struct {
	*profile.Profile
	SQL          string
	TotalSeconds float64
	All          []*stage
	Shown        []*stage // the slowest, in the order that they ran
	Findings     []finding
	Work         []share
	Graph        graph
	Timeline     timeline
}

// Redacted returns the query without its SQL or any value.
func (q Query) Redacted() Query { return Query{Seconds: q.Seconds, Profile: q.Profile.Redacted()} }

// Write writes the page.
func (q Query) Write(w io.Writer) error {
	t, err := template.New("page.html").Funcs(template.FuncMap{
		"duration": figure.Duration, "size": figure.Size, "count": figure.Count, "percent": figure.Percent, "plural": figure.Plural[int], "line": line,
	}).ParseFS(templates, "*")
	if err != nil {
		return err
	}
	return t.Execute(w, q.page())
}

func (q Query) page() *page {
	p := &page{Profile: q.Profile, SQL: paragraph(strings.TrimSpace(q.SQL)), TotalSeconds: max(q.Seconds, q.Profile.Seconds)}
	p.All = summarize(q.Profile, p.TotalSeconds)
	p.Shown = slowestFirst(p.All)[:min(len(p.All), maxStages)]
	slices.SortFunc(p.Shown, func(a, b *stage) int { return a.Position - b.Position })
	for _, s := range p.Shown {
		s.IsShown = true
	}
	p.Findings, p.Work, p.Graph, p.Timeline = p.diagnose(), workOf(p.All...), drawGraph(p.Shown), p.drawTimeline()
	return p
}

func slowestFirst(stages []*stage) []*stage {
	return slices.SortedStableFunc(slices.Values(stages), func(a, b *stage) int { return cmp.Compare(b.Seconds, a.Seconds) })
}

// StageCount includes those that the profile omits.
func (p *page) StageCount() int { return len(p.All) + p.OmittedStages }

func (p *page) TaskCount() (tasks int) {
	for _, s := range p.All {
		tasks += len(s.readers)
	}
	return tasks
}

// BusyShare is how much of the threads' time went to tasks.
func (p *page) BusyShare() float64 {
	var busy float64
	for _, s := range p.All {
		busy += s.busySeconds
	}
	return min(figure.Ratio(busy, p.TotalSeconds*float64(p.Threads)), 1)
}

// IsLongSQL reports whether the SQL would push the findings off the first screen.
func (p *page) IsLongSQL() bool { return len(p.SQL) > 500 || strings.Count(p.SQL, "\n") > 5 }
