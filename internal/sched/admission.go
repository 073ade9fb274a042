package sched

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/shufsql/shufsql/internal/memory"
)

// Admission is what the queries of one engine share, so that together they stay within its memory.
//
// Memory is planned as one share for each thread. So a worker needs a seat for as long as it has
// operators, and however many queries run, there are only as many seats as threads.
type Admission struct {
	pool *memory.Pool
	// Stages that need little have seats of their own, so that a small query never queues behind a large one.
	large, small lane
	opening      lane // for surveys of text files, which run before any stage

	outside     atomic.Int64 // calls of the host's code that are under way
	queuedBytes atomic.Int64 // of results that wait to be read

	mu          sync.Mutex
	sharedBytes int64 // in shared tables and filters
	parkedBytes int64 // in the operators of workers that left their seats to wait for a reader
}

// NewAdmission returns the admission of an idle engine.
func NewAdmission(pool *memory.Pool, threads int) *Admission {
	const bytesPerSmallSeat = 64 << 20
	a := &Admission{pool: pool}
	a.large.open(a, threads)
	a.small.open(a, max(threads, int(pool.LimitBytes()/bytesPerSmallSeat)))
	a.opening.open(a, max(1, int(pool.LimitBytes()/bytesPerSmallSeat)/threads))
	return a
}

// Survey runs f, which reads files on all threads to find their columns, once few others do.
func (a *Admission) Survey(ctx context.Context, f func() error) error {
	s := seat{lane: &a.opening, served: new(atomic.Int64), width: 1}
	if !s.take(ctx, nil) {
		return context.Cause(ctx)
	}
	defer s.leave()
	return f()
}

// Outside runs code of the host's on a worker. That code may wait for another query, which then needs a seat.
func (a *Admission) Outside(f func() error) error {
	a.outside.Add(1)
	defer a.outside.Add(-1)
	return f()
}

// park reports whether a worker may keep so much memory without a seat. If so, unpark must follow.
func (a *Admission) park(bytes int64) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	// One that holds next to nothing always may, since it has nothing to free and may have endless rows.
	if limit := a.pool.LimitBytes(); bytes > limit/512 && a.parkedBytes+bytes > limit/8 {
		return false
	}
	a.parkedBytes += bytes
	return true
}

func (a *Admission) unpark(bytes int64) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.parkedBytes -= bytes
}

// share charges some bytes to an exchange, if decide allows them once it knows what all queries hold already.
func (q *query) share(id int, decide func(heldBytes int64) (size int64, allowed bool)) {
	q.Admission.mu.Lock()
	defer q.Admission.mu.Unlock()
	if size, allowed := decide(q.Admission.sharedBytes); allowed {
		q.Admission.sharedBytes += size
		q.sharedBytes[id] += size
	}
}

func (q *query) unshare(id int) {
	q.Admission.mu.Lock()
	defer q.Admission.mu.Unlock()
	q.Admission.sharedBytes -= q.sharedBytes[id]
	delete(q.sharedBytes, id)
}
