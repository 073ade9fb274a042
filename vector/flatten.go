package vector

import "github.com/shufsql/shufsql/types"

// A Flattener walks the lists of a batch side by side, a bounded number of elements at a time.
// A row has as many elements as its longest list, and the others are padded with NULL.
type Flattener struct {
	// Elements has a column for each list.
	Elements *Batch
	// Rows is the row that each element came from.
	Rows []int32
	// Runs is Rows in short.
	Runs []Run

	types   []types.Type
	lists   []*Vector
	rest    []string // of each list, in the row being walked
	row     int
	done    int // of the row's elements
	length  int
	maxRows int
}

// A Run is the elements [From, To) of a batch, which follow Skipped others of the same Row.
type Run struct{ Row, From, To, Skipped int }

// NewFlattener returns a flattener of lists that have these types.
func NewFlattener(lists []types.Type, maxRows int) *Flattener {
	return &Flattener{Elements: NewBatch(len(lists)), types: lists, rest: make([]string, len(lists)), maxRows: maxRows}
}

// Start takes a batch's lists.
func (f *Flattener) Start(lists []*Vector) { f.lists, f.row, f.done, f.length = lists, -1, 0, 0 }

// Next moves on to more elements, and reports whether there were any.
func (f *Flattener) Next() bool {
	for i, v := range f.Elements.Columns {
		v.Reset(f.types[i].Elem().Kind(), f.maxRows)
	}
	rows, filled := Sized(&f.Rows, f.maxRows), 0
	for f.Runs = f.Runs[:0]; filled < f.maxRows && (f.done < f.length || f.nextRow()); {
		to := min(filled+f.length-f.done, f.maxRows)
		for i, v := range f.Elements.Columns {
			f.rest[i] = v.ReadItems(f.types[i].Elem(), f.rest[i], filled, to)
		}
		Fill(rows[filled:to], int32(f.row))
		f.Runs = append(f.Runs, Run{f.row, filled, to, f.done})
		f.done, filled = f.done+to-filled, to
	}
	f.Rows, f.Elements.Rows = rows[:filled], filled
	for _, v := range f.Elements.Columns {
		nulls := v.Nulls
		if v.Slice(v, 0, filled); nulls != nil {
			v.Nulls = nulls[:filled]
		}
	}
	return filled > 0
}

// nextRow finds a row that has an element.
func (f *Flattener) nextRow() bool {
	for f.done, f.length = 0, 0; f.length == 0 && f.row+1 < f.lists[0].Len(); {
		f.row++
		for i, list := range f.lists {
			f.rest[i] = list.Strings()[f.row]
			f.length = max(f.length, f.types[i].Length(f.rest[i]))
		}
	}
	return f.length > 0
}
