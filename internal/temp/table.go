// Package temp holds the rows of temporary tables. They are in exchanges of one partition, which
// the pool may spill at any time, and in which a row keeps its position.
package temp

import (
	"errors"
	"slices"
	"sync"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A Table only grows, so a prefix of its rows is a snapshot. It is safe for concurrent use.
//
// A large insertion brings an exchange of its own, so one that fails leaves nothing behind. Small ones
// collect in a tail on the Go heap, and move together to an exchange that they share.
type Table struct {
	storage Storage
	name    string
	columns []Column

	mu        sync.Mutex
	refs      int
	stores    []*Store
	shared    *Store // of what was once the tail
	stretches []stretch
	tail      looseRows
	summary   summary
}

// A Column is a column of a Table.
type Column struct {
	Name    string
	Type    types.Type
	NotNull bool
}

// A stretch is rows [firstRow, firstRow+rows) of a store.
type stretch struct {
	store          *Store
	firstRow, rows int64
}

// NewTable returns an empty table with one reference.
func (s Storage) NewTable(name string, columns []Column) *Table {
	return &Table{storage: s, name: name, columns: columns, refs: 1, summary: newSummary(columns)}
}

// Retain adds a reference.
func (t *Table) Retain() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.refs++
}

// Release drops a reference, and with the last frees the table's memory and files.
func (t *Table) Release() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.refs--; t.refs == 0 {
		for _, s := range t.stores {
			err = errors.Join(err, s.Close())
		}
	}
	return err
}

// add makes an insertion's rows part of the table, or changes nothing.
func (t *Table) add(in *Insertion) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if in.store != nil || t.tail.sizeBytes+in.loose.sizeBytes > maxLooseBytes {
		if err := t.storeTail(); err != nil {
			return err
		}
	}
	if in.store != nil {
		t.stores, t.stretches = append(t.stores, in.store), append(t.stretches, stretch{in.store, 0, in.summary.rows})
	}
	t.tail.values, t.tail.sizeBytes = append(t.tail.values, in.loose.values...), t.tail.sizeBytes+in.loose.sizeBytes
	t.summary.merge(in.summary)
	return nil
}

func (t *Table) storeTail() (err error) {
	if len(t.tail.values) == 0 {
		return nil
	}
	if t.shared == nil {
		if t.shared, err = t.newStore(); err != nil {
			return err
		}
		t.stores = append(t.stores, t.shared)
	}
	// An attempt that failed may have left rows, which no stretch covers.
	added := stretch{t.shared, t.shared.Stats().Rows, int64(len(t.tail.values) / len(t.columns))}
	w := t.shared.NewWriter()
	if err := errors.Join(t.tail.writeTo(w, t.columns), w.Close()); err != nil {
		return err
	}
	if n := len(t.stretches); n > 0 && t.stretches[n-1].store == t.shared && t.stretches[n-1].firstRow+t.stretches[n-1].rows == added.firstRow {
		t.stretches[n-1].rows += added.rows
	} else {
		t.stretches = append(t.stretches, added)
	}
	t.tail = looseRows{}
	return nil
}

// Snapshot returns the rows that the table has now. They can be read for as long as it has a reference.
func (t *Table) Snapshot() (plan.Table, *Snapshot) {
	t.mu.Lock()
	defer t.mu.Unlock()
	described := plan.Table{Name: t.name, Rows: t.summary.rows}
	for i, c := range t.columns {
		described.Fields = append(described.Fields, plan.Field{Name: c.Name, Type: c.Type, Stats: t.summary.stats(i)})
	}
	return described, newSnapshot(t.columns, slices.Clone(t.stretches), t.tail)
}

func (t *Table) newStore() (*Store, error) {
	stored := make([]types.Type, len(t.columns))
	for i, c := range t.columns {
		stored[i] = c.Type
	}
	return t.storage.NewStore(stored, 1)
}

// write adds rows to the only partition.
func write(w *exchange.Writer, b *vector.Batch) error {
	var first [vector.MaxRows]int32
	return w.WriteTo(b, first[:b.Rows])
}
