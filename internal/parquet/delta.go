package parquet

import (
	"cmp"
	"encoding/binary"
	"errors"

	"github.com/shufsql/shufsql/vector"
)

var errBadDelta = errors.New("a delta-encoded page is malformed")

// A deltas reads DELTA_BINARY_PACKED: a header with the first value, and then blocks, each of which has
// its least difference, the widths of its miniblocks, and their bit-packed differences above the least.
type deltas struct {
	input                  thrift // for its varints
	miniblocks, miniValues int
	count                  int
	first                  int64
}

// openDeltas reads the header of up to maxCount values. A page of NULLs may have no header.
func openDeltas(data []byte, maxCount int) (deltas, error) {
	d := deltas{input: thrift{data: data}}
	if len(data) == 0 {
		return d, nil
	}
	blockValues, miniblocks, count := d.input.uvarint(), d.input.uvarint(), d.input.uvarint()
	d.first = d.input.varint()
	if d.input.failed || count > uint64(maxCount) || miniblocks == 0 || blockValues > 1<<30 || blockValues/miniblocks%8 != 0 || blockValues < miniblocks {
		return d, errBadDelta
	}
	d.miniblocks, d.miniValues, d.count = int(miniblocks), int(blockValues/miniblocks), int(count)
	return d, nil
}

// decodeDeltas fills dst with all of d's values, and returns the bytes after them.
func decodeDeltas[T int32 | int64](dst []T, d deltas) (rest []byte, err error) {
	r, last := &d.input, T(d.first)
	if len(dst) > 0 {
		dst[0], dst = last, dst[1:]
	}
	var low, high [256]int32
	for len(dst) > 0 && !r.failed {
		least := T(r.varint())
		for _, bits := range r.take(uint64(d.miniblocks)) {
			n, width := min(len(dst), d.miniValues), int(bits)
			if n == 0 {
				break
			}
			packed := r.data[r.at:]
			if width > 64 || len(packed)*8 < n*width {
				return nil, errBadDelta
			}
			r.at += min(d.miniValues/8*width, len(packed))
			for done := 0; done < n; done += len(low) {
				part := dst[done:min(n, done+len(low))]
				if width > 32 {
					unpackHalves(low[:len(part)], high[:], packed, done, width)
					for i := range part {
						last += least + T(int64(high[i])<<32|int64(uint32(low[i])))
						part[i] = last
					}
					continue
				}
				unpack(low[:len(part)], packed, done, width)
				for i, above := range low[:len(part)] {
					last += least + T(uint32(above))
					part[i] = last
				}
			}
			dst = dst[n:]
		}
	}
	if r.failed {
		return nil, errBadDelta
	}
	return r.data[r.at:], nil
}

// unpackHalves is unpack for values of over 32 bits.
func unpackHalves(low, high []int32, packed []byte, first, width int) {
	for i := range low {
		bit := uint((first + i) * width)
		low[i], high[i] = int32(bitsAt(packed, bit)), int32(bitsAt(packed, bit+32)&(1<<(width-32)-1))
	}
}

// deltaLengths decodes up to maxCount lengths into the scratch's buffer, after the first kept that it holds.
func (s *Scratch) deltaLengths(data []byte, maxCount, kept int) (lengths []int32, rest []byte, err error) {
	d, err := openDeltas(data, maxCount)
	if err = cmp.Or(err, checkPageBytes(4*(kept+d.count))); err != nil {
		return nil, nil, err
	}
	s.lengths.Items = s.lengths.Items[:kept]
	if err := s.lengths.Resize(s.Memory, kept+d.count); err != nil {
		return nil, nil, err
	}
	rest, err = decodeDeltas(s.lengths.Items[kept:], d)
	return s.lengths.Items[kept:], rest, err
}

// joinedBytes returns the total length of some strings, each of which is a prefix of the one before and then a suffix.
// prefixes is empty if there are none.
func joinedBytes(prefixes, suffixes []int32, textBytes int) (total int, err error) {
	last := 0
	for i, suffix := range suffixes {
		prefix := 0
		if len(prefixes) > 0 {
			prefix = int(prefixes[i])
		}
		if textBytes -= int(suffix); prefix < 0 || prefix > last || suffix < 0 || textBytes < 0 {
			return 0, errBadDelta
		}
		last = prefix + int(suffix)
		total += last
	}
	return total, nil
}

// joinStrings writes the strings that joinedBytes measured, each after lengthBytes of its length: four or none.
func joinStrings(dst []byte, prefixes, suffixes []int32, text string, lengthBytes int) {
	var last []byte
	for i, suffix := range suffixes {
		value, size := dst[lengthBytes:], 0
		if len(prefixes) > 0 {
			size = copy(value, last[:prefixes[i]])
		}
		size += vector.CopyText(value[size:], text[:suffix])
		if lengthBytes > 0 {
			binary.LittleEndian.PutUint32(dst, uint32(size))
		}
		dst, last, text = value[size:], value[:size], text[suffix:]
	}
}
