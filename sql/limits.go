package sql

import (
	"fmt"
	"strings"

	"github.com/sqlc-dev/darkwing/lexer"
	"github.com/sqlc-dev/darkwing/token"
)

// Limits on SQL text. The parser's memory and stack grow with both.
const (
	MaxTextBytes = 16 << 20
	maxTokens    = 100_000
	maxNesting   = 200
	maxChain     = 1000 // darkwing has the same limit of its own
	// maxExpandedDepth bounds the operators, calls and queries that a macro or its argument may stand within.
	maxExpandedDepth = 1000
)

// tokenize holds text to the limits. The lexer cannot stop early, and its tokens are many times larger than the text,
// so it is given ever longer parts of it.
func tokenize(text string) ([]token.Token, error) {
	for length := 256 << 10; ; length *= 4 {
		// The parser reports a fault of the lexer too, with its position.
		tokens, _ := lexer.Tokenize(text[:min(length, len(text))])
		if err := checkLimits(text, tokens); err != nil || length >= len(text) {
			return tokens, err
		}
	}
}

func checkLimits(text string, tokens []token.Token) error {
	var size limits
	for _, t := range tokens {
		if err := size.add(t); err != nil {
			return errorAt(text, t.Span.Start, err)
		}
	}
	return nil
}

// limits measures a statement, token by token.
type limits struct {
	tokens, depth int
	last          string
	dots          int // in the name that the last token is part of
	// written is the tokens once each CASE x WHEN is written out, as both parsers do, with x at every WHEN.
	written int
	cases   []openCase
}

type openCase struct {
	start   int // limits.written at the CASE
	operand int // its tokens, or -1 before the first WHEN
}

func (l *limits) add(t token.Token) error {
	l.tokens, l.written = l.tokens+1, l.written+1
	if t.Text == "." {
		l.dots++
	} else if l.last != "." {
		l.dots = 0
	}
	isName := l.last == "." || strings.EqualFold(l.last, "AS")
	is := func(keyword string) bool { return !isName && strings.EqualFold(t.Text, keyword) }
	switch l.last = t.Text; {
	case t.Text == ";":
		*l = limits{}
	case t.Text == "(" || t.Text == "[" || t.Text == "{":
		l.depth++
	case t.Text == ")" || t.Text == "]" || t.Text == "}":
		l.depth = max(l.depth-1, 0)
	case is("CASE"):
		l.cases = append(l.cases, openCase{l.written, -1})
	case len(l.cases) == 0:
	case is("END"):
		l.cases = l.cases[:len(l.cases)-1]
	case is("WHEN"):
		if open := &l.cases[len(l.cases)-1]; open.operand < 0 {
			open.operand = l.written - open.start - 1
		} else {
			l.written += open.operand
		}
	}
	switch {
	case l.depth+len(l.cases)+l.dots > maxNesting:
		return fmt.Errorf("the statement nests deeper than the limit of %d", maxNesting)
	case l.tokens > maxTokens:
		return fmt.Errorf("the statement is longer than the limit of %d tokens", maxTokens)
	case l.written > maxBoundNodes:
		return fmt.Errorf("with each CASE written out, the statement has over %d parts", maxBoundNodes)
	}
	return nil
}
