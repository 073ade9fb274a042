package shufsql

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/internal/sched"
	"github.com/shufsql/shufsql/planner"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/sql"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// Query starts one query, which SET statements may precede. The result must be closed or read to its end.
func (e *Engine) Query(ctx context.Context, text string) (*Result, error) {
	statements, err := sql.Parse(ctx, text)
	if err != nil {
		return nil, err
	}
	for i, statement := range statements {
		result, err := e.execute(ctx, statement)
		if result != nil && i < len(statements)-1 {
			return nil, errors.Join(errors.New("the query must be the last statement; Run takes a script"), result.Close())
		}
		if result != nil || err != nil {
			return result, err
		}
	}
	return nil, errors.New("the SQL holds no query")
}

// Run executes a script, and yields the result of each query in it. A result is closed when the loop's body ends.
// The script stops at the first error, including one that a result's Err reports.
func (e *Engine) Run(ctx context.Context, text string) iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		statements, err := sql.Parse(ctx, text)
		for i := 0; i < len(statements) && err == nil; i++ {
			var result *Result
			if result, err = e.execute(ctx, statements[i]); result != nil && !yieldOnce(result, yield) {
				return
			}
		}
		if err != nil {
			yield(nil, err)
		}
	}
}

func yieldOnce(result *Result, yield func(*Result, error) bool) (more bool) {
	defer result.Release()
	if !yield(result, nil) {
		return false
	}
	if err := cmp.Or(result.Err(), result.Close()); err != nil {
		yield(nil, err)
		return false
	}
	return true
}

// execute returns nil for a statement that has no result.
func (e *Engine) execute(ctx context.Context, statement sql.Statement) (*Result, error) {
	e.mu.Lock()
	tables := &catalog{registered: maps.Clone(e.tables), allowAnyPath: e.options.AllowAnyPath, opened: map[string]*arrowio.Table{}}
	settings := e.settings
	e.mu.Unlock()

	command, err := statement.Bind(tables)
	if err != nil {
		return nil, err
	}
	query, isQuery := command.(*sql.Query)
	if !isQuery {
		set := command.(*sql.Set)
		return nil, e.Set(set.Key, set.Value)
	}
	root := planner.Plan(query.Root, query.IDs)
	run := func(ctx context.Context, yield func(arrow.RecordBatch) error) (*Profile, error) {
		env, config := e.prepare(settings, tables.tables, widest(root))
		profile, err := sched.Run(ctx, root, query.IDs, env, config, yield)
		explainHints(profile, query.Hints)
		return profile, err
	}
	if !query.Explain {
		return e.start(ctx, &Result{schema: exec.Schema(root.Columns())}, run)
	}
	return e.start(ctx, &Result{schema: planSchema, isPlan: true}, func(ctx context.Context, yield func(arrow.RecordBatch) error) (*Profile, error) {
		if !query.Analyze {
			return &Profile{}, yieldLines(plan.Explain(root), yield)
		}
		profile, err := run(ctx, func(arrow.RecordBatch) error { return nil })
		if err != nil {
			return profile, err
		}
		return profile, yieldLines(profile.Lines(), yield)
	})
}

var planSchema = exec.Schema([]plan.Column{{Name: "plan", Type: types.Varchar}})

func yieldLines(lines []string, yield func(arrow.RecordBatch) error) error {
	b := vector.NewBatch(1)
	b.Rows = len(lines)
	b.Columns[0].SetStrings(lines)
	rec, err := b.ToRecord(planSchema, arrowmemory.DefaultAllocator)
	if err != nil {
		return err
	}
	return yield(rec)
}

// widest returns the most columns that any node of a plan has.
func widest(n plan.Node) int {
	columns := len(n.Columns())
	for _, input := range n.Inputs() {
		columns = max(columns, widest(input))
	}
	return columns
}

// prepare wires a query to the engine's memory, disks and settings.
func (e *Engine) prepare(s settings, tables []*arrowio.Table, columns int) (*exec.Env, sched.Config) {
	b, disabled := e.budget, s.disabled()
	env := &exec.Env{
		Config: exec.Config{
			Seed: s.seed, BatchRows: cmp.Or(s.batchRows, vector.RowsFor(columns)), TaskBytes: b.taskBytes, BufferBytes: b.bufferBytes,
			Compression: s.compression, ForceSpill: s.forceSpill, Prune: !s.noPruning, AlwaysCombine: slices.Contains(disabled, aqe.CombineRule),
		},
		Pool: e.pool, Memory: e.pool.NewAccount(), Disk: exchange.NewDisk(e.options.SpillDirs, s.maxSpillBytes), Tables: tables,
	}
	return env, sched.Config{
		Adaptive: aqe.Settings{
			Disabled: disabled, Parallelism: cmp.Or(s.parallelism, b.threads), MemoryBytes: b.poolBytes, TaskBytes: b.taskBytes,
			Partitions: s.partitions, ForceSplit: s.forceSplit,
		},
		Admission: e.admission, Threads: b.threads, ResultBytes: b.resultBytes, RoundTrip: s.roundTrip,
	}
}
