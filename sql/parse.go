// Package sql turns SQL text into typed logical plans.
package sql

import (
	"context"
	"errors"
	"fmt"
	"sort"
	"strings"
	"unicode/utf8"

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
)

// An Error is a fault in SQL text.
type Error struct {
	Line, Column int // from 1; columns count characters
	Err          error
}

func (e *Error) Error() string { return fmt.Sprintf("line %d, column %d: %v", e.Line, e.Column, e.Err) }

func (e *Error) Unwrap() error { return e.Err }

// ErrUnsupported is wrapped by the error for valid SQL that the engine does not run.
var ErrUnsupported = errors.New("not supported")

func errorAt(text string, offset int, err error) error {
	before := text[:min(max(offset, 0), len(text))]
	line := before[strings.LastIndexByte(before, '\n')+1:]
	return &Error{Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(line) + 1, Err: err}
}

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
	if d == MySQL {
		return nil, fmt.Errorf("the %s dialect is %w", d, ErrUnsupported)
	}
	if len(text) > MaxTextBytes {
		return nil, fmt.Errorf("the SQL is longer than the limit of %d bytes", MaxTextBytes)
	}
	// The parser reports a fault of the lexer too, with its position.
	tokens, _ := lexer.Tokenize(text)
	if err := checkLimits(text, tokens); err != nil {
		return nil, err
	}
	trees, err := parser.Parse(ctx, strings.NewReader(text))
	if syntax, ok := errors.AsType[*parser.Error](err); ok {
		if syntax.Offset < 0 {
			syntax.Offset = len(strings.TrimRight(text, " \t\r\n"))
		}
		// The parser's advice names a setting of DuckDB's.
		message, _, _ := strings.Cut(syntax.Msg, `. Use "SET max_expression_depth`)
		return nil, errorAt(text, syntax.Offset, errors.New(message))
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

func checkLimits(text string, tokens []token.Token) error {
	depth, inStatement := 0, 0
	for _, t := range tokens {
		switch inStatement++; strings.ToUpper(t.Text) {
		case "(", "[", "{", "CASE":
			depth++
		case ")", "]", "}", "END":
			depth = max(depth-1, 0)
		case ";":
			depth, inStatement = 0, 0
		}
		if depth > maxNesting {
			return errorAt(text, t.Span.Start, fmt.Errorf("the statement nests deeper than the limit of %d", maxNesting))
		}
		if inStatement > maxTokens {
			return errorAt(text, t.Span.Start, fmt.Errorf("the statement is longer than the limit of %d tokens", maxTokens))
		}
	}
	return nil
}
