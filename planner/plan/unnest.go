package plan

import "slices"

// Unnest repeats each row once for each element of its longest list, and adds the elements as columns.
type Unnest struct {
	Input           Node
	Lists, Elements []Column
}

func (n *Unnest) Columns() []Column       { return slices.Concat(n.Input.Columns(), n.Elements) }
func (n *Unnest) Inputs() []Node          { return []Node{n.Input} }
func (n Unnest) With(inputs ...Node) Node { n.Input = inputs[0]; return &n }
func (n *Unnest) String() string          { return "Unnest " + list(n.Lists) }
