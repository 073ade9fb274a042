package function

import (
	"math"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// byDay is the kernel of a function of a date or timestamp that depends only on the day. It remembers f's results,
// since tables have few days. other takes the batches that are too small for that, or hold a value that is far out.
func byDay(t types.Type, f func(days int64) int64, other Kernel) Kernel {
	const (
		slots     = 4096    // 11 years
		leastRows = 256     // to be worth the table
		mostDays  = 1 << 22 // within which no function of a day overflows
	)
	type memo struct{ day, result int64 }
	var memos *[slots]memo
	isDate := t == types.Date
	return func(out *vector.Vector, args []*vector.Vector) error {
		if memos == nil {
			if out.Len() < leastRows {
				return other(out, args)
			}
			memos = new([slots]memo)
			vector.Fill(memos[:], memo{day: math.MinInt64})
		}
		results := out.Ints
		for i, v := range args[0].Ints[:len(results)] {
			day, _ := split(isDate, v)
			m := &memos[day&(slots-1)]
			if m.day != day {
				if max(day, -day) > mostDays {
					return other(out, args)
				}
				*m = memo{day, f(day)}
			}
			results[i] = m.result
		}
		return nil
	}
}
