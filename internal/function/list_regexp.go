package function

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

const extractGroups = "Groups"

func listRegexpFunctions() []definition {
	text, texts := types.Varchar, types.List(types.Varchar)
	return []definition{
		{
			names: "regexp_split_to_array string_split_regex str_split_regex", usage: "text, pattern[, options]",
			about: "The parts between the matches of a regular expression.", example: `regexp_split_to_array('a1b22c', '\d+')`,
			overloads: optional(compiled(compileSplit, 1, 2), 2, texts, text, text, text),
		},
		{
			names: "regexp_extract_all", usage: "text, pattern[, group[, options]]", about: "Every match, or one group of each.",
			example:   `regexp_extract_all('a1b22', '[a-z](\d+)', 1)`,
			overloads: optional(compiled(compileExtractAll, 1, 3), 2, texts, text, text, types.Integer, text),
		},
		{
			names: "regexp_extract", usage: "text, pattern, names[, options]", about: "A struct of the first match's groups, under these names.",
			example: `regexp_extract('a-12', '(\w)-(\d+)', ['letter', 'number'])`, rewrite: extractNamedGroups,
		},
		{names: extractGroups, overloads: optional(compiled(compileGroups, 1, 2), 2, texts, text, text, text)},
	}
}

// writeItem adds text to the nested value being built.
func (w *textWriter) writeItem(text string) {
	if w.reserve(2*len(text) + 2) {
		w.buf = types.AppendTextItem(w.buf, text)
	}
}

func compileSplit(_ *plan.Expr, r recipe, w *textWriter) (Kernel, error) {
	re, err := compileRegexp(r[0], r[1], "", false)
	return try1(func(s string) (string, error) {
		start := 0
		for match := range re.AllTouching(s) {
			if match[1] > start {
				w.writeItem(s[start:match[0]])
				start = match[1]
			}
			// An empty match at the start of a part takes one character with it, unless that is the last.
			if _, size := utf8.DecodeRuneInString(s[start:]); match[0] == start && start+size < len(s) {
				w.writeItem(s[start : start+size])
				start += size
			} else if match[0] == start {
				break
			}
		}
		w.writeItem(s[start:])
		return w.finish(), w.err
	}), err
}

func compileExtractAll(call *plan.Expr, r recipe, w *textWriter) (Kernel, error) {
	re, err := compileRegexp(r[0], r[1], "", false)
	extract := func(s, _ string, group int64) (string, error) {
		for match := range re.AllTouching(s) {
			switch {
			case group < 0:
			case group > int64(re.Groups()):
				return "", fmt.Errorf("the pattern has no group %d", group)
			case match[2*group] >= 0:
				w.writeItem(groupOf(s, match, int(group)))
			case w.reserve(1):
				w.buf = types.Varchar.AppendNullItem(w.buf)
			}
		}
		return w.finish(), w.err
	}
	if len(call.Args) > 2 {
		return try3(extract), err
	}
	return try1(func(s string) (string, error) { return extract(s, "", 0) }), err
}

// extractNamedGroups gives a call the type of a struct of text, which is stored as a list of text is.
func extractNamedGroups(args []*plan.Expr) (*plan.Expr, error) {
	if len(args) < 3 || args[2].Type.ID != types.ListID {
		return nil, nil
	}
	names := make([]string, len(args[2].Args))
	for i, arg := range args[2].Args {
		names[i], _ = constantText(arg)
	}
	if args[2].Name != "list_value" || len(names) == 0 || slices.Contains(names, "") {
		return nil, errors.New("the names in regexp_extract must be written as a list of constants")
	}
	var c Calls
	call := c.Of(extractGroups, slices.Delete(slices.Clone(args), 2, 3)...)
	named, err := Struct(names, args[2].Args)
	if err = cmp.Or(c.Err, err); err != nil {
		return nil, err
	}
	call.Type = named.Type
	return call, nil
}

func compileGroups(call *plan.Expr, r recipe, w *textWriter) (Kernel, error) {
	re, err := compileRegexp(r[0], r[1], "", false)
	groups := len(call.Type.Fields())
	if err == nil && re.Groups() < groups {
		err = fmt.Errorf("regexp_extract has %d names, but its pattern has %d groups", groups, re.Groups())
	}
	return try1(func(s string) (string, error) {
		match := re.Find(s)
		for group := 1; group <= groups; group++ {
			if match == nil {
				w.writeItem("")
			} else {
				w.writeItem(groupOf(s, match, group))
			}
		}
		return w.finish(), w.err
	}), err
}
