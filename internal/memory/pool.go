// Package memory is the engine's memory pool: one limit, mapped outside the Go heap.
//
// The collector does not scan pool memory, so it may hold strings only if they point into
// pool memory too.
package memory

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"
)

// ErrLimit is wrapped by the error for an allocation that the limit cannot allow.
var ErrLimit = errors.New("memory limit reached")

const (
	regionBytes = 256 << 20
	// idleBytes is what an idle pool keeps resident, so that small queries fault nothing in.
	idleBytes = 16 << 20
)

// A Spiller holds pool memory that it can move to disk.
type Spiller interface {
	// HeldBytes returns how much Spill could free, counting spills that are under way.
	HeldBytes() int64
	// Spill frees about targetBytes, or waits for a spill that is under way. It must not allocate from the pool.
	Spill(targetBytes int64) error
}

// A Pool hands out memory up to a limit, which also bounds what it keeps resident.
// It is safe for concurrent use.
type Pool struct {
	// Threads is how many work in the pool at once. It may be set before the pool is used.
	Threads int

	limitBytes int64

	mu        sync.Mutex // guards the fields below and those of every Account
	usedBytes int64
	regions   [][]byte
	resident  extents // free, and backed by pages
	vacant    extents // free, and not backed
	spillers  []Spiller

	headrooms     map[*Account]headroom
	headroomBytes int64 // for copies of long rows; a part of usedBytes
}

// NewPool returns a pool that maps nothing until it is asked.
func NewPool(limitBytes int64) *Pool {
	return &Pool{limitBytes: limitBytes, headrooms: map[*Account]headroom{}}
}

// UsedBytes returns how much is allocated.
func (p *Pool) UsedBytes() int64 {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.usedBytes
}

// LimitBytes returns the most that may be allocated.
func (p *Pool) LimitBytes() int64 { return p.limitBytes }

// PinnedBytes returns about how much is allocated and cannot be spilled.
func (p *Pool) PinnedBytes() int64 {
	p.mu.Lock()
	pinned, spillers := p.usedBytes, slices.Clone(p.spillers)
	p.mu.Unlock()
	for _, s := range spillers {
		pinned -= s.HeldBytes()
	}
	return pinned
}

// Register lets the pool ask s to spill, until the returned function is called.
func (p *Pool) Register(s Spiller) (unregister func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.spillers = append(p.spillers, s)
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.spillers = slices.DeleteFunc(p.spillers, func(other Spiller) bool { return other == s })
	}
}

// Close unmaps the pool. Every account must be closed first.
func (p *Pool) Close() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	var errs []error
	for _, region := range p.regions {
		errs = append(errs, unmapRegion(region))
	}
	p.regions, p.resident, p.vacant = nil, extents{}, extents{}
	return errors.Join(errs...)
}

// makeRoom spills until size more bytes fit. It unlocks p.mu while it spills.
func (p *Pool) makeRoom(size int64) error {
	for p.usedBytes+size > p.limitBytes {
		spillers := slices.Clone(p.spillers)
		p.mu.Unlock()
		// A large share at a time, because a larger segment has larger blocks.
		spilled, err := spillLargest(spillers, max(size, p.limitBytes/3))
		p.mu.Lock()
		if err != nil {
			return err
		}
		if !spilled && p.usedBytes+size > p.limitBytes && !slices.ContainsFunc(p.spillers, holdsMemory) {
			return fmt.Errorf("%w: needs %s more with %s in use, and nothing is left to spill; "+
				"raise --memory-limit or lower --threads",
				ErrLimit, humanize.IBytes(uint64(size)), humanize.IBytes(uint64(p.usedBytes)))
		}
	}
	return nil
}

func holdsMemory(s Spiller) bool { return s.HeldBytes() > 0 }

func spillLargest(spillers []Spiller, targetBytes int64) (spilled bool, err error) {
	var largest Spiller
	var most int64
	for _, s := range spillers {
		if held := s.HeldBytes(); held > most {
			largest, most = s, held
		}
	}
	if largest == nil {
		return false, nil
	}
	return true, largest.Spill(targetBytes)
}

func (p *Pool) take(size int) (extent, error) {
	e, found := p.resident.take(size)
	if !found {
		if e, found = p.vacant.take(size); !found {
			region, err := mapRegion(max(size, regionBytes))
			if err != nil {
				return extent{}, fmt.Errorf("mapping %s of memory: %w", humanize.IBytes(uint64(size)), err)
			}
			p.regions = append(p.regions, region)
			p.vacant.add(extent{region: len(p.regions) - 1, size: len(region)})
			e, _ = p.vacant.take(size)
		}
	}
	p.usedBytes += int64(size)
	p.trim(p.limitBytes - p.usedBytes)
	return e, nil
}

func (p *Pool) give(e extent) {
	poison(p.bytesOf(e))
	p.resident.add(e)
	if p.usedBytes -= int64(e.size); p.usedBytes == 0 {
		p.trim(idleBytes)
	}
}

// trim hands free pages back to the system until at most keepBytes of them are resident.
func (p *Pool) trim(keepBytes int64) {
	for p.resident.totalBytes > keepBytes {
		e := p.resident.takeLast(roundToPages(int(p.resident.totalBytes - keepBytes)))
		releasePages(p.bytesOf(e))
		p.vacant.add(e)
	}
}

func (p *Pool) bytesOf(e extent) []byte {
	return p.regions[e.region][e.offset : e.offset+e.size : e.offset+e.size]
}
