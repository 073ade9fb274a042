package plan

import "slices"

// Unnest repeats each row once for each element of its longest list, and adds the elements as columns.
type Unnest struct {
	Input           Node
	Lists, Elements []Column
	// Dropped is the columns of Input that are not passed on. A list would otherwise be repeated for each of its elements.
	Dropped []Column
}

// Kept returns the columns of Input that are passed on.
func (n *Unnest) Kept() []Column {
	return slices.DeleteFunc(slices.Clone(n.Input.Columns()), func(c Column) bool { return Position(n.Dropped, c.ID) >= 0 })
}

func (n *Unnest) Columns() []Column       { return append(n.Kept(), n.Elements...) }
func (n *Unnest) Inputs() []Node          { return []Node{n.Input} }
func (n Unnest) With(inputs ...Node) Node { n.Input = inputs[0]; return &n }
func (n *Unnest) String() string          { return "Unnest " + list(n.Lists) }
