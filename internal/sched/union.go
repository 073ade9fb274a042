package sched

import (
	"context"
	"slices"

	"github.com/shufsql/shufsql/aqe"
	"github.com/shufsql/shufsql/planner/plan"
)

func (q *query) openUnion(ctx context.Context, n *plan.Union) (_ *fragment, err error) {
	branches := make([]*fragment, len(n.Branches))
	for i, branch := range n.Branches {
		if branches[i], err = q.open(ctx, branch); err != nil {
			return nil, err
		}
	}
	return unite(n.Output, branches...), nil
}

// unite makes one stage of several fragments, so that a union moves no rows.
func unite(output []plan.Column, branches ...*fragment) *fragment {
	union := &plan.Union{Output: output}
	f := &fragment{node: union, waves: []aqe.Wave{nil}}
	for i, own := range branches {
		for number, wave := range own.waves {
			for _, task := range wave {
				for s := range task {
					task[s].Branches = slices.Concat([]int{i}, task[s].Branches)
				}
			}
			// A branch's first wave need not wait for the branch before.
			if last := len(f.waves) - 1; number == 0 {
				f.waves[last] = append(f.waves[last], wave...)
			} else if len(wave) > 0 {
				f.waves = append(f.waves, wave)
			}
		}
		union.Branches = append(union.Branches, own.node)
		f.decisions, f.reads = append(f.decisions, own.decisions...), append(f.reads, own.reads...)
	}
	return f
}
