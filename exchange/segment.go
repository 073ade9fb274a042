package exchange

// A segment file, little-endian:
//
//	block...   each a whole Arrow IPC stream of one record batch, in order of partition
//	entry...   32 bytes for each block: partition u32, rows u32, offset u64, bytes u64, XXH3 of the block u64
//	footer     XXH3 of the entries u64, number of blocks u32, "SHX1"

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"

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

// A segment is rows on disk. Its file never changes once written.
type segment struct {
	path      string
	fileBytes int64
	blocks    []Block
	textBytes []int32 // of each block, before compression
	first     int     // partition
	starts    []int32 // the first block of each partition from first on, then the number of blocks
	stored    bool    // in a store, where path is its name

	// The rows that have not been released, for each partition from first on and in all. A stored segment keeps no count.
	wanted     []int64
	wantedRows int64
}

// locateBlocks notes where each partition's blocks start.
func (s *segment) locateBlocks() {
	if len(s.blocks) == 0 {
		return
	}
	s.first = int(s.blocks[0].Partition)
	s.starts = make([]int32, int(s.blocks[len(s.blocks)-1].Partition)-s.first+2)
	for _, b := range s.blocks {
		s.starts[int(b.Partition)-s.first+1]++
	}
	for i := 1; i < len(s.starts); i++ {
		s.starts[i] += s.starts[i-1]
	}
}

// blocksOf returns the positions of a partition's blocks.
func (s *segment) blocksOf(partition int) (first, end int32) {
	if at := partition - s.first; at >= 0 && at+1 < len(s.starts) {
		return s.starts[at], s.starts[at+1]
	}
	return 0, 0
}

type spilledBlock struct {
	segment *segment
	block   *Block
}

func (s *segment) rowsIn(partition int) (rows int) {
	first, end := s.blocksOf(partition)
	for _, b := range s.blocks[first:end] {
		rows += int(b.Rows)
	}
	return rows
}

// find returns the block that holds one of a partition's rows, and the row's position in it.
func (s *segment) find(partition, row int) (spilledBlock, int) {
	i, _ := s.blocksOf(partition)
	for ; row >= int(s.blocks[i].Rows); i++ {
		row -= int(s.blocks[i].Rows)
	}
	return spilledBlock{s, &s.blocks[i]}, row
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
