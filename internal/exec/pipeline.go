package exec

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// A Consumer takes batches, which are never empty. It may neither change one nor use it after returning.
type Consumer func(*vector.Batch) error

// Counters is what a pipeline has done so far.
type Counters struct {
	RowsIn, BytesIn, RowsOut int64
	Scan, Read               time.Duration

	CombinerIn, CombinerOut, CombinerPassed int64 // rows
	FilterTested, FilterDropped             int64 // rows, by key filters
}

// Add adds other to c.
func (c *Counters) Add(other Counters) {
	c.RowsIn, c.BytesIn, c.RowsOut = c.RowsIn+other.RowsIn, c.BytesIn+other.BytesIn, c.RowsOut+other.RowsOut
	c.Scan, c.Read = c.Scan+other.Scan, c.Read+other.Read
	c.CombinerIn, c.CombinerOut, c.CombinerPassed = c.CombinerIn+other.CombinerIn, c.CombinerOut+other.CombinerOut, c.CombinerPassed+other.CombinerPassed
	c.FilterTested, c.FilterDropped = c.FilterTested+other.FilterTested, c.FilterDropped+other.FilterDropped
}

// take moves the counts of other to c.
func (c *Counters) take(other *Counters) {
	c.Add(*other)
	*other = Counters{}
}

// A Pipeline is a fragment's operators with their state. It runs any number of that fragment's
// tasks, on one goroutine at a time, and holds partial results until Flush.
type Pipeline struct {
	Counters
	ctx context.Context
	env *Env
	mem *memory.Account

	slice     plan.Slice // the one that is running
	source    func(plan.Slice) error
	leftovers map[int]entrance // by join

	// Operators add hooks from the root down, and they run from the source up.
	sliceEnds, flushes, closers []func() error
}

// An entrance is where a slice's rows come into a pipeline. The operators below it take no part in that slice.
type entrance struct {
	run        func(plan.Slice) error
	hooksAbove int // of sliceEnds
}

// NewPipeline compiles a fragment. Unless its root is an Exchange or a Build, rows go to output.
func NewPipeline(ctx context.Context, env *Env, fragment plan.Node, output Consumer) *Pipeline {
	p := newEmptyPipeline(ctx, env)
	switch root := fragment.(type) {
	case *plan.Build:
		p.source = p.newBuilder(root)
		return p
	case *plan.Exchange:
		fragment, output = root.Input, p.newExchangeSink(env.Shuffle(root.ID))
		if root.Ranged {
			output = p.measuring(env.Shuffle(root.ID), output)
		}
	}
	p.compile(fragment, func(b *vector.Batch) error {
		p.RowsOut += int64(b.Rows)
		return output(b)
	})
	return p
}

func newEmptyPipeline(ctx context.Context, env *Env) *Pipeline {
	return &Pipeline{ctx: ctx, env: env, mem: env.Memory.Child(), leftovers: map[int]entrance{}}
}

// compile makes the operators that push n's rows to next.
func (p *Pipeline) compile(n plan.Node, next Consumer) {
	switch n.(type) {
	case *plan.Shuffled, *plan.Filter, *plan.Union:
	default:
		next = inPieces(n.Columns(), next)
	}
	switch n := n.(type) {
	case *plan.Scan:
		p.source = p.newScan(n, next).run
	case *plan.Values:
		p.source = p.newValues(n, next)
	case *plan.Series:
		p.source = p.newSeries(n, next)
	case *plan.Shuffled:
		p.source = p.newShuffledSource(n, next)
	case *plan.Filter:
		p.compile(n.Input, p.newFilter(n, next))
	case *plan.Project:
		p.compile(n.Input, p.newProjection(n.Input.Columns(), n.Exprs, next))
	case *plan.Union:
		p.compileUnion(n, next)
	case *plan.Draw:
		p.compile(n.Input, p.newDraw(n, next))
	case *plan.Expand:
		p.compile(n.Input, p.newExpansion(n, next))
	case *plan.Aggregate:
		p.compileAggregate(n, next)
	case *plan.Join:
		p.compileJoin(n, next)
	case *plan.Sort:
		p.compileSort(n, next)
	case *plan.Window:
		p.compileWindow(n, next)
	case *plan.Unnest:
		p.compileUnnest(n, next)
	default:
		panic(fmt.Sprintf("exec: %T inside a fragment", n))
	}
}

// Run pushes a task's slices through the pipeline.
func (p *Pipeline) Run(task plan.Task) error {
	for _, s := range task.Slices {
		if p.ctx.Err() != nil {
			return p.ctx.Err()
		}
		if err := p.runSlice(s); err != nil {
			return err
		}
	}
	return nil
}

func (p *Pipeline) runSlice(s plan.Slice) error {
	p.slice = s
	entry := entrance{p.source, len(p.sliceEnds)}
	if s.Leftovers != 0 && len(s.Branches) == 0 {
		entry = p.leftovers[s.Leftovers]
	}
	if err := entry.run(s); err != nil {
		return err
	}
	return runHooks(p.sliceEnds[:entry.hooksAbove])
}

// Buffers reports whether Flush has anything to do.
func (p *Pipeline) Buffers() bool { return len(p.flushes) > 0 }

// Flush pushes on all that the operators hold.
func (p *Pipeline) Flush() error { return runHooks(p.flushes) }

func runHooks(hooks []func() error) error {
	for _, hook := range slices.Backward(hooks) {
		if err := hook(); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the pipeline's memory and files, even mid-stream.
func (p *Pipeline) Close() (err error) {
	for _, closer := range p.closers {
		err = errors.Join(err, closer())
	}
	p.mem.Close()
	return err
}

func (p *Pipeline) onClose(release func()) {
	p.closers = append(p.closers, func() error { release(); return nil })
}

func (p *Pipeline) compiler(columns []plan.Column) eval.Compiler {
	return eval.Compiler{Columns: columns, Memory: p.mem}
}

func (p *Pipeline) newShuffledSource(n *plan.Shuffled, next Consumer) func(plan.Slice) error {
	read := p.newSpanReader(p.env.Shuffle(n.ID))
	wanted := newPicker(read.shuffle.Node.Columns(), n.Output)
	if len(n.Output) < len(read.shuffle.Node.Columns()) {
		read.reader.Only(wanted.positions)
	}
	pick := func(b *vector.Batch) error { return next(wanted.pick(b, vector.AllRows(b.Rows))) }
	if n.Kept {
		return func(s plan.Slice) error { return read.read(s.Source, pick) }
	}
	return func(s plan.Slice) error { return read.consume(s.Source, pick) }
}

func (p *Pipeline) newProjection(input []plan.Column, exprs []*plan.Expr, next Consumer) Consumer {
	compiler, pacer := p.compiler(input).Paced()
	project, piece := compiler.Projection(exprs), vector.NewBatch(len(input))
	return func(b *vector.Batch) error {
		return pacer.Run(b.Rows, func(from, to int) error {
			some := b
			if to-from < b.Rows {
				piece.Gather(b, vector.AllRows(to)[from:])
				some = piece
			}
			out, err := project(some)
			if err != nil {
				return err
			}
			return next(out)
		})
	}
}

// newExpansion computes each expression once for all branches, and fills in their constants, so that thousands take no more memory than one.
func (p *Pipeline) newExpansion(n *plan.Expand, next Consumer) Consumer {
	var computed []*plan.Expr
	positions := make([][]int, len(n.Branches))
	for i, exprs := range n.Branches {
		for _, e := range exprs {
			at := slices.IndexFunc(computed, e.Same)
			if at < 0 && e.Op != plan.Constant {
				at, computed = len(computed), append(computed, e)
			}
			positions[i] = append(positions[i], at)
		}
	}
	constants, out := vector.NewBatch(len(n.Output)), vector.NewBatch(len(n.Output))
	return p.newProjection(n.Input.Columns(), computed, func(b *vector.Batch) (err error) {
		for i := 0; i < len(positions) && err == nil; i++ {
			for column, at := range positions[i] {
				if at >= 0 {
					out.Columns[column] = b.Columns[at]
					continue
				}
				out.Columns[column] = constants.Columns[column]
				out.Columns[column].Fill(n.Output[column].Type.Kind(), n.Branches[i][column].Value, b.Rows)
			}
			out.Rows = b.Rows
			err = cmp.Or(p.ctx.Err(), next(out))
		}
		return err
	})
}

func (p *Pipeline) newFilter(n *plan.Filter, next Consumer) Consumer {
	input := n.Input.Columns()
	test, kept := p.compiler(input).Selector(plan.AllOf(n.Conditions)), newPicker(input, n.Output)
	return func(b *vector.Batch) error {
		rows, err := test(b, vector.AllRows(b.Rows))
		if err != nil || len(rows) == 0 {
			return err
		}
		return next(kept.pick(b, rows))
	}
}

// A picker takes some columns and rows of a batch.
type picker struct {
	positions []int
	view      vector.Batch
	gathered  *vector.Batch
}

func newPicker(from, wanted []plan.Column) *picker {
	return &picker{positions: plan.Positions(from, wanted), gathered: vector.NewBatch(len(wanted))}
}

// pick takes rows that are in ascending order, and copies nothing if they are all of b.
func (k *picker) pick(b *vector.Batch, rows []int32) *vector.Batch {
	k.view.Columns, k.view.Rows = b.Pick(k.view.Columns, k.positions), b.Rows
	if len(rows) == b.Rows {
		return &k.view
	}
	k.gathered.Gather(&k.view, rows)
	return k.gathered
}
