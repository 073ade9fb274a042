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

	elems   []types.Type
	lists   []*Vector
	rest    []string // of each list, in the row being walked
	row     int
	done    int  // of the row's elements
	hasMore bool // the row has
	maxRows int
}

// A Run is the elements [From, To) of a batch, which follow Skipped others of the same Row.
type Run struct{ Row, From, To, Skipped int }

// NewFlattener returns a flattener of lists that have these types.
func NewFlattener(lists []types.Type, maxRows int) *Flattener {
	f := &Flattener{Elements: NewBatch(len(lists)), rest: make([]string, len(lists)), maxRows: maxRows}
	for _, t := range lists {
		f.elems = append(f.elems, t.Elem())
	}
	return f
}

// Start takes a batch's lists.
func (f *Flattener) Start(lists []*Vector) { f.lists, f.row, f.hasMore = lists, -1, false }

// Next moves on to more elements, and reports whether there were any.
func (f *Flattener) Next() bool {
	for i, v := range f.Elements.Columns {
		v.Reset(f.elems[i].Kind(), f.maxRows)
	}
	rows, filled := Sized(&f.Rows, f.maxRows), 0
	for f.Runs = f.Runs[:0]; filled < f.maxRows && (f.hasMore || f.nextRow()); {
		to := f.read(filled)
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

// read takes as many of the row's elements as fit from a position on, and returns where they end.
func (f *Flattener) read(from int) (to int) {
	f.hasMore, to = false, from
	for i, v := range f.Elements.Columns {
		var end int
		f.rest[i], end = v.readSome(f.elems[i], f.rest[i], from, f.maxRows)
		f.hasMore = f.hasMore || f.rest[i] != ""
		v.setNulls(end, to)
		for _, shorter := range f.Elements.Columns[:i] {
			shorter.setNulls(to, end)
		}
		to = max(to, end)
	}
	return to
}

// nextRow finds a row that has an element.
func (f *Flattener) nextRow() bool {
	for f.done = 0; !f.hasMore && f.row+1 < f.lists[0].Len(); {
		f.row++
		for i, list := range f.lists {
			f.rest[i] = list.Strings()[f.row]
			f.hasMore = f.hasMore || f.rest[i] != ""
		}
	}
	return f.hasMore
}
