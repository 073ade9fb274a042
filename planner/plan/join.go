package plan

import "slices"

// Join pairs the rows of Left and Right whose keys are equal and for which the conditions hold.
// When it runs, Right is built into a hash table and Left probes it.
type Join struct {
	Kind        JoinKind
	Left, Right Node
	Keys        []JoinKey
	Conditions  []*Expr
	Output      []Column
	// NullAware marks the anti join of NOT IN, which has one key and no conditions.
	// A NULL key on either side counts as a match.
	NullAware bool
	// Hint is what the user asked for Right.
	Hint JoinHint
	// ID tells a physical plan's joins apart.
	ID int
}

// A JoinHint asks for a table to be a join's build side.
type JoinHint uint8

// The hints.
const (
	NoHint JoinHint = iota
	BroadcastHint
	ShuffleHint
)

// HintOf returns the hint that all of a tree's scans carry.
func HintOf(n Node) (hint JoinHint) {
	if scan, ok := n.(*Scan); ok {
		return scan.Hint
	}
	for i, input := range n.Inputs() {
		if below := HintOf(input); i == 0 {
			hint = below
		} else if below != hint {
			return NoHint
		}
	}
	return hint
}

// A JoinKey is a column of each side, stored alike.
type JoinKey struct {
	Left, Right Column
}

// A JoinKind says which rows a join emits.
type JoinKind uint8

// The kinds of join.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	SemiJoin // left rows that have a match
	AntiJoin // left rows that have none
	RightSemiJoin
	RightAntiJoin
)

// Leftover is which of one side's rows a join emits alone, once it knows whether they matched.
type Leftover uint8

// The kinds of leftover.
const (
	NoRows Leftover = iota
	MatchedRows
	UnmatchedRows
)

var joinKinds = [...]struct {
	name        string
	swapped     JoinKind
	left, right Leftover
}{
	InnerJoin:     {"inner", InnerJoin, NoRows, NoRows},
	LeftJoin:      {"left", RightJoin, UnmatchedRows, NoRows},
	RightJoin:     {"right", LeftJoin, NoRows, UnmatchedRows},
	FullJoin:      {"full", FullJoin, UnmatchedRows, UnmatchedRows},
	SemiJoin:      {"semi", RightSemiJoin, MatchedRows, NoRows},
	AntiJoin:      {"anti", RightAntiJoin, UnmatchedRows, NoRows},
	RightSemiJoin: {"right semi", SemiJoin, NoRows, MatchedRows},
	RightAntiJoin: {"right anti", AntiJoin, NoRows, UnmatchedRows},
}

func (k JoinKind) String() string { return joinKinds[k].name }

// EmitsPairs reports whether matching rows come out side by side.
func (k JoinKind) EmitsPairs() bool { return k <= FullJoin }

// LeftLeftover returns which left rows come out alone.
func (k JoinKind) LeftLeftover() Leftover { return joinKinds[k].left }

// RightLeftover returns which right rows come out alone.
func (k JoinKind) RightLeftover() Leftover { return joinKinds[k].right }

// NewJoin returns a join that emits every column it can.
func NewJoin(kind JoinKind, left, right Node, conditions []*Expr) *Join {
	j := &Join{Kind: kind, Left: left, Right: right, Conditions: conditions}
	switch {
	case kind.EmitsPairs():
		j.Output = slices.Concat(left.Columns(), right.Columns())
	case kind.LeftLeftover() != NoRows:
		j.Output = left.Columns()
	default:
		j.Output = right.Columns()
	}
	return j
}

// Swapped returns the same join with its sides exchanged.
func (n Join) Swapped() *Join {
	keys := make([]JoinKey, len(n.Keys))
	for i, key := range n.Keys {
		keys[i] = JoinKey{key.Right, key.Left}
	}
	n.Kind, n.Left, n.Right, n.Keys = joinKinds[n.Kind].swapped, n.Right, n.Left, keys
	return &n
}

// CanSwap reports whether Swapped costs no more for each pair. A semi or anti join with conditions
// can stop at a row's first match only while that row is probing.
func (n *Join) CanSwap() bool {
	return n.Kind.EmitsPairs() || len(n.Conditions) == 0 && len(n.Keys) > 0 && !n.NullAware
}

// KeyColumns returns the key columns of each side.
func (n *Join) KeyColumns() (left, right []Column) {
	for _, key := range n.Keys {
		left, right = append(left, key.Left), append(right, key.Right)
	}
	return left, right
}

// A Band is up to two inequalities between the columns of a join's sides. It reads the right rows as
// intervals: one matches only if Start.Right <= Start.Left and End.Right >= End.Left. A key that is absent is zero.
type Band struct{ Start, End JoinKey }

// Band returns the inequalities that narrow the join's search most. Two that share a column bound it on both sides.
func (n *Join) Band() (band Band) {
	var starts, ends []JoinKey
	for _, e := range n.Conditions {
		if !e.Op.IsInequality() || e.Args[0].Op != ColumnRef || e.Args[1].Op != ColumnRef || e.Args[0].Within(n.Left.Columns()) == e.Args[1].Within(n.Left.Columns()) {
			continue
		}
		columns, op := Inputs(e), e.Op
		key := JoinKey{columns[0], columns[1]}
		if e.Args[1].Within(n.Left.Columns()) {
			key, op = JoinKey{key.Right, key.Left}, op.Mirrored()
		}
		if op.Accepts(1) {
			starts, band.Start = append(starts, key), key
		} else {
			ends, band.End = append(ends, key), key
		}
	}
	for _, start := range starts {
		for _, end := range ends {
			if start.Left.ID == end.Left.ID || start.Right.ID == end.Right.ID {
				return Band{start, end}
			}
		}
	}
	return band
}
