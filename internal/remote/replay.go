package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"
	"reflect"
	"slices"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/sched"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
)

// A replay is the local scheduler, run as a coroutine that pauses at each step and resumes with that step's commits.
// The scheduler depends on nothing else, so a replay in any process passes through the same steps.
type replay struct {
	q        *query
	capacity Capacity
	resume   func() (*stepRecord, bool)
	stop     func()

	ctx     context.Context // of the call under way
	last    int             // the step that it resumed with last
	pending *stepRecord     // the step after that
	err     error
	profile *profile.Profile // once it has ended or been stopped

	yield   func(*stepRecord) bool
	env     *exec.Env
	written map[int][]int // the steps that hold each exchange's rows
	stages  int
	outcome outcome
	account account
}

var (
	errPassed  = errors.New("the replay has passed that step")
	errStopped = errors.New("the replay was stopped")
)

func (q *query) newReplay(capacity Capacity, pool *memory.Pool) *replay {
	r := &replay{q: q, capacity: capacity, written: map[int][]int{}}
	r.resume, r.stop = iter.Pull(func(yield func(*stepRecord) bool) {
		r.yield = yield
		if r.err = r.schedule(pool); r.err == nil {
			yield(&stepRecord{After: r.last, Capacity: capacity, Stage: r.stages, Outcome: &r.outcome})
		}
	})
	return r
}

// reach returns the step after one. After an error the replay can only be stopped.
func (r *replay) reach(ctx context.Context, after int) (*stepRecord, error) {
	var way []int
	for number := after; number != r.last; {
		if number < r.last {
			return nil, errPassed
		}
		step, err := r.q.step(ctx, number)
		if err != nil {
			return nil, err
		}
		way, number = append(way, number), step.After
	}
	if r.ctx = ctx; r.pending == nil {
		r.pending, _ = r.resume()
	}
	for _, number := range slices.Backward(way) {
		if r.pending != nil {
			r.last = number
			r.pending, _ = r.resume()
		}
	}
	if r.pending == nil {
		return nil, cmp.Or(r.err, errors.New("internal error: a step follows the last"))
	}
	return r.pending, nil
}

func (r *replay) schedule(pool *memory.Pool) (err error) {
	job := r.q.job
	root, ids, err := plan.Decode(job.Plan)
	if err != nil {
		return err
	}
	// It reads only samples and the names of hot keys.
	const windowBytes = 1 << 20
	r.env = r.q.newEnv(r.ctx, r.capacity, pool, nil)
	r.env.WindowBytes, r.env.Tables = windowBytes, job.emptyTables()
	r.env.Fetch = func(name string, offset int64, data []byte, intact func() bool) error {
		return r.q.fetcher(r.ctx)(name, offset, data, intact)
	}
	for id, table := range job.Tables {
		r.env.Tables[id] = &arrowio.Table{Source: &uploaded{parts: table.Parts}}
	}
	config := sched.Config{Adaptive: job.Adaptive, Admission: sched.NewAdmission(pool, 1), Threads: tasksPerSlot * r.slots()}
	config.Adaptive.Parallelism, config.Adaptive.MemoryBytes, config.Adaptive.TaskBytes = r.slots(), r.capacity.PoolBytes, r.env.TaskBytes
	r.profile, err = sched.Plan(context.Background(), root, ids, r.env, config, r)
	if r.account.complete(r.profile, r.slots(), job.Submitted); err != nil {
		return err
	}
	r.outcome.Profile, err = json.Marshal(r.profile)
	return err
}

func (r *replay) slots() int { return cmp.Or(r.q.job.Adaptive.Parallelism, r.capacity.Slots) }

// Run implements sched.Remote.
func (r *replay) Run(stage sched.RemoteStage) (counters exec.Counters, _ error) {
	r.stages++
	x, writes := stage.Fragment.(*plan.Exchange)
	if !writes {
		build := stage.Fragment.(*plan.Build)
		r.account.expect(shared{build.Input.ID, build.Filter}, stage.Record)
		return counters, nil
	}
	step := stepRecord{Capacity: r.capacity, Stage: r.stages, Fragment: x, Inputs: map[int]inputRecord{}, WantedRows: stage.WantedRows}
	for id := range plan.Uses(plan.Streamed(x)) {
		step.Inputs[id] = r.describe(r.env.Shuffle(id))
	}
	delete(r.written, x.ID) // a recursion uses ids again
	for number, wave := range stage.Waves {
		step.Wave, step.HasLater = number, len(slices.Concat(stage.Waves[number+1:]...)) > 0
		// Under a limit, each step is wider than the last, until there are rows enough.
		for tasks, width := r.bundle(x, wave), 1; len(tasks) > 0; {
			if step.After, step.Earlier, step.Tasks = r.last, slices.Clone(r.written[x.ID]), tasks; stage.WantedRows > 0 {
				step.Tasks = tasks[:min(width, len(tasks))]
			}
			commits, err := r.runStep(step)
			if err != nil {
				return counters, err
			}
			var rows int64
			for _, c := range commits {
				rows += r.account.add(c.Efforts, stage.Record, &counters)
			}
			if stage.WantedRows > 0 {
				if step.WantedRows -= rows; step.WantedRows <= 0 {
					return counters, nil
				}
			}
			last := commits[len(commits)-1]
			if tasks, width = tasks[last.End:], 4*len(step.Tasks); last.Cut {
				// The task that failed is needed after all. Alone, it either stops in time or says what is wrong.
				width = 1
			}
		}
	}
	return counters, nil
}

// runStep waits for a step, and adds its rows to the exchange that it writes.
func (r *replay) runStep(step stepRecord) ([]*commit, error) {
	if !r.yield(&step) {
		return nil, errStopped
	}
	ran, err := r.q.step(r.ctx, r.last)
	if err != nil {
		return nil, err
	}
	if !ran.plansAs(&step) {
		return nil, public("two workers planned step %d differently: %w", r.last, ErrVersion)
	}
	out, err := r.q.output(r.ctx, r.last)
	if err != nil {
		return nil, err
	}
	s := r.env.Shuffle(step.Fragment.ID)
	for _, c := range out.commits {
		s.Absorb(c.Summary)
	}
	s.Attach(slices.Concat(out.segments...)...)
	r.written[s.Node.ID] = append(r.written[s.Node.ID], r.last)
	return out.commits, nil
}

// plansAs reports whether two steps cut the same stage in the same way.
func (s *stepRecord) plansAs(other *stepRecord) bool {
	return s.Stage == other.Stage && s.Capacity == other.Capacity && reflect.DeepEqual(s.Tasks, other.Tasks) &&
		s.Fragment.ID == other.Fragment.ID && s.Fragment.Partitions == other.Fragment.Partitions
}

func (r *replay) describe(s *exec.Shuffle) inputRecord {
	return inputRecord{s.Sealed(), slices.Clone(r.written[s.Node.ID])}
}

// Append implements sched.Remote.
func (r *replay) Append(all, more *exec.Shuffle) {
	all.Absorb(more.Summary())
	all.Attach(more.Attached()...)
	r.written[all.Node.ID] = append(r.written[all.Node.ID], r.written[more.Node.ID]...)
}

// Deliver implements sched.Remote.
func (r *replay) Deliver(result *exec.Shuffle, firstRow, endRow int64) {
	r.outcome = outcome{Rows: r.describe(result), FirstRow: firstRow, EndRow: endRow}
}
