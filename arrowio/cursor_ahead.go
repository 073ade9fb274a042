package arrowio

import (
	"sync"

	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/internal/parquet"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
)

const (
	partsAhead = 16
	// A larger part keeps enough requests under way by itself.
	maxAheadPartBytes = 4 << 20
	// Above this, it is better to wait for what the page index says.
	maxAheadIndexedBytes = 256 << 10
)

// A readAhead fetches small remote parts before a cursor comes to them, since otherwise each thread would
// wait for one response at a time. The cursors of one scan share it, because none knows which part it will get next.
type readAhead struct {
	mu      sync.Mutex
	cursors int
	seen    map[int]bool // parts that were started, fetched or passed over
	fetched map[int]fetchedPart
	bytes   int64
}

type fetchedPart struct {
	group *parquet.Group
	bytes int64
}

// joinReadAhead returns that of a scan, which is known by its first column.
func (s *parquetScanner) joinReadAhead(first plan.ColumnID) *readAhead {
	shared, _ := s.readAheads.LoadOrStore(first, new(readAhead))
	r := shared.(*readAhead)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cursors++; r.cursors == 1 {
		r.seen, r.fetched, r.bytes = map[int]bool{}, map[int]fetchedPart{}, 0
	}
	return r
}

func (r *readAhead) leave() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.cursors--; r.cursors == 0 {
		for _, part := range r.fetched {
			part.group.Close()
		}
	}
}

// advance returns the group in which a cursor's part is being fetched, or nil, and starts to fetch those after it.
func (r *readAhead) advance(c *parquetCursor) *parquet.Group {
	r.mu.Lock()
	defer r.mu.Unlock()
	taken := r.fetched[c.part]
	delete(r.fetched, c.part)
	r.seen[c.part], r.bytes = true, r.bytes-taken.bytes
	mostBytes := min(storage.PrefetchBytes, c.scanner.resources.LimitBytes/16)
	for part := c.part + 1; part <= c.part+partsAhead && part < len(c.scanner.parts) && r.bytes < mostBytes; part++ {
		if r.seen[part] {
			continue
		}
		r.seen[part] = true
		if fetched := c.fetchAhead(part); fetched.group != nil {
			r.fetched[part], r.bytes = fetched, r.bytes+fetched.bytes
		}
	}
	return taken.group
}

// fetchAhead starts to fetch a part if that is worthwhile, and never waits. It leaves any fault to the cursor that reads the part.
func (c *parquetCursor) fetchAhead(part int) fetchedPart {
	s := c.scanner
	file := &s.files[s.parts[part].File]
	group := &file.Groups[s.groups[part]]
	ahead := &parquetCursor{ctx: c.ctx, scanner: s, scan: c.scan, group: newGroup(s.resources.Memory), columns: make([]scannedColumn, len(c.columns))}
	if !file.remote || !group.IsKept() || ahead.moveTo(part) != nil || !ahead.mayPass() {
		return fetchedPart{}
	}
	ranges, bytes := ahead.pageRanges(0, group.Rows), int64(0)
	for _, r := range ranges {
		bytes += min(max(r.Size, 0), maxAheadPartBytes+1)
	}
	if bytes > maxAheadPartBytes || bytes > maxAheadIndexedBytes && group.Indexed && len(eval.Prunable(c.scan.Filters)) > 0 || ahead.group.Expect(ranges) != nil {
		ahead.group.Close()
		return fetchedPart{}
	}
	return fetchedPart{ahead.group, bytes}
}
