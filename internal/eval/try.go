package eval

import (
	"cmp"
	"errors"

	"github.com/shufsql/shufsql/internal/guard"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A watchedMemory remembers a failure to allocate, which is no fault of a row's and must not become a NULL.
type watchedMemory struct {
	memory.Allocator
	err error
}

func (m *watchedMemory) Alloc(size int) ([]byte, error) {
	buf, err := m.Allocator.Alloc(size)
	m.err = cmp.Or(err, m.err)
	return buf, err
}

// try evaluates the rows together, and one by one only if that fails.
func (c Compiler) try(e *plan.Expr) Evaluator {
	mem := &watchedMemory{Allocator: c.Memory}
	c.Memory = mem
	var (
		evaluate = c.Evaluator(e)
		out      vector.Vector
		text     memory.Arena
	)
	return func(b *vector.Batch, rows []int32) (*vector.Vector, error) {
		mem.err = nil
		if v, err := evaluate(b, rows); err == nil || mem.err != nil || isPanic(err) {
			return v, err
		}
		out.Reset(e.Type.Kind(), len(rows))
		text.Clear()
		for i := 0; i < len(rows) && mem.err == nil; i++ {
			value := types.Value{Null: true}
			if v, err := evaluate(b, rows[i:i+1]); err == nil {
				value, _ = keep(&text, mem, v.Value(0)) // mem has the error
			} else if isPanic(err) {
				return nil, err
			}
			out.SetValue(i, value)
		}
		return &out, mem.err
	}
}

// isPanic recognises a bug in a host's function, which must not become a NULL either.
func isPanic(err error) bool {
	_, panicked := errors.AsType[*guard.PanicError](err)
	return panicked
}

// keep copies a value's text, if it has any, to an arena.
func keep(text *memory.Arena, mem memory.Allocator, value types.Value) (types.Value, error) {
	kept, err := text.Alloc(mem, len(value.Str))
	value.Str = memory.String(kept[:copy(kept, value.Str)])
	return value, err
}
