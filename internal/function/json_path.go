package function

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A jsonPath leads from a document to some of its values.
type jsonPath []jsonStep

// A jsonStep goes into an object, an array or, in a JSON pointer, either.
type jsonStep struct {
	intoObject, intoArray bool
	all                   bool
	key                   string
	index                 int64 // from the end if negative
}

func keyStep(key string) jsonStep { return jsonStep{intoObject: true, key: key} }

func indexStep(index int64) jsonStep { return jsonStep{intoArray: true, index: index} }

// parseJSONPath reads a path that starts with $, a JSON pointer, or a key.
func parseJSONPath(text string) (path jsonPath, err error) {
	switch {
	case text == "":
		return nil, nil
	case text[0] == '/':
		for part := range strings.SplitSeq(text[1:], "/") {
			step := keyStep(strings.ReplaceAll(strings.ReplaceAll(part, "~1", "/"), "~0", "~"))
			step.index, _ = strconv.ParseInt(part, 10, 64)
			step.intoArray = step.index >= 0 && strconv.FormatInt(step.index, 10) == part
			path = append(path, step)
		}
		return path, nil
	case text[0] != '$':
		return jsonPath{keyStep(text)}, nil
	}
	for rest := text[1:]; rest != ""; {
		if strings.HasPrefix(rest, "..") || strings.HasPrefix(rest, ".**") {
			return nil, fmt.Errorf("the JSON path %s searches at every depth, which is not supported", quote(text))
		}
		step, after, ok := nextJSONStep(rest)
		if !ok {
			return nil, fmt.Errorf("the JSON path %s is wrong at %s", quote(text), quote(rest))
		}
		path, rest = append(path, step), after
	}
	return path, nil
}

func nextJSONStep(text string) (step jsonStep, rest string, ok bool) {
	switch {
	case strings.HasPrefix(text, ".*"):
		return jsonStep{intoObject: true, all: true}, text[2:], true
	case strings.HasPrefix(text, "[*]"):
		return jsonStep{intoArray: true, all: true}, text[3:], true
	case strings.HasPrefix(text, "[#]"): // past the end
		return jsonStep{}, text[3:], true
	case strings.HasPrefix(text, `."`):
		var key []byte
		for i := 2; i < len(text); i++ {
			if text[i] == '"' {
				return keyStep(string(key)), text[i+1:], true
			} else if strings.HasPrefix(text[i:], `\"`) || strings.HasPrefix(text[i:], `\\`) {
				i++
			}
			key = append(key, text[i])
		}
	case text[0] == '.':
		end := 1 + strings.IndexAny(text[1:]+".", ".[")
		return keyStep(text[1:end]), text[end:], end > 1
	case text[0] == '[':
		digits, rest, closed := strings.Cut(text[1:], "]")
		if strings.HasPrefix(digits, "#-") {
			digits = digits[1:]
		}
		index, err := strconv.ParseInt(digits, 10, 64)
		return indexStep(index), rest, closed && err == nil
	}
	return step, "", false
}

// JoinJSONPaths makes one call of j -> 'a' ->> 'b', so that the JSON between the two is never written. It leaves any other call as it is.
func JoinJSONPaths(call *plan.Expr) *plan.Expr {
	last, ok := constantSteps(call)
	if !ok {
		return call
	}
	inner := call.Args[0].Bare()
	first, ok := constantSteps(inner)
	if !ok || inner.Type != types.JSON {
		return call
	}
	joined := *call
	joined.Args = []*plan.Expr{inner.Args[0], textConstant("$" + first + last)}
	return &joined
}

var keyEscaper = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// constantSteps returns the way that a call takes to one value, as it is spelled after a path's $.
func constantSteps(call *plan.Expr) (steps string, ok bool) {
	if call.Op != plan.Call || len(call.Args) != 2 || call.Args[0].Type != types.JSON ||
		!slices.Contains(strings.Fields(extractsJSON+" "+extractsText), call.Name) {
		return "", false
	}
	value, ok := constantOf(call.Args[1])
	if !ok || call.Args[1].Type != types.Varchar {
		return fmt.Sprintf("[%d]", value.Int), ok && call.Args[1].Type == types.BigInt
	}
	path, err := parseJSONPath(value.Str)
	if steps, ok := strings.CutPrefix(value.Str, "$"); ok || err != nil {
		return steps, err == nil && !path.hasWildcard()
	}
	return `."` + keyEscaper.Replace(value.Str) + `"`, slices.Equal(path, jsonPath{keyStep(value.Str)})
}

func (p jsonPath) hasWildcard() bool {
	return slices.ContainsFunc(p, func(s jsonStep) bool { return s.all })
}

// take returns the text of the value that a step leads to, or the empty string.
func (s jsonStep) take(value string) string {
	switch {
	case s.intoObject && strings.HasPrefix(value, "{"):
		for key, member := range types.JSONMembers(value) {
			if key == s.key {
				return member
			}
		}
	case s.intoArray && strings.HasPrefix(value, "["):
		index := s.index
		if index < 0 {
			index += jsonArrayLength(value)
		}
		for _, element := range types.JSONMembers(value) {
			if index == 0 {
				return element
			}
			index--
		}
	}
	return ""
}

func jsonArrayLength(array string) (length int64) {
	for range types.JSONMembers(array) {
		length++
	}
	return length
}

// find returns the text of the value at a path without wildcards, or the empty string.
func (p jsonPath) find(value string) string {
	for _, step := range p {
		value = step.take(value)
	}
	return value
}

// visit passes on the text of each value at a path.
func (p jsonPath) visit(value string, found func(string)) {
	switch {
	case value == "":
	case len(p) == 0:
		found(value)
	case !p[0].all:
		p[1:].visit(p[0].take(value), found)
	case p[0].intoObject && value[0] == '{' || p[0].intoArray && value[0] == '[':
		for _, child := range types.JSONMembers(value) {
			p[1:].visit(child, found)
		}
	}
}
