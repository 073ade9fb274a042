package aqe

import (
	"cmp"
	"math"
	"math/bits"

	"github.com/shufsql/shufsql/exchange"
)

const (
	// cacheRows is about how many rows make a hash table that stays in a core's cache.
	cacheRows = 24 << 10
	// Past usualPartitions, writing slows by more than reading gains, so only memory asks for more.
	usualPartitions = 512
	maxPartitions   = 4096
	// tableRowBytes is what a hash table takes for each row, besides the row.
	tableRowBytes = 16
	// A spilled block that is smaller than leastBlockBytes costs about as much for its framing as for its rows.
	leastBlockBytes = 64 << 10
)

// tableBytes returns what building a hash table takes. A loader holds the values twice.
func tableBytes(size exchange.Size) int64 { return 3*size.Bytes/2 + tableRowBytes*size.Rows }

// Partitions returns the fan-out of a hash exchange that may get so many rows, each partition of which should fit in a task's memory.
func Partitions(rows, rowBytes float64, s Settings) int {
	if s.Partitions > 0 {
		return s.Partitions
	}
	forCache := min(rows/cacheRows, usualPartitions)
	forSlots := min(rows/minTaskRows, float64(4*s.Parallelism))
	// Room to spare is not worth tiny blocks.
	toFit := rows * (rowBytes + tableRowBytes) / float64(s.TaskBytes)
	forMemory := max(min(4*toFit, float64(s.partitionsPerSpill())), 1.5*toFit)
	wanted := math.Ceil(min(max(forCache, forSlots, forMemory, 1), maxPartitions))
	return 1 << bits.Len(uint(wanted)-1)
}

// GroupPartitions is Partitions for an aggregate, whose tasks can divide a partition again.
func GroupPartitions(rows, rowBytes float64, s Settings) int {
	return cmp.Or(s.Partitions, min(Partitions(rows, rowBytes, s), max(s.partitionsPerSpill(), 4*s.Parallelism)))
}

// partitionsPerSpill returns the most partitions that still have blocks of a fair size when a third of the memory spills.
func (s Settings) partitionsPerSpill() int {
	return 1 << bits.Len64(uint64(s.MemoryBytes/3/leastBlockBytes/2))
}

// Repartition returns the fan-out that a build side needs, if it was so underestimated that its typical
// partition does not fit in memory. Chunks of such partitions would each reread the probe side.
func Repartition(build exchange.Stats, partitions int, s Settings) (int, Decision) {
	cold := float64(build.Rows)
	for _, hot := range build.HotKeys {
		cold -= float64(hot.Rows)
	}
	rowBytes := float64(build.Bytes) / float64(max(build.Rows, 1))
	typical := tableBytes(exchange.Size{Rows: int64(cold), Bytes: int64(cold * rowBytes)}) / int64(partitions)
	wanted := Partitions(max(cold, 1), rowBytes, s)
	applied := s.Allows(SplitRule) && typical > s.TaskBytes && wanted > partitions && build.DistinctKeys > int64(wanted)
	return wanted, SplitRule.decide(applied, "a typical one of the build side's %d partitions needs %s, and a task may take %s; more hash bits make %d",
		partitions, bytesOf(max(typical, 0)), bytesOf(s.TaskBytes), wanted)
}

// Ranges returns how many ranges to cut a sort into, given the memory that sorting it all would take.
func Ranges(rows, sortBytes int64, s Settings) int {
	const rangeBytes = 4 << 20
	forSlots := min(rows/minTaskRows, int64(4*s.Parallelism))
	return int(max(sortBytes/min(rangeBytes, s.TaskBytes/3), forSlots, int64(s.Partitions), 1))
}
