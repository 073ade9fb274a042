package sql

import (
	"fmt"
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

func (b *binder) setOperation(tree *ast.SetOperationNode, outer *scope) (node plan.Node, err error) {
	inputs := make([]plan.Node, len(tree.Inputs))
	for i, input := range tree.Inputs {
		if inputs[i], err = b.query(input, outer); err != nil {
			return nil, err
		}
	}
	switch tree.SetOpType {
	case ast.SetOpUnion, ast.SetOpUnionByName:
		node, err = b.union(inputs, tree.SetOpAll, tree.SetOpType == ast.SetOpUnionByName)
	case ast.SetOpIntersect:
		node, err = b.difference(plan.SemiJoin, inputs, tree.SetOpAll)
	default:
		node, err = b.difference(plan.AntiJoin, inputs, tree.SetOpAll)
	}
	if err != nil {
		return nil, b.locate(err)
	}
	// Brackets can stack one ORDER BY and LIMIT on another.
	for modifiers := tree.Modifiers; len(modifiers) > 0 && err == nil; {
		count := stackedAt(modifiers)
		node, err = b.ordered(node, tree, modifiers[:count], outer)
		modifiers = modifiers[count:]
	}
	return node, err
}

// ordered applies ORDER BY and LIMIT to a set operation. A term may name a column as any of its queries does.
func (b *binder) ordered(node plan.Node, tree *ast.SetOperationNode, modifiers []ast.ResultModifier, outer *scope) (plan.Node, error) {
	s := &selectBinder{binder: b, tree: new(ast.SelectNode), scope: &scope{outer: outer}}
	for _, c := range node.Columns() {
		e := entry{name: c.Name, value: c.Ref()}
		s.scope.entries, s.items = append(s.scope.entries, e), append(s.items, selectItem{name: c.Name, column: e})
	}
	if tree.SetOpType != ast.SetOpUnionByName {
		s.synonyms = map[string]int{}
		listSynonyms(tree, s.synonyms)
	}
	s.tree.Modifiers = modifiers
	return s.bindClauses(node)
}

func listSynonyms(tree ast.QueryNode, synonyms map[string]int) {
	switch tree := tree.(type) {
	case *ast.SetOperationNode:
		for _, input := range slices.Backward(tree.Inputs) {
			listSynonyms(input, synonyms)
		}
	case *ast.SelectNode:
		for at, item := range tree.SelectList {
			if starIn(item) != nil {
				break
			}
			synonyms[strings.ToLower(spell(item))], synonyms[strings.ToLower(item.GetAlias())] = at, at
		}
	}
}

func (b *binder) union(inputs []plan.Node, all, byName bool) (plan.Node, error) {
	align := byPosition
	if byName {
		align = byNames
	}
	output, exprs, err := b.aligned(inputs, align)
	if err != nil {
		return nil, err
	}
	union := plan.UnionOf(output, inputs, exprs)
	if all {
		return union, nil
	}
	return b.distinct(union), nil
}

// An alignment returns the names of a set operation's columns, and each input's value for each.
type alignment func(inputs []plan.Node) (names []string, exprs [][]*plan.Expr, err error)

func byPosition(inputs []plan.Node) (names []string, exprs [][]*plan.Expr, err error) {
	for _, c := range inputs[0].Columns() {
		names = append(names, c.Name)
	}
	for _, input := range inputs {
		if len(input.Columns()) != len(names) {
			return nil, nil, fmt.Errorf("the queries of a set operation have %d and %d columns", len(names), len(input.Columns()))
		}
		exprs = append(exprs, plan.Refs(input.Columns()))
	}
	return names, exprs, nil
}

func byNames(inputs []plan.Node) (names []string, exprs [][]*plan.Expr, err error) {
	positions := map[string]int{}
	for _, input := range inputs {
		for _, c := range input.Columns() {
			if _, known := positions[strings.ToLower(c.Name)]; !known {
				positions[strings.ToLower(c.Name)], names = len(names), append(names, c.Name)
			}
		}
	}
	absent := plan.NullOf(types.Null)
	for _, input := range inputs {
		own := slices.Repeat([]*plan.Expr{absent}, len(names))
		for _, c := range input.Columns() {
			at := positions[strings.ToLower(c.Name)]
			if own[at] != absent {
				return nil, nil, fmt.Errorf("UNION BY NAME meets two columns called %q in one query", c.Name)
			}
			own[at] = c.Ref()
		}
		exprs = append(exprs, own)
	}
	return names, exprs, nil
}

// aligned gives each column one type. Text and anything else make text.
func (b *binder) aligned(inputs []plan.Node, align alignment) (output []plan.Column, exprs [][]*plan.Expr, err error) {
	names, exprs, err := align(inputs)
	for at := 0; at < len(names) && err == nil; at++ {
		var values []*plan.Expr
		for _, own := range exprs {
			values = append(values, own[at])
		}
		var t types.Type
		if t, err = function.CommonType(values...); err != nil && slices.ContainsFunc(values, func(e *plan.Expr) bool { return e.Type == types.Varchar }) {
			t, err = types.Varchar, nil
		}
		for i := 0; i < len(exprs) && err == nil; i++ {
			exprs[i][at], err = function.Cast(values[i], t)
		}
		output = append(output, b.ids.NewColumn(names[at], t))
	}
	return output, exprs, err
}

// difference binds INTERSECT as a semi join, or EXCEPT as an anti join. With ALL, the copies of a row are numbered and match in order.
func (b *binder) difference(kind plan.JoinKind, inputs []plan.Node, all bool) (plan.Node, error) {
	output, exprs, err := b.aligned(inputs, byPosition)
	if err != nil {
		return nil, err
	}
	side := func(n plan.Node) plan.Node {
		if !all {
			return n
		}
		keys, columns := plan.Extend(n, b.ids), []plan.Column(nil)
		for _, c := range n.Columns() {
			columns = append(columns, keys.Column(function.OrderKey(c.Ref())))
		}
		number := b.ids.NewColumn("copy", types.BigInt)
		return plan.Keep(plan.Numbered(keys.Node(), columns, nil, number), append(slices.Clone(n.Columns()), number))
	}
	var node plan.Node = &plan.Project{Input: inputs[0], Output: output, Exprs: exprs[0]}
	if !all {
		node = b.distinct(node)
	}
	for i := 1; i < len(inputs); i++ {
		other := &plan.Project{Input: inputs[i], Output: b.ids.Renamed(node).Output, Exprs: exprs[i]}
		node = plan.Keep(b.matching(kind, side(node), side(other)), node.Columns())
	}
	return node, nil
}

// matching joins the rows that are alike in every column.
func (b *binder) matching(kind plan.JoinKind, left, right plan.Node) plan.Node {
	var conditions []*plan.Expr
	for i, c := range left.Columns() {
		conditions = append(conditions, plan.Test(plan.NotDistinct, function.OrderKey(c.Ref()), function.OrderKey(right.Columns()[i].Ref())))
	}
	return plan.NewJoin(kind, left, right, conditions)
}

func (b *binder) distinct(n plan.Node) plan.Node {
	g, project := grouping{keys: plan.Refs(n.Columns())}, b.ids.Renamed(n)
	project.Input, project.Exprs = g.build(b.ids, n)
	return project
}
