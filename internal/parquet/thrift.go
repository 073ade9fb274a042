package parquet

import "encoding/binary"

// The types of Thrift's compact protocol.
const (
	thriftStop = iota
	thriftTrue
	thriftFalse
	thriftByte
	thriftI16
	thriftI32
	thriftI64
	thriftDouble
	thriftBinary
	thriftList
	thriftSet
	thriftMap
	thriftStruct
)

const maxThriftDepth = 32

// A thrift reads the compact protocol in place. Generated readers build an object for every column chunk,
// which for many files or many columns takes more time and memory than the query.
//
// After next or a list's header, the accessors read the current value, and give zero if it is of another type.
// Malformed data sets failed and ends every loop.
type thrift struct {
	data   []byte
	at     int
	kind   byte // of the value that is yet to be read, or thriftStop
	failed bool
}

func (r *thrift) fail() { r.failed, r.at, r.kind = true, len(r.data), thriftStop }

func (r *thrift) take(n uint64) []byte {
	if n > uint64(len(r.data)-r.at) {
		r.fail()
		return nil
	}
	r.at += int(n)
	return r.data[r.at-int(n) : r.at : r.at]
}

func (r *thrift) byte() byte {
	if r.at == len(r.data) {
		r.fail()
		return 0
	}
	r.at++
	return r.data[r.at-1]
}

func (r *thrift) uvarint() uint64 {
	v, size := binary.Uvarint(r.data[r.at:])
	if size <= 0 {
		r.fail()
		return 0
	}
	r.at += size
	return v
}

func (r *thrift) varint() int64 {
	v := r.uvarint()
	return int64(v>>1) ^ -int64(v&1)
}

// next moves to a struct's next field, passing over a value that was not read. *id starts at zero.
func (r *thrift) next(id *int) bool {
	r.skip(0)
	head := r.byte()
	if head>>4 != 0 {
		*id += int(head >> 4)
	} else if head != thriftStop {
		*id = int(r.varint())
	}
	r.kind = head & 15
	return r.kind != thriftStop
}

// is reports whether the current value has a type, and if so leaves it to the caller to read.
func (r *thrift) is(kind byte) bool {
	if r.kind != kind {
		return false
	}
	r.kind = thriftStop
	return true
}

func (r *thrift) int() int64 {
	switch {
	case r.is(thriftI32) || r.is(thriftI64) || r.is(thriftI16):
		return r.varint()
	case r.is(thriftByte):
		return int64(int8(r.byte()))
	}
	return 0
}

// bool reads a field. A list holds its booleans as bytes.
func (r *thrift) bool() bool { return r.is(thriftTrue) }

func (r *thrift) binary() []byte {
	if !r.is(thriftBinary) {
		return nil
	}
	return r.take(r.uvarint())
}

// An optional is an integer or boolean field that may be absent.
type optional struct {
	value   int64
	present bool
}

func (r *thrift) optional() optional {
	if r.kind == thriftTrue {
		return optional{1, true}
	}
	return optional{r.int(), true}
}

func (o optional) is(value int64) bool { return o.present && o.value == value }

// fields calls read at each field of the current value, if that is a struct.
func (r *thrift) fields(read func(id int)) {
	if r.is(thriftStruct) {
		for id := 0; r.next(&id); {
			read(id)
		}
	}
}

// items calls read at each item of the current value, if that is a list.
func (r *thrift) items(read func()) {
	if !r.is(thriftList) {
		return
	}
	for kind, n := r.listHeader(); n > 0 && !r.failed; n-- {
		r.kind = kind
		read()
		r.skip(0)
	}
}

func (r *thrift) listHeader() (kind byte, n uint64) {
	head := r.byte()
	if kind, n = itemKind(head&15), uint64(head>>4); n == 15 {
		n = r.uvarint()
	}
	return kind, n
}

// itemKind makes sure that an item takes at least a byte, so that no count can outlast the data.
func itemKind(kind byte) byte { return max(kind, thriftByte) }

// raw returns the encoding of the current value, for a later thrift of the same kind.
func (r *thrift) raw() []byte {
	start := r.at
	r.skip(0)
	return r.data[start:r.at:r.at]
}

func (r *thrift) skip(depth int) {
	if r.kind > thriftFalse {
		r.skipValue(r.kind, depth)
	}
	r.kind = thriftStop
}

func (r *thrift) skipValue(kind byte, depth int) {
	if depth > maxThriftDepth {
		r.fail()
		return
	}
	switch kind {
	case thriftStop, thriftTrue, thriftFalse:
	case thriftByte:
		r.byte()
	case thriftI16, thriftI32, thriftI64:
		for r.byte() >= 0x80 {
		}
	case thriftDouble:
		r.take(8)
	case thriftBinary:
		r.take(r.uvarint())
	case thriftList, thriftSet:
		for item, n := r.listHeader(); n > 0 && !r.failed; n-- {
			r.skipValue(item, depth+1)
		}
	case thriftMap:
		if n := r.uvarint(); n > 0 {
			for kinds := r.byte(); n > 0 && !r.failed; n-- {
				r.skipValue(itemKind(kinds>>4), depth+1)
				r.skipValue(itemKind(kinds&15), depth+1)
			}
		}
	case thriftStruct:
		for head := r.byte(); head != thriftStop; head = r.byte() {
			if head>>4 == 0 {
				r.uvarint()
			}
			r.skipValue(head&15, depth+1)
		}
	default:
		r.fail()
	}
}

func structIn(data []byte) thrift { return thrift{data: data, kind: thriftStruct} }
func listIn(data []byte) thrift   { return thrift{data: data, kind: thriftList} }
