package function

import (
	"math"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// jsonDocumentFunctions work on whole documents, not on what a path leads to.
func jsonDocumentFunctions() []definition {
	return []definition{
		{
			names: "json_contains", usage: "json, part", example: `json_contains('[{"a": 1, "b": 2}]', '{"a": 1}')`,
			about:     "Whether the part is anywhere within. An object or array there may have more members than the part's.",
			overloads: []overload{{takesDocuments(types.Boolean, 2, 2), stateless(try2(jsonContains))}},
		},
		{
			names: "json_merge_patch", usage: "json, patch, ...", example: `json_merge_patch('{"a": 1, "b": 2}', '{"a": null, "c": 3}')`,
			about:  "The JSON with each patch's members set, or removed where they are `null`. A patch replaces a NULL.",
			traits: takesNulls, overloads: []overload{{takesDocuments(types.JSON, 2, math.MaxInt), appending(mergePatchBuilder)}},
		},
		{
			names: "json_structure", usage: "json", about: "Its types, as `from_json` takes them.", example: `json_structure('{"a": [1, 2.5]}')`,
			overloads: []overload{{takesDocuments(types.JSON, 1, 1), appending(structureBuilder)}},
		},
		{
			names: "json_pretty", usage: "json", about: "As text, indented, with a line for each member.", example: `json_pretty('[ ]')`,
			overloads: []overload{{takesDocuments(types.Varchar, 1, 1), writing(prettyKernel)}},
		},
	}
}

// takesDocuments returns the signature of a function of JSON, or of text that is JSON.
func takesDocuments(result types.Type, fewest, most int) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		isOther := func(e *plan.Expr) bool { return !convertsImplicitly(e, types.Varchar) }
		return slices.Repeat([]types.Type{types.JSON}, len(args)), result, len(args) >= fewest && len(args) <= most && !slices.ContainsFunc(args, isOther)
	}
}

func isJSONObject(value string) bool { return strings.HasPrefix(value, "{") }

func isJSONNested(value string) bool { return isJSONObject(value) || strings.HasPrefix(value, "[") }

func appendCompact(dst []byte, value string) []byte {
	return types.JSON.AppendJSON(dst, types.Value{Str: value})
}

func jsonContains(document, part string) (int64, error) {
	part = strings.TrimSpace(part)
	var holds func(value string) bool
	holds = func(value string) bool { return jsonCovers(value, part) || anyJSONMember(value, holds) }
	return truth(holds(strings.TrimSpace(document))), nil
}

func anyJSONMember(container string, test func(member string) bool) bool {
	for _, member := range types.JSONMembers(container) {
		if test(member) {
			return true
		}
	}
	return false
}

// jsonCovers reports whether a value equals a part, but for more members.
func jsonCovers(value, part string) bool {
	if value == part {
		return true
	} else if !isJSONNested(value) && !isJSONNested(part) {
		var a, b [64]byte
		return string(appendCompact(a[:0], value)) == string(appendCompact(b[:0], part))
	} else if value == "" || value[0] != part[0] {
		return false
	}
	for key, wanted := range types.JSONMembers(part) {
		covers := func(member string) bool { return jsonCovers(member, wanted) }
		if isJSONObject(part) && !covers(keyStep(key).take(value)) || !isJSONObject(part) && !anyJSONMember(value, covers) {
			return false
		}
	}
	return true
}

func mergePatchBuilder(*plan.Expr, memory.Allocator) cellBuilder {
	return func(dst []byte, c cell) ([]byte, error) {
		merged := strings.TrimSpace(c.str(0))
		for i := 1; i < len(c.args); i++ {
			if patch := strings.TrimSpace(c.str(i)); isJSONObject(merged) {
				merged = memory.String(appendPatched(nil, merged, patch))
			} else {
				merged = patch
			}
		}
		if merged == "" {
			c.setNull()
		}
		return appendCompact(dst, merged), nil
	}
}

// appendPatched follows RFC 7386. As in DuckDB, the members that the patch sets come last.
func appendPatched(dst []byte, value, patch string) []byte {
	if !isJSONObject(patch) {
		return append(dst, patch...)
	} else if !isJSONObject(value) {
		value = ""
	}
	replaced := map[string]string{}
	for key := range types.JSONMembers(patch) {
		replaced[key] = ""
	}
	dst = append(dst, '{')
	for key, member := range types.JSONMembers(value) {
		if old, isPatched := replaced[key]; !isPatched {
			dst = append(appendJSONKey(dst, key), member...)
		} else if old == "" {
			replaced[key] = member
		}
	}
	for key, member := range types.JSONMembers(patch) {
		if member != "null" {
			dst = appendPatched(appendJSONKey(dst, key), replaced[key], member)
		}
	}
	return append(dst, '}')
}

// appendJSONKey starts a member of the object that dst ends in.
func appendJSONKey(dst []byte, key string) []byte {
	if dst[len(dst)-1] != '{' {
		dst = append(dst, ',')
	}
	return append(types.AppendJSONString(dst, key), ':')
}

// A jsonShape is the type of all the values at one place in a document.
type jsonShape struct {
	kind    string // as json_type names it, or HUGEINT or JSON for a mixture
	keys    []string
	members map[string]*jsonShape // an array's are all under the empty key
}

func (s *jsonShape) member(key string) *jsonShape {
	if s.members == nil {
		s.members = map[string]*jsonShape{}
	}
	if s.members[key] == nil {
		s.keys, s.members[key] = append(s.keys, key), &jsonShape{kind: "NULL"}
	}
	return s.members[key]
}

func (s *jsonShape) add(value string) {
	isNumber := func(kind string) bool { return kind == "DOUBLE" || strings.HasSuffix(kind, "INT") }
	switch kind := readJSONType(nil, value).Str; {
	case kind == s.kind || kind == "NULL":
	case s.kind == "NULL":
		s.kind = kind
	case !isNumber(kind) || !isNumber(s.kind):
		s.kind = "JSON"
	case kind == "DOUBLE" || s.kind == "DOUBLE":
		s.kind = "DOUBLE"
	default:
		s.kind = "HUGEINT"
	}
	for key, member := range types.JSONMembers(value) {
		s.member(key).add(member)
	}
}

func (s *jsonShape) appendTo(dst []byte) []byte {
	switch {
	case s.kind == "ARRAY":
		return append(s.member("").appendTo(append(dst, '[')), ']')
	case s.kind != "OBJECT":
		return types.AppendJSONString(dst, s.kind)
	case len(s.keys) == 0:
		return append(dst, `"JSON"`...)
	}
	dst = append(dst, '{')
	for _, key := range s.keys {
		dst = s.members[key].appendTo(appendJSONKey(dst, key))
	}
	return append(dst, '}')
}

func structureBuilder(*plan.Expr, memory.Allocator) cellBuilder {
	return func(dst []byte, c cell) ([]byte, error) {
		shape := jsonShape{kind: "NULL"}
		shape.add(strings.TrimSpace(c.str(0)))
		return shape.appendTo(dst), nil
	}
}

func prettyKernel(_ *plan.Expr, w *textWriter) Kernel {
	var scratch []byte
	newLine := func(depth int64) {
		w.writeByte('\n')
		w.repeat("    ", depth)
	}
	var write func(value string, depth int64)
	write = func(value string, depth int64) {
		if !isJSONNested(value) {
			scratch = appendCompact(scratch[:0], value)
			w.write(memory.String(scratch))
			return
		}
		w.writeByte(value[0])
		separator := ""
		for key, member := range types.JSONMembers(value) {
			w.write(separator)
			if newLine(depth + 1); isJSONObject(value) {
				scratch = append(types.AppendJSONString(scratch[:0], key), ": "...)
				w.write(memory.String(scratch))
			}
			write(member, depth+1)
			separator = ","
		}
		if separator != "" {
			newLine(depth)
		}
		w.writeByte(value[len(value)-1])
	}
	return try1(func(document string) (string, error) {
		write(strings.TrimSpace(document), 0)
		return w.finish(), w.err
	})
}
