package parquet

import (
	"fmt"
	"slices"
	"strings"

	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/shufsql/shufsql/types"
)

const maxSchemaDepth = 128

// A Schema is a file's fields.
type Schema struct {
	Fields []*Node

	elements []element
	nodes    []*Node // for each element
	leaves   []*leaf
}

// A Node is a field, or a part of one, as SQL sees it: without the groups that only mark a list.
type Node struct {
	Name string
	Type types.Type
	// Unreadable, if it is not empty, says why the node has no type.
	Unreadable string

	children []*Node // a struct's fields, or the element of a list or a map
	leaf     *leaf
	// From the definition level defined, the node is not NULL. At the next one, a list is not empty.
	defined int32
	// repetition is the level at which a list's later elements start.
	repetition int32
}

// A leaf is how one column of values is stored.
type leaf struct {
	index               int
	path                []string
	physical            pq.Type
	length              int // of a FIXED_LEN_BYTE_ARRAY
	logical             logicalType
	typ                 types.Type
	plain               plainDecoder
	defined, repetition int32 // the greatest levels
	// ordered says that the bounds in statistics follow the type's order, and verbatim that decoding changes no value.
	ordered, verbatim bool
	julian            bool
}

// A schemaBuilder turns the flattened tree of elements into nodes.
type schemaBuilder struct {
	*Schema
	quirks quirks
	orders []int
	next   int
	path   []string
	err    error
}

func newSchema(encoded []byte, q quirks) (*Schema, error) {
	b, r := schemaBuilder{Schema: new(Schema), quirks: q}, listIn(encoded)
	r.items(func() { b.elements = append(b.elements, r.element()) })
	if r.failed || len(b.elements) == 0 {
		return nil, errBadFooter
	}
	r = listIn([]byte(q.orders))
	r.items(func() { r.fields(func(order int) { b.orders = append(b.orders, order) }) })
	b.nodes, b.next = make([]*Node, len(b.elements)), 1
	if b.Fields = b.children(&b.elements[0], levels{}); b.err == nil && b.next != len(b.elements) {
		b.err = errBadFooter
	}
	return b.Schema, b.err
}

type levels struct{ defined, repetition int32 }

func (b *schemaBuilder) children(parent *element, at levels) (nodes []*Node) {
	for range parent.children.value {
		if b.next == len(b.elements) {
			b.err = errBadFooter
		} else if len(b.path) == maxSchemaDepth {
			b.err = fmt.Errorf("the schema nests deeper than the limit of %d", maxSchemaDepth)
		}
		if b.err != nil {
			return nil
		}
		nodes = append(nodes, b.field(at))
	}
	return nodes
}

// field builds the next element. A repeated one is a list that is never NULL.
func (b *schemaBuilder) field(parent levels) *Node {
	position, at := b.next, parent
	e := &b.elements[position]
	b.next, b.path = b.next+1, append(b.path, e.name)
	if e.repetition.value != requiredField {
		at.defined++
	}
	if e.repetition.is(repeatedField) {
		at.repetition++
	}
	node := &Node{Name: e.name, defined: at.defined}
	if e.children.value > 0 || !e.physical.present {
		b.group(node, position, at)
	} else {
		b.primitive(node, e, at)
	}
	if e.repetition.is(repeatedField) {
		list := &Node{Name: e.name, defined: parent.defined, repetition: at.repetition}
		list.holds(node)
		node = list
	}
	b.nodes[position], b.path = node, b.path[:len(b.path)-1]
	return node
}

func (n *Node) holds(elem *Node) {
	n.children, n.Type, n.Unreadable = []*Node{elem}, types.List(elem.Type), elem.Unreadable
}

func (b *schemaBuilder) group(node *Node, position int, at levels) {
	e := &b.elements[position]
	node.children = b.children(e, at)
	logical := e.logicalType().id
	switch {
	case len(node.children) == 0:
		node.Unreadable = "a group without fields is not supported"
	case logical == variantLogical:
		node.Unreadable = "the Parquet type VARIANT is not supported"
	case len(node.children) == 1 && b.elements[position+1].repetition.is(repeatedField) && (logical == listLogical || logical == mapLogical):
		b.collection(node, position, logical == mapLogical)
	default:
		fields := make([]types.Field, len(node.children))
		for i, child := range node.children {
			if fields[i] = (types.Field{Name: child.Name, Type: child.Type}); node.Unreadable == "" {
				node.Unreadable = child.Unreadable
			}
		}
		node.Type = types.Struct(fields...)
	}
}

// collection makes a list or a map of a group whose one field is repeated, by the format's rules for older writers.
func (b *schemaBuilder) collection(node *Node, position int, isMap bool) {
	repeated, inner := node.children[0], &b.elements[position+1]
	elem := repeated.children[0]
	isStruct := elem.Type.ID == types.StructID
	wraps := isStruct && len(elem.children) == 1
	if !isMap {
		wraps = wraps && !b.elements[position+2].repetition.is(repeatedField) && inner.name != "array" && inner.name != node.Name+"_tuple"
	}
	if wraps {
		// A map without values is a list of its keys.
		elem = elem.children[0]
	}
	node.repetition = repeated.repetition
	if node.holds(elem); isMap && !wraps && isStruct && len(elem.children) == 2 {
		key, value := elem.children[0], elem.children[1]
		key.Name, value.Name, node.Type = "key", "value", types.Map(key.Type, value.Type)
		elem.Type = node.Type.Elem()
	}
	b.nodes[position+1] = node
}

// The members of the union ColumnOrder.
const (
	typeDefinedOrder = iota + 1
	totalFloatOrder
)

func (b *schemaBuilder) primitive(node *Node, e *element, at levels) {
	l := &leaf{
		index: len(b.leaves), path: slices.Clone(b.path), physical: pq.Type(e.physical.value), length: int(int32(e.length.value)),
		logical: e.logicalType(), defined: at.defined, repetition: at.repetition,
	}
	if l.logical.id == noLogical && l.physical == pq.Types.ByteArray && b.quirks.binaryAsString {
		l.logical.id = stringLogical
	}
	if l.chooseDecoder(); l.plain.decode == nil {
		node.Unreadable = fmt.Sprintf("the Parquet type %s with the annotation %s is not supported", l.physical, l.logical)
	}
	if l.index < len(b.orders) {
		order := b.orders[l.index]
		l.ordered = l.ordered && (order == typeDefinedOrder || order == totalFloatOrder && l.typ.IsFloat())
	}
	if l.logical.id == decimalLogical && l.holdsBytes() && b.quirks.unsignedDecimals {
		l.ordered = false
	}
	julian := b.quirks.julianDates && (l.typ == types.Date || l.typ == types.TimestampTZ || l.typ == types.Timestamp && e.logical.id == noLogical)
	if l.physical == pq.Types.Int96 {
		julian = b.quirks.julianInt96
	}
	if julian && node.Unreadable == "" {
		l.plain, l.verbatim, l.julian = l.plain.fromJulian(l.typ, b.quirks.writtenInUTC), false, true
	}
	node.leaf, node.Type, b.leaves = l, l.typ, append(b.leaves, l)
}

// Member returns the field that a path of names leads to through structs, or nil if there is none.
func (n *Node) Member(path ...string) *Node {
	for _, name := range path {
		if n == nil || n.Type.ID != types.StructID {
			return nil
		}
		at := slices.IndexFunc(n.children, func(c *Node) bool { return c.Name == name })
		if at < 0 {
			at = slices.IndexFunc(n.children, func(c *Node) bool { return strings.EqualFold(c.Name, name) })
		}
		if at < 0 {
			return nil
		}
		n = n.children[at]
	}
	return n
}

// eachLeaf visits the leaves that reading n as a type needs.
func (n *Node) eachLeaf(t types.Type, visit func(*leaf)) {
	switch {
	case n.leaf != nil:
		visit(n.leaf)
	case n.Type.ID != types.StructID:
		n.children[0].eachLeaf(t.Elem(), visit)
	default:
		members, witness := n.members(t)
		for i, member := range members {
			if member != nil {
				member.eachLeaf(t.Child(i), visit)
			}
		}
		if witness != nil {
			witness.eachLeaf(witness.leastType(), visit)
		}
	}
}

// members returns a struct's node for each field of t, or nil. If it has none of them, some
// other field must be read as a witness of where the struct is NULL.
func (n *Node) members(t types.Type) (members []*Node, witness *Node) {
	witness = n.children[0]
	for i, field := range t.Fields() {
		var member *Node
		if i < len(n.children) && n.children[i].Name == field.Name {
			member = n.children[i]
		} else {
			member = n.Member(field.Name)
		}
		if members = append(members, member); member != nil {
			witness = nil
		}
	}
	return members, witness
}

// leastType returns n's type without all but its first leaf.
func (n *Node) leastType() types.Type {
	switch {
	case n.leaf != nil:
		return n.Type
	case n.Type.ID == types.StructID:
		return types.Struct(types.Field{Name: n.children[0].Name, Type: n.children[0].leastType()})
	}
	return types.List(n.children[0].leastType())
}
