package ipcfile

import (
	"encoding/binary"
	"errors"
	"runtime"

	flatbuffers "github.com/google/flatbuffers/go"
)

var errCorrupt = errors.New("the Arrow data is corrupt")

// A table is a FlatBuffers table whose fields are named by their place in Arrow's definitions.
// arrow-go keeps its own accessors internal. Every method panics if the bytes are corrupt.
type table struct{ flatbuffers.Table }

// parse calls read with the root table of data, and turns an access out of bounds into an error.
func parse(data []byte, read func(root table) error) (err error) {
	defer func() {
		if r := recover(); r != nil {
			if _, isBounds := r.(runtime.Error); !isBounds {
				panic(r)
			}
			err = errCorrupt
		}
	}()
	data = data[:len(data):len(data)]
	return read(table{flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}})
}

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

func (t table) offset(field int) flatbuffers.UOffsetT {
	return flatbuffers.UOffsetT(t.Offset(slot(field)))
}

func (t table) int8(field int) int                { return int(t.GetInt8Slot(slot(field), 0)) }
func (t table) int16(field int, absent int16) int { return int(t.GetInt16Slot(slot(field), absent)) }
func (t table) int32(field int, absent int32) int { return int(t.GetInt32Slot(slot(field), absent)) }
func (t table) int64(field int) int64             { return t.GetInt64Slot(slot(field), 0) }

func (t table) at(reference flatbuffers.UOffsetT) table {
	return table{flatbuffers.Table{Bytes: t.Bytes, Pos: t.Indirect(reference)}}
}

func (t table) child(field int) (table, bool) {
	if offset := t.offset(field); offset != 0 {
		return t.at(t.Pos + offset), true
	}
	return table{}, false
}

// vector returns the bytes of a vector's items.
func (t table) vector(field, itemBytes int) []byte {
	offset := t.offset(field)
	if offset == 0 {
		return nil
	}
	return t.Bytes[t.Vector(offset):][:t.VectorLen(offset)*itemBytes]
}

func (t table) string(field int) string { return string(t.vector(field, 1)) }

func (t table) children(field int) (all []table) {
	for i := range len(t.vector(field, 4)) / 4 {
		all = append(all, t.at(t.Vector(t.offset(field))+flatbuffers.UOffsetT(4*i)))
	}
	return all
}

// appendWords appends a vector of structs as the 64-bit integers that they consist of.
func (t table) appendWords(dst []int64, field, wordsPerItem int) []int64 {
	for data := t.vector(field, 8*wordsPerItem); len(data) > 0; data = data[8:] {
		dst = append(dst, int64(binary.LittleEndian.Uint64(data)))
	}
	return dst
}
