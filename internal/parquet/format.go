package parquet

// The structs of parquet.thrift, whose field ids these are, as far as they are used. Slices are views of the encoded bytes.

import (
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/shufsql/shufsql/internal/storage"
)

// A footer is FileMetaData, with its lists left encoded.
type footer struct {
	version, rows             int64
	schema, keyValues, orders []byte
	createdBy                 string
	groups                    []RowGroup
}

// parseFooter reads a footer that starts at an offset of its file.
func parseFooter(data []byte, offset int64) (f footer, ok bool) {
	const maxRows = 1 << 48
	var rows int64
	r := structIn(data)
	r.fields(func(id int) {
		switch id {
		case 1:
			f.version = r.int()
		case 2:
			f.schema = r.raw()
		case 3:
			f.rows = r.int()
		case 4:
			r.items(func() {
				start := r.at
				group := r.rowGroup()
				if group.Rows < 0 || group.Rows > maxRows-rows {
					r.fail()
				}
				group.FirstRow, rows = rows, rows+group.Rows
				group.offset, group.size, group.encoded = offset+int64(start), r.at-start, data[start:r.at]
				f.groups = append(f.groups, group)
			})
		case 5:
			f.keyValues = r.raw()
		case 6:
			f.createdBy = string(r.binary())
		case 7:
			f.orders = r.raw()
		}
	})
	return f, !r.failed
}

func (r *thrift) rowGroup() RowGroup {
	group := RowGroup{Rows: -1}
	r.fields(func(id int) {
		switch id {
		case 1:
			first := true
			r.items(func() {
				if first {
					group.Indexed, first = r.chunk().offsetIndex.Size > 0, false
				}
			})
		case 2:
			group.RawBytes = r.int()
		case 3:
			group.Rows = r.int()
		}
	})
	return group
}

// eachKeyValue reads a list of KeyValue.
func eachKeyValue(list []byte, use func(key, value []byte)) {
	r := listIn(list)
	r.items(func() {
		var key, value []byte
		r.fields(func(id int) {
			switch id {
			case 1:
				key = r.binary()
			case 2:
				value = r.binary()
			}
		})
		use(key, value)
	})
}

// The repetitions of a SchemaElement.
const (
	requiredField = iota
	optionalField
	repeatedField
)

// An element is a SchemaElement.
type element struct {
	name                                   string
	physical, length, repetition, children optional
	converted, scale, precision, fieldID   optional
	logical                                logicalType
}

func (r *thrift) element() (e element) {
	numbers := [...]*optional{1: &e.physical, &e.length, &e.repetition, nil, &e.children, &e.converted, &e.scale, &e.precision, &e.fieldID}
	r.fields(func(id int) {
		switch {
		case id == 4:
			e.name = string(r.binary())
		case id == 10:
			e.logical = r.logicalType()
		case id > 0 && id < len(numbers):
			*numbers[id] = r.optional()
		}
	})
	return e
}

// The members of the union LogicalType, and INTERVAL, which is only a converted type.
const (
	noLogical = iota
	stringLogical
	mapLogical
	listLogical
	enumLogical
	decimalLogical
	dateLogical
	timeLogical
	timestampLogical
	intervalLogical
	integerLogical
	nullLogical
	jsonLogical
	bsonLogical
	uuidLogical
	float16Logical
	variantLogical
)

// The members of the union TimeUnit.
const (
	millis = iota + 1
	micros
	nanos
)

type logicalType struct {
	id               int
	scale, precision int64
	unit             int
	bits             int64
	utc, signed      bool
}

func (r *thrift) logicalType() (t logicalType) {
	r.fields(func(member int) {
		t.id = member
		isTime := member == timeLogical || member == timestampLogical
		r.fields(func(id int) {
			switch {
			case member == decimalLogical && id == 1:
				t.scale = r.int()
			case member == decimalLogical && id == 2:
				t.precision = r.int()
			case member == integerLogical && id == 1:
				t.bits = r.int()
			case member == integerLogical && id == 2:
				t.signed = r.bool()
			case isTime && id == 1:
				t.utc = r.bool()
			case isTime && id == 2:
				r.fields(func(unit int) { t.unit = unit })
			}
		})
	})
	return t
}

// A chunk is a ColumnChunk with its ColumnMetaData.
type chunk struct {
	// elsewhere says that the pages are encrypted or in another file.
	elsewhere                           bool
	codec                               compress.Compression
	values, rawBytes, storedBytes       int64
	dataOffset                          int64
	dictionaryOffset, indexPageOffset   optional
	fileOffset, bloomOffset, bloomBytes optional
	offsetIndex, columnIndex            storage.Range
	stats                               statistics
	encodings, keyValues                []byte
}

func (r *thrift) chunk() (c chunk) {
	described := false
	r.fields(func(id int) {
		switch id {
		case 1:
			c.elsewhere = len(r.binary()) > 0
		case 2:
			c.fileOffset = r.optional()
		case 3:
			described = true
			r.columnMetadata(&c)
		case 4:
			c.offsetIndex.Offset = r.int()
		case 5:
			c.offsetIndex.Size = r.int()
		case 6:
			c.columnIndex.Offset = r.int()
		case 7:
			c.columnIndex.Size = r.int()
		case 8:
			c.elsewhere = true
		}
	})
	c.elsewhere = c.elsewhere || !described
	return c
}

func (r *thrift) columnMetadata(c *chunk) {
	r.fields(func(id int) {
		switch id {
		case 2:
			c.encodings = r.raw()
		case 4:
			c.codec = compress.Compression(r.int())
		case 5:
			c.values = r.int()
		case 6:
			c.rawBytes = r.int()
		case 7:
			c.storedBytes = r.int()
		case 8:
			c.keyValues = r.raw()
		case 9:
			c.dataOffset = r.int()
		case 10:
			c.indexPageOffset = r.optional()
		case 11:
			c.dictionaryOffset = r.optional()
		case 12:
			r.statistics(&c.stats)
		case 14:
			c.bloomOffset = r.optional()
		case 15:
			c.bloomBytes = r.optional()
		}
	})
}

// start returns the offset of the first page. Some writers give zero for a dictionary that is absent.
func (c *chunk) start() int64 {
	if at := c.dictionaryOffset.value; at > 0 && at < c.dataOffset {
		return at
	}
	return c.dataOffset
}

type statistics struct {
	min, max []byte
	// signedMin and signedMax are older fields, in signed order whatever the type.
	signedMin, signedMax                      []byte
	nulls, nans, distinct, minExact, maxExact optional
}

func (r *thrift) statistics(s *statistics) {
	r.fields(func(id int) {
		switch id {
		case 1:
			s.signedMax = r.binary()
		case 2:
			s.signedMin = r.binary()
		case 3:
			s.nulls = r.optional()
		case 4:
			s.distinct = r.optional()
		case 5:
			s.max = r.binary()
		case 6:
			s.min = r.binary()
		case 7:
			s.maxExact = r.optional()
		case 8:
			s.minExact = r.optional()
		case 9:
			s.nans = r.optional()
		}
	})
}

// The page types.
const (
	dataPage       = 0
	dictionaryPage = 2
	dataPageV2     = 3
)

// A header is a PageHeader.
type header struct {
	pageType, rawBytes, storedBytes int
	crc                             optional
	values                          int
	encoding                        pq.Encoding
	compressed                      bool
	offset                          int64 // of the body

	definitionEncoding, repetitionEncoding pq.Encoding // version 1 only
	// Version 2 only. Its levels are never compressed.
	rows, definitionBytes, repetitionBytes int
}

func (r *thrift) header() header {
	h := header{compressed: true}
	r.fields(func(id int) {
		switch id {
		case 1:
			h.pageType = r.size()
		case 2:
			h.rawBytes = r.size()
		case 3:
			h.storedBytes = r.size()
		case 4:
			h.crc = r.optional()
		case 5, 7:
			r.pageHeader(&h)
		case 8:
			r.pageHeaderV2(&h)
		}
	})
	return h
}

// size reads a count, which must fit in 31 bits.
func (r *thrift) size() int {
	n := r.int()
	if n>>31 != 0 {
		r.fail()
		return 0
	}
	return int(n)
}

// pageHeader reads a DataPageHeader, or a DictionaryPageHeader, which starts alike.
func (r *thrift) pageHeader(h *header) {
	r.fields(func(id int) {
		switch id {
		case 1:
			h.values = r.size()
		case 2:
			h.encoding = pq.Encoding(r.int())
		case 3:
			h.definitionEncoding = pq.Encoding(r.int())
		case 4:
			h.repetitionEncoding = pq.Encoding(r.int())
		}
	})
}

func (r *thrift) pageHeaderV2(h *header) {
	r.fields(func(id int) {
		switch id {
		case 1:
			h.values = r.size()
		case 3:
			h.rows = r.size()
		case 4:
			h.encoding = pq.Encoding(r.int())
		case 5:
			h.definitionBytes = r.size()
		case 6:
			h.repetitionBytes = r.size()
		case 7:
			h.compressed = r.bool()
		}
	})
}

func (h *header) levelBytes() int { return h.repetitionBytes + h.definitionBytes }
