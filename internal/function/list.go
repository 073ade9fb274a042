package function

import (
	"errors"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// OpenBound stands for a bound that a slice leaves out.
const OpenBound = math.MinInt64

func listFunctions() []definition {
	number := types.BigInt
	concat := overload{takesLists(itself), appending(concatBuilder)}
	length := overload{takesList(always(number)), listLengthKernel}
	slice := func(bounds ...int64) func([]*plan.Expr) (*plan.Expr, error) {
		return macro(1, func(args []*plan.Expr) (*plan.Expr, error) {
			for _, bound := range bounds {
				args = append(slices.Clip(args), plan.Int(bound))
			}
			return Call("list_slice", args...)
		})
	}
	lambda := []overload{{lambdaSignature, nil}}
	return []definition{
		{
			names: "list_value list_pack", usage: "value, ...", about: "A list, also written `[value, ...]`.", example: "list_value(1, 2, NULL)",
			traits: takesNulls | neverFails, overloads: []overload{{listValueSignature, packKernel}},
		},
		{
			names: "list_extract list_element array_extract", usage: "list, position",
			about:   "An element, counted from 1, or from the end if negative. Also written `list[position]`. Of text, a character.",
			example: "list_extract([4, 5, 6], -1)", traits: neverFails,
			rewrite: extractCharacter, overloads: []overload{{takesList(types.Type.Elem, number), elementKernel}},
		},
		{
			names: "list_slice array_slice", usage: "list, first, last[, step]",
			about: "Some elements, or characters of text. Also written `list[first:last:step]`.", example: "list_slice([4, 5, 6], 2, -1)",
			overloads: []overload{
				{takesList(itself, number, number), sliceKernel},
				{takesList(itself, number, number, number), appending(steppedSliceBuilder)},
				fixed(map3(sliceText), types.Varchar, types.Varchar, number, number),
			},
		},
		{
			names: "unnest unlist", usage: "list[, recursive := true][, max_depth := n]", example: "unnest([7])",
			about: "A [row for each element](nested.md#unnest), or a column for each field of a struct.",
		},
		{names: "generate_subscripts", usage: "list, 1", about: "A row for each position in the list.", example: "generate_subscripts([7], 1)"},
		{
			names: "regexp_split_to_table", usage: "text, pattern[, options]", about: "A row for each part between matches.", example: "regexp_split_to_table('a', ',')",
		},
		{
			names: "list_zip array_zip", usage: "list, ...[, truncate]", example: "list_zip([1, 2], ['a'])",
			about: "A tuple for each position. Short lists are padded with NULL, unless `truncate` is true.",
		},
		{names: "array_length", traits: neverFails, overloads: []overload{length}, rewrite: macro(2, lengthOfFirstDimension)},
		{
			names: "len length char_length character_length", usage: "list", about: "The number of elements. Also `array_length`.", example: "len([1, NULL])",
			traits: neverFails, overloads: []overload{{insisting(length.signature), length.kernel}},
		},
		{
			names: "list_concat list_cat array_concat array_cat", usage: "list, ...",
			about: "The lists end to end, skipping NULL. `concat` does the same, and `||` gives NULL for NULL.", example: "list_concat([1], NULL, [2, 3])",
			traits: takesNulls | neverFails, overloads: []overload{concat},
		},
		{names: "concat", traits: takesNulls | neverFails, rewrite: refuseMixing("concat"), overloads: []overload{{insisting(concat.signature), concat.kernel}}},
		{names: "||", traits: neverFails, rewrite: refuseMixing("||"), overloads: []overload{{insisting(concat.signature), concat.kernel}}},
		{
			names: "list_append array_append array_push_back", usage: "list, value", about: "The list with a value at its end.",
			example: "list_append([1, 2], 3)", rewrite: concatOne(1),
		},
		{
			names: "list_prepend array_prepend", usage: "value, list", about: "The list with a value at its start.",
			example: "list_prepend(0, [1, 2])", rewrite: concatOne(0),
		},
		{
			names: "array_push_front", usage: "list, value", about: "The same.", example: "array_push_front([1, 2], 0)",
			rewrite: macro(2, func(args []*plan.Expr) (*plan.Expr, error) { return Call("list_prepend", args[1], args[0]) }),
		},
		{names: "array_pop_back", usage: "list", about: "All but the last element.", example: "array_pop_back([1, 2, 3])", rewrite: slice(1, -2)},
		{names: "array_pop_front", usage: "list", about: "All but the first element.", example: "array_pop_front([1, 2, 3])", rewrite: slice(2, -1)},
		{names: "list_reverse array_reverse", usage: "list", about: "The elements, last first.", example: "list_reverse([1, 2, 3])", rewrite: slice(-1, 1, -1)},
		{
			names: "flatten", usage: "lists", about: "The elements of a list's lists.", example: "flatten([[1], NULL, [2, 3]])",
			traits: neverFails, overloads: []overload{{flattenSignature, appending(flattenBuilder)}},
		},
		{
			names: ListTransform + " list_apply array_transform array_apply apply", usage: "list, lambda x[, position]: value",
			about: "The lambda's value for each element. Also written `[value FOR x IN list]`.", example: "list_transform([1, 2], lambda x: x * 10)",
			overloads: lambda,
		},
		{
			names: ListFilter + " array_filter filter", usage: "list, lambda x[, position]: condition",
			about: "The elements for which the condition holds.", example: "list_filter([1, 2, 3], lambda x: x <> 2)", overloads: lambda,
		},
		{
			names: ListReduce + " array_reduce reduce", usage: "list, lambda total, x[, position]: value[, initial]",
			about: "The elements folded into one, from the first on.", example: "list_reduce([1, 2, 3], lambda total, x: total + x)", overloads: lambda,
		},
	}
}

// The functions that take a lambda. The binder makes their calls, and the evaluator runs them.
const (
	ListTransform = "list_transform"
	ListFilter    = "list_filter"
	ListReduce    = "list_reduce"
)

// The columns of a lambda's body. The call's arguments after the list follow, from LambdaCaptures on.
const (
	LambdaElement plan.ColumnID = iota + 1
	LambdaPosition
	LambdaTotal
	LambdaCaptures
)

// LambdaName returns which of the three a name stands for, or the empty string.
func LambdaName(name string) string {
	for _, d := range definitions()[name] {
		if first, _, _ := strings.Cut(d.names, " "); first == ListTransform || first == ListFilter || first == ListReduce {
			return first
		}
	}
	return ""
}

func lambdaSignature([]*plan.Expr) ([]types.Type, types.Type, bool) { return nil, types.Null, true }

func listValueSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	common, err := CommonType(args...)
	return slices.Repeat([]types.Type{common}, len(args)), types.List(common), err == nil
}

// takesLists returns the signature of a function of lists that have one type.
func takesLists(result resultType) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		common, err := CommonType(args...)
		list, ok := asList(plan.NullOf(common))
		if !ok || err != nil || len(args) == 0 {
			return nil, types.Null, false
		}
		return slices.Repeat([]types.Type{list}, len(args)), result(list), true
	}
}

// refuseMixing keeps a list that cannot be joined to the other arguments from being joined as text.
func refuseMixing(name string) func([]*plan.Expr) (*plan.Expr, error) {
	return func(args []*plan.Expr) (*plan.Expr, error) {
		if !slices.ContainsFunc(args, func(e *plan.Expr) bool { return e.Type.ID == types.ListID }) {
			return nil, nil
		}
		if _, _, ok := takesLists(itself)(args); !ok || slices.ContainsFunc(args, isTextLiteral) {
			return nil, NoOverload(name, args)
		}
		return nil, nil
	}
}

func extractCharacter(args []*plan.Expr) (*plan.Expr, error) {
	if len(args) != 2 || args[0].Type != types.Varchar {
		return nil, nil
	}
	return Call("substring", args[0], args[1], plan.Int(1))
}

func lengthOfFirstDimension(args []*plan.Expr) (*plan.Expr, error) {
	if args[1].Op != plan.Constant || !args[1].Type.IsInteger() || args[1].Value.Int != 1 {
		return nil, errors.New("array_length measures dimension 1 only")
	}
	return Call("array_length", args[0])
}

// concatOne joins a list and the value that is at some position of two arguments.
func concatOne(value int) func([]*plan.Expr) (*plan.Expr, error) {
	return macro(2, func(args []*plan.Expr) (*plan.Expr, error) {
		var c Calls
		args = slices.Clone(args)
		args[value] = c.Of("list_value", args[value])
		return c.Result(c.Of("list_concat", args...))
	})
}

func listLengthKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	t := call.Args[0].Type
	return func(out *vector.Vector, args []*vector.Vector) error {
		for row, list := range args[0].Strings() {
			out.Ints[row] = int64(t.Length(list))
		}
		return nil
	}
}

func elementKernel(call *plan.Expr, mem memory.Allocator) Kernel {
	t := call.Args[0].Type
	index, sizesVary := listIndex{mem: mem, t: t}, call.Type.FixedItemBytes() == 0
	return func(out *vector.Vector, args []*vector.Vector) (err error) {
		for row, list := range args[0].Strings() {
			position := args[1].Ints[row]
			if sizesVary && len(list) >= leastIndexedBytes {
				if list, position, err = index.narrow(list, position); err != nil {
					return err
				}
			}
			if position < 0 {
				position += int64(t.Length(list)) + 1
			}
			if position <= 0 {
				list, position = "", 1
			}
			out.ReadItems(call.Type, t.Skip(list, int(position-1)), row, row+1)
		}
		return nil
	}
}

// sliceRange turns inclusive bounds, counted from 1 or from the end, into a half-open range from 0.
func sliceRange(first, last int64, length int) (from, to int) {
	n := int64(length)
	if last == OpenBound {
		last = n
	}
	if first < 0 {
		first += n + 1
	}
	if last < 0 {
		last += n + 1
	}
	from = int(min(max(first, 1)-1, n))
	return from, max(int(min(last, n)), from)
}

func sliceList(t types.Type, list string, first, last int64) string {
	from, to := sliceRange(first, last, t.Length(list))
	list = t.Skip(list, from)
	return list[:len(list)-len(t.Skip(list, to-from))]
}

func sliceKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		for row, list := range args[0].Strings() {
			out.Strings()[row] = sliceList(call.Type, list, args[1].Ints[row], args[2].Ints[row])
		}
		return nil
	}
}

func sliceText(s string, first, last int64) string {
	from, to := sliceRange(first, last, utf8.RuneCountInString(s))
	return substring(s, int64(from+1), int64(to-from))
}

func steppedSliceBuilder(call *plan.Expr, mem memory.Allocator) cellBuilder {
	var scratch memory.Array[itemSpan]
	return func(dst []byte, c cell) ([]byte, error) {
		first, last, step := c.int(1), c.int(2), c.int(3)
		if step == 0 {
			return nil, errors.New("a slice's step cannot be 0")
		} else if step < 0 {
			first, last = last, first
		}
		list := sliceList(call.Type, c.str(0), first, last)
		spans, err := listSpans(&scratch, mem, call.Type, list)
		if step < 0 {
			slices.Reverse(spans)
		}
		for i, stride := uint64(0), uint64(max(step, -step)); i < uint64(len(spans)); i += stride {
			dst = append(dst, spans[i].in(list)...)
		}
		return dst, err
	}
}

// An itemSpan is where an item lies in a nested value.
type itemSpan struct{ from, to int }

func (s itemSpan) in(value string) string { return value[s.from:s.to] }

// listSpans returns the span of each element in a list of type t.
func listSpans(scratch *memory.Array[itemSpan], mem memory.Allocator, t types.Type, list string) ([]itemSpan, error) {
	spans, err := scratch.Scratch(mem, t.Length(list))
	if err != nil {
		return nil, err
	}
	spans = spans[:0]
	for from, to := range itemSpans(t.Elem(), list) {
		spans = append(spans, itemSpan{from, to})
	}
	return spans, nil
}

func concatBuilder(*plan.Expr, memory.Allocator) cellBuilder {
	return func(dst []byte, c cell) ([]byte, error) {
		for i := range c.args {
			dst = append(dst, c.str(i)...)
		}
		return dst, nil
	}
}

func flattenSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	_, inner, ok := takesList(types.Type.Elem)(args)
	inner, nested := asList(plan.NullOf(inner))
	return []types.Type{types.List(inner)}, inner, ok && nested
}

func flattenBuilder(call *plan.Expr, _ memory.Allocator) cellBuilder {
	t := call.Args[0].Type
	return func(dst []byte, c cell) ([]byte, error) {
		for _, inner := range t.Items(c.str(0)) {
			dst = append(dst, inner.Str...)
		}
		return dst, nil
	}
}
