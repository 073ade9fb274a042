package vector

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
)

// spares hold the children of nested values on their way to or from Arrow.
var spares = sync.Pool{New: func() any { return new(Vector) }}

func (v *Vector) fromArrowStructs(arr *array.Struct, from, to int) {
	t, _ := types.FromArrow(arr.DataType())
	fields := make([]*Vector, arr.NumField())
	for i := range fields {
		fields[i] = spares.Get().(*Vector)
		defer spares.Put(fields[i])
		fields[i].FromArrow(arr.Field(i), from, to)
	}
	v.own.text = v.PackColumns(v.own.text[:0], t, fields)
}

func (v *Vector) fromArrowLists(arr array.ListLike, from, to int) {
	t, _ := types.FromArrow(arr.DataType())
	first, _ := arr.ValueOffsets(from)
	offsets := Sized(&v.own.codes, v.rows+1)
	offsets[0] = 0
	for row := range v.rows {
		_, end := arr.ValueOffsets(from + row)
		offsets[row+1] = int32(end - first)
	}
	elements := spares.Get().(*Vector)
	defer spares.Put(elements)
	elements.FromArrow(arr.ListValues(), int(first), int(first)+int(offsets[v.rows]))
	v.own.text = v.PackLists(v.own.text[:0], t, elements, offsets)
}

// toArrowChildren returns the children of v as an Arrow array of type dt, which the caller releases even
// on failure. A list's offsets come from allocate.
func (v *Vector) toArrowChildren(dt arrow.NestedType, mem arrowmemory.Allocator, allocate func(size int) []byte) (children []arrow.ArrayData, _ error) {
	if v.TextBytes() > math.MaxInt32 {
		return nil, fmt.Errorf("a batch of %d rows holds over 2 GiB of nested values", v.rows)
	}
	t, _ := types.FromArrow(dt)
	child, values := spares.Get().(*Vector), slices.Clone(v.Strings())
	defer spares.Put(child)
	for i, field := range dt.Fields() {
		if t.ID == types.StructID {
			child.TakeItems(t.Child(i), values)
		} else {
			child.UnpackLists(t, values, memory.Cast[int32](allocate(4*(v.rows+1))))
		}
		arr, err := child.ToArrow(field.Type, mem)
		if err != nil {
			return children, err
		}
		arr.Data().Retain()
		children = append(children, arr.Data())
		arr.Release()
	}
	return children, nil
}
