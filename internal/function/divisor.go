package function

import "math/bits"

// A divisor divides by multiplying, which is several times quicker when one number divides many.
type divisor struct {
	value, magic uint64
	shift        uint
}

// newDivisor prepares to divide by d, which is at least 2.
func newDivisor(d int64) divisor {
	shift := uint(bits.Len64(uint64(d-1))) - 1
	magic, _ := bits.Div64(1<<shift, 0, uint64(d))
	return divisor{uint64(d), magic + 1, shift}
}

// quoRem divides a number up to 2^63.
func (d divisor) quoRem(n uint64) (quo, rem uint64) {
	high, _ := bits.Mul64(n, d.magic)
	quo = high >> (d.shift & 63)
	return quo, n - quo*d.value
}

// magnitude returns |v|, and -1 if v is negative or else 0.
func magnitude(v int64) (abs uint64, sign int64) {
	sign = v >> 63
	return uint64(v ^ sign - sign), sign
}

// withSign is the inverse of magnitude.
func withSign(abs uint64, sign int64) int64 { return int64(abs) ^ sign - sign }
