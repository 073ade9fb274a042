package regex

import (
	"regexp/syntax"
	"slices"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/memory"
)

// A dfa builds its states as the text reaches them. A state is named by where its row of the table starts.
type dfa struct {
	prog     *syntax.Prog
	anchored bool

	table  []int32 // for each state, the next for each ASCII character and for the end of the text
	states []state
	byKey  map[string]int32
	others map[[2]int32]int32 // the next state, by state and character outside ASCII
	bytes  int

	seen           []bool
	stack, reached []uint32
}

// A state is the instructions that wait for the next character, and what assertions must know of the last.
type state struct {
	waiting []uint32
	last    rune
}

const (
	endOfText = utf8.RuneSelf
	rowLength = endOfText + 1
	// maxDFABytes bounds the states. When they outgrow it they are dropped, and built again as needed.
	maxDFABytes = 256 << 10
)

// These stand in the table in place of a state.
const (
	unknown int32 = -1 - iota
	matched
	failed
)

func (d *dfa) matches(s string) bool {
	if d.table == nil {
		d.reset()
	}
	at, table := int32(0), d.table
	for i := 0; i < len(s); {
		if c := s[i]; c < utf8.RuneSelf {
			if next := table[at+int32(c)]; next >= 0 {
				at = next
				i++
				continue
			}
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		if at = d.next(at, r); at < 0 {
			return at == matched
		}
		i, table = i+size, d.table
	}
	if table[at+endOfText] == unknown {
		table[at+endOfText] = d.step(d.states[at/rowLength], -1)
	}
	return table[at+endOfText] == matched
}

func (d *dfa) reset() {
	d.table, d.states, d.bytes = d.table[:0], d.states[:0], 0
	d.byKey, d.others, d.seen = map[string]int32{}, map[[2]int32]int32{}, make([]bool, len(d.prog.Inst))
	d.intern([]uint32{uint32(d.prog.Start)}, -1)
}

func (d *dfa) next(at int32, r rune) int32 {
	if r < utf8.RuneSelf {
		if next := d.table[at+r]; next != unknown {
			return next
		}
	} else if next, known := d.others[[2]int32{at, r}]; known {
		return next
	}
	from := d.states[at/rowLength]
	if d.bytes > maxDFABytes {
		d.reset()
		return d.step(from, r)
	}
	next := d.step(from, r)
	if r < utf8.RuneSelf {
		d.table[at+r] = next
	} else {
		d.others[[2]int32{at, r}], d.bytes = next, d.bytes+24
	}
	return next
}

// step returns the state after a character, or after -1 for the end of the text.
func (d *dfa) step(from state, r rune) int32 {
	context := syntax.EmptyOpContext(from.last, r)
	clear(d.seen)
	d.stack, d.reached = append(d.stack[:0], from.waiting...), d.reached[:0]
	for len(d.stack) > 0 {
		pc := d.stack[len(d.stack)-1]
		if d.stack = d.stack[:len(d.stack)-1]; d.seen[pc] {
			continue
		}
		d.seen[pc] = true
		switch inst := &d.prog.Inst[pc]; inst.Op {
		case syntax.InstMatch:
			return matched
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			d.stack = append(d.stack, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstNop:
			d.stack = append(d.stack, inst.Out)
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(inst.Arg)&^context == 0 {
				d.stack = append(d.stack, inst.Out)
			}
		default:
			if r >= 0 && matchesRune(inst, r) {
				d.reached = append(d.reached, inst.Out)
			}
		}
	}
	if !d.anchored {
		d.reached = append(d.reached, uint32(d.prog.Start))
	}
	switch {
	case r < 0 || len(d.reached) == 0:
		return failed
	case syntax.IsWordChar(r):
		r = 'a'
	case r != '\n':
		r = ' '
	}
	slices.Sort(d.reached)
	return d.intern(slices.Compact(d.reached), r)
}

func (d *dfa) intern(waiting []uint32, last rune) int32 {
	key := string(memory.Cast[byte](waiting)) + string(last)
	at, known := d.byKey[key]
	if !known {
		at = int32(len(d.table))
		d.table = append(d.table, slices.Repeat([]int32{unknown}, rowLength)...)
		d.states, d.byKey[key] = append(d.states, state{slices.Clone(waiting), last}), at
		d.bytes += 4*rowLength + 2*len(key)
	}
	return at
}
