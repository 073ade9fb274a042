// Package eval runs expressions over batches.
//
// Evaluators and selectors take the rows to work on, in ascending order, and compute nothing for
// the others, so a CASE branch or a later conjunct cannot fail on a row that does not reach it.
// They keep buffers, and so belong to one goroutine. A result is valid until the next call.
package eval

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// An Evaluator returns an expression's value for each of the rows.
type Evaluator func(b *vector.Batch, rows []int32) (*vector.Vector, error)

// A Compiler compiles expressions over batches that have the given columns.
type Compiler struct {
	Columns []plan.Column
	Memory  memory.Allocator

	inMemo bool // compiling the part that runs once for each dictionary entry or day
}

// Constant returns the value of an expression that reads no column.
func Constant(e *plan.Expr) (types.Value, error) {
	if e.Op == plan.Constant {
		return e.Value, nil
	}
	v, err := Compiler{Memory: new(boundedHeap)}.Evaluator(e)(&vector.Batch{Rows: 1}, vector.AllRows(1))
	if err != nil {
		return types.Value{}, err
	}
	value := v.Value(0)
	value.Str = strings.Clone(value.Str) // so as not to keep a kernel's buffer
	return value, nil
}

// A boundedHeap is the memory for working out one constant, which no pool accounts for.
type boundedHeap struct {
	memory.Heap
	usedBytes int
}

func (h *boundedHeap) Alloc(size int) ([]byte, error) {
	const mostBytes = 64 << 20
	if h.usedBytes += size; h.usedBytes > mostBytes {
		return nil, fmt.Errorf("a constant needs more than the limit of %d bytes", mostBytes)
	}
	return h.Heap.Alloc(size)
}

// Evaluator compiles an expression.
func (c Compiler) Evaluator(e *plan.Expr) Evaluator {
	if e = e.Bare(); len(e.Args) > 0 && !c.inMemo && e.Op != plan.IsNull {
		if input, ok := onlyText(e); ok {
			return c.byDictionary(e, input)
		}
	}
	switch e.Op {
	case plan.ColumnRef:
		return column(plan.Position(c.Columns, e.Column))
	case plan.Constant:
		return constant(e)
	case plan.Call, plan.Volatile, plan.Cast, plan.TryCast:
		if function.IsTry(e) {
			return c.try(e.Args[0])
		}
		if e.Body != nil {
			return c.lambda(e)
		}
		if date, ok := onlyDate(e); ok && !c.inMemo {
			return c.byDay(e, date)
		}
		return c.apply(e, function.NewKernel(e, c.Memory))
	case plan.Not:
		return c.apply(e, negate)
	case plan.And, plan.Or:
		return c.connective(e)
	case plan.Case:
		return c.caseWhen(e)
	case plan.Coalesce:
		return c.coalesce(e)
	}
	return c.truthValue(e)
}

func (c Compiler) evaluators(exprs []*plan.Expr) []Evaluator {
	all := make([]Evaluator, len(exprs))
	for i, e := range exprs {
		all[i] = c.Evaluator(e)
	}
	return all
}

// arguments compiles expressions into a function that evaluates them all.
func (c Compiler) arguments(exprs []*plan.Expr) func(*vector.Batch, []int32) ([]*vector.Vector, error) {
	all, values := c.evaluators(exprs), make([]*vector.Vector, len(exprs))
	return func(b *vector.Batch, rows []int32) (_ []*vector.Vector, err error) {
		for i, evaluate := range all {
			if values[i], err = evaluate(b, rows); err != nil {
				return nil, err
			}
		}
		return values, nil
	}
}

// Projection compiles expressions into a function from a batch to a batch of their values.
// One that contains an earlier one reads its result, and what several hold is computed first.
func (c Compiler) Projection(exprs []*plan.Expr) func(*vector.Batch) (*vector.Batch, error) {
	shown := len(exprs)
	exprs = append(repeatedParts(exprs), exprs...)
	inputs, all := len(c.Columns), make([]Evaluator, len(exprs))
	c.Columns = slices.Clone(c.Columns)
	var reuse func(e *plan.Expr) *plan.Expr
	reuse = func(e *plan.Expr) *plan.Expr {
		if len(e.Args) == 0 {
			return e
		}
		if at := slices.IndexFunc(exprs[:len(c.Columns)-inputs], e.Same); at >= 0 && !isVolatile(e) {
			return c.Columns[inputs+at].Ref()
		}
		reused := *e
		reused.Args = make([]*plan.Expr, len(e.Args))
		for i, arg := range e.Args {
			reused.Args[i] = reuse(arg)
		}
		return &reused
	}
	for i, e := range exprs {
		all[i] = c.Evaluator(reuse(e))
		c.Columns = append(c.Columns, plan.Column{ID: plan.ColumnID(-1 - i), Type: e.Type})
	}
	var known, out vector.Batch
	return func(b *vector.Batch) (*vector.Batch, error) {
		known.Columns, known.Rows = append(known.Columns[:0], b.Columns...), b.Rows
		for _, evaluate := range all {
			v, err := evaluate(&known, vector.AllRows(b.Rows))
			if err != nil {
				return nil, err
			}
			known.Columns = append(known.Columns, v)
		}
		out.Columns, out.Rows = known.Columns[len(known.Columns)-shown:], b.Rows
		return &out, nil
	}
}

func isVolatile(e *plan.Expr) bool {
	return e.Any(func(part *plan.Expr) bool {
		return part.Op == plan.Volatile || part.Body != nil && isVolatile(part.Body)
	})
}

func column(position int) Evaluator {
	var out vector.Vector
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		if len(rows) == b.Rows {
			return b.Columns[position], nil
		}
		out.Gather(b.Columns[position], rows)
		return &out, nil
	}
}

func constant(e *plan.Expr) Evaluator {
	var filled, out vector.Vector
	return func(_ *vector.Batch, rows []int32) (*vector.Vector, error) {
		if filled.Len() <= len(rows) {
			filled.Fill(e.Type.Kind(), e.Value, 2*len(rows)+1)
		}
		out.Slice(&filled, 0, len(rows))
		return &out, nil
	}
}

func (c Compiler) apply(e *plan.Expr, kernel function.Kernel) Evaluator {
	var out vector.Vector
	evaluate, strict := c.arguments(e.Args), !function.TakesNulls(e)
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		args, err := evaluate(b, rows)
		if err != nil {
			return nil, err
		}
		out.Reset(e.Type.Kind(), len(rows))
		for i := 0; strict && i < len(args); i++ {
			out.AddNulls(args[i])
		}
		err = kernel(&out, args)
		out.ZeroNulls()
		return &out, err
	}
}

func negate(out *vector.Vector, args []*vector.Vector) error {
	for i, v := range args[0].Ints {
		out.Ints[i] = v ^ 1
	}
	return nil
}

// truthValue evaluates a comparison, IN or IS NULL through its matcher.
func (c Compiler) truthValue(e *plan.Expr) Evaluator {
	var out vector.Vector
	operands, match := newMatcher(e)
	evaluate := c.arguments(operands)
	unknownIfAbsent := e.Op == plan.In && slices.ContainsFunc(e.Args[1:], func(item *plan.Expr) bool { return item.Value.Null })
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		args, err := evaluate(b, rows)
		if err != nil {
			return nil, err
		}
		out.Fill(types.IntKind, types.Value{Null: unknownIfAbsent}, len(rows))
		for _, i := range match(args) {
			if out.Ints[i] = 1; unknownIfAbsent {
				out.Nulls[i] = false
			}
		}
		if e.Op != plan.IsNull && e.Op != plan.NotDistinct {
			for _, arg := range args {
				out.AddNulls(arg)
			}
		}
		return &out, nil
	}
}
