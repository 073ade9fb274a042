// Package regex runs regular expressions over many short strings, without allocating.
//
// The standard library parses and compiles them. Its matchers take hundreds of nanoseconds for a short string,
// so they are replaced: a lazy DFA says whether there is a match, and a backtracker says where.
// Both take time linear in the text.
package regex

import (
	"iter"
	"regexp"
	"regexp/syntax"
	"strings"
	"sync"
	"unicode/utf8"
)

// A Regexp keeps state between calls, and so belongs to one goroutine.
type Regexp struct {
	groups int
	// required is text that every match contains.
	required string
	dfa      dfa
	finder   finder
	// These take over when the backtracker would need too much memory. The second skips a character first.
	atStart, afterOne func() *regexp.Regexp
}

// Limits on a pattern, whose matchers are on the heap of each thread.
const (
	maxInstructions = 50_000
	maxDepth        = 400
)

// Compile compiles a pattern. If whole is set, it must match from the start of the text to the end.
func Compile(pattern string, flags syntax.Flags, whole bool) (*Regexp, error) {
	tree, err := syntax.Parse(pattern, flags)
	if err != nil {
		return nil, err
	}
	re := &Regexp{groups: tree.MaxCap(), required: requiredText(tree)}
	if whole {
		tree = &syntax.Regexp{Op: syntax.OpConcat, Sub: []*syntax.Regexp{{Op: syntax.OpBeginText}, tree, {Op: syntax.OpEndText}}}
	}
	prog, err := syntax.Compile(tree.Simplify())
	if err != nil {
		return nil, err
	}
	if len(prog.Inst) > maxInstructions {
		return nil, &syntax.Error{Code: syntax.ErrLarge, Expr: pattern}
	}
	if depthOf(tree) > maxDepth {
		return nil, &syntax.Error{Code: syntax.ErrNestingDepth, Expr: pattern}
	}
	// Within these limits, which are well below the standard library's, the two compile.
	re.atStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(tree.String()) })
	re.afterOne = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?s:.+?)(` + tree.String() + `)`) })
	anchored := prog.StartCond()&syntax.EmptyBeginText != 0
	if anchored {
		re.required = "" // the first few bytes mostly decide
	}
	re.dfa, re.finder = dfa{prog: prog, anchored: anchored}, finder{prog: prog, anchored: anchored, match: make([]int, 2*re.groups+2)}
	return re, nil
}

func depthOf(tree *syntax.Regexp) (depth int) {
	for _, sub := range tree.Sub {
		depth = max(depth, depthOf(sub))
	}
	return depth + 1
}

func requiredText(tree *syntax.Regexp) (longest string) {
	switch tree.Op {
	case syntax.OpLiteral:
		// A bad byte matches RuneError.
		if text := string(tree.Rune); tree.Flags&syntax.FoldCase == 0 && !strings.ContainsRune(text, utf8.RuneError) {
			return text
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range tree.Sub {
			if text := requiredText(sub); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

// Groups returns the number of capturing groups.
func (re *Regexp) Groups() int { return re.groups }

// Required returns text that every match contains, and that is worth looking for first. It may be empty.
func (re *Regexp) Required() string { return re.required }

// Matches reports whether s contains a match.
func (re *Regexp) Matches(s string) bool {
	return strings.Contains(s, re.required) && re.dfa.matches(s)
}

// Find returns the start and end of the leftmost match, and those of each group or -1.
// It returns nil if there is no match. The result is valid until the next call.
func (re *Regexp) Find(s string) []int { return re.findFrom(s, 0) }

func (re *Regexp) findFrom(s string, from int) []int {
	if !strings.Contains(s[from:], re.required) {
		return nil
	}
	if match, finished := re.finder.find(s, from); finished {
		return match
	}
	if from == 0 {
		return re.atStart().FindStringSubmatchIndex(s)
	}
	// The standard library cannot start within a text, and assertions must see the character before.
	_, size := utf8.DecodeLastRuneInString(s[:from])
	match := re.afterOne().FindStringSubmatchIndex(s[from-size:])
	if match == nil {
		return nil
	}
	for i, at := range match {
		if at >= 0 {
			match[i] += from - size
		}
	}
	return match[2:]
}

// All yields the matches that do not overlap, as Find returns them. None is empty and touches the one before.
func (re *Regexp) All(s string) iter.Seq[[]int] { return re.all(s, false) }

// AllTouching is All with those too.
func (re *Regexp) AllTouching(s string) iter.Seq[[]int] { return re.all(s, true) }

func (re *Regexp) all(s string, touching bool) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for from, lastEnd := 0, -1; from <= len(s); {
			match := re.findFrom(s, from)
			if match == nil {
				return
			}
			start, end := match[0], match[1]
			if (touching || end != lastEnd) && !yield(match) {
				return
			}
			if from, lastEnd = end, end; start == end {
				_, size := utf8.DecodeRuneInString(s[end:])
				from += max(size, 1)
			}
		}
	}
}

// matchesRune reports whether an instruction that consumes a character takes this one.
func matchesRune(inst *syntax.Inst, r rune) bool {
	switch inst.Op {
	case syntax.InstRuneAny:
		return true
	case syntax.InstRuneAnyNotNL:
		return r != '\n'
	}
	return inst.MatchRune(r)
}
