package function

import (
	"iter"
	"slices"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// nestedFunctions are tried before all others, so an overload that shares a name must insist on a nested argument.
func nestedFunctions() []family {
	return []family{
		{"Lists", slices.Concat(listFunctions(), listSelectFunctions(), listSearchFunctions(), listSortFunctions(), listAggregateFunctions(),
			listVectorFunctions(), listTextFunctions(), listRegexpFunctions(), listRangeFunctions())},
		{"Structs", structFunctions()},
		{"Maps", mapFunctions()},
		{"JSON", append(jsonFunctions(), jsonDocumentFunctions()...)},
	}
}

// asList returns the type of a list, or of a bare NULL taken as one.
func asList(e *plan.Expr) (types.Type, bool) {
	if e.Type == types.Null {
		return types.List(types.Null), true
	}
	return e.Type, e.Type.ID == types.ListID
}

// A resultType gives a function's result for the type of its nested argument.
type resultType func(nested types.Type) types.Type

func itself(t types.Type) types.Type { return t }

func always(t types.Type) resultType { return func(types.Type) types.Type { return t } }

// takesList returns the signature of a function of a list and then some fixed parameters.
func takesList(result resultType, others ...types.Type) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		if len(args) == 0 || !slices.EqualFunc(args[1:], others, convertsImplicitly) {
			return nil, types.Null, false
		}
		list, ok := asList(args[0])
		if !ok {
			return nil, types.Null, false
		}
		return append([]types.Type{list}, others...), result(list), true
	}
}

// insisting makes a signature refuse arguments of which none is nested.
func insisting(s signature) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		params, result, ok := s(args)
		return params, result, ok && slices.ContainsFunc(args, func(e *plan.Expr) bool { return e.Type.IsNested() })
	}
}

// commonWith returns the type that a value shares with the children of a nested one.
func commonWith(child types.Type, value *plan.Expr) (types.Type, bool) {
	common, err := CommonType(plan.Column{Type: child}.Ref(), value)
	return common, err == nil
}

// A cell is one row of a call. It is small enough to stay in registers.
type cell struct {
	*operands
	row int
}

type operands struct {
	out  *vector.Vector
	args []*vector.Vector
}

func (c cell) str(arg int) string  { return c.args[arg].Strings()[c.row] }
func (c cell) int(arg int) int64   { return c.args[arg].Ints[c.row] }
func (c cell) isNull(arg int) bool { return c.args[arg].IsNull(c.row) }
func (c cell) setNull()            { c.out.MakeNulls()[c.row] = true }

// setItem makes the first of some items the result, or NULL if there is none.
func (c cell) setItem(t types.Type, items string) { c.out.ReadItems(t, items, c.row, c.row+1) }

// appendItem appends an argument of type t as an item.
func (c cell) appendItem(dst []byte, t types.Type, arg int) []byte {
	return c.args[arg].AppendItems(dst, t, c.row, c.row+1)
}

// eachCell returns a kernel that computes each row that is not NULL already.
func eachCell(compute func(cell) error) Kernel {
	batch := new(operands)
	return func(out *vector.Vector, args []*vector.Vector) error {
		*batch = operands{out, args}
		for row := range out.Len() {
			if out.IsNull(row) {
				continue
			}
			if err := compute(cell{batch, row}); err != nil {
				return err
			}
		}
		return nil
	}
}

// A cellBuilder appends the bytes of one row's result to dst, which is empty. They may be some times
// as many as those of its arguments, but no more.
type cellBuilder func(dst []byte, c cell) ([]byte, error)

// kernel builds the results in mem, in room that suits the arguments. One that outgrows it passes through the heap.
func (build cellBuilder) kernel(mem memory.Allocator) Kernel {
	const usualBytes = 256
	batch := new(operands)
	return writing(func(_ *plan.Expr, w *textWriter) Kernel {
		return func(out *vector.Vector, args []*vector.Vector) error {
			*batch = operands{out, args}
			room := usualBytes
			for _, arg := range args {
				room += arg.TextBytes()
			}
			results := out.Strings()
			for row := 0; row < len(results) && w.reserve(room); row++ {
				if room = usualBytes; out.IsNull(row) {
					continue
				}
				value, err := build(w.buf, cell{batch, row})
				if err != nil {
					return err
				} else if cap(value) == cap(w.buf) {
					w.buf = value
				} else {
					w.write(memory.String(value))
				}
				results[row] = w.finish()
			}
			return nil
		}
	})(nil, mem)
}

// appending returns the maker of kernels that build strings or nested values row by row.
func appending(newBuilder func(call *plan.Expr, mem memory.Allocator) cellBuilder) kernelMaker {
	return func(call *plan.Expr, mem memory.Allocator) Kernel { return newBuilder(call, mem).kernel(mem) }
}

// itemSpans yields where each of some items of type t starts and ends.
func itemSpans(t types.Type, items string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		fixed := t.FixedItemBytes()
		for from, to := 0, 0; from < len(items); from = to {
			if to += fixed; fixed == 0 {
				to += t.ItemBytes(items[from:])
			}
			if !yield(from, to) {
				return
			}
		}
	}
}

// A keyBuffer gives nested values the bytes by which they compare. An item is at the same place in both.
type keyBuffer []byte

// of returns the key of a value of type t, which is valid until the next call.
func (k *keyBuffer) of(t types.Type, value string) string {
	if !t.NeedsKey() {
		return value
	}
	*k = t.AppendKey((*k)[:0], value)
	return memory.String(*k)
}

// packKernel makes a struct or a list of the arguments.
func packKernel(call *plan.Expr, mem memory.Allocator) Kernel {
	var scratch memory.Array[byte]
	return func(out *vector.Vector, args []*vector.Vector) error {
		size := 0
		for _, arg := range args {
			size += arg.ItemBytes()
		}
		text, err := scratch.Scratch(mem, size)
		if err == nil {
			out.PackColumns(text[:0], call.Type, args)
		}
		return err
	}
}

// viewKernel gives the first argument's bytes another type.
func viewKernel(out *vector.Vector, args []*vector.Vector) error {
	copy(out.Strings(), args[0].Strings())
	return nil
}

// constantText returns the text of a constant argument.
func constantText(e *plan.Expr) (string, bool) {
	return e.Value.Str, e.Op == plan.Constant && e.Type == types.Varchar && !e.Value.Null
}
