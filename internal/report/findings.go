package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/figure"
	"github.com/shufsql/shufsql/profile"
)

// A finding is part of the answer to "why did it take this long?".
type finding struct {
	Tone           string // "time", "trouble" or "handled"
	Claim, Details string
	Stage          *stage
	timeShare      float64
}

// notableShare is the least part of the query's time that is worth a finding.
const notableShare = 0.15

func (p *page) diagnose() []finding {
	findings := slices.Concat(p.failure(), p.largestParts(), p.idleThreads(), p.spill(), p.skew())
	for _, f := range findings {
		if f.Stage != nil {
			f.Stage.IsDiscussed = true
		}
	}
	return findings
}

func (p *page) failure() []finding {
	if p.Error == "" {
		return nil
	}
	return []finding{{Tone: "trouble", Claim: "The query did not finish.", Details: line(p.Error)}}
}

// largestParts returns the part that took the most time, and any other that took a notable share.
func (p *page) largestParts() []finding {
	parts := slices.Concat(p.slowStages(), p.timeOutsideStages())
	slices.SortStableFunc(parts, func(a, b finding) int { return cmp.Compare(b.timeShare, a.timeShare) })
	n := min(len(parts), 1)
	for n < min(len(parts), 3) && parts[n].timeShare >= notableShare {
		n++
	}
	return parts[:n]
}

func (p *page) slowStages() (findings []finding) {
	for _, s := range slowestFirst(p.Shown) {
		if s.Seconds == 0 {
			break
		}
		details := "It read " + rows(s.RowsIn)
		if made := max(s.RowsOut, s.CombinedRows); made > 2*s.RowsIn {
			details = fmt.Sprintf("It made %s out of %s", rows(made), figure.Count(s.RowsIn))
		}
		if work := s.Work(); len(work) > 0 {
			details += fmt.Sprintf(", and spent %s %s. %s", figure.Percent(work[0].Share), work[0].Label, work[0].advice)
		} else {
			details += "."
		}
		findings = append(findings, finding{"time", fmt.Sprintf("Stage %d (%s) took %s of the time.", s.ID, s.Name, figure.Percent(s.TimeShare)), details, s, s.TimeShare})
	}
	return findings
}

func (p *page) timeOutsideStages() (findings []finding) {
	between, delivering, next := p.Seconds, 0.0, p.Seconds
	for _, s := range slices.Backward(p.All) {
		if between -= s.Seconds; s.Phases.Output > 0 {
			delivering += max(next-s.startSeconds-s.Seconds, 0)
		}
		next = s.startSeconds
	}
	between -= delivering
	add := func(seconds float64, where, details string) {
		if share := figure.Ratio(seconds, p.TotalSeconds); share > 0 && len(p.All) > 0 {
			findings = append(findings, finding{Tone: "time", Claim: fmt.Sprintf("%s, or %s of the time, went %s.", figure.Duration(seconds), figure.Percent(share), where), Details: details, timeShare: share})
		}
	}
	add(p.TotalSeconds-p.Seconds, "before or after the stages",
		"That is parsing, listing and opening files, finding the types of CSV and JSON, and finishing the output.")
	add(delivering, "to printing or storing rows", "They were ready, and waited for their reader.")
	if p.OmittedStages > 0 {
		add(between, "to late rounds of recursion", fmt.Sprintf("The profile omits their %s.", figure.Plural(p.OmittedStages, "stage")))
	} else {
		add(between, "between stages", "That is choosing ranges, planning tasks, freeing memory, and waiting for other queries.")
	}
	return findings
}

func (p *page) idleThreads() (findings []finding) {
	threads := float64(max(p.Threads, 1))
	for _, s := range p.Shown {
		idle := figure.Ratio(s.Seconds-s.busySeconds/threads, p.TotalSeconds)
		if idle < notableShare || len(s.readers) == 0 || s.Seconds < 0.01 {
			continue
		}
		details := "It had " + s.TaskSpread() + "."
		if len(s.readers) < p.Threads {
			details = fmt.Sprintf("It had only %s for %d threads.", figure.Plural(len(s.readers), "task"), p.Threads)
			if len(s.Tables) > 0 {
				details += " A scan is divided by files and row groups, so more of them would help."
			}
		}
		if rules := s.disabledRules(); len(rules) > 0 {
			details += " Settings turned off " + strings.Join(rules, ", ") + "."
		}
		findings = append(findings, finding{"trouble", fmt.Sprintf("Threads stood idle in stage %d, which cost %s of the time.", s.ID, figure.Percent(idle)), details, s, idle})
	}
	return findings
}

// disabledRules returns those that would have divided the stage's work.
func (s *stage) disabledRules() (rules []string) {
	decisions := slices.Clone(s.Decisions)
	for _, from := range s.sources {
		decisions = append(decisions, from.Decisions...)
	}
	for _, rule := range []aqe.Rule{aqe.SaltRule, aqe.SplitRule, aqe.RebalanceRule} {
		if slices.ContainsFunc(decisions, rule.WasDisabled) {
			rules = append(rules, string(rule))
		}
	}
	return rules
}

func (p *page) spill() []finding {
	if p.SpillBytes == 0 {
		return nil
	}
	f := finding{Tone: "time", Claim: figure.Size(p.SpillBytes) + " went to disk.", Details: "A higher --memory-limit would avoid it."}
	for _, w := range workOf(p.All...) {
		if w.Label == "spilling" {
			if f.Details = fmt.Sprintf("That took %s of all tasks' time. %s", figure.Percent(w.Share), f.Details); w.Share >= notableShare {
				f.Tone = "trouble"
			}
		}
	}
	return []finding{f}
}

// MostSkewed returns the slowest stage whose input is skewed, or nil.
func (p *page) MostSkewed() *stage {
	for _, s := range slowestFirst(p.Shown) {
		if a := s.Adaptation(); a != nil && a.Before.IsSkewed() {
			return s
		}
	}
	return nil
}

func (p *page) skew() []finding {
	worst := p.MostSkewed()
	if worst == nil {
		return nil
	}
	a := worst.Adaptation()
	f := finding{Tone: "handled", Stage: worst, Claim: fmt.Sprintf("Stage %d's input was skewed, and was spread out.", worst.ID)}
	f.Details = fmt.Sprintf("%sOne of %s held %s of the rows, ", worst.hottestKey(), figure.Plural(a.Before.Count, "partition"), figure.Percent(a.Before.LargestShare))
	if a.After.LargestRows < a.Before.LargestRows {
		f.Details += fmt.Sprintf("but no task got over %s.", figure.Percent(a.After.LargestShare))
		return []finding{f}
	}
	f.Tone, f.Claim = "time", fmt.Sprintf("Stage %d's input was skewed.", worst.ID)
	f.Details += "and one task read it all."
	return []finding{f}
}

// hottestKey returns a sentence about the commonest key in the stage's input, if one stands out.
func (s *stage) hottestKey() (sentence string) {
	var most int64
	for _, from := range s.sources {
		if len(from.HotKeys) > 0 && from.HotKeys[0].Rows > most && (from.role == profile.Streamed || from.role == profile.Built) {
			key := from.KeyShares()[0]
			most, sentence = from.HotKeys[0].Rows, fmt.Sprintf("%s of stage %d's rows have %s = %s. ", figure.Percent(key.Share), from.ID, from.KeyNames(), key.Label)
		}
	}
	return sentence
}
