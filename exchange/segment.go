package exchange

// A segment file, little-endian:
//
//	block...   each a whole Arrow IPC stream of one record batch, in order of partition
//	entry...   32 bytes for each block: partition u32, rows u32, offset u64, bytes u64, XXH3 of the block u64
//	footer     XXH3 of the entries u64, number of blocks u32, "SHX1"

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/zeebo/xxh3"
)

const (
	segmentMagic = "SHX1"
	entryBytes   = 32
	footerBytes  = 16
)

// ErrCorrupt is wrapped by the error for a segment that is not as it was written.
var ErrCorrupt = errors.New("spill segment is corrupt")

// A Block is one entry of a segment's index.
type Block struct {
	Partition, Rows uint32
	Offset, Bytes   int64
	Checksum        uint64
}

// A segment is rows on disk. It never changes once written.
type segment struct {
	path      string
	fileBytes int64
	blocks    []Block
	textBytes []int32 // of each block, before compression
	starts    []int32 // the first block of each partition, then the number of blocks
	stored    bool    // in a store, where path is its name
}

type spilledBlock struct {
	segment *segment
	block   *Block
}

func (s *segment) rowsIn(partition int) (rows int) {
	for _, b := range s.blocks[s.starts[partition]:s.starts[partition+1]] {
		rows += int(b.Rows)
	}
	return rows
}

// find returns the block that holds one of a partition's rows, and the row's position in it.
func (s *segment) find(partition, row int) (spilledBlock, int) {
	i := s.starts[partition]
	for ; row >= int(s.blocks[i].Rows); i++ {
		row -= int(s.blocks[i].Rows)
	}
	return spilledBlock{s, &s.blocks[i]}, row
}

// writeSegment merges runs into a segment, leaving out the partitions marked in skip.
func (x *Exchange) writeSegment(runs []*run, skip []bool) (*segment, error) {
	seg := &segment{starts: make([]int32, x.partitions+1)}
	var err error
	seg.path, seg.fileBytes, err = x.opts.Disk.create(func(file io.Writer) error {
		seg.blocks, seg.textBytes = nil, nil // of an attempt in another directory
		out := bufio.NewWriterSize(timedWriter{file, &x.costs.write}, 256<<10)
		if err := x.writeBlocks(out, seg, runs, skip); err != nil {
			return err
		}
		index, err := binary.Append(nil, binary.LittleEndian, seg.blocks)
		if err != nil {
			return err
		}
		index = binary.LittleEndian.AppendUint64(index, xxh3.Hash(index))
		index = binary.LittleEndian.AppendUint32(index, uint32(len(seg.blocks)))
		if _, err := out.Write(append(index, segmentMagic...)); err != nil {
			return err
		}
		return out.Flush()
	})
	return seg, err
}

func (x *Exchange) writeBlocks(out io.Writer, seg *segment, runs []*run, skip []bool) error {
	encoder := newBlockEncoder(x)
	defer encoder.close()
	var offset int64
	flush := func(partition int) error {
		rows := encoder.next.rows
		if rows == 0 {
			return nil
		}
		seg.textBytes = append(seg.textBytes, int32(encoder.next.textBytes))
		data, err := encoder.encode()
		if err != nil {
			return err
		}
		seg.blocks = append(seg.blocks, Block{uint32(partition), uint32(rows), offset, int64(len(data)), xxh3.Hash(data)})
		offset += int64(len(data))
		_, err = out.Write(data)
		return err
	}
	for partition := range x.partitions {
		for _, r := range runs {
			if skip[partition] || r.rowsIn(partition) == 0 {
				continue
			}
			for s := r.spanOf(partition); ; {
				if s.from += encoder.next.add(s); s.rows() == 0 {
					break
				}
				if err := flush(partition); err != nil {
					return err
				}
			}
		}
		if err := flush(partition); err != nil {
			return err
		}
		seg.starts[partition+1] = int32(len(seg.blocks))
	}
	return nil
}

type timedWriter struct {
	io.Writer
	spent *stopwatch
}

func (w timedWriter) Write(data []byte) (int, error) {
	defer w.spent.since(time.Now())
	return w.Writer.Write(data)
}

// read fills data with a block's bytes and verifies them. The file is open only meanwhile,
// so any number of segments can be read at once.
func (b spilledBlock) read(disk *Disk, data []byte) error {
	file, err := disk.fs().Open(b.segment.path)
	if err == nil {
		_, err = file.ReadAt(data, b.block.Offset)
		_ = file.Close() // it was only read
	}
	if errors.Is(err, io.EOF) || err == nil && xxh3.Hash(data) != b.block.Checksum {
		return fmt.Errorf("%s: %w: the block at byte %d fails its checksum", b.segment.path, ErrCorrupt, b.block.Offset)
	} else if err != nil {
		return fmt.Errorf("reading back a spill: %w", err)
	}
	return nil
}

// ReadIndex returns the blocks of a segment file of the given size.
func ReadIndex(file io.ReaderAt, fileBytes int64) ([]Block, error) {
	var footer [footerBytes]byte
	if fileBytes < footerBytes {
		return nil, fmt.Errorf("%w: it has no footer", ErrCorrupt)
	}
	if _, err := file.ReadAt(footer[:], fileBytes-footerBytes); err != nil {
		return nil, err
	}
	count := int64(binary.LittleEndian.Uint32(footer[8:]))
	start := fileBytes - footerBytes - count*entryBytes
	if string(footer[12:]) != segmentMagic || start < 0 {
		return nil, fmt.Errorf("%w: it has no footer", ErrCorrupt)
	}
	index := make([]byte, count*entryBytes)
	if _, err := file.ReadAt(index, start); err != nil {
		return nil, err
	}
	if xxh3.Hash(index) != binary.LittleEndian.Uint64(footer[:]) {
		return nil, fmt.Errorf("%w: the index fails its checksum", ErrCorrupt)
	}
	blocks := make([]Block, count)
	if _, err := binary.Decode(index, binary.LittleEndian, blocks); err != nil {
		return nil, err
	}
	var last Block
	for _, b := range blocks {
		if b.Offset != last.Offset+last.Bytes || b.Bytes <= 0 || b.Bytes > start-b.Offset || b.Rows == 0 || b.Partition < last.Partition {
			return nil, fmt.Errorf("%w: the index does not match the blocks", ErrCorrupt)
		}
		last = b
	}
	return blocks, nil
}
