package sched

import (
	"context"
	"slices"
	"sort"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// quantum is how long a worker keeps its seat, task after task, while another query waits.
	quantum = 25 * time.Millisecond
	// mostHandicap bounds how far back in the queue a query's past use puts it, so that none starves.
	mostHandicap = time.Second
	// patience is how long no seat may change hands before one is added.
	patience = 100 * time.Millisecond
)

// A lane is some seats and the queue for them.
type lane struct {
	admission *Admission
	seats     int

	mu      sync.Mutex
	taken   int
	holders int           // fewer than taken if any is wide
	queue   []*ticket     // by due
	wanted  chan struct{} // closed while there is a queue
	movedAt time.Time     // when the queue formed or last moved
}

// A ticket is a place in a queue.
type ticket struct {
	seat    *seat
	due     time.Time
	granted chan struct{}
}

// A seat is one worker's right to run. It is used from one goroutine at a time.
type seat struct {
	lane    *lane
	served  *atomic.Int64 // the nanoseconds for which its query has had seats
	width   int           // how many of the lane's seats it takes up
	takenAt time.Time     // zero unless it is held
}

func (l *lane) open(a *Admission, seats int) {
	l.admission, l.seats, l.wanted = a, seats, make(chan struct{})
}

func (s *seat) isHeld() bool { return !s.takenAt.IsZero() }

// take waits for the seat, unless ctx ends or needless is closed first. The queries that have had least go first.
func (s *seat) take(ctx context.Context, needless <-chan struct{}) bool {
	if t := s.lane.join(s); t != nil && !s.lane.await(ctx, t, needless) {
		return false
	}
	s.takenAt = time.Now()
	return true
}

// leave gives the seat up, if it is held.
func (s *seat) leave() {
	if !s.isHeld() {
		return
	}
	s.served.Add(int64(time.Since(s.takenAt)))
	s.takenAt = time.Time{}
	l := s.lane
	l.mu.Lock()
	defer l.mu.Unlock()
	l.taken, l.holders = l.taken-s.width, l.holders-1
	l.fill()
}

// isOwed reports whether it is another query's turn.
func (s *seat) isOwed() bool {
	if time.Since(s.takenAt) < quantum {
		return false
	}
	s.lane.mu.Lock()
	defer s.lane.mu.Unlock()
	return slices.ContainsFunc(s.lane.queue, func(t *ticket) bool { return t.seat.served != s.served })
}

// whenWanted returns a channel that is closed once a worker waits for a seat.
func (l *lane) whenWanted() <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.wanted
}

// join takes a free seat and returns nil, or else returns a ticket.
func (l *lane) join(s *seat) *ticket {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.queue) == 0 && l.taken+s.width <= l.seats {
		l.taken, l.holders = l.taken+s.width, l.holders+1
		return nil
	}
	now := time.Now()
	if len(l.queue) == 0 {
		close(l.wanted)
		l.movedAt = now
	}
	t := &ticket{seat: s, due: now.Add(min(time.Duration(s.served.Load()), mostHandicap)), granted: make(chan struct{})}
	l.queue = slices.Insert(l.queue, sort.Search(len(l.queue), func(i int) bool { return l.queue[i].due.After(t.due) }), t)
	l.fill()
	return t
}

func (l *lane) await(ctx context.Context, t *ticket, needless <-chan struct{}) (granted bool) {
	ticker := time.NewTicker(patience / 2)
	defer ticker.Stop()
	for {
		select {
		case <-t.granted:
			return true
		case <-ticker.C:
			l.unblock(t)
		case <-needless:
			return !l.withdraw(t)
		case <-ctx.Done():
			return !l.withdraw(t)
		}
	}
}

// withdraw reports whether the ticket was still in the queue.
func (l *lane) withdraw(t *ticket) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	at := slices.Index(l.queue, t)
	if at >= 0 {
		l.remove(at)
		l.fill()
	}
	return at >= 0
}

// unblock adds a seat for the first ticket if the tasks in the others are long, and memory is to spare.
// If one is in the host's code it does so regardless, in the end, since the host may wait for this query.
func (l *lane) unblock(t *ticket) {
	pool := l.admission.pool
	roomy := pool.PinnedBytes() < pool.LimitBytes()/4
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.queue) == 0 || l.queue[0] != t {
		return
	}
	// Each added seat gets longer to show what memory it takes, and a wide one is known to take much.
	waited, enough := time.Since(l.movedAt), patience*time.Duration(1+max(l.taken-l.seats, 0))
	anyWide := t.seat.width > 1 || l.holders < l.taken
	if roomy && !anyWide && waited >= enough || (roomy || l.admission.outside.Load() > 0) && waited >= 10*enough {
		l.grantFirst()
	}
}

// fill grants the seats that are free.
func (l *lane) fill() {
	for len(l.queue) > 0 && l.taken+l.queue[0].seat.width <= l.seats {
		l.grantFirst()
	}
}

func (l *lane) grantFirst() {
	first := l.queue[0]
	l.remove(0)
	l.taken, l.holders, l.movedAt = l.taken+first.seat.width, l.holders+1, time.Now()
	close(first.granted)
}

func (l *lane) remove(at int) {
	if l.queue = slices.Delete(l.queue, at, at+1); len(l.queue) == 0 {
		l.wanted = make(chan struct{})
	}
}
