package ipcfile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// An array reads one field of a batch.
type array struct {
	*field
	in       *input
	length   int64
	hasNulls bool
	buffers  []buffer // the first is the validity bitmap
	children []array

	vector  vector.Vector
	words   vector.Vector // offsets or codes
	text    memory.Array[byte]
	rows    []int32
	columns []*vector.Vector
	entries *dictionary
}

func newArray(in *input, f *field) array {
	a := array{field: f, in: in}
	for _, child := range f.children {
		a.children = append(a.children, newArray(in, child))
	}
	return a
}

// A binder deals out a message's nodes and buffers to its fields, in order.
type binder struct {
	message
	batch *Batch
}

// bind points an array at its part of the message. If a is nil, it passes over the field.
func (b *binder) bind(f *field, a *array) error {
	buffers := int64(f.buffers)
	if f.layout == viewBytes {
		if len(b.viewBuffers) == 0 || uint64(b.viewBuffers[0]) > uint64(len(b.buffers)) {
			return errCorrupt
		}
		buffers, b.viewBuffers = buffers+b.viewBuffers[0], b.viewBuffers[1:]
	}
	if len(b.nodes) == 0 || uint64(len(b.buffers)) < uint64(2*buffers) {
		return errCorrupt
	}
	if a != nil {
		a.length, a.hasNulls = b.nodes[0], b.nodes[1] != 0 && f.layout != allNull
		a.buffers = slices.Grow(a.buffers[:cap(a.buffers)], max(int(buffers)-cap(a.buffers), 0))[:buffers]
		for i := range a.buffers {
			offset, size := b.buffers[2*i], b.buffers[2*i+1]
			if offset < 0 || size < 0 || offset > b.end-b.body || size > b.end-b.body-offset {
				return errCorrupt
			}
			a.buffers[i].reset(b.body+offset, size, b.codec)
		}
		if f.layout == coded {
			a.useDictionary(b.batch)
		}
	}
	b.nodes, b.buffers = b.nodes[2:], b.buffers[2*buffers:]
	for i, childField := range f.children {
		var child *array
		if a != nil {
			child = &a.children[i]
		}
		if err := b.bind(childField, child); err != nil {
			return err
		}
	}
	return nil
}

// values returns the second buffer's bytes for some rows.
func (a *array) values(from, to int64) ([]byte, error) {
	return a.buffers[1].slice(a.in, from*int64(a.width), to*int64(a.width))
}

// extent returns the bytes or the child's rows that some rows take. The ends of all the rows are left in a.words.
func (a *array) extent(from, to int64) (first, end int64, err error) {
	a.words.Reset(types.IntKind, int(to-from+1))
	ends := a.words.Ints
	if a.layout == fixedList || a.layout == fixedBytes {
		for i := range ends {
			ends[i] = (from + int64(i)) * int64(a.width)
		}
	} else if packed, err := a.values(from, to+1); err != nil {
		return 0, 0, err
	} else if vector.WidenSigned(ends, packed, a.width); ends[0] < 0 || !slices.IsSorted(ends) {
		return 0, 0, errCorrupt
	}
	return ends[0], ends[len(ends)-1], nil
}

// weigh estimates the memory that some rows take, and may stop counting once that is over a limit.
func (a *array) weigh(from, to, limit int64) (size int64, err error) {
	if from < 0 || from > to || to > a.length {
		return 0, errCorrupt
	}
	if size = 8 * (to - from); size == 0 || size > limit {
		return size, nil
	}
	switch a.layout {
	case fixedBytes, offsetBytes:
		first, end, err := a.extent(from, to)
		return size + min(end-first, 1<<50), err
	case viewBytes:
		views, err := a.values(from, to)
		for ; len(views) > 0; views = views[a.width:] {
			size += int64(binary.LittleEndian.Uint32(views))
		}
		return size, err
	case fixedList, offsetList:
		if from, to, err = a.extent(from, to); err != nil {
			return 0, err
		}
	case coded:
		err := a.entries.load(a)
		return size + (to-from)*a.entries.longest, err
	}
	for i := 0; i < len(a.children) && size <= limit; i++ {
		childSize, err := a.children[i].weigh(from, to, limit)
		if size += childSize; err != nil {
			return 0, err
		}
	}
	return size, nil
}

// read returns some rows that were weighed. They are valid until either method is next called.
func (a *array) read(from, to int64) (v *vector.Vector, err error) {
	v = &a.vector
	if v.Reset(a.typ.Kind(), int(to-from)); from == to {
		return v, nil
	}
	if a.hasNulls {
		if err := a.expandBits(0, from, v.MakeNulls(), false, true); err != nil {
			return nil, err
		}
	}
	switch a.layout {
	case allNull:
		vector.Fill(v.MakeNulls(), true)
	case bitmap:
		err = a.expandBits(1, from, v.Ints, 1, 0)
	case offsetBytes:
		err = a.readStrings(from, to)
	case viewBytes:
		err = a.readViews(from, to)
	case offsetList, fixedList:
		err = a.readLists(from, to)
	case structure:
		err = a.readStructs(from, to)
	case coded:
		return v, a.readCodes(from, to)
	default:
		var packed []byte
		if packed, err = a.values(from, to); err == nil {
			err = a.unpack(v, packed)
		}
	}
	if v.Nulls != nil {
		v.ZeroNulls()
	}
	return v, err
}

// expandBits fills dst from one of an array's bitmaps.
func (a *array) expandBits[T any](buffer int, from int64, dst []T, set, unset T) error {
	bits, err := a.buffers[buffer].slice(a.in, from/8, (from+int64(len(dst))+7)/8)
	if err != nil {
		return err
	}
	meanings, first := [2]T{unset, set}, uint(from%8)
	for i := range dst {
		at := first + uint(i)
		dst[i] = meanings[bits[at/8]>>(at%8)&1]
	}
	return nil
}

func (a *array) readStrings(from, to int64) error {
	first, end, err := a.extent(from, to)
	if err != nil {
		return err
	}
	data, err := a.buffers[2].slice(a.in, first, end)
	if err != nil {
		return err
	}
	text, values, ends := memory.String(data), a.vector.Strings(), a.words.Ints
	for i := range values {
		values[i] = text[ends[i]-first : ends[i+1]-first]
	}
	return a.checkText(data)
}

// checkText checks that the strings, which lie end to end in data, are UTF-8.
func (a *array) checkText(data []byte) error {
	if a.typ == types.Blob {
		return nil
	}
	allValid := utf8.Valid(data)
	for i, s := range a.vector.Strings() {
		if (!allValid || s != "" && !utf8.RuneStart(s[0])) && !a.vector.IsNull(i) && !utf8.ValidString(s) {
			return errors.New("a string is not valid UTF-8")
		}
	}
	return nil
}

// readViews copies the strings, since they may lie anywhere in many large buffers.
func (a *array) readViews(from, to int64) error {
	const inlineBytes = 12
	packed, err := a.values(from, to)
	if err != nil {
		return err
	}
	views, values, total := memory.Cast[[4]uint32](packed), a.vector.Strings(), 0
	for i := range views {
		total += int(views[i][0]) * vector.Bit(!a.vector.IsNull(i))
	}
	text, err := a.text.Scratch(a.in.mem, total)
	if err != nil {
		return err
	}
	at := 0
	for i := range views {
		size, buffer, offset := int64(views[i][0]), 2+int64(views[i][2]), int64(views[i][3])
		var value []byte
		switch {
		case a.vector.IsNull(i):
		case size <= inlineBytes:
			value = packed[i*a.width+4:][:size]
		case buffer >= int64(len(a.buffers)):
			return errCorrupt
		default:
			if value, err = a.buffers[buffer].slice(a.in, offset, offset+size); err != nil {
				return err
			}
		}
		values[i] = memory.String(text[at:][:vector.CopyText(text[at:], memory.String(value))])
		at += len(value)
	}
	return a.checkText(text)
}

func (a *array) readLists(from, to int64) error {
	first, end, err := a.extent(from, to)
	if err != nil {
		return err
	}
	offsets := vector.Sized(&a.rows, a.words.Len())
	for i, offset := range a.words.Ints {
		offsets[i] = int32(offset - first)
	}
	elements, err := a.children[0].read(first, end)
	if err != nil {
		return err
	}
	text, err := a.text.Scratch(a.in.mem, elements.ItemBytes())
	if err == nil {
		a.vector.PackLists(text[:0], a.typ, elements, offsets)
	}
	return err
}

func (a *array) readStructs(from, to int64) (err error) {
	columns, size := vector.Sized(&a.columns, len(a.children)), 0
	for i := range columns {
		if columns[i], err = a.children[i].read(from, to); err != nil {
			return err
		}
		size += columns[i].ItemBytes()
	}
	text, err := a.text.Scratch(a.in.mem, size)
	if err == nil {
		a.vector.PackColumns(text[:0], a.typ, columns)
	}
	return err
}

func (a *array) readCodes(from, to int64) error {
	packed, err := a.values(from, to)
	if err != nil {
		return err
	}
	a.words.Reset(types.IntKind, a.vector.Len())
	widenUnsigned(a.words.Ints, packed, a.width)
	rows, nullRow := vector.Sized(&a.rows, a.vector.Len()), a.entries.values.Len()-1
	for i, code := range a.words.Ints {
		if rows[i] = int32(code); a.vector.IsNull(i) {
			rows[i] = int32(nullRow)
		} else if uint64(code) >= uint64(nullRow) {
			return fmt.Errorf("%w: a code is not in its dictionary", errCorrupt)
		}
	}
	if a.vector.Gather(&a.entries.values, rows); !vector.AnySet(a.vector.Nulls) {
		a.vector.Nulls = nil
	}
	return nil
}

func (a *array) free() {
	a.text.Free(a.in.mem)
	for i := range a.buffers[:cap(a.buffers)] {
		a.buffers[:cap(a.buffers)][i].window.Free(a.in.mem)
	}
	for i := range a.children {
		a.children[i].free()
	}
	if a.entries != nil {
		a.entries.free(a.in.mem)
	}
}
