package exec

import (
	"errors"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/rows"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func (p *Pipeline) compileWindow(n *plan.Window, next Consumer) {
	switch n.Step {
	case plan.KeepTop:
		p.compile(n.Input, p.newTopPerKey(n, next).push)
	case plan.SampleKeys:
		s, keys := sampler{strideBytes: n.StrideBytes}, newPicker(n.Input.Columns(), n.Columns())
		p.compile(n.Input, func(b *vector.Batch) error {
			if picked := s.pick(b); len(picked) > 0 {
				return next(keys.pick(b, picked))
			}
			return nil
		})
	case plan.Summarize:
		p.source = p.newWindower(n, next).summarize
	default:
		p.source = p.newWindower(n, next).compute
	}
}

// A windower computes a window's calls, one page at a time.
//
// Rows are named by their position in the sorted pages laid end to end. Each call works out positions for all
// the rows of its own page, and then visits once each page that they fall in. A page that a frame covers whole
// is not read at all: its summary stands for it. So no frame needs more than three pages in memory.
type windower struct {
	*pager
	next  Consumer
	calls []windowFunction
	peers *counter

	// from and to are the rows of the own page that are being computed: all, unless their results hold too much text.
	from, to  int
	chunkRows int
	results   *rows.Store
	text      memory.Arena
	scratch   scratch
	// The partition of each of those rows.
	groupStarts, groupEnds []int64
	summaries              *spanReader  // nil until they have been read once
	summaryRows            []int64      // where each page's is among them
	overflowed             *tallyFolder // the latest to return errTallyFull

	passedAt []int
	out      *vector.Batch
}

// A windowFunction is one call, compiled.
type windowFunction struct {
	plan.WindowCall
	w      *windower
	number int
	argAt  int // among a page's values
	// counted is the rows that it does not pass over, or nil for all.
	counted *counter
	// lastKeys is the last key of each page, for either bound that is by value.
	lastKeys [2][]rangeKey
	folder   frameFolder // of an aggregate other than a count
}

// errChunkTooLarge asks for the results of fewer rows at a time.
var errChunkTooLarge = errors.New("the results hold too much text")

func (p *Pipeline) newWindower(n *plan.Window, next Consumer) *windower {
	w := &windower{pager: p.newPager(n), next: next, chunkRows: 1 << 30, out: vector.NewBatch(len(n.Columns()))}
	w.peers, w.passedAt = &counter{w: w, column: peerStarts}, plan.Positions(n.Input.Columns(), n.Passed())
	hasNulls := p.env.Shuffle(n.Input.(*plan.Shuffled).ID).Measured.HasNulls
	var kinds []types.Kind
	w.calls = make([]windowFunction, len(n.Calls))
	for i, call := range n.Calls {
		f := &w.calls[i]
		*f = windowFunction{WindowCall: call, w: w, number: i, argAt: plan.Position(w.read, call.Arg.ID)}
		counted := call.Present
		if call.Func == plan.FrameAggregate {
			counted, f.folder = call.Arg, newFrameFolder(f)
		}
		if at := plan.Position(n.Input.Columns(), counted.ID); at >= 0 && hasNulls[at] {
			f.counted = &counter{w: w, column: plan.Position(w.read, counted.ID)}
		}
		kinds = append(kinds, call.Output.Type.Kind())
	}
	w.results = rows.NewStore(p.mem, kinds)
	return w
}

// WindowCost returns the memory that a window takes for a page: copies of its rows, and more bytes for each row.
func WindowCost(n *plan.Window) (copies, rowBytes int64) {
	copies, rowBytes = 1, 5 // the order and the breaks
	for _, c := range n.CallInputs() {
		rowBytes += int64(c.Type.Kind().ValueBytes())
	}
	if looksAround(n) {
		copies = 1 + otherPages
	}
	return copies, copies*rowBytes + SortBytes(1, 0) + int64(17*len(n.Calls)+scratchRowBytes(n))
}

// scratchRowBytes returns the temporary memory that the most demanding call takes for each row.
func scratchRowBytes(n *plan.Window) int {
	most, ranks := 0, 0
	for _, call := range n.Calls {
		size := 40
		if call.Func >= plan.Lag {
			size = 80 + 40*vector.Bit(call.Frame.Exclude != plan.ExcludeNothing)
		}
		if call.Frame.Start.Unit == plan.ByValue || call.Frame.End.Unit == plan.ByValue {
			size += 32
		}
		if call.Func == plan.FrameAggregate {
			size += 3 * stateBytes(call)
		}
		most, ranks = max(most, size), ranks+8*vector.Bit(call.Aggregate.IsQuantile())
	}
	return most + ranks
}

// looksAround reports whether computing one page may need the rows of another.
func looksAround(n *plan.Window) bool {
	return slices.ContainsFunc(n.Calls, func(call plan.WindowCall) bool {
		near := func(b plan.Bound) bool { return b.Unit == plan.Unbounded || b.IsCurrent() }
		if call.Func == plan.FrameAggregate {
			return !near(call.Frame.Start) || !near(call.Frame.End) || call.Distinct || call.Aggregate.NeedsValues()
		}
		return call.Func >= plan.Lag
	})
}

func (w *windower) compute(slice plan.Slice) (err error) {
	if w.node.Summaries != 0 && w.summaries == nil {
		w.summaries = w.p.newSpanReader(w.p.env.Shuffle(w.node.Summaries))
		if err := w.readSummaries(); err != nil {
			return err
		}
	}
	for number := slice.Source.First; number < slice.Source.End && err == nil; number++ {
		err = w.computePage(number, slice.Source.End)
	}
	return err
}

// computePage emits one page. Those after it, up to end, come next.
func (w *windower) computePage(number, end int) error {
	if err := w.open(number); err != nil {
		return err
	}
	for w.from = 0; w.from < w.own.len(); {
		w.to = min(w.from+w.chunkRows, w.own.len())
		switch err := w.computeChunk(); {
		case errors.Is(err, errChunkTooLarge):
			w.chunkRows = (w.to - w.from) / 2
			continue
		case errors.Is(err, errTallyFull):
			if err := w.overflowed.replayUpTo(end); err != nil {
				return err
			}
			continue
		case err != nil:
			return err
		case w.text.UsedBytes() < w.maxTextBytes()/4:
			w.chunkRows = min(2*w.chunkRows, 1<<30)
		}
		if err := w.emit(); err != nil {
			return err
		}
		w.from = w.to
	}
	return nil
}

// rows returns how many rows are being computed.
func (w *windower) rows() int { return w.to - w.from }

// position returns that of the first of them.
func (w *windower) position() int64 { return w.own.start + int64(w.from) }

func (w *windower) resetScratch() error {
	w.text.Clear()
	return w.scratch.reset(w.p.mem, (w.own.len()+16)*scratchRowBytes(w.node))
}

// startChunk readies the present rows for their frames to be worked out.
func (w *windower) startChunk() error {
	if err := errors.Join(w.p.ctx.Err(), w.resetScratch()); err != nil {
		return err
	}
	w.groupStarts, w.groupEnds = w.runStarts(newGroup), w.runEnds(newGroup)
	return nil
}

func (w *windower) computeChunk() error {
	w.results.Clear()
	if err := errors.Join(w.startChunk(), w.results.Resize(w.rows())); err != nil {
		return err
	}
	used := w.scratch.used
	for i := range w.calls {
		f := &w.calls[i]
		if f.Func >= plan.Ntile {
			if err := w.results.AllowNulls(i); err != nil {
				return err
			}
		}
		if err := f.compute(w.results.Columns[i]); err != nil {
			return err
		}
		w.scratch.rewind(used)
	}
	return nil
}

func (f *windowFunction) compute(out *vector.Vector) error {
	switch f.Func {
	case plan.Ntile:
		return f.ntile(out)
	case plan.Lag, plan.Lead:
		return f.shift(out)
	case plan.NthValue, plan.LastValue, plan.QuantileValue:
		return f.pick(out)
	case plan.FrameAggregate:
		return f.aggregate(out)
	}
	return f.rank(out)
}

func (w *windower) maxTextBytes() int64 { return w.p.env.TaskBytes / 4 }

// allocText returns room for text that lasts until the present rows have been emitted.
func (w *windower) allocText(size int) ([]byte, error) {
	if w.rows() > 1 && w.text.UsedBytes()+int64(size) > w.maxTextBytes() {
		return nil, errChunkTooLarge
	}
	return w.text.Alloc(w.p.mem, size)
}

// keep copies text that would not outlast the page that it is in. The copy is never nil.
func (w *windower) keep(text string) ([]byte, error) {
	kept, err := w.allocText(len(text) + 1)
	if err != nil {
		return nil, err
	}
	return kept[:copy(kept, text)], nil
}

func (w *windower) emit() error {
	for from := 0; from < w.rows(); from += w.out.Rows {
		to := min(from+vector.RowsFor(len(w.out.Columns)), w.rows())
		w.out.Rows = to - from
		for i, at := range w.passedAt {
			w.out.Columns[i].Gather(w.own.rows.Columns[at], w.own.order.Items[w.from+from:w.from+to])
		}
		for i, result := range w.results.Columns {
			v := w.out.Columns[len(w.passedAt)+i]
			if v.Slice(result, from, to); !vector.AnySet(v.Nulls) {
				v.Nulls = nil
			}
			v.ZeroNulls()
		}
		if err := w.next(w.out); err != nil {
			return err
		}
	}
	return nil
}
