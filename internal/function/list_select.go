package function

import (
	"fmt"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func listSelectFunctions() []definition {
	return []definition{
		{
			names: "list_select array_select", usage: "list, positions", about: "The elements at these positions, counted from 1.", example: "list_select([4, 5, 6], [3, 1, 9])",
			overloads: []overload{{takesList(itself, types.List(types.BigInt)), writing(selectKernel)}},
		},
		{
			names: "list_where array_where", usage: "list, conditions", about: "The elements whose condition is true.", example: "list_where([4, 5, 6], [true, false, true])",
			overloads: []overload{{takesList(itself, types.List(types.Boolean)), writing(selectKernel)}},
		},
		{
			names: "list_resize array_resize", usage: "list, length[, filler]", about: "The list, cut or padded to a length. NULL is a length of 0.", example: "list_resize([1, 2], 3, 0)",
			traits: takesNulls, overloads: []overload{{resizeSignature, nullWithFirst(writing(resizeKernel))}},
		},
		{
			names: "repeat", usage: "list, count", about: "The elements, so many times.", example: "repeat([1, 2], 2)",
			overloads: []overload{{insisting(takesList(itself, types.BigInt)), writing(repeatKernel)}},
		},
	}
}

// selectKernel picks elements by a list of positions, or of conditions.
func selectKernel(call *plan.Expr, w *textWriter) Kernel {
	choices, null := call.Args[1].Type, string(call.Type.Elem().AppendNullItem(nil))
	byCondition := choices.Elem() == types.Boolean
	var scratch memory.Array[itemSpan]
	return eachCell(func(c cell) error {
		spans, err := listSpans(&scratch, w.mem, call.Type, c.str(0))
		if err != nil {
			return err
		}
		for at, choice := range choices.Items(c.str(1)) {
			position := choice.Int
			if byCondition {
				position = int64(at + 1)
			}
			switch {
			case choice.Null:
				return fmt.Errorf("the second list of %s cannot hold a NULL", call.Name)
			case byCondition && choice.Int == 0:
			case position >= 1 && position <= int64(len(spans)):
				w.write(spans[position-1].in(c.str(0)))
			default:
				w.write(null)
			}
		}
		c.out.Strings()[c.row] = w.finish()
		return w.err
	})
}

func resizeSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	if len(args) != 2 && len(args) != 3 {
		return nil, types.Null, false
	}
	list, ok := asList(args[0])
	if !ok {
		return nil, types.Null, false
	}
	return []types.Type{list, types.BigInt, list.Elem()}[:len(args)], list, true
}

func resizeKernel(call *plan.Expr, w *textWriter) Kernel {
	t := call.Type
	filler := t.Elem().AppendNullItem(nil)
	return eachCell(func(c cell) error {
		list, length := c.str(0), c.int(1)
		if length < 0 {
			return fmt.Errorf("a list cannot have a length of %d", length)
		} else if len(c.args) > 2 {
			filler = c.appendItem(filler[:0], t.Elem(), 2)
		}
		w.write(sliceList(t, list, 1, length))
		w.repeat(memory.String(filler), length-int64(t.Length(list)))
		c.out.Strings()[c.row] = w.finish()
		return w.err
	})
}
