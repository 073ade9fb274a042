package shufsql

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/sched"
)

// Progress is how far a statement has come.
type Progress struct {
	// Stage counts the stages that have begun, so it is 0 while the statement is planned.
	// How many will follow is not known, since they are cut as measurements arrive.
	Stage int
	// TasksDone of that stage's Tasks have ended.
	TasksDone, Tasks int
	// RowsRead counts the rows scanned from tables by all stages, before filters.
	RowsRead int64
	// SpilledBytes counts what has gone to the spill folders.
	SpilledBytes int64
	// Done is set once the statement has ended, well or not.
	Done bool
}

// A Monitor follows the latest statement that began under a context from Watch. It serves any way
// of running SQL, database/sql included. The zero value is ready, and it is safe for concurrent use.
type Monitor struct {
	latest atomic.Pointer[gauges]
}

type monitorKey struct{}

// Watch returns a context whose statements report to m.
func (m *Monitor) Watch(ctx context.Context) context.Context {
	return context.WithValue(ctx, monitorKey{}, m)
}

// Progress returns how far the latest statement has come.
func (m *Monitor) Progress() (p Progress) {
	g := m.latest.Load()
	if g == nil {
		return p
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	p.Stage, p.TasksDone, p.Tasks = g.stages.Read()
	p.RowsRead, p.SpilledBytes, p.Done = g.rowsRead.Load(), g.spilledBytes(), g.profile != nil
	return p
}

// Profile returns what the latest statement did, or nil if it has not ended.
func (m *Monitor) Profile() *Profile {
	g := m.latest.Load()
	if g == nil {
		return nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.profile
}

// gauges are what one statement shows to a Monitor.
type gauges struct {
	stages   sched.Meter
	rowsRead atomic.Int64

	mu           sync.Mutex
	disks        []*exchange.Disk
	settledBytes int64    // to add to what the disks have written
	profile      *Profile // once the statement has ended
}

// show reports to the context's monitor, if it has one. It returns a context without it, since the host's
// functions and sources may run statements of their own under that.
func (g *gauges) show(ctx context.Context) context.Context {
	m, watched := ctx.Value(monitorKey{}).(*Monitor)
	if !watched {
		return ctx
	}
	m.latest.Store(g)
	return context.WithValue(ctx, monitorKey{}, nil)
}

// follow counts what a disk writes from now on.
func (g *gauges) follow(disk *exchange.Disk) *exchange.Disk {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.disks, g.settledBytes = append(g.disks, disk), g.settledBytes-disk.WrittenBytes()
	return disk
}

func (g *gauges) spilledBytes() int64 {
	total := g.settledBytes
	for _, disk := range g.disks {
		total += disk.WrittenBytes()
	}
	return total
}

func (g *gauges) end(profile *Profile) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.disks, g.settledBytes, g.profile = nil, g.spilledBytes(), profile
}
