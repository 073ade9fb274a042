package exec

import (
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

const (
	// maxCodeCombinations bounds the array that codedKeys indexes.
	maxCodeCombinations = 64 << 10
	tooManyValues       = maxCodeCombinations + 1
)

// codedKeys remembers the group of each combination of dictionary codes and small integers, so that a
// key is hashed and compared once for each dictionary and not once for each row.
type codedKeys struct {
	digits  []keyDigit
	groupOf []int32 // empty once it is out of date

	combined []int32
	unseen   []int32
	assigned []int32
	picked   *vector.Batch
}

// A keyDigit is how one key counts in a combination.
type keyDigit struct {
	dict *vector.Dictionary
	// An integer counts from least. Its last value stands for NULL.
	least  int64
	values int32
	seen   keyRange
}

func (c *codedKeys) forget() { c.groupOf = c.groupOf[:0] }

// combine sets each row's combination, or reports that there are too many.
func (c *codedKeys) combine(keys []*vector.Vector, rows int) bool {
	combinations := c.follow(keys)
	if combinations > maxCodeCombinations {
		return false
	}
	combined := vector.Sized(&c.combined, rows)
	clear(combined)
	for i, key := range keys {
		d := &c.digits[i]
		if d.dict != nil {
			for row, code := range key.Codes[:len(combined)] {
				combined[row] = combined[row]*d.values + code
			}
		} else if !d.addInts(combined, key) {
			c.widen(keys)
			return c.combine(keys, rows)
		}
	}
	if len(c.groupOf) == 0 {
		vector.Fill(vector.Sized(&c.groupOf, combinations), absent)
	}
	return true
}

// follow takes up the keys' dictionaries, and returns the combinations as far as they are few.
func (c *codedKeys) follow(keys []*vector.Vector) (combinations int) {
	combinations = 1
	for i := 0; i < len(keys) && combinations <= maxCodeCombinations; i++ {
		if i == len(c.digits) {
			c.digits = append(c.digits, keyDigit{values: 1, seen: emptyRange})
		}
		switch d, key := &c.digits[i], keys[i]; {
		case key.Kind == types.IntKind:
		case key.Dict == nil:
			return tooManyValues
		case key.Dict != d.dict:
			d.dict, d.values = key.Dict, int32(len(key.Dict.Entries))
			c.forget()
		}
		combinations *= int(c.digits[i].values)
	}
	return combinations
}

// addInts appends a digit to each combination, and reports whether all the values were in range.
func (d *keyDigit) addInts(combined []int32, key *vector.Vector) bool {
	least, values, greatest := d.least, d.values, uint64(0)
	if key.Nulls == nil {
		for row, v := range key.Ints[:len(combined)] {
			greatest = max(greatest, uint64(v-least))
			combined[row] = combined[row]*values + int32(v-least)
		}
		return greatest < uint64(values-1)
	}
	nulls := key.Nulls[:len(combined)]
	for row, v := range key.Ints[:len(combined)] {
		null := -int64(vector.Bit(nulls[row]))
		digit := (v - least) &^ null
		greatest = max(greatest, uint64(digit))
		combined[row] = combined[row]*values + int32(digit) + int32(null)&(values-1)
	}
	return greatest < uint64(values-1)
}

// widen makes room for the keys' integers. Once a key has too many, it always has.
func (c *codedKeys) widen(keys []*vector.Vector) {
	c.forget()
	for i, key := range keys {
		if d := &c.digits[i]; key.Kind == types.IntKind {
			d.seen = d.seen.including(key)
			width := d.seen.width(maxCodeCombinations)
			if width == 0 && d.seen != emptyRange {
				width = tooManyValues
			}
			// Some slack, so that a key which ascends does not widen with every batch.
			d.least, d.values = d.seen.least, int32(max(width+width/8+1, 2))
		}
	}
}

// assign sets the groups of the rows that combine was last given.
func (c *codedKeys) assign(t *groupTable, groups []int32, keys []*vector.Vector) error {
	groupOf, all := c.groupOf, int32(0)
	for i, code := range c.combined[:len(groups)] {
		groups[i] = groupOf[code]
		all |= groups[i]
	}
	if all >= 0 {
		return nil
	}
	unseen, n := vector.Sized(&c.unseen, len(groups)), 0
	for i, group := range groups {
		unseen[n] = int32(i)
		n += vector.Bit(group == absent)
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
		groups[row], groupOf[c.combined[row]] = assigned[i], assigned[i]
	}
	return nil
}
