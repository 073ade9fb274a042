package storage

import (
	"context"
	"fmt"
	"os"
	"time"
)

type localFile struct {
	path     string
	size     int64
	modified time.Time
}

// Local returns the file at a path, as it is now.
func Local(path string) (File, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	return &localFile{path, info.Size(), info.ModTime()}, nil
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
