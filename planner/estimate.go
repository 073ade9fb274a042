package planner

import (
	"maps"
	"math"
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// An estimate is a guess at a node's output. Nothing but speed depends on it.
type estimate struct {
	rows    float64
	maxRows float64 // if nothing filtered or combined
	columns map[plan.ColumnID]columnEstimate
}

type columnEstimate struct {
	stats plan.Stats
	// distinct is the size of the domain that the values come from, so filters leave it alone.
	distinct float64
	// dense marks a key that numbers its table's rows.
	dense bool
}

const (
	unknownSelectivity = 0.25
	unknownRows        = 1000
	unknownTextBytes   = 24
)

func (p *planner) estimate(n plan.Node) estimate {
	e, known := p.estimates[n]
	if !known {
		e = p.derive(n)
		e.rows = min(max(e.rows, 1), 1e100)
		e.maxRows = max(e.maxRows, e.rows)
		p.estimates[n] = e
	}
	return e
}

func (p *planner) derive(n plan.Node) estimate {
	e := estimate{columns: map[plan.ColumnID]columnEstimate{}}
	for _, input := range slices.Backward(n.Inputs()) {
		below := p.estimate(input)
		e.rows, e.maxRows = below.rows, max(e.maxRows, below.maxRows)
		maps.Copy(e.columns, below.columns)
	}
	switch n := n.(type) {
	case *plan.Scan:
		e.maxRows = float64(n.Table.Rows)
		for i, c := range n.Read {
			e.columns[c.ID] = estimateField(n.Table.Fields[n.Fields[i]], e.maxRows)
		}
		e.rows = e.maxRows
		e.rows *= e.selectivity(plan.Test(plan.And, n.Filters...))
	case *plan.Values:
		e.rows = float64(len(n.Rows))
	case *plan.Series:
		e.rows = float64(n.Rows)
	case *plan.Filter:
		e.rows *= e.selectivity(plan.Test(plan.And, n.Conditions...))
	case *plan.Project:
		for i, c := range n.Output {
			e.columns[c.ID] = e.of(n.Exprs[i])
		}
	case *plan.Shared:
		e = p.estimate(p.shared[n.ID].node)
		e.maxRows = min(e.maxRows, 16*e.rows)
	case *plan.Previous:
		if e.rows = unknownRows; n.AllRounds {
			e.rows *= unknownRows
		}
	case *plan.Union:
		e.rows, e.maxRows = 0, 0
		for _, branch := range n.Branches {
			below := p.estimate(branch)
			e.rows, e.maxRows = e.rows+below.rows, e.maxRows+below.maxRows
			for _, c := range n.Output {
				if other := below.of(c.Ref()); other.distinct > e.columns[c.ID].distinct {
					e.columns[c.ID] = other
				}
			}
		}
	case *plan.Expand:
		e.rows, e.maxRows = e.rows*float64(len(n.Branches)), e.maxRows*float64(len(n.Branches))
	case *plan.Aggregate:
		e.rows = min(e.rows, e.domain(plan.Refs(n.Keys)...))
	case *plan.Limit:
		e.rows = min(e.rows, float64(n.Count))
		e.maxRows = min(e.maxRows, float64(n.Count))
	case *plan.Join:
		e.rows = p.joinRows(n)
		if !n.Kind.EmitsPairs() {
			break
		}
		// A key that the join repeats no longer numbers the rows.
		for _, input := range n.Inputs() {
			for _, c := range input.Columns() {
				if own := e.columns[c.ID]; own.dense && e.rows > 1.5*p.estimate(input).rows {
					own.dense = false
					e.columns[c.ID] = own
				}
			}
		}
	}
	return e
}

func estimateField(field plan.Field, rows float64) columnEstimate {
	c := columnEstimate{stats: field.Stats, distinct: rows}
	if field.Stats.Distinct > 0 {
		c.distinct = min(rows, float64(field.Stats.Distinct))
	}
	if field.Stats.Bounded && field.Type.Kind() == types.IntKind {
		span := float64(field.Stats.Max.Int) - float64(field.Stats.Min.Int) + 1
		c.distinct = min(c.distinct, span)
		c.dense = span == rows && c.distinct >= 0.9*rows
	}
	return c
}

func (e estimate) of(expr *plan.Expr) columnEstimate {
	if expr = expr.Bare(); expr.Op != plan.ColumnRef {
		return columnEstimate{distinct: e.domain(plan.Refs(plan.Inputs(expr))...)}
	}
	if c, known := e.columns[expr.Column]; known {
		return c
	}
	return columnEstimate{distinct: e.rows}
}

// domain returns how many combinations of values some expressions have.
func (e estimate) domain(exprs ...*plan.Expr) float64 {
	product := 1.0
	for _, expr := range exprs {
		product *= max(e.of(expr).distinct, 1)
	}
	return min(product, max(e.maxRows, e.rows, 1))
}

func (e estimate) selectivity(condition *plan.Expr) float64 {
	switch condition.Op {
	case plan.And:
		return e.conjunctionSelectivity(condition.Args)
	case plan.Or:
		missed := 1.0
		for _, term := range condition.Args {
			missed *= 1 - e.selectivity(term)
		}
		return 1 - missed
	case plan.Not:
		return max(1-e.selectivity(condition.Args[0]), 0.1)
	case plan.Equal, plan.In:
		return min(float64(len(condition.Args)-1)/max(e.domain(condition.Args[0]), e.domain(condition.Args[1])), 1)
	case plan.NotEqual:
		return 0.9
	}
	if share, ok := e.rangeShare(condition); ok {
		return share
	}
	return unknownSelectivity
}

func (e estimate) conjunctionSelectivity(terms []*plan.Expr) float64 {
	// What two bounds on one column exclude adds up, rather than multiplies.
	product, kept := 1.0, map[plan.ColumnID]float64{}
	for _, term := range terms {
		share, isRange := e.rangeShare(term)
		if !isRange {
			product *= e.selectivity(term)
			continue
		}
		id := term.Args[0].Bare().Column
		if before, seen := kept[id]; seen {
			product /= before
			share = max(before+share-1, before*share/100)
		}
		kept[id] = share
		product *= share
	}
	return product
}

// rangeShare returns the share of a column's range that passes an inequality with a constant.
func (e estimate) rangeShare(condition *plan.Expr) (float64, bool) {
	if !condition.Op.IsInequality() || !isConstant(condition.Args[1]) {
		return 0, false
	}
	stats, bound := e.of(condition.Args[0]).stats, condition.Args[1]
	if !stats.Bounded || bound.Type.Kind() != types.IntKind {
		return 0, false
	}
	below := (float64(bound.Value.Int) - float64(stats.Min.Int) + 0.5) / (float64(stats.Max.Int) - float64(stats.Min.Int) + 1)
	if condition.Op.Accepts(1) {
		below = 1 - below
	}
	return min(max(below, 1e-6), 1), true
}

func (p *planner) joinRows(j *plan.Join) float64 {
	left, right := p.estimate(j.Left), p.estimate(j.Right)
	pairs, rest := equalities(j)
	for _, key := range j.Keys {
		pairs = append(pairs, [2]*plan.Expr{key.Left.Ref(), key.Right.Ref()})
	}
	var leftKeys, rightKeys []*plan.Expr
	for _, pair := range pairs {
		leftKeys, rightKeys = append(leftKeys, pair[0]), append(rightKeys, pair[1])
	}
	// Most joins follow a foreign key, whose values are among those of the smaller domain.
	// Footers overstate a domain, so the smaller one is also the more reliable.
	values := min(left.domain(leftKeys...), right.domain(rightKeys...))
	if len(pairs) == 1 {
		values = max(values, left.keysMet(leftKeys[0], right.of(rightKeys[0])), right.keysMet(rightKeys[0], left.of(leftKeys[0])))
	}
	rows := left.rows * right.rows / values
	rows *= math.Pow(0.5, float64(len(rest)))
	if !j.Kind.EmitsPairs() {
		kept, leftover := left.rows, j.Kind.LeftLeftover()
		if leftover == plan.NoRows {
			kept, leftover = right.rows, j.Kind.RightLeftover()
		}
		if leftover == plan.MatchedRows {
			return min(kept, rows)
		}
		return max(kept-rows, kept/2)
	}
	if j.Kind.LeftLeftover() != plan.NoRows {
		rows = max(rows, left.rows)
	}
	if j.Kind.RightLeftover() != plan.NoRows {
		rows = max(rows, right.rows)
	}
	return rows
}

// keysMet returns how many values of a dense key lie in the range of a column that refers to it, or zero for another key.
// The rows that a filter leaves are taken to lie in that range, for as many as fit.
func (e estimate) keysMet(key *plan.Expr, reference columnEstimate) float64 {
	own := e.of(key)
	if !own.dense {
		return 0
	}
	met := own.distinct
	if stats := reference.stats; stats.Bounded {
		met = float64(min(stats.Max.Int, own.stats.Max.Int)) - float64(max(stats.Min.Int, own.stats.Min.Int)) + 1
	}
	// When more than fit, the filter is not about the key's order, and keeps its share of any range.
	if e.rows > met {
		return own.distinct
	}
	return met
}

func (p *planner) rowBytes(n plan.Node) (total float64) {
	e := p.estimate(n)
	for _, c := range n.Columns() {
		total += float64(c.Type.Kind().ValueBytes())
		if text := e.columns[c.ID].stats.TextBytes; text > 0 {
			total += float64(text)
		} else if c.Type.Kind() == types.StringKind {
			total += unknownTextBytes
		}
	}
	return total
}

// tableBytes estimates the size of a hash table of n's rows.
func (p *planner) tableBytes(n plan.Node) float64 { return p.estimate(n).rows * (p.rowBytes(n) + 16) }
