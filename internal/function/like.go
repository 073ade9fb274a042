package function

import (
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func likeFunctions() family {
	overloads := func(foldCase bool) []overload {
		text := types.Varchar
		kernel := func(*plan.Expr, memory.Allocator) Kernel { return likeKernel(foldCase) }
		return []overload{{takes(types.Boolean, text, text), kernel}, {takes(types.Boolean, text, text, text), kernel}}
	}
	return family{"Patterns", []definition{
		{names: "like", usage: "text LIKE pattern", about: "`%` stands for any text and `_` for one character.", example: "'hello' LIKE 'h_l%'", traits: neverFails, overloads: overloads(false)},
		{names: "ilike", usage: "text ILIKE pattern", about: "`LIKE`, whatever the case.", example: "'Hello' ILIKE 'h%'", traits: neverFails, overloads: overloads(true)},
	}}
}

func likeKernel(foldCase bool) Kernel {
	var source, escape string
	compiled := pattern{nil}
	return func(out *vector.Vector, args []*vector.Vector) (err error) {
		sources, escapes := args[1].Strings(), args[len(args)-1].Strings()
		for i, s := range args[0].Strings() {
			if out.IsNull(i) {
				continue
			}
			if sources[i] != source || len(args) == 3 && escapes[i] != escape {
				if source = strings.Clone(sources[i]); len(args) == 3 {
					escape = strings.Clone(escapes[i])
				}
				if compiled, err = compilePattern(source, escape, foldCase); err != nil {
					source, escape, compiled = "", "", pattern{nil}
					return err
				}
			}
			if foldCase {
				s = strings.ToLower(s)
			}
			out.Ints[i] = int64(vector.Bit(compiled.matches(s)))
		}
		return nil
	}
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
