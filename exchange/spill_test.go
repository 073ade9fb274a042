package exchange

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	"golang.org/x/sync/errgroup"
	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/vector"
)

var arrowHeap = arrowmemory.DefaultAllocator

// A rig is an exchange with a pool and a disk of its own.
type rig struct {
	t    rapid.TB
	x    *Exchange
	pool *memory.Pool
	dir  string
}

func newRig(t rapid.TB, dir string, limitBytes int64, opts Options) *rig {
	pool := memory.NewPool(limitBytes)
	opts.Schema, opts.Memory = cmp.Or(opts.Schema, numberedSchema), pool.NewAccount()
	opts.Disk = cmp.Or(opts.Disk, NewDisk([]string{dir}, 0))
	x := newExchange(t, opts)
	pool.Register(x)
	return &rig{t, x, pool, dir}
}

func (r *rig) files() []string {
	files, err := filepath.Glob(filepath.Join(r.dir, "*", "*.segment*"))
	must(r.t, err)
	return files
}

// close checks that the exchange leaves nothing behind.
func (r *rig) close() {
	r.t.Helper()
	disk := r.x.opts.Disk
	must(r.t, errors.Join(r.x.Close(), r.x.Close()))
	if r.pool.UsedBytes() != 0 || r.x.HeldBytes() != 0 || disk.usedBytes.Load() != 0 || len(r.files()) > 0 {
		r.t.Errorf("left %d bytes in the pool, %d held and %d on disk in %v", r.pool.UsedBytes(), r.x.HeldBytes(), disk.usedBytes.Load(), r.files())
	}
	must(r.t, errors.Join(disk.Close(), r.pool.Close()))
	if left, _ := os.ReadDir(r.dir); len(left) > 0 {
		r.t.Errorf("the disk left %v", left)
	}
}

// spill writes rows, moves them all to one segment and returns it.
func (r *rig) spill(rec arrow.RecordBatch) (path string, data []byte) {
	must(r.t, errors.Join(write(r.x, rec), r.x.Spill(math.MaxInt64)))
	path = r.files()[0]
	data, err := os.ReadFile(path)
	must(r.t, err)
	return path, data
}

func TestWritersFitASmallPoolBySpilling(t *testing.T) {
	for _, method := range []Method{DirectMethod, SortMethod} {
		const writers, rows = 3, 40_000
		rig := newRig(t, t.TempDir(), 64*int64(max(os.Getpagesize(), 32<<10)), Options{Keys: []int{0}, Partitions: 4, Method: method, BufferBytes: 128 << 10})
		var group errgroup.Group
		for i := range writers {
			group.Go(func() error { return write(rig.x, numbered(i*rows, rows)) })
		}
		must(t, group.Wait())
		got, want := slices.Concat(readPartitions(t, rig.x)...), arrowtest.Rows(numbered(0, writers*rows))
		slices.Sort(got)
		slices.Sort(want)
		if sameRows(t, got, want); rig.x.Costs().SpilledRows == 0 {
			t.Error("nothing spilled")
		}
		rig.close()
	}
}

type failingMemory struct {
	Memory
	allowed int
}

func (m *failingMemory) Alloc(size int) ([]byte, error) {
	if m.allowed--; m.allowed == -1 {
		return nil, memory.ErrLimit
	}
	return m.Memory.Alloc(size)
}

func TestEachAllocationMayFail(t *testing.T) {
	rec := numbered(0, 5000)
	for _, method := range []Method{DirectMethod, SortMethod} {
		for allowed, failed := 0, true; failed; allowed++ {
			rig := newRig(t, t.TempDir(), 1<<30, Options{Keys: []int{0}, Partitions: 2, Method: method})
			mem := &failingMemory{rig.x.opts.Memory, allowed}
			rig.x.opts.Memory = mem
			err := write(rig.x, rec)
			if err == nil {
				_, err = read(rig.x, Range{End: 2}, nil)
			}
			if failed = mem.allowed < 0; failed != errors.Is(err, memory.ErrLimit) {
				t.Fatalf("method %d, with %d allocations allowed: %v", method, allowed, err)
			}
			rig.close()
		}
	}
}

func TestReleasedPartitionsAreNotKeptOrSpilled(t *testing.T) {
	for _, method := range []Method{DirectMethod, SortMethod} {
		rig := newRig(t, t.TempDir(), 1<<30, Options{Keys: []int{0}, Partitions: 4, Method: method})
		x := rig.x
		must(t, write(x, numbered(0, 3000)))
		all, held := readPartitions(t, x), x.HeldBytes()
		x.Release(Range{First: 1, End: 3})
		if freed := x.HeldBytes() < held; freed != (method == DirectMethod) {
			t.Errorf("method %d holds %d bytes of %d", method, x.HeldBytes(), held)
		}
		must(t, x.Spill(math.MaxInt64))
		if got, want := x.Costs().SpilledRows, len(all[0])+len(all[3]); got != int64(want) {
			t.Errorf("spilled %d rows, want %d", got, want)
		}
		got, err := read(x, Range{First: 3, End: 4}, nil)
		must(t, err)
		sameRows(t, got, all[3])
		_, err = read(x, Range{End: 2}, nil)
		failsWith(t, err, "released")

		must(t, write(x, numbered(0, 3000)))
		if x.Release(Range{End: 4}); rig.pool.UsedBytes() != 0 {
			t.Errorf("%d bytes are in use with every partition released", rig.pool.UsedBytes())
		}
		rig.close()
	}
}

func TestSegmentsGoAsTheirRowsAreReleased(t *testing.T) {
	for name, partitions := range map[string]int{"whole partitions": 8, "parts of one": 1} {
		rig := newRig(t, t.TempDir(), 1<<30, Options{Keys: []int{0}, Partitions: partitions, Compression: Uncompressed})
		x := rig.x
		must(t, errors.Join(write(x, numbered(0, 700_000)), x.Spill(math.MaxInt64)))
		const eighths = 8
		rangeOf := func(i int) Range {
			if partitions == eighths {
				return Range{First: i, End: i + 1}
			}
			rows := x.Stats().Rows
			return Range{End: 1, FirstRow: int64(i) * rows / eighths, EndRow: int64(i+1) * rows / eighths}
		}
		var rows int
		files := []int{len(rig.files())}
		// From the middle, so that a file has released rows on either side of those that are still wanted.
		for _, i := range []int{4, 3, 5, 2, 6, 1, 7, 0} {
			got, err := read(x, rangeOf(i), nil)
			must(t, err)
			x.Release(rangeOf(i))
			_, err = read(x, rangeOf(i), nil)
			failsWith(t, err, "released")
			x.mu.Lock()
			err = x.awaitDeletions()
			x.mu.Unlock()
			must(t, err)
			rows, files = rows+len(got), append(files, len(rig.files()))
		}
		if rows != 700_000 || files[0] < 3 || files[6] == files[0] || files[eighths] != 0 {
			t.Errorf("%s: %d rows were read, while the files went %v", name, rows, files)
		}
		rig.close()
	}
}

func TestASpillOfSeveralSegmentsFailsOrMovesAsOne(t *testing.T) {
	dirs, rec := []string{t.TempDir(), t.TempDir()}, numbered(0, 400_000)
	for _, dirs := range [][]string{dirs[:1], dirs} {
		disk, renames := NewDisk(dirs, 0), 0
		disk.Fault = func(op, _ string) error {
			if renames += vector.Bit(op == "rename"); op == "rename" && renames == 2 {
				return errors.New("a fault")
			}
			return nil
		}
		rig := newRig(t, dirs[0], 1<<30, Options{Disk: disk, Compression: Uncompressed})
		must(t, write(rig.x, rec))
		if err := rig.x.Spill(math.MaxInt64); renames < 2 || (err != nil) != (len(dirs) == 1) || err != nil && len(rig.files()) > 0 {
			t.Errorf("with %d directories, the spill gave %v and left %v", len(dirs), err, rig.files())
		}
		sameRows(t, readPartitions(t, rig.x)[0], arrowtest.Rows(rec))
		rig.close()
	}
}

func TestAStockReaderOpensSpilledBlocks(t *testing.T) {
	for _, codec := range []Compression{LZ4, Zstd, Uncompressed} {
		rig := newRig(t, t.TempDir(), 1<<30, Options{Keys: []int{0}, Partitions: 2, Compression: codec})
		// These keys need all 64 bits, so that a block has the exchange's own schema.
		_, data := rig.spill(numbered(1<<40, 40_000))
		blocks, err := ReadIndex(bytes.NewReader(data), int64(len(data)))
		if must(t, err); len(blocks) <= 2 {
			t.Errorf("%d blocks, want several for each partition", len(blocks))
		}
		got := make([][]string, 2)
		for _, block := range blocks {
			stream, err := ipc.NewReader(io.NewSectionReader(bytes.NewReader(data), block.Offset, block.Bytes))
			must(t, err)
			rec, err := stream.Read()
			if must(t, err); rec.NumRows() != int64(block.Rows) {
				t.Errorf("%+v has %d rows", block, rec.NumRows())
			}
			got[block.Partition] = append(got[block.Partition], arrowtest.Rows(rec)...)
		}
		for p, want := range readPartitions(t, rig.x) {
			sameRows(t, got[p], want)
		}
		if raw := rig.x.Stats().Bytes; codec != Uncompressed && int64(len(data)) > raw/2 {
			t.Errorf("codec %d wrote %d bytes of %d", codec, len(data), raw)
		}
		rig.close()
	}
}

func TestDamagedSegmentsAreCorrupt(t *testing.T) {
	rig := newRig(t, t.TempDir(), 1<<30, Options{Keys: []int{0}, Partitions: 2})
	defer rig.close()
	path, data := rig.spill(numbered(0, 20))
	indexStart := len(data) - footerBytes - 2*entryBytes
	for at := range data {
		flipped := slices.Clone(data)
		flipped[at] ^= 1 << (at % 8)
		for _, damaged := range [][]byte{flipped, data[:at]} {
			var err error
			switch {
			case at >= indexStart:
				_, err = ReadIndex(bytes.NewReader(damaged), int64(len(damaged)))
			case at%5 == 0:
				must(t, os.WriteFile(path, damaged, 0o600))
				_, err = read(rig.x, Range{End: 2}, nil)
				failsWith(t, err, path)
			default:
				continue
			}
			if !errors.Is(err, ErrCorrupt) {
				t.Fatalf("%d of %d bytes, damaged at %d: %v", len(damaged), len(data), at, err)
			}
		}
	}
}

func TestAFailedSpillKeepsTheRows(t *testing.T) {
	dir, file := t.TempDir(), filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	for want, disk := range map[string]*Disk{
		"raise spill_max_bytes":      NewDisk([]string{dir}, 1000),
		"choose another --spill-dir": NewDisk([]string{file}, 0),
	} {
		rig, rec := newRig(t, dir, 1<<30, Options{Disk: disk}), numbered(0, 5000)
		must(t, write(rig.x, rec))
		err := rig.x.Spill(math.MaxInt64)
		if failsWith(t, err, want); errors.Is(err, ErrDiskLimit) != (disk.maxBytes > 0) || len(rig.files()) > 0 {
			t.Errorf("%v, leaving %v", err, rig.files())
		}
		sameRows(t, readPartitions(t, rig.x)[0], arrowtest.Rows(rec))
		rig.close()
	}
}

func TestADiskUsesItsDirectoriesInTurn(t *testing.T) {
	dirs := []string{t.TempDir(), filepath.Join(t.TempDir(), "new")}
	rig := newRig(t, dirs[1], 1<<30, Options{Disk: NewDisk(dirs, 0), MaxHeldBytes: 1})
	defer rig.close()
	for range 4 {
		must(t, write(rig.x, numbered(0, 10)))
	}
	if len(rig.files()) != 2 {
		t.Errorf("the second directory has %v, want two of four segments", rig.files())
	}
}
