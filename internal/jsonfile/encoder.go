package jsonfile

import (
	"errors"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/textfile"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// An encoder turns the JSON of one column into nested values.
type encoder struct {
	*Cursor
	root    place
	out     memory.Array[byte]
	ends    []int
	failure error
}

// A place is a column, with what one cursor keeps for it.
type place struct {
	*column
	children []place
	null     []byte // as an item

	keys keyTable
	// starts holds where each field's value is, once an object has had its keys out of order.
	starts []int
	seen   map[string]bool // the keys of a map
}

func newPlace(c *column) place {
	p := place{column: c, null: c.decoder.Type.AppendNullItem(nil)}
	for i := range c.children {
		p.children = append(p.children, newPlace(&c.children[i]))
		p.keys.add(c.children[i].key)
	}
	return p
}

func (e *encoder) encodeAll(v *vector.Vector, spans []textfile.Span) error {
	v.Reset(types.StringKind, len(spans))
	e.out.Clear()
	ends := vector.Sized(&e.ends, len(spans))
	for row, s := range spans {
		if s.IsNull() || e.isNull(int(s.From)) || e.table.IgnoreErrors && !e.opens(&e.root, int(s.From)) {
			v.MakeNulls()[row] = true
		} else if e.items(&e.root, int(s.From)) == failed {
			return e.failure
		}
		ends[row] = len(e.out.Items)
	}
	// Only now is it known where the buffer lies.
	start, values := 0, v.Strings()
	for row, end := range ends {
		values[row], start = memory.String(e.out.Items[start:end]), end
	}
	return nil
}

// room returns the output, with capacity for size more bytes, and whether there is the memory.
func (e *encoder) room(size int) ([]byte, bool) {
	if cap(e.out.Items)-len(e.out.Items) < size {
		e.failure = errors.Join(e.failure, e.out.Reserve(e.mem, len(e.out.Items)+size))
	}
	return e.out.Items, e.failure == nil
}

// put appends some bytes and returns at, unless either has failed.
func (e *encoder) put(at int, data ...byte) int {
	out, ok := e.room(len(data))
	if !ok {
		return failed
	}
	e.out.Items = append(out, data...)
	return at
}

func (e *encoder) opens(p *place, at int) bool {
	if p.decoder.Type.ID == types.ListID {
		return e.text[at] == '['
	}
	return e.text[at] == '{'
}

func (e *encoder) misfit(p *place, at int) int {
	e.failure = &misfitError{at, textfile.Shorten(e.text[at:max(e.skipValue(at), at)]), p.decoder.Type}
	return failed
}

// item appends the value at a position as an item, and returns its end. The syntax has been checked.
func (e *encoder) item(p *place, at int) int {
	t := p.decoder.Type
	if e.text[at] == 'n' && e.isNull(at) {
		return e.put(at+4, p.null...)
	}
	if p.children == nil {
		return e.flatItem(p, at)
	}
	if e.table.IgnoreErrors && !e.opens(p, at) {
		return e.put(e.skipValue(at), p.null...)
	}
	out, ok := e.room(1)
	if !ok {
		return failed
	}
	e.out.Items = types.OpenItem(out)
	at = e.items(p, at)
	if out, ok = e.room(1); !ok {
		return failed
	}
	e.out.Items = t.CloseItem(out)
	return at
}

func (e *encoder) flatItem(p *place, at int) (end int) {
	var value []byte
	var rewrite func(dst, text []byte) []byte
	if first := e.text[at]; first == '"' && p.decoder.Type.ID != types.JSONID {
		var escaped bool
		end, escaped = e.skipString(at)
		if value = e.text[at+1 : end-1]; escaped {
			rewrite = appendUnescaped
		}
	} else {
		end = e.skipValue(at)
		if value = e.text[at:end]; first == '{' || first == '[' {
			rewrite = appendCompact
		}
	}
	if rewrite != nil {
		buf, err := e.scratch.Scratch(e.mem, len(value)+textfile.Padding)
		if e.failure = err; err != nil {
			return failed
		}
		value = rewrite(buf[:0], value)
	}
	if !e.putValue(p, value) && e.failure == nil {
		if e.table.IgnoreErrors {
			return e.put(end, p.null...)
		}
		return e.misfit(p, at)
	}
	return e.put(end)
}

// putValue appends padded text as an item of a flat type, and reports whether it could.
func (e *encoder) putValue(p *place, text []byte) bool {
	const widestItemBytes = 17
	out, ok := e.room(2*len(text) + widestItemBytes)
	if !ok {
		return false
	}
	if t := p.decoder.Type; t.ID == types.VarcharID || t.ID == types.JSONID {
		e.out.Items = types.AppendTextItem(out, memory.String(text))
		return true
	}
	value, ok := p.decoder.Decode(text)
	if ok {
		e.out.Items = p.decoder.Type.AppendItem(out, value)
	}
	return ok
}

// items appends the items of the nested value at a position.
func (e *encoder) items(p *place, at int) int {
	switch id := p.decoder.Type.ID; {
	case !e.opens(p, at):
		return e.misfit(p, at)
	case id == types.MapID:
		return e.entries(p, at)
	case id == types.StructID && p.starts == nil:
		return e.fieldsInOrder(p, at)
	case id == types.StructID:
		return e.fieldsInAnyOrder(p, at)
	}
	for at, more := e.nextElement(at, true); ; at, more = e.nextElement(at, false) {
		if !more {
			return at
		}
		if at = e.item(&p.children[0], at); at == failed {
			return failed
		}
	}
}

func (e *encoder) fieldsInOrder(p *place, start int) int {
	at, field, written := start, noMember, 0
	size, depth := len(e.out.Items), e.depth
	for at != failed {
		at, field = e.nextMember(&p.keys, at, field)
		upTo := field
		switch {
		case field == unknownKey:
			at = e.skipValue(at)
			continue
		case field == noMember:
			upTo = len(p.children)
		case field < written:
			p.starts, e.out.Items, e.depth = make([]int, len(p.children)), e.out.Items[:size], depth
			return e.fieldsInAnyOrder(p, start)
		}
		for ; written < upTo; written++ {
			at = e.put(at, p.children[written].null...)
		}
		if field == noMember || at == failed {
			break
		}
		at, written = e.item(&p.children[field], at), field+1
	}
	return at
}

func (e *encoder) fieldsInAnyOrder(p *place, at int) int {
	clear(p.starts)
	for field := noMember; ; at = e.skipValue(at) {
		if at, field = e.nextMember(&p.keys, at, field); field == noMember {
			break
		}
		if field != unknownKey {
			p.starts[field] = at
		}
	}
	for field, start := range p.starts {
		if start == 0 {
			e.put(0, p.children[field].null...)
		} else {
			e.item(&p.children[field], start)
		}
		if e.failure != nil {
			return failed
		}
	}
	return at
}

func (e *encoder) entries(p *place, start int) int {
	if clear(p.seen); p.seen == nil {
		p.seen = map[string]bool{}
	}
	for at, more := e.nextKey(start, true); ; at, more = e.nextKey(at, false) {
		if !more {
			return at
		}
		key := string(e.key)
		if p.seen[key] {
			e.failure = e.block.Errorf(at, "the key %q appears twice in one object, which is read as a MAP", key)
			return failed
		}
		p.seen[key] = true
		out, ok := e.room(1)
		if !ok {
			return failed
		}
		e.out.Items = types.OpenItem(out) // an entry is a struct
		e.keySpace = append(append(e.keySpace[:0], key...), make([]byte, textfile.Padding)...)
		if !e.putValue(&p.children[0], e.keySpace[:len(key)]) && e.failure == nil {
			return e.misfit(p, start)
		}
		if at = e.item(&p.children[1], at); at == failed {
			return failed
		}
	}
}
