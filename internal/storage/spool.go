package storage

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"sync"
)

// An openFile is a file that someone else keeps open.
type openFile struct {
	name string
	*io.SectionReader
}

func (f openFile) Name() string                         { return f.name }
func (f openFile) Open(context.Context) (Reader, error) { return f, nil }
func (openFile) Close()                                 {}

// Bytes returns a file that is held in memory.
func Bytes(name string, data []byte) File {
	return openFile{name, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))}
}

// Spool copies a stream to a temporary file, so that it can be read in any order and more than once.
func Spool(name string, stream io.Reader, create func() (*os.File, error)) (File, error) {
	file, err := create()
	var size int64
	if err == nil {
		size, err = io.Copy(file, stream)
	}
	if err != nil {
		return nil, fmt.Errorf("copying %s to a temporary file: %w", name, err)
	}
	return openFile{name, io.NewSectionReader(file, 0, size)}, nil
}

// SpoolPipe is Spool for a named pipe or a device.
func SpoolPipe(ctx context.Context, path string, create func() (*os.File, error)) (File, error) {
	return UntilCancelled(ctx, func() (File, error) {
		pipe, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		closePipe := func() { _ = pipe.Close() } // it was only read
		defer closePipe()
		defer context.AfterFunc(ctx, closePipe)()
		return Spool(path, pipe, create)
	})
}

// stdin is read once, and kept for every later statement of the process.
var stdin struct {
	once   sync.Once
	copies Temporaries
	file   File
	err    error
}

// Stdin returns the rest of standard input. Unless that is a regular file, it is copied to a temporary file in one of dirs.
func Stdin(ctx context.Context, dirs []string) (File, error) {
	const name = "/dev/stdin"
	return UntilCancelled(ctx, func() (File, error) {
		stdin.once.Do(func() {
			info, statErr := os.Stdin.Stat()
			if at, err := os.Stdin.Seek(0, io.SeekCurrent); statErr == nil && err == nil && info.Mode().IsRegular() {
				stdin.file = openFile{name, io.NewSectionReader(os.Stdin, at, info.Size()-at)}
				return
			}
			stdin.copies.Dirs = dirs
			stdin.file, stdin.err = Spool(name, os.Stdin, stdin.copies.Create)
		})
		return stdin.file, stdin.err
	})
}

// UntilCancelled waits for a call that may block on a pipe or a terminal. Nothing can interrupt
// such a call, so it is abandoned once ctx ends.
func UntilCancelled[T any](ctx context.Context, call func() (T, error)) (zero T, _ error) {
	if ctx.Err() != nil {
		return zero, context.Cause(ctx)
	}
	var value T
	done := make(chan error, 1)
	go func() {
		var err error
		value, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return value, err
	case <-ctx.Done():
		return zero, context.Cause(ctx)
	}
}
