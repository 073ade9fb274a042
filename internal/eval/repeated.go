package eval

import (
	"slices"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/planner/plan"
)

// maxComparedParts bounds a search that compares each part with each.
const maxComparedParts = 512

// repeatedParts returns what exprs compute more than once for every row, such as the check of a JSON document
// or a list that several read from. A part comes before those that hold it.
func repeatedParts(exprs []*plan.Expr) []*plan.Expr {
	var parts []*plan.Expr
	repeats := map[*plan.Expr]bool{}
	var visit func(e *plan.Expr)
	visit = func(e *plan.Expr) {
		if e = e.Bare(); len(e.Args) == 0 || len(parts) >= maxComparedParts {
			return
		}
		if at := slices.IndexFunc(parts, e.Same); at >= 0 {
			repeats[parts[at]] = !isVolatile(e)
			return
		}
		args := e.Args
		if e.Op == plan.Case || e.Op == plan.Coalesce || e.Op == plan.And || e.Op == plan.Or || function.IsTry(e) {
			args = nil // not every row reaches their parts, or their errors are caught
		}
		for _, arg := range args {
			visit(arg)
		}
		parts = append(parts, e)
	}
	for _, e := range exprs {
		visit(e)
	}
	return slices.DeleteFunc(parts, func(e *plan.Expr) bool { return !repeats[e] })
}
