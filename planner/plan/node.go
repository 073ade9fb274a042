package plan

import (
	"slices"

	"github.com/shufsql/shufsql/types"
)

// A Node is a relational operator.
type Node interface {
	Columns() []Column
	Inputs() []Node
	// With returns a copy that has other inputs.
	With(inputs ...Node) Node
	// String describes the node, without its inputs.
	String() string
}

// MapInputs returns a copy of n with f applied to each input.
func MapInputs(n Node, f func(Node) Node) Node {
	inputs := n.Inputs()
	if len(inputs) == 0 {
		return n
	}
	for i, input := range inputs {
		inputs[i] = f(input)
	}
	return n.With(inputs...)
}

// Values is a list of rows of constant expressions.
type Values struct {
	Output []Column
	Rows   [][]*Expr
}

// Series counts from Start, by Step.
type Series struct {
	Output            Column
	Start, Step, Rows int64
}

// Filter keeps the rows for which every condition is true.
type Filter struct {
	Input      Node
	Conditions []*Expr
	Output     []Column
}

// Project computes one expression for each output column.
type Project struct {
	Input  Node
	Output []Column
	Exprs  []*Expr
}

// Expand emits each row once for each branch, projected by that branch's expressions.
type Expand struct {
	Input    Node
	Output   []Column
	Branches [][]*Expr
}

// Sort orders rows. With a Limit other than zero, it keeps only that many.
type Sort struct {
	Input Node
	Keys  []SortKey
	Limit int64
	// Partial lets more than Limit rows come out, in any order, so long as the first Limit are among them.
	Partial bool
	Ranks   *Ranks
}

// A SortKey is one column of an ordering.
type SortKey struct {
	Column                 Column
	Descending, NullsFirst bool
}

// Limit skips Offset rows and keeps the next Count.
type Limit struct {
	Input         Node
	Count, Offset int64
}

// NoLimit is the Count of a Limit that only skips.
const NoLimit = 1 << 62

// Keep returns n with only the given columns, in that order.
func Keep(n Node, columns []Column) Node {
	if slices.Equal(n.Columns(), columns) {
		return n
	}
	return &Project{Input: n, Output: columns, Exprs: Refs(columns)}
}

// Where returns the rows of n for which the conditions hold.
func Where(n Node, conditions ...*Expr) Node {
	if len(conditions) == 0 {
		return n
	}
	return &Filter{Input: n, Conditions: conditions, Output: n.Columns()}
}

// An Extension adds computed columns to a node.
type Extension struct {
	project Project
	ids     *IDs
}

// Extend starts an extension of n.
func Extend(n Node, ids *IDs) *Extension {
	return &Extension{Project{Input: n, Output: slices.Clone(n.Columns()), Exprs: Refs(n.Columns())}, ids}
}

// Column returns the column that holds e, adding one if none does.
func (x *Extension) Column(e *Expr) Column {
	p := &x.project
	at := slices.IndexFunc(p.Exprs, e.Same)
	if at < 0 {
		at = len(p.Exprs)
		p.Output, p.Exprs = append(p.Output, x.ids.NewColumn(e.String(), e.Type)), append(p.Exprs, e)
	}
	return p.Output[at]
}

// Node returns the node with the columns added so far.
func (x *Extension) Node() Node {
	if len(x.project.Output) == len(x.project.Input.Columns()) {
		return x.project.Input
	}
	p := x.project
	return &p
}

// Kinds returns how each column is stored.
func Kinds(columns []Column) []types.Kind {
	kinds := make([]types.Kind, len(columns))
	for i, c := range columns {
		kinds[i] = c.Type.Kind()
	}
	return kinds
}

// MapExprs returns a copy of n with f applied to each of its own expressions.
func MapExprs(n Node, f func(*Expr) *Expr) Node {
	each := func(exprs []*Expr) []*Expr {
		mapped := make([]*Expr, len(exprs))
		for i, e := range exprs {
			mapped[i] = f(e)
		}
		return mapped
	}
	switch n := n.(type) {
	case *Filter:
		return &Filter{n.Input, each(n.Conditions), n.Output}
	case *Project:
		return &Project{n.Input, n.Output, each(n.Exprs)}
	case *Join:
		mapped := *n
		mapped.Conditions = each(n.Conditions)
		return &mapped
	case *Expand:
		mapped := &Expand{Input: n.Input, Output: n.Output}
		for _, branch := range n.Branches {
			mapped.Branches = append(mapped.Branches, each(branch))
		}
		return mapped
	case *Values:
		mapped := &Values{Output: n.Output}
		for _, row := range n.Rows {
			mapped.Rows = append(mapped.Rows, each(row))
		}
		return mapped
	}
	return n
}

// Exprs returns a node's own expressions.
func Exprs(n Node) (exprs []*Expr) {
	MapExprs(n, func(e *Expr) *Expr {
		exprs = append(exprs, e)
		return e
	})
	return exprs
}

// FreeColumns returns the columns that a plan reads from a query around it.
func FreeColumns(n Node) (free []Column) {
	var available []Column
	for _, input := range n.Inputs() {
		free, available = append(free, FreeColumns(input)...), append(available, input.Columns()...)
	}
	// What an input reads may be in available too: the right side of a lateral join reads the left.
	free = Inputs(append(Refs(free), Exprs(n)...)...)
	return slices.DeleteFunc(free, func(c Column) bool { return Position(available, c.ID) >= 0 })
}

// OneRow returns a row without columns.
func OneRow() *Values { return &Values{Rows: make([][]*Expr, 1)} }

// Draw adds a column of random integers below DrawRange. Each depends on Seed and its row's position alone.
type Draw struct {
	Input  Node
	Seed   uint64
	Output Column
}

// DrawRange is the number of values that a Draw can give.
const DrawRange = 1 << 62

// OrEmpty returns a call's result where an outer join may have left it NULL for want of rows.
func OrEmpty(call AggregateCall, result *Expr) *Expr {
	if call.Func.Merge() == AddCounts {
		return FirstOf(result, Const(result.Type, types.Value{}))
	}
	return result
}
