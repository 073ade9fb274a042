package function

import (
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func listTextFunctions() []definition {
	text, texts := types.Varchar, types.List(types.Varchar)
	joins := func(emptyIsNull bool) []overload {
		kernel := joinKernel(emptyIsNull)
		return []overload{{takesList(always(text), text), kernel}, {takesList(always(text)), kernel}}
	}
	return []definition{
		{
			names: "array_to_string", usage: "list, separator", about: "The elements that are not NULL, as text, with a separator between them.",
			example: "array_to_string([1, NULL, 2], '-')", traits: takesNulls | neverFails, overloads: joins(false)[:1],
		},
		{
			names: "list_string_agg", usage: "list[, separator]", about: "The same, by default with commas, and NULL for an empty list.",
			example: "list_string_agg([1, 2])", traits: takesNulls | neverFails, overloads: joins(true),
		},
		{
			names: "string_split str_split string_to_array split", usage: "text, separator",
			about: "The parts between separators. An empty separator gives the characters.", example: "string_split('a,b,', ',')",
			traits: takesNulls | neverFails, overloads: []overload{{takes(texts, text, text), appending(splitBuilder)}},
		},
	}
}

// joinLists restates a concat_ws that has lists among its values as one of text alone.
func joinLists(args []*plan.Expr) (*plan.Expr, error) {
	isList := func(e *plan.Expr) bool { return e.Type.ID == types.ListID }
	if len(args) < 2 || !slices.ContainsFunc(args[1:], isList) {
		return nil, nil
	}
	var c Calls
	texts := []*plan.Expr{c.Cast(args[0], types.Varchar)}
	for _, arg := range args[1:] {
		if isList(arg) {
			arg = c.Of("list_string_agg", arg, texts[0])
		}
		texts = append(texts, arg)
	}
	return c.Result(c.Of("concat_ws", texts...))
}

func joinKernel(emptyIsNull bool) kernelMaker {
	return writing(func(call *plan.Expr, w *textWriter) Kernel {
		t := call.Args[0].Type
		var text []byte
		return eachCell(func(c cell) error {
			separator, joined := ",", false
			if len(c.args) > 1 && !c.isNull(1) {
				separator = c.str(1)
			}
			for _, v := range t.Items(c.str(0)) {
				if v.Null {
					continue
				} else if joined {
					w.write(separator)
				}
				text, joined = t.Elem().Append(text[:0], v), true
				w.write(memory.String(text))
			}
			if !joined && (emptyIsNull || c.isNull(0) || c.str(0) != "") {
				c.setNull()
			}
			c.out.Strings()[c.row] = w.finish()
			return w.err
		})
	})
}

func splitBuilder(*plan.Expr, memory.Allocator) cellBuilder {
	return func(dst []byte, c cell) ([]byte, error) {
		switch text := c.str(0); {
		case c.isNull(0):
			c.setNull()
		case c.isNull(1) || text == "" && c.str(1) != "":
			dst = types.AppendTextItem(dst, text)
		case len(c.str(1)) == 1 && strings.IndexByte(text, 0) < 0:
			dst = types.AppendSplitItems(dst, text, c.str(1)[0])
		default:
			for part := range strings.SplitSeq(text, c.str(1)) {
				dst = types.AppendTextItem(dst, part)
			}
		}
		return dst, nil
	}
}
