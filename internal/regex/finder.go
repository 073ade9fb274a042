package regex

import (
	"regexp/syntax"
	"unicode/utf8"
)

// maxTries bounds a finder's choices times the bytes that it looks at, and so its memory.
const maxTries = 1 << 18

// A finder backtracks. It tries each choice at each position at most once, which keeps it linear.
type finder struct {
	prog     *syntax.Prog
	steps    []step
	start    uint32
	anchored bool
	choices  int

	tried     []uint64 // a bit for each position and choice; zero between calls
	dirty     int      // the words of tried in use
	exhausted bool
	jobs      []job
	match     []int
}

// A step is an instruction, with what makes it quick.
type step struct {
	syntax.Inst
	// first is the bytes with which the rest of a match can start here.
	first byteSet
	// choice numbers the instructions that have two ways on.
	choice int
	// repeats says that the first way takes one character and comes back.
	repeats bool
}

type byteSet [4]uint64

func (s *byteSet) has(c byte) bool { return s[c>>6]>>(c&63)&1 != 0 }

// A job is a way yet to try, or if slot is not negative, a group's position to restore.
type job struct {
	pc, slot int32
	at       int
}

// prepare waits for the first search, since most patterns are only tested.
func (f *finder) prepare() {
	prog := f.prog
	f.steps, f.start, f.tried = make([]step, len(prog.Inst)), uint32(prog.Start), make([]uint64, maxTries/64)
	for pc := range f.steps {
		s := &f.steps[pc]
		switch s.Inst = prog.Inst[pc]; s.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			body := &prog.Inst[s.Out]
			s.choice, s.repeats = f.choices, body.Op >= syntax.InstRune && body.Out == uint32(pc)
			f.choices++
		case syntax.InstMatch:
			s.first = byteSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}
		case syntax.InstRune, syntax.InstRune1, syntax.InstRuneAny, syntax.InstRuneAnyNotNL:
			s.first = byteSet{2: ^uint64(0), 3: ^uint64(0)}
			for c := range rune(utf8.RuneSelf) {
				if matchesRune(&s.Inst, c) {
					s.first[c>>6] |= 1 << (c & 63)
				}
			}
		}
	}
	f.spreadFirsts()
}

// spreadFirsts gives each step that consumes nothing the first bytes of those that follow it.
func (f *finder) spreadFirsts() {
	before, changed := make([][]uint32, len(f.steps)), make([]uint32, len(f.steps))
	for pc, s := range f.steps {
		switch changed[pc] = uint32(pc); s.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			before[s.Arg] = append(before[s.Arg], uint32(pc))
			fallthrough
		case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
			before[s.Out] = append(before[s.Out], uint32(pc))
		}
	}
	for len(changed) > 0 {
		pc := changed[len(changed)-1]
		changed = changed[:len(changed)-1]
		for _, earlier := range before[pc] {
			first := &f.steps[earlier].first
			old := *first
			for i, word := range f.steps[pc].first {
				first[i] |= word
			}
			if *first != old {
				changed = append(changed, earlier)
			}
		}
	}
}

// find gives up if it would need too much memory.
func (f *finder) find(s string, from int) (match []int, finished bool) {
	if f.steps == nil {
		f.prepare()
	}
	for i := range f.match {
		f.match[i] = -1
	}
	last, first := len(s), &f.steps[f.start].first
	if f.anchored {
		last = 0
	}
	for at := from; at <= last && match == nil && !f.exhausted; at++ {
		if (at == len(s) || first.has(s[at]) && utf8.RuneStart(s[at])) && f.matchesAt(s, at, from) {
			f.match[0], match = at, f.match
		}
	}
	clear(f.tried[:f.dirty])
	finished = !f.exhausted
	f.dirty, f.exhausted = 0, false
	return match, finished
}

// firstTry reports whether a choice has yet to be made at a position, and marks it as made.
func (f *finder) firstTry(choice, offset int) bool {
	bit := offset*f.choices + choice
	word := bit >> 6
	if word >= len(f.tried) {
		f.exhausted = true
		return false
	}
	f.dirty = max(f.dirty, word+1)
	old := f.tried[word]
	f.tried[word] = old | 1<<(bit&63)
	return old>>(bit&63)&1 == 0
}

func (f *finder) matchesAt(s string, at, base int) bool {
	steps, jobs, pc := f.steps, f.jobs[:0], f.start
	for {
		switch step := &steps[pc]; step.Op {
		case syntax.InstMatch:
			f.match[1], f.jobs = at, jobs
			return true
		case syntax.InstFail:
		case syntax.InstAlt, syntax.InstAltMatch:
			if !f.firstTry(step.choice, at-base) {
				break
			}
			if body := &steps[step.Out]; step.repeats {
				// Most of the text goes by here, in a repeat that nothing else could take over.
				exit, fresh := &steps[step.Arg].first, true
				for ; fresh && at < len(s) && s[at] < utf8.RuneSelf && body.first.has(s[at]) && !exit.has(s[at]); at++ {
					fresh = f.firstTry(step.choice, at+1-base)
				}
				if !fresh {
					break
				}
			}
			if pc = step.Out; at < len(s) && !steps[pc].first.has(s[at]) {
				pc = step.Arg
			} else if at == len(s) || steps[step.Arg].first.has(s[at]) {
				jobs = append(jobs, job{int32(step.Arg), -1, at})
			}
			continue
		case syntax.InstCapture:
			jobs = append(jobs, job{slot: int32(step.Arg), at: f.match[step.Arg]})
			f.match[step.Arg], pc = at, step.Out
			continue
		case syntax.InstEmptyWidth, syntax.InstNop:
			if step.Op == syntax.InstNop || syntax.EmptyOp(step.Arg)&^contextAt(s, at) == 0 {
				pc = step.Out
				continue
			}
		default:
			if at == len(s) || !step.first.has(s[at]) {
				break
			}
			if s[at] < utf8.RuneSelf {
				pc, at = step.Out, at+1
				continue
			}
			if r, size := utf8.DecodeRuneInString(s[at:]); matchesRune(&step.Inst, r) {
				pc, at = step.Out, at+size
				continue
			}
		}
		for {
			if len(jobs) == 0 || f.exhausted {
				f.jobs = jobs
				return false
			}
			next := jobs[len(jobs)-1]
			if jobs = jobs[:len(jobs)-1]; next.slot < 0 {
				pc, at = uint32(next.pc), next.at
				break
			}
			f.match[next.slot] = next.at
		}
	}
}

// contextAt may take bytes for characters, since assertions ask only about ASCII.
func contextAt(s string, at int) syntax.EmptyOp {
	before, after := rune(-1), rune(-1)
	if at > 0 {
		before = rune(s[at-1])
	}
	if at < len(s) {
		after = rune(s[at])
	}
	return syntax.EmptyOpContext(before, after)
}
