package function

import (
	"math"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
)

const (
	// markStride is the number of elements from one of a listIndex's marks to the next.
	markStride = 16
	// leastIndexedBytes is the size of a list from which marks save time.
	leastIndexedBytes = 4 << 10
)

// A listIndex finds elements of varying size in a long list that many rows share, as after a join, without walking it
// from the start for each. Rows come in reused buffers, so it knows the list by a copy of what it has walked:
// comparing bytes is far quicker than telling elements apart.
type listIndex struct {
	mem       memory.Allocator
	t         types.Type
	lastBytes int // of the list before
	walked    memory.Array[byte]
	marks     memory.Array[int] // where every markStride-th element starts
}

// seek returns the list from some element on, which is at most the nth, and the number of elements before that.
func (x *listIndex) seek(list string, n int) (rest string, skipped int, err error) {
	if len(list) != x.lastBytes { // so this one may never come again
		x.lastBytes = len(list)
		x.marks.Clear()
		return list, 0, nil
	}
	marks, wanted := x.marks.Items, n/markStride
	at := min(wanted, len(marks)-1)
	// Where an element ends may depend on the byte after it.
	if at < 0 || list[:marks[at]+1] != memory.String(x.walked.Items[:marks[at]+1]) {
		if _, err = x.walked.Scratch(x.mem, len(list)); err == nil {
			marks, err = x.marks.Scratch(x.mem, len(list)/markStride+1)
		}
		if err != nil {
			return "", 0, err
		}
		marks, at, x.walked.Items[0] = append(marks[:0], 0), 0, list[0]
	}
	for ; at < wanted; at++ {
		next := len(list) - len(x.t.Skip(list[marks[at]:], markStride))
		if next == len(list) {
			break
		}
		copy(x.walked.Items[marks[at]:], list[marks[at]:next+1])
		marks = append(marks, next)
	}
	x.marks.Items = marks
	return list[marks[at]:], at * markStride, nil
}

// narrow returns a shorter list and a position in it that give the same element. A negative position counts from the end.
func (x *listIndex) narrow(list string, position int64) (string, int64, error) {
	if position < 0 {
		rest, skipped, err := x.seek(list, math.MaxInt)
		if position += int64(skipped+x.t.Length(rest)) + 1; err != nil {
			return "", 0, err
		}
	}
	if position <= markStride {
		return list, max(position, 0), nil
	}
	rest, skipped, err := x.seek(list, int(min(position-1, math.MaxInt32)))
	return rest, position - int64(skipped), err
}
