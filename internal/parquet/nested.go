package parquet

import (
	"cmp"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

const (
	// windowEntries is how many entries the streams of one field decode ahead, together.
	windowEntries = 32 << 10
	// spareBytes is room for an item of fixed size, and for the ends of all the lists around it.
	spareBytes = 32 + maxSchemaDepth
)

// A nestedReader assembles structs, lists and maps from the entries of their leaves.
type nestedReader struct {
	typ     types.Type
	mem     memory.Allocator
	node    *Node
	root    *builder
	streams []*stream // of root's leaves
	ahead   int       // rows that Read passed

	text memory.Array[byte]
	ends []int
	out  vector.Vector
	err  error
}

// A builder makes the items of one node.
type builder struct {
	typ types.Type
	// streams are those of the leaves below. There are none if the file lacks the node, which is then NULL.
	streams             []*stream
	defined, repetition int32
	leaf                *leaf
	children            []*builder
	witness             *builder // of a struct; see Node.members
}

func (r *nestedReader) Reset(g *Group, node *Node) error {
	if r.node != node {
		r.Free()
		r.node, r.root = node, newBuilder(node, r.typ)
		r.streams = r.root.streams
	}
	r.mem, r.ahead, r.err = g.Scratch.Memory, 0, nil
	return r.root.reset(g, min(max(windowEntries/len(r.streams), 128), 8*vector.MaxRows))
}

func (r *nestedReader) Free() {
	for _, s := range r.streams {
		s.free()
	}
	if r.mem != nil {
		r.text.Free(r.mem)
	}
}

func newBuilder(node *Node, t types.Type) *builder {
	b := &builder{typ: t}
	if node == nil {
		return b
	}
	b.defined, b.repetition, b.leaf = node.defined, node.repetition, node.leaf
	switch {
	case node.leaf != nil:
		if b.streams = []*stream{new(stream)}; node.Type == types.Null {
			b.defined++
		}
	case node.Type.ID == types.StructID:
		members, witness := node.members(t)
		for i, member := range members {
			b.children = append(b.children, newBuilder(member, t.Child(i)))
		}
		if witness != nil {
			b.witness = newBuilder(witness, witness.leastType())
			b.streams = b.witness.streams
		}
	default:
		b.children = []*builder{newBuilder(node.children[0], t.Elem())}
	}
	for _, child := range b.children {
		b.streams = append(b.streams, child.streams...)
	}
	return b
}

func (b *builder) reset(g *Group, windowSize int) error {
	if b.leaf != nil {
		return b.streams[0].reset(g, b.leaf, b.typ, windowSize)
	}
	if b.witness != nil {
		return b.witness.reset(g, windowSize)
	}
	for _, child := range b.children {
		if err := child.reset(g, windowSize); err != nil {
			return err
		}
	}
	return nil
}

func (r *nestedReader) Available(most int) (_ int, err error) {
	for _, s := range r.streams {
		if most, err = s.available(most); err != nil {
			return 0, err
		}
	}
	return most, nil
}

func (r *nestedReader) Skip(n int64) error {
	r.skipRows(int(n) - r.ahead)
	r.ahead = 0
	return r.firstError()
}

func (r *nestedReader) skipRows(n int) {
	for i := 0; n > 0 && i < len(r.streams); i++ {
		r.streams[i].skipRows(n)
	}
}

func (r *nestedReader) firstError() error {
	for _, s := range r.streams {
		r.err = cmp.Or(r.err, s.err)
	}
	return r.err
}

func (r *nestedReader) Read(_ int, wanted []int32) (*vector.Vector, error) {
	r.out.Reset(types.StringKind, len(wanted))
	text, ends := r.text.Items[:0], vector.Sized(&r.ends, len(wanted))
	for i, row := range wanted {
		r.skipRows(int(row) - r.ahead)
		r.ahead = int(row) + 1
		if r.streams[0].definition() < r.root.defined {
			r.root.passEmpty()
			r.out.MakeNulls()[i] = true
		} else {
			text = r.appendContents(text, r.root)
		}
		ends[i] = len(text)
	}
	if err := r.firstError(); err != nil {
		return nil, err
	}
	all, values, start := memory.String(text), r.out.Strings(), 0
	for i, end := range ends {
		values[i], start = all[start:end], end
	}
	return &r.out, nil
}

// passEmpty moves past a NULL or an empty list, which is one entry in each leaf.
func (b *builder) passEmpty() {
	for _, s := range b.streams {
		s.definition()
		s.pass(1)
	}
}

// room returns text with space for some more bytes.
func (r *nestedReader) room(text []byte, more int) []byte {
	if cap(text)-len(text) < more+spareBytes {
		return r.grow(text, more+spareBytes)
	}
	return text
}

func (r *nestedReader) grow(text []byte, more int) []byte {
	if r.err == nil {
		r.text.Items = r.text.Items[:len(text)]
		r.err = r.text.Reserve(r.mem, len(text)+more)
	}
	if r.err != nil {
		// The rows end at once, and what is appended until then is dropped.
		for _, s := range r.streams {
			s.fail(r.err)
		}
		return text
	}
	return r.text.Items
}

// appendItem appends the item that starts at the streams' current entries.
func (r *nestedReader) appendItem(text []byte, b *builder) []byte {
	text = r.room(text, 0)
	switch {
	case len(b.streams) == 0 || b.streams[0].definition() < b.defined:
		b.passEmpty()
		return b.typ.AppendNullItem(text)
	case b.leaf == nil:
		return b.typ.CloseItem(r.appendContents(types.OpenItem(text), b))
	}
	s := b.streams[0]
	if s.valueAt >= s.ready && !s.decodeMore() {
		return text
	}
	at := s.valueAt
	s.at, s.valueAt = s.at+1, at+1
	switch s.kind {
	case types.IntKind:
		return types.AppendIntItem(text, s.decoded.Ints[at])
	case types.FloatKind:
		return types.AppendFloatItem(text, s.decoded.Ints[at])
	case types.WideKind:
		return types.AppendWideItem(text, s.decoded.Wides[at])
	}
	return r.appendText(text, s.texts[at])
}

// appendContents appends the items of a struct, a list or a map that is not NULL.
func (r *nestedReader) appendContents(text []byte, b *builder) []byte {
	if b.repetition == 0 {
		for _, child := range b.children {
			text = r.appendItem(text, child)
		}
		if b.witness != nil {
			kept := len(text)
			text = r.appendItem(text, b.witness)[:kept]
		}
		return text
	}
	first := b.streams[0]
	if first.definition() == b.defined {
		b.passEmpty()
		return text
	}
	for more := true; more; more = first.repeats(b.repetition) {
		if elem := b.children[0]; elem.leaf != nil && first.valueAt < first.ready && first.definitions[first.at] == elem.defined {
			text = r.appendValues(text, first)
		} else {
			text = r.appendItem(text, elem)
		}
	}
	return text
}

// appendValues appends a list's current element, which is decoded, and those that follow it until one is not, or is NULL.
func (r *nestedReader) appendValues(text []byte, s *stream) []byte {
	most := min(s.ready-s.valueAt, len(s.definitions)-s.at)
	definitions, repetitions := s.definitions[s.at:][:most], s.repetitions[s.at:][:most]
	n, defined, repetition := 1, s.leaf.defined, s.leaf.repetition
	for n < most && repetitions[n] == repetition && definitions[n] == defined {
		n++
	}
	at := s.valueAt
	s.at, s.valueAt = s.at+n, at+n
	if s.kind == types.StringKind {
		for _, value := range s.texts[at : at+n] {
			text = r.appendText(text, value)
		}
		return text
	}
	if text = r.room(text, n*(1+s.kind.ValueBytes())); r.err != nil {
		return text
	}
	switch s.kind {
	case types.IntKind:
		for _, v := range s.decoded.Ints[at : at+n] {
			text = types.AppendIntItem(text, v)
		}
	case types.FloatKind:
		for _, v := range s.decoded.Ints[at : at+n] {
			text = types.AppendFloatItem(text, v)
		}
	default:
		for _, v := range s.decoded.Wides[at : at+n] {
			text = types.AppendWideItem(text, v)
		}
	}
	return text
}

func (r *nestedReader) appendText(text []byte, value string) []byte {
	// A zero byte takes two.
	if text = r.room(text, 2*len(value)); r.err != nil {
		return text
	}
	return types.AppendTextItem(text, value)
}
