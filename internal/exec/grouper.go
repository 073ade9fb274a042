package exec

import (
	"bytes"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A grouper is a table of groups and their aggregates' states.
//
// It counts each group's rows once for all aggregates, and each argument's NULLs only in batches
// that have some. The difference answers count, and says when a sum, min or max is NULL.
type grouper struct {
	mem       memory.Allocator
	table     *groupTable
	keyAt     []int
	calls     []groupedCall
	needsRows bool
	grows     bool // a state grows with every row
	rows      memory.Array[int64]

	keys   []*vector.Vector
	groups []int32
	out    *vector.Batch
	single vector.Batch
}

type groupedCall struct {
	plan.AggregateCall
	argAt int
	state accumulator
	nulls memory.Array[int64] // as far as the last group at the time of the last NULL
}

func (p *Pipeline) newGrouper(n *plan.Aggregate) *grouper {
	input := n.Input.Columns()
	g := &grouper{
		mem: p.mem, table: newGroupTable(p.mem, plan.Kinds(n.Keys), p.env.Seed),
		keyAt: plan.Positions(input, n.Keys), out: vector.NewBatch(len(n.Keys) + len(n.Calls)),
	}
	for _, call := range n.Calls {
		g.calls = append(g.calls, groupedCall{AggregateCall: call, argAt: plan.Position(input, call.Arg.ID), state: newAccumulator(call, g.calls, p.mem)})
		g.needsRows = g.needsRows || call.Func != plan.AddCounts
		g.grows = g.grows || call.Func.NeedsValues()
	}
	return g
}

func (g *grouper) bytes() int64 {
	total := g.table.bytes() + 8*int64(len(g.rows.Items))
	for i := range g.calls {
		if c := &g.calls[i]; c.state != nil {
			total += c.state.bytes()
		}
		total += 8 * int64(len(g.calls[i].nulls.Items))
	}
	return total
}

// longestValue returns the bytes of the longest string that a group has joined.
func (g *grouper) longestValue() (longest int) {
	for i := range g.calls {
		if c, ok := g.calls[i].state.(*concat); ok {
			longest = max(longest, c.longest)
		}
	}
	return longest
}

func (g *grouper) add(b *vector.Batch) error {
	g.keys = b.Pick(g.keys, g.keyAt)
	groups := vector.Sized(&g.groups, b.Rows)
	if err := g.table.assign(groups, g.keys); err != nil {
		return err
	}
	return g.update(groups, b)
}

func (g *grouper) update(groups []int32, b *vector.Batch) error {
	count := g.table.len()
	if g.needsRows {
		if err := g.rows.Extend(g.mem, count); err != nil {
			return err
		}
		countRows(g.rows.Items, groups)
	}
	for i := range g.calls {
		c := &g.calls[i]
		if c.Func == plan.CountRows {
			continue
		}
		arg := b.Columns[c.argAt]
		if arg.Nulls != nil {
			if err := c.nulls.Extend(g.mem, count); err != nil {
				return err
			}
			countNulls(c.nulls.Items, groups, arg.Nulls)
		}
		if c.state != nil {
			if err := c.state.update(groups, arg, count); err != nil {
				return err
			}
		}
	}
	return nil
}

func countRows(counts []int64, groups []int32) {
	if len(counts) == 1 {
		counts[0] += int64(len(groups))
		return
	}
	for _, group := range groups {
		counts[group]++
	}
}

func countNulls(counts []int64, groups []int32, nulls []bool) {
	if len(counts) == 1 {
		counts[0] += int64(bytes.Count(memory.Cast[byte](nulls), []byte{1}))
		return
	}
	for row, null := range nulls {
		counts[groups[row]] += int64(vector.Bit(null))
	}
}

// emit pushes every group to next.
func (g *grouper) emit(next Consumer) error {
	for from := 0; from < g.table.len(); from += g.out.Rows {
		to := min(from+vector.RowsFor(len(g.out.Columns)), g.table.len())
		g.out.Rows = to - from
		for i, key := range g.table.keys.Columns {
			g.out.Columns[i].Slice(key, from, to)
		}
		for i := range g.calls {
			if err := g.calls[i].emit(g.out.Columns[len(g.keyAt)+i], g.rows.Items, from, to); err != nil {
				return err
			}
		}
		if err := next(g.out); err != nil {
			return err
		}
	}
	return nil
}

func (c *groupedCall) emit(out *vector.Vector, rows []int64, from, to int) error {
	out.Reset(c.Output.Type.Kind(), to-from)
	nulls := c.nulls.Items[min(from, len(c.nulls.Items)):min(to, len(c.nulls.Items))]
	if c.state == nil {
		copy(out.Ints, rows[from:to])
		for i, n := range nulls {
			out.Ints[i] -= n
		}
		return nil
	}
	if err := c.state.emit(out, from, to); err != nil || c.Func == plan.AddCounts {
		return err
	}
	for i, n := range nulls {
		if n == rows[from+i] {
			out.MakeNulls()[i] = true
		}
	}
	out.ZeroNulls()
	return nil
}

// emitEmpty pushes the one row of an aggregate that has neither keys nor input.
func (g *grouper) emitEmpty(next Consumer) error {
	for i, c := range g.calls {
		g.out.Columns[i].Fill(c.Output.Type.Kind(), types.Value{Null: c.Func.Merge() != plan.AddCounts}, 1)
	}
	g.out.Rows = 1
	return next(g.out)
}

// emitUngrouped pushes each row of b as a group of its own, without the table.
func (g *grouper) emitUngrouped(b *vector.Batch, next Consumer) error {
	g.single.Columns, g.single.Rows = b.Pick(g.single.Columns, g.keyAt), b.Rows
	for i, c := range g.calls {
		out := g.out.Columns[len(g.keyAt)+i]
		switch {
		case c.state == nil:
			out.Fill(types.IntKind, types.Value{Int: 1}, b.Rows)
			if c.Func == plan.Count {
				for row, null := range b.Columns[c.argAt].Nulls {
					out.Ints[row] -= int64(vector.Bit(null))
				}
			}
		case c.Output.Type.Kind() != c.Arg.Type.Kind():
			out.Reset(types.WideKind, b.Rows)
			vector.Widen(out.Wides, b.Columns[c.argAt].Ints)
			out.Nulls = b.Columns[c.argAt].Nulls
		default:
			out = b.Columns[c.argAt]
		}
		g.single.Columns = append(g.single.Columns, out)
	}
	return next(&g.single)
}

// clear drops the groups, and makes room for about so many more.
func (g *grouper) clear(groups int) error {
	g.rows.Clear()
	for i := range g.calls {
		if g.calls[i].nulls.Clear(); g.calls[i].state != nil {
			g.calls[i].state.clear()
		}
	}
	return g.table.clear(groups)
}

// free drops the groups and returns their memory.
func (g *grouper) free() {
	g.table.free()
	g.rows.Free(g.mem)
	for i := range g.calls {
		if g.calls[i].nulls.Free(g.mem); g.calls[i].state != nil {
			g.calls[i].state.free()
		}
	}
}
