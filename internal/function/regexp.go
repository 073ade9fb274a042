package function

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/regex"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func regexpFunctions() []definition {
	text := types.Varchar
	return []definition{
		{names: "regexp_matches", usage: "text, pattern[, options]", about: "Whether a [regular expression](#regular-expressions) matches anywhere. Also `text ~ pattern`.", example: "regexp_matches('hello', 'l+o')",
			overloads: optional(compiled(compileRegexpTest, 1, 2), 2, types.Boolean, text, text, text)},
		{names: "regexp_full_match", usage: "text, pattern[, options]", about: "Whether it matches the whole text. Also `text SIMILAR TO pattern`.", example: "'hello' SIMILAR TO 'h.*o'",
			overloads: optional(compiled(compileRegexpTest, 1, 2), 2, types.Boolean, text, text, text)},
		{names: "regexp_extract", usage: "text, pattern[, group][, options]", about: "The first match, or one of its groups, or `''`.", example: `regexp_extract('a-12', '(\w)-(\d+)', 2)`,
			overloads: slices.Concat(
				optional(compiled(compileExtraction, 1, 2), 2, text, text, text, text),
				optional(compiled(compileExtraction, 1, 3), 3, text, text, text, types.Integer, text))},
		{names: "regexp_replace", usage: "text, pattern, new[, options]", about: "Replaces the first match, or with the option `g` all. In `new`, `\\1` is a group.", example: `regexp_replace('a1b22', '(\d+)', '<\1>', 'g')`,
			overloads: optional(compiled(compileReplacement, 1, 2, 3), 3, text, text, text, text, text)},
		{names: "regexp_escape", usage: "text", about: "A pattern that matches just this text.", example: "regexp_escape('a.b')", overloads: []overload{building(regexpEscape, text, text)}},
	}
}

// compileRegexp takes DuckDB's options, and also those in extra, which it leaves to the caller.
func compileRegexp(pattern, options, extra string, whole bool) (*regex.Regexp, error) {
	flags := syntax.Perl
	for _, option := range options {
		switch option {
		case 'c':
			flags &^= syntax.FoldCase
		case 'i':
			flags |= syntax.FoldCase
		case 'l':
			flags |= syntax.Literal
		case 'm', 'n', 'p':
			flags &^= syntax.DotNL
		case 's':
			flags |= syntax.DotNL
		case ' ', '\t', '\n':
		default:
			if !strings.ContainsRune(extra, option) {
				return nil, fmt.Errorf("%q is not an option here; the options are the letters %s", option, "cilmnps"+extra)
			}
		}
	}
	re, err := regex.Compile(pattern, flags, whole)
	if fault, ok := errors.AsType[*syntax.Error](err); ok {
		if slices.ContainsFunc([]string{"(?=", "(?!", "(?<=", "(?<!"}, func(start string) bool { return strings.HasPrefix(fault.Expr, start) }) {
			return nil, fmt.Errorf("bad regular expression: there is no lookahead or lookbehind: %s; match that text too, and extract a group", quote(fault.Expr))
		}
		return nil, fmt.Errorf("bad regular expression: %s: %s", fault.Code, quote(fault.Expr))
	}
	return re, err
}

func compileRegexpTest(call *plan.Expr, r recipe, _ *textWriter) (Kernel, error) {
	return regexpTest(compileRegexp(r[0], r[1], "", call.Name == "regexp_full_match"))
}

func regexpTest(re *regex.Regexp, err error) (Kernel, error) {
	if err != nil {
		return nil, err
	}
	return sieved(re.Required(), func(s string) int64 { return truth(re.Matches(s)) }), nil
}

func compileExtraction(call *plan.Expr, r recipe, _ *textWriter) (Kernel, error) {
	re, err := compileRegexp(r[0], r[1], "k", false)
	keeps := strings.Contains(r[1], "k")
	extract := func(s string, group int64) (string, error) {
		if group < 0 || group > 9 {
			return "", errors.New("the group of regexp_extract must be from 0 to 9")
		}
		if match := re.Find(s); 2*int(group) < len(match) {
			return groupOf(s, match, int(group)), nil
		} else if keeps {
			return s, nil
		}
		return "", nil
	}
	if len(call.Args) > 2 && call.Args[2].Type == types.Integer {
		return try3(func(s, _ string, group int64) (string, error) { return extract(s, group) }), err
	}
	return try1(func(s string) (string, error) { return extract(s, 0) }), err
}

func groupOf(s string, match []int, group int) string {
	if match[2*group] < 0 {
		return ""
	}
	return s[match[2*group]:match[2*group+1]]
}

// A splice is some text of a replacement, and the group that follows it, or -1.
type splice struct {
	text  string
	group int
}

func splicesOf(replacement string, groups int) (splices []splice, _ error) {
	for {
		text, rest, found := strings.Cut(replacement, `\`)
		switch {
		case !found:
			return append(splices, splice{text, -1}), nil
		case strings.HasPrefix(rest, `\`):
			splices = append(splices, splice{text + `\`, -1})
		case rest != "" && int(digitValue(rest[0])) <= min(groups, 9):
			splices = append(splices, splice{text, int(rest[0] - '0')})
		default:
			return nil, fmt.Errorf(`in a replacement, \ must come before another, or a group from 0 to %d`, min(groups, 9))
		}
		replacement = rest[1:]
	}
}

func compileReplacement(_ *plan.Expr, r recipe, w *textWriter) (Kernel, error) {
	pattern, replacement, options := r[0], r[1], r[2]
	re, err := compileRegexp(pattern, options, "g", false)
	if err != nil {
		return nil, err
	}
	splices, err := splicesOf(replacement, re.Groups())
	global := strings.Contains(options, "g")
	return try1(func(s string) (string, error) {
		copied, matched := 0, false
		for match := range re.All(s) {
			w.write(s[copied:match[0]])
			for _, part := range splices {
				if w.write(part.text); part.group >= 0 {
					w.write(groupOf(s, match, part.group))
				}
			}
			if copied, matched = match[1], true; !global || w.err != nil {
				break
			}
		}
		if !matched {
			return s, nil
		}
		w.write(s[copied:])
		return w.finish(), w.err
	}), err
}

func regexpEscape(w *textWriter, s string) (string, error) {
	for _, c := range bytesOf(s) {
		switch {
		case c == 0:
			w.write(`\x00`)
			continue
		case digitValue(c) == 36 && c != '_' && c < utf8.RuneSelf:
			w.writeByte('\\')
		}
		w.writeByte(c)
	}
	return w.finish(), w.err
}

// compileGlob spells a glob as a regular expression. One with an open bracket matches nothing, as in DuckDB.
func compileGlob(_ *plan.Expr, r recipe, _ *textWriter) (Kernel, error) {
	nothing := func(out *vector.Vector, _ []*vector.Vector) error {
		clear(out.Ints)
		return nil
	}
	var pattern strings.Builder
	for glob := []rune(r[0]); len(glob) > 0; glob = glob[1:] {
		switch glob[0] {
		case '*':
			pattern.WriteString(".*")
		case '?':
			pattern.WriteString(".")
		case '[':
			if glob = globClass(&pattern, glob[1:]); len(glob) == 0 {
				return nothing, nil
			}
		case '\\':
			if glob = glob[1:]; len(glob) == 0 {
				return nothing, nil
			}
			fallthrough
		default:
			pattern.WriteString(regexp.QuoteMeta(string(glob[0])))
		}
	}
	return regexpTest(compileRegexp(pattern.String(), "s", "", true))
}

// globClass translates what follows a [, and returns the glob from the ] on.
func globClass(pattern *strings.Builder, glob []rune) []rune {
	pattern.WriteByte('[')
	if len(glob) > 0 && glob[0] == '!' {
		pattern.WriteByte('^')
		glob = glob[1:]
	}
	pattern.WriteString(`\P{Any}`) // so that it may be empty
	for first := true; len(glob) > 0 && (first || glob[0] != ']'); first, glob = false, glob[1:] {
		low, high := glob[0], glob[0]
		if len(glob) > 2 && glob[1] == '-' {
			high, glob = glob[2], glob[2:]
		}
		if low <= high {
			fmt.Fprintf(pattern, `\x{%x}-\x{%x}`, low, high)
		}
	}
	pattern.WriteByte(']')
	return glob
}
