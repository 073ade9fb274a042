package shufsql_test

import (
	"errors"
	"runtime"
	"testing"

	"github.com/shufsql/shufsql"
)

// A function that never returns must fail its statement, and not leave it short of rows or turn into a NULL.
func TestFunctionThatDoesNotReturn(t *testing.T) {
	h := open(t, 32*mib)
	must(t, h.RegisterFunc("exits", func(int) int { runtime.Goexit(); return 0 }))
	must(t, h.RegisterFunc("panics", func(int) int { panic("oh") }))
	for _, value := range []string{"exits(1)", "exits(i)", "sum(exits(i))", "try(exits(i))", "try(panics(1))", "try(panics(i))", "try(panics(1 // (i - 9)::UINTEGER))"} {
		_, err := h.Exec(t.Context(), "SELECT "+value+" FROM range(100000) t(i)")
		if _, panicked := errors.AsType[*shufsql.PanicError](err); !panicked {
			t.Errorf("%s: the error is %v, want a PanicError", value, err)
		}
	}
	h.checkIdle()
}
