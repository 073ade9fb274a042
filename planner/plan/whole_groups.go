package plan

// WholeGroups is an aggregate with quantiles, planned in two ways. Input sorts the values in ranges, which
// suits groups of any size. It starts from an exchange by the group keys, and if no partition of that proves
// large, Whole reads it instead and selects each group's quantiles without sorting.
type WholeGroups struct {
	Input    Node
	Exchange int        // its ID
	Whole    *Aggregate // without an Input
}

func (n *WholeGroups) Columns() []Column       { return n.Input.Columns() }
func (n *WholeGroups) Inputs() []Node          { return []Node{n.Input} }
func (n WholeGroups) With(inputs ...Node) Node { n.Input = inputs[0]; return &n }
func (n *WholeGroups) String() string          { return "Or, if no group is large: " + n.Whole.String() }

// Rows returns the exchange that both ways start from.
func (n *WholeGroups) Rows() *Exchange {
	for below := n.Input; ; below = below.Inputs()[0] {
		if x, ok := below.(*Exchange); ok && x.ID == n.Exchange {
			return x
		}
	}
}

// InRanges returns Input, reading other rows than the exchange's.
func (n *WholeGroups) InRanges(rows Node) Node {
	var replace func(Node) Node
	replace = func(below Node) Node {
		if x, ok := below.(*Exchange); ok && x.ID == n.Exchange {
			return rows
		}
		return MapInputs(below, replace)
	}
	return replace(n.Input)
}
