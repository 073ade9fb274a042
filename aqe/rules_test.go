package aqe_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/planner/plan"
)

// TestRules runs the cases in testdata. To regenerate their results: go test ./aqe -rewrite
func TestRules(t *testing.T) {
	datadriven.Walk(t, "testdata", func(t *testing.T, path string) {
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			command, known := commands[d.Cmd]
			if !known {
				d.Fatalf(t, "unknown command %s", d.Cmd)
			}
			a := newArguments(t, d)
			defer a.rejectUnused()
			return command(a, a.settings())
		})
	})
}

var commands = map[string]func(a *arguments, s aqe.Settings) string{
	"broadcast": func(a *arguments, s aqe.Settings) string {
		return verdicts(aqe.Broadcast(a.hint(), a.side("build").Stats, a.estimate(), a.number("held", 0), s))
	},
	"swap": func(a *arguments, s aqe.Settings) string {
		return verdicts(aqe.Swap(a.join(), a.side("probe").Stats, a.side("build").Stats, s))
	},
	"empty": func(a *arguments, s aqe.Settings) string {
		return verdicts(aqe.Empty(a.join(), a.side("build").Stats, s))
	},
	"rebalance": func(a *arguments, s aqe.Settings) string {
		return verdicts(aqe.Rebalance(a.join(), a.side("build").Stats, a.estimate(), s))
	},
	"runtime-filter": func(a *arguments, s aqe.Settings) string {
		j, probe := a.join(), a.estimate()
		probe.Input = &plan.Scan{Table: &plan.Table{Rows: int64(probe.Rows)}, Output: []plan.Column{j.Keys[0].Left}}
		if a.flag("under-limit") {
			probe.Input = &plan.Limit{Input: probe.Input, Count: 10}
		}
		j.Left = probe
		return verdicts(aqe.RuntimeFilter(j, a.side("build").Stats, a.number("held", 0), s))
	},
	"unfiltered": func(a *arguments, _ aqe.Settings) string {
		j := a.join()
		j.Left = &plan.Scan{Table: &plan.Table{Rows: a.number("scan", 0)}, Output: []plan.Column{j.Keys[0].Left}}
		return fmt.Sprint(aqe.UnfilteredPartitions(j, a.side("build")))
	},
	"null-keys": func(a *arguments, s aqe.Settings) string {
		route := choice(a, "route", map[string]plan.NullRoute{"drop": plan.DropNulls, "apart": plan.SetNullsApart})
		return verdicts(aqe.NullKeys(aqe.NullRoute(&plan.Exchange{Nulls: route}, s), a.side("side").Stats))
	},
	"combine": func(a *arguments, s aqe.Settings) string {
		return verdicts(aqe.Combine(a.number("in", 0), a.number("out", 0), a.number("passed", 0), s))
	},
	"pre-aggregate": func(a *arguments, s aqe.Settings) string {
		return verdicts(aqe.PreAggregate(float64(a.number("pairs", 0)), a.number("rows", 0), s))
	},
	"partitions": func(a *arguments, s aqe.Settings) string {
		x := a.estimate()
		return fmt.Sprint(aqe.Partitions(x.Rows, x.RowBytes, s))
	},
	"group-partitions": func(a *arguments, s aqe.Settings) string {
		x := a.estimate()
		return fmt.Sprint(aqe.GroupPartitions(x.Rows, x.RowBytes, s))
	},
	"repartition": func(a *arguments, s aqe.Settings) string {
		build := a.side("build")
		_, decision := aqe.Repartition(build.Stats, build.Keyed, s)
		return verdicts(decision)
	},
	"coalesce": func(a *arguments, s aqe.Settings) string {
		wave, decision := aqe.Coalesce(a.side("side").Partitions, s)
		return verdicts(decision) + tasks("task", wave)
	},
	"sort": func(a *arguments, s aqe.Settings) string {
		wave, decisions := aqe.SortTasks(a.side("side"), !a.flag("partial-bounds"), s)
		return verdicts(decisions...) + tasks("task", wave)
	},
	"scan": func(a *arguments, s aqe.Settings) string {
		return tasks("task", aqe.PartTasks(a.numbers("groups"), func(int) bool { return false }, s))
	},
	"join": func(a *arguments, s aqe.Settings) string {
		p := aqe.PlanJoin(a.join(), a.side("probe"), a.side("build"), s)
		return verdicts(p.Decisions...) + tasks("match", p.Matches) + tasks("leftovers", p.Leftovers) + fmt.Sprintln("keys together:", p.KeysTogether)
	},
	"salt-all-groups": func(a *arguments, s aqe.Settings) string {
		return verdicts(aqe.SaltAllGroups(a.side("pilot").Stats, s))
	},
	"salt-hot-groups": func(a *arguments, s aqe.Settings) string {
		groups := aqe.SaltHotGroups(a.side("side"), s)
		return verdicts(groups.Decision) + tasks("hot", groups.Hot) + tasks("cold", groups.Cold)
	},
}

func verdicts(decisions ...aqe.Decision) (text string) {
	for _, d := range decisions {
		text += fmt.Sprintf("%s %s: %s\n", map[bool]string{true: "apply", false: "skip"}[d.Applied], d.Rule, d.Why)
	}
	return text
}

func tasks(title string, wave aqe.Wave) (text string) {
	for _, task := range wave {
		var slices []string
		for _, s := range task {
			slices = append(slices, strings.TrimSpace(span("", s.Source, s.SharedSource)+span(" build ", s.Build, s.SharedBuild)))
			if s.Sorted {
				slices[len(slices)-1] += " sorted"
			}
		}
		text += title + ": " + strings.Join(slices, ", ") + "\n"
	}
	return text
}

// span writes partitions, then any range of their rows, then a star if other slices match the same rows.
func span(prefix string, s plan.Span, shared bool) string {
	if s.IsEmpty() {
		return ""
	}
	text := fmt.Sprint(prefix, "p", s.First)
	if s.End > s.First+1 {
		text += fmt.Sprint("-p", s.End-1)
	}
	if s.EndRow > 0 {
		text += fmt.Sprintf("[%d:%d]", s.FirstRow, s.EndRow)
	}
	if shared {
		text += "*"
	}
	return text
}
