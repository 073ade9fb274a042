package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"
)

type localFile struct {
	path     string
	size     int64
	modified time.Time
}

// Local returns the file at a path, as it is now.
func Local(path string) (File, error) {
	switch info, err := os.Stat(path); {
	case isAbsent(err) || err == nil && info.IsDir():
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s: %w", path, ErrStream)
	default:
		return &localFile{path, info.Size(), info.ModTime()}, nil
	}
}

func isAbsent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

type localStore struct{}

func (localStore) File(_ context.Context, path string) (File, error) { return Local(path) }

func (localStore) IsFolder(_ context.Context, path string) (bool, error) {
	info, err := os.Stat(path)
	if isAbsent(err) {
		return false, nil
	}
	return err == nil && info.IsDir(), err
}

func (s localStore) List(ctx context.Context, folder, _ string, _ bool) ([]Entry, error) {
	folder = cmp.Or(folder, ".")
	found, err := os.ReadDir(folder)
	if isAbsent(err) {
		return nil, nil
	}
	entries := make([]Entry, len(found))
	for i, entry := range found {
		if entries[i] = (Entry{Name: entry.Name(), IsFolder: entry.IsDir()}); entry.Type() == fs.ModeSymlink {
			// A broken link passes for a file, and so is an error only if it is read.
			entries[i].IsFolder, _ = s.IsFolder(ctx, filepath.Join(folder, entry.Name()))
		}
	}
	return entries, err
}

func (f *localFile) Name() string { return f.path }
func (f *localFile) Size() int64  { return f.size }

func (f *localFile) Open(context.Context) (Reader, error) {
	handle, err := os.Open(f.path)
	if err != nil {
		return nil, err
	}
	now, err := handle.Stat()
	if err == nil && (now.Size() != f.size || !now.ModTime().Equal(f.modified)) {
		err = ChangedError(f)
	}
	if err != nil {
		localReader{handle}.Close()
		return nil, err
	}
	return localReader{handle}, nil
}

// ChangedError says that a file is no longer the one that was listed.
func ChangedError(f File) error { return fmt.Errorf("%s changed during the query", f.Name()) }

type localReader struct{ *os.File }

func (r localReader) Close() { _ = r.File.Close() }
