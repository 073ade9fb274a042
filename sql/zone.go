package sql

import (
	"slices"

	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A zoner gives the session's zone to each call and cast that takes or gives a TIMESTAMPTZ.
// It runs on what is bound already, so that no part of the binder can forget the zone.
type zoner struct {
	zone *types.Zone
	seen map[any]bool // nodes and expressions, which may be shared
}

func (z zoner) isNew(part any) bool {
	if z.zone == nil || z.seen[part] {
		return false
	}
	z.seen[part] = true
	return true
}

func (z zoner) node(n plan.Node) {
	if !z.isNew(n) {
		return
	}
	if shared, ok := n.(*plan.Shared); ok {
		z.node(shared.Rows)
	}
	for _, input := range n.Inputs() {
		z.node(input)
	}
	plan.MapExprs(n, z.expr)
}

func (z zoner) expr(e *plan.Expr) *plan.Expr {
	if e == nil || !z.isNew(e) {
		return e
	}
	for _, arg := range e.Args {
		z.expr(arg)
	}
	if z.expr(e.Body); e.Query != nil {
		z.node(e.Query.Rows)
	}
	hasMoments := func(e *plan.Expr) bool { return e.Type.Has(types.TimestampTZID) }
	if slices.Contains([]plan.Op{plan.Call, plan.Volatile, plan.Cast, plan.TryCast}, e.Op) && (hasMoments(e) || slices.ContainsFunc(e.Args, hasMoments)) {
		e.Zone = z.zone
	}
	return e
}

func (b *binder) zoner() zoner { return zoner{b.session.Zone, map[any]bool{}} }

// evaluate computes an expression that reads no column, in the session's zone.
func (b *binder) evaluate(e *plan.Expr) (types.Value, error) { return eval.Constant(b.zoner().expr(e)) }
