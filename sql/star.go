package sql

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// starIn returns the star that an item is or filters, as in * LIKE 'a%', or the COLUMNS within it, or nil.
func starIn(tree ast.Expr) *ast.StarExpression {
	if star, ok := tree.(*ast.StarExpression); ok {
		return star
	}
	return cmp.Or(matchedStar(tree), columnsIn(tree))
}

// matchedStar returns the star of * LIKE 'a%', or of another test of names by a pattern, or nil.
func matchedStar(tree ast.Expr) *ast.StarExpression {
	if not, ok := tree.(*ast.OperatorExpression); ok && not.Type == ast.OperatorNot {
		return matchedStar(not.Operands[0])
	}
	call, ok := tree.(*ast.FunctionExpression)
	if !ok || likeOperators[call.FunctionName] == "" && call.FunctionName != "~~~" && call.FunctionName != "regexp_full_match" || len(call.Arguments) == 0 {
		return nil
	}
	if star, ok := call.Arguments[0].Expr.(*ast.StarExpression); ok && !star.Columns {
		return star
	}
	return nil
}

func columnsIn(n ast.Node) *ast.StarExpression {
	switch n := n.(type) {
	case *ast.SelectStatement:
		return nil
	case *ast.OperatorExpression:
		if n.Type == ast.OperatorUnpack {
			return nil
		}
	case *ast.StarExpression:
		if n.Columns {
			return n
		}
	}
	for _, child := range n.Children() {
		if star := columnsIn(child); star != nil {
			return star
		}
	}
	return nil
}

// expandStar returns an item for each column that a star stands for. The tree is the star, or holds it.
func (x exprBinder) expandStar(tree ast.Expr, star *ast.StarExpression) ([]selectItem, error) {
	defer x.enter(star)()
	entries, matcher, err := x.starColumns(star)
	isPlain := tree == ast.Expr(star)
	if err == nil && matchedStar(tree) == star {
		isPlain = true
		entries, err = x.keepColumns(entries, tree, func(name entry) exprBinder {
			return exprBinder{binder: x.binder, scope: new(scope), current: &selectItem{star: star, column: name}}
		})
	}
	if err != nil {
		return nil, x.locate(err)
	}
	items := make([]selectItem, len(entries))
	for i, e := range entries {
		if items[i] = (selectItem{name: e.name, column: e}); !isPlain {
			items[i].tree, items[i].star = tree, star
		}
		if alias := tree.GetAlias(); alias != "" {
			items[i].name, items[i].hasAlias = aliasFor(alias, e.name, matcher), true
		}
	}
	for _, replacement := range star.ReplaceList {
		at := slices.IndexFunc(entries, named([]string{replacement.Key}))
		if at < 0 || !isPlain {
			return nil, x.errorf("column %q of REPLACE is not among those of a plain star", replacement.Key)
		}
		items[at] = selectItem{name: replacement.Key, tree: replacement.Expr}
	}
	for _, rename := range star.RenameList {
		for i, e := range entries {
			if named(rename.Key.Path)(e) {
				items[i].name, items[i].hasAlias = rename.Name, true
			}
		}
	}
	for _, item := range items {
		if item.column.unreadable != "" {
			_, err := item.column.read()
			return nil, x.locate(err)
		}
	}
	return items, nil
}

// aliasFor puts a column's name in place of \0 in an alias, and what a regular expression captures of it in place of \1 to \9.
func aliasFor(alias, name string, matcher *regexp.Regexp) string {
	pairs := []string{`\\`, `\`, `\0`, name}
	if matcher != nil {
		for i, group := range matcher.FindStringSubmatch(name)[1:] {
			pairs = append(pairs, `\`+strconv.Itoa(i+1), group)
		}
	}
	return strings.NewReplacer(pairs...).Replace(alias)
}

// forColumns binds an expression, once for each column of the COLUMNS in it if there is one.
func (x exprBinder) forColumns(tree ast.Expr, bind func(x exprBinder, tree ast.Expr) (*plan.Expr, error)) ([]*plan.Expr, error) {
	star := columnsIn(tree)
	if star == nil {
		e, err := bind(x, tree)
		return []*plan.Expr{e}, err
	}
	items, err := x.expandStar(tree, star)
	bound := make([]*plan.Expr, len(items))
	for i := 0; i < len(items) && err == nil; i++ {
		x.current = &selectItem{star: star, column: items[i].column}
		bound[i], err = bind(x, cmp.Or(items[i].tree, tree))
	}
	return bound, err
}

// filter binds WHERE. A condition with COLUMNS must hold for each of them.
func (x exprBinder) filter(tree ast.Expr) (*plan.Expr, error) {
	if columnsIn(tree) == nil {
		return x.condition(tree)
	}
	and, ok := tree.(*ast.ConjunctionExpression)
	if !ok || and.Type != ast.ConjunctionAnd {
		conditions, err := x.forColumns(tree, exprBinder.condition)
		return plan.Test(plan.And, conditions...), err
	}
	all := plan.Test(plan.And)
	for _, operand := range and.Operands {
		condition, err := x.filter(operand)
		if err != nil {
			return nil, err
		}
		all.Args = append(all.Args, condition)
	}
	return all, nil
}

// arguments is exprs for a call, in which *COLUMNS(...) stands for an argument for each column.
func (x exprBinder) arguments(trees []ast.Expr) (args []*plan.Expr, err error) {
	for _, tree := range trees {
		var more []*plan.Expr
		if unpack, ok := tree.(*ast.OperatorExpression); ok && unpack.Type == ast.OperatorUnpack {
			more, err = x.forColumns(unpack.Operands[0], exprBinder.expr)
		} else {
			more, err = x.exprs([]ast.Expr{tree})
		}
		if err != nil {
			return nil, err
		}
		args = append(args, more...)
	}
	return args, nil
}

// named returns a test for the column with this name, which may follow that of its table.
func named(path []string) func(entry) bool {
	last := len(path) - 1
	return func(e entry) bool {
		return e.isCalled(path[last]) && (last == 0 || strings.EqualFold(e.table, path[last-1]))
	}
}

// starColumns returns a star's columns, and the regular expression that chose them, if one did.
func (x exprBinder) starColumns(star *ast.StarExpression) ([]entry, *regexp.Regexp, error) {
	entries := x.scope.star(star.RelationName)
	if entries == nil && star.RelationName != "" {
		if whole, err := x.column(&ast.ColumnRefExpression{ColumnNames: strings.Split(star.RelationName, ".")}); err == nil {
			entries = x.fieldsOf(whole)
		}
	}
	if entries == nil && star.RelationName == "" {
		return nil, nil, x.errorf("SELECT * needs a FROM clause")
	} else if entries == nil {
		return nil, nil, x.scope.unknown(star.RelationName, "*")
	}
	excluded := slices.Clone(star.QualifiedExcludeList)
	for _, name := range star.ExcludeList {
		excluded = append(excluded, ast.QualifiedColumnName{Path: []string{name}})
	}
	for _, name := range excluded {
		if !slices.ContainsFunc(entries, named(name.Path)) {
			path := strings.Join(name.Path, ".")
			return nil, nil, x.errorf("column %q of EXCLUDE is not among those of the star%s", path, columnChoices(path, entries))
		}
		entries = slices.DeleteFunc(entries, named(name.Path))
	}
	if star.Expr == nil {
		return entries, nil, nil
	}
	return x.chosenColumns(entries, star.Expr)
}

// chosenColumns applies the argument of COLUMNS: a lambda of a name, a list of names or a regular expression.
func (x exprBinder) chosenColumns(entries []entry, tree ast.Expr) (_ []entry, matcher *regexp.Regexp, err error) {
	if lambda := lambdaIn(tree); lambda != nil && len(parameterNames(lambda.LHS)) == 1 {
		defer x.hideArguments(parameterNames(lambda.LHS)...)()
		entries, err = x.keepColumns(entries, lambda.Expr, func(name entry) exprBinder {
			name.name = parameterNames(lambda.LHS)[0]
			return exprBinder{binder: x.binder, scope: &scope{entries: []entry{name}}}
		})
		return entries, nil, err
	}
	e, given, err := x.constant(tree)
	var matches func(name string) bool
	switch {
	case err != nil:
		return nil, nil, err
	case e.Type == types.Varchar && !given.Null:
		if matcher, err = regexp.Compile(given.Str); err != nil {
			return nil, nil, err
		}
		matches = matcher.MatchString
	case e.Type == types.List(types.Varchar):
		listed := map[string]bool{}
		for _, name := range e.Type.Items(given.Str) {
			if listed[strings.ToLower(name.Str)] = true; !slices.ContainsFunc(entries, named([]string{name.Str})) {
				return nil, nil, x.scope.unknown("", name.Str)
			}
		}
		matches = func(name string) bool { return listed[strings.ToLower(name)] }
	default:
		return nil, nil, x.errorf("COLUMNS takes *, a regular expression, a list of names or a lambda")
	}
	if entries = slices.DeleteFunc(entries, func(e entry) bool { return !matches(e.name) }); len(entries) == 0 {
		return nil, nil, x.errorf("no column matches %s", harmless(spell(tree)))
	}
	return entries, matcher, nil
}

// lambdaIn returns the lambda of COLUMNS(lambda), which the parser gives as list_filter(*, lambda), or nil.
func lambdaIn(tree ast.Expr) (lambda *ast.LambdaExpression) {
	if call, ok := tree.(*ast.FunctionExpression); ok && call.FunctionName == "list_filter" && len(call.Arguments) == 2 {
		if _, ofStar := call.Arguments[0].Expr.(*ast.StarExpression); ofStar {
			lambda, _ = call.Arguments[1].Expr.(*ast.LambdaExpression)
		}
	}
	return lambda
}

// keepColumns returns the columns whose names pass a test. The context of the test gets each name as a constant.
func (x exprBinder) keepColumns(entries []entry, test ast.Expr, context func(name entry) exprBinder) (kept []entry, _ error) {
	for _, e := range entries {
		y := context(entry{value: textConstant(e.name)})
		y.noAggregatesIn = "a test of columns' names"
		condition, err := y.condition(test)
		if err != nil {
			return nil, err
		}
		passes, err := x.valueOf(condition)
		if err != nil {
			return nil, err
		}
		if passes.Int != 0 && !passes.Null {
			kept = append(kept, e)
		}
	}
	if kept == nil {
		return nil, x.errorf("no column's name passes %s", harmless(spell(test)))
	}
	return kept, nil
}

// starValue binds COLUMNS within an item, as the column that the item was made for.
func (x exprBinder) starValue(star *ast.StarExpression) (*plan.Expr, error) {
	switch {
	case x.current == nil || x.current.star == nil || star != x.current.star && !star.Columns:
		return nil, x.unsupported("* inside an expression, or COLUMNS outside the select list, WHERE and ORDER BY,")
	case star != x.current.star && (spell(star) != spell(x.current.star) || len(star.QualifiedExcludeList)+len(x.current.star.QualifiedExcludeList) > 0):
		return nil, x.errorf("each COLUMNS of one expression must be the same")
	}
	return x.current.column.read()
}
