package parquetwriter

import "encoding/binary"

// The types of Thrift's compact protocol.
const (
	i32Type    = 5
	i64Type    = 6
	binaryType = 8
	listType   = 9
	structType = 12
)

// A record appends a struct of parquet.thrift in the compact protocol. arrow-go keeps the generated structs
// to itself, and its builders hold ten times the bytes of a footer until the file ends.
// Fields must come in order, at most 15 apart.
type record struct {
	buf  []byte
	last int
}

func (r *record) field(id int, kind byte) {
	r.buf, r.last = append(r.buf, byte(id-r.last)<<4|kind), id
}

func (r *record) i32(id, n int) {
	r.field(id, i32Type)
	r.buf = binary.AppendVarint(r.buf, int64(n))
}

func (r *record) i64(id int, n int64) {
	r.field(id, i64Type)
	r.buf = binary.AppendVarint(r.buf, n)
}

func (r *record) text(id int, s string) {
	r.field(id, binaryType)
	r.textItem(s)
}

func (r *record) nested(id int, fill func()) {
	r.field(id, structType)
	r.item(fill)
}

// list starts a list, whose items the caller then appends.
func (r *record) list(id int, kind byte, items int) {
	const mostInline = 14
	if r.field(id, listType); items <= mostInline {
		r.buf = append(r.buf, byte(items)<<4|kind)
	} else {
		r.buf = binary.AppendUvarint(append(r.buf, 0xF0|kind), uint64(items))
	}
}

func (r *record) textItem(s string) {
	r.buf = append(binary.AppendUvarint(r.buf, uint64(len(s))), s...)
}

// item appends a whole struct, whose fields fill appends.
func (r *record) item(fill func()) {
	outer := r.last
	r.last = 0
	fill()
	r.buf, r.last = append(r.buf, 0), outer
}
