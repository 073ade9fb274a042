package exec

import (
	"errors"
	"slices"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/rows"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// otherPages is how many pages a pager holds beside its own: one for each end of a frame.
const otherPages = 2

// A page is a plan.Page in memory. Its rows have fixed places in their exchange and the sort is stable,
// so every task that loads it finds the same order.
type page struct {
	number int   // -1 if it holds nothing
	start  int64 // the position of its first row

	rows *rows.Store // as they were read
	text memory.Arena
	// These are in sorted order. Values has the columns that calls read.
	order  memory.Array[int32]
	breaks memory.Array[rowBreak]
	values *rows.Store
}

func (pg *page) len() int { return pg.rows.Rows }

// A pager loads and sorts a window's pages, and keeps the last few.
type pager struct {
	p      *Pipeline
	node   *plan.Window
	read   []plan.Column // by the calls
	starts []int64       // the position of each page, and then the end
	sorter *rowSorter
	reader *spanReader
	// sorts is false if no call needs the order of a page's rows. Shared says that other tasks may read this one's page.
	sorts, shared bool

	own    *page
	recent []*page // the latest first
	counts []int32
}

func (p *Pipeline) newPager(n *plan.Window) *pager {
	input := n.Input.Columns()
	g := &pager{
		p: p, node: n, read: n.CallInputs(), starts: []int64{0},
		sorter: newRowSorter(p.mem, newOrder(input, n.Keys()), 0),
		sorts:  n.Step == plan.Compute || summariesNeedOrder(n), shared: looksAround(n),
	}
	first := p.env.Shuffle(n.Input.(*plan.Shuffled).ID)
	g.reader = &spanReader{p: p, shuffle: first, reader: first.NewReader(exchange.Range{})}
	p.onClose(func() { g.reader.reader.Close() })
	g.sorter.groupKeys = len(n.Partition)
	for i, pg := range n.Pages {
		g.starts = append(g.starts, g.starts[i]+pg.Rows)
	}
	for range 1 + otherPages*vector.Bit(g.shared && n.Step == plan.Compute) {
		g.recent = append(g.recent, &page{number: -1, rows: rows.NewStore(p.mem, plan.Kinds(input)), values: rows.NewStore(p.mem, plan.Kinds(g.read))})
	}
	return g
}

// isCut reports whether the own page holds only part of a partition.
func (g *pager) isCut() bool { return g.node.Pages[g.own.number].IsCut() }

// open makes a page the own one.
func (g *pager) open(number int) (err error) {
	if g.own != nil && !g.isCut() {
		// Nothing will ask for it again, so its memory is the one to reuse.
		at := slices.Index(g.recent, g.own)
		g.recent = append(slices.Delete(g.recent, at, at+1), g.own)
	}
	g.own = nil
	if g.own, err = g.page(number); err != nil {
		return err
	}
	if described := g.node.Pages[number]; g.node.Step == plan.Compute && described.Span.EndRow == 0 && (!g.shared || !described.IsCut()) {
		g.p.env.Shuffle(described.Exchange).Release(exchange.Range{First: described.Span.First, End: described.Span.End})
	}
	return nil
}

// page returns a page that stays valid until the next call. The own page always does.
func (g *pager) page(number int) (pg *page, err error) {
	at := slices.IndexFunc(g.recent, func(pg *page) bool { return pg.number == number })
	if at < 0 {
		at = len(g.recent) - 1
		at -= vector.Bit(g.recent[at] == g.own)
		err = g.load(g.recent[at], number)
	}
	pg = g.recent[at]
	copy(g.recent[1:], g.recent[:at])
	g.recent[0] = pg
	return pg, err
}

// readerOf keeps one reader open at a time, since each holds a block.
func (g *pager) readerOf(id int) *spanReader {
	s := g.p.env.Shuffle(id)
	if g.reader.shuffle != s {
		g.reader.reader.Close()
		g.reader.shuffle, g.reader.reader = s, s.NewReader(exchange.Range{})
	}
	return g.reader
}

func (g *pager) load(pg *page, number int) error {
	described, mem := g.node.Pages[number], g.p.mem
	pg.number, pg.start = number, g.starts[number]
	pg.rows.Clear()
	pg.text.Clear()
	pg.values.Clear()
	count := int(described.Rows)
	keeper := *g.readerOf(described.Exchange)
	keeper.allocText = func(size int) ([]byte, error) { return pg.text.Alloc(mem, size) }
	order, noOrder := pg.order.Scratch(mem, count)
	breaks, noBreaks := pg.breaks.Scratch(mem, count)
	if err := errors.Join(noOrder, noBreaks, pg.rows.Reserve(count), pg.values.Resize(count)); err != nil {
		return err
	}
	if err := keeper.read(described.Span, pg.rows.Adopt); err != nil {
		return err
	}
	clear(breaks)
	switch first, _ := g.tiedPages(number); number {
	case described.First:
		breaks[0] = newGroup
	case first:
		breaks[0] = newPeers
	}
	if g.sorts && !described.Tied {
		g.sorter.breaks = breaks
		entries, err := g.sorter.sort(&pg.rows.Batch)
		if err != nil {
			return err
		}
		for i := range order {
			order[i] = entries[i].row
		}
	} else {
		numberRows(order)
	}
	for i, at := range plan.Positions(g.node.Input.Columns(), g.read) {
		from, to := pg.rows.Columns[at], pg.values.Columns[i]
		if from.Nulls != nil {
			if err := pg.values.AllowNulls(i); err != nil {
				return err
			}
			vector.Gather(to.Nulls, from.Nulls, order)
		}
		switch from.Kind {
		case types.WideKind:
			vector.Gather(to.Wides, from.Wides, order)
		case types.StringKind:
			vector.Gather(to.Strings(), from.Strings(), order)
		default:
			vector.Gather(to.Ints, from.Ints, order)
		}
	}
	return nil
}

func numberRows(rows []int32) {
	for i := range rows {
		rows[i] = int32(i)
	}
}

// tiedPages returns the pages that share one group of peers with this one, or it alone.
func (g *pager) tiedPages(number int) (first, end int) {
	pages := g.node.Pages
	tied := func(other int) bool {
		return pages[other].Exchange == pages[number].Exchange && pages[other].Span.First == pages[number].Span.First
	}
	for first = number; first > 0 && tied(first-1); {
		first--
	}
	for end = number + 1; end < len(pages) && tied(end); {
		end++
	}
	return first, end
}

// column returns a column that calls read, in a page's sorted order.
func (g *pager) column(pg *page, c plan.Column) *vector.Vector {
	return pg.values.Columns[plan.Position(g.read, c.ID)]
}

// A locator finds which step of a rising list a number falls on. It is quick if that is the same as last time.
type locator struct {
	steps []int64
	at    int
}

// locate returns the i for which steps[i] <= n < steps[i+1].
func (l *locator) locate(n int64) int {
	if n < l.steps[l.at] || n >= l.steps[l.at+1] {
		l.search(n)
	}
	return l.at
}

func (l *locator) search(n int64) {
	after, _ := slices.BinarySearch(l.steps, n+1)
	l.at = after - 1
}

// noPage stands for the page of a request that needs none.
const noPage = -1

// visit calls do once for each page that some requests name, with the numbers of those requests.
func (w *windower) visit(pages []int32, do func(pg *page, requests []int32) error) error {
	defer w.scratch.rewind(w.scratch.used)
	requests, own, n, none := w.scratch.take[int32](len(pages)+1), int32(w.own.number), 0, 0
	for i, number := range pages {
		requests[n] = int32(i)
		n, none = n+vector.Bit(number == own), none+vector.Bit(number == noPage)
	}
	used := w.scratch.used
	if n > 0 {
		if err := do(w.own, requests[:n]); err != nil {
			return err
		}
	}
	if n+none == len(pages) {
		return nil
	}
	// The requests for other pages, by a counting sort.
	ends := vector.Sized(&w.counts, len(w.starts))
	clear(ends)
	for _, number := range pages {
		if number != own && number != noPage {
			ends[number+1]++
		}
	}
	for number := range ends[1:] {
		ends[number+1] += ends[number]
	}
	for i, number := range pages {
		if number != own && number != noPage {
			requests[ends[number]] = int32(i)
			ends[number]++
		}
	}
	var start int32
	for number, end := range ends[:len(ends)-1] {
		if end == start {
			continue
		}
		w.scratch.rewind(used)
		pg, err := w.page(number)
		if err == nil {
			err = do(pg, requests[start:end])
		}
		if start = end; err != nil {
			return err
		}
	}
	return nil
}

// pagesOf returns the page of each number, given the number that each page starts at. A negative number has none.
func (w *windower) pagesOf(numbers, starts []int64) []int32 {
	pages, l, own := w.scratch.take[int32](len(numbers)), locator{steps: starts}, int32(w.own.number)
	if !w.isCut() {
		for i, n := range numbers {
			pages[i] = own | int32(n>>63)
		}
		return pages
	}
	for i, n := range numbers {
		if pages[i] = noPage; n >= 0 {
			pages[i] = int32(l.locate(n))
		}
	}
	return pages
}
