package plan

import (
	"fmt"
	"slices"

	"github.com/shufsql/shufsql/types"
)

// Window adds a column for each call, computed over the rows that share Partition, in Order.
type Window struct {
	Input     Node
	Partition []Column
	Order     []SortKey
	Calls     []WindowCall

	// Unread are the columns of Input that do not come out.
	Unread []Column
	// Top, unless it is zero, says that rows which TopBy ranks after it are not needed.
	Top   int64
	TopBy WindowFunc

	// The rest is set as stages are cut.
	Step        WindowStep
	StrideBytes int64  // the mean gap between the rows that SampleKeys picks
	Pages       []Page // in order; a slice's Source names some of these
	Summaries   int    // the exchange that Summarize wrote, if one was needed
}

// A WindowStep is one of the passes that a window makes over its rows.
type WindowStep uint8

// The steps, from the last to the first.
const (
	Compute    WindowStep = iota
	Summarize             // emits a row for each page of a partition that is cut, for the other pages to read
	SampleKeys            // emits the keys of a sample, from which the cuts are chosen
	KeepTop               // drops rows that are surely not among their partition's Top
)

// A Page is rows of an exchange that one task can sort in memory: either whole partitions of a
// window, or one range of a partition that is cut.
type Page struct {
	Exchange int
	Span     Span
	Rows     int64
	// First and End are the pages of the partition that it is part of. Unless that is cut, they name this page alone.
	First, End int
	// Tied says that all its keys are equal. Tied neighbours with the same Exchange and Span.First are peers.
	Tied bool
}

// IsCut reports whether the page holds only part of a partition.
func (p Page) IsCut() bool { return p.End-p.First > 1 }

// A WindowCall is one window function.
type WindowCall struct {
	Func      WindowFunc
	Aggregate AggregateFunc // of FrameAggregate and QuantileValue, as is Fraction
	Fraction  Fraction
	// Distinct is for Count, Sum and Concat. Sorted is for Concat, which with either takes function.Keyed strings in the order of their keys.
	Distinct, Sorted bool

	Arg Column
	// Present, if it is set, makes the functions that pick a row pass over those where it is NULL.
	Present Column
	N       Operand // ntile's buckets, the distance of lead and lag, or the position of nth_value
	Default Operand // of lead and lag
	Frame   Frame
	Output  Column
}

// UpToRow is the frame from the start of the partition through the current row.
func UpToRow() Frame { return Frame{End: Bound{Unit: ByRows}} }

// FillsForward reports whether the call takes the latest row so far that it does not pass over.
func (c WindowCall) FillsForward() bool {
	return c.Func == LastValue && c.Present.ID != 0 && c.Frame == UpToRow()
}

// An Operand is a column or, if that is not set, a constant.
type Operand struct {
	Column Column
	Value  types.Value
}

// A WindowFunc is a kind of window function.
type WindowFunc uint8

// The window functions. Those from NthValue on read their frame.
const (
	RowNumber WindowFunc = iota
	Rank
	DenseRank
	PercentRank
	CumeDist
	Ntile
	Lag
	Lead
	NthValue
	LastValue
	QuantileValue // the value at a quantile's rank, in a window that is ordered by it
	FrameAggregate
)

// IsRanking reports whether f numbers rows by what comes before them alone.
func (f WindowFunc) IsRanking() bool { return f <= DenseRank }

// A Frame is the rows of its partition that a call sees for each row. The zero Frame is all of them.
type Frame struct {
	Start, End Bound
	Exclude    Exclusion
}

// A Bound is one end of a frame.
type Bound struct {
	Unit      FrameUnit
	Preceding bool
	// Offset counts rows or groups of peers. By value, it is the value of Key at which the frame starts or ends.
	Offset Operand
	Key    Column // the order key, in Offset's type
}

// A FrameUnit is what a bound measures.
type FrameUnit uint8

// The units.
const (
	Unbounded FrameUnit = iota
	ByRows
	ByGroups
	ByValue
)

// IsCurrent reports whether the bound is the current row, or its peers.
func (b Bound) IsCurrent() bool {
	return (b.Unit == ByRows || b.Unit == ByGroups) && b.Offset == Operand{}
}

// An Exclusion is the rows that a frame leaves out.
type Exclusion uint8

// The exclusions.
const (
	ExcludeNothing Exclusion = iota
	ExcludeCurrent
	ExcludeGroup
	ExcludeTies
)

// Operands returns every place in the call that may name a column of the input.
func (c *WindowCall) Operands() []*Column {
	start, end := &c.Frame.Start, &c.Frame.End
	return []*Column{&c.Arg, &c.Present, &c.N.Column, &c.Default.Column, &start.Offset.Column, &start.Key, &end.Offset.Column, &end.Key}
}

// CallInputs returns the columns that the calls read, each once.
func (n *Window) CallInputs() (columns []Column) {
	for _, call := range n.Calls {
		for _, c := range call.Operands() {
			if c.ID != 0 && Position(columns, c.ID) < 0 {
				columns = append(columns, *c)
			}
		}
	}
	return columns
}

// Keys returns the order in which the calls see rows: by partition, and then by Order.
func (n *Window) Keys() (keys []SortKey) {
	for _, c := range n.Partition {
		keys = append(keys, SortKey{Column: c})
	}
	return append(keys, n.Order...)
}

// KeyColumns returns the columns of some sort keys.
func KeyColumns(keys []SortKey) []Column {
	columns := make([]Column, len(keys))
	for i, key := range keys {
		columns[i] = key.Column
	}
	return columns
}

// Numbered returns input with a BIGINT column that counts each partition's rows, from 1.
func Numbered(input Node, partition []Column, order []SortKey, number Column) *Window {
	return &Window{Input: input, Partition: partition, Order: order, Calls: []WindowCall{{Func: RowNumber, Output: number}}}
}

// Passed returns the columns of the input that come out.
func (n *Window) Passed() []Column {
	return slices.DeleteFunc(slices.Clone(n.Input.Columns()), func(c Column) bool { return Position(n.Unread, c.ID) >= 0 })
}

func (n *Window) Columns() []Column {
	switch n.Step {
	case KeepTop:
		return n.Input.Columns()
	case SampleKeys:
		return KeyColumns(n.Keys())
	case Summarize:
		return n.summaryColumns()
	}
	columns := n.Passed()
	for _, call := range n.Calls {
		columns = append(columns, call.Output)
	}
	return columns
}

// A summary holds the number of its page and how many groups of peers start in it, and then these for each call.
const (
	SummaryCount     = iota // of the rows that the call does not pass over
	SummaryState            // the aggregate of the whole page
	SummaryLastStart        // the last row's Key, for each bound by value
	SummaryLastEnd
	summaryParts
)

// SummaryAt returns the position of a call's part of a summary.
func SummaryAt(call, part int) int { return 2 + summaryParts*call + part }

func (n *Window) summaryColumns() []Column {
	columns := []Column{{Name: "page", Type: types.BigInt}, {Name: "peers", Type: types.BigInt}}
	for _, call := range n.Calls {
		columns = append(columns, Column{Name: "count", Type: types.BigInt}, call.Output, call.Frame.Start.Key, call.Frame.End.Key)
	}
	return columns
}

func (n *Window) Inputs() []Node          { return []Node{n.Input} }
func (n Window) With(inputs ...Node) Node { n.Input = inputs[0]; return &n }

func (n *Window) String() string {
	name := [...]string{
		Compute: "Window " + list(n.Calls), Summarize: "Summarize ranges", SampleKeys: "Sample", KeepTop: fmt.Sprint("Top ", n.Top),
	}[n.Step]
	return name + clause("for each", n.Partition) + clause("by", n.Order)
}

func (c WindowCall) String() string {
	if c.Func >= QuantileValue {
		return AggregateCall{Func: c.Aggregate, Arg: c.Arg, Distinct: c.Distinct, Fraction: c.Fraction}.String()
	}
	return [...]string{
		RowNumber: "row_number", Rank: "rank", DenseRank: "dense_rank", PercentRank: "percent_rank", CumeDist: "cume_dist",
		Ntile: "ntile", Lag: "lag", Lead: "lead", NthValue: "nth_value", LastValue: "last_value",
	}[c.Func] + "(" + c.Arg.Name + ")"
}
