package remote

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/internal/job"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
	"github.com/shufsql/shufsql/sql"
)

// A Client is the value for shufsql.Options.Cluster.
type Client struct {
	Store  *Store
	Driver Driver
}

// Submit implements job.Cluster.
func (c *Client) Submit(ctx context.Context, j job.Job, env *exec.Env) (string, error) {
	now := time.Now()
	q := &query{folder: folder{c.Store, newQueryID(now)}, job: &jobRecord{
		Release: release(), Submitted: now, Columns: j.Root.Columns(), Hints: j.Hints, Tables: map[int]tableRecord{},
		Config: env.Config, Adaptive: j.Adaptive, MaxSpillBytes: j.MaxSpillBytes,
	}}
	err := guard.Run(func() error {
		replacements, err := q.recordTables(ctx, j.Root, env)
		if err == nil {
			q.job.Plan, err = plan.Encode(j.Root, j.IDs, replacements)
		}
		if err != nil {
			return err
		}
		return q.save(ctx, jobName, q.job)
	})
	if err != nil {
		_ = c.Store.Remove(context.WithoutCancel(ctx), q.id) // what it leaves, a sweep removes
	}
	return q.id, err
}

// recordTables says how workers find each table that a plan scans. It returns new scans for the tables that it had to upload.
func (q *query) recordTables(ctx context.Context, root plan.Node, env *exec.Env) (replacements map[*plan.Scan]*plan.Scan, err error) {
	replacements = map[*plan.Scan]*plan.Scan{}
	plan.Walk(root, func(n plan.Node) {
		scan, ok := n.(*plan.Scan)
		if !ok || err != nil || replacements[scan] != nil || q.job.Tables[scan.Table.ID].Files != nil {
			return
		}
		table := env.Tables[scan.Table.ID]
		record := tableRecord{Parts: table.Parts()}
		if record.Files, err = table.Recipe(); record.Files != nil || err != nil {
			q.job.Tables[table.ID] = record
			return
		}
		replacement, renamed := *scan, *scan.Table
		replacement.Table, renamed.ID = &renamed, len(env.Tables)+len(replacements)
		replacements[scan] = &replacement
		q.job.Tables[renamed.ID], err = q.upload(ctx, env, *scan, renamed.ID)
	})
	return replacements, err
}

// Describe implements job.Cluster.
func (c *Client) Describe(ctx context.Context, id string) ([]plan.Column, []sql.Hint, error) {
	q, err := openQuery(ctx, c.Store, id)
	if err != nil {
		return nil, nil, err
	}
	return q.job.Columns, q.job.Hints, nil
}

// Await implements job.Cluster.
func (c *Client) Await(ctx context.Context, id string, env *exec.Env, report func(job.Progress), yield func(arrow.RecordBatch) error) (*profile.Profile, error) {
	a := &awaited{driver: c.Driver, env: env, profile: &profile.Profile{Stages: []*profile.Stage{}}}
	err := guard.Run(func() (err error) {
		if a.query, err = openQuery(ctx, c.Store, id); err != nil {
			return err
		}
		last, err := c.Driver.Drive(ctx, id, report)
		if err != nil {
			return a.explain(ctx, err)
		}
		return a.deliver(ctx, last, yield)
	})
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
		a.profile.Error = err.Error()
	}
	return a.profile, cmp.Or(err, c.Driver.Release(context.WithoutCancel(ctx), id, err))
}

// An awaited is a query whose client waits for its rows.
type awaited struct {
	*query
	driver  Driver
	env     *exec.Env
	profile *profile.Profile
}

// explain returns the reason that a worker left for a Driver's error, or else that error. It profiles the stages before.
func (a *awaited) explain(ctx context.Context, told error) error {
	reason, err := load[failure](ctx, a.folder, failureName)
	if err != nil {
		return told
	}
	if step, err := a.step(ctx, reason.Step); err == nil {
		r := a.newReplay(step.Capacity, a.env.Pool)
		_, _ = r.reach(ctx, step.After) // as far as it gets
		r.stop()
		a.profile = cmp.Or(r.profile, a.profile)
	}
	return reason
}

func (a *awaited) deliver(ctx context.Context, last int, yield func(arrow.RecordBatch) error) error {
	step, err := a.step(ctx, last)
	if err != nil {
		return err
	}
	outcome := step.Outcome
	if outcome == nil {
		return damaged(stepName(last))
	}
	if err := json.Unmarshal(outcome.Profile, a.profile); err != nil || outcome.FirstRow == outcome.EndRow {
		return err
	}
	a.env.Fetch, a.env.WindowBytes = a.fetcher(ctx), a.env.BufferBytes
	rows, err := a.openInput(ctx, a.env, outcome.Rows)
	if err != nil {
		return err
	}
	reader := rows.NewReader(exchange.Range{End: 1, FirstRow: outcome.FirstRow, EndRow: outcome.EndRow})
	defer reader.Close()
	schema, restores := exec.Schema(a.job.Columns), map[LostError]int{}
	for {
		const mostRestores = 3
		b, err := reader.ReadBatch(nil)
		if lost, ok := errors.AsType[*LostError](err); ok && restores[*lost] < mostRestores {
			restores[*lost]++
			err = a.driver.Restore(ctx, a.id, *lost)
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			var rec arrow.RecordBatch
			if rec, err = b.ToRecord(schema, arrowmemory.DefaultAllocator); err == nil {
				err = yield(rec)
			}
		}
		if err != nil {
			return err
		}
	}
}
