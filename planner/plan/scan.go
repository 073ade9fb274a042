package plan

import "fmt"

// Scan reads a table.
type Scan struct {
	Table  *Table
	Read   []Column // what Filters and Output need
	Fields []int    // the table's field for each of Read
	// Members leads, for some of Read, from the table's field through its structs to the part that is read.
	// The structs within any column's type may have fewer fields than the table's do.
	Members map[ColumnID][]string
	Filters []*Expr
	// KeyFilters are tested after Filters. Dropping one changes no result.
	KeyFilters []KeyFilter
	// Extremes are columns of which only the least and the greatest value matter, so that a footer may answer for them.
	Extremes []ColumnID
	Hint     JoinHint
	Output   []Column
}

// A KeyFilter drops rows whose keys are surely absent from a join's build side.
type KeyFilter struct {
	ID   int // of the build side's exchange
	Keys []Column
}

func (n *Scan) String() string {
	return "Scan " + n.Table.Name + " (" + list(n.Output) + ")" + clause("where", n.Filters) + clause("with", n.KeyFilters)
}

func (f KeyFilter) String() string {
	return fmt.Sprintf("%s among the keys of stage %d", list(f.Keys), f.ID)
}
