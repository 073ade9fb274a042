package sql

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
)

// unpivot unnests, side by side, a list of the columns' names and lists of their values.
func (s *selectBinder) unpivot(input plan.Node, tree *ast.PivotRef) (plan.Node, error) {
	names := slices.Concat(tree.Pivots[0].UnpivotNames, tree.UnpivotNames)
	lists, kept := make([][]*plan.Expr, len(names)), s.scope.star("")
	for _, entry := range tree.Pivots[0].Entries {
		rows, err := s.unpivotRows(entry.StarExpr)
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			if len(row) != len(tree.UnpivotNames) {
				return nil, s.errorf("UNPIVOT names %d value columns, but %s gives %d", len(tree.UnpivotNames), harmless(spell(entry.StarExpr)), len(row))
			}
			labels := make([]string, len(row))
			for i, item := range row {
				value, err := s.unpivotValue(item)
				if err != nil {
					return nil, err
				}
				labels[i], lists[1+i] = item.name, append(lists[1+i], value)
				kept = slices.DeleteFunc(kept, item.column.is)
			}
			label := strings.Join(labels, "_")
			if len(rows) == 1 {
				label = cmp.Or(entry.Alias, label)
			}
			lists[0] = append(lists[0], textConstant(label))
		}
	}
	if lists[0] == nil {
		return nil, s.errorf("UNPIVOT has no column to take")
	}
	return s.stack(input, kept, names, lists, tree.IncludeNulls)
}

func (e entry) is(other entry) bool { return e.value == other.value }

// unpivotRows returns, for each row that an entry of ON makes, an item for each of its values.
func (s *selectBinder) unpivotRows(tree ast.Expr) (rows [][]selectItem, _ error) {
	if star := starIn(tree); star != nil {
		items, err := s.context("UNPIVOT").expandStar(tree, star)
		return slices.Collect(slices.Chunk(items, 1)), err
	}
	defer s.enter(tree)()
	var row []selectItem
	for _, part := range partsOf(tree) {
		if text, ok := part.(*ast.ConstantExpression); ok && text.Literal.Kind == ast.LiteralString {
			part = &ast.ColumnRefExpression{ColumnNames: []string{text.Literal.Text}}
		}
		if _, err := s.context("UNPIVOT").expr(part); err != nil {
			return nil, err
		}
		unread := s.unread([]ast.Expr{part})
		read := slices.DeleteFunc(s.scope.star(""), func(e entry) bool { return slices.ContainsFunc(unread, e.is) })
		if len(read) != 1 {
			return nil, s.errorf("each value of UNPIVOT must read one column, and %s reads %d", harmless(spell(part)), len(read))
		}
		row = append(row, selectItem{name: read[0].name, tree: part, column: read[0]})
	}
	return [][]selectItem{row}, nil
}

func (s *selectBinder) unpivotValue(item selectItem) (*plan.Expr, error) {
	if item.tree == nil {
		return item.column.read()
	}
	x := s.context("UNPIVOT")
	x.current = &item
	value, err := x.expr(item.tree)
	if err != nil {
		return nil, err
	}
	return value, s.requireRowwise("UNPIVOT", value)
}

// stack returns some columns of the input, and then the elements of lists of expressions, under the given names.
func (s *selectBinder) stack(input plan.Node, kept []entry, names []string, lists [][]*plan.Expr, keepsNulls bool) (plan.Node, error) {
	for _, e := range kept {
		s.items = append(s.items, selectItem{name: e.name, column: e})
	}
	unnest, below := new(plan.Unnest), plan.Extend(input, s.ids)
	var present []*plan.Expr
	for i, values := range lists {
		values, err := function.Unify(values...)
		c := function.Calls{Err: err}
		list, err := c.Result(c.Of("list_value", values...))
		if err != nil {
			return nil, fmt.Errorf("the columns of UNPIVOT need one type: %w", err)
		}
		element := s.ids.NewColumn(names[i], list.Type.Elem())
		unnest.Lists, unnest.Elements = append(unnest.Lists, below.Column(list)), append(unnest.Elements, element)
		s.items = append(s.items, selectItem{name: names[i], column: entry{value: element.Ref()}})
		if i > 0 && !keepsNulls {
			present = append(present, plan.NotNull(element.Ref()))
		}
	}
	return s.bindClauses(plan.Where(unnest.With(below.Node()), present...))
}
