package main

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/profile"
)

// A stage is balanced if no task takes longer than a floor, or than a few times one slot's fair share.
const (
	balanceSlots     = 64
	taskFloorSeconds = 0.025
	fairShares       = 3
	largeStageShare  = 0.1 // of a query's work; smaller stages are not judged
)

// balance reports how evenly the work of each large stage is cut into tasks.
func balance(ctx context.Context, r *runner, jobs []job) error {
	fmt.Printf("Planned for %d slots. In each stage with over %.0f%% of the work, the bound on a task is max(%.0f ms, %d x work / %[1]d).\n",
		balanceSlots, 100*largeStageShare, 1000*taskFloorSeconds, fairShares)
	idle, err := r.idle(ctx, jobs[0].dir, r.profiled(balanceSlots))
	if err != nil {
		return err
	}
	over, startSeconds := 0, median(idle[0], func(s sample) float64 { return s.cpuSeconds })
	var allTaskSeconds, allCPUSeconds float64
	header := fmt.Sprintf("%6s %6s %9s %11s %9s", "stage", "tasks", "work ms", "longest ms", "bound ms")
	err = r.forEach(ctx, jobs, header, []engine{r.profiled(balanceSlots)}, func(samples [][]sample) {
		runs := samples[0]
		allTaskSeconds += median(runs, func(s sample) float64 { return workSeconds(s.profile.Stages...) })
		allCPUSeconds += median(runs, func(s sample) float64 { return s.cpuSeconds })
		fmt.Printf("tasks are %.0f%% of CPU time, and %.0f%% of that beyond SELECT 1's; %.2f rows spilled for each row shuffled\n",
			100*median(runs, func(s sample) float64 { return workSeconds(s.profile.Stages...) / s.cpuSeconds }),
			100*median(runs, func(s sample) float64 { return workSeconds(s.profile.Stages...) / (s.cpuSeconds - startSeconds) }),
			median(runs, func(s sample) float64 { return spillsPerRow(s.profile) }))
		for _, load := range largeStages(runs) {
			verdict := "ok"
			if load.longestSeconds > load.boundSeconds() {
				verdict = "OVER"
				over++
			}
			fmt.Printf("%*s%6d %6.0f %9.1f %11.1f %9.1f  %-4s  %.60s\n", nameWidth, "", load.id, load.tasks,
				1000*load.workSeconds, 1000*load.longestSeconds, 1000*load.boundSeconds(), verdict, load.operators)
		}
	})
	fmt.Printf("\nStages over their bound: %d. Over all queries, tasks are %.0f%% of CPU time.\n", over, 100*allTaskSeconds/allCPUSeconds)
	return err
}

// A stageLoad holds the medians of one stage over several runs.
type stageLoad struct {
	id                                 int
	operators                          string
	tasks, workSeconds, longestSeconds float64
}

func (l stageLoad) boundSeconds() float64 {
	return max(taskFloorSeconds, fairShares*l.workSeconds/balanceSlots)
}

func largeStages(runs []sample) (loads []stageLoad) {
	byID := map[int][]*profile.Stage{}
	for _, run := range runs {
		for _, stage := range run.profile.Stages {
			byID[stage.ID] = append(byID[stage.ID], stage)
		}
	}
	total := median(runs, func(s sample) float64 { return workSeconds(s.profile.Stages...) })
	for _, id := range slices.Sorted(maps.Keys(byID)) {
		stages := byID[id]
		load := stageLoad{
			id:             id,
			operators:      strings.Join(stages[0].Operators, " > "),
			tasks:          median(stages, func(s *profile.Stage) float64 { return float64(len(s.Tasks)) }),
			workSeconds:    median(stages, func(s *profile.Stage) float64 { return workSeconds(s) }),
			longestSeconds: median(stages, longestSeconds),
		}
		if load.workSeconds > largeStageShare*total {
			loads = append(loads, load)
		}
	}
	return loads
}

func workSeconds(stages ...*profile.Stage) (seconds float64) {
	for _, stage := range stages {
		for _, task := range stage.Tasks {
			seconds += task.Seconds
		}
	}
	return seconds
}

func longestSeconds(stage *profile.Stage) (seconds float64) {
	for _, task := range stage.Tasks {
		seconds = max(seconds, task.Seconds)
	}
	return seconds
}

func spillsPerRow(p profile.Profile) float64 {
	var spilled, shuffled int64
	for _, stage := range p.Stages {
		spilled, shuffled = spilled+stage.SpillRows, shuffled+stage.ShuffleRows
	}
	return float64(spilled) / float64(max(shuffled, 1))
}
