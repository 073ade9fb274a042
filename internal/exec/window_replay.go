package exec

import (
	"errors"
	"slices"
	"sort"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A replay computes a tally's results for a run of pages of one partition, in work that hardly grows with the frames.
//
// One pass over the pages writes a log of the values that enter and leave the frame. The log is dealt into bands of
// values, and each band is played through the tally by itself. What it adds to the results goes to the page of their
// rows. The rank of a quantile is in the log too, and is dealt to the one band that holds it.
type replay struct {
	*tallyFolder
	quantiles []plan.WindowCall // in the order of the results
	// It has the parts of the pages from first up to end. Those up to tried proved not to suit it.
	first, end, tried int
	parts             *journal
	pages             locator
}

// The integers of an entry in a log, after its value.
const (
	logPosition = 1 + iota // of the row whose frame it is about
	logChange              // in the value's count, or zero for a quantile
	logQuantile            // its rank times the number of quantiles, plus which of them it is
)

// The integers of a part, after its value. They are the positions that it is for, and the count of a mode or which quantile it is.
const (
	partStart = 1 + iota
	partEnd
	partDetail
)

const (
	// maxBands is the most that one log is dealt into, so that each spills blocks of a fair size.
	maxBands       = 64
	samplesPerBand = 16
	// maxChangesPerRow is more than frames that only move forward can log for each row of their partition.
	maxChangesPerRow = 8
)

var errLogTooLong = errors.New("the frames jump too far to be logged")

// mayReplay leaves out a page that holds its frames whole, and results that are as long as their frames.
func (f *tallyFolder) mayReplay() bool {
	r, number := f.replayed, f.w.own.number
	return f.w.isCut() && f.Aggregate != plan.Concat && (r == nil || number < r.first || number >= r.tried)
}

func (r *replay) covers(page int) bool { return r != nil && page >= r.first && page < r.end }

// replayUpTo replays the own page, and those after it in its partition up to end. The present rows stay so.
func (f *tallyFolder) replayUpTo(end int) (err error) {
	w := f.w
	if f.replayed != nil {
		if err := f.replayed.parts.close(); err != nil {
			return err
		}
	}
	first, from := w.own.number, w.from
	end = min(end, w.node.Pages[first].End, first+exchange.MaxPartitions)
	r := &replay{tallyFolder: f, first: first, end: first, tried: end, pages: locator{steps: w.starts}}
	for _, call := range w.calls {
		if f.Aggregate.IsQuantile() && f.sharesTally(call) {
			r.quantiles = append(r.quantiles, call.WindowCall)
		}
	}
	f.replayed = r
	if r.parts, err = w.p.newJournal(f.Output.Type, end-first); err != nil {
		return err
	}
	middle := f.tally.cut(1, 2)
	log, err := r.writeLog(end)
	if err != nil {
		return err
	}
	if r.end > first {
		r.tried = r.end
		err = r.divide(log, 0, middle, w.starts[first])
	}
	if err := errors.Join(err, log.close(), r.parts.seal()); err != nil {
		return err
	}
	w.from = from
	return w.open(first)
}

// A loggedFrame is where a log has reached: a frame of so many values, with room for so many more changes.
type loggedFrame struct {
	heldFrame
	values, room int64
}

// writeLog logs the pages up to end, or as many as it can in a length that is in proportion to their partition.
func (r *replay) writeLog(end int) (*journal, error) {
	w := r.w
	log, err := w.p.newJournal(r.Arg.Type, 1)
	if err != nil {
		return nil, err
	}
	logged := loggedFrame{room: maxChangesPerRow * (w.groupEnds[0] - w.groupStarts[0])}
	for ; r.end < end; r.end++ {
		if err := r.logPage(log, &logged); errors.Is(err, errLogTooLong) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return log, log.seal()
}

func (r *replay) logPage(log *journal, logged *loggedFrame) error {
	w := r.w
	if err := w.open(r.end); err != nil {
		return err
	}
	w.from, w.to = 0, w.own.len()
	if err := w.startChunk(); err != nil {
		return err
	}
	frame, err := r.frame()
	if err != nil {
		return err
	}
	var position int64
	report := func(start, end, change int64) error {
		if logged.room -= end - start; logged.room < 0 {
			return errLogTooLong
		}
		return r.eachRun(start, end, func(v *vector.Vector, from, to int) (err error) {
			for row := from; row < to && err == nil; row++ {
				if !v.IsNull(row) {
					logged.values, err = logged.values+change, log.add(0, v.Value(row), position, change, 0)
				}
			}
			return err
		})
	}
	for row := 0; row < w.rows() && err == nil; row++ {
		position = w.position() + int64(row)
		err = logged.move(frame, row, report)
		for i := 0; i < len(r.quantiles) && logged.values > 0 && err == nil; i++ {
			rank := r.quantiles[i].Fraction.Rank(r.quantiles[i].Aggregate, logged.values)
			err = log.add(0, types.Value{}, position, 0, rank*int64(len(r.quantiles))+int64(i))
		}
	}
	return err
}

// divide deals one band of a log into narrower ones, and plays each for the positions from start on.
// The band has values on both sides of middle, so each of those has fewer.
func (r *replay) divide(log *journal, band int, middle tallied, start int64) error {
	bounds, err := r.chooseBounds(log, band, middle)
	if err != nil {
		return err
	}
	bands, err := r.deal(log, band, bounds)
	if err != nil {
		return err
	}
	log.Release(exchange.Range{First: band, End: band + 1})
	for band := range bands.Measured.Partitions {
		reached, err := r.play(bands, band, start)
		if errors.Is(err, errTallyFull) {
			err = r.divide(bands, band, r.tally.cut(1, 2), reached)
		}
		if err != nil {
			return err
		}
	}
	return bands.close()
}

// chooseBounds returns some values of a band, in order, with middle among them.
func (r *replay) chooseBounds(log *journal, band int, middle tallied) ([]tallied, error) {
	t, size := &r.tally, log.Measured.Partitions[band]
	bytes := size.Bytes + size.Rows*tallyNodeBytes
	count := min(max(bytes/t.maxBytes, size.Rows/t.maxValues)+2, maxBands)
	stride, gap := bytes/min(count*samplesPerBand, t.maxBytes/(bytes/size.Rows)+1), int64(0)
	if err := t.clear(); err != nil {
		return nil, err
	}
	err := log.read(band, func(b *vector.Batch) (err error) {
		for row := 0; row < b.Rows && err == nil && !t.isFull(); row++ {
			value := talliedOf(b.Columns[0], row)
			if gap += value.bytes(); gap >= stride && b.Columns[logChange].Ints[row] != 0 {
				gap, err = 0, t.add(value, 1)
			}
		}
		return err
	})
	bounds := []tallied{middle}
	count = min(count, t.node(t.root).distinct)
	for i := int64(1); i < count; i++ {
		bounds = append(bounds, t.cut(i, count))
	}
	slices.SortFunc(bounds, t.compare)
	return slices.Compact(bounds), err
}

// deal returns a log with a band below each bound, and one for the rest.
func (r *replay) deal(log *journal, band int, bounds []tallied) (*journal, error) {
	bands, err := r.w.p.newJournal(r.Arg.Type, len(bounds)+1)
	if err != nil {
		return nil, err
	}
	// What each band holds so far, times the number of quantiles, as their ranks are.
	held, quantiles := make([]int64, len(bounds)+1), int64(len(r.quantiles))
	var targets []int32
	var ranks []int64
	var ranked vector.Vector
	err = log.read(band, func(b *vector.Batch) error {
		ranks = append(ranks[:0], b.Columns[logQuantile].Ints...)
		vector.Sized(&targets, b.Rows)
		for row, change := range b.Columns[logChange].Ints {
			target := 0
			if change == 0 {
				for ; ranks[row] >= held[target]; target++ {
					ranks[row] -= held[target]
				}
			} else {
				value := talliedOf(b.Columns[0], row)
				target = sort.Search(len(bounds), func(i int) bool { return r.tally.compare(value, bounds[i]) < 0 })
				held[target] += change * quantiles
			}
			targets[row] = int32(target)
		}
		ranked.SetInts(types.IntKind, ranks)
		return bands.writer.WriteTo(&vector.Batch{Rows: b.Rows, Columns: append(b.Columns[:logQuantile:logQuantile], &ranked)}, targets[:b.Rows])
	})
	return bands, errors.Join(err, bands.seal())
}

// play writes a band's parts for the positions from start on. If the tally fills, it returns the first that has none.
func (r *replay) play(log *journal, band int, start int64) (reached int64, err error) {
	t, end, quantiles := &r.tally, r.w.starts[r.end], int64(len(r.quantiles))
	if err := t.clear(); err != nil {
		return 0, err
	}
	reached = start
	err = log.read(band, func(b *vector.Batch) (err error) {
		changes, asked := b.Columns[logChange].Ints, b.Columns[logQuantile].Ints
		for row, position := range b.Columns[logPosition].Ints {
			if position >= end {
				break
			}
			if position > reached {
				if err := r.writeParts(reached, position); err != nil {
					return err
				}
				reached = position
			}
			if changes[row] != 0 {
				if err = t.add(talliedOf(b.Columns[0], row), changes[row]); err == nil && t.isFull() {
					err = errTallyFull
				}
			} else if position >= start {
				value := t.value(t.at(t.ranked(asked[row]/quantiles, true)))
				err = r.parts.add(r.pages.locate(position)-r.first, value, position, position+1, asked[row]%quantiles)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		log.Release(exchange.Range{First: band, End: band + 1})
		err = r.writeParts(reached, end)
	}
	return reached, err
}

// writeParts records what the tally adds to the results at some positions, unless they are quantiles.
func (r *replay) writeParts(start, end int64) (err error) {
	if r.tally.root == 0 || len(r.quantiles) > 0 {
		return nil
	}
	value, count := r.bandPart()
	for start < end && err == nil {
		page := r.pages.locate(start)
		to := min(end, r.w.starts[page+1])
		start, err = to, r.parts.add(page-r.first, value, start, to, count)
	}
	return err
}

// addResults adds up the parts of the present rows. They come in the order of their bands.
func (r *replay) addResults() error {
	w := r.w
	return r.parts.read(w.own.number-r.first, func(b *vector.Batch) (err error) {
		starts, ends, details := b.Columns[partStart].Ints, b.Columns[partEnd].Ints, b.Columns[partDetail].Ints
		for i := 0; i < b.Rows && err == nil; i++ {
			result := r.results[0]
			if len(r.quantiles) > 0 {
				result = r.results[details[i]]
			}
			err = r.addPart(result, int(max(starts[i]-w.position(), 0)), min(int(ends[i]-w.position()), w.rows()), b.Columns[0].Value(i), details[i])
		}
		return err
	})
}
