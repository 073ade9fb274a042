package exec

import (
	"math"
	"sync"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A keyRange is the least and greatest value of a key. It is empty unless the key is of IntKind.
type keyRange struct{ least, greatest int64 }

var emptyRange = keyRange{math.MaxInt64, math.MinInt64}

// width returns how many values are in r if there are some, and no more than most. Otherwise it returns zero.
func (r keyRange) width(most int64) int64 {
	if r.least > r.greatest || uint64(r.greatest-r.least) >= uint64(most) {
		return 0
	}
	return r.greatest - r.least + 1
}

// keyRanges holds those of an exchange's keys, if it is Ranged.
type keyRanges struct {
	mu   sync.Mutex
	each []keyRange
}

// single returns the range of an exchange that has one key.
func (k *keyRanges) single() keyRange {
	if len(k.each) != 1 {
		return emptyRange
	}
	return k.each[0]
}

// measuring widens the ranges by the rows on their way to an exchange.
func (p *Pipeline) measuring(s *Shuffle, next Consumer) Consumer {
	keyAt, own := plan.Positions(s.Node.Columns(), s.Node.Keys), make([]keyRange, len(s.Node.Keys))
	vector.Fill(own, emptyRange)
	p.flushes = append(p.flushes, func() error {
		s.ranges.merge(own)
		return nil
	})
	return func(b *vector.Batch) error {
		for i, at := range keyAt {
			if v := b.Columns[at]; v.Kind == types.IntKind {
				own[i] = own[i].including(v)
			}
		}
		return next(b)
	}
}

func (r keyRange) including(v *vector.Vector) keyRange {
	least, greatest := r.least, r.greatest
	if v.Nulls == nil {
		for _, value := range v.Ints {
			least, greatest = min(least, value), max(greatest, value)
		}
	}
	for i, null := range v.Nulls {
		mask := -int64(vector.Bit(null)) // of a row that holds zero
		least, greatest = min(least, v.Ints[i]|mask&math.MaxInt64), max(greatest, v.Ints[i]|mask&math.MinInt64)
	}
	return keyRange{least, greatest}
}

func (k *keyRanges) merge(others []keyRange) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for i, r := range others {
		if i == len(k.each) {
			k.each = append(k.each, r)
		}
		k.each[i] = keyRange{min(r.least, k.each[i].least), max(r.greatest, k.each[i].greatest)}
	}
}

// bounds returns the conditions that keys meet if they are within the ranges.
func (k *keyRanges) bounds(keys []plan.Column) (conditions []*plan.Expr) {
	for i, r := range k.each {
		bound := func(op plan.Op, v int64) *plan.Expr {
			return plan.Test(op, keys[i].Ref(), plan.Const(keys[i].Type, types.Value{Int: v}))
		}
		if r.least <= r.greatest {
			conditions = append(conditions, bound(plan.GreaterOrEqual, r.least), bound(plan.LessOrEqual, r.greatest))
		}
	}
	return conditions
}
