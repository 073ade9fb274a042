package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/figure"
	"github.com/shufsql/shufsql/profile"
)

const (
	plotLeft, plotWidth = 76, pageWidth - 76
	bandHeight          = 22
	// maxTaskBars is about how many bars all lanes hold together, at most.
	maxTaskBars = 1200
)

// A timeline shows stages, tasks, memory and spill on one axis of time.
type timeline struct {
	Height       px
	Ticks, Rails []label
	Bands, Tasks []bar
	Areas        []area

	seconds float64
}

type label struct {
	X, Y px
	Text string
}

type bar struct {
	X, Y, Width, Height px
	Stage               *stage
	Text                string
}

type area struct {
	Class, Path string
	Caption     label
	Ceiling     bool // whether the top of the scale is the limit
}

func (t *timeline) x(seconds float64) px {
	return plotLeft + plotWidth*px(figure.Ratio(seconds, t.seconds))
}

func (p *page) drawTimeline() timeline {
	t := timeline{seconds: p.Seconds}
	for _, s := range p.All {
		t.seconds = max(t.seconds, s.startSeconds+s.Seconds)
	}
	t.addBands(p.Shown)
	t.addLanes(p.All)
	if len(p.Usage) > 0 {
		memory, top := area{Class: "memory", Caption: label{Text: "peak " + figure.Size(p.PeakMemoryBytes)}}, p.PeakMemoryBytes
		if memory.Ceiling = 3*p.PeakMemoryBytes > p.PoolBytes; memory.Ceiling {
			memory.Caption.Text, top = "limit "+figure.Size(p.PoolBytes), p.PoolBytes
		}
		t.addArea(memory, 56, top, p.Usage, func(u profile.Usage) int64 { return u.MemoryBytes })
	}
	if len(p.Usage) > 0 && p.SpillBytes > 0 {
		spill := area{Class: "spilled", Caption: label{Text: figure.Size(p.SpillBytes) + " in all"}}
		t.addArea(spill, 32, p.SpillBytes, p.Usage, func(u profile.Usage) int64 { return u.SpillBytes })
	}
	t.Height += 22
	t.addTicks()
	return t
}

func (t *timeline) addBands(stages []*stage) {
	const runeWidth = 7
	t.Rails = append(t.Rails, label{Y: bandHeight / 2, Text: "stage"})
	for _, s := range stages {
		if len(s.Tasks) == 0 {
			continue
		}
		band := bar{X: t.x(s.startSeconds), Height: bandHeight, Stage: s}
		band.Width = max(t.x(s.startSeconds+s.Seconds)-band.X-1, 1)
		if room := int(band.Width-12) / runeWidth; room >= 8 {
			band.Text = cut(fmt.Sprintf("%d · %s", s.ID, s.Name), room-1)
		} else if id := fmt.Sprint(s.ID); room >= len(id) {
			band.Text = id
		}
		t.Bands = append(t.Bands, band)
	}
	t.Height = bandHeight + 8
}

type placedTask struct {
	profile.Task
	stage *stage
}

func (t *timeline) addLanes(stages []*stage) {
	var lanes [][]placedTask
	for _, s := range stages {
		for _, task := range s.Tasks {
			lanes = append(lanes, make([][]placedTask, max(task.Worker+1-len(lanes), 0))...)
			lanes[task.Worker] = append(lanes[task.Worker], placedTask{task, s})
		}
	}
	pitch := min(max(176/px(len(lanes)), 3), 24)
	for i, lane := range lanes {
		if i%int(math.Ceil(float64(14/pitch))) == 0 {
			t.Rails = append(t.Rails, label{Y: t.Height + pitch/2, Text: fmt.Sprint("thread ", i+1)})
		}
		slices.SortFunc(lane, func(a, b placedTask) int { return byStart(a.Task, b.Task) })
		t.addLane(lane, pitch*0.88, max(2*plotWidth*px(len(lanes))/maxTaskBars, 3))
		t.Height += pitch
	}
}

// addLane draws tasks as one bar while they fit in leastWidth together. A stage that is shown starts a new one.
func (t *timeline) addLane(lane []placedTask, height, leastWidth px) {
	end := func(task placedTask) px { return t.x(task.StartSeconds + task.Seconds) }
	for len(lane) > 0 {
		first, n := lane[0], 1
		b := bar{X: t.x(first.StartSeconds), Y: t.Height, Height: height, Stage: first.stage}
		for n < len(lane) && end(lane[n])-b.X < leastWidth && (lane[n].stage == first.stage || !lane[n].stage.IsShown) {
			n++
		}
		switch b.Width = max(end(lane[n-1])-b.X-0.8, 0.8); {
		case n > 1:
			b.Text = figure.Plural(n, "short task")
		case first.Flush:
			b.Text = fmt.Sprintf("Stage %d: %s to flush %s", first.stage.ID, figure.Duration(first.Seconds), rows(first.RowsOut))
		default:
			b.Text = fmt.Sprintf("Stage %d: %s, %s in, %s out", first.stage.ID, figure.Duration(first.Seconds), rows(first.RowsIn), figure.Count(first.RowsOut))
		}
		t.Tasks, lane = append(t.Tasks, b), lane[n:]
	}
}

func (t *timeline) addArea(a area, height px, top int64, samples []profile.Usage, measure func(profile.Usage) int64) {
	t.Height += 20
	floor := t.Height + height
	var path strings.Builder
	fmt.Fprintf(&path, "M%v %v", plotLeft, floor)
	for _, sample := range samples {
		fmt.Fprintf(&path, "L%v %v", t.x(sample.StartSeconds), floor-height*px(figure.Ratio(measure(sample), top)))
	}
	fmt.Fprintf(&path, "V%vz", floor)
	a.Path, a.Caption.X, a.Caption.Y = path.String(), plotLeft, t.Height
	t.Rails, t.Areas, t.Height = append(t.Rails, label{Y: floor - height/2, Text: a.Class}), append(t.Areas, a), floor
}

// addTicks marks the axis at round times.
func (t *timeline) addTicks() {
	if t.seconds <= 0 {
		return
	}
	unit := 1.0
	if t.seconds > 300 {
		unit = 60
	}
	step := unit * math.Pow(10, math.Floor(math.Log10(t.seconds/unit/8)))
	for _, factor := range []float64{2, 2.5, 2} {
		if t.seconds/step > 10 {
			step *= factor
		}
	}
	for i := 0.0; i*step < 0.98*t.seconds; i++ {
		t.Ticks = append(t.Ticks, label{t.x(i * step), t.Height - 16, figure.Duration(i * step)})
	}
}
