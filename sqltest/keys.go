package sqltest

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"github.com/shufsql/shufsql/types"
)

// A random draws from PCG by arithmetic of its own, so that no release of Go changes a dataset.
type random struct{ *rand.PCG }

func (r random) below(n int64) int64 {
	high, _ := bits.Mul64(r.Uint64(), uint64(n))
	return int64(high)
}

func (r random) fraction() float64 { return float64(r.Uint64()>>11) / (1 << 53) }

// pick favours the earlier choices.
func (r random) pick(choices ...string) types.Value {
	n := int64(len(choices))
	return types.Value{Str: choices[min(r.below(n), r.below(n))]}
}

// keys returns the function that gives each event, in order, its user_id.
func (d *Dataset) keys(r random) func(row int64) types.Value {
	uniformOr := func(special types.Value, share float64) func(int64) types.Value {
		return func(int64) types.Value {
			if r.fraction() < share {
				return special
			}
			return types.Value{Int: r.below(d.Users)}
		}
	}
	switch d.Skew {
	case Zipf:
		bounds := zipfBounds(d.Users, d.Exponent)
		return func(int64) types.Value {
			user, _ := slices.BinarySearch(bounds, r.fraction()*bounds[len(bounds)-1])
			return types.Value{Int: int64(user)}
		}
	case Clustered:
		cold := d.Rows - int64(d.Share*float64(d.Rows))
		return func(row int64) types.Value {
			if row >= cold {
				return types.Value{}
			}
			return types.Value{Int: row * d.Users / cold}
		}
	case Nulls:
		return uniformOr(types.Value{Null: true}, d.Share)
	case Hot, Both:
		return uniformOr(types.Value{}, d.Share)
	}
	return uniformOr(types.Value{}, 0)
}

// zipfBounds returns the running total of the users' weights.
func zipfBounds(users int64, exponent float64) []float64 {
	bounds, total := make([]float64, users), 0.0
	for user := range bounds {
		total += 1 / power(float64(user+1), exponent)
		bounds[user] = total
	}
	return bounds
}

// power returns x^y, with y rounded to 16 binary places. It takes only products and square roots,
// which IEEE 754 rounds alike everywhere; math.Pow differs with assembly and fused multiply-add.
func power(x, y float64) float64 {
	const places = 16
	fixed, result := int(math.Round(y*(1<<places))), 1.0
	for range fixed >> places {
		result *= x
	}
	for bit := places - 1; bit >= 0; bit-- {
		if x = math.Sqrt(x); fixed>>bit&1 == 1 {
			result *= x
		}
	}
	return result
}
