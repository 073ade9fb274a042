package plan

// Shared reads rows that are computed once, for every Shared with the same ID.
// They are not among its Inputs, so that passes over a plan meet a tree.
type Shared struct {
	ID int
	// Rows reads no column of an outer query. In a physical plan it is an Exchange.
	Rows Node
	// Filters are those above this reader, so that a row which no reader wants need not be computed.
	Filters []*Expr
	Output  []Column // among those of Rows
}

// Share returns a reader of n.
func Share(n Node, ids *IDs) *Shared { return &Shared{ID: ids.NewID(), Rows: n, Output: n.Columns()} }

func (n *Shared) Columns() []Column { return n.Output }
func (n *Shared) Inputs() []Node    { return nil }
func (n *Shared) With(...Node) Node { return n }
func (n *Shared) String() string    { return "Shared" }

// Walk calls visit for n and every node below it, including the rows of each Shared, once.
func Walk(n Node, visit func(Node)) {
	seen := map[int]bool{}
	var walk func(Node)
	walk = func(n Node) {
		visit(n)
		if shared, ok := n.(*Shared); ok && !seen[shared.ID] {
			seen[shared.ID] = true
			walk(shared.Rows)
		}
		for _, input := range n.Inputs() {
			walk(input)
		}
	}
	walk(n)
}

// Recursion emits the rows of Seed, and then those of Step, again and again until it has none.
// Both have the columns of Output, under the same ids.
type Recursion struct {
	ID         int
	Seed, Step Node
	Output     []Column
	// Enough, if it is not zero, is a number of rows after which no more are needed.
	Enough int64
}

func (n *Recursion) Columns() []Column { return n.Output }
func (n *Recursion) Inputs() []Node    { return []Node{n.Seed, n.Step} }
func (n *Recursion) String() string    { return "Recursion" }

// With puts the columns of both inputs in the order of Output.
func (n Recursion) With(inputs ...Node) Node {
	n.Seed, n.Step = Keep(inputs[0], n.Output), Keep(inputs[1], n.Output)
	return &n
}

// Previous is the rows that a Recursion made in its last round, or in all rounds so far.
type Previous struct {
	ID        int // of the Recursion
	AllRounds bool
	Output    []Column
}

func (n *Previous) Columns() []Column { return n.Output }
func (n *Previous) Inputs() []Node    { return nil }
func (n *Previous) With(...Node) Node { return n }

func (n *Previous) String() string {
	if n.AllRounds {
		return "Read all rounds"
	}
	return "Read the last round"
}
