package sql

import (
	"errors"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

var errLambdaReach = errors.New("a lambda's parameter cannot be used in an aggregate, a window function, a subquery or unnest")

// lambdaCall binds list_transform, list_filter and list_reduce.
func (x exprBinder) lambdaCall(name string, args []ast.FunctionArgument) (*plan.Expr, error) {
	call := &plan.Expr{Op: plan.Call, Name: function.LambdaName(name)}
	roles := []plan.ColumnID{function.LambdaElement, function.LambdaPosition}
	if call.Name == function.ListReduce {
		roles = slices.Insert(roles, 0, function.LambdaTotal)
	}
	var lambda *ast.LambdaExpression
	if len(args) >= 2 && len(args) <= len(roles) && !slices.ContainsFunc(args, func(a ast.FunctionArgument) bool { return a.Name != "" }) {
		lambda, _ = args[1].Expr.(*ast.LambdaExpression)
	}
	if lambda == nil {
		return nil, x.errorf("%s takes a list and a lambda, such as lambda x: x + 1", name)
	}
	names := parameterNames(lambda.LHS)
	if len(names) > len(roles) || len(names) < len(roles)-1 {
		return nil, x.errorf("the lambda of %s takes %d or %d parameters", name, len(roles)-1, len(roles))
	}
	list, err := x.expr(args[0].Expr)
	if err != nil || list.Type == types.Null {
		return list, err
	} else if list.Type.ID != types.ListID {
		return nil, function.NoOverload(name, []*plan.Expr{list})
	}
	call.Args = []*plan.Expr{list}
	params := make([]plan.Column, len(names))
	for i, name := range names {
		if params[i] = x.ids.NewColumn(name, list.Type.Elem()); roles[i] == function.LambdaPosition {
			params[i].Type = types.BigInt
		}
	}
	var body *plan.Expr
	if call.Name == function.ListReduce {
		body, err = x.reducer(call, lambda.Expr, params, args[2:])
	} else if body, err = x.lambdaBody(lambda.Expr, params); err == nil && call.Name == function.ListFilter {
		call.Type = list.Type
		body, err = function.Cast(body, types.Boolean)
	} else if err == nil {
		call.Type = types.List(body.Type)
	}
	if err != nil {
		return nil, err
	}
	return call, closeOver(call, body, params, roles)
}

// transformed returns list_transform(list, lambda param: body).
func transformed(list *plan.Expr, param plan.Column, body *plan.Expr) (*plan.Expr, error) {
	call := &plan.Expr{Op: plan.Call, Name: function.LambdaName("list_transform"), Type: types.List(body.Type), Args: []*plan.Expr{list}}
	return call, closeOver(call, body, []plan.Column{param}, []plan.ColumnID{function.LambdaElement})
}

// zip binds list_zip as a transform of the positions in its longest list, or its shortest.
func (x exprBinder) zip(name string, args []ast.FunctionArgument) (*plan.Expr, error) {
	lists, err := x.exprs(argumentsOf(&ast.FunctionExpression{Arguments: args}))
	if err != nil {
		return nil, err
	}
	given, truncates := lists, plan.Bool(false)
	if last := len(lists) - 1; last > 0 && lists[last].Type == types.Boolean {
		lists, truncates = lists[:last], lists[last]
	}
	if len(lists) == 0 || slices.ContainsFunc(lists, func(e *plan.Expr) bool { return e.Type.ID != types.ListID && e.Type != types.Null }) {
		return nil, function.NoOverload(name, given)
	}
	var c function.Calls
	var lengths, parts []*plan.Expr
	position := x.ids.NewColumn("position", types.BigInt)
	for i, list := range lists {
		if list.Type == types.Null {
			lists[i] = plan.NullOf(types.List(types.Null))
		}
		// A column stands for the list in the lambda, which would otherwise compute it again at each position.
		standIn := x.ids.NewColumn("list", lists[i].Type)
		lengths, parts = append(lengths, c.Of("coalesce", c.Of("len", lists[i]), plan.Int(0))), append(parts, c.Of("list_extract", standIn.Ref(), position.Ref()))
	}
	positions := c.Of("generate_series", plan.Int(1), c.Of("if", truncates, c.Of("least", lengths...), c.Of("greatest", lengths...)))
	row := c.Of("row", parts...)
	if c.Err != nil {
		return nil, c.Err
	}
	call, err := transformed(positions, position, row)
	copy(call.Args[1:], lists)
	return call, err
}

// parameterNames returns nil unless the tree is one name, or a row of them.
func parameterNames(tree ast.Expr) (names []string) {
	for _, tree := range partsOf(tree) {
		ref, ok := tree.(*ast.ColumnRefExpression)
		if !ok || len(ref.ColumnNames) > 1 {
			return nil
		}
		names = append(names, ref.ColumnNames[0])
	}
	return names
}

// lambdaBody binds an expression in which the parameters hide columns of the same name.
func (x exprBinder) lambdaBody(tree ast.Expr, params []plan.Column) (*plan.Expr, error) {
	isParam := func(name string) bool {
		return slices.ContainsFunc(params, func(p plan.Column) bool { return strings.EqualFold(p.Name, name) })
	}
	inner := *x.scope
	inner.entries = slices.Clone(inner.entries)
	for i, e := range inner.entries {
		inner.entries[i].merged = e.merged || isParam(e.name)
	}
	for _, p := range params {
		inner.entries = append(inner.entries, entry{name: p.Name, value: p.Ref(), hidden: true})
		defer x.hideArguments(p.Name)()
	}
	x.scope = &inner
	x.prefersAliases = x.prefersAliases && !slices.ContainsFunc(params, func(p plan.Column) bool { return x.query.aliased(p.Name) >= 0 })
	if x.query == nil {
		return x.expr(tree)
	}
	before := len(x.query.grouping.calls)
	body, err := x.expr(tree)
	for _, call := range x.query.grouping.calls[before:] {
		if slices.ContainsFunc(call.inputs(), func(c plan.Column) bool { return plan.Position(params, c.ID) >= 0 }) {
			return nil, errLambdaReach
		}
	}
	return body, err
}

// reducer binds the body of list_reduce, and gives the call its type and two more arguments: the first total, and
// how many elements went into that. The total is widened once, to hold what the body makes of it.
func (x exprBinder) reducer(call *plan.Expr, tree ast.Expr, params []plan.Column, initial []ast.FunctionArgument) (*plan.Expr, error) {
	first, err := function.Call("list_first", call.Args[0])
	if len(initial) > 0 {
		first, err = x.expr(initial[0].Expr)
	}
	if err != nil {
		return nil, err
	}
	params[0].Type = widened(first.Type, params[1].Type)
	body, err := x.lambdaBody(tree, params)
	if err != nil {
		return nil, err
	}
	if call.Type = widened(params[0].Type, body.Type); call.Type != params[0].Type {
		params[0].Type = call.Type
		if body, err = x.lambdaBody(tree, params); err != nil {
			return nil, err
		}
	}
	if first, err = function.Cast(first, call.Type); err != nil {
		return nil, err
	}
	call.Args = append(call.Args, first, plan.Int(int64(1-len(initial))))
	return function.Cast(body, call.Type)
}

// widened returns the type that t has in common with another, or t if there is none.
func widened(t, other types.Type) types.Type {
	if common, ok := types.Common(t, other); ok {
		return common
	}
	return t
}

// closeOver sets a call's body. Each parameter becomes the column of its role, and what else the body
// reads from the query becomes an argument of the call.
func closeOver(call, body *plan.Expr, params []plan.Column, roles []plan.ColumnID) (err error) {
	isParam := func(e *plan.Expr) bool { return e.Op == plan.ColumnRef && plan.Position(params, e.Column) >= 0 }
	var closed func(e *plan.Expr) *plan.Expr
	closed = func(e *plan.Expr) *plan.Expr {
		switch {
		case isParam(e):
			return plan.Column{ID: roles[plan.Position(params, e.Column)], Name: e.Name, Type: e.Type}.Ref()
		case e.Op == plan.Volatile:
			call.Op = plan.Volatile
		case e.Op == plan.ColumnRef || e.Op >= plan.Windowed:
			if e.Any(isParam) {
				err = errLambdaReach
			}
			at := slices.IndexFunc(call.Args[1:], e.Same)
			if at < 0 {
				at, call.Args = len(call.Args)-1, append(call.Args, e)
			}
			return plan.Column{ID: function.LambdaCaptures + plan.ColumnID(at), Name: e.String(), Type: e.Type}.Ref()
		}
		copied := *e
		copied.Args = make([]*plan.Expr, len(e.Args))
		for i, arg := range e.Args {
			copied.Args[i] = closed(arg)
		}
		return &copied
	}
	call.Body = closed(body)
	return err
}
