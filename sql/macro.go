package sql

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A Macro is an expression or a query with a name and parameters. It is bound anew at each use.
type Macro struct {
	name  string
	kind  Kind
	text  string // that the forms were parsed from
	forms []*ast.MacroFunction
	hints []Hint
}

// Name returns the name as it was written.
func (m *Macro) Name() string { return m.name }

// Kind returns MacroKind or TableMacroKind.
func (m *Macro) Kind() Kind { return m.kind }

func (b *binder) createMacro(tree *ast.CreateMacroInfo) (Command, error) {
	m := &Macro{name: tree.Name, kind: MacroKind, text: b.text, forms: tree.Macros, hints: slices.Clone(b.hints)}
	if tree.IsTable {
		m.kind = TableMacroKind
	}
	if err := b.refuseParameters(tree, "a macro"); err != nil {
		return nil, err
	}
	for _, form := range m.forms {
		if (form.Query != nil) != tree.IsTable {
			return nil, b.errorf("either all the forms of a macro are AS TABLE, or none")
		}
		for i := range form.Parameters {
			if err := b.checkParameter(form.Parameters[i], form.Parameters[:i]); err != nil {
				return nil, err
			}
		}
	}
	return b.create(&tree.CreateInfoBase, m)
}

func (b *binder) checkParameter(p ast.MacroParameter, earlier []ast.MacroParameter) (err error) {
	if parameterAt(earlier, p.Name) >= 0 {
		return b.errorf("the macro has two parameters named %q", p.Name)
	}
	if p.Type != nil {
		_, err = b.typeOf(p.Type)
	}
	if p.Default != nil && err == nil {
		_, err = b.standalone().expr(p.Default)
	}
	return err
}

func parameterAt(parameters []ast.MacroParameter, name string) int {
	return slices.IndexFunc(parameters, func(p ast.MacroParameter) bool { return strings.EqualFold(p.Name, name) })
}

// macroCall binds a call of a scalar macro. The body's aggregates and windows belong to the caller's query, but it sees none of its names.
func (x exprBinder) macroCall(m *Macro, call *ast.FunctionExpression) (*plan.Expr, error) {
	leave, err := x.expand(m, call)
	if err != nil {
		return nil, err
	}
	defer leave()
	x.scope, x.isMacroBody, x.fallback = new(scope), true, nil
	return x.expr(x.expansion.form.Expr)
}

// macroTable binds a call of a table macro or of query_table, and returns its default alias. It returns no rows for any other function.
func (b *binder) macroTable(tree *ast.TableFunctionRef, outer *scope, aliases *[]string) (plan.Node, string, error) {
	call, ok := tree.Function.(*ast.FunctionExpression)
	if !ok {
		return nil, "", nil
	}
	m := b.session.macro(TableMacroKind, call.FunctionName)
	switch {
	case m == nil && !strings.EqualFold(call.FunctionName, "query_table"):
		return nil, "", nil
	case tree.WithOrdinality:
		return nil, "", b.unsupported("WITH ORDINALITY on " + call.FunctionName + ", unlike row_number() OVER (),")
	case m == nil:
		return b.queryTable(call, aliases)
	}
	leave, err := exprBinder{binder: b, scope: &scope{outer: outer}, noAggregatesIn: "the arguments of a table macro"}.expand(m, call)
	if err != nil {
		return nil, "", err
	}
	defer leave()
	b.hints = append(b.hints, m.hints...)
	node, err := b.query(b.expansion.form.Query.Node, nil)
	return node, m.name, b.locate(err)
}

// queryTable binds the table whose name is an argument, as text or bare.
func (b *binder) queryTable(call *ast.FunctionExpression, aliases *[]string) (plan.Node, string, error) {
	if len(call.Arguments) != 1 || call.Arguments[0].Name != "" {
		return nil, "", b.errorf("query_table takes the name of one table")
	}
	if ref, ok := b.substituted(call.Arguments[0].Expr).(*ast.ColumnRefExpression); ok {
		return b.table(&ast.BaseTableRef{TableName: strings.Join(ref.ColumnNames, ".")}, aliases)
	}
	e, name, err := b.constant(call.Arguments[0].Expr)
	if err != nil {
		return nil, "", err
	} else if e.Type != types.Varchar || name.Null {
		return nil, "", b.errorf("query_table takes the name of one table")
	}
	return b.table(&ast.BaseTableRef{TableName: name.Str}, aliases)
}

// formFor returns the one form that takes some arguments, and these by their parameters' names in lower case.
func (b *binder) formFor(m *Macro, given []ast.FunctionArgument) (chosen *ast.MacroFunction, arguments map[string]macroArgument, _ error) {
	var usages []string
	for _, form := range m.forms {
		usages = append(usages, usageOf(m.name, form))
		if matched := matchArguments(form.Parameters, given); matched != nil && chosen != nil {
			return nil, nil, b.errorf("these arguments suit both %s and %s; their number and names choose a form, and their types do not", usageOf(m.name, chosen), usageOf(m.name, form))
		} else if matched != nil {
			chosen, arguments = form, matched
		}
	}
	if chosen == nil {
		return nil, nil, b.errorf("these arguments do not suit the macro %s", strings.Join(usages, " or "))
	}
	return chosen, arguments, nil
}

// matchArguments returns nil unless each parameter gets one value.
func matchArguments(parameters []ast.MacroParameter, given []ast.FunctionArgument) map[string]macroArgument {
	trees := make([]ast.Expr, len(parameters))
	for at, arg := range given {
		if arg.Name != "" {
			at = parameterAt(parameters, arg.Name)
		} else if at > 0 && given[at-1].Name != "" {
			return nil
		}
		if at < 0 || at >= len(trees) || trees[at] != nil {
			return nil
		}
		trees[at] = arg.Expr
	}
	arguments := map[string]macroArgument{}
	for i, p := range parameters {
		if trees[i] == nil && p.Default == nil {
			return nil
		}
		arguments[strings.ToLower(p.Name)] = macroArgument{p, trees[i]}
	}
	return arguments
}

func usageOf(name string, form *ast.MacroFunction) string {
	parameters := make([]string, len(form.Parameters))
	for i, p := range form.Parameters {
		if parameters[i] = p.Name; p.Default != nil {
			parameters[i] += " := " + spell(p.Default)
		}
	}
	return harmless(shortened(name+"("+strings.Join(parameters, ", ")+")", 200))
}
