package plan

// How each node implements Node. Its String is in explain.go.

import "slices"

func (n *Scan) Columns() []Column { return n.Output }
func (n *Scan) Inputs() []Node    { return nil }
func (n *Scan) With(...Node) Node { return n }

func (n *Values) Columns() []Column { return n.Output }
func (n *Values) Inputs() []Node    { return nil }
func (n *Values) With(...Node) Node { return n }

func (n *Series) Columns() []Column { return []Column{n.Output} }
func (n *Series) Inputs() []Node    { return nil }
func (n *Series) With(...Node) Node { return n }

func (n *Shuffled) Columns() []Column { return n.Output }
func (n *Shuffled) Inputs() []Node    { return nil }
func (n *Shuffled) With(...Node) Node { return n }

func (n *Broadcast) Columns() []Column { return n.Output }
func (n *Broadcast) Inputs() []Node    { return nil }
func (n *Broadcast) With(...Node) Node { return n }

func (n *Filter) Columns() []Column       { return n.Output }
func (n *Filter) Inputs() []Node          { return []Node{n.Input} }
func (n Filter) With(inputs ...Node) Node { n.Input = inputs[0]; return &n }

func (n *Project) Columns() []Column       { return n.Output }
func (n *Project) Inputs() []Node          { return []Node{n.Input} }
func (n Project) With(inputs ...Node) Node { n.Input = inputs[0]; return &n }

func (n *Expand) Columns() []Column       { return n.Output }
func (n *Expand) Inputs() []Node          { return []Node{n.Input} }
func (n Expand) With(inputs ...Node) Node { n.Input = inputs[0]; return &n }

func (n *Aggregate) Inputs() []Node          { return []Node{n.Input} }
func (n Aggregate) With(inputs ...Node) Node { n.Input = inputs[0]; return &n }

func (n *Draw) Columns() []Column       { return slices.Concat(n.Input.Columns(), []Column{n.Output}) }
func (n *Draw) Inputs() []Node          { return []Node{n.Input} }
func (n Draw) With(inputs ...Node) Node { n.Input = inputs[0]; return &n }

func (n *Sort) Inputs() []Node          { return []Node{n.Input} }
func (n Sort) With(inputs ...Node) Node { n.Input = inputs[0]; return &n }

func (n *Limit) Columns() []Column       { return n.Input.Columns() }
func (n *Limit) Inputs() []Node          { return []Node{n.Input} }
func (n Limit) With(inputs ...Node) Node { n.Input = inputs[0]; return &n }

func (n *Exchange) Columns() []Column       { return n.Input.Columns() }
func (n *Exchange) Inputs() []Node          { return []Node{n.Input} }
func (n Exchange) With(inputs ...Node) Node { n.Input = inputs[0]; return &n }

func (n *Join) Columns() []Column       { return n.Output }
func (n *Join) Inputs() []Node          { return []Node{n.Left, n.Right} }
func (n Join) With(inputs ...Node) Node { n.Left, n.Right = inputs[0], inputs[1]; return &n }

func (n *Build) Columns() []Column       { return nil }
func (n *Build) Inputs() []Node          { return []Node{n.Input} }
func (n Build) With(inputs ...Node) Node { n.Input = inputs[0].(*Shuffled); return &n }

func (n *Aggregate) Columns() []Column {
	columns := slices.Clone(n.Keys)
	for _, call := range n.Calls {
		columns = append(columns, call.Output)
	}
	return columns
}

func (n *Sort) Columns() []Column {
	columns := slices.Clone(n.Input.Columns())
	if n.Ranks != nil {
		for _, pick := range n.Ranks.Picks {
			columns = append(columns, pick.Output)
		}
	}
	return columns
}
