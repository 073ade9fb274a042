package parquet

import (
	"encoding/binary"
	"math"

	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// Stats returns what the footer says of a node that is read as a type, as far as it can be trusted.
func (g *Group) Stats(node *Node, as types.Type) plan.Stats {
	l := node.leaf
	if l == nil {
		stats := plan.Stats{NoNulls: node.defined == 0}
		node.eachLeaf(as, func(l *leaf) {
			c := g.chunk(l)
			stats.TextBytes += max(c.rawBytes, types.IntItemBytes*c.values) / max(g.rows, 1)
		})
		return stats
	}
	c := g.chunk(l)
	raw := c.stats
	if raw.min == nil && l.signedOrder() {
		raw.min, raw.max = raw.signedMin, raw.signedMax
	}
	stats := l.interpret(&raw, g.rows, as)
	if as.Kind() == types.StringKind && !c.dictionaryOffset.present {
		stats.TextBytes = max(c.rawBytes, 0) / max(g.rows, 1)
	}
	stats.Distinct = max(raw.distinct.value, 0)
	return stats
}

// Extremes is Stats with bounds that occur, or with none. Writers round only those of byte arrays, unless they say otherwise.
// The bounds that some leave for a column of NULLs are never such.
func (g *Group) Extremes(node *Node, as types.Type) plan.Stats {
	l := node.leaf
	if l == nil || !l.holdsIntegers() || l.julian || l.typ != as {
		return plan.Stats{}
	}
	if raw := g.chunk(l).stats; raw.minExact.is(0) || raw.maxExact.is(0) || raw.nulls.is(g.rows) {
		return plan.Stats{}
	}
	return g.Stats(node, as)
}

func (l *leaf) signedOrder() bool { return l.holdsIntegers() && !l.typ.IsUnsigned() }

// interpret returns what follows from the statistics of some rows.
func (l *leaf) interpret(raw *statistics, rows int64, as types.Type) plan.Stats {
	stats := plan.Stats{NoNulls: l.defined == 0 || raw.nulls.is(0), OnlyNulls: l.defined > 0 && raw.nulls.is(rows)}
	if l.defined > 0 && len(l.path) > 1 {
		// Writers disagree on whether a NULL struct makes its fields count as NULL.
		stats.NoNulls = false
	}
	if !l.ordered || raw.min == nil || len(raw.max) == 0 || !as.Contains(l.typ) {
		return stats
	}
	var minOK, maxOK bool
	stats.Min, minOK = l.bound(raw.min)
	stats.Max, maxOK = l.bound(raw.max)
	if l.typ.IsFloat() {
		// Writers leave NaN out, and it is the greatest number.
		if minOK = minOK && !math.IsNaN(stats.Min.Float()); !raw.nans.is(0) {
			stats.Max = types.FloatValue(math.NaN())
		}
	}
	if l.julian && l.typ != types.Date && stats.Min.Int < firstGregorianDay*types.MicrosPerDay {
		// A leap day that the new calendar lacks falls on the day after, which puts its times out of order.
		return stats
	}
	stats.Bounded = minOK && maxOK && types.Compare(l.typ.Kind(), stats.Min, stats.Max) <= 0
	return stats
}

func (l *leaf) bound(raw []byte) (types.Value, bool) {
	switch {
	case l.typ.Kind() == types.StringKind:
		return types.Value{Str: string(raw)}, true
	case l.typ == types.Boolean:
		return types.BoolValue(len(raw) == 1 && raw[0] != 0), len(raw) == 1
	case l.physical == pq.Types.ByteArray:
		raw = append(binary.LittleEndian.AppendUint32(nil, uint32(len(raw))), raw...)
	case len(raw) != l.plain.valueBytes:
		return types.Value{}, false
	}
	var v vector.Vector
	if _, err := l.plain.decode(&v, raw, 1); err != nil {
		return types.Value{}, false
	}
	return v.Value(0), true
}
