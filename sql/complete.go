package sql

import (
	"errors"
	"strings"

	"github.com/sqlc-dev/darkwing/lexer"
	"github.com/sqlc-dev/darkwing/token"
	"github.com/xwb1989/sqlparser"
)

// IsComplete reports whether someone who types text has no more to type: its last token is a semicolon,
// outside any quotes and comments.
func (d Dialect) IsComplete(text string) bool {
	if !strings.Contains(text, ";") {
		return false
	}
	if d == MySQL {
		return isCompleteMySQL(text)
	}
	tokens, err := lexer.Tokenize(text)
	if fault, ok := errors.AsType[*lexer.Error](err); ok {
		// No further line can mend another fault, so let the parser report it.
		return !strings.Contains(strings.ToLower(fault.Msg), "unterminated")
	}
	return len(tokens) > 1 && tokens[len(tokens)-2].Kind == token.Terminator
}

func isCompleteMySQL(text string) (complete bool) {
	// The tokenizer may panic on this kind of comment, which the parser refuses anyway.
	tokenizer := sqlparser.NewStringTokenizer(strings.ReplaceAll(text, "/*!", "/* "))
	for range len(text) {
		switch id, _ := tokenizer.Scan(); id {
		case 0:
			return complete
		case sqlparser.COMMENT:
		default:
			complete = id == ';'
		}
	}
	return complete
}
