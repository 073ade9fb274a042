// Package exchange is a spilling shuffle: it partitions Arrow record batches by key, holds them in
// memory, moves them to compressed segment files when memory runs short, and reads them back by range.
//
// The rows of a partition keep their order and their positions whether or not they spill, so a
// Range names the same rows at any time.
package exchange

import (
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// MaxPartitions is the most partitions that an exchange has.
const MaxPartitions = 1 << 14

// NullKeys says where rows go that have a NULL in any key.
type NullKeys uint8

// The places for NULL keys.
const (
	HashNulls     NullKeys = iota // wherever they hash to, as GROUP BY needs
	DropNulls                     // nowhere, as an inner join allows
	SetNullsApart                 // to one more partition after the others, as an outer join needs
)

// A Method is how a Writer groups rows by partition.
type Method uint8

// The methods.
const (
	AutoMethod   Method = iota // whichever is faster for the number of partitions
	DirectMethod               // append each row to its partition's buffer
	SortMethod                 // buffer a run of rows, then counting-sort it by partition
)

// Memory is where an exchange gets its buffers. Alloc may call the exchange's Spill to make room.
type Memory interface {
	Alloc(size int) ([]byte, error)
	Free([]byte)
}

// Options describe an exchange. Only Schema is required.
type Options struct {
	Schema     *arrow.Schema
	Keys       []int // positions in Schema
	Partitions int   // 1 by default
	Seed       uint64
	NullKeys   NullKeys
	Method     Method

	// BufferBytes bounds what each Writer buffers; 4 MiB by default.
	BufferBytes int
	// Memory is the Go heap by default.
	Memory Memory
	// MaxHeldBytes, if it is not zero, makes writers spill whenever the exchange holds more.
	MaxHeldBytes int64
	// Disk is where segments go. Without one, spilling is an error.
	Disk        *Disk
	Compression Compression

	// Portable makes blocks that an exchange in another process can read.
	Portable bool
	// Fetch reads the segments that were attached, of which a Reader holds about WindowBytes.
	Fetch       Fetch
	WindowBytes int
}

// An Exchange is written by any number of Writers and then read by any number of Readers.
// Its methods are safe for concurrent use.
type Exchange struct {
	opts       Options
	kinds      []types.Kind
	partitions int // including the one for NULL keys
	costs      costs

	dictionaries dictionaries
	expected     []Range

	mu            sync.RWMutex
	diskWorkEnded *sync.Cond
	pieces        []piece // a partition's rows are those of each piece in turn
	layout        int     // changes whenever pieces are replaced
	heldBytes     int64
	spills        int             // under way
	released      []bool          // whole partitions
	releasedRows  map[int][]Range // by partition
	deletions     deletions
	tally         tally
}

// A piece is a *run or a *segment.
type piece interface {
	rowsIn(partition int) int
}

// New returns an empty exchange.
func New(opts Options) (*Exchange, error) {
	if opts.Schema == nil {
		return nil, errors.New("exchange: no schema")
	}
	if opts.Partitions < 0 || opts.Partitions > MaxPartitions {
		return nil, fmt.Errorf("exchange: %d partitions; the limit is %d", opts.Partitions, MaxPartitions)
	}
	if i := slices.IndexFunc(opts.Keys, func(k int) bool { return k < 0 || k >= opts.Schema.NumFields() }); i >= 0 {
		return nil, fmt.Errorf("exchange: key %d is not a column of the schema", opts.Keys[i])
	}
	opts.Partitions = max(opts.Partitions, 1)
	if opts.BufferBytes <= 0 {
		opts.BufferBytes = 4 << 20
	}
	if opts.Memory == nil {
		opts.Memory = memory.Heap{}
	}
	x := &Exchange{opts: opts, partitions: opts.Partitions + vector.Bit(opts.NullKeys == SetNullsApart)}
	for _, field := range opts.Schema.Fields() {
		kind, err := vector.KindOf(field.Type)
		if err != nil {
			return nil, fmt.Errorf("exchange: column %q: %w", field.Name, err)
		}
		x.kinds = append(x.kinds, kind)
		x.tally.rowBytes += kind.ValueBytes()
	}
	x.dictionaries.columns = make([]dictionary, len(x.kinds))
	x.diskWorkEnded = sync.NewCond(&x.mu)
	x.released, x.releasedRows = make([]bool, x.partitions), map[int][]Range{}
	x.tally.partitions, x.tally.hasNulls = make([]Size, x.partitions), make([]bool, len(x.kinds))
	return x, nil
}

// PartitionOf returns the partition of a key's hash. It rises with the hash, so a range of
// partitions is a range of hashes.
func PartitionOf(hash uint64, partitions int) int {
	partition, _ := bits.Mul64(hash, uint64(partitions))
	return int(partition)
}

// Schema returns that of the batches that the exchange takes and gives.
func (x *Exchange) Schema() *arrow.Schema { return x.opts.Schema }

// HeldBytes returns how much memory Spill could free.
func (x *Exchange) HeldBytes() int64 {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.heldBytes
}

func (x *Exchange) add(r *run) error {
	x.mu.Lock()
	x.pieces = append(x.pieces, r)
	x.heldBytes += r.heldBytes()
	x.tally.addRun(r)
	over := x.opts.MaxHeldBytes > 0 && x.heldBytes > x.opts.MaxHeldBytes
	x.mu.Unlock()
	if over {
		return x.Spill(x.opts.MaxHeldBytes)
	}
	return nil
}

func (x *Exchange) free(r *run) {
	x.heldBytes -= r.heldBytes()
	x.opts.Memory.Free(r.buf)
	r.buf, r.columns = nil, nil
}

// Close frees the exchange's memory and deletes its segments. Repeated calls are harmless.
func (x *Exchange) Close() error {
	x.mu.Lock()
	defer x.mu.Unlock()
	for x.spills > 0 {
		x.diskWorkEnded.Wait()
	}
	for _, p := range x.pieces {
		switch p := p.(type) {
		case *run:
			x.free(p)
		case *segment:
			if p.wantedRows > 0 {
				x.delete(p)
			}
		}
	}
	x.pieces = nil
	x.dictionaries.text.Free(x.opts.Memory)
	clear(x.dictionaries.columns)
	x.layout++
	vector.Fill(x.released, true)
	return x.awaitDeletions()
}
