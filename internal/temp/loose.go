package temp

import (
	"strings"
	"unsafe"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

const (
	// maxLooseBytes is enough for the values to fill a few pages of the pool.
	maxLooseBytes = 256 << 10
	valueBytes    = int(unsafe.Sizeof(types.Value{}))
)

// looseRows are a few rows on the Go heap. They are only appended to, so a copy is a snapshot.
type looseRows struct {
	values    []types.Value // row by row
	sizeBytes int
}

// add takes a batch unless that would make the rows too large.
func (l *looseRows) add(b *vector.Batch) bool {
	sizeBytes := l.sizeBytes + b.Rows*len(b.Columns)*valueBytes
	for _, v := range b.Columns {
		sizeBytes += v.TextBytes()
	}
	if sizeBytes > maxLooseBytes {
		return false
	}
	for row := range b.Rows {
		for _, v := range b.Columns {
			value := v.Value(row)
			value.Str = strings.Clone(value.Str)
			l.values = append(l.values, value)
		}
	}
	l.sizeBytes = sizeBytes
	return true
}

// load makes b hold rows [from, to).
func (l *looseRows) load(b *vector.Batch, columns []Column, from, to int) {
	b.Rows = to - from
	for i, v := range b.Columns {
		v.Reset(columns[i].Type.Kind(), b.Rows)
		for row := range b.Rows {
			v.SetValue(row, l.values[(from+row)*len(columns)+i])
		}
	}
}

func (l *looseRows) writeTo(w *exchange.Writer, columns []Column) error {
	b := vector.NewBatch(len(columns))
	for from, rows := 0, len(l.values)/len(columns); from < rows; from += b.Rows {
		l.load(b, columns, from, min(from+vector.MaxRows, rows))
		if err := write(w, b); err != nil {
			return err
		}
	}
	return nil
}
