package function

import (
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// sieved is the kernel of a function of text that gives 0 unless the text contains some part.
// Most rows never reach f.
func sieved(part string, f func(s string) int64) Kernel {
	if part == "" || !canSift {
		return map1(f)
	}
	var buf []int32
	return func(out *vector.Vector, args []*vector.Vector) error {
		texts, results := args[0].Strings(), out.Ints
		clear(results)
		for _, row := range sift(vector.Sized(&buf, len(texts)), texts, part) {
			results[row] = f(texts[row])
		}
		return nil
	}
}

// searching makes the kernel of a function that looks for its second argument in its first.
func searching(f func(s, part string) int64) kernelMaker {
	return func(call *plan.Expr, _ memory.Allocator) Kernel {
		if part, ok := constantOf(call.Args[1]); ok {
			return sieved(part.Str, func(s string) int64 { return f(s, part.Str) })
		}
		return map2(f)
	}
}

func contains(s, part string) int64 { return truth(strings.Contains(s, part)) }

func position(s, part string) int64 {
	if before, _, ok := strings.Cut(s, part); ok {
		return characterCount(before) + 1
	}
	return 0
}
