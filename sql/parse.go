// Package sql turns SQL text into typed logical plans.
package sql

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"
	"github.com/sqlc-dev/darkwing/lexer"
	"github.com/sqlc-dev/darkwing/parser"
	"github.com/sqlc-dev/darkwing/token"
)

// Limits on SQL text. The parser's memory and stack grow with both.
const (
	MaxTextBytes = 16 << 20
	maxTokens    = 100_000
	maxNesting   = 200
	maxChain     = 1000 // darkwing has the same limit of its own
)

// A Statement is parsed, but not yet bound to tables.
type Statement struct {
	text  string // of the whole script
	start int    // of its first token
	tree  ast.Stmt
	hints []Hint
}

// A Dialect is a syntax of SQL. Whatever the syntax, types and functions are DuckDB's.
type Dialect string

// The dialects. The zero Dialect is DuckDB.
const (
	DuckDB Dialect = "duckdb"
	MySQL  Dialect = "mysql"
)

// Check returns an error if there is no such dialect.
func (d Dialect) Check() error {
	if d != "" && d != DuckDB && d != MySQL {
		return fmt.Errorf("unknown dialect %q; the dialects are %s and %s", string(d), DuckDB, MySQL)
	}
	return nil
}

// Parse parses statements in the default dialect.
func Parse(ctx context.Context, text string) ([]Statement, error) { return DuckDB.Parse(ctx, text) }

// Parse parses statements that are separated by semicolons.
func (d Dialect) Parse(ctx context.Context, text string) ([]Statement, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	if len(text) > MaxTextBytes {
		return nil, fmt.Errorf("the SQL is longer than the limit of %d bytes", MaxTextBytes)
	}
	if d == MySQL {
		return parseMySQL(ctx, text)
	}
	tokens, err := tokenize(text)
	if err != nil {
		return nil, err
	}
	if at := slices.IndexFunc(tokens, hasBacktick); at >= 0 {
		return nil, errorAt(text, tokens[at].Span.Start, errors.New(`a name is quoted as "name", not in backticks; write that`+orMySQL))
	}
	trees, err := parser.Parse(ctx, strings.NewReader(text))
	if syntax, ok := errors.AsType[*parser.Error](err); ok {
		if syntax.Offset < 0 {
			syntax.Offset = len(strings.TrimRight(text, " \t\r\n"))
		}
		// The parser's advice names a setting of DuckDB's.
		message, _, _ := strings.Cut(syntax.Msg, `. Use "SET max_expression_depth`)
		return nil, errorAt(text, syntax.Offset, errors.New(harmless(shortened(message, 200))+syntaxAdvice(tokens, syntax.Offset)))
	} else if err != nil {
		return nil, err
	}
	statements := make([]Statement, len(trees))
	for i, tree := range trees {
		for len(tokens) > 1 && (tokens[0].Span.Start < tree.Pos() || tokens[0].Text == ";") {
			tokens = tokens[1:]
		}
		own := sort.Search(len(tokens), func(i int) bool { return tokens[i].Span.Start >= tree.End() })
		statements[i] = Statement{text, tokens[0].Span.Start, tree, hintsIn(text, tokens[:own])}
	}
	return statements, nil
}

// hasBacktick finds what the lexer would otherwise take for a part of a name.
func hasBacktick(t token.Token) bool {
	return strings.Contains(t.Text, "`") && t.Kind != token.String && !strings.Contains(t.Text, `"`)
}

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

// limits counts the tokens of a statement, and how deep they nest.
type limits struct{ depth, tokens int }

func (l *limits) add(t token.Token) error {
	switch l.tokens++; {
	case t.Text == "(" || t.Text == "[" || t.Text == "{" || strings.EqualFold(t.Text, "CASE"):
		l.depth++
	case t.Text == ")" || t.Text == "]" || t.Text == "}" || strings.EqualFold(t.Text, "END"):
		l.depth = max(l.depth-1, 0)
	case t.Text == ";":
		*l = limits{}
	}
	switch {
	case l.depth > maxNesting:
		return fmt.Errorf("the statement nests deeper than the limit of %d", maxNesting)
	case l.tokens > maxTokens:
		return fmt.Errorf("the statement is longer than the limit of %d tokens", maxTokens)
	}
	return nil
}
