package sql

import (
	"regexp"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// starIn returns the star that an item is, or the COLUMNS within it, or nil.
func starIn(tree ast.Expr) *ast.StarExpression {
	if star, ok := tree.(*ast.StarExpression); ok {
		return star
	}
	return columnsIn(tree)
}

func columnsIn(n ast.Node) *ast.StarExpression {
	switch n := n.(type) {
	case *ast.SelectStatement:
		return nil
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

// expandStar adds an item for each column that a star stands for. The tree is the star, or holds it.
func (s *selectBinder) expandStar(tree ast.Expr, star *ast.StarExpression) error {
	defer s.enter(star)()
	if err := s.refuse(feature{tree.GetAlias() != "", "an alias for * or COLUMNS"}); err != nil {
		return err
	}
	entries, err := s.starColumns(star)
	if err != nil {
		return s.locate(err)
	}
	items := make([]selectItem, len(entries))
	for i, e := range entries {
		if items[i] = (selectItem{name: e.name, column: e}); tree != ast.Expr(star) {
			items[i].tree, items[i].star = tree, star
		}
	}
	for _, replacement := range star.ReplaceList {
		at := slices.IndexFunc(entries, named([]string{replacement.Key}))
		if at < 0 || tree != ast.Expr(star) {
			return s.errorf("column %q of REPLACE is not among those of a plain star", replacement.Key)
		}
		items[at] = selectItem{name: replacement.Key, tree: replacement.Expr}
	}
	for _, rename := range star.RenameList {
		for i, e := range entries {
			if named(rename.Key.Path)(e) {
				items[i].name = rename.Name
			}
		}
	}
	for _, item := range items {
		if item.column.unreadable != "" {
			_, err := item.column.read()
			return s.locate(err)
		}
	}
	s.items = append(s.items, items...)
	return nil
}

// named returns a test for the column with this name, which may follow that of its table.
func named(path []string) func(entry) bool {
	last := len(path) - 1
	return func(e entry) bool {
		return strings.EqualFold(e.name, path[last]) && (last == 0 || strings.EqualFold(e.table, path[last-1]))
	}
}

func (s *selectBinder) starColumns(star *ast.StarExpression) ([]entry, error) {
	entries := s.scope.star(star.RelationName)
	if entries == nil && star.RelationName != "" {
		x := s.context("")
		if whole, err := x.column(&ast.ColumnRefExpression{ColumnNames: strings.Split(star.RelationName, ".")}); err == nil {
			entries = x.fieldsOf(whole)
		}
	}
	if entries == nil && star.RelationName == "" {
		return nil, s.errorf("SELECT * needs a FROM clause")
	} else if entries == nil {
		return nil, s.scope.unknown(star.RelationName, "*")
	}
	excluded := slices.Clone(star.QualifiedExcludeList)
	for _, name := range star.ExcludeList {
		excluded = append(excluded, ast.QualifiedColumnName{Path: []string{name}})
	}
	for _, name := range excluded {
		if !slices.ContainsFunc(entries, named(name.Path)) {
			return nil, s.errorf("column %q of EXCLUDE is not among those of the star", strings.Join(name.Path, "."))
		}
		entries = slices.DeleteFunc(entries, named(name.Path))
	}
	if star.Expr == nil {
		return entries, nil
	}
	e, pattern, err := s.constant(star.Expr)
	if err != nil || e.Type != types.Varchar {
		return nil, s.unsupported("COLUMNS with anything but * or a regular expression")
	}
	matcher, err := regexp.Compile(pattern.Str)
	if err != nil {
		return nil, err
	}
	if entries = slices.DeleteFunc(entries, func(e entry) bool { return !matcher.MatchString(e.name) }); len(entries) == 0 {
		return nil, s.errorf("no column matches %q", pattern.Str)
	}
	return entries, nil
}

// starValue binds COLUMNS within an item, as the column that the item was made for.
func (x exprBinder) starValue(star *ast.StarExpression) (*plan.Expr, error) {
	if x.current == nil || x.current.star != star {
		return nil, x.unsupported("* inside an expression, or COLUMNS anywhere but once in an item of the select list,")
	}
	return x.current.column.read()
}
