package parquetwriter

import (
	"errors"
	"hash/crc32"
	"math"

	"github.com/apache/arrow-go/v18/parquet"
)

// A pageType is one of parquet.thrift's.
type pageType int

const (
	dataPage       pageType = 0
	dictionaryPage pageType = 2
)

// A pager compresses pages, and puts a header before each.
type pager struct {
	compress Compressor
	stored   []byte
	pages    []byte
	rawBytes int64
}

func (p *pager) start(compress Compressor) {
	p.compress, p.pages, p.rawBytes = compress, p.pages[:0], 0
}

func (p *pager) add(kind pageType, body []byte, values int, encoding parquet.Encoding) (err error) {
	if len(body) > math.MaxInt32/2 {
		return errors.New("a page would be larger than the limit of 1 GiB")
	}
	if p.stored, err = p.compress(p.stored[:0], body); err != nil {
		return err
	}
	header := record{buf: p.pages}
	header.item(func() {
		header.i32(1, int(kind))
		header.i32(2, len(body))
		header.i32(3, len(p.stored))
		header.i32(4, int(int32(crc32.ChecksumIEEE(p.stored))))
		header.nested(5+int(kind), func() {
			header.i32(1, values)
			if header.i32(2, int(encoding)); kind == dataPage {
				header.i32(3, int(parquet.Encodings.RLE)) // of both kinds of level
				header.i32(4, int(parquet.Encodings.RLE))
			}
		})
	})
	p.rawBytes += int64(len(header.buf) - len(p.pages) + len(body))
	p.pages = append(header.buf, p.stored...)
	return nil
}
