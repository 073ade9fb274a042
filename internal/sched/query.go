// Package sched runs a physical plan: it cuts stages as measurements arrive, asks aqe how, and
// runs their tasks on goroutines.
package sched

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
)

// Config is how a query runs.
type Config struct {
	Adaptive  aqe.Settings
	Admission *Admission
	Meter     *Meter
	Threads   int
	// ResultBytes bounds the results of all queries that wait, on the Go heap, for their turn to be read.
	ResultBytes int64
	// Alone gives each stage one worker, which keeps other queries' workers waiting while it runs.
	Alone bool
	// RoundTrip makes every task go through bytes, as it would to reach another machine.
	RoundTrip bool
}

type query struct {
	Config
	ids     *plan.IDs
	env     *exec.Env
	profile *profile.Profile
	history *history
	remote  Remote       // nil if the tasks run here
	served  atomic.Int64 // the nanoseconds for which its workers have had seats

	sharedBytes map[int]int64          // of each live shared table or filter, by its exchange
	writers     map[int]*profile.Stage // by exchange
	kept        map[int]keptRows       // by the ID of their Shared
	recursions  map[int]*recursion
	lastID      int
}

// Run gives each batch of the plan's result to yield, in order, and closes env.
// It returns a profile even if it fails.
func Run(ctx context.Context, root plan.Node, ids *plan.IDs, env *exec.Env, config Config, yield func(arrow.RecordBatch) error) (*profile.Profile, error) {
	q := newQuery(root, ids, env, config)
	return q.finish(func() error { return q.stream(ctx, root, exec.Schema(root.Columns()), yield) })
}

func newQuery(root plan.Node, ids *plan.IDs, env *exec.Env, config Config) *query {
	return &query{
		Config: config, ids: ids, env: env, profile: &profile.Profile{Stages: []*profile.Stage{}},
		sharedBytes: map[int]int64{}, writers: map[int]*profile.Stage{}, lastID: highestID(root),
		kept: map[int]keptRows{}, recursions: map[int]*recursion{}, history: startHistory(env),
	}
}

// finish runs the stages, frees what they hold, and completes the profile.
func (q *query) finish(run func() error) (*profile.Profile, error) {
	err := guard.Run(run)
	for id := range q.sharedBytes {
		defer q.unshare(id)
	}
	q.recordCosts()
	if err = errors.Join(err, q.env.Close()); err != nil {
		q.profile.Error = err.Error()
	}
	q.profile.Seconds = q.history.seconds()
	return q.profile, err
}

func highestID(n plan.Node) (id int) {
	plan.Walk(n, func(n plan.Node) {
		if x, ok := n.(*plan.Exchange); ok {
			id = max(id, x.ID)
		}
	})
	return id
}

// newID names a stage that the planner did not foresee.
func (q *query) newID() int {
	q.lastID++
	return q.lastID
}
