package parquet

import (
	"encoding/binary"
	"errors"
	"math/bits"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/vector"
)

// A presence has a bit for each row of a batch, which is set if the row is not NULL. Later bits of the last word are clear.
type presence struct {
	words [vector.MaxRows/64 + 1]uint64
	rows  int
}

// read takes the bits of n rows from levels that are one bit wide.
func (p *presence) read(levels *hybrid, n int) error {
	const step = 56 // what bitsAt gives
	p.rows = n
	var word uint64
	for done := 0; done < n; {
		run, err := levels.next(n - done)
		if err != nil || levels.repeated && levels.value > 1 {
			return errors.Join(err, errBadRun)
		}
		for ; run > 0; run -= step {
			more, taken := -uint64(levels.value), min(run, step)
			if !levels.repeated {
				more = bitsAt(levels.packed, uint(levels.index-run))
			}
			more &= 1<<(taken&63) - 1
			at := done & 63
			word |= more << at
			if p.words[done>>6] = word; at+taken >= 64 {
				word = more >> ((64 - at) & 63)
			}
			done += taken
		}
	}
	p.words[n>>6] = word
	return nil
}

// setWhere sets the bits of the rows that have a level.
func (p *presence) setWhere(levels []int32, level int32) {
	p.rows = len(levels)
	clear(p.words[:])
	for i, l := range levels {
		p.words[i>>6] |= uint64(vector.Bit(l == level)) << (i & 63)
	}
}

func (p *presence) count() (present int) {
	for _, word := range p.words[:p.rows>>6+1] {
		present += bits.OnesCount64(word)
	}
	return present
}

// keep drops the bits of all but some rows, and returns the position of each one's value among those of all rows.
func (p *presence) keep(rows []int32, buffer []int32) (positions []int32) {
	all := p.words
	var before [len(all)]int32
	for i := range p.rows >> 6 {
		before[i+1] = before[i] + int32(bits.OnesCount64(all[i]))
	}
	p.rows = len(rows)
	var kept uint64
	n := 0
	for i, row := range rows {
		word := all[row>>6]
		bit := word >> (row & 63) & 1
		buffer[n] = before[row>>6] + int32(bits.OnesCount64(word&(1<<(row&63)-1)))
		n += int(bit)
		if kept |= bit << (i & 63); i&63 == 63 {
			p.words[i>>6], kept = kept, 0
		}
	}
	p.words[len(rows)>>6] = kept
	return buffer[:n]
}

func (p *presence) bytes() []byte { return memory.Cast[byte](p.words[:]) }

// spreads has, for each byte of bits, a byte for each of its rows: how many values come before it, or 0x80 if it has none.
var spreads = func() (table [256]uint64) {
	for b := range table {
		for row := range 8 {
			lane := uint64(bits.OnesCount(uint(b) & (1<<row - 1)))
			if b>>row&1 == 0 {
				lane = 0x80
			}
			table[b] |= lane << (8 * row)
		}
	}
	return table
}()

// markNulls sets the flags of the rows that are absent.
func (p *presence) markNulls(nulls []bool) {
	flags, present := memory.Cast[byte](nulls), p.bytes()
	for i := range len(flags) / 8 {
		binary.LittleEndian.PutUint64(flags[8*i:], spreads[present[i]]>>7&0x0101010101010101)
	}
	for row := len(nulls) &^ 7; row < len(nulls); row++ {
		nulls[row] = present[row/8]>>(row%8)&1 == 0
	}
}

// spreadPortable gives each row whose bit is set the next of values, and each other row fill.
func spreadPortable(dst, values []int32, present []byte, fill int32) {
	next := 0
	for row := range dst {
		if dst[row] = fill; present[row/8]>>(row%8)&1 != 0 {
			dst[row] = values[next]
			next++
		}
	}
}
