package exec

import (
	"errors"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A frameFolder computes one aggregate over frames.
type frameFolder interface {
	// fold sets each row of out that is not NULL. Counts holds the number of values in each row's frame.
	fold(out *vector.Vector, frame []reach, counts []int64) error
	// summarize sets the one row of out to the aggregate of the own page, if fold can use that.
	summarize(out *vector.Vector) error
}

// newFrameFolder returns nil for the plain counts.
func newFrameFolder(f *windowFunction) frameFolder {
	aggregate, kind := f.Aggregate, f.Arg.Type.Kind()
	switch {
	case needsTally(f.WindowCall):
		return newTallyFolder(f)
	case aggregate == plan.CountRows || aggregate == plan.Count:
		return nil
	case aggregate == plan.Concat:
		return concatFolder{f}
	case aggregate == plan.Moments:
		return foldWith(f, momentsMonoid())
	case aggregate == plan.Product || aggregate == plan.Sum && kind == types.FloatKind:
		return foldWith(f, floatMonoid(aggregate))
	case aggregate == plan.Sum:
		folder := foldWith(f, exactSumMonoid(f.Output.Type))
		if kind == types.IntKind {
			folder.addWithin = f.addByPrefixes
		}
		return folder
	case aggregate >= plan.BitAnd && aggregate <= plan.BitXor:
		return foldWith(f, bitMonoid(aggregate))
	case kind == types.WideKind:
		return foldWith(f, wideMonoid(aggregate, f.Arg.Type))
	case kind == types.StringKind:
		folder := foldWith(f, textMonoid(aggregate))
		folder.keep = f.w.keepStates
		return folder
	}
	return foldWith(f, wordMonoid(aggregate))
}

// stateBytes returns about the size of an aggregate's state.
func stateBytes(call plan.WindowCall) int {
	if call.Aggregate == plan.Moments {
		return 48
	}
	return min(call.Output.Type.Kind().ValueBytes()*3/2, 24)
}

func (f *windowFunction) aggregate(out *vector.Vector) error {
	w := f.w
	frame, err := f.frame()
	if err != nil {
		return err
	}
	counts := out.Ints
	if f.folder != nil {
		counts = w.scratch.take[int64](w.rows())
	}
	clear(counts)
	used := w.scratch.used
	for _, part := range frame {
		edges, err := f.counted.countAll(part.starts, part.ends)
		if err != nil {
			return err
		}
		starts, ends := edges[0][:len(counts)], edges[1][:len(counts)]
		for i := range counts {
			counts[i] += ends[i] - starts[i]
		}
		w.scratch.rewind(used)
	}
	if f.folder == nil {
		return nil
	}
	for i := 0; f.Aggregate != plan.Count && i < len(counts); i++ {
		out.Nulls[i] = counts[i] == 0
	}
	return f.folder.fold(out, frame, counts)
}

// A monoidFolder merges, for each frame, the end of one page, the summaries of whole pages, and the start of another.
type monoidFolder[S any] struct {
	*monoid[S]
	f *windowFunction
	// addWithin adds, to the results of some requests, the part of their reach that is in one page.
	addWithin func(results []S, part reach, pg *page, requests []int32)
	// keep, if states point at text, copies the text of those that some requests name.
	keep func(states []S, requests []int32) error

	loaded    []S
	summaries []S // by page, unless they point at text
	// winners has, if they do, the page with the winning text for the ranges of a binary tree that were needed so far.
	winners map[[2]int]int
}

func foldWith[S any](f *windowFunction, m *monoid[S]) *monoidFolder[S] {
	folder := &monoidFolder[S]{monoid: m, f: f, winners: map[[2]int]int{}}
	folder.addWithin = folder.addByMerging
	return folder
}

// sameText reports whether two states view the same bytes.
func sameText(a, b textState) bool {
	return len(a) == len(b) && unsafe.SliceData(a) == unsafe.SliceData(b)
}

// keepStates copies the text of some states. Neighbours that share text share the copy.
func (w *windower) keepStates(states []textState, requests []int32) (err error) {
	var last, kept textState
	for _, i := range requests {
		if len(states[i]) == 0 {
			continue
		}
		if !sameText(last, states[i]) {
			last = states[i]
			if kept, err = w.keep(memory.String(last)); err != nil {
				return err
			}
		}
		states[i] = kept
	}
	return nil
}

func (m *monoidFolder[S]) fold(out *vector.Vector, frame []reach, _ []int64) error {
	w := m.f.w
	results := w.scratch.take[S](w.rows())
	if out.Kind == types.StringKind && m.keep == nil {
		// The strings will point at the states.
		room, err := w.allocText(len(memory.Cast[byte](results)) + 8)
		if err != nil {
			return err
		}
		results = aligned[S](room)[:w.rows()]
	}
	vector.Fill(results, m.empty)
	for _, part := range frame {
		if err := m.add(results, part); err != nil {
			return err
		}
	}
	return m.store(out, results)
}

func (m *monoidFolder[S]) add(results []S, part reach) error {
	w := m.f.w
	defer w.scratch.rewind(w.scratch.used)
	within := func(pg *page, requests []int32) error {
		if m.addWithin(results, part, pg, requests); pg != w.own && m.keep != nil {
			return m.keep(results, requests)
		}
		return nil
	}
	heads := w.scratch.take[int32](len(results))
	if !w.isCut() {
		numberRows(heads)
		return within(w.own, heads)
	}
	tails, first, last := w.scratch.take[int32](len(results)), locator{steps: w.starts}, locator{steps: w.starts}
	wholes := wholePages[S]{known: map[[2]int]S{}}
	for i, start := range part.starts {
		end := part.ends[i]
		if heads[i], tails[i] = noPage, noPage; start == end {
			continue
		}
		a, b := first.locate(start), last.locate(end-1)
		if start > w.starts[a] {
			heads[i] = int32(a)
			a++
		}
		if a <= b && end < w.starts[b+1] {
			tails[i] = int32(b)
			b--
		}
		if a > b {
			continue
		}
		if wholes.pages != [2]int{a, b + 1} {
			if err := m.mergeSummaries(&wholes, a, b+1); err != nil {
				return err
			}
		}
		m.merge(&results[i], &wholes.state)
	}
	if err := w.visit(heads, within); err != nil {
		return err
	}
	return w.visit(tails, within)
}

// wholePages is the state of the latest range of pages that was asked for, and of the others before it.
type wholePages[S any] struct {
	pages [2]int
	state S
	known map[[2]int]S
}

func (m *monoidFolder[S]) mergeSummaries(wholes *wholePages[S], first, end int) (err error) {
	const mostKnown = 4096
	var known bool
	wholes.pages = [2]int{first, end}
	if wholes.state, known = wholes.known[wholes.pages]; known {
		return nil
	}
	state := []S{m.empty}
	if m.keep != nil {
		err = m.mergeTexts(state, first, end)
	} else if m.summaries == nil {
		m.summaries = make([]S, len(m.f.w.starts))
		err = m.f.w.eachSummary(func(b *vector.Batch) error {
			for i, state := range m.statesOf(b) {
				m.summaries[b.Columns[0].Ints[i]] = state
			}
			return nil
		})
	}
	for page := first; page < end && m.keep == nil; page++ {
		m.merge(&state[0], &m.summaries[page])
	}
	if wholes.state = state[0]; len(wholes.known) < mostKnown {
		wholes.known[wholes.pages] = wholes.state
	}
	return err
}

func (m *monoidFolder[S]) statesOf(summaries *vector.Batch) []S {
	states := vector.Sized(&m.loaded, summaries.Rows)
	m.loadAll(states, summaries.Columns[plan.SummaryAt(m.f.number, plan.SummaryState)])
	return states
}

// mergeTexts reads a few summaries afresh, since strings may be too large to keep one for each page.
func (m *monoidFolder[S]) mergeTexts(state []S, first, end int) error {
	var pages []int
	for first < end {
		// The longest range of the tree that starts here.
		size := 1 << min(bits.TrailingZeros(uint(first)), bits.Len(uint(end-first))-1)
		page, err := m.winnerOf(first, first+size)
		if err != nil {
			return err
		}
		pages, first = append(pages, page), first+size
	}
	if _, err := m.pickText(&state[0], pages...); err != nil {
		return err
	}
	return m.keep(state, vector.AllRows(1))
}

func (m *monoidFolder[S]) winnerOf(first, end int) (int, error) {
	if end-first == 1 {
		return first, nil
	} else if page, known := m.winners[[2]int{first, end}]; known {
		return page, nil
	}
	left, noLeft := m.winnerOf(first, (first+end)/2)
	right, noRight := m.winnerOf((first+end)/2, end)
	if err := errors.Join(noLeft, noRight); err != nil {
		return 0, err
	}
	state := m.empty
	page, err := m.pickText(&state, left, right)
	if err == nil {
		m.winners[[2]int{first, end}] = page
	}
	return page, err
}

// pickText sets an empty state to a copy of the text that wins among the summaries of some pages, and returns its page.
func (m *monoidFolder[S]) pickText(state *S, pages ...int) (winner int, err error) {
	text, winner := any(state).(*textState), pages[0]
	for i := 0; i < len(pages) && err == nil; i++ {
		err = m.f.w.readSummary(pages[i], func(b *vector.Batch) error {
			before := *text
			if m.merge(state, &m.statesOf(b)[0]); !sameText(before, *text) {
				winner, *text = pages[i], slices.Clone(*text)
			}
			return nil
		})
	}
	return winner, err
}

// within returns the rows of a page that a row's reach covers.
func (r reach) within(pg *page, row int32) (start, end int) {
	return int(max(r.starts[row]-pg.start, 0)), min(int(r.ends[row]-pg.start), pg.len())
}

// addByPrefixes sums 64-bit integers, of which no number that exists can overflow 128 bits.
func (f *windowFunction) addByPrefixes(results []types.Int128, part reach, pg *page, requests []int32) {
	prefixes := f.w.scratch.take[types.Int128](pg.len() + 1)
	var sum types.Int128
	for i, value := range pg.values.Columns[f.argAt].Ints {
		prefixes[i] = sum
		sum, _ = sum.Add(types.Wide(value))
	}
	prefixes[pg.len()] = sum
	for _, i := range requests {
		start, end := part.within(pg, i)
		sum, _ := prefixes[end].Sub(prefixes[start])
		results[i], _ = results[i].Add(sum)
	}
}

// addByMerging suits any monoid. A reach that extends the one before needs only its new rows. Others are merged row by row too, until that
// has cost as much as building a binary tree, whose leaves are the second half of its array.
func (m *monoidFolder[S]) addByMerging(results []S, part reach, pg *page, requests []int32) {
	const shortRows = 8
	w, n, merge := m.f.w, pg.len(), m.merge
	tree := w.scratch.take[S](2*n + 1)
	leaves, state := tree[n:2*n], &tree[2*n]
	m.loadAll(leaves, pg.values.Columns[m.f.argAt])
	lastStart, done, allowance, built := -1, 0, 2*n, false
	for _, i := range requests {
		start, end := part.within(pg, i)
		if start != lastStart || end < done {
			*state, lastStart, done = m.empty, start, start
		}
		if rows := end - done; rows > shortRows {
			if allowance -= rows; allowance < 0 {
				for node := n - 1; node > 0 && !built; node-- {
					tree[node] = tree[2*node]
					merge(&tree[node], &tree[2*node+1])
				}
				m.addNodes(state, tree, n+done, n+end)
				done, built = end, true
			}
		}
		for ; done < end; done++ {
			merge(state, &leaves[done])
		}
		merge(&results[i], state)
	}
}

// addNodes merges, in order, the fewest nodes of a tree that cover those from left up to right.
func (m *monoidFolder[S]) addNodes(state *S, tree []S, left, right int) {
	var later [32]int32
	count := 0
	for ; left < right; left, right = (left+1)/2, right/2 {
		if left&1 == 1 {
			m.merge(state, &tree[left])
		}
		later[count] = int32(right - 1)
		count += right & 1
	}
	for count--; count >= 0; count-- {
		m.merge(state, &tree[later[count]])
	}
}

func (m *monoidFolder[S]) summarize(out *vector.Vector) error {
	w := m.f.w
	defer w.scratch.rewind(w.scratch.used)
	state := []S{m.empty}
	m.addWithin(state, reach{w.starts[w.own.number:], w.starts[w.own.number+1:]}, w.own, vector.AllRows(1))
	return m.store(out, state)
}

// eachRun calls do for each page's part of the positions from start up to end, in order.
func (f *windowFunction) eachRun(start, end int64, do func(v *vector.Vector, from, to int) error) (err error) {
	w := f.w
	for start < end && err == nil {
		pg := w.own
		if start < pg.start || start >= w.starts[pg.number+1] {
			l := locator{steps: w.starts}
			if pg, err = w.page(l.locate(start)); err != nil {
				return err
			}
		}
		to := min(end, w.starts[pg.number+1])
		err, start = do(pg.values.Columns[f.argAt], int(start-pg.start), int(to-pg.start)), to
	}
	return err
}

// A concatFolder joins the strings of each frame. Rows with the same frame share one result.
type concatFolder struct{ *windowFunction }

func (concatFolder) summarize(*vector.Vector) error { return nil }

func (f concatFolder) fold(out *vector.Vector, frame []reach, _ []int64) error {
	results := out.Strings()
	each := func(row int, do func(s string)) error {
		for _, part := range frame {
			err := f.eachRun(part.starts[row], part.ends[row], func(v *vector.Vector, from, to int) error {
				for _, s := range v.Strings()[from:to] {
					do(s)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return f.w.p.ctx.Err()
	}
	for row := range results {
		if row > 0 && !slices.ContainsFunc(frame, func(r reach) bool { return r.starts[row] != r.starts[row-1] || r.ends[row] != r.ends[row-1] }) {
			results[row] = results[row-1]
			continue
		}
		size := 0
		if err := each(row, func(s string) { size += len(s) }); err != nil {
			return err
		}
		text, err := f.allocResult(row, size)
		if err != nil {
			return err
		}
		results[row] = memory.String(text)
		if err := each(row, func(s string) { text = text[copy(text, s):] }); err != nil {
			return err
		}
	}
	return nil
}

// allocResult is allocText for one row's result, and names its partition if that is too large.
func (f *windowFunction) allocResult(row, size int) ([]byte, error) {
	w := f.w
	text, err := w.allocText(size)
	if errors.Is(err, memory.ErrLimit) {
		keys := w.own.rows.Pick(nil, w.sorter.at[:len(w.node.Partition)])
		err = valueTooLarge(w.node.Partition, keys, int(w.own.order.Items[w.from+row]), size, err)
	}
	return text, err
}
