package sched

import (
	"context"
	"sync"
)

// Admission is what the queries of one engine share, so that together they stay within its memory.
type Admission struct {
	// turn is held by the one stage that may use all threads and their shares of memory. A stage
	// gives it up once it has a row for its reader, so no reader can make another query wait.
	turn chan struct{}

	mu          sync.Mutex
	sharedBytes int64 // in shared tables and filters
}

// NewAdmission returns the admission of an idle engine.
func NewAdmission() *Admission { return &Admission{turn: make(chan struct{}, 1)} }

// await waits for the turn. The function that it returns may be called any number of times.
func (a *Admission) await(ctx context.Context) (release func(), err error) {
	select {
	case a.turn <- struct{}{}:
		return sync.OnceFunc(func() { <-a.turn }), nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// share charges size bytes to an exchange, if allow agrees once it knows what all queries hold already.
func (q *query) share(id int, size int64, allow func(heldBytes int64) bool) {
	q.Admission.mu.Lock()
	defer q.Admission.mu.Unlock()
	if allow(q.Admission.sharedBytes) {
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
