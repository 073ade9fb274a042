package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"syscall"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/storage"
)

// A publicError holds nothing from the data, and so may pass through a Driver.
type publicError struct{ error }

func public(format string, args ...any) error { return publicError{fmt.Errorf(format, args...)} }

func (e publicError) Unwrap() error { return e.error }

// sanitized returns what a Driver may be told of an error, or nil if the query is at fault.
func sanitized(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if lost, ok := errors.AsType[*LostError](err); ok {
		return lost
	}
	if lost, ok := errors.AsType[lostMerge](err); ok {
		return lost
	}
	if told, ok := errors.AsType[publicError](err); ok {
		return told
	}
	// Another try or another machine may do better. The message is left out, since a path can hold values.
	if _, ok := errors.AsType[storage.TransientError](err); ok {
		return errors.New("the server of a table's files failed; the worker's log has more")
	}
	if errno, ok := errors.AsType[syscall.Errno](err); ok && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("reading a table or spilling failed: %w; the worker's log has more", errno)
	}
	if errors.Is(err, exchange.ErrCorrupt) {
		return exchange.ErrCorrupt
	}
	return nil
}

// causes are the errors that errors.Is still finds once a failure has been through the store.
var causes = []error{memory.ErrLimit, exchange.ErrDiskLimit, storage.ErrNotAllowed, fs.ErrNotExist, fs.ErrPermission}

// A failure is the record of why a query failed.
type failure struct {
	Message string
	Causes  []int
	// Step is the one that failed, or that the planning of the next failed after.
	Step int
}

func newFailure(err error, step int) *failure {
	f := &failure{Message: err.Error(), Step: step}
	for i, cause := range causes {
		if errors.Is(err, cause) {
			f.Causes = append(f.Causes, i)
		}
	}
	return f
}

func (f *failure) Error() string { return f.Message }

func (f *failure) Is(target error) bool {
	return slices.Contains(f.Causes, slices.Index(causes, target))
}
