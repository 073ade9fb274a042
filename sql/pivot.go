package sql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// maxPivotColumns bounds the columns that PIVOT makes, since each is an aggregate of every row.
const maxPivotColumns = 2000

// reshape binds PIVOT or UNPIVOT.
func (b *binder) reshape(tree *ast.PivotRef, outer *scope) (plan.Node, error) {
	input, scope, err := b.from(tree.Source, outer)
	if err != nil {
		return nil, err
	}
	scope.outer = outer
	s := &selectBinder{binder: b, tree: new(ast.SelectNode), scope: scope}
	if tree.UnpivotNames != nil {
		return s.unpivot(input, tree)
	}
	return s.pivot(input, tree)
}

// A heading names the rows that go into a column of PIVOT.
type heading struct {
	name       string
	conditions []*plan.Expr
}

// pivot is a GROUP BY with each aggregate once for each heading, filtered to its rows.
func (s *selectBinder) pivot(input plan.Node, tree *ast.PivotRef) (plan.Node, error) {
	below, read := plan.Extend(input, s.ids), slices.Clone(tree.Aggregates)
	headings := []heading{{}}
	for i, on := range tree.Pivots {
		read = append(read, on.PivotExpressions...)
		own, err := s.headings(below, &tree.Pivots[i])
		if err != nil {
			return nil, err
		}
		if len(headings)*len(own)*len(tree.Aggregates) > maxPivotColumns {
			return nil, s.errorf("PIVOT would make more than the limit of %d columns", maxPivotColumns)
		}
		if i > 0 {
			own = combined(headings, own)
		}
		headings = own
	}
	if err := s.pivotGroups(tree.GroupBy, read); err != nil {
		return nil, err
	}
	for _, h := range headings {
		for _, aggregate := range tree.Aggregates {
			item := selectItem{name: h.name, tree: aggregate, only: plan.Test(plan.And, h.conditions...)}
			if len(tree.Aggregates) > 1 || aggregate.GetAlias() != "" {
				item.name += "_" + cmp.Or(aggregate.GetAlias(), spell(aggregate))
			}
			s.items = append(s.items, item)
		}
	}
	for _, aggregate := range tree.Aggregates {
		if !s.aggregatesIn(aggregate) {
			return nil, s.errorf("PIVOT needs an aggregate, such as sum(x), and %s has none", harmless(spell(aggregate)))
		}
	}
	if len(s.items) == 0 {
		return nil, s.errorf("PIVOT has neither a value nor a group to make a column of")
	}
	return s.bindClauses(below.Node())
}

// aggregatesIn reports whether a tree calls an aggregate, or a macro, which may hold one.
func (b *binder) aggregatesIn(tree ast.Expr) bool {
	for call := range descendants[*ast.FunctionExpression](tree) {
		if isAggregate(strings.ToLower(call.FunctionName)) || b.session.macro(MacroKind, call.FunctionName) != nil {
			return true
		}
	}
	return false
}

// combined returns each pair of two lists of headings.
func combined(first, second []heading) (pairs []heading) {
	for _, a := range first {
		for _, b := range second {
			pairs = append(pairs, heading{a.name + "_" + b.name, slices.Concat(a.conditions, b.conditions)})
		}
	}
	return pairs
}

// pivotGroups selects and groups by the named columns, or else by all those that some expressions do not read.
func (s *selectBinder) pivotGroups(names []string, read []ast.Expr) error {
	var groups []entry
	for _, name := range names {
		at, err := s.scope.find("", name)
		if at < 0 {
			return cmp.Or(err, s.scope.unknown("", name))
		}
		groups = append(groups, s.scope.entries[at])
	}
	if names == nil {
		groups = s.unread(read)
	}
	for _, e := range groups {
		key, err := e.read()
		if err != nil {
			return err
		}
		s.items, s.grouping.keys = append(s.items, selectItem{name: e.name, column: e}), append(s.grouping.keys, key)
	}
	return nil
}

// unread returns the columns of * that none of some expressions names.
func (s *selectBinder) unread(trees []ast.Expr) []entry {
	entries := s.scope.star("")
	for _, ref := range s.namesRead(trees) {
		for end := range ref.ColumnNames {
			entries = slices.DeleteFunc(entries, named(ref.ColumnNames[:end+1]))
		}
	}
	return entries
}

// headings binds one ON of a PIVOT. As in DuckDB, values are compared as text.
func (s *selectBinder) headings(below *plan.Extension, on *ast.PivotColumn) (headings []heading, err error) {
	keys, err := s.context("the ON of PIVOT").exprs(on.PivotExpressions)
	if err == nil {
		err = s.requireRowwise("the ON of PIVOT", keys...)
	}
	for i := 0; i < len(keys) && err == nil; i++ {
		if keys[i], err = function.Cast(keys[i], types.Varchar); err == nil {
			keys[i] = below.Column(keys[i]).Ref()
		}
	}
	if err != nil {
		return nil, err
	}
	if on.PivotEnum != "" {
		return nil, s.unsupported("PIVOT on an ENUM")
	} else if on.Entries == nil {
		values, err := s.inquire(on, below.Node(), plan.Inputs(keys[0])[0])
		for _, value := range values {
			headings = append(headings, headingOf(keys, []types.Value{{Str: value}}))
		}
		return headings, err
	}
	for _, entry := range on.Entries {
		values, err := s.pivotValues(entry)
		if err != nil {
			return nil, err
		} else if len(values) != len(keys) {
			return nil, s.errorf("each value of PIVOT's list needs %d parts, and one has %d", len(keys), len(values))
		}
		h := headingOf(keys, values)
		h.name = cmp.Or(entry.Alias, h.name)
		headings = append(headings, h)
	}
	return headings, nil
}

func headingOf(keys []*plan.Expr, values []types.Value) (h heading) {
	names := make([]string, len(values))
	for i, v := range values {
		test := plan.Test(plan.Equal, keys[i], plan.Const(types.Varchar, v))
		if names[i] = v.Str; v.Null {
			names[i], test = "NULL", plan.Test(plan.IsNull, keys[i])
		} else if v.Str == "" {
			names[i] = "''"
		}
		h.conditions = append(h.conditions, test)
	}
	h.name = strings.Join(names, "_")
	return h
}

// pivotValues returns the parts of an entry of an IN list, as text. A bare word is a string.
func (b *binder) pivotValues(entry ast.PivotColumnEntry) (values []types.Value, _ error) {
	for _, word := range entry.Values {
		values = append(values, types.Value{Str: word.Str})
	}
	if values != nil {
		return values, nil
	}
	for _, part := range partsOf(entry.StarExpr) {
		v, err := b.constantOf(part, types.Varchar)
		if err != nil {
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}

// partsOf returns the parts of (a, b), or else the tree alone.
func partsOf(tree ast.Expr) []ast.Expr {
	if row, ok := tree.(*ast.FunctionExpression); ok && row.FunctionName == "row" {
		return argumentsOf(row)
	}
	return []ast.Expr{tree}
}
