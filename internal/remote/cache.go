package remote

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A cell is a value that one caller at a time tries to load, until one succeeds.
type cell[V any] struct {
	turn   chan struct{}
	value  V
	loaded bool
}

func newCell[V any]() *cell[V] { return &cell[V]{turn: make(chan struct{}, 1)} }

func (c *cell[V]) get(ctx context.Context, load func() (V, error)) (value V, err error) {
	select {
	case c.turn <- struct{}{}:
		defer func() { <-c.turn }()
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
	if !c.loaded {
		c.value, err = load()
		c.loaded = err == nil
	}
	return c.value, err
}

// A memo holds values for as long as it lasts itself. The zero value is ready.
type memo[K comparable, V any] struct{ cells sync.Map }

func (m *memo[K, V]) get(ctx context.Context, key K, load func() (V, error)) (V, error) {
	c, _ := m.cells.LoadOrStore(key, newCell[V]())
	return c.(*cell[V]).get(ctx, load)
}

// forget drops the values that unwanted picks. Those who hold one may go on using it.
func (m *memo[K, V]) forget(unwanted func(K) bool) {
	m.cells.Range(func(key, _ any) bool {
		if unwanted(key.(K)) {
			m.cells.Delete(key)
		}
		return true
	})
}

const (
	// No worker is told that a query has ended, so what it keeps for one goes when it has not been used for a while.
	maxIdleTime = time.Minute
	maxIdle     = 16
)

// A resource holds memory of the pool's, or files.
type resource interface {
	heldBytes() int64
	close()
}

// A cache keeps resources while they are in use, and then for as long as the pool has room.
type cache struct {
	// idleBytes is apart from mu, since the pool asks for it under its own lock.
	idleBytes atomic.Int64
	closing   sync.WaitGroup

	mu      sync.Mutex
	entries map[any]*entry
	idle    []*entry // oldest first
}

type entry struct {
	*cell[resource]
	key       any
	users     int
	idleBytes int64
	expiry    *time.Timer
}

// acquire returns the resource with a key, which stays open until release is called.
func acquire[R resource](ctx context.Context, c *cache, key any, open func() (R, error)) (r R, release func(), err error) {
	e := c.enter(key)
	value, err := e.get(ctx, func() (resource, error) { return open() })
	if err != nil {
		c.leave(e, 0)
		return r, nil, err
	}
	return value.(R), func() { c.leave(e, value.heldBytes()) }, nil
}

func (c *cache) enter(key any) *entry {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		e = &entry{cell: newCell[resource](), key: key}
		c.entries[key] = e
	} else if e.users == 0 {
		e.expiry.Stop()
		c.idleBytes.Add(-e.idleBytes)
		c.idle = slices.DeleteFunc(c.idle, func(other *entry) bool { return other == e })
	}
	e.users++
	return e
}

func (c *cache) leave(e *entry, heldBytes int64) {
	c.mu.Lock()
	if e.users--; e.users == 0 {
		e.idleBytes, c.idle = heldBytes, append(c.idle, e)
		c.idleBytes.Add(heldBytes)
		e.expiry = time.AfterFunc(maxIdleTime, func() { c.evict(func(other *entry) bool { return other == e }) })
	}
	excess := len(c.idle) - maxIdle
	c.mu.Unlock()
	c.evict(func(*entry) bool { excess--; return excess >= 0 })
}

// evict closes the idle resources that unwanted picks, which it is shown oldest first.
func (c *cache) evict(unwanted func(*entry) bool) {
	var evicted []*entry
	c.mu.Lock()
	c.idle = slices.DeleteFunc(c.idle, func(e *entry) bool {
		if !unwanted(e) {
			return false
		}
		e.expiry.Stop()
		delete(c.entries, e.key)
		c.closing.Add(1)
		evicted = append(evicted, e)
		return true
	})
	c.mu.Unlock()
	for _, e := range evicted {
		if e.loaded {
			e.value.close()
		}
		c.idleBytes.Add(-e.idleBytes)
		c.closing.Done()
	}
}

// HeldBytes implements memory.Spiller.
func (c *cache) HeldBytes() int64 { return c.idleBytes.Load() }

// Spill implements memory.Spiller.
func (c *cache) Spill(targetBytes int64) error {
	c.evict(func(e *entry) bool {
		unwanted := targetBytes > 0 && e.idleBytes > 0
		targetBytes -= e.idleBytes
		return unwanted
	})
	return nil
}

// close closes every resource. None may be in use.
func (c *cache) close() {
	c.evict(func(*entry) bool { return true })
	c.closing.Wait()
}
