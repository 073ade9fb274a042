package memory

import (
	"sync/atomic"
	"time"
	"unsafe"
)

// An Allocator hands out uninitialised memory, aligned for any value.
type Allocator interface {
	Alloc(size int) ([]byte, error)
	// Free takes back a slice that starts where one from Alloc did, or nil.
	Free([]byte)
}

// Heap allocates from the Go heap, without limit. It serves small work outside a query.
type Heap struct{}

// Alloc implements Allocator.
func (Heap) Alloc(size int) ([]byte, error) { return make([]byte, size, size+8), nil }

// Free implements Allocator.
func (Heap) Free([]byte) {}

// An Account allocates from a pool for one owner. Closing it frees all that the owner still
// holds, so a failed operator has nothing to unwind.
type Account struct {
	pool                 *Pool
	parent               *Account
	live                 map[*byte]extent
	usedBytes, peakBytes int64        // including those of children
	stalledNanos         atomic.Int64 // likewise
}

// NewAccount opens an account.
func (p *Pool) NewAccount() *Account { return &Account{pool: p, live: map[*byte]extent{}} }

// Child opens an account whose use also counts in a's figures. It is closed on its own.
func (a *Account) Child() *Account {
	child := a.pool.NewAccount()
	child.parent = a
	return child
}

// Alloc implements Allocator. It spills to make room, so the caller must hold no lock that a Spiller needs.
func (a *Account) Alloc(size int) ([]byte, error) {
	p, rounded := a.pool, roundToPages(max(size, 1))
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := a.makeRoom(int64(rounded)); err != nil {
		return nil, err
	}
	e, err := p.take(rounded)
	if err != nil {
		return nil, err
	}
	buf := p.bytesOf(e)
	a.live[&buf[0]] = e
	a.count(e.size)
	return buf[:size], nil
}

// makeRoom is the pool's, timed if it has to spill.
func (a *Account) makeRoom(size int64) error {
	if a.pool.usedBytes+size <= a.pool.limitBytes {
		return nil
	}
	start := time.Now()
	err := a.pool.makeRoom(size)
	for waited := time.Since(start); a != nil; a = a.parent {
		a.stalledNanos.Add(int64(waited))
	}
	return err
}

// Stalled returns how long the allocations of a and its children have spent spilling, or waiting for a spill.
func (a *Account) Stalled() time.Duration { return time.Duration(a.stalledNanos.Load()) }

// Reserve counts size bytes that the owner keeps elsewhere against the limit, until the returned function is called.
func (a *Account) Reserve(size int64) (release func(), err error) {
	p := a.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.makeRoom(size); err != nil {
		return nil, err
	}
	p.usedBytes += size
	p.trim(p.limitBytes - p.usedBytes)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.usedBytes -= size
	}, nil
}

// Free implements Allocator.
func (a *Account) Free(buf []byte) {
	if cap(buf) == 0 {
		return
	}
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	a.free(unsafe.SliceData(buf))
}

func (a *Account) free(start *byte) {
	e, ok := a.live[start]
	if !ok {
		panic("memory: freeing a buffer that this account does not hold")
	}
	delete(a.live, start)
	a.count(-e.size)
	a.pool.give(e)
}

func (a *Account) count(size int) {
	for ; a != nil; a = a.parent {
		a.usedBytes += int64(size)
		a.peakBytes = max(a.peakBytes, a.usedBytes)
	}
}

// UsedBytes returns what a and its children hold now.
func (a *Account) UsedBytes() int64 {
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	return a.usedBytes
}

// PeakBytes returns the most that a and its children have held at once.
func (a *Account) PeakBytes() int64 {
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	return a.peakBytes
}

// Close frees everything that a holds. Repeated calls are harmless.
func (a *Account) Close() {
	a.pool.mu.Lock()
	defer a.pool.mu.Unlock()
	if _, found := a.pool.headrooms[a]; found {
		delete(a.pool.headrooms, a)
		a.pool.settleHeadroom()
	}
	for start := range a.live {
		a.free(start)
	}
}
