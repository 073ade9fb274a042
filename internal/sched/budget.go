package sched

import (
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"
)

// minMemoryBytes is the least limit that lets one thread hold a few pages, a table and a writer's buffers.
const minMemoryBytes = 16 << 20

// A Budget is how a memory limit is divided.
type Budget struct {
	Threads     int
	PoolBytes   int64
	ResultBytes int64 // results that wait on the Go heap
	TaskBytes   int64 // the most for one operator's table
	BufferBytes int   // for one exchange writer
}

// Divide returns the budget of a process. A small limit allows fewer threads than were asked for.
func Divide(limitBytes int64, threads int) (Budget, error) {
	switch {
	case threads < 1:
		return Budget{}, errors.New("the number of threads cannot be negative")
	case limitBytes < minMemoryBytes:
		return Budget{}, fmt.Errorf("the memory limit must be at least %s", humanize.IBytes(minMemoryBytes))
	}
	// Each thread also keeps batches and codec state on the Go heap.
	const heapBytesPerThread = 3 << 20
	b := Budget{Threads: int(min(int64(threads), limitBytes/minMemoryBytes)), ResultBytes: min(limitBytes/32, 64<<20)}
	// Results count twice, since the collector lets as much garbage build up.
	return b.WithPool(limitBytes - 2*b.ResultBytes - int64(b.Threads)*heapBytesPerThread), nil
}

// InsertBytes is the buffer of a writer that lasts as long as an INSERT. It is small, since any number of those may wait for their turn.
func (b Budget) InsertBytes() int { return min(b.BufferBytes, int(b.PoolBytes/256)) }

// WithPool returns the budget of the same threads with another pool.
func (b Budget) WithPool(poolBytes int64) Budget {
	b.PoolBytes = poolBytes
	share := b.PoolBytes / int64(b.Threads)
	b.TaskBytes, b.BufferBytes = min(share/4, 1<<30), int(min(share/6, 16<<20))
	return b
}
