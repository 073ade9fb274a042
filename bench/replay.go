package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/shufsql/shufsql/profile"
)

var replaySlots = []int{64, 1024}

// replay simulates more slots than the machine has, from the tasks of runs that were planned for that many.
func replay(ctx context.Context, r *runner, jobs []job) error {
	fmt.Println("SIMULATION: task times measured on this machine, replayed on more slots, in ms with adaptivity on and off.")
	fmt.Println("It leaves out the network, contention for memory and all time outside tasks.")
	var engines []engine
	header := ""
	for _, slots := range replaySlots {
		engines = append(engines, r.profiled(slots, "aqe_enabled=true"), r.profiled(slots, "aqe_enabled=false"))
		header += fmt.Sprintf("%16s %9s %9s", fmt.Sprint(slots, " slots: on"), "off", "speed-up")
	}
	return r.forEach(ctx, jobs, header, engines, func(samples [][]sample) {
		for i, slots := range replaySlots {
			millis := func(s sample) float64 { return 1000 * simulate(s.profile, slots) }
			on, off := median(samples[2*i], millis), median(samples[2*i+1], millis)
			fmt.Printf("%16.1f %9.1f %9.2f", on, off, off/on)
		}
		fmt.Println()
	})
}

// simulate returns the seconds that p's tasks would take on this many slots.
// Stages run one after another, and so do the waves of a stage.
func simulate(p profile.Profile, slots int) (seconds float64) {
	for _, stage := range p.Stages {
		waves := map[int][]profile.Task{}
		for _, task := range stage.Tasks {
			waves[task.Wave] = append(waves[task.Wave], task)
		}
		for _, tasks := range waves {
			seconds += simulateWave(tasks, slots)
		}
	}
	return seconds
}

// simulateWave gives each task, in order, to the slot that is free first. Flushes belong to workers and
// not to the work, so every slot ends with one, as long as the mean of those measured. That errs on
// the slow side: more workers would each have buffered less.
func simulateWave(tasks []profile.Task, slots int) float64 {
	freeAt := make([]float64, slots)
	var flushSeconds, flushes float64
	for _, task := range tasks {
		if task.Flush {
			flushSeconds += task.Seconds
			flushes++
		} else {
			freeAt[slices.Index(freeAt, slices.Min(freeAt))] += task.Seconds
		}
	}
	return slices.Max(freeAt) + flushSeconds/max(flushes, 1)
}

// scaling times one thread beside several, and beside a replay of the tasks on 64 slots.
func scaling(ctx context.Context, r *runner, jobs []job) error {
	const slots = 64
	single := *r
	single.threads = 1
	var measured, simulated []float64
	var allOne, allSeveral, allReplayed float64
	header := fmt.Sprintf("%12s %14s %9s %22s %9s", "1 thread ms", fmt.Sprint(r.threads, " threads ms"), "speed-up", "64 slots, SIMULATED ms", "speed-up")
	err := r.forEach(ctx, jobs, header, []engine{single.shufsql(), r.shufsql(), single.profiled(slots)}, func(samples [][]sample) {
		one, several := medianMillis(samples[0]), medianMillis(samples[1])
		replayed := 1000 * median(samples[2], func(s sample) float64 { return simulate(s.profile, slots) })
		measured, simulated = append(measured, one/several), append(simulated, one/replayed)
		allOne, allSeveral, allReplayed = allOne+one, allSeveral+several, allReplayed+replayed
		fmt.Printf("%12.0f %14.0f %9.2f %22.1f %9.1f\n", one, several, one/several, replayed, one/replayed)
	})
	if len(measured) > 0 {
		fmt.Printf("\nGeometric mean of the speed-ups: %.2f measured, and %.1f simulated\n", geometricMean(measured), geometricMean(simulated))
		fmt.Printf("Of all queries' time: %.2f measured, and %.1f simulated\n", allOne/allSeveral, allOne/allReplayed)
	}
	return err
}
