package exec

import (
	"slices"
	"time"

	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
)

// scanTests are a scan's filters. Those that drop a row most cheaply move to the front as it runs.
type scanTests struct {
	order   []*scanTest
	batches int
}

type scanTest struct {
	columns []int
	test    eval.Selector
	// optional marks a join's key filter, and guarded a condition that may fail on rows which an earlier one drops.
	optional, guarded bool
	steady            bool // never rests, since timing decides which rows it is tried on

	// Recent work, and the rows to let by before the next trial.
	tested, dropped, resting int
	spent                    time.Duration
}

func (p *Pipeline) newScanTests(n *plan.Scan) (tests scanTests) {
	for _, step := range p.compiler(n.Read).Steps(n.Filters) {
		guarded := slices.ContainsFunc(n.Filters, func(e *plan.Expr) bool {
			return e.Any(function.MayFail) && !slices.Contains(plan.Positions(step.Inputs, plan.Inputs(e)), -1)
		})
		tests.order = append(tests.order, &scanTest{columns: plan.Positions(n.Read, step.Inputs), test: step.Select, guarded: guarded})
	}
	for _, f := range slices.Backward(n.KeyFilters) {
		keys := plan.Positions(n.Read, f.Keys)
		tests.order = append(tests.order, &scanTest{columns: keys, test: p.newKeyTest(p.env.Shuffle(f.ID).filter, keys), optional: true, steady: p.env.Repeatable})
	}
	return tests
}

// next returns the tests for a batch.
func (s *scanTests) next() []*scanTest {
	const batchesPerTrial = 16
	if s.batches++; s.batches%batchesPerTrial != 0 {
		return s.order
	}
	for i := len(s.order) - 1; i > 0; i-- {
		// The margin keeps noise from swapping two tests back and forth.
		if before, test := s.order[i-1], s.order[i]; (before.optional || !test.guarded) && test.dropsPerSecond() > 1.5*before.dropsPerSecond() {
			s.order[i-1], s.order[i] = test, before
		}
	}
	for _, test := range s.order {
		test.endTrial()
	}
	return s.order
}

func (t *scanTest) dropsPerSecond() float64 { return float64(t.dropped) / (t.spent + 1).Seconds() }

func (t *scanTest) record(tested, passed int, spent time.Duration) {
	t.tested, t.dropped, t.spent = t.tested+tested, t.dropped+tested-passed, t.spent+spent
}

// endTrial rests a key filter for a while if it drops under a third of its rows.
func (t *scanTest) endTrial() {
	const leastTrialRows, restRows = 4 << 10, 512 << 10
	if t.tested < leastTrialRows {
		return
	}
	if t.optional && !t.steady && 3*t.dropped < t.tested {
		t.resting, t.tested, t.dropped, t.spent = restRows, 0, 0, 0
	}
	t.tested, t.dropped, t.spent = t.tested/2, t.dropped/2, t.spent/2
}

func (t *scanTest) rests(rows int) bool {
	t.resting = max(t.resting-rows, 0)
	return t.resting > 0
}
