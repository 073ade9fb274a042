package function

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/regex"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

const (
	extractGroups    = "Groups"
	extractAllGroups = "AllGroups"
)

func listRegexpFunctions() []definition {
	text, texts := types.Varchar, types.List(types.Varchar)
	return []definition{
		{
			names: "regexp_split_to_array string_split_regex str_split_regex", usage: "text, pattern[, options]",
			about: "The parts between the matches of a regular expression. A NULL one matches nowhere.", example: `regexp_split_to_array('a1b22c', '\d+')`,
			traits: takesNulls, overloads: optional(nullWithFirst(compiled(compileSplit, 1, 2)), 2, texts, text, text, text),
		},
		{
			names: "regexp_extract_all", usage: "text, pattern[, group[, options]]", about: "Every match, or one group of each.",
			example:   `regexp_extract_all('a1b22', '[a-z](\d+)', 1)`,
			overloads: optional(compiled(compileExtractAll, 1, 3), 2, texts, text, text, types.Integer, text),
		},
		{
			names: "regexp_extract", usage: "text, pattern, names[, options]", about: "A struct of the first match's groups, under these names.",
			example: `regexp_extract('a-12', '(\w)-(\d+)', ['letter', 'number'])`, rewrite: namingGroups(extractGroups, itself),
		},
		{
			names: "regexp_extract_all", usage: "text, pattern, names[, options]", about: "A list of such structs, for every match.",
			example: `regexp_extract_all('a1b2', '(\w)(\d)', ['letter', 'number'])`, rewrite: namingGroups(extractAllGroups, types.List),
		},
		{names: extractAllGroups, overloads: optional(compiled(compileAllGroups, 1, 2), 2, texts, text, text, text)},
		{names: extractGroups, overloads: optional(compiled(compileGroups, 1, 2), 2, texts, text, text, text)},
	}
}

// writeItem adds text to the nested value being built.
func (w *textWriter) writeItem(text string) {
	if w.reserve(2*len(text) + 2) {
		w.buf = types.AppendTextItem(w.buf, text)
	}
}

// writeGroup adds a group's text to the nested value being built, or NULL if it took no part in the match.
func (w *textWriter) writeGroup(s string, match []int, group int) {
	if match[2*group] >= 0 {
		w.writeItem(groupOf(s, match, group))
	} else if w.reserve(1) {
		w.buf = types.Varchar.AppendNullItem(w.buf)
	}
}

func compileSplit(_ *plan.Expr, r recipe, w *textWriter) (Kernel, error) {
	re, err := compileRegexp(r[0], r[1], "", false)
	writeAllButLast := func(s string) (last string) {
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
		return s[start:]
	}
	return eachCell(func(c cell) error {
		last := c.str(0)
		if !c.isNull(1) {
			last = writeAllButLast(last)
		}
		if c.str(0) != "" || c.str(1) != "" || c.isNull(1) { // as string_split has it
			w.writeItem(last)
		}
		c.out.Strings()[c.row] = w.finish()
		return w.err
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
			default:
				w.writeGroup(s, match, int(group))
			}
		}
		return w.finish(), w.err
	}
	if len(call.Args) > 2 {
		return try3(extract), err
	}
	return try1(func(s string) (string, error) { return extract(s, "", 0) }), err
}

// namingGroups calls an inner function, and gives the call a type made of a struct with a field for each name.
func namingGroups(inner string, result resultType) func([]*plan.Expr) (*plan.Expr, error) {
	return func(args []*plan.Expr) (*plan.Expr, error) {
		if len(args) < 3 || args[2].Type.ID != types.ListID {
			return nil, nil
		}
		names := make([]string, len(args[2].Args))
		for i, arg := range args[2].Args {
			names[i], _ = constantText(arg)
		}
		if args[2].Name != "list_value" || len(names) == 0 || slices.Contains(names, "") {
			return nil, errors.New("the names of the groups must be written as a list of constants")
		}
		var c Calls
		call := c.Of(inner, slices.Delete(slices.Clone(args), 2, 3)...)
		named, err := Struct(names, args[2].Args)
		if err = cmp.Or(c.Err, err); err != nil {
			return nil, err
		}
		call.Type = result(named.Type)
		return call, nil
	}
}

func compileWithGroups(r recipe, groups int) (*regex.Regexp, error) {
	re, err := compileRegexp(r[0], r[1], "", false)
	if err == nil && re.Groups() < groups {
		err = fmt.Errorf("there are %d names, but the pattern has %d groups", groups, re.Groups())
	}
	return re, err
}

func compileAllGroups(call *plan.Expr, r recipe, w *textWriter) (Kernel, error) {
	groups := len(call.Type.Elem().Fields())
	re, err := compileWithGroups(r, groups)
	return try1(func(s string) (string, error) {
		for match := range re.AllTouching(s) {
			if w.reserve(1) {
				w.buf = types.OpenItem(w.buf)
			}
			for group := 1; group <= groups; group++ {
				w.writeGroup(s, match, group)
			}
		}
		return w.finish(), w.err
	}), err
}

func compileGroups(call *plan.Expr, r recipe, w *textWriter) (Kernel, error) {
	groups := len(call.Type.Fields())
	re, err := compileWithGroups(r, groups)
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
