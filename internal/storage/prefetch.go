package storage

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"sort"

	"github.com/shufsql/shufsql/internal/memory"
)

const (
	// maxGapBytes takes less time to fetch than a request of its own does.
	maxGapBytes   = 64 << 10
	minPieceBytes = 32 << 10
	maxPieceBytes = 4 << 20
	// maxRequests is how many a reader has under way.
	maxRequests = 16
	// behindBytes is how far a reader may step back at no cost, as it does after reading too much for a page header.
	behindBytes = 8 << 10

	// Reads that were not expected are fetched ahead more and more, for as long as they follow each other.
	maxUnexpectedPieceBytes = 1 << 20
	maxUnexpectedAhead      = 3
)

// A remoteReader fetches a file in pieces, ahead of its reads.
type remoteReader struct {
	ctx      context.Context
	file     *remoteFile
	requests chan struct{} // a semaphore

	lanes      []*lane // by start
	unexpected lane
	lastEnd    int64 // of the last read that was not expected
}

// A lane is a range that is read from its start to its end, or else is one piece.
type lane struct {
	start, end int64
	pieceBytes int64
	ahead      int // pieces to fetch beyond the one that is being read
	mem        memory.Allocator
	pieces     []*piece // each follows the one before
}

type piece struct {
	start  int64
	data   []byte
	cancel context.CancelFunc
	done   chan struct{}
	err    error
}

func (p *piece) end() int64 { return p.start + int64(len(p.data)) }

func (f *remoteFile) Open(ctx context.Context) (Reader, error) {
	return &remoteReader{ctx: ctx, file: f, requests: make(chan struct{}, maxRequests), unexpected: lane{end: f.size, mem: memory.Heap{}}}, nil
}

func (r *remoteReader) Expect(ranges []Range, mem memory.Allocator) error {
	r.Close()
	r.lanes = planLanes(ranges, r.file.size)
	for _, l := range r.lanes {
		l.mem = mem
		if err := r.fetchFrom(l, l.start); err != nil {
			return err
		}
	}
	return nil
}

// planLanes merges small ranges that are close, and shares PrefetchBytes among the large ones.
func planLanes(ranges []Range, fileSize int64) (lanes []*lane) {
	ranges = slices.DeleteFunc(slices.Clone(ranges), func(r Range) bool { return r.Size <= 0 || r.Offset < 0 || r.Offset >= fileSize })
	slices.SortFunc(ranges, func(a, b Range) int { return cmp.Compare(a.Offset, b.Offset) })
	var total float64
	for i := range ranges {
		ranges[i].Size = min(ranges[i].Size, fileSize-ranges[i].Offset)
		total += float64(ranges[i].Size)
	}
	// Ranges are read at the same pace, so each gets a share in proportion to its size.
	part, spareBytes := min(PrefetchBytes/total, 1), int64(PrefetchBytes/4)
	for _, r := range ranges {
		end, share := r.Offset+r.Size, max(int64(float64(r.Size)*part)+1, 2*minPieceBytes)
		if r.Size > min(share, maxPieceBytes) {
			pieceBytes := min(max(share/4, minPieceBytes), maxPieceBytes)
			lanes = append(lanes, &lane{start: r.Offset, end: end, pieceBytes: pieceBytes, ahead: int(share/pieceBytes) - 1})
			continue
		}
		if n := len(lanes); n > 0 {
			last := lanes[n-1]
			if gap := r.Offset - last.end; last.ahead == 0 && gap <= min(maxGapBytes, spareBytes) && end-last.start <= maxPieceBytes {
				last.end, spareBytes = max(last.end, end), spareBytes-max(gap, 0)
				continue
			}
		}
		lanes = append(lanes, &lane{start: r.Offset, end: end, pieceBytes: maxPieceBytes})
	}
	return lanes
}

// fetchFrom makes a lane's pieces cover an offset and what is ahead of it, and drops those that are behind.
func (r *remoteReader) fetchFrom(l *lane, offset int64) error {
	if n := len(l.pieces); n > 0 && (offset < l.pieces[0].start || offset > l.pieces[n-1].end()) {
		l.drop(n)
	}
	for len(l.pieces) > 0 && l.pieces[0].end()+behindBytes <= offset {
		l.drop(1)
	}
	next, ahead := offset, -1
	for _, p := range l.pieces {
		if next = p.end(); next > offset {
			ahead++
		}
	}
	for ; ahead < l.ahead && next < l.end; ahead++ {
		data, err := l.mem.Alloc(int(min(l.pieceBytes, l.end-next)))
		if err != nil {
			return err
		}
		l.pieces, next = append(l.pieces, r.fetch(data, next)), next+int64(len(data))
	}
	return nil
}

func (r *remoteReader) fetch(data []byte, offset int64) *piece {
	ctx, cancel := context.WithCancel(r.ctx)
	p := &piece{start: offset, data: data, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(p.done)
		select {
		case r.requests <- struct{}{}:
			p.err = r.file.read(ctx, data, offset)
			<-r.requests
		case <-ctx.Done():
			p.err = context.Cause(ctx)
		}
	}()
	return p
}

// drop frees a lane's first n pieces, once nothing writes to them.
func (l *lane) drop(n int) {
	for _, p := range l.pieces[:n] {
		p.cancel()
	}
	for _, p := range l.pieces[:n] {
		<-p.done
		l.mem.Free(p.data)
	}
	l.pieces = slices.Delete(l.pieces, 0, n)
}

// laneAt returns the lane for a read.
func (r *remoteReader) laneAt(offset int64, size int) *lane {
	// Ranges may overlap a little, so the last lane that starts early enough is not always the only one.
	for at := sort.Search(len(r.lanes), func(i int) bool { return r.lanes[i].start > offset }) - 1; at >= 0; at-- {
		if l := r.lanes[at]; offset < l.end {
			return l
		}
	}
	l := &r.unexpected
	switch {
	case offset != r.lastEnd || l.pieceBytes == 0:
		l.pieceBytes, l.ahead = min(max(int64(size), minPieceBytes), maxUnexpectedPieceBytes), min(size/maxUnexpectedPieceBytes, maxUnexpectedAhead)
	case len(l.pieces) > 0 && offset < l.pieces[len(l.pieces)-1].end() && l.pieceBytes < maxUnexpectedPieceBytes:
	case l.pieceBytes < maxUnexpectedPieceBytes:
		l.pieceBytes = min(4*l.pieceBytes, maxUnexpectedPieceBytes)
	default:
		l.ahead = maxUnexpectedAhead
	}
	return l
}

func (r *remoteReader) ReadAt(dst []byte, offset int64) (done int, err error) {
	if offset < 0 {
		return 0, errors.New("a read starts before the file")
	}
	var l *lane
	for done < len(dst) {
		if offset >= r.file.size {
			return done, io.EOF
		}
		if l == nil || offset >= l.end {
			l = r.laneAt(offset, len(dst)-done)
		}
		if err := r.fetchFrom(l, offset); err != nil {
			return done, err
		}
		p := l.pieces[slices.IndexFunc(l.pieces, func(p *piece) bool { return offset < p.end() })]
		if <-p.done; p.err != nil {
			return done, p.err
		}
		n := copy(dst[done:], p.data[offset-p.start:])
		if done, offset = done+n, offset+int64(n); l == &r.unexpected {
			r.lastEnd = offset
		}
	}
	return done, nil
}

func (r *remoteReader) Close() {
	for _, l := range append(r.lanes, &r.unexpected) {
		l.drop(len(l.pieces))
	}
	r.lanes = nil
}
