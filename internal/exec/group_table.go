package exec

import (
	"math/bits"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/rows"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// absent is the group of a key that a lookup did not find.
const absent = -1

// A groupTable numbers distinct keys from 0, in order of arrival.
//
// A slot holds the low 32 bits of a hash above the group's number plus one. Rows are first
// matched on those bits alone, in one loop for every key type. The keys are then compared column by
// column, and the rare row that differs takes a slow path.
type groupTable struct {
	mem    memory.Allocator
	seed   uint64
	keys   *rows.Store
	slots  memory.Array[uint64]
	shift  uint // takes a slot's position from the top of its 32 bits
	coded  codedKeys
	warmed uint64 // keeps the compiler from dropping warm's loads

	hashes       []uint64
	fresh, found []int32
	candidates   []int32
	differs      []bool
}

func newGroupTable(mem memory.Allocator, kinds []types.Kind, seed uint64) *groupTable {
	return &groupTable{mem: mem, seed: seed, keys: rows.NewStore(mem, kinds)}
}

func (t *groupTable) len() int { return t.keys.Rows }

func (t *groupTable) bytes() int64 { return t.keys.Bytes() + 8*int64(len(t.slots.Items)) }

// clear empties the table and sizes it for about so many groups.
func (t *groupTable) clear(groups int) error {
	t.keys.Clear()
	t.coded.forget()
	t.slots.Clear()
	return t.reserve(groups)
}

// reserve keeps the slots at most half full, or a quarter while they fit in cache, since each collision is a mispredicted branch.
func (t *groupTable) reserve(groups int) error {
	groups = max(groups, min(2*groups, 32<<10))
	if 2*groups <= len(t.slots.Items) {
		return nil
	}
	size := 1 << bits.Len(uint(2*groups-1))
	t.shift = uint(64 - bits.Len(uint(size-1)))
	if t.len() == 0 {
		t.slots.Clear()
		return t.slots.Extend(t.mem, size)
	}
	var grown memory.Array[uint64]
	if err := grown.Extend(t.mem, size); err != nil {
		return err
	}
	for _, entry := range t.slots.Items {
		if entry != 0 {
			at := entry >> t.shift
			for grown.Items[at] != 0 {
				at = (at + 1) & uint64(size-1)
			}
			grown.Items[at] = entry
		}
	}
	t.slots.Free(t.mem)
	t.slots = grown
	return nil
}

// assign sets each row's group, adding the keys that are new.
func (t *groupTable) assign(groups []int32, keys []*vector.Vector) error {
	if len(keys) == 0 {
		clear(groups)
		return t.keys.Resize(1)
	}
	if t.coded.combine(keys, len(groups)) {
		return t.coded.assign(t, groups, keys)
	}
	return t.assignByHash(groups, keys)
}

func (t *groupTable) assignByHash(groups []int32, keys []*vector.Vector) error {
	if err := t.reserve(t.len() + len(groups)); err != nil {
		return err
	}
	hashes := vector.Hash(&t.hashes, keys, len(groups), t.seed)
	t.warm(hashes)
	fresh := vector.Sized(&t.fresh, len(groups))
	fresh = fresh[:insertHashes(t.slots.Items, t.shift, hashes, groups, fresh, t.len())]
	if err := t.keys.Append(keys, fresh); err != nil || len(fresh) == len(groups) {
		return err
	}
	for _, row := range t.mismatches(keys, vector.AllRows(len(groups)), groups) {
		group, slot := t.search(keys, row, hashes[row])
		if group == absent {
			group = int32(t.len())
			t.slots.Items[slot] = hashes[row]<<32 | uint64(group+1)
			if err := t.keys.Append(keys, []int32{row}); err != nil {
				return err
			}
		}
		groups[row] = group
	}
	return nil
}

// warm loads each hash's slot in a table that has outgrown the nearest caches. These misses overlap,
// which those of the probing loop cannot, since it branches on each.
func (t *groupTable) warm(hashes []uint64) {
	slots := t.slots.Items
	if len(slots) <= 16<<10 {
		return
	}
	var sum uint64
	for _, hash := range hashes {
		sum += slots[hash<<32>>(t.shift&63)]
	}
	t.warmed = sum
}

// insertHashes lists in fresh the rows that start a group, and returns how many do.
func insertHashes(slots []uint64, shift uint, hashes []uint64, groups, fresh []int32, count int) (added int) {
	groups, mask := groups[:len(hashes)], uint64(len(slots)-1)
	for i, hash := range hashes {
		tag := hash << 32
		for at := tag >> (shift & 63); ; at = (at + 1) & mask {
			entry := slots[at]
			if entry == 0 {
				fresh[added] = int32(i)
				added++
				entry = tag | uint64(count+added)
				slots[at] = entry
			} else if (entry^tag)>>32 != 0 {
				continue
			}
			groups[i] = int32(entry) - 1
			break
		}
	}
	return added
}

// lookup sets each row's group, or absent.
func (t *groupTable) lookup(groups []int32, keys []*vector.Vector) {
	hashes, slots := vector.Hash(&t.hashes, keys, len(groups), t.seed), t.slots.Items
	found, candidates, n := vector.Sized(&t.found, len(groups)), vector.Sized(&t.candidates, len(groups)), 0
	for i, hash := range hashes {
		at := hash << 32 >> (t.shift & 63)
		for slots[at] != 0 && uint32(slots[at]>>32) != uint32(hash) {
			at = (at + 1) & uint64(len(slots)-1)
		}
		groups[i] = int32(slots[at]) - 1
		found[n], candidates[n] = int32(i), groups[i]
		n += vector.Bit(groups[i] != absent)
	}
	for _, i := range t.mismatches(keys, found[:n], candidates[:n]) {
		groups[found[i]], _ = t.search(keys, found[i], hashes[found[i]])
	}
}

// mismatches returns the positions at which a row's key is not that of its group.
func (t *groupTable) mismatches(keys []*vector.Vector, rows, groups []int32) []int32 {
	if !markUnequalKeys(&t.differs, keys, rows, t.keys.Columns, groups) {
		return nil
	}
	return vector.Where(new([]int32), t.differs, true)
}

// markUnequalKeys flags, in *differs, the pairs of rows whose keys differ, and reports whether any do.
func markUnequalKeys(differs *[]bool, a []*vector.Vector, aRows []int32, b []*vector.Vector, bRows []int32) (found bool) {
	clear(vector.Sized(differs, len(aRows)))
	for i, key := range a {
		found = vector.MarkUnequal(*differs, key, aRows, b[i], bRows) || found
	}
	return found
}

// search returns a row's group, or absent and the slot where it belongs.
func (t *groupTable) search(keys []*vector.Vector, row int32, hash uint64) (group int32, slot uint64) {
	slots := t.slots.Items
	for slot = hash << 32 >> t.shift; slots[slot] != 0; slot = (slot + 1) & uint64(len(slots)-1) {
		group = int32(slots[slot]) - 1
		if uint32(slots[slot]>>32) == uint32(hash) && !markUnequalKeys(&t.differs, keys, []int32{row}, t.keys.Columns, []int32{group}) {
			return group, slot
		}
	}
	return absent, slot
}

func (t *groupTable) free() {
	t.keys.Free()
	t.slots.Free(t.mem)
	t.coded.forget()
}
