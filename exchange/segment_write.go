package exchange

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"time"

	"github.com/zeebo/xxh3"
)

// A large spill is cut into several segments, so that each can be deleted as soon as its rows have been read.
const (
	segmentsPerSpill  = 8
	leastSegmentBytes = 4 << 20
)

// A merge is some runs on their way to segments.
type merge struct {
	runs    []*run
	skip    []bool // for each partition
	encoder *blockEncoder
	// segmentBytes is the size at which a segment ends.
	segmentBytes int64
}

// A mergePlace is the next row of a merge.
type mergePlace struct{ partition, run, row int }

// writeSegments merges runs in order of partition, leaving out those marked in skip. If it fails, it leaves no file.
func (x *Exchange) writeSegments(runs []*run, skip []bool) (segments []*segment, err error) {
	m := merge{runs: runs, skip: skip, encoder: newBlockEncoder(x), segmentBytes: math.MaxInt64}
	defer m.encoder.close()
	// A store is better served by few objects.
	if !x.opts.Portable {
		var heldBytes int64
		for _, r := range runs {
			heldBytes += r.heldBytes()
		}
		m.segmentBytes = max(heldBytes/segmentsPerSpill, leastSegmentBytes)
	}
	out := bufio.NewWriterSize(nil, 256<<10)
	for from := m.seek(mergePlace{}); from.partition < len(skip); {
		seg, next := new(segment), from
		seg.path, seg.fileBytes, err = x.opts.Disk.create(func(file io.Writer) (err error) {
			seg.blocks, seg.textBytes = nil, nil // of an attempt in another directory
			out.Reset(timedWriter{file, &x.costs.write})
			if next, err = m.writeBlocks(out, seg, from); err != nil {
				return err
			}
			return writeIndex(out, seg.blocks)
		})
		if err != nil {
			for _, written := range segments {
				_ = x.opts.Disk.remove(written.path, written.fileBytes) // the disk's Close tries again
			}
			return nil, err
		}
		seg.locateBlocks()
		segments, from = append(segments, seg), next
	}
	return segments, nil
}

// seek returns the first place from at on that has a row, or one past the last partition.
func (m *merge) seek(at mergePlace) mergePlace {
	for at.partition < len(m.skip) {
		switch {
		case m.skip[at.partition] || at.run == len(m.runs):
			at = mergePlace{partition: at.partition + 1}
		case at.row == m.runs[at.run].rowsIn(at.partition):
			at.run, at.row = at.run+1, 0
		default:
			return at
		}
	}
	return at
}

// writeBlocks writes those of one segment, and returns the place where the next starts.
func (m *merge) writeBlocks(out io.Writer, seg *segment, at mergePlace) (mergePlace, error) {
	block := &m.encoder.next
	for offset := int64(0); at.partition < len(m.skip) && offset < m.segmentBytes; {
		partition := at.partition
		for full := false; !full && at.partition == partition; at = m.seek(at) {
			s := m.runs[at.run].spanOf(partition)
			s.from += at.row
			taken := block.add(s)
			at.row, full = at.row+taken, taken < s.rows()
		}
		rows := block.rows
		seg.textBytes = append(seg.textBytes, int32(block.textBytes))
		data, err := m.encoder.encode()
		if err != nil {
			return at, err
		}
		seg.blocks = append(seg.blocks, Block{uint32(partition), uint32(rows), offset, int64(len(data)), xxh3.Hash(data)})
		offset += int64(len(data))
		if _, err := out.Write(data); err != nil {
			return at, err
		}
	}
	return at, nil
}

// writeIndex ends a segment.
func writeIndex(out *bufio.Writer, blocks []Block) error {
	index, err := binary.Append(nil, binary.LittleEndian, blocks)
	if err != nil {
		return err
	}
	index = binary.LittleEndian.AppendUint64(index, xxh3.Hash(index))
	index = binary.LittleEndian.AppendUint32(index, uint32(len(blocks)))
	if _, err := out.Write(append(index, segmentMagic...)); err != nil {
		return err
	}
	return out.Flush()
}

type timedWriter struct {
	io.Writer
	spent *stopwatch
}

func (w timedWriter) Write(data []byte) (int, error) {
	defer w.spent.since(time.Now())
	return w.Writer.Write(data)
}
