package sql

import (
	"slices"
	"strings"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

var joinKinds = map[ast.JoinType]plan.JoinKind{
	ast.JoinInner: plan.InnerJoin, ast.JoinLeft: plan.LeftJoin, ast.JoinRight: plan.RightJoin,
	ast.JoinFull: plan.FullJoin, ast.JoinSemi: plan.SemiJoin, ast.JoinAnti: plan.AntiJoin,
}

func (b *binder) join(tree *ast.JoinRef, outer *scope) (plan.Node, *scope, error) {
	kind, known := joinKinds[tree.JoinType]
	if err := b.refuse(
		feature{!known, string(tree.JoinType) + " JOIN"},
		feature{!slices.Contains([]ast.JoinRefType{ast.JoinRefRegular, ast.JoinRefNatural, ast.JoinRefCross, ast.JoinRefAsof, ast.JoinRefPositional}, tree.RefType), string(tree.RefType) + " JOIN"},
	); err != nil {
		return nil, nil, err
	}
	left, leftScope, err := b.from(tree.Left, outer)
	if err != nil {
		return nil, nil, err
	}
	right, rightScope, err := b.from(tree.Right, &scope{entries: leftScope.entries, outer: outer})
	if err != nil {
		return nil, nil, err
	}
	if readsFrom(plan.FreeColumns(right), left) && (kind == plan.RightJoin || kind == plan.FullJoin || tree.RefType == ast.JoinRefAsof || tree.RefType == ast.JoinRefPositional) {
		return nil, nil, b.errorf("the right side of a RIGHT, FULL, ASOF or POSITIONAL join cannot read the columns of the left")
	}
	if tree.RefType == ast.JoinRefPositional {
		return b.sideBySide(left, right), &scope{entries: slices.Concat(leftScope.entries, rightScope.entries), outer: outer}, nil
	}
	using := tree.UsingColumns
	if tree.RefType == ast.JoinRefNatural {
		if using = sharedNames(leftScope, rightScope); using == nil {
			return nil, nil, b.errorf("the tables of a NATURAL JOIN share no column name")
		}
	}
	var conditions []*plan.Expr
	for _, name := range using {
		equal, err := merge(kind, leftScope, rightScope, name)
		if err != nil {
			return nil, nil, b.locate(err)
		}
		conditions = append(conditions, equal)
	}
	if tree.RefType == ast.JoinRefAsof && len(using) > 0 {
		conditions[len(using)-1].Op = plan.GreaterOrEqual
	}
	both := &scope{entries: slices.Concat(leftScope.entries, rightScope.entries), outer: outer}
	if tree.Condition != nil {
		on, err := exprBinder{binder: b, scope: both, noAggregatesIn: "ON"}.condition(tree.Condition)
		if err == nil {
			err = b.requireRowwise("ON", on)
		}
		if err == nil && kind == plan.FullJoin {
			// Outer columns count as the left's, which is where decorrelation puts them.
			spansSides := func(e *plan.Expr) bool {
				read := plan.Inputs(e)
				return e.Query != nil && readsFrom(read, right) && slices.Contains(plan.Positions(right.Columns(), read), -1)
			}
			err = b.refuse(feature{on.Any(spansSides), "a subquery of both sides in the ON of a FULL JOIN"})
		}
		if err != nil {
			return nil, nil, err
		}
		conditions = on.Conjuncts()
	}
	if !kind.EmitsPairs() {
		both = leftScope
	}
	if tree.RefType == ast.JoinRefAsof {
		node, err := b.asOfJoin(kind, left, right, conditions)
		return node, both, b.locate(err)
	}
	return plan.NewJoin(kind, left, right, conditions), both, nil
}

// sideBySide pairs the rows that have the same position, in order. The shorter side is padded with NULL.
func (b *binder) sideBySide(left, right plan.Node) plan.Node {
	l, r := b.ids.NewColumn("row_number", types.BigInt), b.ids.NewColumn("row_number", types.BigInt)
	same := []*plan.Expr{plan.Test(plan.Equal, l.Ref(), r.Ref())}
	pairs := plan.Extend(plan.NewJoin(plan.FullJoin, plan.Numbered(left, nil, nil, l), plan.Numbered(right, nil, nil, r), same), b.ids)
	position := pairs.Column(plan.FirstOf(l.Ref(), r.Ref()))
	return plan.Keep(sorted(pairs.Node(), []plan.SortKey{{Column: position}}), slices.Concat(left.Columns(), right.Columns()))
}

func readsFrom(read []plan.Column, n plan.Node) bool {
	return slices.ContainsFunc(plan.Positions(n.Columns(), read), func(at int) bool { return at >= 0 })
}

// aliasedJoin binds a join in brackets, which may have a name and a sample of its own.
func (b *binder) aliasedJoin(tree *ast.JoinRef, outer *scope) (plan.Node, *scope, error) {
	node, s, err := b.join(tree, outer)
	if err == nil {
		node, err = b.sample(node, tree.Sample)
	}
	if err != nil || tree.Alias == "" {
		return node, s, err
	}
	entries := s.star("")
	if len(tree.ColumnNameAlias) > len(entries) {
		return nil, nil, b.errorf("%q has %d columns, but %d names are given", tree.Alias, len(entries), len(tree.ColumnNameAlias))
	}
	for i := range entries {
		if entries[i].table = tree.Alias; i < len(tree.ColumnNameAlias) {
			entries[i].name = tree.ColumnNameAlias[i]
		}
	}
	return node, &scope{entries: entries, outer: outer}, nil
}

func sharedNames(left, right *scope) (names []string) {
	rightEntries := right.star("")
	for _, l := range left.star("") {
		if slices.ContainsFunc(rightEntries, func(r entry) bool { return strings.EqualFold(l.name, r.name) }) {
			names = append(names, l.name)
		}
	}
	return names
}

// merge replaces a USING column of both sides by one, where the left's was, and returns their equality.
func merge(kind plan.JoinKind, left, right *scope, name string) (*plan.Expr, error) {
	var positions [2]int
	var values [2]*plan.Expr
	for i, side := range []*scope{left, right} {
		at, err := side.find("", name)
		if err == nil && at < 0 {
			err = side.unknown("", name)
		}
		if err == nil {
			values[i], err = side.entries[at].read()
		}
		if err != nil {
			return nil, err
		}
		positions[i], side.entries[at].merged = at, true
	}
	merged := entry{name: left.entries[positions[0]].name, synonym: name, value: values[0]}
	switch kind {
	case plan.RightJoin:
		merged.value = values[1]
	case plan.FullJoin:
		var err error
		if merged.value, err = function.Coalesce(values[:]); err != nil {
			return nil, err
		}
	}
	left.entries = slices.Insert(slices.Clone(left.entries), positions[0], merged)
	return function.Compare(plan.Equal, values[0], values[1])
}
