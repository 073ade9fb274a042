package aqe

import (
	"math"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/planner/plan"
)

const (
	// pageRows is about the most rows that a window sorts and computes near the cache.
	pageRows = 32 << 10
	// A partition of up to leastCutRows is not worth another exchange, and one of over mostUncutRows always is.
	leastCutRows, mostUncutRows = 64 << 10, 256 << 10
)

// A PageCost is the memory that a window takes for a page: so many copies of its rows, and more for each row.
type PageCost struct{ Copies, RowBytes int64 }

// A Paging is how large a window's pages should be, and may be.
type Paging struct {
	PageCost
	settings             Settings
	targetRows, mostRows int64
}

// A Range is a partition of an exchange that holds a window's rows.
type Range struct {
	exchange.Size
	Exchange, Partition int
	// Group, unless it is zero, numbers the one partition of the window that it holds some of.
	Group int
	// Tied says that all its keys are equal, so that it can be cut anywhere.
	Tied bool
}

// NewPaging returns the sizes for a window over so many rows. Without the salt rule, only memory cuts a partition.
func NewPaging(rows int64, cost PageCost, s Settings) Paging {
	p := Paging{PageCost: cost, settings: s, targetRows: pageRows}
	p.mostRows = min(max(rows/int64(2*s.Parallelism), leastCutRows), mostUncutRows)
	switch {
	case s.ForceSplit:
		p.targetRows = min(max(rows/16, 1), pageRows)
		p.mostRows = 3 * p.targetRows
	case !s.Allows(SaltRule):
		p.mostRows = math.MaxInt32
	}
	return p
}

func (p Paging) bytes(size exchange.Size) int64 { return p.Copies*size.Bytes + p.RowBytes*size.Rows }

// Overflows reports whether some rows are too many for one page.
func (p Paging) Overflows(size exchange.Size) bool {
	return size.Rows > p.mostRows || size.Rows > 1 && p.bytes(size) > p.settings.TaskBytes
}

// Count returns how many pages some rows should make.
func (p Paging) Count(size exchange.Size) int {
	return int(max((size.Rows-1)/p.targetRows, p.bytes(size)/(p.settings.TaskBytes/2))) + 1
}

// RangeTasks returns tasks that share the rows of some ranges of one exchange. Boundaries is as for Paging.Pages.
func RangeTasks(ranges []Range, boundaries func(r Range, n int) []int64, s Settings) Wave {
	var total exchange.Size
	for _, r := range ranges {
		total = total.Plus(r.Size)
	}
	p := &packer{target: s.taskWork(work(total))}
	for _, r := range ranges {
		rows := boundaries(r, int(work(r.Size)/p.target)+1)
		for i, end := range rows[1:] {
			p.add(plan.Slice{Source: plan.Span{First: r.Partition, End: r.Partition + 1, FirstRow: rows[i], EndRow: end}}, work(r.Size)/float64(len(rows)-1))
		}
	}
	return p.wave
}

// Pages are a window's pages, in order.
type Pages struct {
	List  []plan.Page
	sizes []exchange.Size
}

// Pages packs small neighbours among some ranges, which are in order, and cuts the tied ones that are large.
// No other may overflow. Boundaries returns the rows that cut a range into at most n of equal bytes.
func (p Paging) Pages(ranges []Range, boundaries func(r Range, n int) []int64) Pages {
	var pages []plan.Page
	var sizes []exchange.Size
	var groups []int // of each page
	for len(ranges) > 0 {
		r, taken := ranges[0], 1
		for size := r.Size; taken < len(ranges); taken++ {
			next := ranges[taken]
			if size = size.Plus(next.Size); r.Rows == 0 || next.Exchange != r.Exchange || next.Partition != r.Partition+taken ||
				next.Rows > 0 && (next.Group != r.Group || p.Count(size) > 1) {
				break
			}
			r.Size, r.Tied = size, r.Tied && next.Rows == 0
		}
		for _, span := range p.cut(r, taken, boundaries) {
			size := r.Size
			if rows := span.EndRow - span.FirstRow; rows > 0 {
				size = exchange.Size{Rows: rows, Bytes: r.Bytes / r.Rows * rows}
			}
			pages = append(pages, plan.Page{Exchange: r.Exchange, Span: span, Rows: size.Rows, Tied: r.Tied})
			sizes, groups = append(sizes, size), append(groups, r.Group)
		}
		ranges = ranges[taken:]
	}
	for first, end := 0, 0; first < len(pages); first = end {
		for end++; end < len(pages) && groups[first] != 0 && groups[end] == groups[first]; {
			end++
		}
		for i := first; i < end; i++ {
			pages[i].First, pages[i].End = first, end
		}
	}
	return Pages{pages, sizes}
}

// cut returns the spans of a range that starts so many partitions: one, unless it is empty, or tied and large.
func (p Paging) cut(r Range, partitions int, boundaries func(r Range, n int) []int64) (spans []plan.Span) {
	switch count := p.Count(r.Size); {
	case r.Rows == 0:
	case !r.Tied || count == 1:
		spans = append(spans, plan.Span{First: r.Partition, End: r.Partition + partitions})
	default:
		// Equal bytes may be very unequal rows.
		rows, most := boundaries(r, count), min(2*p.targetRows, max(p.settings.TaskBytes/2/p.RowBytes, 1))
		for i, end := range rows[1:] {
			for first := rows[i]; first < end; first += most {
				spans = append(spans, plan.Span{First: r.Partition, End: r.Partition + 1, FirstRow: first, EndRow: min(first+most, end)})
			}
		}
	}
	return spans
}

// Tasks returns tasks that take some of the pages, in order.
//
// A task that starts within a partition must first tally so many rows, or an unknown number if that is negative.
// It then takes enough pages, as one slice, to be worth that.
func (pages Pages) Tasks(wanted func(plan.Page) bool, talliedRows int64, s Settings) Wave {
	var total exchange.Size
	for i, page := range pages.List {
		if wanted(page) {
			total = total.Plus(pages.sizes[i])
		}
	}
	p := s.newPacker(work(total))
	for first, end := 0, 1; first < len(pages.List); first, end = end, end+1 {
		page, size := pages.List[first], pages.sizes[first]
		if !wanted(page) {
			continue
		}
		if talliedRows != 0 {
			all := sum(pages.sizes[page.First:page.End]).Rows
			least := min(talliedRows, all/2)
			if talliedRows < 0 {
				least = all / int64(s.Parallelism)
			}
			for ; end < page.End && (size.Rows < least || work(size.Plus(pages.sizes[end])) <= p.target); end++ {
				size = size.Plus(pages.sizes[end])
			}
		}
		p.add(plan.Slice{Source: plan.Span{First: first, End: end}}, work(size))
	}
	return p.wave
}

// SaltWindow reports how a window's partitions were cut.
func SaltWindow(pages Pages, s Settings) Decision {
	var largest exchange.Size
	var cut, ranges int
	for i, page := range pages.List {
		if !page.IsCut() || i != page.First {
			continue
		}
		cut++
		if size := sum(pages.sizes[i:page.End]); work(size) > work(largest) {
			largest, ranges = size, page.End-page.First
		}
	}
	total := sum(pages.sizes)
	switch {
	case cut > 0:
		return SaltRule.decide(true, "the window's largest partition holds %.0f%% of %s rows and %.0f%% of %s, and is cut by its order into %d ranges; %d partitions are cut in all",
			percent(largest.Rows, total.Rows), countOf(total.Rows), percent(largest.Bytes, total.Bytes), bytesOf(total.Bytes), ranges, cut)
	case !s.Allows(SaltRule):
		return SaltRule.disabled()
	}
	return SaltRule.decide(false, "each partition of the window's %s rows fits one task", countOf(total.Rows))
}
