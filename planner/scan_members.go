package planner

import (
	"maps"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// narrowScans makes scans read only the parts of nested columns that the plan uses. Each access, such as s.a or
// s.l[1].x, gets a scan column of its own with just the leaves that it needs, and the whole column goes if nothing else needs it.
func (p *planner) narrowScans(root plan.Node) plan.Node {
	divisible := false
	plan.Walk(root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			divisible = divisible || slices.ContainsFunc(scan.Read, func(c plan.Column) bool { return c.Type.Has(types.StructID) })
		}
	})
	if !divisible {
		return root
	}
	return pruneExactly(p.narrowAccesses(root), root.Columns())
}

func (p *planner) narrowAccesses(n plan.Node) plan.Node {
	switch n := plan.MapInputs(n, p.narrowAccesses).(type) {
	case *plan.Scan:
		a := accesses{p.ids, []plan.Node{n}}
		filters := a.narrowAll(n.Filters)
		scan := *a.inputs[0].(*plan.Scan)
		scan.Filters, scan.Output = filters, n.Output
		return &scan
	case *plan.Filter:
		a, filter := accesses{p.ids, n.Inputs()}, *n
		filter.Conditions = a.narrowAll(n.Conditions)
		return filter.With(a.inputs...)
	case *plan.Project:
		project := p.narrowElements(*n)
		a := accesses{p.ids, project.Inputs()}
		project.Exprs = a.narrowAll(project.Exprs)
		return project.With(a.inputs...)
	case *plan.Join:
		a, join := accesses{p.ids, n.Inputs()}, *n
		join.Conditions = a.narrowAll(n.Conditions)
		return join.With(a.inputs...)
	default:
		return n
	}
}

// accesses rewrites the expressions of one node, and adds the columns that they then need to its inputs.
type accesses struct {
	ids    *plan.IDs
	inputs []plan.Node
}

func (a accesses) narrowAll(exprs []*plan.Expr) []*plan.Expr {
	narrowed := make([]*plan.Expr, len(exprs))
	for i, e := range exprs {
		if narrowed[i] = a.narrow(e, e.Type); narrowed[i] == nil {
			whole := *e
			whole.Args, narrowed[i] = a.narrowAll(e.Args), &whole
		}
	}
	return narrowed
}

// fieldOf returns the name of the field that e takes from a struct.
func fieldOf(e *plan.Expr) (string, bool) {
	if e.Op != plan.Call || e.Name != "struct_extract" || e.Args[1].Op != plan.Constant || e.Args[1].Type != types.Varchar {
		return "", false
	}
	return e.Args[1].Value.Str, true
}

// narrow returns e's value as the type t, which has only some of its fields, or nil if no scan can read less for it.
func (a accesses) narrow(e *plan.Expr, t types.Type) *plan.Expr {
	var path []string
	base := e
	for name, ok := fieldOf(base); ok; name, ok = fieldOf(base) {
		path, base = slices.Insert(path, 0, name), base.Args[0]
	}
	var container types.Type
	switch name, isField := fieldOf(e); {
	case base.Op == plan.ColumnRef && t != base.Type:
		return a.read(base.Column, member{path, t})
	case isField:
		container = types.Struct(types.Field{Name: name, Type: t})
	case e.Op == plan.Call && e.Name == "list_extract" && e.Args[0].Type.ID == types.ListID:
		container = types.List(t)
	case e.Op == plan.Call && e.Name == "map_extract_value":
		container = types.Map(e.Args[0].Type.MapKey(), t)
	default:
		return nil
	}
	whole := a.narrow(e.Args[0], container)
	if whole == nil {
		return nil
	}
	part := *e
	part.Type, part.Args = t, append([]*plan.Expr{whole}, a.narrowAll(e.Args[1:])...)
	return &part
}

// A member is what a path leads to through a column's structs, as a type that may have fewer fields.
type member struct {
	path []string
	typ  types.Type
}

func (a accesses) read(id plan.ColumnID, m member) *plan.Expr {
	for i, input := range a.inputs {
		if supplier, column := a.supply(input, id, m); supplier != nil {
			a.inputs[i] = supplier
			return column.Ref()
		}
	}
	return nil
}

// supply returns n with a column for a member of one of its columns, or nil if that does not come straight from a scan.
// A row that a join pads has NULL for the member, as it has for the column.
func (a accesses) supply(n plan.Node, id plan.ColumnID, m member) (plan.Node, plan.Column) {
	switch n := n.(type) {
	case *plan.Scan:
		return a.supplyFromScan(*n, id, m)
	case *plan.Project:
		at := plan.Position(n.Output, id)
		if at < 0 || n.Exprs[at].Op != plan.ColumnRef {
			return nil, plan.Column{}
		}
		id = n.Exprs[at].Column
	case *plan.Filter, *plan.Join, *plan.Sort, *plan.Limit, *plan.Unnest:
	default:
		return nil, plan.Column{}
	}
	below := accesses{a.ids, n.Inputs()}
	ref := below.read(id, m)
	if ref == nil {
		return nil, plan.Column{}
	}
	column, n := plan.Inputs(ref)[0], n.With(below.inputs...)
	if plan.Position(n.Columns(), column.ID) >= 0 {
		return n, column
	}
	// With has made a copy.
	switch n := n.(type) {
	case *plan.Project:
		n.Exprs, n.Output = append(slices.Clip(n.Exprs), ref), append(slices.Clip(n.Output), column)
	case *plan.Filter:
		n.Output = append(slices.Clip(n.Output), column)
	case *plan.Join:
		n.Output = append(slices.Clip(n.Output), column)
	}
	return n, column
}

func (a accesses) supplyFromScan(scan plan.Scan, id plan.ColumnID, m member) (plan.Node, plan.Column) {
	at := plan.Position(scan.Read, id)
	if at < 0 || !scan.Table.Fields[scan.Fields[at]].Divisible {
		return nil, plan.Column{}
	}
	field, path := scan.Fields[at], slices.Concat(scan.Members[id], m.path)
	same := len(scan.Read) - 1
	for same >= 0 && (scan.Fields[same] != field || scan.Read[same].Type != m.typ || !slices.Equal(scan.Members[scan.Read[same].ID], path)) {
		same--
	}
	if same < 0 {
		column := a.ids.NewColumn(strings.Join(append([]string{scan.Read[at].Name}, m.path...), "."), m.typ)
		members := map[plan.ColumnID][]string{column.ID: path}
		maps.Copy(members, scan.Members)
		same, scan.Members = len(scan.Read), members
		scan.Read, scan.Fields = append(slices.Clip(scan.Read), column), append(slices.Clip(scan.Fields), field)
	}
	if plan.Position(scan.Output, scan.Read[same].ID) < 0 {
		scan.Output = append(slices.Clip(scan.Output), scan.Read[same])
	}
	return &scan, scan.Read[same]
}
