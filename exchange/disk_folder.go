package exchange

import (
	"cmp"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/shufsql/shufsql/internal/vfs"
)

const (
	folderPrefix = "shufsql-spill-"
	lockName     = ".shufsql-lock"
)

// A folder holds one Disk's segments. Its owner keeps a file in it locked, which the system undoes
// when the process dies. So whoever gets the lock may remove the folder.
type folder struct {
	path string
	lock *flock.Flock
}

func folderAt(path string, flag int) *folder {
	return &folder{path, flock.New(filepath.Join(path, lockName), flock.SetFlag(os.O_RDWR|flag))}
}

func newFolder(fsys vfs.FS, dir string) (*folder, error) {
	if err := fsys.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	RemoveAbandoned(dir)
	// Until it is locked, a new folder looks abandoned, and may be removed by another.
	for {
		f := folderAt(filepath.Join(dir, folderPrefix+rand.Text()), os.O_CREATE)
		if err := fsys.Mkdir(f.path, 0o700); err != nil {
			return nil, err
		}
		locked, err := f.lock.TryLock()
		_, statErr := os.Stat(f.lock.Path())
		switch {
		case statErr == nil && (locked || err != nil):
			return f, nil //nolint:nilerr // where nobody can lock, nobody removes
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return nil, errors.Join(err, f.remove())
		}
		_ = f.remove() // the other does so too
	}
}

// remove deletes the lock last, so that a folder that is left half removed is still seen to be abandoned.
func (f *folder) remove() error {
	entries, err := os.ReadDir(f.path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	for _, entry := range entries {
		if entry.Name() != lockName {
			err = cmp.Or(err, os.RemoveAll(filepath.Join(f.path, entry.Name())))
		}
	}
	if err == nil {
		_ = os.Remove(f.lock.Path()) // some systems allow it only once the file is closed
	}
	if err = cmp.Or(err, f.lock.Unlock()); err != nil {
		return err
	}
	return os.RemoveAll(f.path)
}

// RemoveAbandoned deletes from a directory the folders of Disks whose processes have died, and never that of a live one.
// It leaves what it may not remove, such as another user's. A Disk calls it before its first spill there.
func RemoveAbandoned(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), folderPrefix) {
			continue
		}
		f := folderAt(filepath.Join(dir, entry.Name()), 0)
		if locked, err := f.lock.TryLock(); locked {
			_ = f.remove()
		} else if errors.Is(err, fs.ErrNotExist) {
			_ = os.Remove(f.path) // only if it is empty
		}
	}
}
