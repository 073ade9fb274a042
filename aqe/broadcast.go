package aqe

import (
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
)

// cacheBytes is about the largest table that is faster to probe at random than to partition for.
const cacheBytes = 48 << 20

// SharedBytes returns the size of a build side as a shared table.
func SharedBytes(build exchange.Stats) int64 { return build.Bytes + 8*build.Rows }

// shareable returns the memory left for shared tables and filters, which cannot spill.
func (s Settings) shareable(heldBytes int64) int64 { return max(s.MemoryBytes/4-heldBytes, 0) }

// Broadcast decides whether all tasks share one table of the build side, so that the probe side is
// never shuffled. heldBytes is what other shared tables and filters take.
func Broadcast(hint plan.JoinHint, build exchange.Stats, probe *plan.Exchange, heldBytes int64, s Settings) Decision {
	size, free := SharedBytes(build), s.shareable(heldBytes)
	var largest int64
	for _, p := range build.Partitions {
		largest = max(largest, tableBytes(p))
	}
	switch probeBytes := probe.Rows * probe.RowBytes; {
	case !s.Allows(BroadcastRule) || s.ForceSplit:
		return BroadcastRule.disabled()
	case hint == plan.ShuffleHint:
		return BroadcastRule.decide(false, "a hint asks for a shuffle")
	case size > free || largest > s.TaskBytes:
		return BroadcastRule.decide(false, "the build side measures %s; memory allows %s in all and %s for a partition",
			bytesOf(size), bytesOf(free), bytesOf(s.TaskBytes))
	case hint == plan.BroadcastHint:
		return BroadcastRule.decide(true, "a hint asks for it, and the build side's %s fit in memory", bytesOf(size))
	case size > cacheBytes && (probeBytes < 4*float64(size) || probe.Rows < 3*float64(build.Rows)):
		return BroadcastRule.decide(false, "the build side measures %s, over the %s that stay in cache, and the probe side is expected to be only %s rows (%s)",
			bytesOf(size), bytesOf(int64(cacheBytes)), countOf(probe.Rows), bytesOf(probeBytes))
	}
	return BroadcastRule.decide(true, "the build side measures %s rows (%s), and memory allows %s", countOf(build.Rows), bytesOf(size), bytesOf(free))
}

// Swap decides whether a shuffled join builds its other side, now that both are measured.
func Swap(j *plan.Join, probe, build exchange.Stats, s Settings) Decision {
	swap := s.Allows(BroadcastRule) && j.CanSwap() && j.Hint == plan.NoHint && 2*SharedBytes(probe) < SharedBytes(build)
	return BroadcastRule.decide(swap, "the side expected to be smaller measures %s and the other %s; at over double, the sides are swapped",
		bytesOf(SharedBytes(build)), bytesOf(SharedBytes(probe)))
}

// BroadcastLeftovers returns the tasks that emit a shared table's leftovers, once every probe has ended.
func BroadcastLeftovers(j *plan.Join, build Measured, s Settings) Wave {
	p := &packer{target: s.taskWork(work(build.Size))}
	for i, size := range build.Partitions {
		if size.Rows > 0 {
			p.add(plan.Slice{Leftovers: j.ID, Build: plan.Span{First: i, End: i + 1}}, work(size))
		}
	}
	return p.wave
}
