package exec

import (
	"math"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// trialRows is how many rows judge a topPerKey.
const trialRows = 64 << 10

// A topPerKey drops rows that cannot be among the first of their partition. It stores no row: for each key it
// keeps the leading digits of the best so far, and a row with a worse digit than all of those ranks after them.
//
// Once its table is full it learns no more keys, and so keeps the hot ones, which came early. If it drops too
// little, it pauses, and empties a full table. A batch in which many rows tie on that digit is sorted as well.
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

	seen, passed         int // since it was last judged
	pauseRows, lastPause int
	numbered             int64 // rows so far, if there is no order

	sorter   *rowSorter
	unsorted int // batches to go, after a sort that dropped little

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
		sorter: newRowSorter(p.mem, newOrder(columns, n.Keys()), len(columns)),
		top:    int(n.Top), maxKeys: int(min(maxCombinedGroups, maxBytes/8/n.Top)), maxBytes: maxBytes,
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
	kept, ties := t.choose(b, groups)
	var err error
	switch t.seen, t.unsorted = t.seen+b.Rows, t.unsorted-1; {
	case len(kept) == 0:
	case t.unsorted < 0 && 8*ties > b.Rows && len(t.order.keys) > 0:
		err = t.pushFirst(t.picker.pick(b, kept))
	default:
		err = t.pass(t.picker.pick(b, kept))
	}
	if err != nil || t.seen < trialRows {
		return err
	}
	return t.judge(full)
}

func (t *topPerKey) pass(b *vector.Batch) error {
	t.passed += b.Rows
	return t.next(b)
}

// pushFirst passes on the rows that are the first of their partition within one batch, by all of the keys.
func (t *topPerKey) pushFirst(b *vector.Batch) error {
	const pausedBatches = 32
	s := t.sorter
	clear(vector.Sized(&s.breaks, b.Rows))
	s.breaks[0], s.groupKeys = newGroup, len(t.keyAt)
	entries, err := s.sort(b)
	if err != nil {
		return err
	}
	var n, start, rank int
	for i, e := range entries {
		switch kind := s.breaks[i]; {
		case kind == newGroup:
			start, rank = i, 1
		case t.node.TopBy == plan.DenseRank:
			rank += vector.Bit(kind == newPeers)
		case t.node.TopBy == plan.RowNumber || kind == newPeers:
			rank = i - start + 1
		}
		entries[n] = e
		n += vector.Bit(rank <= t.top)
	}
	t.unsorted = pausedBatches * vector.Bit(4*n > 3*b.Rows)
	return s.emit(b, entries[:n], t.pass)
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

// choose returns the rows to keep, and how many of them tie with the worst of the best.
// All of a batch improve on the best before any is judged, which matters if they come worst first.
func (t *topPerKey) choose(b *vector.Batch, groups []int32) (_ []int32, ties int) {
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
			} else {
				ties++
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
	return kept[:n], ties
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

func (t *topPerKey) judge(full bool) error {
	worthwhile := 8*t.passed < 7*t.seen
	if t.seen, t.passed = 0, 0; worthwhile {
		t.lastPause = 0
		return nil
	}
	// The first time there is no pause, since the keys may come in clusters, or be many and yet to repeat.
	t.pauseRows, t.lastPause = t.lastPause, min(max(2*t.lastPause, trialRows), maxPauseRows)
	if !full {
		return nil
	}
	t.best.Clear()
	return t.table.clear(t.table.len())
}
