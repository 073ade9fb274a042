package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
)

// An fsStore is a Store whose paths each lead into some file system.
type fsStore struct {
	locate func(path string) (_ fs.FS, name string, _ error)
	create func() (*os.File, error)
}

// FS returns the store of a file system. A file that can be read only in order is copied to one from create.
func FS(fsys fs.FS, create func() (*os.File, error)) Store {
	return fsStore{func(name string) (fs.FS, string, error) { return fsys, path.Clean(name), nil }, create}
}

func (s fsStore) stat(path string) (fsys fs.FS, name string, info fs.FileInfo, err error) {
	if fsys, name, err = s.locate(path); err == nil {
		info, err = fs.Stat(fsys, name)
	}
	return fsys, name, info, err
}

func (s fsStore) File(_ context.Context, path string) (File, error) {
	fsys, name, info, err := s.stat(path)
	f, err := newLocalFile(path, info, err, func() (fs.File, error) { return fsys.Open(name) })
	if errors.Is(err, ErrStream) {
		return nil, fmt.Errorf("%s is not a regular file", path)
	} else if err != nil || s.create == nil {
		return f, err
	}
	handle, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = handle.Close() }() // it was only read
	if _, seeks := handle.(io.ReaderAt); seeks {
		return f, nil
	}
	return Spool(path, handle, s.create)
}

func (s fsStore) follow(path string) (fs.FileInfo, error) {
	_, _, info, err := s.stat(path)
	return info, err
}

func (s fsStore) IsFolder(_ context.Context, path string) (bool, error) {
	_, _, info, err := s.stat(path)
	return isFolder(info, err)
}

func (s fsStore) List(ctx context.Context, folder, _ string, _ bool) ([]Entry, error) {
	fsys, name, err := s.locate(folder)
	if err != nil {
		return nil, err
	}
	found, err := fs.ReadDir(fsys, name)
	return entriesOf(found, err, s.follow, func(link string) (bool, error) { return s.IsFolder(ctx, path.Join(folder, link)) })
}
