package exchange

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize"
)

// ErrDiskLimit is wrapped by the error for a spill that would pass a Disk's limit.
var ErrDiskLimit = errors.New("spill limit reached")

// A Disk is the space that exchanges spill to: a private folder, made on first use, in each of
// some directories. It is safe for concurrent use.
type Disk struct {
	dirs                    []string
	maxBytes                int64
	usedBytes, writtenBytes atomic.Int64

	mu      sync.Mutex
	folders []string // one for each of dirs, or ""
	created int
}

// NewDisk returns a disk that uses dirs in turn, or the system's temporary folder if there are none.
// It holds at most maxBytes at once, unless that is zero.
func NewDisk(dirs []string, maxBytes int64) *Disk {
	if len(dirs) == 0 {
		dirs = []string{os.TempDir()}
	}
	return &Disk{dirs: dirs, maxBytes: maxBytes, folders: make([]string, len(dirs))}
}

func (d *Disk) nextPath() (path string, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	i := d.created % len(d.dirs)
	d.created++
	if d.folders[i] == "" {
		if err := os.MkdirAll(d.dirs[i], 0o700); err != nil {
			return "", err
		}
		if d.folders[i], err = os.MkdirTemp(d.dirs[i], "shufsql-"); err != nil {
			return "", err
		}
	}
	return filepath.Join(d.folders[i], fmt.Sprintf("%d.segment", d.created)), nil
}

// create makes a file that appears whole or not at all.
func (d *Disk) create(write func(io.Writer) error) (path string, fileBytes int64, err error) {
	defer func() {
		if err != nil && !errors.Is(err, ErrDiskLimit) {
			err = fmt.Errorf("spilling to disk: %w; free some space or choose another --spill-dir", err)
		}
	}()
	if path, err = d.nextPath(); err != nil {
		return "", 0, err
	}
	partial := path + ".partial"
	file, err := os.OpenFile(partial, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", 0, err
	}
	out := &meteredFile{disk: d, file: file}
	if err = errors.Join(write(out), file.Close()); err == nil {
		err = os.Rename(partial, path)
	}
	if err != nil {
		return "", 0, errors.Join(err, d.remove(partial, out.bytes))
	}
	d.writtenBytes.Add(out.bytes)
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
		if folder != "" {
			errs = append(errs, os.RemoveAll(folder))
		}
	}
	clear(d.folders)
	return errors.Join(errs...)
}

type meteredFile struct {
	disk  *Disk
	file  *os.File
	bytes int64
}

func (f *meteredFile) Write(data []byte) (int, error) {
	f.bytes += int64(len(data))
	if used, limit := f.disk.usedBytes.Add(int64(len(data))), f.disk.maxBytes; limit > 0 && used > limit {
		return 0, fmt.Errorf("%w: over %s in %s; raise spill_max_bytes or the memory limit",
			ErrDiskLimit, humanize.IBytes(uint64(limit)), filepath.Dir(filepath.Dir(f.file.Name())))
	}
	return f.file.Write(data)
}
