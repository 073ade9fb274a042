package sched

import (
	"sync"
	"time"

	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/profile"
)

const (
	maxSamples = 256
	// A timer samples during long tasks. It never fires in a small query.
	leastSampleWait = 10 * time.Millisecond
)

// A history is a query's clock, and what it remembers for its profile alone.
type history struct {
	env    *exec.Env
	start  time.Time
	stages int
	latest *profile.Stage
	// What has been charged to stages so far.
	charged  map[int]chargedCosts // by exchange
	stalled  time.Duration
	builders map[product]int // the stages that built shared tables and filters

	mu      sync.Mutex
	timer   *time.Timer   // nil once stopped
	step    time.Duration // samples that are closer become one
	samples []profile.Usage
}

func startHistory(env *exec.Env) *history {
	h := &history{env: env, start: time.Now(), builders: map[product]int{}, charged: map[int]chargedCosts{}, step: 100 * time.Microsecond}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.timer = time.AfterFunc(leastSampleWait, h.tick)
	return h
}

func (h *history) seconds() float64 { return time.Since(h.start).Seconds() }

func (h *history) tick() {
	h.sample()
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.timer != nil {
		h.timer.Reset(max(h.step, leastSampleWait))
	}
}

// sample notes what the query holds now. When there are too many samples, it halves their resolution.
func (h *history) sample() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.timer == nil {
		return
	}
	now := profile.Usage{StartSeconds: h.seconds(), MemoryBytes: h.env.Memory.UsedBytes(), SpillBytes: h.env.Disk.WrittenBytes()}
	for h.samples = h.merge(h.samples, now); len(h.samples) > maxSamples; {
		fine := h.samples
		h.samples, h.step = fine[:0], 2*h.step
		for _, sample := range fine {
			h.samples = h.merge(h.samples, sample)
		}
	}
}

func (h *history) merge(samples []profile.Usage, next profile.Usage) []profile.Usage {
	if len(samples) == 0 || next.StartSeconds-samples[len(samples)-1].StartSeconds >= h.step.Seconds() {
		return append(samples, next)
	}
	last := &samples[len(samples)-1]
	last.MemoryBytes, last.SpillBytes = max(last.MemoryBytes, next.MemoryBytes), next.SpillBytes
	return samples
}

func (h *history) stop() []profile.Usage {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.timer != nil {
		h.timer.Stop()
		h.timer = nil
	}
	return h.samples
}
