package sched

import "sync"

// A Meter follows a query's stages. Any goroutine may read it.
type Meter struct {
	mu                      sync.Mutex
	stage, tasksDone, tasks int
}

// Read returns how many stages have begun, and how far the last of them is.
func (m *Meter) Read() (stage, tasksDone, tasks int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.stage, m.tasksDone, m.tasks
}

// Set reports on stages that run elsewhere.
func (m *Meter) Set(stage, tasksDone, tasks int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stage, m.tasksDone, m.tasks = stage, tasksDone, tasks
}

func (m *Meter) beginStage(tasks int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stage, m.tasksDone, m.tasks = m.stage+1, 0, tasks
}

func (m *Meter) endTask() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tasksDone++
}
