package plan

// Union emits the rows of each branch in turn. Every branch has the columns of Output, under the same ids.
type Union struct {
	Branches []Node
	Output   []Column
}

// UnionOf returns the union of some inputs, each projected to output by its own expressions.
func UnionOf(output []Column, inputs []Node, exprs [][]*Expr) *Union {
	union := &Union{Output: output}
	for i, input := range inputs {
		union.Branches = append(union.Branches, &Project{Input: input, Output: output, Exprs: exprs[i]})
	}
	return union
}

func (n *Union) Columns() []Column { return n.Output }
func (n *Union) Inputs() []Node    { return append([]Node(nil), n.Branches...) }
func (n *Union) String() string    { return "Union" }

// With puts each branch's columns in the order of Output.
func (n Union) With(inputs ...Node) Node {
	n.Branches = make([]Node, len(inputs))
	for i, input := range inputs {
		n.Branches[i] = Keep(input, n.Output)
	}
	return &n
}
