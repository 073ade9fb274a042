// Package vfs is the file system that spills and outputs go through, so that each call can be refused:
// by a sandbox, or by a test that plays a failing disk.
package vfs

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
)

// The operations.
const (
	Mkdir  = "mkdir"
	Create = "create"
	Open   = "open"
	Read   = "read"
	Write  = "write"
	Close  = "close"
	Rename = "rename" // whose path is the new one
)

// An FS is the machine's file system, behind a function that may fail any operation before it is done. Nil fails none.
// Removal is not here, since it is how callers recover.
type FS func(op, path string) error

// Check returns the error, if any, that an operation is to have.
func (f FS) Check(op, path string) error {
	if f == nil {
		return nil
	}
	if err := f(op, path); err != nil {
		return &fs.PathError{Op: op, Path: path, Err: err}
	}
	return nil
}

// Mkdir is os.Mkdir.
func (f FS) Mkdir(path string, mode fs.FileMode) error {
	if err := f.Check(Mkdir, path); err != nil {
		return err
	}
	return os.Mkdir(path, mode)
}

// MkdirAll is os.MkdirAll.
func (f FS) MkdirAll(path string, mode fs.FileMode) error {
	if err := f.Check(Mkdir, path); err != nil {
		return err
	}
	return os.MkdirAll(path, mode)
}

// Rename is os.Rename.
func (f FS) Rename(from, to string) error {
	if err := f.Check(Rename, to); err != nil {
		return err
	}
	return os.Rename(from, to)
}

// Create makes a file for writing, and fails if there is one.
func (f FS) Create(path string, mode fs.FileMode) (*File, error) {
	return f.open(Create, path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

// Open opens a file for reading.
func (f FS) Open(path string) (*File, error) { return f.open(Open, path, os.O_RDONLY, 0) }

func (f FS) open(op, path string, flag int, mode fs.FileMode) (*File, error) {
	if err := f.Check(op, path); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, flag, mode)
	if err != nil {
		return nil, err
	}
	return &File{Name: path, fs: f, file: file}, nil
}

// A File is an open file of an FS.
type File struct {
	// Name is what errors call the file. One that is to be renamed can be given the name that its user knows.
	Name string

	fs   FS
	file *os.File
}

func (f *File) named(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		failed.Path = f.Name
	}
	return err
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(p []byte, offset int64) (n int, err error) {
	if err = f.fs.Check(Read, f.file.Name()); err == nil {
		n, err = f.file.ReadAt(p, offset)
	}
	return n, f.named(err)
}

// Write implements io.Writer.
func (f *File) Write(p []byte) (n int, err error) {
	if err = f.fs.Check(Write, f.file.Name()); err == nil {
		n, err = f.file.Write(p)
	}
	return n, f.named(err)
}

// Chmod is os.File's.
func (f *File) Chmod(mode fs.FileMode) error { return f.file.Chmod(mode) }

// Close closes the file, even if it fails.
func (f *File) Close() error {
	return f.named(cmp.Or(f.fs.Check(Close, f.file.Name()), f.file.Close()))
}
