// Package guard keeps a panic on one of our goroutines from ending the host program.
package guard

import (
	"fmt"
	"runtime/debug"
	"sync"
)

// A PanicError is a panic that was caught.
type PanicError struct {
	// Culprit names the host's code that panicked. It is empty for a bug of the engine's.
	Culprit string
	Value   any
	Stack   []byte
}

func (e *PanicError) Error() string {
	if e.Culprit == "" {
		return fmt.Sprintf("internal error: %v\n%s", e.Value, e.Stack)
	}
	return fmt.Sprintf("%s panicked: %v\n%s", e.Culprit, e.Value, e.Stack)
}

// Run calls f, and turns a panic into an error.
func Run(f func() error) error { return catch("", f) }

// Blaming is Run for code of the host's. That gets a goroutine of its own, since nothing can stop runtime.Goexit,
// which a test's Fatal calls, and a worker that vanished would take its rows with it.
func Blaming(culprit string, f func() error) error {
	var (
		running  sync.WaitGroup
		err      error
		returned bool
	)
	running.Go(func() {
		defer func() {
			if !returned {
				err = &PanicError{culprit, "runtime.Goexit was called", debug.Stack()}
			}
		}()
		err = catch(culprit, f)
		returned = true
	})
	running.Wait()
	return err
}

func catch(culprit string, f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &PanicError{culprit, cause, debug.Stack()}
		}
	}()
	return f()
}
