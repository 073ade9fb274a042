package exec

import (
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func (p *Pipeline) compileUnnest(n *plan.Unnest, next Consumer) {
	input := n.Input.Columns()
	keptAt, listsAt := plan.Positions(input, n.Kept()), plan.Positions(input, n.Lists)
	listTypes := make([]types.Type, len(n.Lists))
	for i, list := range n.Lists {
		listTypes[i] = list.Type
	}
	flat := vector.NewFlattener(listTypes, vector.RowsFor(len(keptAt)+len(listsAt)))
	out := vector.NewBatch(len(keptAt))
	out.Columns = append(out.Columns, flat.Elements.Columns...)
	var lists []*vector.Vector
	p.compile(n.Input, func(b *vector.Batch) error {
		lists = b.Pick(lists, listsAt)
		for flat.Start(lists); flat.Next(); {
			for i, at := range keptAt {
				out.Columns[i].Gather(b.Columns[at], flat.Rows)
			}
			out.Rows = len(flat.Rows)
			if err := next(out); err != nil {
				return err
			}
		}
		return p.ctx.Err()
	})
}
