package plan

import "slices"

// Window adds a column for each call, computed over the rows that share Partition, in Order.
type Window struct {
	Input     Node
	Partition []Column
	Order     []SortKey
	Calls     []WindowCall
}

// A WindowCall is one window function.
type WindowCall struct {
	Func   WindowFunc
	Output Column
}

// A WindowFunc is a kind of window function.
type WindowFunc uint8

// The window functions.
const (
	RowNumber WindowFunc = iota
)

// Numbered returns input with a BIGINT column that counts each partition's rows, from 1.
func Numbered(input Node, partition []Column, order []SortKey, number Column) *Window {
	return &Window{Input: input, Partition: partition, Order: order, Calls: []WindowCall{{Func: RowNumber, Output: number}}}
}

func (n *Window) Columns() []Column {
	columns := slices.Clone(n.Input.Columns())
	for _, call := range n.Calls {
		columns = append(columns, call.Output)
	}
	return columns
}

func (n *Window) Inputs() []Node          { return []Node{n.Input} }
func (n Window) With(inputs ...Node) Node { n.Input = inputs[0]; return &n }

func (n *Window) String() string {
	return "Window" + clause("for each", n.Partition) + clause("by", n.Order)
}
