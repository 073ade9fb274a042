package remote

import (
	"time"

	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/profile"
)

// An account turns the efforts of tasks into a profile. The zero value is ready.
type account struct {
	builders map[shared]*profile.Stage
	lanes    map[lane]int

	peakBytes, spillBytes int64
}

// A lane is one thread of one worker.
type lane struct {
	process uint64
	thread  int
}

// expect notes the stage that the builds of a shared table or filter belong to.
func (a *account) expect(of shared, stage *profile.Stage) {
	if a.builders == nil {
		a.builders = map[shared]*profile.Stage{}
	}
	a.builders[of] = stage
}

// add adds tasks to their stage and its counters, and returns how many rows they made.
func (a *account) add(efforts []effort, stage *profile.Stage, counters *exec.Counters) (rows int64) {
	for _, e := range efforts {
		for _, b := range e.Builds {
			a.addTask(a.builders[b.Of], e.Process, b.Task)
		}
		a.addTask(stage, e.Process, e.Task)
		counters.Add(e.Counters)
		stage.Phases.Partition += e.Costs.Partition.Seconds()
		stage.Phases.Compress += e.Costs.Compress.Seconds()
		stage.Phases.Write += e.Costs.Write.Seconds()
		stage.SpillBytes += e.Costs.SpilledBytes
		a.peakBytes, a.spillBytes, rows = max(a.peakBytes, e.PeakBytes), a.spillBytes+e.Costs.SpilledBytes, rows+e.Task.RowsOut
	}
	return rows
}

func (a *account) addTask(stage *profile.Stage, process uint64, task profile.Task) {
	if a.lanes == nil {
		a.lanes = map[lane]int{}
	}
	key := lane{process, task.Worker}
	if _, known := a.lanes[key]; !known {
		a.lanes[key] = len(a.lanes)
	}
	task.Worker = a.lanes[key]
	stage.Tasks = append(stage.Tasks, task)
}

// complete replaces the figures of the process that planned with those of the processes that worked.
func (a *account) complete(p *profile.Profile, slots int, submitted time.Time) {
	p.Seconds, p.Threads, p.Usage = since(submitted), max(slots, len(a.lanes)), nil
	p.PeakMemoryBytes, p.SpillBytes = a.peakBytes, a.spillBytes
}

// since allows for a clock that is behind the client's.
func since(submitted time.Time) float64 { return max(time.Since(submitted).Seconds(), 0) }
