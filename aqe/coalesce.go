package aqe

import (
	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
)

const (
	// minTaskRows is the least work that is worth a task of its own.
	minTaskRows = 16 << 10
	// tasksPerSlot leaves slack for tasks that take longer than predicted.
	tasksPerSlot = 8
	// bytesPerRow is how many bytes cost as much to move as a row costs to process.
	bytesPerRow = 64
)

// A Wave is tasks that may run at once, each a list of slices.
type Wave [][]plan.Slice

// work returns the cost of reading some rows, in rows.
func work(size exchange.Size) float64 { return float64(size.Rows) + float64(size.Bytes)/bytesPerRow }

func (s Settings) taskWork(total float64) float64 {
	return max(total/float64(tasksPerSlot*s.Parallelism), minTaskRows)
}

// A packer fills tasks with slices, up to a target of work.
type packer struct {
	wave         Wave
	target, open float64
}

func (p *packer) add(slice plan.Slice, work float64) {
	if len(p.wave) == 0 || p.open+work > p.target {
		p.wave, p.open = append(p.wave, nil), 0
	}
	last := len(p.wave) - 1
	p.wave[last] = append(p.wave[last], slice)
	p.open += work
}

// last returns the slice added last, if more work can join it in its task.
func (p *packer) last(work float64) *plan.Slice {
	if len(p.wave) == 0 || p.open+work > p.target {
		return nil
	}
	task := p.wave[len(p.wave)-1]
	return &task[len(task)-1]
}

func (s Settings) newPacker(totalWork float64) *packer {
	if !s.Allows(CoalesceRule) {
		return &packer{target: -1}
	}
	return &packer{target: s.taskWork(totalWork)}
}

func (s Settings) coalesced(partitions, tasks int, total exchange.Size) Decision {
	if !s.Allows(CoalesceRule) {
		return CoalesceRule.disabled()
	}
	return CoalesceRule.decide(tasks < partitions, "%d partitions with %s rows (%s) make %d tasks",
		partitions, countOf(total.Rows), bytesOf(total.Bytes), tasks)
}

// Coalesce returns tasks that read every partition whole, and at least one task. Small neighbours
// become one slice, for as long as its table would stay in cache.
func Coalesce(partitions []exchange.Size, s Settings) (Wave, Decision) {
	wave := coalesce(partitions, make([]bool, len(partitions)), s)
	return wave, s.coalesced(len(partitions), len(wave), sum(partitions))
}

func coalesce(partitions []exchange.Size, skipped []bool, s Settings) Wave {
	var open exchange.Size
	p := s.newPacker(work(sum(partitions)))
	for i, size := range partitions {
		switch last := p.last(work(size)); {
		case skipped[i]:
		case last != nil && last.Source.End == i && s.fitsCache(open.Plus(size)):
			last.Source.End, open = i+1, open.Plus(size)
			p.open += work(size)
		default:
			p.add(plan.Slice{Source: plan.Span{First: i, End: i + 1}}, work(size))
			open = size
		}
	}
	return p.wave
}

func sum(partitions []exchange.Size) (total exchange.Size) {
	for _, size := range partitions {
		total = total.Plus(size)
	}
	return total
}

func (s Settings) fitsCache(size exchange.Size) bool {
	return size.Rows <= cacheRows && tableBytes(size) <= s.TaskBytes/4
}
