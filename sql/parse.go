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
	"github.com/sqlc-dev/darkwing/parser"
	"github.com/sqlc-dev/darkwing/token"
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
