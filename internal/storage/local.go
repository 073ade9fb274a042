package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

type localFile struct {
	path     string
	size     int64
	modified time.Time
	open     func() (fs.File, error) // of one that is an io.ReaderAt
}

// Local returns the file at a path, as it is now.
func Local(path string) (File, error) {
	info, err := os.Stat(path)
	return newLocalFile(path, info, err, func() (fs.File, error) { return os.Open(path) })
}

// WithHome puts the home folder in place of the ~ that starts a path, as a shell would.
func WithHome(path string) (string, error) {
	if !strings.HasPrefix(path, "~/") {
		return path, nil
	}
	home, err := os.UserHomeDir()
	return home + path[1:], err
}

func newLocalFile(path string, info fs.FileInfo, statErr error, open func() (fs.File, error)) (File, error) {
	switch {
	case isAbsent(statErr) || statErr == nil && info.IsDir():
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case statErr != nil:
		return nil, statErr
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: %w", path, ErrStream)
	}
	return &localFile{path, info.Size(), info.ModTime(), open}, nil
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

type localStore struct{}

// LocalStore returns the store of all local files.
func LocalStore() Store { return localStore{} }

func (localStore) follow(path string) (fs.FileInfo, error) { return os.Stat(cmp.Or(path, ".")) }

func (localStore) File(_ context.Context, path string) (File, error) { return Local(path) }

func (localStore) IsFolder(_ context.Context, path string) (bool, error) {
	return isFolder(os.Stat(path))
}

func isFolder(info fs.FileInfo, statErr error) (bool, error) {
	if isAbsent(statErr) {
		return false, nil
	}
	return statErr == nil && info.IsDir(), statErr
}

func (s localStore) List(ctx context.Context, folder, _ string, _ bool) ([]Entry, error) {
	folder = cmp.Or(folder, ".")
	found, err := os.ReadDir(folder)
	return entriesOf(found, err, s.follow, func(link string) (bool, error) { return s.IsFolder(ctx, filepath.Join(folder, link)) })
}

func entriesOf(found []fs.DirEntry, listErr error, follow func(string) (fs.FileInfo, error), leadsToFolder func(link string) (bool, error)) ([]Entry, error) {
	if isAbsent(listErr) {
		return nil, nil
	}
	entries := make([]Entry, len(found))
	for i, entry := range found {
		if entries[i] = (Entry{Name: entry.Name(), IsFolder: entry.IsDir()}); entry.Type() == fs.ModeSymlink {
			// A broken link passes for a file, and so is an error only if it is read. One that may not be
			// followed passes for a folder, so that a glob is refused rather than miss rows behind it.
			toFolder, err := leadsToFolder(entry.Name())
			entries[i].IsFolder, entries[i].Link = toFolder || errors.Is(err, ErrNotAllowed), follow
		}
	}
	return entries, listErr
}

func (f *localFile) Name() string { return f.path }
func (f *localFile) Size() int64  { return f.size }

func (f *localFile) Open(ctx context.Context) (Reader, error) {
	handle, err := f.open()
	if isAbsent(err) {
		return nil, fmt.Errorf("%s was removed during the query: %w", f.path, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	if err := f.check(handle); err != nil {
		_ = handle.Close() // it was not even read
		return nil, err
	}
	return localReader{handle.(io.ReaderAt), sync.OnceFunc(func() {
		reportChange(ctx, f.check(handle))
		_ = handle.Close() // it was only read
	})}, nil
}

func (f *localFile) check(handle fs.File) error {
	now, err := handle.Stat()
	if err == nil && (now.Size() != f.size || !now.ModTime().Equal(f.modified)) {
		return ChangedError(f)
	}
	return err
}

// ChangedError says that a file is no longer the one that was listed.
func ChangedError(f File) error { return fmt.Errorf("%s changed during the query", f.Name()) }

type localReader struct {
	io.ReaderAt
	close func()
}

func (r localReader) Close() { r.close() }
