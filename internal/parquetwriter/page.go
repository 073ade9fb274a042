package parquetwriter

import (
	"encoding/binary"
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
	// Thrift's compact protocol: a field is its distance from the one before and its type, and a struct ends with zero.
	const nextInt32, structType = 1<<4 | 5, 12
	header := p.pages
	ints := func(fields ...int) {
		for _, n := range fields {
			header = binary.AppendVarint(append(header, nextInt32), int64(n))
		}
	}
	ints(int(kind), len(body), len(p.stored), int(int32(crc32.ChecksumIEEE(p.stored))))
	if kind == dataPage {
		header = append(header, 1<<4|structType)
		ints(values, int(encoding), int(parquet.Encodings.RLE), int(parquet.Encodings.RLE))
	} else {
		header = append(header, 3<<4|structType)
		ints(values, int(encoding))
	}
	header = append(header, 0, 0)
	p.rawBytes += int64(len(header) - len(p.pages) + len(body))
	p.pages = append(header, p.stored...)
	return nil
}
