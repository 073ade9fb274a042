package profile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"
)

// Lines returns the profile as EXPLAIN ANALYZE prints it.
func (p *Profile) Lines() []string {
	lines := []string{fmt.Sprintf("Query: %s, peak memory %s, spilled %s", millis(p.Seconds), size(p.PeakMemoryBytes), size(p.SpillBytes))}
	for _, s := range p.Stages {
		lines = append(lines, fmt.Sprintf("Stage %d", s.ID))
		for _, line := range s.lines() {
			lines = append(lines, "  "+line)
		}
	}
	return lines
}

func (s *Stage) lines() []string {
	lines := slices.Clone(s.Operators)
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	if tasks := slices.DeleteFunc(slices.Clone(s.Tasks), func(t Task) bool { return t.Flush }); len(tasks) > 0 {
		add("tasks: %d; least, median and most: %s, and %s rows in", len(tasks),
			spread(tasks, func(t Task) float64 { return t.Seconds }, millis),
			spread(tasks, func(t Task) int64 { return t.RowsIn }, humanize.Comma))
	}
	t := s.Phases
	add("time: scan %s, partition %s, compress %s, write %s, stall %s, read %s, compute %s, output %s",
		millis(t.Scan), millis(t.Partition), millis(t.Compress), millis(t.Write), millis(t.Stall), millis(t.Read), millis(t.Compute), millis(t.Output))
	if s.ShuffleRows > 0 {
		add("shuffled: %s rows, %s; spilled: %s rows, %s", humanize.Comma(s.ShuffleRows), size(s.ShuffleBytes), humanize.Comma(s.SpillRows), size(s.SpillBytes))
	}
	for _, key := range s.HotKeys {
		add("hot key: %s, about %s rows", cmp.Or(key.Value, "''"), humanize.Comma(key.Rows))
	}
	for _, d := range s.Decisions {
		verdict := "no"
		if d.Applied {
			verdict = "yes"
		}
		add("%s: %s: %s", d.Rule, verdict, d.Why)
	}
	return lines
}

func spread[T cmp.Ordered](tasks []Task, measure func(Task) T, format func(T) string) string {
	values := make([]T, len(tasks))
	for i, task := range tasks {
		values[i] = measure(task)
	}
	slices.Sort(values)
	return format(values[0]) + " / " + format(values[len(values)/2]) + " / " + format(values[len(values)-1])
}

func millis(seconds float64) string { return fmt.Sprintf("%.1f ms", 1000*seconds) }

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
