package plan

import "github.com/shufsql/shufsql/types"

// A Table describes a source of rows. The source itself is found by ID in the process that scans it.
type Table struct {
	ID     int
	Name   string
	Fields []Field
	Rows   int64
}

// A Field is a column of a table.
type Field struct {
	Name string
	Type types.Type
	// Unreadable, if it is not empty, says why a query cannot use the column.
	Unreadable string
	// Stats is for estimates alone: it may come from a sample of the table.
	Stats Stats
}

// Stats is what is known about a column's values in some rows, without reading them.
type Stats struct {
	// If Bounded, every value lies between Min and Max, which need not occur.
	Bounded  bool
	Min, Max types.Value

	NoNulls, OnlyNulls bool

	// Estimates, or zero.
	Distinct  int64
	TextBytes int64 // of the mean string
}
