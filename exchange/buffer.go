package exchange

import (
	"errors"
	"math"
	"math/bits"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A buffer collects a writer's rows, in arrival order, until they become a run.
type buffer struct {
	columns     []bufferColumn
	rows, bytes int
}

type bufferColumn struct {
	kind    types.Kind
	words   memory.Array[int64] // two for each wide value
	offsets memory.Array[int32]
	text    memory.Array[byte]
	nulls   memory.Array[bool] // as far as the last batch that had a NULL

	// magnitudes is the OR of every integer's significant bits, and says how narrowly they can be stored.
	magnitudes int64
	needsWide  bool
}

func (buf *buffer) append(mem Memory, b *vector.Batch) error {
	if buf.columns == nil {
		buf.columns = make([]bufferColumn, len(b.Columns))
	}
	for i, v := range b.Columns {
		c := &buf.columns[i]
		c.kind = v.Kind
		before := len(c.text.Items)
		if err := c.append(mem, v, buf.rows); err != nil {
			return err
		}
		buf.bytes += b.Rows*v.Kind.ValueBytes() + len(c.text.Items) - before
	}
	buf.rows += b.Rows
	return nil
}

func (c *bufferColumn) append(mem Memory, v *vector.Vector, at int) error {
	if vector.AnySet(v.Nulls) {
		if err := c.nulls.Extend(mem, at+v.Len()); err != nil {
			return err
		}
		copy(c.nulls.Items[at:], v.Nulls)
	}
	if v.Kind == types.StringKind {
		return c.appendStrings(mem, v, at)
	}
	at = len(c.words.Items)
	if err := c.words.Resize(mem, at+v.Len()*v.Kind.ValueBytes()/8); err != nil {
		return err
	}
	magnitudes := c.magnitudes
	if v.Kind == types.WideKind {
		var overflow int64
		dst := memory.Cast[types.Int128](c.words.Items[at:])[:len(v.Wides)]
		for i, value := range v.Wides {
			dst[i] = value
			magnitudes |= int64(value.Lo) ^ value.Hi
			overflow |= int64(value.Lo)>>63 ^ value.Hi
		}
		c.needsWide = c.needsWide || overflow != 0
	} else {
		dst := c.words.Items[at:][:len(v.Ints)]
		for i, value := range v.Ints {
			dst[i] = value
			magnitudes |= value ^ value>>63
		}
	}
	c.magnitudes = magnitudes
	return nil
}

func (c *bufferColumn) appendStrings(mem Memory, v *vector.Vector, at int) error {
	start := len(c.text.Items)
	end := start + v.TextBytes()
	if end > math.MaxInt32 {
		return errors.New("exchange: one batch holds over 2 GiB of text")
	}
	if err := errors.Join(c.offsets.Resize(mem, at+v.Len()+1), c.text.Resize(mem, end)); err != nil {
		return err
	}
	c.offsets.Items[at] = int32(start)
	vector.PackStrings(c.text.Items, c.offsets.Items[at:], v.Strings())
	return nil
}

// valueBytes returns the fewest bytes that hold each buffered number, or each string's offset.
func (c *bufferColumn) valueBytes() int {
	switch {
	case c.kind == types.StringKind:
		return 4
	case c.needsWide:
		return 16
	case c.kind == types.FloatKind:
		return 8
	}
	return signedBytes(c.magnitudes)
}

// signedBytes returns the size of the narrowest integer type that holds a magnitude.
func signedBytes(magnitude int64) int { return 1 << bits.Len(uint(bits.Len64(uint64(magnitude))/8)) }

// moveTo empties the buffer into r. A nil order keeps the rows as they are.
func (buf *buffer) moveTo(r *run, mem Memory, order []int32) (err error) {
	padded := func(size int) int { return (size + 15) &^ 15 }
	total := 0
	for i := range buf.columns {
		c := &buf.columns[i]
		if len(c.nulls.Items) > 0 {
			if err := c.nulls.Extend(mem, buf.rows); err != nil {
				return err
			}
		}
		total += padded((buf.rows+1)*c.valueBytes()) + padded(len(c.text.Items)) + padded(len(c.nulls.Items))
	}
	if total > 0 {
		if r.buf, err = mem.Alloc(total); err != nil {
			return err
		}
	}
	rest := r.buf
	carve := func(size int) []byte {
		part := rest[:size]
		rest = rest[padded(size):]
		return part
	}
	r.columns = make([]packedColumn, len(buf.columns))
	for i := range buf.columns {
		c, packed := &buf.columns[i], &r.columns[i]
		packed.valueBytes = c.valueBytes()
		packed.values, packed.text = carve((buf.rows+1)*packed.valueBytes), carve(len(c.text.Items))
		if len(c.nulls.Items) > 0 {
			packed.nulls = memory.Cast[bool](carve(buf.rows))
		}
		c.moveTo(packed, order)
	}
	buf.rows, buf.bytes = 0, 0
	return nil
}

func (c *bufferColumn) moveTo(packed *packedColumn, order []int32) {
	if packed.nulls != nil {
		reorder(packed.nulls, c.nulls.Items, order)
	}
	words, stride := c.words.Items, c.kind.ValueBytes()/8
	switch {
	case c.kind == types.StringKind:
		c.moveStrings(packed, order)
	case packed.valueBytes == 1:
		narrow(packed.values, words, stride, order)
	case packed.valueBytes == 2:
		narrow(memory.Cast[int16](packed.values), words, stride, order)
	case packed.valueBytes == 4:
		narrow(memory.Cast[int32](packed.values), words, stride, order)
	case packed.valueBytes == 8:
		narrow(memory.Cast[int64](packed.values), words, stride, order)
	default:
		reorder(memory.Cast[types.Int128](packed.values), memory.Cast[types.Int128](words), order)
	}
	c.words.Clear()
	c.offsets.Clear()
	c.text.Clear()
	c.nulls.Clear()
	c.magnitudes, c.needsWide = 0, false
}

func reorder[T any](dst, src []T, order []int32) {
	if order == nil {
		copy(dst, src)
	} else {
		vector.Gather(dst, src, order)
	}
}

// narrow is reorder for the low bytes of every stride-th word.
func narrow[T vector.Number](dst []T, words []int64, stride int, order []int32) {
	if order == nil {
		for i := range dst[:len(words)/stride] {
			dst[i] = T(words[i*stride])
		}
		return
	}
	dst = dst[:len(order)]
	for i, row := range order {
		dst[i] = T(words[int(row)*stride])
	}
}

func (c *bufferColumn) moveStrings(packed *packedColumn, order []int32) {
	offsets, from, text := packed.offsets(), c.offsets.Items, c.text.Items
	if order == nil {
		copy(offsets, from)
		copy(packed.text, text)
		return
	}
	// All the lengths first, so that those loads miss the cache together and not one by one.
	offsets[0] = 0
	at, ends := int32(0), offsets[1:][:len(order)]
	for i, row := range order {
		at += from[row+1] - from[row]
		ends[i] = at
	}
	const chunk = 32
	dst := packed.text
	for i, row := range order {
		start, to := int(from[row]), int(offsets[i])
		// A short string takes a whole chunk with it, which the next overwrites.
		if length := int(ends[i]) - to; length <= chunk && start+chunk <= len(text) && to+chunk <= len(dst) {
			moved := *(*[chunk]byte)(text[start:])
			*(*[chunk]byte)(dst[to:]) = moved
		} else {
			copy(dst[to:], text[start:start+length])
		}
	}
}

func (buf *buffer) free(mem Memory) {
	for i := range buf.columns {
		c := &buf.columns[i]
		c.words.Free(mem)
		c.offsets.Free(mem)
		c.text.Free(mem)
		c.nulls.Free(mem)
	}
	*buf = buffer{}
}
