package storage

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// ErrNotAllowed is wrapped by the error for what SQL may do only if the host allows it.
var ErrNotAllowed = errors.New("not allowed")

// A Sandbox is a Store of the local files within some folders. No path or link leads out of them.
type Sandbox struct {
	Store
	folders []allowedFolder
}

type allowedFolder struct {
	path string // absolute
	root *os.Root
}

// OpenSandbox returns a sandbox, which must be closed.
func OpenSandbox(folders []string) (*Sandbox, error) {
	s := new(Sandbox)
	s.Store = fsStore{locate: s.locate}
	for _, folder := range folders {
		root, err := os.OpenRoot(folder)
		if err == nil {
			folder, err = filepath.Abs(folder)
			s.folders = append(s.folders, allowedFolder{folder, root})
		}
		if err != nil {
			return nil, errors.Join(err, s.Close())
		}
	}
	return s, nil
}

// locate goes by the text alone, so that a refusal tells nothing of what is outside.
func (s *Sandbox) locate(path string) (fs.FS, string, error) {
	if absolute, err := filepath.Abs(path); err == nil && !IsURL(path) {
		for _, folder := range s.folders {
			if name, err := filepath.Rel(folder.path, absolute); err == nil && filepath.IsLocal(name) {
				return rootFS{folder.root.FS(), path}, filepath.ToSlash(name), nil
			}
		}
	}
	return nil, "", refusal(path)
}

func refusal(path string) error {
	return fmt.Errorf("reading %q is %w: it is no registered table, and SQL may name only files within the option AllowDirs, or any with AllowAnyPath",
		Redact(cmp.Or(path, ".")), ErrNotAllowed)
}

// Close releases the folders. Repeated calls are harmless.
func (s *Sandbox) Close() (err error) {
	for _, folder := range s.folders {
		err = errors.Join(err, folder.root.Close())
	}
	return err
}

// A rootFS is the file system of an os.Root, on the way to one path.
type rootFS struct {
	fs.FS
	path string
}

// Stat tells a link that leads out of the root, for which os has no error to test, by its not being the system's error.
func (r rootFS) Stat(name string) (fs.FileInfo, error) {
	info, err := fs.Stat(r.FS, name)
	if _, isSystems := errors.AsType[syscall.Errno](err); err != nil && !isSystems {
		err = refusal(r.path)
	}
	return info, err
}

func (r rootFS) ReadDir(name string) ([]fs.DirEntry, error) {
	if _, err := r.Stat(name); err != nil {
		return nil, err
	}
	return fs.ReadDir(r.FS, name)
}
