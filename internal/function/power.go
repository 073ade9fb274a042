package function

import (
	"math"
	"math/big"
	"sync"
)

// Go's Pow, Exp and Log are often a digit off, and on amd64 wrong near the ends of their range. These nearly always
// round correctly, and so print as C's do. Each reduces its argument by a table, and works in pairs of floats.

// A pair is a number with twice the precision of a float: the sum of its parts.
type pair struct{ high, low float64 }

// exactSum returns a+b without rounding.
func exactSum(a, b float64) pair {
	sum := a + b
	fromB := sum - a
	return pair{sum, (a - (sum - fromB)) + (b - fromB)}
}

func (p pair) times(q pair) pair {
	product := float64(p.high * q.high)
	return pair{product, math.FMA(p.high, q.high, -product) + p.high*q.low + p.low*q.high}
}

const (
	// ln2High has so few bits that multiples of it are exact.
	ln2High = 0x1.62e42fefp-1
	ln2Low  = math.Ln2 - ln2High

	logSteps = 256
	expSteps = 128
)

type powerTables struct {
	// logs has, for each j, a short number near logSteps/j, and the negation of its logarithm.
	logs [2 * logSteps]struct {
		inverse float64
		log     pair
	}
	roots [expSteps]pair // 2 to the power j/expSteps
}

var tables = sync.OnceValue(func() *powerTables {
	precise := func(f float64) *big.Float { return big.NewFloat(f).SetPrec(128) }
	pairOf := func(f *big.Float) (p pair) {
		p.high, _ = f.Float64()
		p.low, _ = precise(0).Sub(f, precise(p.high)).Float64()
		return p
	}
	t, step, root := new(powerTables), precise(2), precise(1)
	for n := 1; n < expSteps; n *= 2 {
		step.Sqrt(step)
	}
	for j := range t.roots {
		t.roots[j] = pairOf(root)
		root.Mul(root, step)
	}
	for j := logSteps * 7 / 10; j < logSteps*3/2; j++ {
		grain := float64(logSteps)
		if j <= logSteps {
			grain /= 2
		}
		inverse := math.Round(grain*logSteps/float64(j)) / grain
		// The logarithm of 1/x is 2 atanh((1-x) / (1+x)).
		ratio := precise(0).Quo(precise(1-inverse), precise(1+inverse))
		square, sum, term := precise(0).Mul(ratio, ratio), precise(0), precise(0)
		for n := 1.0; n < 32; n += 2 {
			sum.Add(sum, term.Quo(ratio, big.NewFloat(n/2)))
			ratio.Mul(ratio, square)
		}
		t.logs[j].inverse, t.logs[j].log = inverse, pairOf(sum)
	}
	return t
})

func isPositiveFinite(x float64) bool { return x > 0 && x <= math.MaxFloat64 }

// logPair returns the logarithm of a positive, finite number.
func (t *powerTables) logPair(x float64) pair {
	const leastNormal, rootHalf = 0x1p-1022, 0x3FE6A09E667F3BCD
	twos := int64(0)
	if x < leastNormal {
		x, twos = x*0x1p54, -54
	}
	bits := int64(math.Float64bits(x))
	shift := (bits - rootHalf) >> 52
	z, k := math.Float64frombits(uint64(bits-shift<<52)), float64(twos+shift) // x is z * 2^k, with z near 1
	entry := &t.logs[int(z*logSteps+0.5)%len(t.logs)]
	r := math.FMA(z, entry.inverse, -1) // exact, and under 1/128
	r2 := float64(r * r)
	series := r * r2 * (1./3 - r*(1./4) + r2*(1./5-r*(1./6)) + r2*r2*(1./7-r*(1./8)+r2*(1./9-r*(1./10))))
	a := exactSum(k*ln2High, entry.log.high)
	b := exactSum(a.high, r)
	c := exactSum(b.high, -0.5*r2)
	low := k*ln2Low + entry.log.low + a.low + b.low + c.low - 0.5*math.FMA(r, r, -r2) + series
	sum := c.high + low
	return pair{sum, c.high - sum + low}
}

func (t *powerTables) expPair(x pair) float64 {
	if !(math.Abs(x.high) < 750) {
		return math.Exp(x.high)
	}
	n := math.RoundToEven(x.high * (expSteps / math.Ln2))
	r := x.high - n*(ln2High/expSteps) - n*(ln2Low/expSteps) + x.low
	root, twos, r2 := t.roots[int(n)&(expSteps-1)], int(n)>>7, r*r
	fraction := root.high + math.FMA(root.high, r+r2*(1./2+r*(1./6)+r2*(1./24+r*(1./120)+r2*(1./720))), root.low)
	if twos < -1000 || twos > 1000 {
		return math.Ldexp(fraction, twos)
	}
	return fraction * math.Float64frombits(uint64(1023+twos)<<52)
}

func exponential(x float64) float64 { return tables().expPair(pair{high: x}) }

func logarithm(x float64) float64 {
	if !isPositiveFinite(x) {
		return math.Log(x)
	}
	return tables().logPair(x).high
}

func log2(x float64) float64 {
	if !isPositiveFinite(x) {
		return math.Log(x)
	}
	const high = 0x1.71547652b82fep0
	log := tables().logPair(x).times(pair{high, math.Log2E - high})
	return log.high + log.low
}

// log10 is exact for powers of ten, as floor(log10(x)) needs and math.Log10 is not.
// It has log10(2) in two parts, the first of which any exponent multiplies without rounding.
func log10(x float64) float64 {
	const high = 0x1.34413509f6p-2
	const low = math.Ln2/math.Ln10 - high
	fraction, exponent := math.Frexp(x)
	if exponent > 0 {
		fraction, exponent = 2*fraction, exponent-1
	}
	return float64(exponent)*high + (float64(float64(exponent)*low) + float64(logarithm(fraction)*math.Log10E))
}

func power(x, y float64) float64 {
	switch {
	case y == 2:
		return x * x
	case !isPositiveFinite(math.Abs(x)) || !(math.Abs(y) < 0x1p63) || x < 0 && y != math.Trunc(y):
		return math.Pow(x, y)
	}
	t := tables()
	result := t.expPair(t.logPair(math.Abs(x)).times(pair{high: y}))
	if x < 0 && int64(y)&1 != 0 {
		return -result
	}
	return result
}
