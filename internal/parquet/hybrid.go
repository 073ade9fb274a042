package parquet

import (
	"encoding/binary"
	"errors"

	"github.com/shufsql/shufsql/vector"
)

var errBadRun = errors.New("a page has a malformed run")

// A hybrid reads Parquet's mix of repeated and bit-packed runs, which holds levels and dictionary codes.
type hybrid struct {
	data  []byte // after the current run
	width int

	left     int // in the current run
	repeated bool
	value    int32
	packed   []byte // from the start of the run to the end of the data
	index    int    // of the next value in packed
}

// packedBits returns a reader of one run of bits that has no header.
func packedBits(data []byte) hybrid { return hybrid{width: 1, left: 8 * len(data), packed: data} }

func (h *hybrid) nextRun() error {
	if data := h.data; len(data) >= 2 && data[0]&0x81 == 0 && h.width >= 1 && h.width <= 8 {
		// Levels are mostly such short runs.
		h.repeated, h.left, h.value, h.data = true, int(data[0]>>1), int32(data[1]), data[2:]
		return nil
	}
	header, size := binary.Uvarint(h.data)
	if size <= 0 || header>>1 > 1<<31 {
		return errBadRun
	}
	data := h.data[size:]
	if h.repeated = header&1 == 0; h.repeated {
		var value [4]byte
		if size = (h.width + 7) / 8; copy(value[:size], data) < size {
			return errShortPage
		}
		h.left, h.value = int(header>>1), int32(binary.LittleEndian.Uint32(value[:]))
	} else {
		h.left, h.packed, h.index = int(header>>1)*8, data, 0
		// Some writers do not pad the last run.
		if size = h.left / 8 * h.width; size > len(data) {
			h.left, size = len(data)*8/h.width, len(data)
		}
	}
	h.data = data[size:]
	return nil
}

// next takes up to n values of one run, and returns how many.
func (h *hybrid) next(n int) (int, error) {
	for h.left == 0 {
		if err := h.nextRun(); err != nil {
			return 0, err
		}
	}
	n = min(n, h.left)
	h.left -= n
	h.index += n
	return n, nil
}

// read fills dst and returns the greatest value in it.
func (h *hybrid) read(dst []int32) (greatest uint32, err error) {
	for len(dst) > 0 {
		n, err := h.next(len(dst))
		if err != nil {
			return 0, err
		}
		if h.repeated {
			vector.Fill(dst[:n], h.value)
			greatest = max(greatest, uint32(h.value))
		} else {
			greatest = max(greatest, unpack(dst[:n], h.packed, h.index-n, h.width))
		}
		dst = dst[n:]
	}
	return greatest, nil
}

// pick fills dst with the wanted ones of the next n values, without unpacking the others, and returns the greatest.
func (h *hybrid) pick(dst []int32, n int, wanted []int32) (greatest uint32, err error) {
	mask, picked := uint64(1)<<h.width-1, 0
	for done := 0; done < n; {
		run, err := h.next(n - done)
		if err != nil {
			return 0, err
		}
		done += run
		for ; picked < len(wanted) && int(wanted[picked]) < done; picked++ {
			value := uint32(h.value)
			if !h.repeated {
				value = uint32(bitsAt(h.packed, uint((h.index-done+int(wanted[picked]))*h.width)) & mask)
			}
			dst[picked], greatest = int32(value), max(greatest, value)
		}
	}
	return greatest, nil
}

func (h *hybrid) skip(n int) error {
	for n > 0 {
		taken, err := h.next(n)
		if err != nil {
			return err
		}
		n -= taken
	}
	return nil
}

// skipRun passes the next n values if one run says that they all have a value, and reports whether it did.
func (h *hybrid) skipRun(n int, value int32) bool {
	ahead := *h
	taken, err := ahead.next(n)
	if err != nil || taken < n || !ahead.repeated || ahead.value != value {
		return false
	}
	*h = ahead
	return true
}
