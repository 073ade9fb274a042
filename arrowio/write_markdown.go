package arrowio

import (
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/types"
)

// markdownLayout is a table in GitHub's Markdown. Cells are not padded, so that rows can stream.
func markdownLayout(schema *arrow.Schema, columns []types.Type) textLayout {
	layout := textLayout{before: separators(len(columns), "| ", " | ", " |\n"), null: "NULL", field: func(column int) field {
		if t := columns[column]; t.Kind() != types.StringKind {
			return plainField(t, t.Append)
		}
		return escapedField(columns[column], appendMarkdown)
	}}
	layout.head = layout.header(schema, appendMarkdown) + "|"
	for _, t := range columns {
		if t.IsNumeric() {
			layout.head += "--:|"
		} else {
			layout.head += "---|"
		}
	}
	layout.head += "\n"
	return layout
}

// appendMarkdown appends text that shows as it is, and stays in its cell.
func appendMarkdown(dst []byte, text string) []byte {
	text = Printable(text)
	inWord := func(at int) bool {
		return at >= 0 && at < len(text) && (text[at]|0x20-'a' < 26 || text[at]-'0' < 10)
	}
	for at, c := range []byte(text) {
		if !inWord(at) && c != ' ' && (strings.IndexByte("\\|`*[]<>&~$", c) >= 0 || c == '_' && (!inWord(at-1) || !inWord(at+1))) {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	return dst
}
