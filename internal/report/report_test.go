package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/shufsql/shufsql/profile"
)

// tasks returns some that run one after another on one worker, each with so many rows.
func tasks(worker int, start, seconds float64, rows ...int64) (list []profile.Task) {
	for i, n := range rows {
		list = append(list, profile.Task{Worker: worker, StartSeconds: start + float64(i)*seconds, Seconds: seconds, RowsIn: n})
	}
	return list
}

// skewed is a scan of one second, and then a join of the rows that it shuffled.
func skewed(seconds float64, join ...[]profile.Task) *profile.Profile {
	return &profile.Profile{Seconds: seconds, Threads: 2, Stages: []*profile.Stage{{
		ID: 1, Operators: []string{"Scan events (k)", "Exchange: partition by hash of k"}, Tables: []string{"lake/events"}, Keys: []string{"k"},
		Tasks: slices.Concat(tasks(0, 0, 1, 5000), tasks(1, 0, 1, 5000)), Phases: profile.Phases{Scan: 2},
		ShuffleRows: 10000, PartitionRows: []int64{500, 9000, 200, 300}, HotKeys: []profile.HotKey{{Value: "42", Rows: 8000}},
	}, {
		ID: 2, Operators: []string{"Read stage 1", "Join left on k = k", "Project k"}, Inputs: []profile.Input{{Stage: 1, Role: profile.Streamed}},
		Tasks: slices.Concat(join...), Phases: profile.Phases{Compute: 3, Read: 1},
	}}}
}

func pageOf(t *testing.T, q Query) string {
	t.Helper()
	var page strings.Builder
	if err := q.Write(&page); err != nil {
		t.Fatal(err)
	}
	if text := page.String(); strings.Contains(text, "ZgotmplZ") || strings.Contains(text, "NaN") || strings.Contains(text, "Inf") || strings.Contains(text, "%!") {
		t.Errorf("some value is broken in\n%s", text)
	}
	return page.String()
}

func TestFindings(t *testing.T) {
	even := func(change func(*profile.Profile)) *profile.Profile {
		p := skewed(10, tasks(0, 1, 4.5, 2500, 2500), tasks(1, 1, 4.5, 2500, 2500))
		change(p)
		return p
	}
	straggler := skewed(10, tasks(0, 1, 9, 9000), tasks(1, 1, 0.1, 500, 500))
	straggler.Stages[1].Decisions = []profile.Decision{{Rule: "salt", Why: "it is disabled"}}
	const slowJoin, spread = "Stage 2 (Join left) took 90% of the time. It read 10,000 rows, and spent 75% computing.", "Stage 2's input was skewed, and was spread out."
	for name, c := range map[string]struct {
		Query
		want []string
	}{
		"handled": {Query{Profile: even(func(*profile.Profile) {})}, []string{
			slowJoin, spread + " 80% of stage 1's rows have k = 42. One of 4 partitions held 90% of the rows, but no task got over 25%."}},
		"straggler": {Query{Profile: straggler}, []string{
			slowJoin, "Threads stood idle in stage 2, which cost 44% of the time. It had 3 tasks: the median took 100 ms, the longest 9 s. Settings turned off salt.",
			"and one task read it all."}},
		"exploding join": {Query{Profile: even(func(p *profile.Profile) { p.Stages[1].CombinedRows = 3e9 })}, []string{"It made 3B rows out of 10,000,", spread}},
		"slow to open":   {Query{Seconds: 100, Profile: even(func(*profile.Profile) {})}, []string{"90 s, or 90% of the time, went before or after the stages.", spread}},
		"slow reader":    {Query{Profile: even(func(p *profile.Profile) { p.Stages[1].Phases.Output = 12 })}, []string{"75% delivering rows.", spread}},
		"spill": {Query{Profile: even(func(p *profile.Profile) { p.SpillBytes, p.Stages[0].Phases.Write = 1<<30, 2 })}, []string{
			slowJoin, "1.0 GiB went to disk. That took 25% of all tasks' time.", spread}},
		"queued rows": {Query{Profile: even(func(p *profile.Profile) { p.Seconds, p.Stages[1].Phases.Output = 100, 1 })}, []string{"90 s, or 90% of the time, went to printing", spread}},
		"recursion":   {Query{Profile: even(func(p *profile.Profile) { p.Seconds, p.OmittedStages = 100, 7 })}, []string{"late rounds of recursion. The profile omits their 7 stages.", spread}},
		"failure":     {Query{Profile: &profile.Profile{Error: "no such file"}}, []string{"The query did not finish. no such file"}},
		"no task":     {Query{Profile: &profile.Profile{Stages: []*profile.Stage{{ID: 1}}}}, nil},
	} {
		pageOf(t, c.Query)
		findings := c.page().Findings
		if !slices.EqualFunc(findings, c.want, func(f finding, want string) bool { return strings.Contains(f.Claim+" "+f.Details, want) }) {
			t.Errorf("%s: got %+v", name, findings)
		}
	}
}

func TestGraphPutsSourcesBeforeReadersWithoutOverlap(t *testing.T) {
	p := &profile.Profile{}
	// A filter that a scan waits for, rows with two readers, and an ID that comes twice.
	for _, s := range [][]int{{1}, {2, 1}, {3, 2}, {4, 3, 1}, {5}, {1, 5, 4}, {6, 1, 5, 99}} {
		stage := &profile.Stage{ID: s[0]}
		for _, id := range s[1:] {
			stage.Inputs = append(stage.Inputs, profile.Input{Stage: id})
		}
		p.Stages = append(p.Stages, stage)
	}
	g, taken := Query{Profile: p}.page().Graph, map[[2]px]bool{}
	for _, n := range g.Nodes {
		taken[[2]px{n.X, n.Y}] = true
		for _, from := range n.sources {
			if source := g.Nodes[from.Position]; source.X+source.Width >= n.X {
				t.Errorf("stage %d is not to the left of %d", source.ID, n.ID)
			}
		}
	}
	if len(taken) != 7 || len(g.Edges) != 8 || g.Nodes[6].sources[0].Position != 5 {
		t.Errorf("%d places and %d edges", len(taken), len(g.Edges))
	}
}

func TestAHugeQueryGivesASmallPage(t *testing.T) {
	const stages, threads = 2000, 16
	p := &profile.Profile{Seconds: stages, Threads: threads}
	for id := range stages {
		s := &profile.Stage{ID: id, Inputs: []profile.Input{{Stage: id - 1, Role: profile.Streamed}}, PartitionRows: slices.Repeat([]int64{9}, 1024)}
		s.Operators = []string{"Filter " + strings.Repeat("x", 5000)}
		for worker := range threads {
			s.Tasks = append(s.Tasks, tasks(worker, float64(id), 0.1, slices.Repeat([]int64{100}, 9)...)...)
		}
		p.Stages = append(p.Stages, s)
	}
	p.Stages[1234].Tasks[0].Seconds = 1
	p.Stages[1234].Operators = slices.Repeat(p.Stages[0].Operators, 1000)
	page := pageOf(t, Query{SQL: strings.Repeat("x", 1<<20), Profile: p})
	if len(page) > 700<<10 || !strings.Contains(page, fmt.Sprintf("%d of 2,000 stages", maxStages)) || !strings.Contains(page, "976 more operators") {
		t.Errorf("the page has %d bytes, or lacks the slowest stage or a note", len(page))
	}
}
