// Package guard keeps a bug of ours from ending the host program.
package guard

import (
	"fmt"
	"runtime/debug"
)

// Run calls f, and turns a panic into an error.
func Run(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	return f()
}
