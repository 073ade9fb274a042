package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
)

// forEach prints a line or more for each job: its name, and then whatever row prints about its samples,
// which are in the order of the engines. A job that fails does not stop the others.
func (r *runner) forEach(ctx context.Context, jobs []job, header string, engines []engine, row func(samples [][]sample)) error {
	failed := 0
	for i, j := range jobs {
		if i == 0 || j.suite != jobs[i-1].suite {
			fmt.Printf("\n%s\n%-*s%s\n", j.suite, nameWidth, "query", header)
		}
		samples, err := r.sampleAll(ctx, j, engines...)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		fmt.Printf("%-*s", nameWidth, j.Name)
		if errors.Is(err, errDuckDBMemory) && r.duckMemoryLimit != "" {
			fmt.Println(errDuckDBMemory)
			continue
		} else if err != nil {
			failed++
			fmt.Println("FAILED:", err)
			continue
		}
		row(samples)
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d queries failed", failed, len(jobs))
	}
	return nil
}

const nameWidth = 24

func median[T any](items []T, of func(T) float64) float64 {
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = of(item)
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}

func medianMillis(samples []sample) float64 {
	return 1000 * median(samples, func(s sample) float64 { return s.seconds })
}

// peakMiB returns the most resident memory of any run.
func peakMiB(samples []sample) (peak float64) {
	for _, s := range samples {
		peak = max(peak, float64(s.peakBytes)/(1<<20))
	}
	return peak
}

func geometricMean(values []float64) float64 {
	sum := 0.0
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}
