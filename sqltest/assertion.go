package sqltest

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/shufsql/shufsql/profile"
)

// An assertion is an expect line: a claim about how a query ran.
type assertion struct {
	text  string
	check check
}

// A check returns whether a claim holds of a profile, and what it found there.
type check func(*profile.Profile) (holds bool, found []string)

var errAssertion = errors.New(`write "expect decision RULE applied|declined [TEXT]", ` +
	`"expect imbalance rows|bytes <= RATIO" (at least 1) or "expect memory <= SIZE"`)

func parseAssertion(words []string) (assertion, error) {
	a := assertion{text: strings.Join(words, " ")}
	switch kind, args := words[1], words[2:]; {
	case kind == "decision" && len(args) >= 2 && (args[1] == "applied" || args[1] == "declined"):
		a.check = decided(args[0], args[1] == "applied", strings.Join(args[2:], " "))
	case kind == "imbalance" && len(args) == 3 && measures[args[0]] != nil && args[1] == "<=":
		if bound, err := strconv.ParseFloat(args[2], 64); err == nil && bound >= 1 {
			a.check = balanced(args[0], bound)
		}
	case kind == "memory" && len(args) >= 2 && args[0] == "<=":
		if bound, err := humanize.ParseBytes(strings.Join(args[1:], "")); err == nil {
			a.check = func(p *profile.Profile) (bool, []string) {
				peak := uint64(p.PeakMemoryBytes)
				return peak <= bound, []string{"the peak was " + humanize.IBytes(peak)}
			}
		}
	}
	if a.check == nil {
		return a, errAssertion
	}
	return a, nil
}

// decided checks that a rule was applied somewhere, or else that it was considered and applied
// nowhere, for a reason that contains some text.
func decided(rule string, applied bool, text string) check {
	return func(p *profile.Profile) (bool, []string) {
		var found []string
		everApplied, matched := false, false
		for _, stage := range p.Stages {
			for _, d := range stage.Decisions {
				if d.Rule != rule {
					continue
				}
				verdict := "declined"
				if d.Applied {
					verdict, everApplied = "applied", true
				}
				found = append(found, fmt.Sprintf("stage %d: %s %s: %s", stage.ID, rule, verdict, d.Why))
				matched = matched || d.Applied == applied && strings.Contains(d.Why, text)
			}
		}
		if found == nil {
			found = []string{"no stage considered the rule " + rule}
		}
		return matched && everApplied == applied, found
	}
}

var measures = map[string]func(profile.Task) int64{
	"rows":  func(t profile.Task) int64 { return max(t.RowsIn, t.RowsOut) },
	"bytes": func(t profile.Task) int64 { return t.BytesIn },
}

// balanced checks that no stage's largest task is over bound times an even share of the stage.
// The share is of the pinned task slots and not of the tasks, or one huge task would count as even.
// A stage with at most a tenth of the query's work is too small to matter.
func balanced(unit string, bound float64) check {
	return func(p *profile.Profile) (bool, []string) {
		var found []string
		var all int64
		totals, largest := make([]int64, len(p.Stages)), make([]int64, len(p.Stages))
		for i, stage := range p.Stages {
			for _, task := range stage.Tasks {
				if task.Flush {
					continue
				}
				size := measures[unit](task)
				all, totals[i], largest[i] = all+size, totals[i]+size, max(largest[i], size)
			}
		}
		if all == 0 {
			return false, []string{"no task read any " + unit}
		}
		for i, stage := range p.Stages {
			if ratio := float64(largest[i]) * pinnedParallelism / float64(totals[i]); totals[i]*10 > all && ratio > bound {
				found = append(found, fmt.Sprintf("stage %d: imbalance %.2f: one task has %d of %d %s", stage.ID, ratio, largest[i], totals[i], unit))
			}
		}
		return found == nil, found
	}
}
