package arrowio

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Printable escapes, as Go does, whatever a terminal would obey rather than show: control
// characters, line separators, changes of direction and invalid UTF-8.
func Printable(s string) string {
	var out strings.Builder
	for s != "" {
		r, size := utf8.DecodeRuneInString(s)
		char := s[:size]
		if r == utf8.RuneError && size == 1 || unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			char = strings.Trim(strconv.QuoteToASCII(char), `"`)
		}
		out.WriteString(char)
		s = s[size:]
	}
	return out.String()
}
