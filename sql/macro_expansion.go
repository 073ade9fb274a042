package sql

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
)

// An expansion is a call of a macro whose body is being bound. An argument is bound wherever the body names its
// parameter, but with the names of the caller, so nothing in the body captures them.
type expansion struct {
	macro     *Macro
	form      *ast.MacroFunction
	arguments map[string]macroArgument // by lower-case name
	caller    exprBinder
	site      place // of the call
}

type macroArgument struct {
	parameter ast.MacroParameter
	tree      ast.Expr // or nil, for the default
}

// A route is a step into a macro's body, or from a subquery there back to an argument. One tree that is reached by
// different routes has different values.
type route struct {
	from int
	by   ast.Node
	item *selectItem // which tells apart the copies that COLUMNS makes
}

func (b *binder) routeBy(by ast.Node, item *selectItem) int {
	r := route{b.route, by, item}
	if b.routes[r] == 0 {
		b.routes[r] = len(b.routes) + 1
	}
	return b.routes[r]
}

// A fallback is where a table macro uses an argument. A name that the caller lacks is sought there, so a column can be passed by name.
type fallback struct {
	exprBinder
	at place
}

// expand enters the body of a macro, until the returned function is called.
func (x exprBinder) expand(m *Macro, call *ast.FunctionExpression) (leave func(), _ error) {
	form, arguments, err := x.formFor(m, call.Arguments)
	if err := cmp.Or(x.requirePlain(call), err, x.checkDepth()); err != nil {
		return nil, err
	}
	for outer := x.expansion; outer != nil; outer = outer.site.expansion {
		if outer.form == form {
			return nil, x.errorf("the macro %q would be part of itself", m.name)
		}
	}
	// As in DuckDB, the body sees the caller's WITH queries.
	body := place{text: m.text, ctes: x.ctes, route: x.routeBy(call, x.current), expansion: &expansion{m, form, arguments, x, x.place}}
	return x.visit(body), nil
}

func (b *binder) checkDepth() error {
	if b.depth > maxExpandedDepth {
		return b.errorf("with its macros written out, the statement nests deeper than the limit of %d", maxExpandedDepth)
	}
	return nil
}

// argumentFor returns the argument that a tree stands for, if it is the name of a parameter. The expansion may be nil.
func (e *expansion) argumentFor(tree ast.Expr) (arg macroArgument, found bool) {
	if ref, ok := tree.(*ast.ColumnRefExpression); ok && e != nil && len(ref.ColumnNames) == 1 {
		arg, found = e.arguments[strings.ToLower(ref.ColumnNames[0])]
	}
	return arg, found
}

// substituted returns the argument as it was written if a tree is a parameter, and otherwise the tree.
// It is for the clauses in which a bare name or number has a meaning of its own.
func (b *binder) substituted(tree ast.Expr) ast.Expr {
	for e := b.expansion; ; e = e.site.expansion {
		arg, found := e.argumentFor(tree)
		if !found {
			return tree
		} else if tree = arg.tree; tree == nil {
			return arg.parameter.Default
		}
	}
}

// hideArguments takes some names from the macro's parameters, until the returned function is called.
func (b *binder) hideArguments(names ...string) (restore func()) {
	inner := b.place
	if b.expansion != nil {
		e := *b.expansion
		inner.expansion, e.arguments = &e, maps.Clone(e.arguments)
		for _, name := range names {
			delete(e.arguments, strings.ToLower(name))
		}
	}
	return b.visit(inner)
}

// source returns an argument's tree, or else its default, and the place to bind that in.
func (b *binder) source(arg macroArgument) (ast.Expr, place) {
	e := b.expansion
	if arg.tree != nil {
		return arg.tree, e.site
	}
	return arg.parameter.Default, place{text: e.macro.text, route: b.route, expansion: &expansion{macro: e.macro, form: e.form, site: e.site}}
}

// namesRead returns the column names in some trees, with those of its argument in place of each parameter.
func (b *binder) namesRead(trees []ast.Expr) (refs []*ast.ColumnRefExpression) {
	for e := b.expansion; ; e = e.site.expansion {
		var arguments []ast.Expr
		for _, tree := range trees {
			for _, ref := range columnRefs(tree) {
				if arg, found := e.argumentFor(ref); !found {
					refs = append(refs, ref)
				} else if arg.tree != nil && !slices.Contains(arguments, arg.tree) {
					arguments = append(arguments, arg.tree)
				}
			}
		}
		if trees = arguments; trees == nil {
			return refs
		}
	}
}

// macroArgument binds a use of a parameter.
func (x exprBinder) macroArgument(ref *ast.ColumnRefExpression, arg macroArgument) (*plan.Expr, error) {
	caller := x.expansion.caller
	tree, site := x.source(arg)
	if x.isMacroBody {
		caller.noAggregatesIn, caller.prefersAliases = x.noAggregatesIn, x.prefersAliases
	} else {
		site.route = x.routeBy(ref, nil)
	}
	if x.expansion.macro.kind == TableMacroKind {
		caller.fallback = &fallback{x, x.place}
	}
	if arg.tree == nil {
		caller = x.standalone()
	}
	if err := x.checkDepth(); err != nil {
		return nil, err
	}
	leave := x.visit(site)
	e, err := caller.expr(tree)
	leave()
	switch {
	case err != nil:
		return nil, err
	case !x.isMacroBody && (e.Any(isWindowed) || e.Any(isUnnested)):
		return nil, x.unsupported("a window function or unnest as an argument that a subquery uses")
	case arg.parameter.Type == nil:
		return e, nil
	}
	t, err := x.typeOf(arg.parameter.Type)
	if err != nil {
		return nil, err
	}
	if common, err := function.CommonType(plan.NullOf(t), e); err != nil || common != t {
		return nil, x.errorf("the parameter %q is %s, but its argument is %s; add a cast", arg.parameter.Name, t, e.Type)
	}
	cast, err := function.Cast(e, t)
	if err != nil {
		return nil, err
	}
	typed := *cast
	typed.Literal = false
	return &typed, nil
}

func (f *fallback) find(ref *ast.ColumnRefExpression) (*plan.Expr, error) {
	defer f.visit(f.at)()
	defer f.hideArguments(ref.ColumnNames[0])()
	return f.column(ref)
}

// requireOwnColumn refuses an aggregate in a macro that reads only an outer query's columns. It would be that query's,
// which ownerOf cannot tell from the names of parameters.
func (x exprBinder) requireOwnColumn(inputs []*plan.Expr) error {
	if x.expansion == nil {
		return nil
	}
	read := plan.Inputs(inputs...)
	isRead := func(e entry) bool {
		return slices.ContainsFunc(plan.Inputs(e.value), func(c plan.Column) bool { return plan.Position(read, c.ID) >= 0 })
	}
	return x.refuse(feature{len(read) > 0 && !slices.ContainsFunc(x.query.scope.entries, isRead), "an aggregate of an outer query's columns alone"})
}
