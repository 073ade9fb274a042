package function

import (
	"math"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A plainCast converts a row that is spelled in the usual way, and reports whether it is.
type plainCast func(out *vector.Vector, row int, text string) bool

// plainCastTo returns a quick conversion from VARCHAR or JSON, or nil.
func plainCastTo(to types.Type) plainCast {
	switch {
	case to == types.JSON:
		return func(out *vector.Vector, row int, text string) bool {
			out.Strings()[row] = text
			return types.IsJSON(text)
		}
	case to.IsInteger() && to.Kind() == types.IntKind:
		span := spanOf(to)
		return func(out *vector.Vector, row int, text string) bool {
			v, places, ok := plainNumber(text)
			out.Ints[row] = v
			return ok && places < 0 && span.excludes(v) == 0
		}
	case to.IsInstant() && to.Zone() == nil:
		return func(out *vector.Vector, row int, text string) (ok bool) {
			out.Ints[row], ok = to.PlainInstant(text)
			return ok
		}
	case to.ID == types.DecimalID && to.Kind() == types.IntKind:
		span := spanOf(to)
		return func(out *vector.Vector, row int, text string) bool {
			digits, places, ok := plainNumber(text)
			missing := int(to.Scale) - max(places, 0)
			v, fits := types.Mul64(digits, int64(types.Pow10(max(missing, 0)).Lo)).Int64()
			out.Ints[row] = v
			return ok && digits != 0 && missing >= 0 && fits && span.excludes(v) == 0
		}
	case to == types.Double:
		return func(out *vector.Vector, row int, text string) bool {
			// Both numbers are exact, so the quotient is rounded once. Zero may have a sign.
			digits, places, ok := plainNumber(text)
			out.Floats()[row] = float64(digits) / math.Pow10(max(places, 0))
			return ok && digits != 0 && max(digits, -digits) < 1<<53 || text == "0"
		}
	}
	return nil
}

// plainNumber reads up to 18 digits, with a minus sign or none. places is how many follow a point, or -1 with no point.
func plainNumber(text string) (digits int64, places int, ok bool) {
	sign := int64(1)
	if text != "" && text[0] == '-' {
		sign, text = -1, text[1:]
	}
	places = -1
	for i := range len(text) {
		if c := text[i]; c-'0' <= 9 {
			digits = 10*digits + int64(c-'0')
		} else if c == '.' && places < 0 {
			places = len(text) - i - 1
		} else {
			return 0, 0, false
		}
	}
	return sign * digits, places, text != "" && len(text) <= types.MaxIntPrecision
}

// orElse returns a kernel that leaves the other rows to a general conversion.
func (plain plainCast) orElse(general rowFunc) Kernel {
	value := make([]types.Value, 1)
	return func(out *vector.Vector, args []*vector.Vector) error {
		for row, text := range args[0].Strings() {
			if out.IsNull(row) || plain(out, row, text) {
				continue
			}
			value[0].Str = text
			result, err := general(value)
			if err != nil {
				return err
			}
			out.SetValue(row, result)
		}
		return nil
	}
}
