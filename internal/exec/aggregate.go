package exec

import (
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

const (
	// maxFinalGroups is where a table has left the cache so far behind that partitioning again is faster.
	maxFinalGroups   = 512 << 10
	detourPartitions = 64
)

func (p *Pipeline) compileAggregate(n *plan.Aggregate, next Consumer) {
	if !n.Partial {
		a := &aggregator{p: p, node: n, groups: p.newGrouper(n), next: next}
		p.sliceEnds = append(p.sliceEnds, a.finish)
		p.compile(n.Input, a.push)
		return
	}
	expand, ok := n.Input.(*plan.Expand)
	if !ok {
		p.compile(n.Input, p.newCombiner(n, 1, next))
		return
	}
	// One branch may combine well and another not at all, so each decides for itself.
	var branches []Consumer
	for _, exprs := range expand.Branches {
		branches = append(branches, p.newProjection(expand.Input.Columns(), exprs, p.newCombiner(n, len(expand.Branches), next)))
	}
	p.compile(expand.Input, func(b *vector.Batch) error {
		for _, push := range branches {
			if err := push(b); err != nil {
				return err
			}
		}
		return nil
	})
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
}

func (a *aggregator) push(b *vector.Batch) (err error) {
	g := a.groups
	if err := g.add(b); err != nil {
		return err
	}
	// Half, because the table's arrays grow by doubling. A few huge groups cannot be divided further.
	if g.table.len() < maxFinalGroups && g.bytes() < a.p.env.TaskBytes/2 || g.table.len() < detourPartitions {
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
	if len(a.node.Keys) == 0 && a.groups.table.len() == 0 {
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
	merge := &plan.Aggregate{Input: a.node, Keys: a.node.Keys}
	for _, call := range a.node.Calls {
		merge.Calls = append(merge.Calls, plan.AggregateCall{Func: call.Func.Merge(), Arg: call.Output, Output: call.Output})
	}
	merger := &aggregator{p: a.p, node: merge, groups: a.p.newGrouper(merge), next: a.next, depth: a.depth + 1}
	defer merger.groups.free()
	return d.drain(func(r *spanReader, partition plan.Span) error {
		if err := r.consume(partition, merger.push); err != nil {
			return err
		}
		return merger.finish()
	})
}
