package exec

import (
	"math"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// trialRows is how many rows judge a topPerKey whose table is full.
const trialRows = 64 << 10

// A topPerKey drops rows that cannot be among the first of their partition. It stores no row: for each key it
// keeps the leading digits of the best so far, and a row with a worse digit than all of those ranks after them.
//
// Once its table is full it learns no more keys, and so keeps the hot ones, which came early. If that drops too
// little, it pauses, and then starts afresh.
type topPerKey struct {
	p        *Pipeline
	node     *plan.Window
	next     Consumer
	table    *groupTable
	keyAt    []int
	order    order
	top      int
	maxKeys  int
	maxBytes int64
	best     memory.Array[uint64] // top digits for each group, rising

	seen, dropped        int // since the table filled, or was last judged
	pauseRows, lastPause int
	numbered             int64

	keys    []*vector.Vector
	groups  []int32
	entries []entry
	kept    []int32
	picker  *picker
}

func (p *Pipeline) newTopPerKey(n *plan.Window, next Consumer) *topPerKey {
	columns, maxBytes := n.Input.Columns(), p.env.TaskBytes/4
	return &topPerKey{
		p: p, node: n, next: next, table: newGroupTable(p.mem, plan.Kinds(n.Partition), p.env.Seed),
		keyAt: plan.Positions(columns, n.Partition), order: newOrder(columns, n.Order), picker: newPicker(columns, columns),
		top: int(n.Top), maxKeys: int(min(maxCombinedGroups, maxBytes/8/n.Top)), maxBytes: maxBytes,
	}
}

func (t *topPerKey) push(b *vector.Batch) error {
	if t.pauseRows > 0 {
		t.pauseRows -= b.Rows
		return t.next(b)
	}
	t.keys = b.Pick(t.keys, t.keyAt)
	groups := vector.Sized(&t.groups, b.Rows)
	full := len(t.keys) > 0 && t.table.len() > 0 && (t.table.len() >= t.maxKeys || t.table.bytes() > t.maxBytes)
	if full {
		t.table.lookup(groups, t.keys)
	} else if err := t.learn(groups); err != nil {
		return err
	}
	kept := t.choose(b, groups)
	if full {
		if err := t.judge(b.Rows, b.Rows-len(kept)); err != nil {
			return err
		}
	}
	if len(kept) == 0 {
		return nil
	}
	return t.next(t.picker.pick(b, kept))
}

// learn sets each row's group. Keys past the most that there is room for stay absent.
func (t *topPerKey) learn(groups []int32) error {
	if err := t.table.assign(groups, t.keys); err != nil {
		return err
	}
	old := len(t.best.Items)
	if err := t.best.Resize(t.p.mem, min(t.table.len(), max(t.maxKeys, 1))*t.top); err != nil {
		return err
	}
	vector.Fill(t.best.Items[old:], math.MaxUint64)
	return nil
}

// choose returns the rows to keep. All of a batch improve on the best before any is judged, which matters if they come worst first.
func (t *topPerKey) choose(b *vector.Batch, groups []int32) []int32 {
	entries := vector.Sized(&t.entries, b.Rows)
	if len(t.order.keys) > 0 {
		leadingDigits(&t.entries, b.Columns[t.order.at[0]], t.order.keys[0])
	} else {
		// Any rows can be numbered first, so the earliest are. To the other functions all are peers.
		for i := range entries {
			entries[i].digit = uint64((t.numbered + int64(i)) * int64(vector.Bit(t.node.TopBy == plan.RowNumber)))
		}
		t.numbered += int64(b.Rows)
	}
	best, known := t.best.Items, uint32(len(t.best.Items)/t.top)
	kept, n := vector.Sized(&t.kept, b.Rows), 0
	for i, group := range groups {
		if uint32(group) < known {
			digits, digit := best[int(group)*t.top:][:t.top], entries[i].digit
			if worst := digits[t.top-1]; digit > worst {
				continue
			} else if digit < worst {
				insertDigit(digits, digit, t.node.TopBy == plan.DenseRank)
			}
		}
		kept[n] = int32(i)
		n++
	}
	candidates := kept[:n]
	n = 0
	for _, i := range candidates {
		kept[n] = i
		n += vector.Bit(uint32(groups[i]) >= known || entries[i].digit <= best[(int(groups[i])+1)*t.top-1])
	}
	return kept[:n]
}

// insertDigit adds a digit that is below the last of some that rise.
func insertDigit(digits []uint64, digit uint64, distinct bool) {
	if len(digits) > 8 || distinct {
		if at, found := slices.BinarySearch(digits, digit); !found || !distinct {
			copy(digits[at+1:], digits[at:])
			digits[at] = digit
		}
		return
	}
	for i, d := range digits {
		digits[i], digit = min(d, digit), max(d, digit)
	}
}

func (t *topPerKey) judge(rows, dropped int) error {
	if t.seen, t.dropped = t.seen+rows, t.dropped+dropped; t.seen < trialRows {
		return nil
	}
	worthwhile := 8*t.dropped > t.seen
	if t.seen, t.dropped = 0, 0; worthwhile {
		t.lastPause = 0
		return nil
	}
	// The first time there is no pause, since the keys may come in clusters.
	t.pauseRows, t.lastPause = t.lastPause, min(max(2*t.lastPause, firstPauseRows), maxPauseRows)
	t.best.Clear()
	return t.table.clear(t.table.len())
}
