// Package guard keeps a panic on one of our goroutines from ending the host program.
package guard

import (
	"fmt"
	"runtime/debug"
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
func Run(f func() error) error { return Blaming("", f) }

// Blaming is Run for code of the host's.
func Blaming(culprit string, f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &PanicError{culprit, cause, debug.Stack()}
		}
	}()
	return f()
}
