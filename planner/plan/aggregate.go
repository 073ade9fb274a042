package plan

import "fmt"

// Aggregate emits one row for each distinct value of Keys, or exactly one row if there are none.
type Aggregate struct {
	Input Node
	Keys  []Column
	Calls []AggregateCall
	// Partial lets a group come out several times, to be merged after an exchange.
	Partial bool
}

// An AggregateCall is one aggregate function of an input column.
type AggregateCall struct {
	Func     AggregateFunc
	Arg      Column // zero for CountRows
	Distinct bool
	Fraction Fraction // of a quantile
	Output   Column
}

// An AggregateFunc is a primitive aggregate. The binder builds others, such as avg, from these.
type AggregateFunc uint8

// The aggregate functions.
const (
	CountRows AggregateFunc = iota
	Count
	AddCounts // a sum of counts: a BIGINT, and 0 rather than NULL for no rows
	Sum
	Min
	Max
	QuantileDisc
	QuantileBelow // the two values that a continuous quantile lies between
	QuantileAbove
)

// Merge returns the function that combines partial results of f.
func (f AggregateFunc) Merge() AggregateFunc {
	if f == CountRows || f == Count {
		return AddCounts
	}
	return f
}

// Inputs returns the columns that the call reads.
func (c AggregateCall) Inputs() []Column {
	if c.Func == CountRows {
		return nil
	}
	return []Column{c.Arg}
}

func (c AggregateCall) String() string {
	name := [...]string{
		CountRows: "count", Count: "count", AddCounts: "sum", Sum: "sum", Min: "min", Max: "max",
		QuantileDisc: "quantile_disc", QuantileBelow: "quantile_below", QuantileAbove: "quantile_above",
	}[c.Func]
	switch {
	case c.Func.IsQuantile():
		return fmt.Sprintf("%s(%s, %v)", name, c.Arg.Name, c.Fraction.Value)
	case c.Func == CountRows:
		return name + "(*)"
	case c.Distinct:
		return name + "(DISTINCT " + c.Arg.Name + ")"
	}
	return name + "(" + c.Arg.Name + ")"
}
