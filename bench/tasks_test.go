package main

import (
	"slices"
	"testing"

	"github.com/shufsql/shufsql/profile"
)

func stageOf(id int, seconds ...float64) *profile.Stage {
	stage := &profile.Stage{ID: id}
	for _, s := range seconds {
		stage.Tasks = append(stage.Tasks, profile.Task{Seconds: s})
	}
	return stage
}

func TestSimulate(t *testing.T) {
	waves := &profile.Stage{Tasks: []profile.Task{{Seconds: 2}, {Seconds: 3, Wave: 1}, {Seconds: 1}}}
	flushed := &profile.Stage{Tasks: []profile.Task{{Seconds: 2}, {Seconds: 1, Flush: true}, {Seconds: 3, Flush: true}}}
	for _, c := range []struct {
		name   string
		stages []*profile.Stage
		slots  int
		want   float64
	}{
		{"one slot adds the tasks up", []*profile.Stage{stageOf(1, 1, 2, 4)}, 1, 7},
		{"tasks start in order", []*profile.Stage{stageOf(1, 1, 2, 4)}, 2, 5},
		{"stages are barriers", []*profile.Stage{stageOf(1, 1, 2), stageOf(2, 4)}, 64, 6},
		{"waves are barriers", []*profile.Stage{waves}, 64, 5},
		{"a slot flushes once", []*profile.Stage{flushed}, 1, 4},
		{"slots flush side by side", []*profile.Stage{flushed}, 64, 4},
	} {
		if got := simulate(profile.Profile{Stages: c.stages}, c.slots); got != c.want {
			t.Errorf("%s: %g seconds, want %g", c.name, got, c.want)
		}
	}
}

func TestLargeStagesTakesMedians(t *testing.T) {
	var runs []sample
	for _, longest := range []float64{34, 900, 33} {
		runs = append(runs, sample{profile: profile.Profile{Stages: []*profile.Stage{stageOf(1, 1), stageOf(2, 30, longest)}}})
	}
	got := largeStages(runs)
	if want := []stageLoad{{id: 2, tasks: 2, workSeconds: 64, longestSeconds: 34}}; !slices.Equal(got, want) {
		t.Fatalf("got %+v, want %+v", got, want)
	}
	if bound := got[0].boundSeconds(); bound != 3 {
		t.Errorf("the bound is %g seconds, want 3", bound)
	}
}
