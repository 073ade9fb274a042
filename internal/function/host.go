package function

import (
	"sync"
	"sync/atomic"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A Host is a function of the host program's. A call names it by an id in its Value, so that plans stay plain data.
type Host struct {
	Name     string
	Params   []types.Type
	Result   types.Type
	Volatile bool
	// NewKernel returns a kernel that decides which results are NULL.
	NewKernel func() Kernel

	id         int64
	definition definition
}

var (
	hosts      sync.Map // by id
	lastHostID atomic.Int64
)

// Open makes the function callable, until Close.
func (h *Host) Open() {
	h.id = lastHostID.Add(1)
	h.definition = definition{traits: takesNulls, overloads: []overload{{takes(h.Result, h.Params...), h.kernel}}}
	if h.Volatile {
		h.definition.traits |= volatile
	}
	hosts.Store(h.id, h)
}

// Close forgets the function. No plan that calls it may run any more.
func (h *Host) Close() { hosts.Delete(h.id) }

// Call returns a call of the function, with its arguments cast to fit.
func (h *Host) Call(args []*plan.Expr) (*plan.Expr, error) {
	if _, _, ok := h.definition.overloads[0].signature(args); !ok {
		return nil, NoOverload(h.Name, args)
	}
	call, err := h.definition.call(h.Name, args, h.Params, h.Result)
	if err == nil {
		call.Value.Int = h.id
	}
	return call, err
}

// kernel moves the host's strings into the pool, where what operators keep must be.
func (h *Host) kernel(call *plan.Expr, mem memory.Allocator) Kernel {
	run := h.NewKernel()
	if h.Result.Kind() != types.StringKind {
		return run
	}
	return writing(func(_ *plan.Expr, w *textWriter) Kernel {
		return func(out *vector.Vector, args []*vector.Vector) error {
			if err := run(out, args); err != nil {
				return err
			}
			for i, s := range out.Strings() {
				w.write(s)
				out.Strings()[i] = w.finish()
			}
			return nil
		}
	})(call, mem)
}

// definitionsOf returns those among which a call was bound.
func definitionsOf(call *plan.Expr) []*definition {
	if own := definitions()[call.Name]; own != nil {
		return own
	}
	if h, ok := hosts.Load(call.Value.Int); ok {
		return []*definition{&h.(*Host).definition}
	}
	return nil
}

// Converter returns how a cast converts one value that is not NULL, and whether it could. It is nil if there is no such cast.
func Converter(from, to types.Type) func(types.Value) (types.Value, bool) { return converter(from, to) }
