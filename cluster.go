package shufsql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/shufsql/shufsql/internal/job"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/sql"
)

// A Cluster runs queries on other machines. Only package cluster implements it.
type Cluster = job.Cluster

// Attach returns the result of a query that was started on the engine's cluster, by any process, and not yet read.
func (e *Engine) Attach(ctx context.Context, id string) (*Result, error) {
	if e.options.Cluster == nil {
		return nil, errors.New("attaching to a query needs the option Cluster")
	}
	x, err := e.begin(ctx)
	if err != nil {
		return nil, err
	}
	columns, hints, err := e.options.Cluster.Describe(x.ctx, id)
	if err != nil {
		return nil, x.end(err)
	}
	return x.stream(newResult(columns), func(yield sink) error { return x.await(id, len(columns), hints, yield) }), nil
}

// submit runs a query on the cluster.
func (x *execution) submit(root plan.Node, query *sql.Query, yield sink) error {
	if len(x.called) > 0 {
		return fmt.Errorf("calling the Go function %s on a cluster is %w, since the workers do not have it; use an engine without the option Cluster",
			slices.Min(slices.Collect(maps.Keys(x.called))), ErrUnsupported)
	}
	env, config := x.prepare(widest(root))
	config.Adaptive.Parallelism = x.settings.parallelism
	id, err := x.engine.options.Cluster.Submit(x.ctx,
		job.Job{Root: root, IDs: query.IDs, Hints: query.Hints, Adaptive: config.Adaptive, MaxSpillBytes: x.settings.maxSpillBytes}, env)
	closeErr := env.Close()
	if err == nil {
		err = x.await(id, len(root.Columns()), query.Hints, yield)
	}
	return cmp.Or(err, closeErr)
}

func (x *execution) await(id string, columns int, hints []sql.Hint, yield sink) (err error) {
	env, _ := x.prepare(columns)
	x.profile, err = x.engine.options.Cluster.Await(x.ctx, id, env, x.gauges.report, yield)
	explainHints(x.profile, hints)
	return errors.Join(err, env.Close())
}

// report shows the progress of stages that run elsewhere.
func (g *gauges) report(p job.Progress) {
	g.stages.Set(p.Stage, p.TasksDone, p.Tasks)
	g.rowsRead.Store(p.RowsRead)
	g.mu.Lock()
	defer g.mu.Unlock()
	g.settledBytes = p.SpilledBytes
}
