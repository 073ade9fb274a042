package sql

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func elementOf(list *plan.Expr) *plan.Expr {
	return &plan.Expr{Op: plan.Unnested, Name: "unnest", Type: list.Type.Elem(), Args: []*plan.Expr{list}}
}

// unnested takes a call's argument out of as many lists as it asks for, and returns how many levels are left for structs.
func (x exprBinder) unnested(args []ast.FunctionArgument) (e *plan.Expr, levels int64, err error) {
	if len(args) == 0 || args[0].Name != "" {
		return nil, 0, errors.New("unnest takes a list or a struct")
	}
	if x.noAggregatesIn != "" && x.noAggregatesIn != "GROUP BY" {
		return nil, 0, x.errorf("unnest is not allowed in %s", x.noAggregatesIn)
	}
	if levels, err = x.unnestLevels(args[1:]); err != nil {
		return nil, 0, err
	}
	if e, err = x.expr(args[0].Expr); err != nil {
		return nil, 0, err
	}
	switch {
	case e.Any(isUnnested):
		return nil, 0, errors.New("unnest cannot hold another; use recursive := true, or a subquery")
	case e.Type == types.Null:
		e = plan.NullOf(types.List(types.Null))
	case e.Type.ID != types.ListID && e.Type.ID != types.StructID:
		return nil, 0, function.NoOverload("unnest", []*plan.Expr{e})
	}
	for ; levels > 0 && e.Type.ID == types.ListID; levels-- {
		e = elementOf(e)
	}
	return e, levels, nil
}

func (b *binder) unnestLevels(options []ast.FunctionArgument) (int64, error) {
	usual, chosen := int64(1), int64(0)
	for _, option := range options {
		v, err := b.constantOf(option.Expr, types.BigInt)
		switch name := strings.ToLower(option.Name); {
		case name != "recursive" && name != "max_depth":
			return 0, b.unsupported("an argument of unnest other than its list, recursive or max_depth")
		case err != nil:
			return 0, err
		case name == "recursive" && v.Int != 0:
			usual = math.MaxInt64
		case name == "max_depth" && v.Int < 1:
			return 0, b.errorf("max_depth must be at least 1")
		case name == "max_depth":
			chosen = v.Int
		}
	}
	return cmp.Or(chosen, usual), nil
}

// unnestList binds unnest within an expression.
func (x exprBinder) unnestList(_ string, args []ast.FunctionArgument) (*plan.Expr, error) {
	e, levels, err := x.unnested(args)
	if err == nil && levels > 0 && e.Type.ID == types.StructID {
		return nil, errors.New("unnest of a struct gives several columns, so it must be a whole item of the select list")
	}
	return e, err
}

// unnestedFields returns the items of the select list that unnest makes of a struct, or nil if tree is anything else.
func (s *selectBinder) unnestedFields(tree ast.Expr) (items []selectItem) {
	call, ok := tree.(*ast.FunctionExpression)
	if !ok || !slices.Contains([]string{"unnest", "unlist"}, strings.ToLower(call.FunctionName)) || s.requirePlain(call) != nil {
		return nil
	}
	x := s.context("")
	e, levels, err := x.unnested(call.Arguments)
	if err != nil || levels == 0 {
		return nil // an error comes again when the item is bound
	}
	var expand func(e *plan.Expr, levels int64)
	expand = func(e *plan.Expr, levels int64) {
		for _, f := range x.fieldsOf(e) {
			if levels > 1 && f.value.Type.ID == types.StructID {
				expand(f.value, levels-1)
			} else {
				items = append(items, selectItem{name: f.name, column: f})
			}
		}
	}
	expand(e, levels)
	return items
}

// subscripts binds generate_subscripts(list, 1), which unnests the list's positions.
func (x exprBinder) subscripts(_ string, args []ast.FunctionArgument) (*plan.Expr, error) {
	usage := errors.New("generate_subscripts takes a list and the dimension 1")
	if len(args) != 2 {
		return nil, usage
	}
	element, _, err := x.unnested(args[:1])
	if err != nil {
		return nil, err
	}
	if dimension, err := x.constantOf(args[1].Expr, types.BigInt); err != nil || dimension.Int != 1 || !isUnnested(element) {
		return nil, usage
	}
	positions, err := positionsIn(element.Args[0])
	if err != nil {
		return nil, err
	}
	return elementOf(positions), nil
}

// planUnnests computes the Unnested parts of exprs above input, and returns exprs restated to read them.
// The outermost ones run side by side, above any that they hold.
func (b *binder) planUnnests(input plan.Node, exprs []*plan.Expr) (plan.Node, []*plan.Expr) {
	unnest := new(plan.Unnest)
	var lists []*plan.Expr
	var restateAll func(exprs []*plan.Expr) []*plan.Expr
	restateAll = func(exprs []*plan.Expr) []*plan.Expr {
		restated := slices.Clone(exprs)
		for i, e := range exprs {
			if isUnnested(e) {
				at := slices.IndexFunc(lists, e.Args[0].Same)
				if at < 0 {
					at, lists = len(lists), append(lists, e.Args[0])
					unnest.Elements = append(unnest.Elements, b.ids.NewColumn(e.String(), e.Type))
				}
				restated[i] = unnest.Elements[at].Ref()
			} else if len(e.Args) > 0 {
				copied := *e
				copied.Args, restated[i] = restateAll(e.Args), &copied
			}
		}
		return restated
	}
	restated := restateAll(exprs)
	if lists == nil {
		return input, exprs
	}
	input, lists = b.planUnnests(input, lists)
	below := plan.Extend(input, b.ids)
	for _, list := range lists {
		unnest.Lists = append(unnest.Lists, below.Column(list))
	}
	return unnest.With(below.Node()), restated
}

// unnestTable binds unnest in FROM. Its arguments may name the columns of outer.
func (b *binder) unnestTable(tree *ast.TableFunctionRef, outer *scope) (plan.Node, error) {
	call := tree.Function.(*ast.FunctionExpression)
	if err := b.requirePlain(call); err != nil {
		return nil, err
	}
	if len(call.Arguments) != 1 || call.Arguments[0].Name != "" {
		return nil, b.errorf("unnest in FROM takes one list")
	}
	list, err := exprBinder{binder: b, scope: &scope{outer: outer}, noAggregatesIn: "FROM"}.expr(call.Arguments[0].Expr)
	if err != nil {
		return nil, err
	}
	if list.Type.ID != types.ListID {
		return nil, function.NoOverload("unnest", []*plan.Expr{list})
	}
	lists, names := []*plan.Expr{list}, []string{"unnest", "ordinality"}
	if tree.WithOrdinality {
		positions, err := positionsIn(list)
		if err != nil {
			return nil, err
		}
		lists = append(lists, positions)
	}
	unnest, below := new(plan.Unnest), plan.Extend(plan.OneRow(), b.ids)
	for i, list := range lists {
		unnest.Lists = append(unnest.Lists, below.Column(list))
		unnest.Elements = append(unnest.Elements, b.ids.NewColumn(names[i], list.Type.Elem()))
	}
	return plan.Keep(unnest.With(below.Node()), unnest.Elements), b.requireRowwise("FROM", list)
}

// positionsIn returns a list of the positions in another.
func positionsIn(list *plan.Expr) (*plan.Expr, error) {
	length, err := function.Call("array_length", list)
	if err != nil {
		return nil, err
	}
	return function.Call("generate_series", plan.Int(1), length)
}
