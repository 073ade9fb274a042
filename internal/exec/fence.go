package exec

import (
	"github.com/shufsql/shufsql/vector"
)

// A fence keeps the groups that have a bound in a range exchange apart from all others.
type fence struct {
	groupAt []int
	bounds  []*vector.Vector
	// continues says that a bound is in the group of the one before, and so is every row between them.
	continues []bool

	keys        []*vector.Vector
	open, bound []int32
	differs     []bool
}

func newFence(s *Shuffle) *fence {
	groups := newOrder(s.Node.Columns(), s.Node.Order[:s.Node.Ranks.GroupKeys])
	f := &fence{groupAt: groups.at, bounds: s.bounds.Columns, continues: make([]bool, s.bounds.Rows+1)}
	for i := 1; i < s.bounds.Rows; i++ {
		f.continues[i] = groups.compare(f.bounds, i-1, f.bounds, i) == 0
	}
	return f
}

// DropBounds frees the bounds of an exchange that kept groups apart, since long keys may need very many such.
// It says for each whether its group is that of the one before.
func (s *Shuffle) DropBounds() (continues []bool) {
	continues = newFence(s).continues
	s.bounds, s.Node.Bounds = nil, nil
	return continues
}

// reroute turns the partitions of a plain range exchange into those that plan.Ranks.Apart describes.
func (f *fence) reroute(b *vector.Batch, partitions []int32) {
	open, n := vector.Sized(&f.open, b.Rows), 0
	for row, p := range partitions {
		between := 1 - int(p&1)
		inside := between & vector.Bit(f.continues[p/2])
		open[n], partitions[row] = int32(row), 2*p+int32(inside)
		n += between - inside
	}
	f.keys, open = b.Pick(f.keys, f.groupAt), open[:n]
	// Try the bound above, and then the one below.
	last := int32(len(f.continues) - 2)
	for _, side := range [...]struct{ bound, step int32 }{{0, 1}, {-1, -1}} {
		bound := vector.Sized(&f.bound, len(open))
		for i, row := range open {
			bound[i] = min(max(partitions[row]/4+side.bound, 0), last)
		}
		markUnequalKeys(&f.differs, f.keys, open, f.bounds, bound)
		for i, row := range open {
			if !f.differs[i] && bound[i] == partitions[row]/4+side.bound {
				partitions[row] += side.step
			} else {
				f.differs[i] = true
			}
		}
		open = vector.Compact(open, f.differs, true)
	}
}
