package shufsql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/internal/sched"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/profile"
	"github.com/shufsql/shufsql/sql"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// An execution is one statement, from its binding until it has let go of everything.
type execution struct {
	engine    *Engine
	session   *session
	functions map[string]*goFunc
	called    map[string]*function.Host
	ctx       context.Context
	cancel    context.CancelCauseFunc
	unwatch   func() bool // the engine's closing
	settings  settings
	budget    sched.Budget
	names     *namespace
	changes   storage.Changes

	gauges       *gauges
	profile      *Profile
	rowsAffected int64
	readsOnce    bool // its input, and so cannot start again
}

// A sink takes a query's batches, in order.
type sink = func(arrow.RecordBatch) error

// execute starts a query, or runs any other statement to its end.
func (s *session) execute(ctx context.Context, statement sql.Statement, arguments sql.Arguments) (*Result, error) {
	x, err := s.begin(ctx)
	if err != nil {
		return nil, err
	}
	var command sql.Command
	if err := guard.Run(func() (err error) { command, err = x.bind(statement, arguments); return err }); err != nil {
		return nil, x.end(err)
	}
	switch command := command.(type) {
	case *sql.Query:
		return x.stream(newResult(command.Root.Columns()), func(yield sink) error { return x.query(command, yield) }), nil
	case *sql.Explain:
		result := newResult(planColumns)
		result.isPlan = true
		return x.stream(result, func(yield sink) error { return x.explain(command, yield) }), nil
	}
	return x.finished(x.end(guard.Run(func() error { return x.perform(command) }))), nil
}

func (s *session) begin(ctx context.Context) (*execution, error) {
	e := s.engine
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.closing.Err() != nil {
		return nil, ErrClosed
	}
	e.running.Add(1)
	e.begun.Add(1)
	x := &execution{
		engine: e, session: s, functions: e.functions, called: map[string]*function.Host{}, settings: s.settings(), budget: e.budget,
		gauges: new(gauges), profile: &Profile{Stages: []*profile.Stage{}},
	}
	x.ctx, x.cancel = context.WithCancelCause(x.changes.Watch(x.gauges.show(ctx)))
	x.unwatch = context.AfterFunc(e.closing, func() { x.cancel(ErrClosed) })
	x.names = &namespace{catalog: e.newCatalog(x.ctx), seen: map[string]*seen{}}
	x.names.zone = x.settings.zone
	return x, nil
}

// end frees what the statement holds, and returns err or else its own.
func (x *execution) end(err error) error {
	defer x.engine.running.Done()
	defer x.engine.ended.Add(1)
	defer x.gauges.end(x.profile)
	x.unwatch()
	x.cancel(nil)
	for _, f := range x.called {
		f.Close()
	}
	if err != nil {
		err = cmp.Or(x.changes.Err(), err) // which is then the likely cause
	}
	return cmp.Or(err, x.names.release())
}

// bind binds a statement, and first runs the queries that find the values of its PIVOTs.
func (x *execution) bind(statement sql.Statement, arguments sql.Arguments) (command sql.Command, err error) {
	session := sql.Session{Defined: x.names.defined, Arguments: arguments, Variables: x.settings.variables, Function: x.function, Inquiries: sql.Inquiries{}, Zone: x.settings.zone}
	for err == nil {
		err = x.names.settle(func() (plan.Node, *plan.IDs, error) {
			if command, err = session.Bind(statement, x.names); err != nil || sql.QueryOf(command) == nil {
				return nil, nil, err
			}
			return sql.QueryOf(command).Root, sql.QueryOf(command).IDs, nil
		})
		inquiry, ok := command.(*sql.Inquiry)
		if !ok || err != nil {
			break
		}
		err = x.answer(inquiry)
	}
	return command, err
}

func (x *execution) answer(inquiry *sql.Inquiry) error {
	var values []string
	err := x.query(inquiry.Query, func(rec arrow.RecordBatch) error {
		for row := range int(rec.NumRows()) {
			values = append(values, rec.Column(0).ValueStr(row))
		}
		return nil
	})
	inquiry.Answer(values)
	return err
}

// perform runs a command to its end, and discards any rows.
func (x *execution) perform(command sql.Command) error {
	if err := context.Cause(x.ctx); err != nil {
		return err
	}
	switch command := command.(type) {
	case *sql.Query:
		return x.query(command, func(arrow.RecordBatch) error { return nil })
	case *sql.Set:
		return x.session.setBySQL(command.Key, command.Value)
	case *sql.Reset:
		return x.session.resetBySQL(command.Key)
	case *sql.SetVariable:
		return x.setVariable(command)
	case *sql.Create:
		return x.create(command)
	case *sql.Insert:
		return x.insert(x.names.find(command.Table.Name()).defined.rows, command.Query)
	case *sql.Copy:
		return x.copyTo(command)
	case *sql.Drop:
		return x.drop(command)
	}
	return fmt.Errorf("internal error: nothing runs a %T", command)
}

// query plans and runs a query.
func (x *execution) query(query *sql.Query, yield sink) (err error) {
	root := planner.Plan(query.Root, query.IDs)
	if x.engine.options.Cluster != nil && !x.readsOnce {
		err = x.submit(root, query, yield)
		return cmp.Or(x.changes.Err(), err)
	}
	// The workers of several queries can each take more than their share. Rather than fail, one starts again with all shares.
	const mostAttempts = 3
	for attempt, again := 1, true; again; attempt++ {
		env, config := x.prepare(widest(root))
		config.Alone = attempt > 1
		endedBefore, yielded := x.engine.ended.Load(), false
		x.profile, err = sched.Run(x.ctx, root, query.IDs, env, config, func(record arrow.RecordBatch) error {
			yielded = true
			return yield(record)
		})
		hadCompany := x.engine.begun.Load()-endedBefore > 1
		again = errors.Is(err, ErrMemoryLimit) && hadCompany && !yielded && !x.readsOnce && attempt < mostAttempts
	}
	explainHints(x.profile, query.Hints)
	return cmp.Or(x.changes.Err(), err)
}

var planColumns = []plan.Column{{Name: "plan", Type: types.Varchar}}

func (x *execution) explain(explain *sql.Explain, yield sink) error {
	if !explain.Analyze {
		query := sql.QueryOf(explain.Command)
		return yieldLines(plan.Explain(planner.Plan(query.Root, query.IDs)), yield)
	}
	if err := x.perform(explain.Command); err != nil {
		return err
	}
	return yieldLines(x.profile.Lines(), yield)
}

func yieldLines(lines []string, yield sink) error {
	b := vector.NewBatch(1)
	b.Rows = len(lines)
	b.Columns[0].SetStrings(lines)
	rec, err := b.ToRecord(exec.Schema(planColumns), arrowmemory.DefaultAllocator)
	if err != nil {
		return err
	}
	return yield(rec)
}

// widest returns the most columns that any node of a plan has.
func widest(root plan.Node) (columns int) {
	plan.Walk(root, func(n plan.Node) { columns = max(columns, len(n.Columns())) })
	return columns
}

// prepare wires a query to the engine's memory, disks and settings.
func (x *execution) prepare(columns int) (*exec.Env, sched.Config) {
	e, s := x.engine, x.settings
	b, adaptive := x.budget, x.adaptive()
	env := &exec.Env{
		Seed: s.seed, BatchRows: cmp.Or(s.batchRows, vector.RowsFor(columns)), TaskBytes: b.TaskBytes, BufferBytes: b.BufferBytes,
		Compression: s.compression, ForceSpill: s.forceSpill, Prune: !s.noPruning, AlwaysCombine: slices.Contains(adaptive.Disabled, aqe.CombineRule),
		Pool: e.pool, Memory: e.pool.NewAccount(), Disk: x.newDisk(), Tables: x.names.tables, RowsRead: &x.gauges.rowsRead,
	}
	return env, sched.Config{
		Adaptive: adaptive, Admission: e.admission, Meter: &x.gauges.stages, Threads: b.Threads, ResultBytes: b.ResultBytes, RoundTrip: s.roundTrip,
	}
}

func (x *execution) newDisk() *exchange.Disk {
	return x.gauges.follow(x.engine.newDisk(x.settings.maxSpillBytes))
}

func (x *execution) adaptive() aqe.Settings {
	s, b := x.settings, x.budget
	return aqe.Settings{
		Disabled: s.disabled(), Parallelism: cmp.Or(s.parallelism, b.Threads), MemoryBytes: b.PoolBytes, TaskBytes: b.TaskBytes,
		Partitions: s.partitions, ForceSplit: s.forceSplit,
	}
}
