package sql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"unicode/utf8"

	"github.com/sqlc-dev/darkwing/ast"
	"github.com/sqlc-dev/darkwing/token"
	"github.com/xwb1989/sqlparser"
)

// notInMySQL returns the error for what only the default dialect can say, if any can.
func notInMySQL(what string) error {
	return fmt.Errorf("%s is %w in the %s dialect; try the default dialect, %s", what, ErrUnsupported, MySQL, DuckDB)
}

// A mysqlScanner cuts text into statements and tokens, and refuses what the parser would misread.
type mysqlScanner struct {
	text      string
	tokenizer *sqlparser.Tokenizer
	end       int // of the last token
}

func parseMySQL(ctx context.Context, text string) (statements []Statement, _ error) {
	s := mysqlScanner{text: text, tokenizer: sqlparser.NewStringTokenizer(text)}
	if at := strings.IndexByte(text, 0); at >= 0 { // the tokenizer skips one
		return nil, errorAt(text, at, notInMySQL("a NUL byte"))
	}
	for s.end < len(text) {
		tokens, err := s.statement()
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		if len(tokens) == 0 {
			continue
		}
		tree, err := lowerMySQL(text, tokens)
		if err != nil {
			return nil, err
		}
		statements = append(statements, Statement{text, tokens[0].Span.Start, tree, hintsIn(text, tokens)})
	}
	return statements, nil
}

// statement returns the tokens up to the next semicolon.
func (s *mysqlScanner) statement() (tokens []token.Token, _ error) {
	var size limits
	for {
		rest := strings.TrimLeft(s.text[s.end:], " \t\r\n")
		start := len(s.text) - len(rest)
		if what := misreadComment(rest); what != "" {
			return nil, errorAt(s.text, start, notInMySQL(what))
		}
		id, _ := s.tokenizer.Scan()
		s.end = min(s.tokenizer.Position-1, len(s.text))
		t := token.Token{Kind: token.Keyword, Text: s.text[start:s.end], Span: token.Span{Start: start, End: s.end}}
		switch id {
		case 0, ';':
			return tokens, nil
		case sqlparser.COMMENT:
			continue
		case sqlparser.LEX_ERROR:
			if rest != "" && rest[0] >= utf8.RuneSelf {
				return nil, errorAt(s.text, start, errors.New("a name that is not all ASCII needs backticks in this dialect"))
			}
			return nil, mysqlSyntaxError(s.text, t)
		case sqlparser.STRING:
			t.Kind = token.String
		}
		tokens = append(tokens, t)
		if err := size.add(t); err != nil {
			return nil, errorAt(s.text, start, err)
		}
		if what, back := misreadTokens(tokens); what != "" {
			return nil, errorAt(s.text, tokens[len(tokens)-1-back].Span.Start, notInMySQL(what))
		}
	}
}

func mysqlSyntaxError(text string, at token.Token) error {
	return errorAt(text, at.Span.Start, fmt.Errorf("syntax error at or near %q; the %s dialect reads a SELECT without WITH, OVER or FULL JOIN, and the default dialect, %s, reads more",
		shortened(at.Text, 40), MySQL, DuckDB))
}

// misreadComment names what the tokenizer would wrongly drop as a comment, or panic on, at the start of some text.
func misreadComment(text string) string {
	switch {
	case strings.HasPrefix(text, "/*!"):
		return "a /*! comment"
	case strings.HasPrefix(text, "//"):
		return "the operator //"
	case strings.HasPrefix(text, "--") && len(text) > 2 && text[2] > ' ':
		return "-- without a space after it" // to MySQL, it is two signs
	}
	return ""
}

// misreadTokens names what the parser would misread at the last token, and says how many tokens back it starts.
func misreadTokens(tokens []token.Token) (what string, back int) {
	word := func(back int) string {
		if back >= len(tokens) || tokens[len(tokens)-1-back].Kind == token.String {
			return ""
		}
		return strings.ToUpper(tokens[len(tokens)-1-back].Text)
	}
	last := tokens[len(tokens)-1]
	switch {
	case last.Kind == token.String && dropsBackslash(last.Text):
		return `\% or \_ in a string`, 0
	case last.Kind == token.String && len(tokens) > 1:
		// Each of these would make the string an alias.
		if tokens[len(tokens)-2].Kind == token.String {
			return "a string that follows a string", 0
		}
		_, isType := typeNames[strings.ToLower(word(1))]
		touches := tokens[len(tokens)-2].Span.End == last.Span.Start
		if isType && word(1) != "INTERVAL" && word(1) != "BINARY" && word(2) != "." || touches && (word(1) == "N" || word(1) == "E") || strings.HasPrefix(word(1), "_UTF") || word(1) == "_LATIN1" {
			return "a literal that starts with " + word(1), 1
		}
	case last.Text[0] == '@' || last.Text[0] == ':':
		return "a variable", 0
	case slices.Contains([]string{"JOIN", "INNER", "LEFT", "RIGHT", "OUTER"}, word(0)) && word(2) != "AS" &&
		slices.Contains([]string{"ANTI", "SEMI", "FULL", "ASOF", "POSITIONAL"}, word(1)):
		return word(1) + " JOIN", 1
	}
	return "", 0
}

// dropsBackslash reports whether a quoted string has a backslash that MySQL keeps and the tokenizer does not.
func dropsBackslash(quoted string) bool {
	unpaired := strings.ReplaceAll(quoted, `\\`, "")
	return strings.Contains(unpaired, `\%`) || strings.Contains(unpaired, `\_`)
}

func lowerMySQL(text string, tokens []token.Token) (ast.Stmt, error) {
	first, last := tokens[0], tokens[len(tokens)-1]
	if first.Text != "(" && !strings.EqualFold(first.Text, "SELECT") {
		return nil, errorAt(text, first.Span.Start, notInMySQL("a statement that does not start with SELECT"))
	}
	source := text[first.Span.Start:last.Span.End]
	parsed, err := sqlparser.ParseStrictDDL(source)
	if err != nil {
		// The error has no fields. Its position is one past the token that did not fit.
		var position int
		_, number, _ := strings.Cut(err.Error(), " at position ")
		_, _ = fmt.Sscan(number, &position) // without one, the error points at the start
		at := sort.Search(len(tokens)-1, func(i int) bool { return tokens[i].Span.End >= first.Span.Start+position-1 })
		if strings.HasPrefix(err.Error(), "max nesting") {
			return nil, errorAt(text, tokens[at].Span.Start, fmt.Errorf("the statement nests deeper than this dialect's limit of %d", maxNesting-1))
		}
		return nil, mysqlSyntaxError(text, tokens[at])
	}
	l := newLowering(text, tokens)
	tree := l.subquery(parsed.(sqlparser.SelectStatement))
	tree.SetSpan(ast.Span{Start: first.Span.Start, End: last.Span.End})
	return tree, l.err
}
