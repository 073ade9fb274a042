package exec

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// maxPieceBytes is the most room that a piece keeps for strings yet to come.
const maxPieceBytes = 64 << 10

// A concat joins each group's strings. It holds them as a chain of pieces, each of which knows its offset in the
// result, so nothing is copied as a group grows, and placed strings need no sorting.
type concat struct {
	states[concatState]
	placed bool
	pieces memory.Array[textPiece] // the first stands for none
	text   memory.Arena
	out    memory.Array[byte]
	// whole, if it is set, is the result of the only group, into which strings go directly.
	whole []byte
	// longest is the most that emit makes of one group.
	longest int
}

type concatState struct {
	last, pieces int32
	size, end    int // they are equal unless there are gaps
}

type textPiece struct {
	text     []byte
	offset   int
	previous int32
}

// headerBytes returns what a result has before its text.
func (c *concat) headerBytes() int { return function.PlaceBytes * vector.Bit(c.placed) }

// eachString visits the strings that one value holds, with their offsets. One that is not placed goes at the end.
func (c *concat) eachString(value string, end int, visit func(offset int, s string) error) (err error) {
	if !c.placed {
		return visit(end, value)
	}
	for value != "" && err == nil {
		offset, s, rest := function.NextPlaced(value)
		value, err = rest, visit(offset, s)
	}
	return err
}

func (c *concat) update(groups []int32, arg *vector.Vector, count int) error {
	if err := c.values.Extend(c.mem, count); err != nil {
		return err
	}
	var state *concatState
	add := func(offset int, s string) error { return c.add(state, offset, s) }
	for i, value := range arg.Strings() {
		state = &c.values.Items[groups[i]]
		if err := c.eachString(value, state.end, add); err != nil {
			return err
		}
		c.longest = max(c.longest, c.resultBytes(state))
	}
	return nil
}

func (c *concat) add(state *concatState, offset int, s string) error {
	if s == "" {
		return nil
	}
	state.size, state.end = state.size+len(s), max(state.end, offset+len(s))
	if c.whole != nil {
		copy(c.whole[c.headerBytes()+offset:], s)
		return nil
	}
	room := len(s)
	if state.last != 0 {
		if last := &c.pieces.Items[state.last]; last.offset+len(last.text) == offset {
			if len(s) <= cap(last.text)-len(last.text) {
				last.text = append(last.text, s...)
				return nil
			}
			room = max(room, min(4*len(last.text), maxPieceBytes))
		}
	}
	text, err := c.text.Alloc(c.mem, room)
	if err != nil {
		return err
	}
	at := max(len(c.pieces.Items), 1)
	if err := c.pieces.Extend(c.mem, at+1); err != nil {
		return err
	}
	c.pieces.Items[at] = textPiece{append(text[:0], s...), offset, state.last}
	state.last, state.pieces = int32(at), state.pieces+1
	return nil
}

func (c *concat) resultBytes(state *concatState) int {
	if state.size == state.end {
		return c.headerBytes() + state.size
	}
	return c.headerBytes()*int(state.pieces) + state.size
}

// emit makes one string of a group that has no gap. Of another it lists the pieces, as placed strings.
func (c *concat) emit(out *vector.Vector, from, to int) error {
	results, header := out.Strings(), c.headerBytes()
	if c.whole != nil {
		results[0] = memory.String(c.whole)
		return nil
	}
	total := 0
	for i := from; i < to; i++ {
		total += c.resultBytes(&c.values.Items[i])
	}
	room, err := c.out.Scratch(c.mem, total)
	if err != nil {
		return err
	}
	for i, state := range c.values.Items[from:to] {
		text := room[:c.resultBytes(&state)]
		results[i], room = memory.String(text), room[len(text):]
		if c.placed {
			function.AppendPlace(text[:0], 0, state.size)
		}
		listed := text[:0]
		for at := state.last; at != 0; at = c.pieces.Items[at].previous {
			if piece := &c.pieces.Items[at]; state.size == state.end {
				copy(text[header+piece.offset:], piece.text)
			} else {
				listed = append(function.AppendPlace(listed, piece.offset, len(piece.text)), piece.text...)
			}
		}
	}
	return nil
}

// textBytes returns the size of the strings in some values.
func (c *concat) textBytes(values *vector.Vector) (total int) {
	for _, value := range values.Strings() {
		_ = c.eachString(value, 0, func(_ int, s string) error { total += len(s); return nil })
	}
	return total
}

// expect makes room for the result of the only group that will come.
func (c *concat) expect(size int) (err error) {
	if c.whole, err = c.mem.Alloc(c.headerBytes() + size); err == nil && c.placed {
		function.AppendPlace(c.whole[:0], 0, size)
	}
	return err
}

// bytes counts the text twice, since emit copies it.
func (c *concat) bytes() int64 {
	return c.states.bytes() + int64(len(memory.Cast[byte](c.pieces.Items))) + 2*c.text.UsedBytes()
}

func (c *concat) clear() {
	c.states.clear()
	c.pieces.Clear()
	c.text.Clear()
	c.mem.Free(c.whole)
	c.whole, c.longest = nil, 0
}

func (c *concat) free() {
	c.clear()
	c.states.free()
	c.pieces.Free(c.mem)
	c.text.Free(c.mem)
	c.out.Free(c.mem)
}

// valueTooLarge returns the error for one result that the memory limit cannot hold, given a row with its keys.
func valueTooLarge(keys []plan.Column, values []*vector.Vector, row, size int, cause error) error {
	owner := "all the rows"
	if len(keys) > 0 {
		names := make([]string, len(keys))
		for i, key := range keys {
			names[i] = fmt.Sprintf("%s = %.200s", key.Name, key.Type.Format(values[i].Value(row)))
		}
		owner = strings.Join(names, ", ")
	}
	return fmt.Errorf("the one value of string_agg or list for %s takes %s: %w", owner, humanize.IBytes(uint64(size)), cause)
}
