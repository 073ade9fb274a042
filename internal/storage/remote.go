package storage

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"time"
)

const (
	maxAttempts = 6
	firstPause  = 50 * time.Millisecond
	// StallTimeout is how long a request may go without receiving a byte.
	StallTimeout = 30 * time.Second
)

// A Response is a server's answer to a request for a range of a file.
type Response struct {
	Body io.ReadCloser
	// FileSize and Version are of the whole file, now. Version is empty if the server gives none.
	FileSize int64
	Version  string
}

// A Fetch asks a server for a range of a file.
type Fetch func(ctx context.Context, r Range) (Response, error)

// A TransientError is a failure that may not happen again.
type TransientError struct{ error }

// Transient marks an error as worth another attempt.
func Transient(err error) error { return TransientError{err} }

func (e TransientError) Unwrap() error { return e.error }

// Retry calls attempt until it succeeds, fails for good, or has failed too often.
func Retry(ctx context.Context, attempt func() error) error {
	for attempts, pause := 1, firstPause; ; attempts, pause = attempts+1, 2*pause {
		err := attempt()
		switch _, transient := errors.AsType[TransientError](err); {
		case err != nil && ctx.Err() != nil:
			return context.Cause(ctx)
		case !transient:
			return err
		case attempts == maxAttempts:
			return fmt.Errorf("after %d attempts: %w", attempts, err)
		}
		select {
		case <-time.After(pause/2 + rand.N(pause)):
		case <-ctx.Done():
		}
	}
}

type remoteFile struct {
	name    string
	size    int64
	fetch   Fetch
	version atomic.Pointer[string] // that of the first response
}

// Remote returns a file on a server. Its readers are Prefetchers.
func Remote(name string, size int64, fetch Fetch) File {
	return &remoteFile{name: name, size: size, fetch: fetch}
}

func (f *remoteFile) Name() string { return f.name }
func (f *remoteFile) Size() int64  { return f.size }

var errStalled = fmt.Errorf("the server sent nothing for %s", StallTimeout)

// read fills dst from an offset. A later attempt takes up where the last one broke off.
func (f *remoteFile) read(ctx context.Context, dst []byte, offset int64) error {
	return Retry(ctx, func() error {
		ctx, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		watchdog := time.AfterFunc(StallTimeout, func() { cancel(errStalled) })
		defer watchdog.Stop()
		n, err := f.attempt(ctx, dst, offset, func() { watchdog.Reset(StallTimeout) })
		if dst, offset = dst[n:], offset+int64(n); err != nil && errors.Is(context.Cause(ctx), errStalled) {
			return Transient(errStalled)
		}
		return err
	})
}

func (f *remoteFile) attempt(ctx context.Context, dst []byte, offset int64, progress func()) (done int, err error) {
	response, err := f.fetch(ctx, Range{offset, int64(len(dst))})
	if err != nil {
		return 0, err
	}
	defer func() { _ = response.Body.Close() }()
	f.version.CompareAndSwap(nil, &response.Version)
	if response.FileSize != f.size || response.Version != *f.version.Load() {
		return 0, ChangedError(f)
	}
	for done < len(dst) {
		n, err := response.Body.Read(dst[done:])
		if done += n; err != nil && done < len(dst) {
			return done, Transient(fmt.Errorf("the response broke off: %w", err))
		}
		progress()
	}
	return done, nil
}
