package exec

import (
	"errors"
	"io"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// SeenRows is a set of rows that lasts from one stage to the next. It cannot spill.
type SeenRows struct {
	env   *Env
	mem   *memory.Account
	table *groupTable
	keys  []eval.Evaluator
}

// NewSeenRows returns an empty set, which must be closed.
func (e *Env) NewSeenRows(columns []plan.Column) *SeenRows {
	s := &SeenRows{env: e, mem: e.Memory.Child()}
	var kinds []types.Kind
	for _, column := range columns {
		key := function.OrderKey(column.Ref())
		kinds, s.keys = append(kinds, key.Type.Kind()), append(s.keys, eval.Compiler{Columns: columns, Memory: s.mem}.Evaluator(key))
	}
	s.table = newGroupTable(s.mem, kinds, e.Seed)
	return s
}

// BytesWith returns about how large the set would be with so many more rows.
func (s *SeenRows) BytesWith(more exchange.Size) int64 {
	return s.table.bytes() + more.Bytes + 16*more.Rows
}

// Sift adds to the set the rows of an exchange, which has one partition and no row twice.
// It closes the exchange, and opens in its place one of those rows that were new.
func (s *SeenRows) Sift(rows *Shuffle) (fresh *Shuffle, err error) {
	defer func() { err = errors.Join(err, rows.Close()) }()
	if fresh, err = s.env.OpenShuffle(rows.Node); err != nil {
		return nil, err
	}
	reader, writer := rows.NewReader(exchange.Range{End: 1}), fresh.NewWriter()
	defer reader.Close()
	if err := errors.Join(s.copyNew(writer, reader), writer.Close()); err != nil {
		return nil, err
	}
	return fresh, s.env.Seal(fresh)
}

func (s *SeenRows) copyNew(writer *exchange.Writer, reader *exchange.Reader) error {
	keys, kept := make([]*vector.Vector, len(s.keys)), vector.NewBatch(len(s.keys))
	var groups, picked []int32
	for {
		b, err := reader.ReadBatch(nil)
		if errors.Is(err, io.EOF) {
			return nil
		}
		for i := 0; i < len(keys) && err == nil; i++ {
			keys[i], err = s.keys[i](b, vector.AllRows(b.Rows))
		}
		if err != nil {
			return err
		}
		known := int32(s.table.len())
		if err := s.table.assignByHash(vector.Sized(&groups, b.Rows), keys); err != nil {
			return err
		}
		picked = picked[:0]
		for row, group := range groups[:b.Rows] {
			if group >= known {
				picked = append(picked, int32(row))
			}
		}
		kept.Gather(b, picked)
		if err := writer.WriteBatch(kept); err != nil {
			return err
		}
	}
}

// Close frees the set. Repeated calls are harmless.
func (s *SeenRows) Close() { s.mem.Close() }
