package function

import (
	"math"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// interpolateName is in capitals so that SQL cannot name it.
const interpolateName = "Interpolate"

// Interpolate returns the continuous quantile of count values, given the two on either side of it, which cast to t.
func Interpolate(t types.Type, below, above, count *plan.Expr, fraction float64) *plan.Expr {
	args, _ := castAll([]*plan.Expr{below, above}, t)
	return &plan.Expr{Op: plan.Call, Name: interpolateName, Type: t, Args: append(args, count, plan.Const(types.Double, types.FloatValue(fraction)))}
}

var interpolation = overload{
	signature: func([]*plan.Expr) ([]types.Type, types.Type, bool) { return nil, types.Null, true },
	kernel: func(call *plan.Expr, _ memory.Allocator) Kernel {
		return rowFunc(func(args []types.Value) (types.Value, error) {
			_, share := math.Modf(float64(args[2].Int-1) * args[3].Float())
			return between(call.Type, args[0], args[1], share), nil
		}).kernel()
	},
}

// between rounds as DuckDB does: a 64-bit decimal toward zero, a wider one down, and a time to the nearest tick.
func between(t types.Type, low, high types.Value, share float64) types.Value {
	weighted := func(low, high float64) float64 { return float64(low*(1-share)) + float64(high*share) }
	switch {
	case low == high:
		return low
	case t.IsFloat():
		return types.FloatValue(roundTo(t, weighted(low.Float(), high.Float())))
	case (t.IsTimestamp() || t == types.Time) && max(-low.Int, high.Int, low.Int, -high.Int) < 1<<53:
		return types.Value{Int: int64(math.Round(weighted(float64(low.Int), float64(high.Int))))}
	}
	gap := high.Exact().Float64() - low.Exact().Float64()
	if exact, fits := high.Exact().Sub(low.Exact()); fits {
		gap = exact.Float64()
	}
	whole, part := math.Modf(gap * share)
	// In halves, since the whole gap may not fit.
	half, _ := types.FromFloat64(math.Floor(whole / 2))
	v, _ := low.Exact().Add(half)
	v, _ = v.Add(half)
	v, _ = v.Add(types.Wide(int64(math.Mod(whole, 2))))
	if t.ID == types.DecimalID && t.Kind() == types.IntKind && v.Hi < 0 && part > 0 || t.ID != types.DecimalID && part >= 0.5 {
		v, _ = v.Add(types.Wide(1))
	}
	return types.ExactValue(t, v)
}
