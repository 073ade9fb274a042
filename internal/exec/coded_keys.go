package exec

import (
	"slices"

	"github.com/shufsql/shufsql/vector"
)

// maxCodeCombinations bounds the array that codedKeys indexes.
const maxCodeCombinations = 64 << 10

// codedKeys remembers the group of each combination of dictionary codes, so that a string is
// hashed and compared once for each dictionary and not once for each row.
type codedKeys struct {
	dicts    []*vector.Dictionary
	groupOf  []int32
	combined []int32
	unseen   []int32
	assigned []int32
	picked   *vector.Batch
}

func (c *codedKeys) forget() { c.dicts = c.dicts[:0] }

func (c *codedKeys) suits(keys []*vector.Vector) bool {
	combinations := 1
	for _, key := range keys {
		if key.Dict == nil {
			return false
		}
		if combinations *= len(key.Dict.Entries); combinations > maxCodeCombinations {
			return false
		}
	}
	if !slices.EqualFunc(c.dicts, keys, func(d *vector.Dictionary, key *vector.Vector) bool { return d == key.Dict }) {
		c.forget()
		for _, key := range keys {
			c.dicts = append(c.dicts, key.Dict)
		}
		vector.Fill(vector.Sized(&c.groupOf, combinations), absent)
	}
	return true
}

func (c *codedKeys) assign(t *groupTable, groups []int32, keys []*vector.Vector) error {
	combined := keys[0].Codes
	for _, key := range keys[1:] {
		next, entries := vector.Sized(&c.combined, len(groups)), int32(len(key.Dict.Entries))
		for i, code := range key.Codes {
			next[i] = combined[i]*entries + code
		}
		combined = next
	}
	unseen, n, groupOf := vector.Sized(&c.unseen, len(groups)), 0, c.groupOf
	for i, code := range combined {
		group := groupOf[code]
		groups[i], unseen[n] = group, int32(i)
		n += int(uint32(group) >> 31)
	}
	if n == 0 {
		return nil
	}
	if c.picked == nil {
		c.picked = vector.NewBatch(len(keys))
	}
	c.picked.Gather(&vector.Batch{Columns: keys}, unseen[:n])
	assigned := vector.Sized(&c.assigned, n)
	if err := t.assignByHash(assigned, c.picked.Columns); err != nil {
		return err
	}
	for i, row := range unseen[:n] {
		groups[row], groupOf[combined[row]] = assigned[i], assigned[i]
	}
	return nil
}
