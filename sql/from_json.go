package sql

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

var errStructure = errors.New(`a structure is JSON of types' names, such as '{"id": "INTEGER", "tags": ["VARCHAR"]}'`)

// fromJSON binds from_json, which is TRY_CAST to the type that a structure spells.
func (x exprBinder) fromJSON(name string, args []ast.FunctionArgument) (*plan.Expr, error) {
	if len(args) != 2 {
		return nil, x.errorf("the form is %s(json, structure)", name)
	}
	structure, err := x.constantOf(args[1].Expr, types.Varchar)
	if err != nil {
		return nil, err
	} else if !json.Valid([]byte(structure.Str)) {
		return nil, errStructure
	}
	t, err := x.structureType(json.NewDecoder(strings.NewReader(structure.Str)), 0)
	if err != nil {
		return nil, err
	}
	document, err := x.expr(args[0].Expr)
	if err == nil {
		document, err = function.Cast(document, types.JSON)
	}
	if err != nil {
		return nil, err
	} else if t == types.Varchar {
		return function.Call("json_extract_string", document, textConstant("$"))
	}
	return function.TryCast(document, t)
}

// structureType reads one value of valid JSON. It goes by tokens, since the order of an object's keys matters.
func (b *binder) structureType(d *json.Decoder, depth int) (_ types.Type, err error) {
	first, _ := d.Token()
	if name, ok := first.(string); ok {
		return b.typeNamed(name)
	} else if first != json.Delim('{') && first != json.Delim('[') {
		return types.Null, errStructure
	} else if depth == maxNesting {
		return types.Null, fmt.Errorf("the structure nests deeper than the limit of %d", maxNesting)
	}
	var fields []types.Field
	for d.More() {
		var field types.Field
		if first == json.Delim('{') {
			key, _ := d.Token()
			if field.Name, _ = key.(string); field.Name == "" || slices.ContainsFunc(fields, func(f types.Field) bool { return strings.EqualFold(f.Name, field.Name) }) {
				return types.Null, fmt.Errorf("the structure's key %q is empty or repeated", field.Name)
			}
		}
		if field.Type, err = b.structureType(d, depth+1); err != nil {
			return types.Null, err
		}
		fields = append(fields, field)
	}
	switch last, _ := d.Token(); {
	case last == json.Delim('}') && len(fields) > 0:
		return types.Struct(fields...), nil
	case len(fields) == 1:
		return types.List(fields[0].Type), nil
	}
	return types.Null, errStructure
}
