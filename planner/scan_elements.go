package planner

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// narrowElements drops, from the structs that are unnested just below a projection, the fields that nothing takes.
// Only the projection and the filters between can see the structs.
func (p *planner) narrowElements(project plan.Project) plan.Project {
	uses, below := slices.Clone(project.Exprs), project.Input
	for filter, ok := below.(*plan.Filter); ok; filter, ok = below.(*plan.Filter) {
		uses, below = append(uses, filter.Conditions...), filter.Input
	}
	whole, ok := below.(*plan.Unnest)
	if !ok {
		return project
	}
	unnest, a := *whole, accesses{p.ids, whole.Inputs()}
	unnest.Lists, unnest.Elements = slices.Clone(whole.Lists), slices.Clone(whole.Elements)
	for i, element := range whole.Elements {
		fields, onlyFields := fieldsTaken(uses, element.ID, nil)
		if !onlyFields || len(fields) == 0 || whole.Lists[i].Type.ID != types.ListID {
			continue
		}
		narrowed := types.Struct(fields...)
		if list := a.read(whole.Lists[i].ID, member{typ: types.List(narrowed)}); list != nil {
			unnest.Lists[i], unnest.Elements[i].Type = plan.Inputs(list)[0], narrowed
		}
	}
	unnest.Input = a.inputs[0]
	project.Exprs, project.Input = retyped(project.Exprs, unnest.Elements), refilter(project.Input, &unnest)
	return project
}

// fieldsTaken adds the fields that expressions take from a column, and reports whether they use it in no other way.
func fieldsTaken(exprs []*plan.Expr, id plan.ColumnID, fields []types.Field) (_ []types.Field, onlyFields bool) {
	isColumn := func(e *plan.Expr) bool { return e.Op == plan.ColumnRef && e.Column == id }
	for _, e := range exprs {
		if name, ok := fieldOf(e); ok && isColumn(e.Args[0]) {
			if field := (types.Field{Name: name, Type: e.Type}); !slices.Contains(fields, field) {
				fields = append(fields, field)
			}
		} else if fields, onlyFields = fieldsTaken(e.Args, id, fields); !onlyFields || isColumn(e) {
			return nil, false
		}
	}
	return fields, true
}

// refilter returns some filters with another Unnest below them.
func refilter(n plan.Node, unnest *plan.Unnest) plan.Node {
	filter, ok := n.(*plan.Filter)
	if !ok {
		return unnest
	}
	output := plan.Inputs(retyped(plan.Refs(filter.Output), unnest.Elements)...)
	return &plan.Filter{Input: refilter(filter.Input, unnest), Conditions: retyped(filter.Conditions, unnest.Elements), Output: output}
}

// retyped gives references to some columns the types that those now have.
func retyped(exprs []*plan.Expr, columns []plan.Column) []*plan.Expr {
	return plan.RewriteAll(exprs, func(e *plan.Expr) *plan.Expr {
		if at := plan.Position(columns, e.Column); e.Op == plan.ColumnRef && at >= 0 {
			return columns[at].Ref()
		}
		return e
	})
}
