package function

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func listSortFunctions() []definition {
	const usage = "list[, 'ASC' or 'DESC'[, 'NULLS LAST' or 'NULLS FIRST']]"
	sorting := func(result resultType, k kernelMaker) []overload {
		return []overload{{takesList(result), k}, {takesList(result, types.Varchar), k}, {takesList(result, types.Varchar, types.Varchar), k}}
	}
	return []definition{
		{
			names: "list_sort array_sort", usage: usage, about: "The elements in order.",
			example:   "list_sort([3, NULL, 1], 'DESC')",
			overloads: sorting(itself, appending(sortBuilder)),
		},
		{
			names: "list_grade_up array_grade_up grade_up", usage: usage, about: "The positions of the elements in that order.",
			example: "list_grade_up([30, 10, 20])", overloads: sorting(always(types.List(types.BigInt)), appending(gradeBuilder)),
		},
		{
			names: "list_reverse_sort array_reverse_sort", usage: "list[, 'NULLS LAST' or 'NULLS FIRST']", about: "The elements, greatest first.",
			example: "list_reverse_sort([1, NULL, 3])",
			rewrite: func(args []*plan.Expr) (*plan.Expr, error) {
				if len(args) == 0 {
					return nil, nil
				}
				return Call("list_sort", slices.Concat(args[:1], []*plan.Expr{textConstant("DESC")}, args[1:])...)
			},
		},
	}
}

// sortOption reports whether an optional argument is the second of two words.
func sortOption(c cell, arg int, usual, other string) (bool, error) {
	if arg >= len(c.args) {
		return false, nil
	}
	word := c.str(arg)
	if cut := len(word) - len("ending"); cut > 0 && strings.EqualFold(word[cut:], "ending") {
		word = word[:cut]
	}
	if isOther := strings.EqualFold(word, other); isOther || strings.EqualFold(word, usual) {
		return isOther, nil
	}
	return false, fmt.Errorf("a list is sorted '%s' or '%s', not %s", usual, other, quote(c.str(arg)))
}

func sortOptions(c cell) (descending, nullsFirst bool, err error) {
	if descending, err = sortOption(c, 1, "ASC", "DESC"); err == nil {
		nullsFirst, err = sortOption(c, 2, "NULLS LAST", "NULLS FIRST")
	}
	return descending, nullsFirst, err
}

func gradeBuilder(call *plan.Expr, mem memory.Allocator) cellBuilder {
	s := listSorter{mem: mem, list: call.Args[0].Type}
	var scratch memory.Array[itemSpan]
	return func(dst []byte, c cell) ([]byte, error) {
		descending, nullsFirst, err := sortOptions(c)
		if err != nil {
			return nil, err
		}
		all, err := listSpans(&scratch, mem, s.list, c.str(0))
		if err != nil {
			return nil, err
		}
		appendNulls := func(wanted bool) {
			for at, item := range all {
				if wanted && types.IsNullItem(item.in(c.str(0))) {
					dst = types.AppendIntItem(dst, int64(at+1))
				}
			}
		}
		appendNulls(nullsFirst)
		_, sorted, err := s.sortStably(c.str(0), descending)
		for _, item := range sorted {
			at, _ := slices.BinarySearchFunc(all, item, func(a, b itemSpan) int { return a.from - b.from })
			dst = types.AppendIntItem(dst, int64(at+1))
		}
		appendNulls(!nullsFirst)
		return dst, err
	}
}

func sortBuilder(call *plan.Expr, mem memory.Allocator) cellBuilder {
	s := listSorter{mem: mem, list: call.Type}
	elem, appendSorted := call.Type.Elem(), s.appendItems
	if elem.FixedItemBytes() == types.IntItemBytes {
		appendSorted = s.appendNumbers
	}
	return func(dst []byte, c cell) ([]byte, error) {
		descending, nullsFirst, err := sortOptions(c)
		if err != nil {
			return nil, err
		}
		list := c.str(0)
		if dst, err = appendSorted(dst, list, descending); err != nil {
			return nil, err
		}
		present := len(dst)
		for len(dst) < len(list) {
			dst = elem.AppendNullItem(dst)
		}
		if nullsFirst && present < len(dst) {
			copy(dst[len(dst)-present:], dst[:present])
			for nulls := dst[:0]; len(nulls) < len(dst)-present; {
				nulls = elem.AppendNullItem(nulls)
			}
		}
		return dst, nil
	}
}

// A listSorter appends the elements that are not NULL, in order.
type listSorter struct {
	mem     memory.Allocator
	list    types.Type
	numbers memory.Array[int64]
	spans   memory.Array[itemSpan]
	keys    keyBuffer
}

// appendNumbers serves floats too, since their items hold their ranks.
func (s *listSorter) appendNumbers(dst []byte, list string, descending bool) ([]byte, error) {
	numbers, err := s.numbers.Scratch(s.mem, len(list)/types.IntItemBytes)
	if err != nil {
		return nil, err
	}
	for numbers = numbers[:0]; list != ""; list = list[types.IntItemBytes:] {
		if !types.IsNullItem(list) {
			numbers = append(numbers, types.IntItem(list))
		}
	}
	if slices.Sort(numbers); descending {
		slices.Reverse(numbers)
	}
	for _, n := range numbers {
		dst = types.AppendIntItem(dst, n)
	}
	return dst, nil
}

// sortStably returns the bytes by which a list compares, and its elements that are not NULL, in order.
func (s *listSorter) sortStably(list string, descending bool) (keys string, _ []itemSpan, _ error) {
	spans, err := listSpans(&s.spans, s.mem, s.list, list)
	spans = slices.DeleteFunc(spans, func(item itemSpan) bool { return types.IsNullItem(item.in(list)) })
	keys, sign := s.keys.of(s.list, list), 1
	if descending {
		sign = -1
	}
	slices.SortFunc(spans, func(a, b itemSpan) int { return cmp.Or(sign*strings.Compare(a.in(keys), b.in(keys)), a.from-b.from) })
	return keys, spans, err
}

func (s *listSorter) appendItems(dst []byte, list string, descending bool) ([]byte, error) {
	_, spans, err := s.sortStably(list, descending)
	for _, item := range spans {
		dst = append(dst, item.in(list)...)
	}
	return dst, err
}
