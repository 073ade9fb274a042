package parquet

import (
	"errors"
	"fmt"

	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/shufsql/shufsql/internal/memory"
)

// transcode returns a page's values in the PLAIN encoding, so that each type's conversion is written once.
func (p *pages) transcode(data []byte, plain *memory.Array[byte]) ([]byte, error) {
	e, l := pq.Encodings, p.leaf
	switch encoding := p.current.encoding; {
	case encoding == e.Plain:
		return data, nil
	case encoding == e.DeltaBinaryPacked && l.holdsIntegers():
		return p.fromDeltas(data, plain)
	case encoding == e.DeltaLengthByteArray && l.holdsBytes() || encoding == e.DeltaByteArray && l.holdsBytes():
		return p.fromDeltaStrings(data, plain)
	case encoding == e.ByteStreamSplit && l.plain.valueBytes > 0:
		joined, err := p.buffer(plain, len(data))
		if err != nil || len(data)%l.plain.valueBytes != 0 {
			return nil, errors.Join(err, errShortPage)
		}
		joinStreams(joined, data, l.plain.valueBytes)
		return joined, nil
	}
	return nil, fmt.Errorf("the encoding %s is not supported for %s", p.current.encoding, l.physical)
}

func (p *pages) fromDeltas(data []byte, plain *memory.Array[byte]) ([]byte, error) {
	d, err := openDeltas(data, p.current.values)
	if err != nil {
		return nil, err
	}
	values, err := p.buffer(plain, d.count*p.leaf.plain.valueBytes)
	switch {
	case err != nil:
	case p.leaf.physical == pq.Types.Int32:
		_, err = decodeDeltas(memory.Cast[int32](values), d)
	default:
		_, err = decodeDeltas(memory.Cast[int64](values), d)
	}
	return values, err
}

func (p *pages) fromDeltaStrings(data []byte, plain *memory.Array[byte]) (_ []byte, err error) {
	var prefixes []int32
	hasPrefixes := p.current.encoding == pq.Encodings.DeltaByteArray
	if hasPrefixes {
		if prefixes, data, err = p.scratch.deltaLengths(data, p.current.values, 0); err != nil {
			return nil, err
		}
	}
	suffixes, text, err := p.scratch.deltaLengths(data, p.current.values, len(prefixes))
	if err != nil {
		return nil, err
	}
	if prefixes = p.scratch.lengths.Items[:len(prefixes)]; hasPrefixes && len(prefixes) != len(suffixes) {
		return nil, errBadDelta
	}
	total, err := joinedBytes(prefixes, suffixes, len(text))
	if err != nil {
		return nil, err
	}
	lengthBytes := 0
	if p.leaf.physical == pq.Types.ByteArray {
		lengthBytes = 4
	}
	values, err := p.buffer(plain, total+lengthBytes*len(suffixes))
	if err == nil {
		joinStrings(values, prefixes, suffixes, memory.String(text), lengthBytes)
	}
	return values, err
}

// joinStreams undoes BYTE_STREAM_SPLIT, which stores the first bytes of all values, then the second bytes, and so on.
func joinStreams(dst, streams []byte, size int) {
	n, done := len(streams)/size, 0
	for ; size%4 == 0 && done < size; done += 4 {
		a, b, c, d := streams[done*n:][:n], streams[(done+1)*n:][:n], streams[(done+2)*n:][:n], streams[(done+3)*n:][:n]
		words, at := memory.Cast[uint32](dst), done/4
		for i := range a {
			words[at] = uint32(a[i]) | uint32(b[i])<<8 | uint32(c[i])<<16 | uint32(d[i])<<24
			at += size / 4
		}
	}
	for ; done < size; done++ {
		for i, b := range streams[done*n:][:n] {
			dst[i*size+done] = b
		}
	}
}
