package function

import (
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func stringFunctions() map[string][]overload {
	text, number := types.Varchar, types.BigInt
	mapText := func(f func(string) string) []overload {
		return []overload{rowwise(func(args []types.Value) (types.Value, error) {
			return types.Value{Str: f(args[0].Str)}, nil
		}, text, text)}
	}
	substrings := []overload{
		{takes(text, text, number), stateless(substringKernel)},
		{takes(text, text, number, number), stateless(substringKernel)},
	}
	return map[string][]overload{
		"||":        {{concatSignature, concatKernel}},
		"lower":     mapText(strings.ToLower),
		"upper":     mapText(upper),
		"length":    {{takes(number, text), stateless(lengthKernel)}},
		"substring": substrings,
		"substr":    substrings,
	}
}

// upper gives ß the capital that DuckDB does. Unicode's simple mapping has none.
func upper(s string) string { return strings.ReplaceAll(strings.ToUpper(s), "ß", "ẞ") }

func concatSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	t := types.Varchar
	if common, err := CommonType(args...); err == nil && common == types.Blob && !slices.ContainsFunc(args, isTextLiteral) {
		t = common
	}
	return []types.Type{t, t}, t, len(args) == 2
}

func concatKernel(_ *plan.Expr, mem memory.Allocator) Kernel {
	var scratch memory.Array[byte]
	return func(out *vector.Vector, args []*vector.Vector) error {
		text, err := scratch.Scratch(mem, args[0].TextBytes()+args[1].TextBytes())
		if err != nil {
			return err
		}
		left, right, results := args[0].Strings(), args[1].Strings(), out.Strings()
		all, start := memory.String(text), 0
		for i := range results {
			end := start + copy(text[start:], left[i])
			end += copy(text[end:], right[i])
			results[i], start = all[start:end], end
		}
		return nil
	}
}

func lengthKernel(out *vector.Vector, args []*vector.Vector) error {
	for i, s := range args[0].Strings() {
		out.Ints[i] = int64(utf8.RuneCountInString(s))
	}
	return nil
}

func substringKernel(out *vector.Vector, args []*vector.Vector) error {
	clamp := func(v int64) int64 { return min(max(v, -math.MaxUint32), math.MaxUint32) }
	results := out.Strings()
	for i, s := range args[0].Strings() {
		length := int64(math.MaxUint32)
		if len(args) == 3 {
			length = clamp(args[2].Ints[i])
		}
		results[i] = substring(s, clamp(args[1].Ints[i]), length)
	}
	return nil
}

// substring counts characters from 1. A negative start counts from the end, and a negative length backwards.
func substring(s string, start, length int64) string {
	if start--; start < -1 {
		start += int64(utf8.RuneCountInString(s)) + 1
	}
	from, to := max(min(start, start+length), 0), max(start, start+length, 0)
	s = s[runeOffset(s, from):]
	return s[:runeOffset(s, to-from)]
}

func runeOffset(s string, runes int64) int {
	if runes >= int64(len(s)) {
		return len(s)
	}
	for offset := range s {
		if runes == 0 {
			return offset
		}
		runes--
	}
	return len(s)
}
