package shufsql

import (
	"math"
	"reflect"

	"github.com/shufsql/shufsql/internal/govalue"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A Filter compares a column of a Source with constants, as SQL does: NULL passes only IsNull, text is ordered by
// its bytes, and NaN is above every other number.
type Filter struct {
	Column string
	Op     Op
	// Values has one value for a comparison, some for In, and none for IsNull and IsNotNull. None is nil.
	// They have the Go types that Rows gives an any: int64 for most integers, string, time.Time and so on.
	Values []any
}

// An Op is a Filter's test, spelled as in SQL.
type Op string

// The tests.
const (
	Equal          Op = "="
	NotEqual       Op = "<>"
	Less           Op = "<"
	LessOrEqual    Op = "<="
	Greater        Op = ">"
	GreaterOrEqual Op = ">="
	In             Op = "IN"
	IsNull         Op = "IS NULL"
	IsNotNull      Op = "IS NOT NULL"
)

var filterOps = map[plan.Op]Op{
	plan.Equal: Equal, plan.NotEqual: NotEqual, plan.Less: Less, plan.LessOrEqual: LessOrEqual,
	plan.Greater: Greater, plan.GreaterOrEqual: GreaterOrEqual, plan.In: In, plan.IsNull: IsNull,
}

// filtersOf returns those of a scan's conditions that a Filter can express.
func filtersOf(scan *plan.Scan, fields []plan.Field) (filters []Filter) {
	for _, e := range plan.AllOf(scan.Filters).Conjuncts() {
		op, args := filterOps[e.Op], e.Args
		switch {
		case e.Op == plan.Not && args[0].Op == plan.IsNull:
			op, args = IsNotNull, args[0].Args
		case e.Op.IsComparison() && args[0].Op == plan.Constant:
			op, args = filterOps[e.Op.Mirrored()], []*plan.Expr{args[1], args[0]}
		}
		if op == "" || args[0].Bare().Op != plan.ColumnRef {
			continue
		}
		field := fields[scan.Fields[plan.Position(scan.Read, args[0].Bare().Column)]]
		if values, ok := filterValues(args[1:], field); ok {
			filters = append(filters, Filter{field.Name, op, values})
		}
	}
	return filters
}

// filterValues refuses a constant that a source could not compare with the field's values as Go does.
func filterValues(constants []*plan.Expr, field plan.Field) (values []any, ok bool) {
	for _, c := range constants {
		if c.Op != plan.Constant || c.Type.IsNested() || c.Type == types.Interval || c.Type.IsFloat() && math.IsNaN(c.Value.Float()) {
			return nil, false
		}
		value := govalue.Natural(c.Type, &c.Value)
		if values = append(values, value); reflect.TypeOf(value) != govalue.NaturalType(field.Type) {
			return nil, false
		}
	}
	return values, true
}
