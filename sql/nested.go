package sql

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// nestedCall binds the functions of nested values that need more than their arguments' types, such as
// names or lambdas. It does not handle any other.
func (x exprBinder) nestedCall(name string, tree *ast.FunctionExpression) (e *plan.Expr, handled bool, err error) {
	var bind func(name string, args []ast.FunctionArgument) (*plan.Expr, error)
	switch name {
	case "struct_pack", "struct_insert", "struct_update":
		bind = x.namedFields
	case "unnest", "unlist":
		bind = x.unnestList
	case "from_json", "json_transform":
		bind = x.fromJSON
	case "list_zip", "array_zip":
		bind = x.zip
	case "regexp_split_to_table":
		bind = func(_ string, args []ast.FunctionArgument) (*plan.Expr, error) {
			return x.unnestList("unnest", []ast.FunctionArgument{{Expr: &ast.FunctionExpression{FunctionName: "regexp_split_to_array", Arguments: args}}})
		}
	case "generate_subscripts":
		bind = x.subscripts
	default:
		if function.LambdaName(name) == "" {
			return nil, false, nil
		}
		bind = x.lambdaCall
	}
	if err := x.requirePlain(tree); err != nil {
		return nil, true, err
	}
	e, err = bind(name, tree.Arguments)
	return e, true, err
}

func (b *binder) requirePlain(call *ast.FunctionExpression) error {
	return b.refuse(
		feature{call.Catalog != "" || call.Schema != "" && call.Schema != "main", "a qualified function name"},
		feature{call.Distinct || call.Filter != nil || len(call.OrderBys) > 0 || call.ExportState, "DISTINCT, FILTER, ORDER BY or EXPORT_STATE on " + call.FunctionName},
	)
}

// namedFields binds struct_pack, struct_insert and struct_update. A column needs no name, since it has one.
func (x exprBinder) namedFields(name string, args []ast.FunctionArgument) (*plan.Expr, error) {
	var names []string
	for i, arg := range args {
		if star := unpackedStar(arg.Expr); star != nil && arg.Name == "" {
			items, err := x.expandStar(star, star)
			if err != nil {
				return nil, err
			}
			for _, item := range items {
				names = append(names, item.name)
			}
			continue
		}
		if ref, ok := x.substituted(arg.Expr).(*ast.ColumnRefExpression); ok && arg.Name == "" {
			_, arg.Name = splitName(ref)
		}
		if names = append(names, arg.Name); arg.Name == "" && (name == "struct_pack" || i > 0) {
			return nil, x.errorf("each field of %s needs a name, as in a := 1", name)
		}
	}
	values, err := x.arguments(argumentsOf(&ast.FunctionExpression{Arguments: args}))
	switch {
	case err != nil:
		return nil, err
	case len(values) != len(names):
		return nil, x.errorf("each field of %s needs a name of its own, which only a plain *COLUMNS(...) gives", name)
	case name == "struct_pack":
		return function.Struct(names, values)
	case len(args) == 0:
		return nil, function.NoOverload(name, nil)
	}
	return function.AddFields(name, values[0], names[1:], values[1:])
}

// unpackedStar returns the COLUMNS of *COLUMNS(...), or nil for any other tree.
func unpackedStar(tree ast.Expr) (star *ast.StarExpression) {
	if unpack, ok := tree.(*ast.OperatorExpression); ok && unpack.Type == ast.OperatorUnpack {
		star, _ = unpack.Operands[0].(*ast.StarExpression)
	}
	return star
}

// nestedOperator binds an index, a slice, a field access or a constructor.
func (x exprBinder) nestedOperator(tree *ast.OperatorExpression) (*plan.Expr, error) {
	if !slices.Contains([]ast.ExpressionType{ast.ArrayConstructor, ast.ArraySlice, ast.ArrayExtract, ast.StructExtract}, tree.Type) {
		return nil, x.unsupported(strings.ReplaceAll(strings.TrimPrefix(string(tree.Type), "OPERATOR_"), "_", " "))
	}
	args, err := x.exprs(tree.Operands)
	if err != nil {
		return nil, err
	}
	switch tree.Type {
	case ast.ArrayConstructor:
		return function.Call("list_value", args...)
	case ast.ArrayExtract:
		return subscript(args[0], args[1])
	case ast.StructExtract:
		if e, err := x.field(args[0], args[1].Value.Str); e != nil || err != nil {
			return e, err
		}
		return function.Call("struct_extract", args...)
	}
	for i, absent := range []int64{function.OpenBound, function.OpenBound, 1}[:len(args)-1] {
		// The parser gives an empty list for what a slice leaves out.
		if args[i+1].Type == types.List(types.Null) {
			args[i+1] = plan.Int(absent)
		}
	}
	return function.Call("list_slice", args...)
}

// subscript binds e[key].
func subscript(e, key *plan.Expr) (*plan.Expr, error) {
	switch e.Type.ID {
	case types.StructID:
		return function.Call("struct_extract", e, key)
	case types.MapID:
		return function.Call("map_extract_value", e, key)
	case types.JSONID:
		return function.Call("json_extract", e, key)
	}
	return function.Call("list_extract", e, key)
}

// arrow binds ->, which parses as a lambda.
func (x exprBinder) arrow(tree *ast.LambdaExpression) (*plan.Expr, error) {
	if tree.SyntaxType != ast.LambdaSingleArrow {
		return nil, errors.New("a lambda is allowed only as the second argument of list_transform, list_filter or list_reduce")
	}
	args, err := x.exprs([]ast.Expr{tree.LHS, tree.Expr})
	if err != nil {
		return nil, err
	}
	return function.Call("json_extract", args...)
}

// field binds e.name, or returns nil if e is not a struct, a map or JSON.
func (x exprBinder) field(e *plan.Expr, name string) (*plan.Expr, error) {
	if !slices.Contains([]types.ID{types.StructID, types.MapID, types.JSONID}, e.Type.ID) {
		return nil, nil
	}
	if e.Type == types.JSON {
		name = `$."` + strings.ReplaceAll(strings.ReplaceAll(name, `\`, `\\`), `"`, `\"`) + `"`
	}
	return subscript(e, &plan.Expr{Op: plan.Constant, Type: types.Varchar, Value: types.Value{Str: name}, Literal: true})
}

// fieldsOf returns what e.* stands for, or nil if e is not a struct.
func (x exprBinder) fieldsOf(e *plan.Expr) (fields []entry) {
	if e.Type.ID != types.StructID {
		return nil
	}
	for i, f := range e.Type.Fields() {
		if e.Type.IsTuple() {
			f.Name = "element" + strconv.Itoa(i+1)
		}
		fields = append(fields, entry{name: f.Name, value: function.Field(e, i)})
	}
	return fields
}

// wholeRow binds a table's name as a struct of its columns, or returns nil if FROM has no such table.
func (x exprBinder) wholeRow(table string) (_ *plan.Expr, err error) {
	entries := x.scope.star(table)
	if len(entries) == 0 {
		return nil, nil
	}
	names, values := make([]string, len(entries)), make([]*plan.Expr, len(entries))
	for i, e := range entries {
		names[i] = e.name
		if values[i], err = e.read(); err != nil {
			return nil, err
		}
	}
	return function.Struct(names, values)
}

// namesOnlyATable reports whether name.x can mean nothing but a column of a table in FROM.
func (x exprBinder) namesOnlyATable(name string) bool {
	at, _ := x.scope.find("", name)
	return at < 0 && x.scope.star(name) != nil
}
