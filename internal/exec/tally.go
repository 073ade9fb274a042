package exec

import (
	"math"
	"slices"
	"strings"
	"unsafe"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A tally counts values, and keeps them in order in a treap. Each node also describes the subtree under it.
type tally struct {
	mem  memory.Allocator
	kind types.Kind
	// sums asks for the sum of the distinct values, and modes for the highest count.
	sums, modes, overflowed bool
	maxBytes, maxValues     int64

	nodes       memory.Array[tallyNode] // the first stands for none
	text        memory.Array[byte]
	root, spare int32
	path        []tallyLink
	liveBytes   int64
	deadBytes   int64 // the text of values that have left
}

type tallyNode struct {
	// value is a number, the rank of a float, or the offset and size of a string.
	value    types.Int128
	count    int64
	children [2]int32

	total, distinct, mostCount int64
	sum                        types.Int128 // of floats, the bits of one
}

// A tallyLink is one side of a node.
type tallyLink struct{ node, side int32 }

// A tallied is a value in the form that a tally compares.
type tallied struct {
	number types.Int128
	text   string
}

func talliedOf(v *vector.Vector, row int) tallied {
	switch v.Kind {
	case types.StringKind:
		return tallied{text: v.Strings()[row]}
	case types.WideKind:
		return tallied{number: v.Wides[row]}
	case types.FloatKind:
		return tallied{number: types.Wide(types.FloatRank(v.Ints[row]))}
	}
	return tallied{number: types.Wide(v.Ints[row])}
}

func (t *tally) compare(a, b tallied) int {
	if t.kind == types.StringKind {
		return strings.Compare(a.text, b.text)
	}
	return a.number.Compare(b.number)
}

func (t *tally) node(at int32) *tallyNode { return &t.nodes.Items[at] }

// at returns a node's value, which lasts until the next change.
func (t *tally) at(node int32) tallied {
	value := t.node(node).value
	if t.kind == types.StringKind {
		return tallied{text: memory.String(t.text.Items[value.Lo:][:value.Hi])}
	}
	return tallied{number: value}
}

// value returns what talliedOf was given.
func (t *tally) value(v tallied) types.Value {
	switch t.kind {
	case types.IntKind:
		return types.Value{Int: int64(v.number.Lo)}
	case types.FloatKind:
		return types.Value{Int: unrankFloat(int64(v.number.Lo))}
	}
	return types.Value{Wide: v.number, Str: v.text}
}

const tallyNodeBytes = int64(unsafe.Sizeof(tallyNode{}))

// bytes returns the memory that a tally takes for the value.
func (v tallied) bytes() int64 { return tallyNodeBytes + int64(len(v.text)) }

// isFull is never true of one value, which cannot be divided.
func (t *tally) isFull() bool {
	distinct := t.node(t.root).distinct
	return distinct > t.maxValues || distinct > 1 && t.liveBytes > t.maxBytes
}

// cut returns a copy of the value that has part/whole of the distinct values before it.
func (t *tally) cut(part, whole int64) tallied {
	v := t.at(t.ranked(t.node(t.root).distinct*part/whole, false))
	v.text = strings.Clone(v.text)
	return v
}

func (t *tally) clear() error {
	t.nodes.Clear()
	t.text.Clear()
	t.root, t.spare, t.liveBytes, t.deadBytes = 0, 0, 0, 0
	return t.nodes.Extend(t.mem, 1)
}

// add changes a value's count by one, up or down.
func (t *tally) add(v tallied, change int64) error {
	if err := t.nodes.Reserve(t.mem, len(t.nodes.Items)+1); err != nil {
		return err
	}
	if err := t.text.Reserve(t.mem, len(t.text.Items)+len(v.text)); err != nil {
		return err
	}
	if t.change(v, change); t.deadBytes > t.maxBytes/4 {
		return t.dropDeadText()
	}
	return nil
}

func (t *tally) dropDeadText() error {
	var live memory.Array[byte]
	if err := live.Reserve(t.mem, len(t.text.Items)-int(t.deadBytes)); err != nil {
		return err
	}
	t.each(t.root, func(node int32) {
		text := t.at(node).text
		t.node(node).value.Lo = uint64(len(live.Items))
		live.Items = append(live.Items, text...)
	})
	t.text.Free(t.mem)
	t.text, t.deadBytes = live, 0
	return nil
}

// find returns a value's node, if it has one, and the way to its place.
func (t *tally) find(v tallied) (at int32, path []tallyLink) {
	nodes := t.nodes.Items
	for at, path = t.root, t.path[:0]; at != 0; {
		var side int
		n := &nodes[at]
		if t.kind == types.StringKind {
			order := strings.Compare(v.text, t.at(at).text)
			if order == 0 {
				break
			}
			side = vector.Bit(order > 0)
		} else {
			if n.value == v.number {
				break
			}
			side = vector.Bit(n.value.Hi < v.number.Hi) | vector.Bit(n.value.Hi == v.number.Hi)&vector.Bit(n.value.Lo < v.number.Lo)
		}
		at, path = n.children[side], append(path, tallyLink{at, int32(side)})
	}
	t.path = path
	return at, path
}

func (t *tally) change(v tallied, change int64) {
	at, path := t.find(v)
	distinct := change
	switch n := t.node(at); {
	case at == 0:
		for at = t.newNode(v); len(path) > 0 && priority(at) > priority(path[len(path)-1].node); path = path[:len(path)-1] {
			above := path[len(path)-1]
			t.node(above.node).children[above.side], t.node(at).children[1-above.side] = t.node(at).children[1-above.side], above.node
			t.update(above.node)
		}
		t.update(at)
	case n.count+change > 0:
		n.count, distinct = n.count+change, 0
		t.update(at)
	default:
		joined := t.join(n.children[0], n.children[1])
		n.children[0], t.spare, at = t.spare, at, joined
		t.liveBytes, t.deadBytes = t.liveBytes-v.bytes(), t.deadBytes+int64(len(v.text))
	}
	if len(path) == 0 {
		t.root = at
		return
	}
	above := path[len(path)-1]
	if t.node(above.node).children[above.side] = at; t.sums || t.modes {
		for _, link := range slices.Backward(path) {
			t.update(link.node)
		}
		return
	}
	// Counts need no look at the children, which would double the cache misses.
	for _, link := range path {
		n := t.node(link.node)
		n.total, n.distinct = n.total+change, n.distinct+distinct
	}
}

// priority is the least for the node that stands for none.
func priority(node int32) uint64 { return vector.Mix(uint64(node)) }

func (t *tally) newNode(v tallied) (at int32) {
	if at = t.spare; at != 0 {
		t.spare = t.node(at).children[0]
	} else {
		at = int32(len(t.nodes.Items))
		t.nodes.Items = t.nodes.Items[:at+1]
	}
	if t.kind == types.StringKind {
		v.number = types.Int128{Lo: uint64(len(t.text.Items)), Hi: int64(len(v.text))}
		t.text.Items = append(t.text.Items, v.text...)
	}
	*t.node(at), t.liveBytes = tallyNode{value: v.number, count: 1}, t.liveBytes+v.bytes()
	return at
}

// join returns one tree of two, of which the first has the lesser values.
func (t *tally) join(left, right int32) int32 {
	switch {
	case left == 0 || right == 0:
		return left + right
	case priority(left) > priority(right):
		t.node(left).children[1] = t.join(t.node(left).children[1], right)
		return t.update(left)
	}
	t.node(right).children[0] = t.join(left, t.node(right).children[0])
	return t.update(right)
}

func (t *tally) update(at int32) int32 {
	n := t.node(at)
	left, right := t.node(n.children[0]), t.node(n.children[1])
	n.total, n.distinct = left.total+n.count+right.total, left.distinct+1+right.distinct
	n.mostCount = max(left.mostCount, n.count, right.mostCount)
	if t.sums {
		own := n.value
		if t.kind == types.FloatKind {
			own.Lo = uint64(unrankFloat(int64(own.Lo)))
		}
		n.sum = t.plus(t.plus(left.sum, own), right.sum)
	}
	return at
}

func (t *tally) plus(a, b types.Int128) types.Int128 {
	if t.kind == types.FloatKind {
		return types.Int128{Lo: math.Float64bits(math.Float64frombits(a.Lo) + math.Float64frombits(b.Lo))}
	}
	sum, fits := a.Add(b)
	t.overflowed = t.overflowed || !fits
	return sum
}

// ranked returns the node of the value that has so many before it, counting repeats or not.
func (t *tally) ranked(rank int64, repeats bool) int32 {
	for at := t.root; ; {
		n := t.node(at)
		before, own := t.node(n.children[0]).total, n.count
		if !repeats {
			before, own = t.node(n.children[0]).distinct, 1
		}
		switch {
		case rank < before:
			at = n.children[0]
		case rank < before+own:
			return at
		default:
			at, rank = n.children[1], rank-before-own
		}
	}
}

// commonest returns the node of the least value that has the highest count.
func (t *tally) commonest() int32 {
	for at := t.root; ; {
		switch n := t.node(at); n.mostCount {
		case t.node(n.children[0]).mostCount:
			at = n.children[0]
		case n.count:
			return at
		default:
			at = n.children[1]
		}
	}
}

// each visits the nodes under one, in order.
func (t *tally) each(at int32, visit func(node int32)) {
	for ; at != 0; at = t.node(at).children[1] {
		t.each(t.node(at).children[0], visit)
		visit(at)
	}
}
