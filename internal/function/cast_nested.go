package function

import (
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A nestedConversion appends the items of the nested value that a string converts to, and reports whether it could.
type nestedConversion func(dst []byte, value string) ([]byte, bool)

// An itemConversion appends the item that a value converts to, and reports whether it could.
type itemConversion func(dst []byte, v types.Value) ([]byte, bool)

func nestedCastKernel(e *plan.Expr, mem memory.Allocator) Kernel {
	from, try := e.Args[0].Type, e.Op == plan.TryCast
	convert := nestedConverter(from, e.Type, try)
	return cellBuilder(func(dst []byte, c cell) ([]byte, error) {
		dst, ok := convert(dst, c.str(0))
		if !ok && !try && !isJSONNull(from, c.str(0)) {
			return nil, conversionError(from, types.Value{Str: c.str(0)}, e.Type)
		} else if !ok {
			c.setNull()
		}
		return dst, nil
	}).kernel(mem)
}

// wholeConverter converts to a nested type, with a new string for each value.
func wholeConverter(from, to types.Type) conversion {
	convert := nestedConverter(from, to, false)
	if convert == nil {
		return nil
	}
	return func(v types.Value) (types.Value, bool) {
		if isJSONNull(from, v.Str) {
			return nullValue, true
		}
		items, ok := convert(nil, v.Str)
		return types.Value{Str: memory.String(items)}, ok
	}
}

func isJSONNull(t types.Type, text string) bool {
	return t == types.JSON && strings.TrimSpace(text) == "null"
}

// nestedConverter returns nil if there is no such cast. If lenient, a part that does not convert becomes NULL.
func nestedConverter(from, to types.Type, lenient bool) nestedConversion {
	switch {
	case from == types.Varchar:
		return func(dst []byte, text string) ([]byte, bool) { return to.AppendParsed(dst, text, lenient) }
	case from == types.JSON:
		return nestedFromJSON(to, lenient)
	case from.ID == types.StructID && to.ID == types.StructID:
		return structConverter(from, to, lenient)
	case from.ID == types.StructID && to.ID == types.MapID && !from.IsTuple():
		return structToMap(from, to, lenient)
	case from.ID != to.ID:
		return nil
	}
	convert := itemConverter(from.Elem(), to.Elem(), lenient)
	if convert == nil {
		return nil
	}
	checksKeys := to.ID == types.MapID && !to.MapKey().Contains(from.MapKey())
	return func(dst []byte, value string) (_ []byte, ok bool) {
		start := len(dst)
		for _, v := range from.Items(value) {
			if dst, ok = convert(dst, v); !ok {
				return dst, false
			}
		}
		return dst, !checksKeys || to.CheckKeys(memory.String(dst[start:])) == nil
	}
}

func itemConverter(from, to types.Type, lenient bool) itemConversion {
	var convert itemConversion
	if to.IsNested() && from != types.Null && !to.Contains(from) {
		nested := nestedConverter(from, to, lenient)
		if nested == nil {
			return nil
		}
		convert = func(dst []byte, v types.Value) ([]byte, bool) {
			dst, ok := nested(types.OpenItem(dst), v.Str)
			return to.CloseItem(dst), ok
		}
	} else if flat := converter(from, to); flat != nil {
		convert = func(dst []byte, v types.Value) ([]byte, bool) {
			v, ok := flat(v)
			return to.AppendItem(dst, v), ok
		}
	} else {
		return nil
	}
	return func(dst []byte, v types.Value) ([]byte, bool) {
		if v.Null {
			return to.AppendNullItem(dst), true
		}
		converted, ok := convert(dst, v)
		if !ok {
			return to.AppendNullItem(converted[:len(dst)]), lenient
		}
		return converted, true
	}
}

// structConverter matches fields by name, unless either side is a tuple.
func structConverter(from, to types.Type, lenient bool) nestedConversion {
	byPosition := from.IsTuple() || to.IsTuple()
	if byPosition && len(from.Fields()) != len(to.Fields()) {
		return nil
	}
	sources, converters := make([]int, len(to.Fields())), make([]itemConversion, len(to.Fields()))
	for i, f := range to.Fields() {
		source := types.Null
		if sources[i] = i; !byPosition {
			sources[i] = from.FieldIndex(f.Name)
		}
		if sources[i] >= 0 {
			source = from.Child(sources[i])
		}
		if converters[i] = itemConverter(source, f.Type, lenient); converters[i] == nil {
			return nil
		}
	}
	if len(from.Fields()) > 0 && !slices.ContainsFunc(sources, func(at int) bool { return at >= 0 }) {
		return nil
	}
	// The first value is the NULL that a field without a source takes.
	values := slices.Repeat([]types.Value{nullValue}, 1+len(from.Fields()))
	return func(dst []byte, value string) (_ []byte, ok bool) {
		for i, v := range from.Items(value) {
			values[1+i] = v
		}
		for i, convert := range converters {
			if dst, ok = convert(dst, values[1+sources[i]]); !ok {
				return dst, false
			}
		}
		return dst, true
	}
}

func structToMap(from, to types.Type, lenient bool) nestedConversion {
	convertKey, converters := itemConverter(types.Varchar, to.MapKey(), false), make([]itemConversion, len(from.Fields()))
	for i, f := range from.Fields() {
		if converters[i] = itemConverter(f.Type, to.MapValue(), lenient); converters[i] == nil {
			return nil
		}
	}
	return func(dst []byte, value string) (_ []byte, ok bool) {
		start := len(dst)
		for i, v := range from.Items(value) {
			if dst, ok = convertKey(types.OpenItem(dst), types.Value{Str: from.Fields()[i].Name}); ok {
				dst, ok = converters[i](dst, v)
			}
			if !ok {
				return dst, false
			}
		}
		return dst, to.CheckKeys(memory.String(dst[start:])) == nil
	}
}

// fromJSON converts JSON to a flat type, as the string, number or boolean that it is.
// As in DuckDB, a moment that gives no zone is in UTC, whatever the session's.
func fromJSON(to types.Type) conversion {
	to = to.In(nil)
	fromBool, fromFloat := converter(types.Boolean, to), converter(types.Double, to)
	return func(v types.Value) (types.Value, bool) {
		switch text := strings.TrimSpace(v.Str); {
		case text == "null":
			return nullValue, true
		case strings.HasPrefix(text, `"`):
			return to.Parse(types.JSONString(text))
		case (text == "true" || text == "false") && fromBool != nil:
			return fromBool(types.BoolValue(text == "true"))
		case to == types.Boolean || to.IsInteger() && strings.ContainsAny(text, ".eE"):
			if f, ok := types.Double.Parse(text); ok {
				return fromFloat(f)
			}
			return v, false
		default:
			return to.Parse(text)
		}
	}
}

// jsonItemConverter converts the text of a JSON value within another. There a string loses its quotes, and null is NULL.
func jsonItemConverter(to types.Type, lenient bool) func(dst []byte, text string) ([]byte, bool) {
	var scratch []byte
	convert := itemConverter(types.JSON, to, lenient)
	return func(dst []byte, text string) ([]byte, bool) {
		switch {
		case text == "null":
			return to.AppendNullItem(dst), true
		case to == types.Varchar:
			return to.AppendItem(dst, readJSONText(&scratch, text)), true
		case to == types.JSON:
			return to.AppendItem(dst, readJSON(&scratch, text)), true
		}
		return convert(dst, types.Value{Str: text})
	}
}

func isJSONContainer(text string, isArray bool) bool {
	text = strings.TrimSpace(text)
	return isArray && strings.HasPrefix(text, "[") || !isArray && strings.HasPrefix(text, "{")
}

func nestedFromJSON(to types.Type, lenient bool) nestedConversion {
	if to.ID == types.StructID {
		return structFromJSON(to, lenient)
	}
	var convertKey itemConversion
	valueType := to.Elem()
	if to.ID == types.MapID {
		convertKey, valueType = itemConverter(types.Varchar, to.MapKey(), false), to.MapValue()
	}
	convert := jsonItemConverter(valueType, lenient)
	return func(dst []byte, text string) ([]byte, bool) {
		start, ok := len(dst), isJSONContainer(text, to.ID == types.ListID)
		for key, value := range types.JSONMembers(text) {
			if ok && convertKey != nil {
				dst, ok = convertKey(types.OpenItem(dst), types.Value{Str: key})
			}
			if ok {
				dst, ok = convert(dst, value)
			}
		}
		return dst, ok && (convertKey == nil || to.CheckKeys(memory.String(dst[start:])) == nil)
	}
}

// structFromJSON needs the object to have exactly the struct's fields, unless lenient. A tuple comes from an array.
func structFromJSON(to types.Type, lenient bool) nestedConversion {
	fields, isTuple := to.Fields(), to.IsTuple()
	texts, converters := make([]string, len(fields)), make([]func([]byte, string) ([]byte, bool), len(fields))
	for i, f := range fields {
		converters[i] = jsonItemConverter(f.Type, lenient)
	}
	return func(dst []byte, text string) ([]byte, bool) {
		ok, at := isJSONContainer(text, isTuple) || lenient && !isJSONNull(types.JSON, text), -1
		clear(texts)
		for key, value := range types.JSONMembers(text) {
			if at++; !isTuple {
				at = slices.IndexFunc(fields, func(f types.Field) bool { return f.Name == key })
			}
			if at >= 0 && at < len(texts) && texts[at] == "" {
				texts[at] = value
			} else {
				ok = ok && lenient
			}
		}
		for i := 0; ok && i < len(fields); i++ {
			if texts[i] == "" {
				dst, ok = fields[i].Type.AppendNullItem(dst), lenient
			} else {
				dst, ok = converters[i](dst, texts[i])
			}
		}
		return dst, ok
	}
}
