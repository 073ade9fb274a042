package eval

import (
	"errors"
	"strings"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A lambda runs a call's body over batches of elements.
type lambda struct {
	call *plan.Expr
	mem  memory.Allocator
	body Evaluator
	// input has a column for each of the body's, in the order of their ids.
	input *vector.Batch
	out   vector.Vector
}

func (c Compiler) lambda(e *plan.Expr) Evaluator {
	columns := make([]plan.Column, int(function.LambdaCaptures)+len(e.Args)-2)
	for i := range columns {
		columns[i].ID = plan.ColumnID(i + 1)
	}
	l := &lambda{call: e, mem: c.Memory, body: Compiler{Columns: columns, Memory: c.Memory}.Evaluator(foldConstants(e.Body)), input: vector.NewBatch(len(columns))}
	run, evaluate := l.mapper, c.arguments(e.Args)
	if e.Name == function.ListReduce {
		run = l.reducer
	}
	kernel := run()
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		args, err := evaluate(b, rows)
		if err != nil {
			return nil, err
		}
		l.out.Reset(e.Type.Kind(), len(rows))
		l.out.AddNulls(args[0])
		err = kernel(&l.out, args)
		l.out.ZeroNulls()
		return &l.out, err
	}
}

// foldConstants does for a body what the planner, which does not look inside one, does for other expressions.
func foldConstants(body *plan.Expr) *plan.Expr {
	return body.Rewrite(func(e *plan.Expr) *plan.Expr {
		if len(e.Args) > 0 && e.Within(nil) {
			return Fold(e)
		}
		return e
	})
}

func (l *lambda) column(id plan.ColumnID) *vector.Vector { return l.input.Columns[id-1] }

// evaluate runs the body, whose parameters are set, for elements that came from some rows of the call.
func (l *lambda) evaluate(args []*vector.Vector, rows []int32) (*vector.Vector, error) {
	for i, captured := range args[1:] {
		l.column(function.LambdaCaptures+plan.ColumnID(i)).Gather(captured, rows)
	}
	l.input.Rows = len(rows)
	return l.body(l.input, vector.AllRows(len(rows)))
}

// mapper returns the kernel of list_transform or list_filter.
func (l *lambda) mapper() function.Kernel {
	flat := vector.NewFlattener([]types.Type{l.call.Args[0].Type}, vector.MaxRows)
	elements, positions := flat.Elements.Columns[0], l.column(function.LambdaPosition)
	l.input.Columns[function.LambdaElement-1] = elements
	countsPositions := plan.Position(plan.Inputs(l.call.Body), function.LambdaPosition) >= 0
	var (
		text  memory.Array[byte] // the lists, end to end
		sizes []int
	)
	return func(out *vector.Vector, args []*vector.Vector) error {
		text.Clear()
		clear(vector.Sized(&sizes, out.Len()))
		for flat.Start(args[:1]); flat.Next(); {
			if countsPositions {
				countPositions(positions, flat)
			}
			results, err := l.evaluate(args, flat.Rows)
			if err != nil {
				return err
			}
			kept := results
			if l.call.Name == function.ListFilter {
				kept = elements
			}
			if err := text.Reserve(l.mem, len(text.Items)+kept.MaxItemBytes()); err != nil {
				return err
			}
			for _, run := range flat.Runs {
				before := len(text.Items)
				text.Items = l.appendRun(text.Items, elements, results, run)
				sizes[run.Row] += len(text.Items) - before
			}
		}
		rest := memory.String(text.Items)
		for row, size := range sizes {
			out.Strings()[row], rest = rest[:size], rest[size:]
		}
		return nil
	}
}

func countPositions(positions *vector.Vector, flat *vector.Flattener) {
	positions.Reset(types.IntKind, len(flat.Rows))
	for _, run := range flat.Runs {
		for i := range run.To - run.From {
			positions.Ints[run.From+i] = int64(run.Skipped + i + 1)
		}
	}
}

func (l *lambda) appendRun(items []byte, elements, results *vector.Vector, run vector.Run) []byte {
	t := l.call.Type.Elem()
	if l.call.Name == function.ListTransform {
		return results.AppendItems(items, t, run.From, run.To)
	}
	for i := run.From; i < run.To; i++ {
		if results.Ints[i] != 0 {
			items = elements.AppendItems(items, t, i, i+1)
		}
	}
	return items
}

// reducer returns the kernel of list_reduce, which takes the next element of every list at each step.
// Its second argument is the first total, and its third how many elements went into that.
func (l *lambda) reducer() function.Kernel {
	listType, used := l.call.Args[0].Type, int(l.call.Args[2].Value.Int)
	t := listType.Elem()
	var rests []string
	var active []int32
	return func(out *vector.Vector, args []*vector.Vector) error {
		rests, active = append(rests[:0], args[0].Strings()...), active[:0]
		for row, list := range rests {
			if list == "" && used > 0 && !out.IsNull(row) {
				return errors.New("list_reduce of an empty list needs an initial value")
			}
			if !out.IsNull(row) {
				out.SetValue(row, args[1].Value(row))
			}
			if rests[row] = listType.Skip(list, used); rests[row] != "" {
				active = append(active, int32(row))
			}
		}
		for position := int64(used + 1); len(active) > 0; position++ {
			l.column(function.LambdaTotal).Gather(out, active)
			l.column(function.LambdaPosition).Fill(types.IntKind, types.Value{Int: position}, len(active))
			elements := l.column(function.LambdaElement)
			elements.Reset(t.Kind(), len(active))
			for i, row := range active {
				rests[row] = elements.ReadItems(t, rests[row], i, i+1)
			}
			totals, err := l.evaluate(args, active)
			if err != nil {
				return err
			}
			out.Scatter(totals, active)
			left := active[:0]
			for _, row := range active {
				if out.Kind == types.StringKind { // the next step overwrites the body's text
					out.Strings()[row] = strings.Clone(out.Strings()[row])
				}
				if rests[row] != "" {
					left = append(left, row)
				}
			}
			active = left
		}
		return nil
	}
}
