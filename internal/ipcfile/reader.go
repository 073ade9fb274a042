package ipcfile

import (
	"context"
	"fmt"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/vector"
)

// maxNestedBytes limits one nested value, whose items pass through the Go heap.
const maxNestedBytes = 64 << 20

// A Reader reads some fields of a file, from one goroutine.
type Reader struct {
	in       input
	fields   []int
	arrays   []array
	byField  []*array // nil for those that are not read
	message  message
	from, to int64 // the rows of the last call to Next
	end      int64
	gathered []vector.Vector
}

// NewReader returns a reader whose buffers come from mem. It passes over a field that is negative.
func (f *File) NewReader(ctx context.Context, fields []int, mem memory.Allocator) *Reader {
	r := &Reader{
		in: input{ctx: ctx, mem: mem, file: f}, fields: fields, arrays: make([]array, len(fields)),
		byField: make([]*array, len(f.fields)), gathered: make([]vector.Vector, len(fields)),
	}
	for i, field := range fields {
		if field >= 0 {
			r.arrays[i] = newArray(&r.in, f.fields[field])
			r.byField[field] = &r.arrays[i]
		}
	}
	return r
}

// Start moves to rows [firstRow, endRow) of a batch.
func (r *Reader) Start(batch int, firstRow, endRow int64) error {
	f := r.in.file
	r.to, r.end = firstRow, endRow
	if !slices.ContainsFunc(r.fields, func(field int) bool { return field >= 0 }) {
		return nil
	}
	err := r.in.readMessage(f.Batches[batch].offset, &r.message)
	b := binder{r.message, &f.Batches[batch]}
	for i := 0; i < len(f.fields) && err == nil; i++ {
		err = b.bind(f.fields[i], r.byField[i])
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.Name(), err)
	}
	return nil
}

// Next moves to up to maxRows more rows, and returns how many. That is zero at the end.
func (r *Reader) Next(maxRows int) (int, error) {
	rows := min(r.end-r.to, int64(maxRows))
	for i := 0; i < len(r.arrays) && rows > 0; i++ {
		if r.fields[i] < 0 {
			continue
		}
		var err error
		if rows, err = r.arrays[i].fit(r.to, rows); err != nil {
			return 0, r.locate(i, err)
		}
	}
	r.from, r.to = r.to, r.to+rows
	return int(rows), nil
}

// fit returns how many of some rows make a batch of the usual size, which is at least one.
func (a *array) fit(from, rows int64) (int64, error) {
	for ; rows > 1; rows /= 2 {
		if size, err := a.weigh(from, from+rows, vector.MaxTextBytes); err != nil || size <= vector.MaxTextBytes {
			return rows, err
		}
	}
	size, err := a.weigh(from, from+1, maxNestedBytes)
	if err == nil && size > maxNestedBytes && a.typ.IsNested() {
		err = fmt.Errorf("a nested value is over %d MiB, which is the limit", maxNestedBytes>>20)
	}
	return 1, err
}

// Column returns some of the current rows of the reader's i-th field.
func (r *Reader) Column(i int, rows []int32) (*vector.Vector, error) {
	v, err := r.arrays[i].read(r.from, r.to)
	if err != nil {
		return nil, r.locate(i, err)
	}
	if len(rows) < v.Len() {
		r.gathered[i].Gather(v, rows)
		v = &r.gathered[i]
	}
	return v, nil
}

func (r *Reader) locate(i int, err error) error {
	return fmt.Errorf("%s: column %q: %w", r.in.file.Name(), r.arrays[i].name, err)
}

// Close releases the file and the buffers.
func (r *Reader) Close() {
	for i, field := range r.fields {
		if field >= 0 {
			r.arrays[i].free()
		}
	}
	r.in.close()
}
