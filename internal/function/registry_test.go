package function

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func awkwardConstants() *rapid.Generator[*plan.Expr] {
	pieces := rapid.SampledFrom(strings.Fields(`a é % %Y %- %d %s %.* { } {} {: {0 :^ .3 ( ) [ ] ! - \ \1 * 0 9 $ day year UTC`))
	text := rapid.Map(rapid.SliceOfN(pieces, 0, 4), func(all []string) *plan.Expr { return textConstant(strings.Join(all, "")) })
	others := []*plan.Expr{plan.NullOf(types.Varchar), plan.NullOf(types.Integer), plan.Bool(true)}
	for t, values := range map[types.Type][]int64{
		types.Integer:       {math.MinInt32, -1, 0, 2, 70},
		types.BigInt:        {math.MinInt64, -3, math.MaxInt64},
		types.Date:          {-math.MaxInt32 + 1, 0, math.MaxInt32 - 1, math.MaxInt32},
		types.Timestamp:     {-math.MaxInt64 + 1, -1, math.MaxInt64 - 1, math.MaxInt64},
		types.TimestampTZ:   {-math.MaxInt64, math.MaxInt64 - 1},
		types.Time:          {0, types.MicrosPerDay},
		types.Decimal(4, 2): {-9999, 50},
	} {
		for _, v := range values {
			others = append(others, plan.Const(t, types.Value{Int: v}))
		}
	}
	for _, f := range []float64{math.NaN(), math.Inf(-1), 0, -1.5, 1e300} {
		others = append(others, plan.Const(types.Double, types.FloatValue(f)))
	}
	for _, d := range []types.Duration{{}, {Months: math.MaxInt32}, {Days: math.MinInt32}, {Micros: 1}} {
		packed, _ := d.Pack()
		others = append(others, plan.Const(types.Interval, types.Value{Wide: packed}))
	}
	slices.SortStableFunc(others, func(a, b *plan.Expr) int { return strings.Compare(a.Type.String(), b.Type.String()) })
	return rapid.OneOf(text, rapid.SampledFrom(others))
}

// compute runs calls and casts of constants. It reports false for any other expression, or if an argument fails.
func compute(e *plan.Expr) (_ *vector.Vector, ok bool, _ error) {
	out, args := new(vector.Vector), make([]*vector.Vector, len(e.Args))
	out.Fill(e.Type.Kind(), e.Value, 1)
	if e.Op == plan.Constant || !isCall(e) && e.Op != plan.Cast || IsTry(e) {
		return out, e.Op == plan.Constant, nil
	}
	for i, arg := range e.Args {
		var err error
		if args[i], ok, err = compute(arg); !ok || err != nil {
			return nil, false, nil //nolint:nilerr // the error is not this call's
		}
		if !TakesNulls(e) {
			out.AddNulls(args[i])
		}
	}
	err := NewKernel(e, memory.Heap{})(out, args)
	out.ZeroNulls()
	return out, true, err
}

// The planner moves a function that never fails to where rows reach it that otherwise would not.
func TestTraitsHoldForAwkwardValues(t *testing.T) {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(definitions())), func(name string) bool { return name != strings.ToLower(name) })
	// The binder binds some functions of nested values itself, so Call never sees them.
	for _, f := range nestedFunctions() {
		for _, d := range f.definitions {
			names = slices.DeleteFunc(names, func(name string) bool {
				return len(definitions()[name]) == 1 && slices.Contains(strings.Fields(d.names), name)
			})
		}
	}
	arguments := rapid.SliceOfN(awkwardConstants(), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		args := arguments.Draw(t, "arguments")
		last := ""
		defer func() { t.Log("the last function was", last) }()
		for _, name := range names {
			last = name
			e, err := Call(name, args...)
			if err != nil {
				continue
			}
			if _, ok, err := compute(e); ok && err != nil && !MayFail(e) {
				t.Fatalf("%s is said never to fail, but: %v", e, err)
			}
		}
	})
}
