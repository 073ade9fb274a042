package function

import (
	"math/bits"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func listSearchFunctions() []definition {
	contains := overload{takesListAndValue(types.Boolean), searchKernel}
	pair := func(result resultType) signature {
		return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
			params, t, ok := takesLists(result)(args)
			return params, t, ok && len(args) == 2
		}
	}
	return []definition{
		{
			names: "list_contains list_has array_contains array_has", usage: "list, value",
			about: "Whether the list holds the value. Also `contains`, and `value IN list`.", example: "list_contains([1, 2], 2)",
			traits: neverFails, overloads: []overload{contains},
		},
		{names: "contains", traits: neverFails, overloads: []overload{{insisting(contains.signature), contains.kernel}}},
		{
			names: "list_position list_indexof array_position array_indexof", usage: "list, value",
			about: "Where the value first is, or NULL.", example: "list_position([4, 5, 6], 5)",
			traits: takesNulls | neverFails, overloads: []overload{{takesListAndValue(types.Integer), searchKernel}},
		},
		{
			names: "list_distinct array_distinct", usage: "list", about: "The elements without repeats and NULLs, in no set order.",
			example: "list_distinct([1, NULL, 1])", traits: neverFails, overloads: []overload{{takesList(itself), appending(distinctBuilder)}},
		},
		{
			names: "list_unique array_unique", usage: "list", about: "How many different elements are not NULL.", example: "list_unique([1, NULL, 1, 2])",
			rewrite: macro(1, func(args []*plan.Expr) (*plan.Expr, error) {
				var c Calls
				return c.Result(c.Of("cardinality", c.Of("list_distinct", args[0])))
			}),
		},
		{
			names: "list_intersect array_intersect", usage: "list, list", about: "The different elements that both have, in no set order. A second list that is NULL has none.",
			example: "list_intersect([1, 2, 2], [2, 3])", traits: takesNulls | neverFails, overloads: []overload{{pair(itself), nullWithFirst(appending(intersectBuilder))}},
		},
		{
			names: "list_has_any array_has_any &&", usage: "list, list", about: "Whether they share an element that is not NULL.",
			example: "list_has_any([1, 2], [2, 3])", traits: neverFails, overloads: []overload{{pair(always(types.Boolean)), overlapKernel(true)}},
		},
		{
			names: "list_has_all array_has_all @>", usage: "list, others", about: "Whether the list holds all the others that are not NULL.",
			example: "list_has_all([1, 2], [2, 3])", traits: neverFails, overloads: []overload{{pair(always(types.Boolean)), overlapKernel(false)}},
		},
		{names: "<@", usage: "others <@ list", about: "The same.", example: "[2] <@ [1, 2]", traits: neverFails, overloads: []overload{{pair(always(types.Boolean)), swapped(overlapKernel(false))}}},
	}
}

func takesListAndValue(result types.Type) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		if len(args) != 2 {
			return nil, types.Null, false
		}
		list, ok := asList(args[0])
		if !ok {
			return nil, types.Null, false
		}
		common, ok := commonWith(list.Elem(), args[1])
		return []types.Type{types.List(common), common}, result, ok
	}
}

// A needle is an argument as an item, in the bytes by which it compares.
type needle struct{ item, key []byte }

func (n *needle) of(c cell, t types.Type, arg int) string {
	if n.item = c.appendItem(n.item[:0], t, arg); !t.NeedsKey() {
		return memory.String(n.item)
	}
	n.key = t.AppendItemKey(n.key[:0], memory.String(n.item))
	return memory.String(n.key)
}

// searchKernel gives a value's position in a list, or whether it has one.
func searchKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	t, elem := call.Args[0].Type, call.Args[1].Type
	ofInts, wantsPosition := elem.Kind() == types.IntKind, call.Type != types.Boolean
	var keys keyBuffer
	var wanted needle
	return eachCell(func(c cell) error {
		var position int64
		if ofInts && !c.isNull(1) {
			position = findInt(c.str(0), c.int(1))
		} else {
			position = findItem(elem, keys.of(t, c.str(0)), wanted.of(c, elem, 1))
		}
		if !wantsPosition {
			position = min(position, 1)
		} else if position == 0 {
			c.setNull()
		}
		c.out.Ints[c.row] = position
		return nil
	})
}

func findInt(items string, wanted int64) int64 {
	for position := int64(1); items != ""; items, position = items[types.IntItemBytes:], position+1 {
		if types.IntItem(items) == wanted && !types.IsNullItem(items) {
			return position
		}
	}
	return 0
}

func findItem(t types.Type, items, wanted string) (position int64) {
	if !strings.Contains(items, wanted) { // which is far quicker than telling the items apart
		return 0
	}
	for from, to := range itemSpans(t, items) {
		if position++; items[from:to] == wanted {
			return position
		}
	}
	return 0
}

// An itemSet is a hash table of some items of one nested value.
type itemSet struct {
	slots memory.Array[itemSpan] // an empty one ends at 0
	keys  string
}

// reset makes room for so many of the items in keys.
func (s *itemSet) reset(mem memory.Allocator, keys string, items int) error {
	slots, err := s.slots.Scratch(mem, 2<<bits.Len(uint(items)))
	clear(slots)
	s.keys = keys
	return err
}

// slot returns where an item is, or belongs.
func (s *itemSet) slot(key string) *itemSpan {
	slots := s.slots.Items
	for at := xxh3.HashString(key); ; at++ {
		if slot := &slots[at&uint64(len(slots)-1)]; slot.to == 0 || slot.in(s.keys) == key {
			return slot
		}
	}
}

// add reports whether an item is new.
func (s *itemSet) add(item itemSpan) bool {
	slot := s.slot(item.in(s.keys))
	isNew := slot.to == 0
	*slot = item
	return isNew
}

// fill makes s hold the elements of a list of type t.
func (s *itemSet) fill(mem memory.Allocator, t types.Type, keys string) error {
	if err := s.reset(mem, keys, t.Length(keys)); err != nil {
		return err
	}
	for from, to := range itemSpans(t.Elem(), keys) {
		s.add(itemSpan{from, to})
	}
	return nil
}

// A deduplicator picks the first of each element that is not NULL.
type deduplicator struct {
	seen itemSet
	keys keyBuffer
}

// appendFirsts appends those that are also in among, unless that is nil.
func (d *deduplicator) appendFirsts(dst []byte, mem memory.Allocator, t types.Type, list string, among *itemSet) ([]byte, error) {
	keys := d.keys.of(t, list)
	if err := d.seen.reset(mem, keys, t.Length(list)); err != nil {
		return nil, err
	}
	for from, to := range itemSpans(t.Elem(), list) {
		if !types.IsNullItem(list[from:]) && (among == nil || among.slot(keys[from:to]).to != 0) && d.seen.add(itemSpan{from, to}) {
			dst = append(dst, list[from:to]...)
		}
	}
	return dst, nil
}

func distinctBuilder(call *plan.Expr, mem memory.Allocator) cellBuilder {
	var d deduplicator
	return func(dst []byte, c cell) ([]byte, error) { return d.appendFirsts(dst, mem, call.Type, c.str(0), nil) }
}

func intersectBuilder(call *plan.Expr, mem memory.Allocator) cellBuilder {
	var d deduplicator
	var others itemSet
	var keys keyBuffer
	return func(dst []byte, c cell) ([]byte, error) {
		if err := others.fill(mem, call.Type, keys.of(call.Type, c.str(1))); err != nil {
			return nil, err
		}
		return d.appendFirsts(dst, mem, call.Type, c.str(0), &others)
	}
}

// overlapKernel tells whether any element of the second list is in the first, or else whether all are.
func overlapKernel(anyWillDo bool) kernelMaker {
	return func(call *plan.Expr, mem memory.Allocator) Kernel {
		t := call.Args[0].Type
		var held itemSet
		var keys, otherKeys keyBuffer
		return eachCell(func(c cell) error {
			if err := held.fill(mem, t, keys.of(t, c.str(0))); err != nil {
				return err
			}
			others, answer := otherKeys.of(t, c.str(1)), !anyWillDo
			for from, to := range itemSpans(t.Elem(), others) {
				if !types.IsNullItem(others[from:]) && (held.slot(others[from:to]).to != 0) == anyWillDo {
					answer = anyWillDo
					break
				}
			}
			c.out.Ints[c.row] = types.BoolValue(answer).Int
			return nil
		})
	}
}
