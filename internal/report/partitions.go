package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/figure"
	"github.com/shufsql/shufsql/profile"
)

const (
	histogramWidth, histogramHeight = 480, 64
	maxBars                         = 120
)

// An adaptation compares a stage's input as its keys divided it with what its tasks were given, on one scale.
type adaptation struct{ Before, After histogram }

type histogram struct {
	Heading, Unit string
	Count         int
	LargestRows   int64
	LargestShare  float64
	Bars          string // a path
}

// IsSkewed reports whether the largest is far above the mean, and large enough to matter.
func (h histogram) IsSkewed() bool {
	return h.LargestRows >= 1000 && h.LargestShare >= max(0.05, min(4/float64(h.Count), 0.6)) && h.Count > 1
}

// Adaptation returns nil unless the stage reads partitions.
func (s *stage) Adaptation() *adaptation {
	before := s.partitionRows()
	if len(before) < 2 || s.RowsIn == 0 || len(s.readers) == 0 {
		return nil
	}
	after := make([]int64, len(s.readers))
	for i, t := range slices.SortedFunc(slices.Values(s.readers), byStart) {
		after[i] = t.RowsIn
	}
	top, total := max(slices.Max(before), slices.Max(after)), int64(0)
	for _, rows := range before {
		total += rows
	}
	return &adaptation{drawHistogram("Before adaptation", "partition", before, top, total), drawHistogram("After", "task", after, top, total)}
}

// partitionRows returns the rows in each partition that the stage reads. A join's holds those of both sides.
func (s *stage) partitionRows() (rows []int64) {
	first := 0
	for _, from := range s.sources {
		if from.role == profile.Streamed {
			first = len(rows)
		} else if from.role != profile.Built {
			continue
		}
		rows = append(rows, make([]int64, max(first+len(from.PartitionRows)-len(rows), 0))...)
		for i, n := range from.PartitionRows {
			rows[first+i] += n
		}
	}
	return rows
}

// drawHistogram lets the largest of some neighbours stand for them when there are too many to draw.
func drawHistogram(heading, unit string, rows []int64, top, total int64) histogram {
	var path strings.Builder
	each := (len(rows) + maxBars - 1) / maxBars
	x, pitch := px(0), min(histogramWidth/px((len(rows)+each-1)/each), 40)
	for neighbours := range slices.Chunk(rows, each) {
		if most := slices.Max(neighbours); most > 0 {
			fmt.Fprintf(&path, "M%v %vv-%vh%vV%[2]vz", x, histogramHeight, max(px(histogramHeight*figure.Ratio(most, top)), 1), max(pitch*0.85, pitch-2))
		}
		x += pitch
	}
	return histogram{heading, unit, len(rows), slices.Max(rows), min(figure.Ratio(slices.Max(rows), total), 1), path.String()}
}
