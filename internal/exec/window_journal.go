package exec

import (
	"errors"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A journal is a detour that takes entries one at a time, each a value and three integers.
// Each partition gives them back in the order that they came.
type journal struct {
	*detour
	pending *vector.Batch // has room for more than its rows
	targets []int32
	text    memory.Arena
}

func (p *Pipeline) newJournal(value types.Type, partitions int) (*journal, error) {
	columns := []plan.Column{{Name: "value", Type: value}, {Name: "a", Type: types.BigInt}, {Name: "b", Type: types.BigInt}, {Name: "c", Type: types.BigInt}}
	d, err := p.newDetour(&plan.Exchange{Input: &plan.Shuffled{Output: columns}, Partitions: partitions}, 0)
	j := &journal{detour: d, pending: vector.NewBatch(len(columns))}
	for i, c := range columns {
		j.pending.Columns[i].Reset(c.Type.Kind(), vector.RowsFor(len(columns)))
	}
	return j, err
}

// add copies an entry, whose value is not NULL.
func (j *journal) add(partition int, value types.Value, a, b, c int64) error {
	columns := j.pending.Columns
	if len(j.targets) == columns[0].Len() || j.text.UsedBytes()+int64(len(value.Str)) > vector.MaxTextBytes {
		if err := j.flush(); err != nil {
			return err
		}
	}
	if value.Str != "" {
		text, err := j.text.Alloc(j.p.mem, len(value.Str))
		if err != nil {
			return err
		}
		value.Str = memory.String(text[:copy(text, value.Str)])
	}
	row := len(j.targets)
	columns[0].SetValue(row, value)
	columns[1].Ints[row], columns[2].Ints[row], columns[3].Ints[row] = a, b, c
	j.targets = append(j.targets, int32(partition))
	return nil
}

func (j *journal) flush() error {
	b := vector.NewBatch(len(j.pending.Columns))
	b.Rows = len(j.targets)
	for i, v := range j.pending.Columns {
		b.Columns[i].Slice(v, 0, b.Rows)
	}
	err := errors.Join(j.p.ctx.Err(), j.writer.WriteTo(b, j.targets))
	j.targets = j.targets[:0]
	j.text.Clear()
	return err
}

// seal ends the writing.
func (j *journal) seal() error {
	err := errors.Join(j.flush(), j.writer.Close())
	j.text.Free(j.p.mem)
	j.pending, j.targets, j.Measured = nil, nil, j.Stats()
	return err
}

func (j *journal) read(partition int, next Consumer) error {
	r := spanReader{p: j.p, shuffle: j.Shuffle, reader: j.NewReader(exchange.Range{})}
	defer r.reader.Close()
	return r.read(plan.Span{First: partition, End: partition + 1}, next)
}
