package exchange

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/shufsql/shufsql/internal/vfs"
	"github.com/shufsql/shufsql/vector"
)

// ErrDiskLimit is wrapped by the error for a spill that would pass a Disk's limit.
var ErrDiskLimit = errors.New("spill limit reached")

// A Disk is the space that exchanges spill to: a private folder, made on first use, in each of
// some directories. It is safe for concurrent use.
type Disk struct {
	// Fault, if it is set before the disk is used, may fail any operation on a file before it is done.
	// They are mkdir, create, write, close, rename, open and read.
	Fault func(op, path string) error

	dirs                    []string
	maxBytes                int64
	usedBytes, writtenBytes atomic.Int64

	mu      sync.Mutex
	folders []*folder // for each of dirs, or nil
	failing []bool    // likewise
	turn    int       // the directory after the one that was last chosen
	created int
}

// NewDisk returns a disk that uses dirs in turn, or the system's temporary folder if there are none.
// It holds at most maxBytes at once, unless that is zero.
func NewDisk(dirs []string, maxBytes int64) *Disk {
	if len(dirs) == 0 {
		dirs = []string{os.TempDir()}
	}
	return &Disk{dirs: dirs, maxBytes: maxBytes, folders: make([]*folder, len(dirs)), failing: make([]bool, len(dirs))}
}

func (d *Disk) fs() vfs.FS { return d.Fault }

// create makes a file that appears whole or not at all. If a directory fails, write is called again for the next.
func (d *Disk) create(write func(io.Writer) error) (path string, fileBytes int64, err error) {
	var failures error
	for _, dir := range d.candidates() {
		path, fileBytes, err = d.createIn(dir, write)
		if errors.Is(err, ErrDiskLimit) {
			return "", 0, err
		}
		d.mu.Lock()
		d.failing[dir] = err != nil
		d.mu.Unlock()
		if err == nil {
			d.writtenBytes.Add(fileBytes)
			return path, fileBytes, nil
		}
		if err = fmt.Errorf("spilling to %s: %w", d.dirs[dir], err); failures != nil {
			err = fmt.Errorf("%w; %w", failures, err)
		}
		failures = err
	}
	return "", 0, fmt.Errorf("%w; free some space or choose another --spill-dir", failures)
}

// candidates returns the directories in turn. Those that have failed come last, since space may have been freed since.
func (d *Disk) candidates() []int {
	d.mu.Lock()
	defer d.mu.Unlock()
	dirs := make([]int, len(d.dirs))
	for i := range dirs {
		dirs[i] = (d.turn + i) % len(dirs)
	}
	slices.SortStableFunc(dirs, func(a, b int) int { return vector.Bit(d.failing[a]) - vector.Bit(d.failing[b]) })
	return dirs
}

func (d *Disk) nextPath(dir int) (path string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.folders[dir] == nil {
		if d.folders[dir], err = newFolder(d.fs(), d.dirs[dir]); err != nil {
			return "", err
		}
	}
	d.created, d.turn = d.created+1, dir+1
	return filepath.Join(d.folders[dir].path, fmt.Sprintf("%d.segment", d.created)), nil
}

func (d *Disk) createIn(dir int, write func(io.Writer) error) (path string, fileBytes int64, err error) {
	if path, err = d.nextPath(dir); err != nil {
		return "", 0, err
	}
	partial := path + ".partial"
	file, err := d.fs().Create(partial, 0o600)
	if err != nil {
		return "", 0, err
	}
	out := &meteredFile{disk: d, file: file}
	if err = cmp.Or(write(out), file.Close()); err == nil {
		err = d.fs().Rename(partial, path)
	}
	if err != nil {
		_ = d.remove(partial, out.bytes) // Close tries again
		return "", 0, err
	}
	return path, out.bytes, nil
}

// WrittenBytes returns the size of all the segments that were ever written.
func (d *Disk) WrittenBytes() int64 { return d.writtenBytes.Load() }

func (d *Disk) remove(path string, fileBytes int64) error {
	d.usedBytes.Add(-fileBytes)
	return os.Remove(path)
}

// Close deletes the disk's folders and anything left in them.
func (d *Disk) Close() error {
	d.mu.Lock()
	defer d.mu.Unlock()
	var errs []error
	for _, folder := range d.folders {
		if folder != nil {
			errs = append(errs, folder.remove())
		}
	}
	clear(d.folders)
	return errors.Join(errs...)
}

type meteredFile struct {
	disk  *Disk
	file  io.Writer
	bytes int64
}

func (f *meteredFile) Write(data []byte) (int, error) {
	f.bytes += int64(len(data))
	if used, limit := f.disk.usedBytes.Add(int64(len(data))), f.disk.maxBytes; limit > 0 && used > limit {
		return 0, fmt.Errorf("%w: over %s in %s; raise spill_max_bytes or the memory limit",
			ErrDiskLimit, humanize.IBytes(uint64(limit)), strings.Join(f.disk.dirs, " and "))
	}
	return f.file.Write(data)
}
