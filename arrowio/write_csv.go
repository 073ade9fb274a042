package arrowio

import (
	"cmp"
	"errors"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/types"
)

// A CSVStyle is how the CSV and TSV formats look. The zero style is DuckDB's: with a header,
// NULL as an empty field, and the empty string as "".
type CSVStyle struct {
	Delimiter     string // a comma, or a tab for TSV
	Quote, Escape byte   // a double quote, and Quote
	Null          string
	NoHeader      bool
	QuoteAll      bool // except NULL
}

// complete returns the style with its defaults filled in.
func (s CSVStyle) complete(format OutputFormat) (CSVStyle, error) {
	if s.Delimiter == "" && format == TSVOutput {
		s.Delimiter = "\t"
	}
	s.Delimiter, s.Quote = cmp.Or(s.Delimiter, ","), cmp.Or(s.Quote, '"')
	s.Escape = cmp.Or(s.Escape, s.Quote)
	reserved := string([]byte{s.Quote, s.Escape, '\r', '\n'})
	if strings.ContainsAny(reserved[:2], "\r\n") || strings.ContainsAny(s.Delimiter+s.Null, reserved) || strings.Contains(s.Null, s.Delimiter) {
		return s, errors.New("the delimiter, the quote and the text of NULL must not contain each other or a line break")
	}
	return s, nil
}

func (s CSVStyle) layout(schema *arrow.Schema, columns []types.Type) textLayout {
	// Some readers take # to start a comment.
	q := &csvQuoter{CSVStyle: s}
	for _, c := range []byte{s.Delimiter[0], s.Quote, '\n', '\r', '#'} {
		q.special[c] = true
	}
	// In the usual styles only text can need quotes.
	usual := !s.QuoteAll && s.Null == "" && s.Quote == '"' && len(s.Delimiter) == 1 && strings.Contains(",;|\t", s.Delimiter)
	layout := textLayout{before: separators(len(columns), "", s.Delimiter, "\n"), null: s.Null, field: func(column int) field {
		t := columns[column]
		switch {
		case usual && t.Kind() != types.StringKind:
			return plainField(t, t.Append)
		case t == types.Varchar && !s.QuoteAll && s.Null == "":
			return textField(&q.special, "", q.append)
		}
		return escapedField(t, q.append)
	}}
	if !s.NoHeader {
		layout.head = layout.header(schema, q.append)
	}
	return layout
}

type csvQuoter struct {
	CSVStyle
	special [256]bool // the bytes that make a field need quotes
}

func (q *csvQuoter) append(dst []byte, text string) []byte {
	if !q.QuoteAll && text != q.Null && !hasSpecial(text, &q.special) {
		return append(dst, text...)
	}
	dst = append(dst, q.Quote)
	if strings.IndexByte(text, q.Quote) < 0 && (q.Escape == q.Quote || strings.IndexByte(text, q.Escape) < 0) {
		return append(append(dst, text...), q.Quote)
	}
	for _, c := range []byte(text) {
		if c == q.Quote || c == q.Escape {
			dst = append(dst, q.Escape)
		}
		dst = append(dst, c)
	}
	return append(dst, q.Quote)
}
