package temp

import (
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/vector"
)

// An Insertion collects rows that a table gets all at once, or not at all. It is used from one goroutine.
type Insertion struct {
	table   *Table
	batch   *vector.Batch
	summary summary

	loose  looseRows // until there are too many
	store  *Store
	writer *exchange.Writer
}

// Insert calls fill, and adds the rows that it writes if it succeeds. It returns how many they were.
func (t *Table) Insert(fill func(*Insertion) error) (rows int64, err error) {
	in := &Insertion{table: t, batch: vector.NewBatch(len(t.columns)), summary: newSummary(t.columns)}
	err = fill(in)
	if in.store != nil {
		if closeErr := in.writer.Close(); err == nil {
			err = closeErr
		}
	}
	if err == nil {
		err = t.add(in)
	}
	if err == nil {
		return in.summary.rows, nil
	}
	if in.store != nil {
		err = errors.Join(err, in.store.Close())
	}
	return 0, err
}

// Write copies a record of at most vector.MaxRows that has the table's columns.
func (in *Insertion) Write(record arrow.RecordBatch) (err error) {
	t, b := in.table, in.batch
	b.Rows = int(record.NumRows())
	for i, v := range b.Columns {
		v.FromArrow(record.Column(i), 0, b.Rows)
		if t.columns[i].NotNull && vector.AnySet(v.Nulls) {
			return fmt.Errorf("NOT NULL constraint failed: %s.%s", t.name, t.columns[i].Name)
		}
	}
	in.summary.add(b)
	if in.store == nil {
		if in.loose.add(b) {
			return nil
		}
		if in.store, err = t.newStore(); err != nil {
			return err
		}
		in.writer = in.store.NewWriter()
		if err := in.loose.writeTo(in.writer, t.columns); err != nil {
			return err
		}
		in.loose = looseRows{}
	}
	return write(in.writer, b)
}
