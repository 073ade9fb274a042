package exec

import (
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// newDraw hashes each row's position. Above a scan, that does not depend on how row groups are cut into tasks.
func (p *Pipeline) newDraw(n *plan.Draw, next Consumer) Consumer {
	var (
		numbers vector.Vector
		out     vector.Batch
		drawn   uint64 // in this slice
	)
	p.sliceEnds = append(p.sliceEnds, func() error { drawn = 0; return nil })
	return func(b *vector.Batch) error {
		s, stream := p.slice, vector.Mix(n.Seed)
		for _, part := range append([]int{s.Source.First, s.Build.First, int(s.Build.FirstRow), s.Leftovers}, s.Branches...) {
			stream = vector.Mix(stream + uint64(part) + 1)
		}
		numbers.Reset(types.IntKind, b.Rows)
		for i := range numbers.Ints {
			numbers.Ints[i] = int64(vector.Mix(stream+uint64(s.Source.FirstRow)+drawn+uint64(i)) % plan.DrawRange)
		}
		drawn += uint64(b.Rows)
		out.Columns, out.Rows = append(append(out.Columns[:0], b.Columns...), &numbers), b.Rows
		return next(&out)
	}
}
