package main

import (
	"context"
	"fmt"
	"slices"
)

// compare times shufsql beside DuckDB.
func compare(ctx context.Context, r *runner, jobs []job) error {
	return r.timePair(ctx, jobs, "shufsql", "DuckDB", r.shufsql(), r.duckDB)
}

// adaptivity times shufsql with adaptive execution beside shufsql without it.
func adaptivity(ctx context.Context, r *runner, jobs []job) error {
	return r.timePair(ctx, jobs, "on", "off", r.shufsql("aqe_enabled=true"), r.shufsql("aqe_enabled=false"))
}

// idle samples what each engine takes to start and stop.
func (r *runner) idle(ctx context.Context, dir string, engines ...engine) ([][]sample, error) {
	return r.sampleAll(ctx, job{SQL: "SELECT 1 AS one", dir: dir}, engines...)
}

// leastRatio keeps one large win from hiding losses in a score.
const leastRatio = 0.2

// timePair prints the time and peak resident memory of two engines, and the first's time over the second's.
func (r *runner) timePair(ctx context.Context, jobs []job, first, second string, engines ...engine) error {
	idle, err := r.idle(ctx, jobs[0].dir, engines...)
	if err != nil {
		return err
	}
	fmt.Printf("Baseline, SELECT 1: %s %.0f ms and %.0f MiB resident, %s %.0f ms and %.0f MiB\n",
		first, medianMillis(idle[0]), peakMiB(idle[0]), second, medianMillis(idle[1]), peakMiB(idle[1]))

	var ratios, floored, memory []float64
	var times []pairTime
	header := fmt.Sprintf("%11s %11s %7s %12s %14s %12s", first+" ms", second+" ms", "ratio", first+" MiB", "over baseline", second+" MiB")
	err = r.forEach(ctx, jobs, header, engines, func(samples [][]sample) {
		a, b := medianMillis(samples[0]), medianMillis(samples[1])
		times = append(times, pairTime{samples[0][0].query, [2]float64{a, b}})
		ratios, floored = append(ratios, a/b), append(floored, max(a/b, leastRatio))
		memory = append(memory, peakMiB(samples[0])/peakMiB(samples[1]))
		fmt.Printf("%11.0f %11.0f %7.2f %12.0f %14.0f %12.0f\n",
			a, b, a/b, peakMiB(samples[0]), peakMiB(samples[0])-peakMiB(idle[0]), peakMiB(samples[1]))
	})
	if len(ratios) > 0 {
		fmt.Printf("\nGeometric mean of %s over %s, on the %d queries with right answers: %.3f\n", first, second, len(ratios), geometricMean(ratios))
		fmt.Printf("With each ratio floored at %v: %.3f. Worst ratio: %.2f. Peak memory: %.3f\n", leastRatio, geometricMean(floored), slices.Max(ratios), geometricMean(memory))
	}
	if err != nil || r.chart == "" {
		return err
	}
	return writeChart(r.chart, [2]string{first, second}, times)
}
