package shufsql

// minMemoryBytes is the least limit that lets one thread hold a few pages, a table and a writer's buffers.
const minMemoryBytes = 16 << 20

// writersShare is the part of the pool that all COPY statements together may reserve: a quarter.
const writersShare = 4

// A budget is how the memory limit is divided.
type budget struct {
	threads     int
	poolBytes   int64
	resultBytes int64 // results that wait on the Go heap
	taskBytes   int64 // the most for one operator's table
	bufferBytes int   // for one exchange writer
}

func divide(limitBytes int64, threads int) budget {
	// Each thread also keeps batches and codec state on the Go heap.
	const heapBytesPerThread = 3 << 20
	b := budget{threads: int(min(int64(threads), limitBytes/minMemoryBytes)), resultBytes: min(limitBytes/32, 64<<20)}
	// Results count twice, since the collector lets as much garbage build up.
	return b.withPool(limitBytes - 2*b.resultBytes - int64(b.threads)*heapBytesPerThread)
}

// insertBytes is the buffer of a writer that lasts as long as an INSERT. It is small, since any number of those may wait for their turn.
func (b budget) insertBytes() int { return min(b.bufferBytes, int(b.poolBytes/256)) }

func (b budget) withPool(poolBytes int64) budget {
	b.poolBytes = poolBytes
	share := b.poolBytes / int64(b.threads)
	b.taskBytes, b.bufferBytes = min(share/4, 1<<30), int(min(share/6, 16<<20))
	return b
}
