package exec

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A pairer lays out pairs of a left and a right row as a batch.
type pairer struct {
	columns         []plan.Column
	leftAt, rightAt []int
	// coded holds, for each column, a twin of the table's that is encoded by a dictionary, or nil.
	coded []*vector.Vector
	table *vector.Batch
	own   []vector.Vector
	out   vector.Batch
}

func newPairer(left, right, wanted []plan.Column) *pairer {
	return &pairer{
		columns: wanted, leftAt: plan.Positions(left, wanted), rightAt: plan.Positions(right, wanted),
		own: make([]vector.Vector, len(wanted)), out: vector.Batch{Columns: make([]*vector.Vector, len(wanted))},
	}
}

// pair gives NULLs for a side that is nil.
func (p *pairer) pair(left *vector.Batch, leftRows []int32, right *vector.Batch, rightRows []int32) *vector.Batch {
	p.out.Rows = len(leftRows)
	wholeLeft := left != nil && slices.Equal(leftRows, vector.AllRows(left.Rows))
	for i, c := range p.columns {
		v := &p.own[i]
		switch at := p.leftAt[i]; {
		case at >= 0 && wholeLeft:
			v = left.Columns[at]
		case at >= 0 && left != nil:
			v.Gather(left.Columns[at], leftRows)
		case at < 0 && right != nil && right == p.table && p.coded[i] != nil:
			v.Gather(p.coded[i], rightRows)
		case at < 0 && right != nil:
			v.Gather(right.Columns[p.rightAt[i]], rightRows)
		default:
			v.Fill(c.Type.Kind(), types.Value{Null: true}, p.out.Rows)
		}
		p.out.Columns[i] = v
	}
	return &p.out
}

// useCodes makes the pairer emit a shared table's strings as codes, where it has them.
func (p *pairer) useCodes(t *hashTable) {
	p.table, p.coded = &t.rows.Batch, make([]*vector.Vector, len(p.columns))
	for i, at := range p.rightAt {
		if p.leftAt[i] < 0 && t.coded[at] != nil {
			p.coded[i] = t.coded[at].twin(t.rows.Columns[at])
		}
	}
}
