package sql

import (
	"slices"

	"github.com/sqlc-dev/darkwing/ast"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// where filters input. A conjunct that is [NOT] EXISTS or [NOT] IN becomes a semi or anti join.
func (x exprBinder) where(input plan.Node, tree ast.Expr) (_ plan.Node, err error) {
	var conditions []*plan.Expr
	for _, conjunct := range conjunctsOf(tree) {
		if subquery, negated := subqueryTest(conjunct); subquery != nil {
			if input, err = x.filterBySubquery(input, subquery, negated); err != nil {
				return nil, err
			}
			continue
		}
		condition, err := x.condition(conjunct)
		if err != nil {
			return nil, err
		}
		conditions = append(conditions, condition.Conjuncts()...)
	}
	return plan.Where(input, conditions...), nil
}

func conjunctsOf(tree ast.Expr) (conjuncts []ast.Expr) {
	and, ok := tree.(*ast.ConjunctionExpression)
	if !ok || and.Type != ast.ConjunctionAnd {
		return []ast.Expr{tree}
	}
	for _, operand := range and.Operands {
		conjuncts = append(conjuncts, conjunctsOf(operand)...)
	}
	return conjuncts
}

func subqueryTest(tree ast.Expr) (subquery *ast.SubqueryExpression, negated bool) {
	switch tree := tree.(type) {
	case *ast.OperatorExpression:
		if tree.Type == ast.OperatorNot {
			subquery, negated = subqueryTest(tree.Operands[0])
			return subquery, !negated
		}
	case *ast.SubqueryExpression:
		if tree.SubqueryType != ast.SubqueryScalar {
			return tree, false
		}
	}
	return nil, false
}

func (x exprBinder) filterBySubquery(input plan.Node, tree *ast.SubqueryExpression, negated bool) (plan.Node, error) {
	defer x.enter(tree)()
	inner, err := x.binder.query(tree.Subquery.Node, x.scope)
	if err != nil {
		return nil, err
	}
	inner, outputs, conditions := liftCorrelation(inner)
	if len(freeColumns(inner)) > 0 {
		return nil, x.unsupported("a reference to the outer query from anywhere but a plain subquery's WHERE")
	}
	kind := plan.SemiJoin
	if negated {
		kind = plan.AntiJoin
	}
	if tree.SubqueryType == ast.SubqueryAny {
		test, err := x.comparedWithSubquery(tree, outputs)
		switch {
		case err != nil:
			return nil, err
		case negated && conditions == nil && test.Op == plan.Equal && test.Args[0].Within(input.Columns()) && test.Args[1].Within(inner.Columns()):
			left, right := plan.Extend(input, x.ids), plan.Extend(inner, x.ids)
			key := plan.JoinKey{Left: left.Column(test.Args[0]), Right: right.Column(test.Args[1])}
			return &plan.Join{Kind: kind, Left: left.Node(), Right: right.Node(), Keys: []plan.JoinKey{key}, Output: input.Columns(), NullAware: true}, nil
		case negated:
			// A row is dropped unless every comparison is false.
			test = &plan.Expr{Op: plan.Coalesce, Type: types.Boolean, Args: []*plan.Expr{test, plan.Bool(true)}}
		}
		conditions = append(conditions, test)
	}
	return plan.NewJoin(kind, input, inner, conditions), nil
}

func (x exprBinder) comparedWithSubquery(tree *ast.SubqueryExpression, outputs []*plan.Expr) (*plan.Expr, error) {
	if len(outputs) != 1 {
		return nil, x.errorf("the subquery returns %d columns, not 1", len(outputs))
	}
	value, err := x.expr(tree.Child)
	if err != nil {
		return nil, err
	}
	output := *outputs[0]
	output.Literal = false
	test, err := function.Compare(comparisons[tree.ComparisonType], value, &output)
	return test, x.locate(err)
}

// liftCorrelation takes a subquery's select list, and the conjuncts of its WHERE that name outer columns, out of it.
func liftCorrelation(n plan.Node) (rest plan.Node, outputs, conditions []*plan.Expr) {
	project, ok := n.(*plan.Project)
	if !ok {
		return n, plan.Refs(n.Columns()), nil
	}
	filter, ok := project.Input.(*plan.Filter)
	if !ok {
		return project.Input, project.Exprs, nil
	}
	var own []*plan.Expr
	for _, condition := range filter.Conditions {
		if condition.Within(filter.Output) {
			own = append(own, condition)
		} else {
			conditions = append(conditions, condition)
		}
	}
	return plan.Where(filter.Input, own...), project.Exprs, conditions
}

// freeColumns returns the columns that a plan reads from a query around it.
func freeColumns(n plan.Node) (free []plan.Column) {
	var available []plan.Column
	for _, input := range n.Inputs() {
		free, available = append(free, freeColumns(input)...), append(available, input.Columns()...)
	}
	plan.MapExprs(n, func(e *plan.Expr) *plan.Expr {
		free = append(free, slices.DeleteFunc(plan.Inputs(e), func(c plan.Column) bool { return plan.Position(available, c.ID) >= 0 })...)
		return e
	})
	return free
}
