package function

import (
	"errors"
	"strconv"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// The names of the functions that follow a path to a value.
const (
	extractsJSON = "json_extract json_extract_path"
	extractsText = "json_extract_string json_extract_path_text ->>"
)

func jsonFunctions() []definition {
	const document = `'{"a": [1, "x"]}'`
	reads := func(result types.Type, needsPath bool, read jsonReader) []overload {
		return []overload{{jsonSignature(result, needsPath), func(call *plan.Expr, mem memory.Allocator) Kernel {
			return (&jsonExtractor{call: call, result: result, read: read}).kernel(mem)
		}}}
	}
	anything := func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		params, _, _ := rowSignature(args)
		return params, types.JSON, len(args) == 1
	}
	return []definition{
		{
			names: extractsJSON, usage: "json, path", about: "The JSON at a [path](nested.md#json), also written `json -> path`.",
			example: "json_extract(" + document + ", '$.a[1]')", overloads: reads(types.JSON, true, readJSON),
		},
		{
			names: extractsText, usage: "json, path", about: "The same as text, with no quotes around a string.",
			example: "json_extract_string(" + document + ", '$.a[1]')", overloads: reads(types.Varchar, true, readJSONText),
		},
		{
			names: "json_value", usage: "json, path", about: "The JSON there as text, or NULL for an object, an array or `null`.",
			example: "json_value(" + document + ", '$.a[0]')", overloads: reads(types.Varchar, true, readJSONScalar),
		},
		{
			names: "json_exists", usage: "json, path", about: "Whether the path leads anywhere.",
			example: "json_exists(" + document + ", 'b')", overloads: reads(types.Boolean, true, readJSONExists),
		},
		{
			names: "json_type", usage: "json[, path]", about: "`OBJECT`, `ARRAY`, `VARCHAR`, `BOOLEAN`, `UBIGINT`, `BIGINT`, `DOUBLE` or `NULL`.",
			example: "json_type(" + document + ", 'a')", overloads: reads(types.Varchar, false, readJSONType),
		},
		{
			names: "json_array_length", usage: "json[, path]", about: "The length of an array, or 0 for anything else.",
			example: "json_array_length(" + document + ", 'a')", overloads: reads(types.UBigInt, false, readJSONLength),
		},
		{
			names: "json_keys", usage: "json[, path]", about: "A list of an object's keys.",
			example: "json_keys(" + document + ")", overloads: reads(types.List(types.Varchar), false, readJSONKeys),
		},
		{
			names: "json_valid", usage: "text", about: "Whether the text is JSON.", example: "json_valid('[1')", traits: neverFails,
			overloads: []overload{rowwise(func(args []types.Value) (types.Value, error) {
				return types.BoolValue(types.IsJSON(args[0].Str)), nil
			}, types.Boolean, types.Varchar)},
		},
		{
			names: "json", usage: "text", about: "The JSON without its spaces.", example: "json(" + document + ")",
			rewrite: macro(1, func(args []*plan.Expr) (*plan.Expr, error) { return Call("json_extract", args[0], textConstant("$")) }),
		},
		{
			names: "to_json json_quote row_to_json array_to_json", usage: "value", about: "Any value as JSON.", example: "to_json({a: [1, 2], b: 'x'})",
			traits: neverFails, overloads: []overload{{anything, appending(toJSONBuilder)}},
		},
		{
			names: "from_json json_transform", usage: "json, structure", example: `from_json('{"a": "1"}', '{"a": "INT", "b": ["DATE"]}')`,
			about: "A value of the type that a constant structure spells. A part that is absent or does not convert is NULL.",
		},
		{
			names: "json_array", usage: "value, ...", about: "A JSON array.", example: "json_array(1, 'x', NULL)",
			traits: takesNulls | neverFails, overloads: []overload{{jsonArraySignature, appending(jsonArrayBuilder)}},
		},
		{
			names: "json_object", usage: "key, value, ...", about: "A JSON object.", example: "json_object('a', 1, 'b', [2])",
			traits: takesNulls, overloads: []overload{{jsonObjectSignature, appending(jsonObjectBuilder)}},
		},
	}
}

// jsonSignature takes a document, and a path, an index or a list of paths. Several paths, or a constant
// one with a wildcard, give a list.
func jsonSignature(result types.Type, needsPath bool) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		if len(args) == 0 || len(args) > 2 || needsPath && len(args) == 1 {
			return nil, types.Null, false
		}
		params := []types.Type{types.JSON}
		if len(args) == 1 {
			return params, result, true
		}
		path, _ := parseJSONPath(args[1].Value.Str)
		for _, t := range []types.Type{types.Varchar, types.BigInt, types.List(types.Varchar)} {
			if !convertsImplicitly(args[1], t) {
				continue
			} else if t.IsNested() || path.hasWildcard() {
				return append(params, t), types.List(result), true
			}
			return append(params, t), result, true
		}
		return nil, types.Null, false
	}
}

// A jsonReader gives a function's result for the text of a JSON value, which is empty if a path led nowhere.
// It may build the result's string in *scratch.
type jsonReader func(scratch *[]byte, value string) types.Value

var nullValue = types.Value{Null: true}

func readJSON(scratch *[]byte, value string) types.Value {
	*scratch = appendCompact((*scratch)[:0], value)
	return types.Value{Str: memory.String(*scratch), Null: value == ""}
}

func readJSONText(scratch *[]byte, value string) types.Value {
	switch {
	case value == "null":
		return nullValue
	case strings.HasPrefix(value, `"`):
		return types.Value{Str: types.JSONString(value)}
	}
	return readJSON(scratch, value)
}

func readJSONScalar(scratch *[]byte, value string) types.Value {
	if value == "null" || isJSONNested(value) {
		return nullValue
	}
	return readJSON(scratch, value)
}

func readJSONExists(_ *[]byte, value string) types.Value { return types.BoolValue(value != "") }

func readJSONType(_ *[]byte, value string) types.Value {
	if value == "" {
		return nullValue
	}
	name := "DOUBLE"
	switch first := value[0]; {
	case first == '{':
		name = "OBJECT"
	case first == '[':
		name = "ARRAY"
	case first == '"':
		name = "VARCHAR"
	case first == 't' || first == 'f':
		name = "BOOLEAN"
	case value == "null":
		name = "NULL"
	case strings.ContainsAny(value, ".eE"):
	case first == '-':
		if _, err := strconv.ParseInt(value, 10, 64); err == nil {
			name = "BIGINT"
		}
	default:
		if _, err := strconv.ParseUint(value, 10, 64); err == nil {
			name = "UBIGINT"
		}
	}
	return types.Value{Str: name}
}

func readJSONLength(_ *[]byte, value string) types.Value {
	if !strings.HasPrefix(value, "[") {
		return types.Value{Null: value == ""}
	}
	return types.Value{Wide: types.Wide(jsonArrayLength(value))}
}

func readJSONKeys(scratch *[]byte, value string) types.Value {
	if *scratch = (*scratch)[:0]; strings.HasPrefix(value, "{") {
		for key := range types.JSONMembers(value) {
			*scratch = types.AppendTextItem(*scratch, key)
		}
	}
	return types.Value{Str: memory.String(*scratch), Null: value == ""}
}

// A jsonExtractor runs a jsonReader on what paths lead to.
type jsonExtractor struct {
	call    *plan.Expr
	result  types.Type // of read
	read    jsonReader
	scratch []byte

	pathText string // that path was last parsed from
	path     jsonPath
}

func (x *jsonExtractor) kernel(mem memory.Allocator) Kernel {
	switch {
	case x.call.Type != x.result:
		return cellBuilder(x.appendAll).kernel(mem)
	case x.result.Kind() == types.StringKind:
		return cellBuilder(func(dst []byte, c cell) ([]byte, error) {
			v, err := x.one(c)
			if v.Null {
				c.setNull()
			}
			return append(dst, v.Str...), err
		}).kernel(mem)
	}
	return eachCell(func(c cell) error {
		v, err := x.one(c)
		c.out.SetValue(c.row, v)
		return err
	})
}

func (x *jsonExtractor) parse(text string) (err error) {
	if text != x.pathText {
		x.pathText = strings.Clone(text)
		if x.path, err = parseJSONPath(x.pathText); err != nil {
			x.pathText = ""
		}
	}
	return err
}

func (x *jsonExtractor) readAt(document, path string) (types.Value, error) {
	if err := x.parse(path); err != nil {
		return nullValue, err
	}
	if x.path.hasWildcard() {
		return nullValue, errors.New("a JSON path with a wildcard must be one constant")
	}
	return x.read(&x.scratch, x.path.find(document)), nil
}

func (x *jsonExtractor) one(c cell) (types.Value, error) {
	document := strings.TrimSpace(c.str(0))
	switch {
	case len(c.args) == 1:
		return x.read(&x.scratch, document), nil
	case c.args[1].Kind == types.IntKind:
		return x.read(&x.scratch, indexStep(c.int(1)).take(document)), nil
	}
	return x.readAt(document, c.str(1))
}

func (x *jsonExtractor) appendAll(dst []byte, c cell) ([]byte, error) {
	document := strings.TrimSpace(c.str(0))
	if paths := x.call.Args[1].Type; paths.IsNested() {
		for _, path := range paths.Items(c.str(1)) {
			v, err := x.readAt(document, path.Str)
			if v.Null = v.Null || path.Null; err != nil {
				return nil, err
			}
			dst = x.result.AppendItem(dst, v)
		}
		return dst, nil
	}
	err := x.parse(c.str(1))
	x.path.visit(document, func(value string) { dst = x.result.AppendItem(dst, x.read(&x.scratch, value)) })
	return dst, err
}

func toJSONBuilder(call *plan.Expr, _ memory.Allocator) cellBuilder {
	t := call.Args[0].Type
	return func(dst []byte, c cell) ([]byte, error) { return t.AppendJSON(dst, c.args[0].Value(c.row)), nil }
}

func jsonArraySignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	params, _, _ := rowSignature(args)
	return params, types.JSON, true
}

func jsonObjectSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	params, _, _ := rowSignature(args)
	for i := 0; i < len(params); i += 2 {
		params[i] = types.Varchar
	}
	return params, types.JSON, len(args)%2 == 0
}

// appendJSONArguments appends the arguments between brackets, with one separator after odd ones and another after even.
func appendJSONArguments(dst []byte, call *plan.Expr, c cell, brackets, separators string) []byte {
	dst = append(dst, brackets[0])
	for i, arg := range call.Args {
		if i > 0 {
			dst = append(dst, separators[(i-1)%2])
		}
		dst = arg.Type.AppendJSON(dst, c.args[i].Value(c.row))
	}
	return append(dst, brackets[1])
}

func jsonArrayBuilder(call *plan.Expr, _ memory.Allocator) cellBuilder {
	return func(dst []byte, c cell) ([]byte, error) { return appendJSONArguments(dst, call, c, "[]", ",,"), nil }
}

func jsonObjectBuilder(call *plan.Expr, _ memory.Allocator) cellBuilder {
	return func(dst []byte, c cell) ([]byte, error) {
		for i := 0; i < len(c.args); i += 2 {
			if c.isNull(i) {
				return nil, errors.New("a JSON object's key cannot be NULL")
			}
		}
		return appendJSONArguments(dst, call, c, "{}", ":,"), nil
	}
}
