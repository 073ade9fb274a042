package function

import (
	"errors"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func mapFunctions() []definition {
	listOf := func(child resultType) resultType {
		return func(t types.Type) types.Type { return types.List(child(t)) }
	}
	contains := []overload{{takesMapAndKey(always(types.Boolean)), mapContainsKernel}}
	return []definition{
		{
			names: "map", usage: "keys, values", about: "A map of two lists, also written `MAP {key: value, ...}`.", example: "map(['a', 'b'], [1, 2])",
			overloads: []overload{{mapSignature, appending(mapBuilder)}},
			rewrite: macro(0, func([]*plan.Expr) (*plan.Expr, error) {
				return plan.Const(types.Map(types.Null, types.Null), types.Value{}), nil
			}),
		},
		{
			names: "map_from_entries", usage: "entries", about: "A map of a list of pairs.", example: "map_from_entries([('a', 1), ('b', 2)])",
			overloads: []overload{{entriesSignature, fromEntriesKernel}},
		},
		{
			names: "map_extract_value", usage: "map, key", about: "The key's value, or NULL. Also written `map[key]`.", example: "map_extract_value(MAP {'a': 1}, 'a')",
			traits: neverFails, overloads: []overload{{takesMapAndKey(types.Type.MapValue), mapValueKernel}},
		},
		{
			names: "element_at map_extract", usage: "map, key", about: "A list of the key's value, or an empty one.", example: "element_at(MAP {'a': 1}, 'a')",
			traits: takesNulls | neverFails, overloads: []overload{{takesMapAndKey(listOf(types.Type.MapValue)), elementAtKernel}},
		},
		{
			names: "map_contains", usage: "map, key", about: "Whether the map has the key. Also `contains`, and `key IN map`.",
			example: "map_contains(MAP {'a': 1}, 'b')", traits: neverFails, overloads: contains,
		},
		{names: "contains", traits: neverFails, overloads: []overload{{insisting(contains[0].signature), mapContainsKernel}}},
		{
			names: "map_keys", usage: "map", about: "A list of the keys.", example: "map_keys(MAP {'a': 1, 'b': 2})",
			traits: neverFails, overloads: []overload{{takesMap(listOf(types.Type.MapKey)), appending(mapPartBuilder(0))}},
		},
		{
			names: "map_values", usage: "map", about: "A list of the values.", example: "map_values(MAP {'a': 1, 'b': 2})",
			traits: neverFails, overloads: []overload{{takesMap(listOf(types.Type.MapValue)), appending(mapPartBuilder(1))}},
		},
		{
			names: "map_entries", usage: "map", about: "A list of structs of `key` and `value`.", example: "map_entries(MAP {'a': 1})",
			traits: neverFails, overloads: []overload{{takesMap(listOf(types.Type.Elem)), stateless(viewKernel)}},
		},
		{
			names: "map_concat", usage: "map, ...", about: "The entries of all. A later value replaces an earlier.",
			example: "map_concat(MAP {'a': 1, 'b': 2}, MAP {'a': 3})",
			traits:  takesNulls | neverFails, overloads: []overload{{mapsSignature, appending(mapConcatBuilder)}},
		},
		{
			names: "cardinality", usage: "map", about: "The number of entries, or of a list's elements.", example: "cardinality(MAP {'a': 1})",
			traits:    neverFails,
			overloads: []overload{{takesMap(always(types.UBigInt)), cardinalityKernel}, {takesList(always(types.UBigInt)), cardinalityKernel}},
		},
	}
}

// asMap returns the type of a map, or of a bare NULL taken as one.
func asMap(t types.Type) (types.Type, bool) {
	if t == types.Null {
		return types.Map(t, t), true
	}
	return t, t.ID == types.MapID
}

func takesMap(result resultType) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		if len(args) == 1 {
			if t, ok := asMap(args[0].Type); ok {
				return []types.Type{t}, result(t), true
			}
		}
		return nil, types.Null, false
	}
}

func takesMapAndKey(result resultType) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		if len(args) == 2 {
			if t, ok := asMap(args[0].Type); ok {
				key, ok := commonWith(t.MapKey(), args[1])
				return []types.Type{types.Map(key, t.MapValue()), key}, result(t), ok
			}
		}
		return nil, types.Null, false
	}
}

func mapsSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	common, err := CommonType(args...)
	t, ok := asMap(common)
	return slices.Repeat([]types.Type{t}, len(args)), t, ok && err == nil && len(args) > 0
}

func mapSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	if len(args) == 2 {
		keys, keysOK := asList(args[0])
		if values, ok := asList(args[1]); ok && keysOK {
			return []types.Type{keys, values}, types.Map(keys.Elem(), values.Elem()), true
		}
	}
	return nil, types.Null, false
}

func entriesSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	params, entry, ok := takesList(types.Type.Elem)(args)
	if ok && entry == types.Null {
		entry = types.Map(entry, entry).Elem()
		params[0] = types.List(entry)
	}
	if !ok || entry.ID != types.StructID || len(entry.Fields()) != 2 {
		return nil, types.Null, false
	}
	return params, types.Map(entry.Child(0), entry.Child(1)), true
}

func mapBuilder(call *plan.Expr, _ memory.Allocator) cellBuilder {
	keyType, valueType := call.Type.MapKey(), call.Type.MapValue()
	return func(dst []byte, c cell) ([]byte, error) {
		keys, values := c.str(0), c.str(1)
		for keys != "" && values != "" {
			keyBytes, valueBytes := keyType.ItemBytes(keys), valueType.ItemBytes(values)
			dst = append(append(types.OpenItem(dst), keys[:keyBytes]...), values[:valueBytes]...)
			keys, values = keys[keyBytes:], values[valueBytes:]
		}
		if keys != "" || values != "" {
			return nil, errors.New("a map needs as many values as keys")
		}
		return dst, call.Type.CheckKeys(memory.String(dst))
	}
}

func fromEntriesKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	return eachCell(func(c cell) error {
		c.out.Strings()[c.row] = c.str(0)
		return call.Type.CheckKeys(c.str(0))
	})
}

// An entryWalker takes a map's entries apart.
type entryWalker struct{ key, value types.Type }

func entriesOf(t types.Type) entryWalker { return entryWalker{t.MapKey(), t.MapValue()} }

// at returns where the items of an entry's key and value are.
func (w entryWalker) at(entries string, from int) (key, value itemSpan) {
	key = itemSpan{from + 1, from + 1 + w.key.ItemBytes(entries[from+1:])}
	return key, itemSpan{key.to, key.to + w.value.ItemBytes(entries[key.to:])}
}

// newMapLookup returns a function that gives the item under a row's key, or the empty string.
func newMapLookup(call *plan.Expr) func(cell) string {
	t := call.Args[0].Type
	walker, needsKey := entriesOf(t), t.MapKey().NeedsKey()
	var buffer keyBuffer
	var argument needle
	return func(c cell) string {
		entries, wanted := c.str(0), argument.of(c, walker.key, 1)
		if needsKey {
			entries = buffer.of(t, entries)
		}
		for from := 0; from < len(entries); {
			key, value := walker.at(entries, from)
			if from = value.to; key.in(entries) == wanted {
				return value.in(c.str(0))
			}
		}
		return ""
	}
}

func mapValueKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	find := newMapLookup(call)
	return eachCell(func(c cell) error {
		c.setItem(call.Type, find(c))
		return nil
	})
}

func elementAtKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	find := newMapLookup(call)
	return eachCell(func(c cell) error {
		if c.out.Strings()[c.row] = find(c); c.isNull(0) {
			c.setNull()
		}
		return nil
	})
}

func mapContainsKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	find := newMapLookup(call)
	return eachCell(func(c cell) error {
		c.out.Ints[c.row] = int64(vector.Bit(find(c) != ""))
		return nil
	})
}

// mapPartBuilder lists one field of each entry.
func mapPartBuilder(field int) func(*plan.Expr, memory.Allocator) cellBuilder {
	return func(call *plan.Expr, _ memory.Allocator) cellBuilder {
		walker := entriesOf(call.Args[0].Type)
		return func(dst []byte, c cell) ([]byte, error) {
			for entries, from := c.str(0), 0; from < len(entries); {
				key, value := walker.at(entries, from)
				dst, from = append(dst, [...]itemSpan{key, value}[field].in(entries)...), value.to
			}
			return dst, nil
		}
	}
}

// mapConcatBuilder puts each key where it first was, with the value that it last had.
func mapConcatBuilder(call *plan.Expr, mem memory.Allocator) cellBuilder {
	t, walker := call.Type, entriesOf(call.Type)
	var joined []byte
	var buffer keyBuffer
	var latest, written itemSet
	return func(dst []byte, c cell) ([]byte, error) {
		if !slices.ContainsFunc(c.args, func(arg *vector.Vector) bool { return !arg.IsNull(c.row) }) {
			c.setNull()
		}
		joined = joined[:0]
		for i := range c.args {
			joined = append(joined, c.str(i)...)
		}
		entries := memory.String(joined)
		keys, count := buffer.of(t, entries), t.Length(entries)
		if err := errors.Join(latest.reset(mem, keys, count), written.reset(mem, keys, count)); err != nil {
			return nil, err
		}
		for from := range itemSpans(t.Elem(), entries) {
			key, _ := walker.at(entries, from)
			latest.add(key)
		}
		for from := range itemSpans(t.Elem(), entries) {
			if key, _ := walker.at(entries, from); written.add(key) {
				last := latest.slot(key.in(keys)).from - 1
				dst = append(dst, entries[last:][:t.Elem().ItemBytes(entries[last:])]...)
			}
		}
		return dst, nil
	}
}

func cardinalityKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	t := call.Args[0].Type
	return eachCell(func(c cell) error {
		c.out.Wides[c.row] = types.Wide(int64(t.Length(c.str(0))))
		return nil
	})
}
