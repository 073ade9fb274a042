package exchange

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/shufsql/shufsql/internal/memory"
)

// maxFetches is how many requests one reader has in flight.
const maxFetches = 16

// Expect says that these ranges will be read in this order, so that one request to a store can serve several.
// It is called before any is read.
func (x *Exchange) Expect(ranges ...Range) { x.expected = append(x.expected, ranges...) }

// A window is the stored blocks that a reader needs next.
type window struct {
	bytes  memory.Array[byte]
	blocks map[*Block][]byte
}

// fetch returns the bytes of the stored block that the reader has come to.
func (r *Reader) fetch(wanted spilledBlock) ([]byte, error) {
	w := &r.window
	if data, held := w.blocks[wanted.block]; held {
		return data, nil
	}
	w.blocks = nil
	blocks, size := r.upcoming()
	room, err := w.bytes.Scratch(r.x.opts.Memory, size)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(blocks, func(a, b spilledBlock) int {
		return cmp.Or(cmp.Compare(a.segment.path, b.segment.path), cmp.Compare(a.block.Offset, b.block.Offset))
	})
	fetched := make(map[*Block][]byte, len(blocks))
	var requests errgroup.Group
	requests.SetLimit(maxFetches)
	for len(blocks) > 0 {
		n, size := adjacent(blocks)
		run, data := blocks[:n], room[:size]
		blocks, room = blocks[n:], room[size:]
		part := func(b spilledBlock) []byte { return data[b.block.Offset-run[0].block.Offset:][:b.block.Bytes] }
		for _, b := range run {
			fetched[b.block] = part(b)
		}
		intact := func() bool {
			return !slices.ContainsFunc(run, func(b spilledBlock) bool { return xxh3.Hash(part(b)) != b.block.Checksum })
		}
		requests.Go(func() error { return r.x.opts.Fetch(run[0].segment.path, run[0].block.Offset, data, intact) })
	}
	if err := requests.Wait(); err != nil {
		return nil, err
	}
	w.blocks = fetched
	return fetched[wanted.block], nil
}

// adjacent returns how many of the first blocks follow each other in one segment, and their size.
func adjacent(blocks []spilledBlock) (n int, size int64) {
	first := blocks[0]
	for ; n < len(blocks) && blocks[n].segment == first.segment && blocks[n].block.Offset == first.block.Offset+size; n++ {
		size += blocks[n].block.Bytes
	}
	return n, size
}

// upcoming returns the next stored blocks that the reader needs: at least one, and as many as fit in a window.
func (r *Reader) upcoming() (blocks []spilledBlock, size int) {
	x, rest := r.x, r.rng
	x.mu.RLock()
	defer x.mu.RUnlock()
	rest.First = r.at.partition + 1
	ranges := []Range{{r.at.partition, rest.First, r.at.row, rest.EndRow}, rest}
	if at := slices.Index(x.expected, r.rng); at >= 0 {
		ranges = append(ranges, x.expected[at+1:]...)
	}
	listed := map[*Block]bool{}
	for _, rng := range ranges {
		for partition := rng.First; partition < rng.End; partition++ {
			for b := range x.storedIn(partition, rng.FirstRow, rng.EndRow) {
				if listed[b.block] {
					continue
				}
				if len(blocks) > 0 && size+int(b.block.Bytes) > x.opts.WindowBytes {
					return blocks, size
				}
				blocks, size, listed[b.block] = append(blocks, b), size+int(b.block.Bytes), true
			}
		}
	}
	return blocks, size
}

// storedIn yields the stored blocks that hold any of some rows of a partition.
func (x *Exchange) storedIn(partition int, firstRow, endRow int64) func(yield func(spilledBlock) bool) {
	return func(yield func(spilledBlock) bool) {
		var row int64
		for _, p := range x.pieces {
			s, ok := p.(*segment)
			if !ok || !s.stored {
				row += int64(p.rowsIn(partition))
				continue
			}
			for i, end := s.blocksOf(partition); i < end; i++ {
				if endRow > 0 && row >= endRow {
					return
				}
				if row += int64(s.blocks[i].Rows); row > firstRow && !yield(spilledBlock{s, &s.blocks[i]}) {
					return
				}
			}
		}
	}
}
