package plan

import (
	"fmt"
	"slices"
)

// Aggregate emits one row for each distinct value of Keys, or exactly one row if there are none.
type Aggregate struct {
	Input Node
	Keys  []Column
	Calls []AggregateCall
	// Partial lets a group come out several times, to be merged after an exchange.
	Partial bool
}

// TakesRowsInOrder reports whether the aggregate has no keys, and a result that shows the order of its rows.
// A partial one then emits a row for each slice, and those are merged in order.
func (n *Aggregate) TakesRowsInOrder() bool {
	return len(n.Keys) == 0 && slices.ContainsFunc(n.Calls, func(c AggregateCall) bool { return c.Func.KeepsOrder() })
}

// An AggregateCall is one aggregate function of an input column. It passes over NULLs.
type AggregateCall struct {
	Func     AggregateFunc
	Arg      Column // zero for CountRows
	Distinct bool
	Fraction Fraction  // of a quantile; its direction also breaks the ties of Mode
	Order    []SortKey // of Concat
	Output   Column
}

// An AggregateFunc is a primitive aggregate. The binder builds others, such as avg, from these.
// Until Mode, the results for two sets of rows merge into that for both.
type AggregateFunc uint8

// The aggregate functions.
const (
	CountRows AggregateFunc = iota
	Count
	AddCounts // a sum of counts: a BIGINT, and 0 rather than NULL for no rows
	Sum
	Min
	Max
	Product
	BitAnd
	BitOr
	BitXor
	Moments    // a function.Moments, of doubles or of a function.Pair
	FirstLeast // of the function.Keyed values with the least key, the first
	LastLeast
	Concat       // the bytes of strings, end to end
	ConcatPlaced // likewise, of function.Placed strings, which know their place in the result
	Mode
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

// Merges returns the calls that combine partial results of some calls, which keep their columns.
func Merges(calls []AggregateCall) []AggregateCall {
	merges := make([]AggregateCall, len(calls))
	for i, call := range calls {
		merges[i] = AggregateCall{Func: call.Func.Merge(), Arg: call.Output, Output: call.Output}
	}
	return merges
}

// NeedsValues reports whether f needs each of its values, rather than a state of fixed size.
func (f AggregateFunc) NeedsValues() bool { return f >= Concat }

// KeepsOrder reports whether the order of its rows shows in f's result.
func (f AggregateFunc) KeepsOrder() bool { return f >= FirstLeast && f <= Concat }

// IgnoresRepeats reports whether f gives the same result however many times each value comes.
func (f AggregateFunc) IgnoresRepeats() bool {
	return f == Min || f == Max || f == BitAnd || f == BitOr || f == FirstLeast || f == LastLeast
}

// Inputs returns the columns that the call reads.
func (c AggregateCall) Inputs() []Column {
	if c.Func == CountRows {
		return nil
	}
	return append([]Column{c.Arg}, KeyColumns(c.Order)...)
}

func (c AggregateCall) String() string {
	name := [...]string{
		CountRows: "count", Count: "count", AddCounts: "sum", Sum: "sum", Min: "min", Max: "max", Product: "product",
		BitAnd: "bit_and", BitOr: "bit_or", BitXor: "bit_xor", Moments: "moments", FirstLeast: "first", LastLeast: "last",
		Concat: "concat", ConcatPlaced: "concat", Mode: "mode",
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
