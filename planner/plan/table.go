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
	// Hidden says that * leaves the column out.
	Hidden bool
	// Divisible says that a scan may read just some parts of the column, if it is nested.
	Divisible bool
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

// Files says how to make a table of some files.
type Files struct {
	Paths  []string // files, folders, globs and URLs
	Format Format   // empty if the files' names decide
	// Options are the named arguments of a function such as read_csv, by lower-case name.
	Options map[string]Option
	// Describe, if it is not empty, asks for facts about the files instead of their rows.
	Describe Footer
	// Zone is that of a TIMESTAMPTZ in text that gives none.
	Zone *types.Zone
}

// A Footer names a table of facts from the footers of Parquet files.
type Footer string

// The tables of facts, by the functions that give them.
const (
	FooterChunks    Footer = "parquet_metadata"
	FooterSchema    Footer = "parquet_schema"
	FooterFile      Footer = "parquet_file_metadata"
	FooterKeyValues Footer = "parquet_kv_metadata"
)

// A Likely guesses the filters on some columns of a table. No result may depend on it.
type Likely func(columns []Column) []*Expr

// A Format is a kind of file.
type Format string

// The formats.
const (
	Parquet Format = "Parquet"
	CSV     Format = "CSV"
	JSON    Format = "JSON"
	Arrow   Format = "Arrow"
)

// An Option is the constant value of a named argument: a scalar, a list or a struct.
type Option struct {
	Text string // of a scalar, as a cast to VARCHAR spells it
	// Type is the type that Text names, within an option that gives the types of columns.
	Type types.Type

	Nested bool
	Items  []Option // of a list or a struct
	Keys   []string // of a struct
}
