package plan

// Exchange is the boundary between two stages: its input is run to the end and written to an
// exchange, which the stage above then reads.
type Exchange struct {
	Input Node
	// ID names the stage below and the exchange that it writes.
	ID    int
	Route Route
	Keys  []Column // for ByHash
	// Salts is how many of Keys, at the end, serve only to spread a group's DISTINCT values.
	Salts int

	// For ByRange.
	Order  []SortKey
	Ranks  *Ranks  // those of the Sort above
	Bounds *Values // in order; set once the rows have been sampled

	// Ranged asks for the least and greatest value of each integer key to be measured.
	Ranged bool

	Nulls      NullRoute
	Partitions int // set when the stage is cut

	// What the planner expects. MaxRows assumes that nothing filters or combines.
	Rows, MaxRows, RowBytes float64
}

// A Route is how an exchange chooses a row's partition.
type Route uint8

// The routes.
const (
	ByHash Route = iota
	// InOrder collects one partition, in the input's order.
	InOrder
	// ByRange sends a row below bound i to partition 2i, and a row equal to it to partition 2i+1.
	ByRange
	// Sampled sends every row to partition 0, and a sample of them to partition 1 as well.
	Sampled
)

// A NullRoute is where a row goes that has a NULL key.
type NullRoute uint8

// The routes for NULL keys.
const (
	HashNulls NullRoute = iota
	DropNulls
	SetNullsApart
)

// Shuffled stands for an Exchange that has been written. As a fragment's source, it may have only some of the columns.
type Shuffled struct {
	ID     int
	Output []Column
	// Kept says that its rows may be read again, and so must not be released.
	Kept bool
}

// Broadcast stands for a join's right side once it is a hash table that all tasks share.
type Broadcast struct {
	ID     int // of the exchange that it was built from
	Output []Column
}

// Build is the root of a stage that reads a join's right side to make something that all tasks share.
type Build struct {
	Input *Shuffled
	Keys  []Column
	Band  Band
	// Filter asks for what a KeyFilter tests, rather than for a Broadcast's table.
	Filter bool
}

// A Task is a unit of work that can run anywhere: a tree of nodes with no exchange but at its
// root, and the slices of input to push through it.
type Task struct {
	Fragment Node
	Slices   []Slice
}

// A Slice is some of a fragment's input. A group or a sorted range never spans slices.
type Slice struct {
	// Branches is the way down to the slice's leaf: the branch to take at each Union.
	Branches []int
	// Source is the rows of the fragment's leftmost leaf.
	Source Span
	// Sorted says that Source needs no sorting.
	Sorted bool

	// Build is the right-hand rows of the shuffled join that reads Source.
	Build Span
	// SharedSource and SharedBuild say that other slices match the same rows too, so that
	// their matches are recorded, and their leftovers are emitted by a later slice.
	SharedSource, SharedBuild bool

	// Leftovers, if it is not zero, is the ID of a join. The slice then matches nothing, and
	// emits that join's leftover rows of Source or of Build.
	Leftovers int
}

// A Span is rows [FirstRow, EndRow) of each of parts [First, End): the partitions of an exchange,
// or the row groups of a table. An EndRow of zero means all that there are.
type Span struct {
	First, End       int
	FirstRow, EndRow int64
}

// IsEmpty reports whether s names no part.
func (s Span) IsEmpty() bool { return s.First == s.End }

// Source returns the leftmost leaf of a tree, whose rows stream through it.
func Source(n Node) Node {
	for len(n.Inputs()) > 0 {
		n = n.Inputs()[0]
	}
	return n
}

// Streamed returns the nodes that rows stream through on their way to n, each after those that feed it, and then n.
func Streamed(n Node) (nodes []Node) {
	inputs := n.Inputs()
	if _, isUnion := n.(*Union); !isUnion {
		inputs = inputs[:min(len(inputs), 1)]
	}
	for _, input := range inputs {
		nodes = append(nodes, Streamed(input)...)
	}
	return append(nodes, n)
}
