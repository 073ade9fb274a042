package aqe_test

import (
	"cmp"
	"math"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/dustin/go-humanize"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
)

// arguments are those of one case. Reading one uses it up. Numbers take suffixes, as in 10k and 1MiB.
type arguments struct {
	t      *testing.T
	d      *datadriven.TestData
	unused map[string][]string
}

func newArguments(t *testing.T, d *datadriven.TestData) *arguments {
	a := &arguments{t, d, map[string][]string{}}
	for _, arg := range d.CmdArgs {
		a.unused[arg.Key] = arg.Vals
	}
	return a
}

func (a *arguments) rejectUnused() {
	if len(a.unused) > 0 {
		a.d.Fatalf(a.t, "unknown arguments: %v", a.unused)
	}
}

func (a *arguments) take(key string) []string {
	defer delete(a.unused, key)
	return a.unused[key]
}

func (a *arguments) flag(key string) bool {
	a.take(key)
	return a.d.HasArg(key)
}

func (a *arguments) numbers(key string) (numbers []int64) {
	for _, text := range a.take(key) {
		n, err := humanize.ParseBytes(text)
		if err != nil {
			a.d.Fatalf(a.t, "%s: %v", key, err)
		}
		numbers = append(numbers, int64(n))
	}
	return numbers
}

func (a *arguments) number(key string, otherwise int64) int64 {
	return append(a.numbers(key), otherwise)[0]
}

func choice[T any](a *arguments, key string, choices map[string]T) (chosen T) {
	for _, name := range a.take(key) {
		var known bool
		if chosen, known = choices[name]; !known {
			a.d.Fatalf(a.t, "%s cannot be %s", key, name)
		}
	}
	return chosen
}

func (a *arguments) settings() aqe.Settings {
	s := aqe.Settings{
		Parallelism: int(a.number("slots", 1)), MemoryBytes: a.number("memory", 1<<30), TaskBytes: a.number("task-memory", 128<<20),
		Partitions: int(a.number("fixed-partitions", 0)), ForceSplit: a.flag("force-split"),
	}
	for _, rule := range a.take("off") {
		s.Disabled = append(s.Disabled, aqe.Rule(rule))
	}
	return s
}

func (a *arguments) hint() plan.JoinHint {
	return choice(a, "hint", map[string]plan.JoinHint{"broadcast": plan.BroadcastHint, "shuffle": plan.ShuffleHint})
}

func (a *arguments) join() *plan.Join {
	kinds := map[string]plan.JoinKind{}
	for kind := plan.InnerJoin; kind <= plan.AntiJoin; kind++ {
		kinds[kind.String()] = kind
	}
	j := &plan.Join{
		ID: 1, Kind: choice(a, "kind", kinds), Hint: a.hint(), NullAware: a.flag("not-in"),
		Keys: []plan.JoinKey{{Left: plan.Column{ID: 1}, Right: plan.Column{ID: 2}}},
	}
	if a.flag("residual") {
		j.Conditions = []*plan.Expr{plan.Test(plan.IsNull, j.Keys[0].Left.Ref())}
	}
	return j
}

// estimate is what the planner expects of an exchange that has not run.
func (a *arguments) estimate() *plan.Exchange {
	rows := float64(a.number("expected", 0))
	return &plan.Exchange{Rows: rows, MaxRows: rows, RowBytes: float64(a.number("expected-width", 8))}
}

// side reads NAME, the rows of each partition; NAME-width, the bytes of a row; NAME-hot, the rows of one key in
// the first partition; NAME-keys, the distinct keys; and NAME-nulls or NAME-dropped, the rows with NULL keys.
func (a *arguments) side(name string) aqe.Measured {
	rows, width := a.numbers(name), a.number(name+"-width", 8)
	m := aqe.Measured{Keyed: len(rows), Spell: func(uint64) string { return "0" }}
	apart := a.numbers(name + "-nulls")
	m.NullKeyRows = a.number(name+"-dropped", append(apart, 0)[0])
	for _, n := range append(rows, apart...) {
		size := exchange.Size{Rows: n, Bytes: n * width}
		m.Partitions, m.Size = append(m.Partitions, size), m.Plus(size)
	}
	hot := a.number(name+"-hot", 0)
	if hot > 0 {
		m.HotKeys = []exchange.HotKey{{Hash: 0, Rows: hot}}
	}
	m.DistinctKeys = cmp.Or(a.number(name+"-keys", 0), m.Rows-hot+int64(len(m.HotKeys)))
	m.Boundaries = func(partition, n int) (rows []int64) {
		for i := range n + 1 {
			rows = append(rows, int64(math.Round(float64(m.Partitions[partition].Rows)*float64(i)/float64(n))))
		}
		return rows
	}
	return m
}
