package function

import (
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func patternFunctions() family {
	text, like := types.Varchar, compiled(compileLike, 1, 2)
	plain := []overload{{takes(types.Boolean, text, text), like}}
	return family{"Patterns", append([]definition{
		{names: "like", usage: "text LIKE pattern", about: "`%` stands for any text and `_` for one character, unless the one named by `ESCAPE` comes first.", example: "'hello' LIKE 'h_l%'", traits: neverFails, overloads: plain},
		{names: "ilike", usage: "text ILIKE pattern", about: "`LIKE`, whatever the case.", example: "'Hello' ILIKE 'h%'", traits: neverFails, overloads: plain},
		{names: "like ilike", overloads: []overload{{takes(types.Boolean, text, text, text), like}}},
		{names: "~~~", usage: "text GLOB pattern", about: "`*` stands for any text, `?` for one character, and `[a-c]` or `[!a-c]` for one of some.", example: "'a.txt' GLOB '[a-c]*.txt'",
			overloads: []overload{{takes(types.Boolean, text, text), compiled(compileGlob, 1)}}},
	}, regexpFunctions()...)}
}

func compileLike(call *plan.Expr, r recipe, w *textWriter) (Kernel, error) {
	foldCase := call.Name == "ilike"
	p, err := compilePattern(r[0], r[1], foldCase)
	if err != nil {
		return nil, err
	}
	test := p.kernel()
	if !foldCase {
		return test, nil
	}
	lowered := vector.NewBatch(1).Columns
	return func(out *vector.Vector, args []*vector.Vector) error {
		lowered[0].Reset(types.StringKind, out.Len())
		lowerCase.change(w, lowered[0].Strings(), args[0])
		return test(out, lowered)
	}, nil
}

// kernel has a loop of its own for each common shape.
func (p pattern) kernel() Kernel {
	isText := func(at int) bool { return len(p[at]) == 1 && p[at][0] != "" }
	switch {
	case len(p) == 2 && isText(0) && p[1] == nil:
		prefix := p[0][0]
		return map1(func(s string) int64 { return truth(hasPrefix(s, prefix)) })
	case len(p) == 2 && p[0] == nil && isText(1):
		suffix := p[1][0]
		return map1(func(s string) int64 { return truth(hasSuffix(s, suffix)) })
	case len(p) == 3 && p[0] == nil && isText(1) && p[2] == nil:
		middle := p[1][0]
		return sieved(middle, func(s string) int64 { return contains(s, middle) })
	}
	longest := ""
	for _, piece := range slices.Concat(p[1:max(len(p)-1, 1)]...) {
		if len(piece) > len(longest) {
			longest = piece
		}
	}
	return sieved(longest, func(s string) int64 { return truth(p.matches(s)) })
}

// A pattern is the parts between a LIKE pattern's % signs.
type pattern []part

// A part is literal pieces, with an empty piece for each _.
type part []string

func compilePattern(source, escape string, foldCase bool) (pattern, error) {
	if utf8.RuneCountInString(escape) > 1 {
		return nil, errors.New("the ESCAPE of a LIKE must be one character")
	}
	compiled, escaped := pattern{nil}, false
	for _, r := range source {
		last, char := &compiled[len(compiled)-1], string(r)
		switch {
		case !escaped && char == escape:
			escaped = true
			continue
		case !escaped && r == '%':
			compiled = append(compiled, nil)
		case !escaped && r == '_':
			*last = append(*last, "")
		default:
			if foldCase {
				char = strings.ToLower(char)
			}
			if n := len(*last); n > 0 && (*last)[n-1] != "" {
				(*last)[n-1] += char
			} else {
				*last = append(*last, char)
			}
		}
		escaped = false
	}
	if escaped {
		return nil, errors.New("a LIKE pattern must not end with its escape character")
	}
	return compiled, nil
}

// matches takes each middle part at its first place, which is never worse than a later one.
func (p pattern) matches(s string) bool {
	s, ok := p[0].cutPrefix(s)
	if !ok || len(p) == 1 {
		return ok && s == ""
	}
	if s, ok = p[len(p)-1].cutSuffix(s); !ok {
		return false
	}
	for _, middle := range p[1 : len(p)-1] {
		if s, ok = middle.cutFirst(s); !ok {
			return false
		}
	}
	return true
}

func (p part) cutPrefix(s string) (rest string, ok bool) {
	for _, piece := range p {
		size := len(piece)
		if piece == "" {
			_, size = utf8.DecodeRuneInString(s)
		}
		if size == 0 || !strings.HasPrefix(s, piece) {
			return s, false
		}
		s = s[size:]
	}
	return s, true
}

func (p part) cutSuffix(s string) (rest string, ok bool) {
	for i := len(p) - 1; i >= 0; i-- {
		size := len(p[i])
		if size == 0 {
			_, size = utf8.DecodeLastRuneInString(s)
		}
		if size == 0 || !strings.HasSuffix(s, p[i]) {
			return s, false
		}
		s = s[:len(s)-size]
	}
	return s, true
}

func (p part) cutFirst(s string) (rest string, ok bool) {
	for len(p) > 0 {
		at := strings.Index(s, p[0])
		if at < 0 || s == "" {
			return s, false
		}
		if rest, ok = p.cutPrefix(s[at:]); ok {
			return rest, true
		}
		_, size := utf8.DecodeRuneInString(s[at:])
		s = s[at+size:]
	}
	return s, true
}
