package exec

import (
	"math"
	"slices"
	"testing"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func intKeys(values ...int64) []*vector.Vector {
	v := new(vector.Vector)
	v.SetInts(types.IntKind, values)
	return []*vector.Vector{v}
}

// collidingKeys returns two keys whose hashes share the 32 bits that a slot holds.
func collidingKeys(seed uint64) (a, b int64) {
	seen := map[uint32]int64{}
	var hashes []uint64
	for key := int64(0); ; key++ {
		tag := uint32(vector.Hash(&hashes, intKeys(key), 1, seed)[0])
		if earlier, found := seen[tag]; found {
			return earlier, key
		}
		seen[tag] = key
	}
}

func TestGroupTableTellsCollidingKeysApart(t *testing.T) {
	const seed = 1
	a, b := collidingKeys(seed)
	for name, batches := range map[string][][]int64{
		"in one batch":   {{a, b, b, a}},
		"in two batches": {{a, a}, {b, a, b}},
		"among new keys": {{a}, {-1, b, -2, b, a}},
		"never added":    {{a, -1}},
	} {
		t.Run(name, func(t *testing.T) {
			table := newGroupTable(memory.Heap{}, []types.Kind{types.IntKind}, seed)
			added := slices.Concat(batches...)
			for _, batch := range batches {
				groups := make([]int32, len(batch))
				if err := table.assignByHash(groups, intKeys(batch...)); err != nil {
					t.Fatal(err)
				}
				for i, group := range groups {
					if key := table.keys.Columns[0].Ints[group]; key != batch[i] {
						t.Errorf("key %d went to the group of %d", batch[i], key)
					}
				}
			}
			slices.Sort(added)
			if want := len(slices.Compact(slices.Clone(added))); table.len() != want {
				t.Errorf("%d groups, want %d", table.len(), want)
			}
			probes, groups := []int64{b, a}, make([]int32, 2)
			table.lookup(groups, intKeys(probes...))
			for i, key := range probes {
				if want := slices.Index(table.keys.Columns[0].Ints, key); int(groups[i]) != want {
					t.Errorf("key %d was found in group %d, want %d", key, groups[i], want)
				}
			}
		})
	}
}

func TestGroupTableFollowsIntegersAsTheirRangeWidens(t *testing.T) {
	const null = 77
	for _, batches := range [][][]int64{
		{{null}, {math.MaxInt64, null}, {math.MinInt64, math.MaxInt64}},
		{{5, 6, 5}, {0, null, 4}, {-3, 900, 0}, {1 << 40, 5, null}},
	} {
		table, groupOf := newGroupTable(memory.Heap{}, []types.Kind{types.IntKind}, 1), map[int64]int32{}
		for _, batch := range batches {
			keys, groups := intKeys(slices.Clone(batch)...), make([]int32, len(batch))
			if at := slices.Index(batch, null); at >= 0 {
				keys[0].SetValue(at, types.Value{Null: true})
			}
			if err := table.assign(groups, keys); err != nil {
				t.Fatal(err)
			}
			for i, key := range batch {
				if _, seen := groupOf[key]; !seen {
					groupOf[key] = int32(len(groupOf))
				}
				if groups[i] != groupOf[key] {
					t.Errorf("in %v, key %d went to group %d, want %d", batch, key, groups[i], groupOf[key])
				}
			}
		}
	}
}
