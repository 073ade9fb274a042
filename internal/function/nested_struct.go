package function

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

const (
	// maxTypeParts bounds a type that doubles with each subquery.
	maxTypeParts = 100_000
	nestedKey    = "Key"
)

func structFunctions() []definition {
	return []definition{
		{
			names: "struct_pack", usage: "name := value, ...", about: "A struct, also written `{name: value, ...}`.",
			example: "struct_pack(a := 1, b := 'x')",
		},
		{
			names: "row", usage: "value, ...", about: "A tuple, also written `(value, value, ...)`.", example: "row(1, 'x')",
			traits: takesNulls | neverFails, rewrite: limitParts, overloads: []overload{{rowSignature, packKernel}},
		},
		{
			names: "struct_extract", usage: "struct, name", about: "A field, also written `struct.name`. A tuple's go by position.",
			example: "struct_extract({a: 1, b: 2}, 'b')", traits: neverFails,
			rewrite: extractField, overloads: []overload{{fieldSignature, fieldKernel}},
		},
		{
			names: "struct_insert", usage: "struct, name := value, ...", about: "The struct with more fields.",
			example: "struct_insert({a: 1}, b := 2)",
		},
		{
			names: "struct_update", usage: "struct, name := value, ...", about: "The struct with some fields replaced or added.",
			example: "struct_update({a: 1, b: 2}, a := 'x')",
		},
		{names: "struct_concat", usage: "struct, ...", about: "A struct with the fields of all.", example: "struct_concat({a: 1}, {b: 2})", rewrite: concatStructs},
		{names: "struct_keys", usage: "struct", about: "A list of the names of its fields.", example: "struct_keys({a: 1, b: 2})", rewrite: macro(1, structKeys)},
		{
			names: "struct_values", usage: "struct", about: "A tuple of its fields.", example: "struct_values({a: 1, b: 'x'})",
			traits: neverFails, overloads: []overload{{tupleSignature, stateless(viewKernel)}},
		},
		{names: "contains", rewrite: macro(2, inEmptyTuple)},
		{names: nestedKey, traits: neverFails, overloads: []overload{{keySignature, appending(keyBuilder)}}},
	}
}

// Struct returns a struct of values.
func Struct(names []string, values []*plan.Expr) (*plan.Expr, error) {
	fields, taken := make([]types.Field, len(names)), map[string]bool{}
	for i, name := range names {
		if taken[strings.ToLower(name)] {
			return nil, fmt.Errorf("a struct cannot have two fields named %q", name)
		}
		fields[i], taken[strings.ToLower(name)] = types.Field{Name: name, Type: values[i].Type}, true
	}
	e, err := Call("row", values...)
	if err == nil {
		e.Type = types.Struct(fields...)
	}
	return e, err
}

func limitParts(fields []*plan.Expr) (*plan.Expr, error) {
	if _, t, _ := rowSignature(fields); t.Parts() > maxTypeParts {
		return nil, fmt.Errorf("a struct's type cannot have over %d parts", maxTypeParts)
	}
	return nil, nil
}

func rowSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	params, fields := make([]types.Type, len(args)), make([]types.Field, len(args))
	for i, arg := range args {
		params[i], fields[i].Type = arg.Type, arg.Type
	}
	return params, types.Struct(fields...), true
}

// Field returns the field at some position of a struct. It names the field, so that the struct may lose others later.
func Field(e *plan.Expr, position int) *plan.Expr {
	f := e.Type.Fields()[position]
	key := textConstant(f.Name)
	if e.Type.IsTuple() || e.Type.FieldIndex(f.Name) != position {
		key = plan.Int(int64(position + 1))
	}
	return &plan.Expr{Op: plan.Call, Name: "struct_extract", Type: f.Type, Args: []*plan.Expr{e, key}}
}

func extractField(args []*plan.Expr) (*plan.Expr, error) {
	switch {
	case len(args) == 2 && args[0].Type == types.Null:
		return plan.NullOf(types.Null), nil
	case len(args) != 2 || args[0].Type.ID != types.StructID:
		return nil, nil
	}
	t, key := args[0].Type, args[1]
	if t.IsTuple() {
		if n := key.Value.Int; key.Op == plan.Constant && key.Type.IsInteger() && n >= 1 && n <= int64(len(t.Fields())) {
			return Field(args[0], int(n-1)), nil
		}
		return nil, fmt.Errorf("a field of this tuple is chosen by a constant from 1 to %d", len(t.Fields()))
	}
	name, ok := constantText(key)
	if !ok {
		return nil, errors.New("a struct's field is chosen by a constant name")
	}
	if at := t.FieldIndex(name); at >= 0 {
		return Field(args[0], at), nil
	}
	return nil, fmt.Errorf("there is no field %q in %s", name, t)
}

func fieldPosition(args []*plan.Expr) int {
	if name, ok := constantText(args[1]); ok {
		return args[0].Type.FieldIndex(name)
	}
	return int(args[1].Value.Int - 1)
}

func fieldSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	if len(args) != 2 || args[0].Type.ID != types.StructID {
		return nil, types.Null, false
	}
	return []types.Type{args[0].Type, args[1].Type}, args[0].Type.Child(fieldPosition(args)), true
}

func fieldKernel(call *plan.Expr, _ memory.Allocator) Kernel {
	before, skipped := call.Args[0].Type.Fields()[:fieldPosition(call.Args)], 0
	for ; len(before) > 0 && before[0].Type.FixedItemBytes() > 0; before = before[1:] {
		skipped += before[0].Type.FixedItemBytes()
	}
	return func(out *vector.Vector, args []*vector.Vector) error {
		for row, items := range args[0].Strings() {
			items = items[min(skipped, len(items)):]
			for i := range before {
				items = items[before[i].Type.ItemBytes(items):]
			}
			out.ReadItems(call.Type, items, row, row+1)
		}
		return nil
	}
}

// AddFields returns struct_insert or struct_update of a struct. A NULL struct gives NULL for the old fields.
func AddFields(function string, e *plan.Expr, names []string, values []*plan.Expr) (*plan.Expr, error) {
	if e.Type.ID != types.StructID || e.Type.IsTuple() {
		return nil, NoOverload(function, append([]*plan.Expr{e}, values...))
	}
	allNames, all := fieldsOf(e)
	for i, name := range names {
		if at := e.Type.FieldIndex(name); at >= 0 && function == "struct_update" {
			allNames[at], all[at] = name, values[i]
		} else {
			allNames, all = append(allNames, name), append(all, values[i])
		}
	}
	return Struct(allNames, all)
}

func fieldsOf(structs ...*plan.Expr) (names []string, values []*plan.Expr) {
	for _, e := range structs {
		for i, f := range e.Type.Fields() {
			names, values = append(names, f.Name), append(values, Field(e, i))
		}
	}
	return names, values
}

// concatStructs joins structs, or else tuples.
func concatStructs(args []*plan.Expr) (*plan.Expr, error) {
	isUnlike := func(e *plan.Expr) bool {
		return e.Type.ID != types.StructID || e.Type.IsTuple() != args[0].Type.IsTuple()
	}
	if len(args) == 0 || slices.ContainsFunc(args, isUnlike) {
		return nil, nil
	}
	names, values := fieldsOf(args...)
	if args[0].Type.IsTuple() {
		return Call("row", values...)
	}
	return Struct(names, values)
}

func structKeys(args []*plan.Expr) (*plan.Expr, error) {
	t, texts := args[0].Type, types.List(types.Varchar)
	if t == types.Null {
		return plan.NullOf(texts), nil
	} else if t.ID != types.StructID || t.IsTuple() {
		return nil, nil
	}
	var names []byte
	for _, f := range t.Fields() {
		names = types.AppendTextItem(names, f.Name)
	}
	return unlessNull(args[0], plan.Const(texts, types.Value{Str: string(names)})), nil
}

// inEmptyTuple binds x IN (), which parses as contains((), x).
func inEmptyTuple(args []*plan.Expr) (*plan.Expr, error) {
	if t := args[0].Type; t.ID != types.StructID || len(t.Fields()) > 0 {
		return nil, nil
	}
	return unlessNull(args[1], plan.Bool(false)), nil
}

func unlessNull(tested, result *plan.Expr) *plan.Expr {
	return plan.Choice(plan.NotNull(tested), result, plan.NullOf(result.Type))
}

func tupleSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	if len(args) != 1 || args[0].Type.ID != types.StructID {
		return nil, types.Null, false
	}
	_, values := fieldsOf(args[0])
	_, tuple, _ := rowSignature(values)
	return []types.Type{args[0].Type}, tuple, true
}

func keySignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	return []types.Type{args[0].Type}, types.Blob, true
}

func keyBuilder(call *plan.Expr, _ memory.Allocator) cellBuilder {
	t := call.Args[0].Type
	return func(dst []byte, c cell) ([]byte, error) { return t.AppendKey(dst, c.str(0)), nil }
}
