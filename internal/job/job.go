// Package job is what an engine and a cluster say to each other. It is apart from both, so that the engine
// links no client of an object store.
package job

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
	"github.com/shufsql/shufsql/sql"
)

// A Job is a query that has been planned.
type Job struct {
	Root  plan.Node
	IDs   *plan.IDs
	Hints []sql.Hint
	// Adaptive has no Parallelism unless the user set one. Its sizes are the cluster's to choose.
	Adaptive      aqe.Settings
	MaxSpillBytes int64
}

// Progress is how far a job has come.
type Progress struct {
	Stage, TasksDone, Tasks int
	RowsRead, SpilledBytes  int64
}

// A Cluster runs jobs. The caller closes each env.
type Cluster interface {
	// Submit saves a job, whose tables and settings are those of env, and returns its id. Await must follow.
	Submit(ctx context.Context, j Job, env *exec.Env) (id string, err error)
	// Describe returns the columns of a job's result, and its hints.
	Describe(ctx context.Context, id string) ([]plan.Column, []sql.Hint, error)
	// Await runs a job, or waits for it, yields its rows in order, and then lets go of it.
	// It returns a profile even if it fails.
	Await(ctx context.Context, id string, env *exec.Env, report func(Progress), yield func(arrow.RecordBatch) error) (*profile.Profile, error)
}
