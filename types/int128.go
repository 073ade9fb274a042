package types

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// An Int128 is a two's-complement integer, laid out like Arrow's decimal128.
// Unlike that type, its arithmetic reports overflow.
type Int128 struct {
	Lo uint64
	Hi int64
}

// Wide returns v as an Int128.
func Wide(v int64) Int128 { return Int128{Lo: uint64(v), Hi: v >> 63} }

var powersOfTen = func() (powers [MaxPrecision + 1]Int128) {
	powers[0] = Wide(1)
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].Mul(Wide(10))
	}
	return powers
}()

// Pow10 returns 10 to the power n, for n up to MaxPrecision.
func Pow10(n int) Int128 { return powersOfTen[n] }

// Int64 returns the low 64 bits of a, and whether they are all of it.
func (a Int128) Int64() (int64, bool) { return int64(a.Lo), a.Hi == int64(a.Lo)>>63 }

// Less reports whether a < b.
func (a Int128) Less(b Int128) bool { return a.Hi < b.Hi || a.Hi == b.Hi && a.Lo < b.Lo }

// Compare returns -1, 0 or 1.
func (a Int128) Compare(b Int128) int {
	if a.Hi != b.Hi {
		return cmp.Compare(a.Hi, b.Hi)
	}
	return cmp.Compare(a.Lo, b.Lo)
}

// Neg returns -a. The least value is its own negation.
func (a Int128) Neg() Int128 {
	lo, borrow := bits.Sub64(0, a.Lo, 0)
	return Int128{Lo: lo, Hi: -a.Hi - int64(borrow)}
}

// Add returns a+b and whether it fits.
func (a Int128) Add(b Int128) (Int128, bool) {
	lo, carry := bits.Add64(a.Lo, b.Lo, 0)
	hi := a.Hi + b.Hi + int64(carry)
	return Int128{lo, hi}, (a.Hi^hi)&(b.Hi^hi) >= 0
}

// Sub returns a-b and whether it fits.
func (a Int128) Sub(b Int128) (Int128, bool) {
	lo, borrow := bits.Sub64(a.Lo, b.Lo, 0)
	hi := a.Hi - b.Hi - int64(borrow)
	return Int128{lo, hi}, (a.Hi^b.Hi)&(a.Hi^hi) >= 0
}

// Mul64 returns the full product of two 64-bit integers.
func Mul64(a, b int64) Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return Int128{Lo: lo, Hi: int64(hi) - a>>63&b - b>>63&a}
}

// magnitude returns |a| as an unsigned number.
func (a Int128) magnitude() (hi, lo uint64) {
	if a.Hi < 0 {
		a = a.Neg()
	}
	return uint64(a.Hi), a.Lo
}

func signed(hi, lo uint64, negative bool) (Int128, bool) {
	v := Int128{Lo: lo, Hi: int64(hi)}
	if negative {
		return v.Neg(), v.Hi >= 0 || hi == 1<<63 && lo == 0
	}
	return v, v.Hi >= 0
}

// Mul returns a*b and whether it fits.
func (a Int128) Mul(b Int128) (Int128, bool) {
	aHi, aLo := a.magnitude()
	bHi, bLo := b.magnitude()
	if bHi != 0 {
		aHi, aLo, bHi, bLo = bHi, bLo, aHi, aLo
	}
	hi, lo := bits.Mul64(aLo, bLo)
	over, cross := bits.Mul64(aHi, bLo)
	hi, carry := bits.Add64(hi, cross, 0)
	product, fits := signed(hi, lo, a.Hi^b.Hi < 0)
	return product, fits && bHi|over|carry == 0
}

// QuoRem returns a/b, truncated, with the remainder and whether the quotient fits. b is not zero.
func (a Int128) QuoRem(b Int128) (quo, rem Int128, fits bool) {
	bHi, bLo := b.magnitude()
	if bHi != 0 {
		q, r := new(big.Int).QuoRem(a.Big(), b.Big(), new(big.Int))
		rem, _ = FromBig(r)
		quo, fits = FromBig(q)
		return quo, rem, fits
	}
	aHi, aLo := a.magnitude()
	lo, r := bits.Div64(aHi%bLo, aLo, bLo)
	rem, _ = signed(0, r, a.Hi < 0)
	quo, fits = signed(aHi/bLo, lo, a.Hi^b.Hi < 0)
	return quo, rem, fits
}

// Rescale multiplies a by 10^shift, rounding halves away from zero, and reports whether it fits.
func (a Int128) Rescale(shift int) (Int128, bool) {
	if shift >= 0 {
		return a.Mul(Pow10(shift))
	}
	tenths, _, _ := a.QuoRem(Pow10(-shift - 1))
	quo, digit, _ := tenths.QuoRem(Wide(10))
	return quo.Add(Wide(int64(digit.Lo) / 5))
}

// Big returns a as a big.Int.
func (a Int128) Big() *big.Int {
	v := big.NewInt(a.Hi)
	return v.Add(v.Lsh(v, 64), new(big.Int).SetUint64(a.Lo))
}

// FromBig converts v and reports whether it fits.
func FromBig(v *big.Int) (Int128, bool) {
	abs := new(big.Int).Abs(v)
	lo := new(big.Int).And(abs, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	wide, fits := signed(abs.Rsh(abs, 64).Uint64(), lo, v.Sign() < 0)
	return wide, fits && v.BitLen() <= 128
}

// Float64 returns a as a float64.
func (a Int128) Float64() float64 {
	if v, fits := a.Int64(); fits {
		return float64(v)
	}
	return float64(a.Hi)*(1<<64) + float64(a.Lo)
}

// FromFloat64 converts a whole number and reports whether it fits.
func FromFloat64(f float64) (Int128, bool) {
	abs := math.Abs(f)
	if abs < 1<<63 {
		return Wide(int64(f)), true
	}
	if !(abs <= 1<<127) {
		return Int128{}, false
	}
	return signed(uint64(abs/(1<<64)), uint64(math.Mod(abs, 1<<64)), f < 0)
}

// Append appends a in decimal.
func (a Int128) Append(dst []byte) []byte {
	if v, fits := a.Int64(); fits {
		return strconv.AppendInt(dst, v, 10)
	}
	return a.Big().Append(dst, 10)
}
