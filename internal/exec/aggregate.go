package exec

import (
	"cmp"
	"errors"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

const (
	// maxFinalGroups is where a table has left the cache so far behind that partitioning again is faster.
	maxFinalGroups   = 512 << 10
	detourPartitions = 64
	// maxJoinedBytes bounds a table of strings that are yet to be exchanged, which are then about as long as a batch's.
	maxJoinedBytes = vector.MaxTextBytes
)

func (p *Pipeline) compileAggregate(n *plan.Aggregate, next Consumer) {
	if !n.Partial {
		a := &aggregator{p: p, node: n, groups: p.newGrouper(n), next: next}
		p.sliceEnds = append(p.sliceEnds, a.finish)
		if slices.ContainsFunc(n.Calls, func(c plan.AggregateCall) bool { return c.Func.IsQuantile() }) {
			p.compile(n.Input, a.groups.add) // which is known to fit
		} else {
			p.compile(n.Input, a.push)
		}
		return
	}
	if expand, ok := n.Input.(*plan.Expand); ok && p.mayCombineApart(expand) {
		p.compile(expand.Input, p.newBranchCombiners(n, expand, next))
		return
	}
	p.compile(n.Input, p.newCombiner(n, 1, next))
}

// An aggregator emits each group of a slice once. If they outgrow its table, it sends partial
// results on a detour, and merges them one partition at a time.
type aggregator struct {
	p      *Pipeline
	node   *plan.Aggregate
	groups *grouper
	next   Consumer
	depth  int
	detour *detour
	// inputBytes is the size of the rows to come, if that is known.
	inputBytes int64
}

func (a *aggregator) push(b *vector.Batch) (err error) {
	g := a.groups
	if err := g.add(b); err != nil {
		return err
	}
	// Half, because the table's arrays grow by doubling. A few huge groups need no dividing, unless they go on growing
	// or their keys are what is huge.
	maxBytes := a.p.env.TaskBytes / 2
	if g.grows && (a.detour != nil || a.inputBytes > maxBytes/2) {
		maxBytes = min(maxBytes, maxJoinedBytes)
	}
	// A long value takes many times its size to pass through an exchange, so it must leave while it is short.
	isShort := !g.grows || int64(g.longestValue()) <= max(maxJoinedBytes/2, a.p.env.TaskBytes/32)
	if g.table.len() < maxFinalGroups && g.bytes() < maxBytes && isShort || g.table.len() < detourPartitions && !g.grows && (g.table.len() < 2 || g.table.keys.Bytes() < maxBytes) {
		return nil
	}
	if a.detour == nil {
		partials := &plan.Exchange{Input: a.node, Keys: a.node.Keys, Partitions: detourPartitions}
		if a.detour, err = a.p.newDetour(partials, a.depth); err != nil {
			return err
		}
	}
	return a.emit(inPieces(a.node.Columns(), a.detour.write))
}

func (a *aggregator) emit(next Consumer) error {
	if err := a.groups.emit(next); err != nil {
		return err
	}
	// The next slice is probably much like this one.
	return a.groups.clear(min(a.groups.table.len(), maxCombinedGroups) + vector.MaxRows)
}

func (a *aggregator) finish() error {
	if len(a.node.Keys) == 0 && a.groups.table.len() == 0 && a.detour == nil {
		return a.groups.emitEmpty(a.next)
	}
	if a.detour == nil {
		return a.emit(a.next)
	}
	d := a.detour
	a.detour = nil
	if err := a.emit(inPieces(a.node.Columns(), d.write)); err != nil {
		return err
	}
	a.groups.free()
	merge := &plan.Aggregate{Input: a.node, Keys: a.node.Keys, Calls: plan.Merges(a.node.Calls)}
	merger := &aggregator{p: a.p, node: merge, groups: a.p.newGrouper(merge), next: a.next, depth: a.depth + 1}
	defer merger.groups.free()
	return d.drain(func(r *spanReader, partition plan.Span) error {
		// No smaller group can fill the table.
		if merger.inputBytes = r.shuffle.sizeOf(partition).Bytes; merger.groups.grows && merger.inputBytes > a.p.env.TaskBytes/64 {
			if done, err := merger.mergeIfAlone(r, partition); done || err != nil {
				return err
			}
		}
		if err := r.consume(partition, merger.push); err != nil {
			return err
		}
		return merger.finish()
	})
}

// mergeIfAlone merges a partition that proves to hold one group. It measures the group's strings first,
// so that they take no more memory than their result.
func (a *aggregator) mergeIfAlone(r *spanReader, partition plan.Span) (done bool, err error) {
	g, sizes := a.groups, make([]int, len(a.node.Calls))
	errSeveral := errors.New("several groups")
	err = r.read(partition, func(b *vector.Batch) error {
		if err := g.table.assign(vector.Sized(&g.groups, b.Rows), b.Pick(g.keys, g.keyAt)); err != nil || g.table.len() > 1 {
			return cmp.Or(err, errSeveral)
		}
		for i, call := range g.calls {
			if c, ok := call.state.(*concat); ok {
				sizes[i] += c.textBytes(b.Columns[call.argAt])
			}
		}
		return nil
	})
	if errors.Is(err, errSeveral) {
		return false, g.clear(0)
	}
	for i := 0; i < len(sizes) && err == nil; i++ {
		if c, ok := g.calls[i].state.(*concat); ok {
			c.free()
			err = c.expect(sizes[i])
		}
	}
	if err == nil {
		err = r.consume(partition, g.add)
	}
	if err == nil {
		err = a.emit(a.next)
	}
	if errors.Is(err, memory.ErrLimit) && g.table.len() == 1 {
		err = valueTooLarge(a.node.Keys, g.table.keys.Columns, 0, slices.Max(sizes), err)
	}
	return true, err
}
