package exec

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// A branch is one grouping set, or one DISTINCT argument, of a partial aggregate over an Expand.
type branch struct {
	keys    []plan.Column // those that are not constant in it
	values  []*plan.Expr  // of keys
	args    []*plan.Expr
	outputs []*plan.Expr // the aggregate's columns, from keys and the calls' results
	coarser []*branch    // that read its groups rather than the rows
}

// mayCombineApart reports whether each branch can have buffers of its own.
func (p *Pipeline) mayCombineApart(expand *plan.Expand) bool {
	const mostBranches, bytesPerColumn = 32, 64 << 10
	return len(expand.Branches) <= mostBranches && int64(len(expand.Branches)*len(expand.Output)*bytesPerColumn) <= p.env.TaskBytes
}

// newBranchCombiners gives each branch a combiner, since one may combine well and another not at all.
// A branch whose keys are among another's merges that one's groups, so a ROLLUP's rows are hashed about once.
func (p *Pipeline) newBranchCombiners(n *plan.Aggregate, expand *plan.Expand, next Consumer) Consumer {
	var args []plan.Column
	for _, call := range n.Calls {
		args = append(args, call.Inputs()...)
	}
	args = plan.Inputs(plan.Refs(args)...)
	branches := make([]*branch, len(expand.Branches))
	for i, exprs := range expand.Branches {
		branches[i] = newBranch(n, expand.Output, exprs, args)
	}
	finest := branches
	if !slices.ContainsFunc(n.Calls, func(c plan.AggregateCall) bool { return c.Func.KeepsOrder() || c.Func.NeedsValues() }) {
		finest = linkBranches(branches)
	}
	var start func(b *branch, input plan.Node, exprs []*plan.Expr, args []plan.Column, calls []plan.AggregateCall) Consumer
	start = func(b *branch, input plan.Node, exprs []*plan.Expr, args []plan.Column, calls []plan.AggregateCall) Consumer {
		project := &plan.Project{Input: input, Exprs: exprs, Output: slices.Concat(b.keys, args)}
		own := &plan.Aggregate{Input: project, Keys: b.keys, Calls: calls, Partial: true}
		readers, states := []Consumer{p.newProjection(own.Columns(), b.outputs, next)}, own.Columns()[len(b.keys):]
		for _, c := range b.coarser {
			var keys []plan.Column
			for _, value := range c.values {
				keys = append(keys, b.keys[slices.IndexFunc(b.values, value.Same)])
			}
			readers = append(readers, start(c, own, plan.Refs(slices.Concat(keys, states)), states, plan.Merges(calls)))
		}
		return p.newProjection(input.Columns(), exprs, p.newCombiner(own, len(branches), toAll(readers)))
	}
	var readers []Consumer
	for _, b := range finest {
		readers = append(readers, start(b, expand.Input, slices.Concat(b.values, b.args), args, n.Calls))
	}
	return toAll(readers)
}

func newBranch(n *plan.Aggregate, columns []plan.Column, exprs []*plan.Expr, args []plan.Column) *branch {
	b := &branch{outputs: plan.Refs(n.Columns())}
	for i, at := range plan.Positions(columns, n.Keys) {
		if exprs[at].Op == plan.Constant {
			b.outputs[i] = exprs[at]
		} else {
			b.keys, b.values = append(b.keys, n.Keys[i]), append(b.values, exprs[at])
		}
	}
	for _, at := range plan.Positions(columns, args) {
		b.args = append(b.args, exprs[at])
	}
	return b
}

// linkBranches hangs each branch under the coarsest that it can be merged from, and returns those that have none.
func linkBranches(branches []*branch) (finest []*branch) {
	slices.SortStableFunc(branches, func(a, b *branch) int { return len(b.keys) - len(a.keys) })
	for i, b := range branches {
		at := i - 1
		for at >= 0 && !branches[at].covers(b) {
			at--
		}
		if at < 0 {
			finest = append(finest, b)
		} else {
			branches[at].coarser = append(branches[at].coarser, b)
		}
	}
	return finest
}

func (b *branch) covers(other *branch) bool {
	lacks := func(value *plan.Expr) bool { return !slices.ContainsFunc(b.values, value.Same) }
	return !slices.ContainsFunc(other.values, lacks) && slices.EqualFunc(b.args, other.args, (*plan.Expr).Same)
}

func toAll(consumers []Consumer) Consumer {
	return func(b *vector.Batch) error {
		for _, push := range consumers {
			if err := push(b); err != nil {
				return err
			}
		}
		return nil
	}
}
