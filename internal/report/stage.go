package report

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/figure"
	"github.com/shufsql/shufsql/profile"
)

// A stage is one of the profile's, with the figures that follow from its tasks.
type stage struct {
	*profile.Stage
	Position        int // IDs may repeat, and this does not
	Name            string
	Seconds         float64 // from its first task's start to its last one's end
	TimeShare       float64
	RowsIn, RowsOut int64
	IsShown         bool
	IsDiscussed     bool // in a finding

	startSeconds, busySeconds float64
	readers                   []profile.Task // those that are not flushes, shortest first
	sources                   []source
}

type source struct {
	*stage
	role profile.Role
}

func summarize(p *profile.Profile, totalSeconds float64) []*stage {
	stages, latest := make([]*stage, len(p.Stages)), map[int]*stage{}
	for i, recorded := range p.Stages {
		s := &stage{Stage: recorded, Position: i, Name: nameOf(recorded)}
		s.addUpTasks()
		s.TimeShare = figure.Ratio(s.Seconds, totalSeconds)
		for _, input := range s.Inputs {
			if from := latest[input.Stage]; from != nil {
				s.sources = append(s.sources, source{from, input.Role})
			}
		}
		stages[i], latest[s.ID] = s, s
	}
	return stages
}

func (s *stage) addUpTasks() {
	if len(s.Tasks) == 0 {
		return
	}
	s.startSeconds = slices.MinFunc(s.Tasks, byStart).StartSeconds
	for _, t := range s.Tasks {
		s.Seconds = max(s.Seconds, t.StartSeconds+t.Seconds-s.startSeconds)
		s.busySeconds, s.RowsIn, s.RowsOut = s.busySeconds+t.Seconds, s.RowsIn+t.RowsIn, s.RowsOut+t.RowsOut
		if !t.Flush {
			s.readers = append(s.readers, t)
		}
	}
	slices.SortFunc(s.readers, func(a, b profile.Task) int { return cmp.Compare(a.Seconds, b.Seconds) })
}

func byStart(a, b profile.Task) int { return cmp.Compare(a.StartSeconds, b.StartSeconds) }

// nameOf names a stage by the operators that do its work.
func nameOf(s *profile.Stage) string {
	var major []string
	fallback, tables := "Output", s.Tables
	for _, operator := range s.Operators {
		kind := profile.Kind(operator)
		switch word, rest, _ := strings.Cut(kind, " "); {
		case word == "Scan" && len(tables) > 0:
			major, tables = append(major, "Scan "+line(cut(filepath.Base(tables[0]), 40))), tables[1:]
		case word == "Exchange:":
			fallback = strings.ToUpper(rest[:1]) + rest[1:]
		case kind == "Join inner":
			major = append(major, "Join")
		case word != "Read" && word != "Project" && word != "Filter":
			major = append(major, kind)
		}
	}
	return cmp.Or(cut(strings.Join(slices.Compact(major), " › "), 120), fallback)
}

// Color is the class that marks the stage in every picture.
func (s *stage) Color() string { return fmt.Sprint("c", s.Position%6) }

// IsOpen reports whether the stage's details are worth showing at first.
func (s *stage) IsOpen() bool { return s.IsDiscussed || s.TimeShare >= 0.1 }

// TaskSpread describes how long its tasks took.
func (s *stage) TaskSpread() string {
	if len(s.readers) < 2 {
		return figure.Plural(len(s.readers), "task")
	}
	return fmt.Sprintf("%s: the median took %s, the longest %s", figure.Plural(len(s.readers), "task"),
		figure.Duration(s.readers[len(s.readers)/2].Seconds), figure.Duration(s.readers[len(s.readers)-1].Seconds))
}

// Steps returns its operators.
func (s *stage) Steps() []string {
	if extra := len(s.Operators) - maxListItems; extra > 0 {
		return append(s.Operators[:maxListItems:maxListItems], "… and "+figure.Plural(extra, "more operator"))
	}
	return s.Operators
}

// A share is a labelled bar.
type share struct {
	Label, Figure string
	Share         float64
	advice        string
}

func (s share) Width() px { return px(100 * min(s.Share, 1)) }

// KeyShares returns the hot keys of the rows that it wrote.
func (s *stage) KeyShares() (shares []share) {
	for _, key := range s.HotKeys {
		shares = append(shares, share{Label: keyName(key.Value), Figure: rows(key.Rows), Share: min(figure.Ratio(key.Rows, s.ShuffleRows), 1)})
	}
	return shares
}

func keyName(value string) string { return cmp.Or(line(cut(value, 60)), "''") }

func (s *stage) KeyNames() string { return line(strings.Join(s.Keys, ", ")) }

func (s *stage) Work() []share { return workOf(s) }

// workOf returns what the stages' tasks spent their time on, most first.
func workOf(stages ...*stage) []share {
	work := []share{
		{Label: "computing"},
		{Label: "reading files", advice: "Fewer columns, or a filter that skips row groups, would shorten that."},
		{Label: "shuffling", advice: "Fewer or narrower columns would shorten that."},
		{Label: "spilling"},
		{Label: "delivering rows", advice: "That includes waiting for whatever prints or stores them."},
	}
	var total float64
	for _, s := range stages {
		t := s.Phases
		for i, seconds := range []float64{t.Compute, t.Scan, t.Partition + t.Read, t.Compress + t.Write + t.Stall, t.Output} {
			work[i].Share += seconds
			total += seconds
		}
	}
	for i, w := range work {
		work[i].Figure, work[i].Share = figure.Duration(w.Share), figure.Ratio(w.Share, total)
	}
	slices.SortStableFunc(work, func(a, b share) int { return cmp.Compare(b.Share, a.Share) })
	return slices.DeleteFunc(work, func(w share) bool { return w.Share < 0.005 })
}
