package function

import (
	"encoding/binary"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// aggregateParts are the functions that prepare the arguments of primitive aggregates, and finish their results.
// Their names are in capitals, so SQL cannot call them.
func aggregateParts() []definition {
	define := func(name string, t traits, kernel kernelMaker) definition {
		anything := func([]*plan.Expr) ([]types.Type, types.Type, bool) { return nil, types.Null, true }
		return definition{names: name, traits: t, overloads: []overload{{anything, kernel}}}
	}
	return []definition{
		define("Pair", neverFails, stateless(pairKernel)),
		define("Statistic", neverFails, statisticKernel),
		define("ShapePoint", neverFails, stateless(markedKernel(shapeMark))),
		define("Summand", neverFails, stateless(markedKernel(sumMark))),
		define("CompensatedSum", neverFails, compensatedSumKernel),
		define("ShapeStatistic", 0, shapeStatisticKernel),
		define("Keyed", neverFails|takesNulls, keyedKernel),
		define("KeyedIfPresent", neverFails, keyedKernel),
		define("KeyedWord", neverFails, stateless(keyedWordKernel)),
		define("KeyOf", neverFails, stateless(keyOfKernel)),
		define("Unkeyed", neverFails, stateless(unkeyedKernel)),
		define("Element", neverFails|takesNulls, singletonKernel),
		define("Placed", neverFails, placedKernel),
		define("Retyped", neverFails, stateless(map1(func(word int64) int64 { return word }))),
		define("IntervalPart", neverFails, stateless(map2(intervalPart))),
		define("TimeMean", 0, func(*plan.Expr, memory.Allocator) Kernel { return rowFunc(timeMean).kernel() }),
		define("IntervalOfLength", 0, func(*plan.Expr, memory.Allocator) Kernel { return rowFunc(intervalOfLength).kernel() }),
		define("ByteCount", neverFails, stateless(map1(func(s string) int64 { return int64(len(s)) }))),
		define("WithoutBytes", neverFails, stateless(map2(func(s string, n int64) string { return s[min(int(n), len(s)):] }))),
	}
}

func privateCall(name string, t types.Type, args ...*plan.Expr) *plan.Expr {
	return &plan.Expr{Op: plan.Call, Name: name, Type: t, Args: args}
}

// writesRows returns a kernel that appends each row's bytes to a buffer of the pool, which has the room that it asks for.
// With too little, the rows move to the heap.
func writesRows(mem memory.Allocator, room func(args []*vector.Vector) int, write func(dst []byte, args []*vector.Vector, row int) []byte) Kernel {
	var buf memory.Array[byte]
	return func(out *vector.Vector, args []*vector.Vector) error {
		text, err := buf.Scratch(mem, room(args))
		if err != nil {
			return err
		}
		text, results := text[:0], out.Strings()
		for row := range results {
			start := len(text)
			text = write(text, args, row)
			results[row] = memory.String(text[start:])
		}
		return nil
	}
}

// roomFor returns the size of some arguments as items, with more bytes for each of them and for each row.
func roomFor(valueBytes, rowBytes int) func(args []*vector.Vector) int {
	return func(args []*vector.Vector) int {
		total := rowBytes * args[0].Len()
		for _, v := range args {
			total += v.ItemBytes() + valueBytes*v.Len()
		}
		return total
	}
}

// An OrderTerm is an expression to order by.
type OrderTerm struct {
	Expr                   *plan.Expr
	Descending, NullsFirst bool
}

// Keyed returns a value together with a key, by which plan.FirstLeast compares. It is never NULL. Its bytes are:
//
//	the keys, whose bytes sort as the terms do | 1 if the value is NULL, or 0 and the value | the size of the keys, in 4 bytes
func Keyed(value *plan.Expr, terms ...OrderTerm) *plan.Expr {
	directions, args := make([]byte, len(terms)), []*plan.Expr{nil, value}
	for i, term := range terms {
		directions[i], args = '0'+byte(vector.Bit(term.Descending)+2*vector.Bit(term.NullsFirst)), append(args, OrderKey(term.Expr))
	}
	args[0] = plan.Const(types.Varchar, types.Value{Str: string(directions)})
	return privateCall("Keyed", types.Blob, args...)
}

// KeyedIfPresent is Keyed, but NULL if the value or a key is. If both have 64 bits, the key is the high half of a HUGEINT.
func KeyedIfPresent(value *plan.Expr, terms ...OrderTerm) *plan.Expr {
	isWord := func(e *plan.Expr) bool { return e.Type.Kind().ValueBytes() == 8 }
	if isWord(value) && len(terms) == 0 {
		terms = []OrderTerm{{Expr: plan.Int(0)}}
	}
	if isWord(value) && len(terms) == 1 && isWord(terms[0].Expr) {
		return privateCall("KeyedWord", types.HugeInt, value, terms[0].Expr, plan.Bool(terms[0].Descending))
	}
	keyed := Keyed(value, terms...)
	keyed.Name = "KeyedIfPresent"
	return keyed
}

// BreakingTies keys a keyed value again, by its key and then by another term. The least bytes then have the least keys.
func BreakingTies(keyed *plan.Expr, term OrderTerm) *plan.Expr {
	return KeyedIfPresent(keyed, OrderTerm{Expr: privateCall("KeyOf", keyed.Type, keyed)}, term)
}

// InOrder is BreakingTies for terms that may be NULL.
func InOrder(keyed *plan.Expr, terms []OrderTerm) *plan.Expr {
	terms = append([]OrderTerm{{Expr: privateCall("KeyOf", keyed.Type, keyed)}}, terms...)
	return plan.Choice(plan.NotNull(keyed), Keyed(keyed, terms...), plan.NullOf(types.Blob))
}

func keyOfKernel(out *vector.Vector, args []*vector.Vector) error {
	for i, keyed := range args[0].Wides {
		out.Wides[i] = types.Wide(keyed.Hi)
	}
	for i, keyed := range args[0].Strings() {
		if !out.IsNull(i) {
			out.Strings()[i], _ = SplitKeyed(keyed)
		}
	}
	return nil
}

// ByCount keys a value so that the commonest comes first, and of those the least or the greatest.
func ByCount(value, count *plan.Expr, greatest bool) *plan.Expr {
	return KeyedIfPresent(value, OrderTerm{Expr: count, Descending: true}, OrderTerm{Expr: value, Descending: greatest})
}

// Unkeyed returns the value, of type t, in the result of Keyed or KeyedIfPresent.
func Unkeyed(keyed *plan.Expr, t types.Type) *plan.Expr { return privateCall("Unkeyed", t, keyed) }

// Retyped gives a value that is stored as a 64-bit integer another such type, and keeps its bits and so its order.
func Retyped(value *plan.Expr, t types.Type) *plan.Expr {
	if value.Type == t {
		return value
	}
	return privateCall("Retyped", t, value)
}

// SplitKeyed returns the key of a Keyed string, and what follows it: a flag for NULL, and the value.
func SplitKeyed(keyed string) (key, rest string) {
	end := len(keyed) - 4
	size := binary.LittleEndian.Uint32([]byte(keyed[end:]))
	return keyed[:size], keyed[size:end]
}

func keyedKernel(call *plan.Expr, mem memory.Allocator) Kernel {
	directions, keys := call.Args[0].Value.Str, call.Args[2:]
	return afterFirst(writesRows(mem, roomFor(1, 4), func(dst []byte, args []*vector.Vector, row int) []byte {
		start := len(dst)
		for i, key := range keys {
			dst = appendKey(dst, args[1+i], row, key.Type, directions[i])
		}
		size, value := len(dst)-start, args[0]
		switch dst = append(dst, byte(vector.Bit(value.IsNull(row)))); value.Kind {
		case types.StringKind:
			dst = append(dst, value.Strings()[row]...)
		case types.WideKind:
			dst = append(dst, memory.Cast[byte](value.Wides[row:row+1])...)
		default:
			dst = binary.NativeEndian.AppendUint64(dst, uint64(value.Ints[row]))
		}
		return binary.LittleEndian.AppendUint32(dst, uint32(size))
	}))
}

// appendKey appends an item whose tag places NULLs. A zero ends a long one, so that none is the start of another.
func appendKey(dst []byte, v *vector.Vector, row int, t types.Type, direction byte) []byte {
	start := len(dst)
	switch {
	case v.IsNull(row):
		return append(dst, 2&^direction)
	case v.Kind == types.IntKind:
		return types.AppendIntItem(dst, v.Ints[row]^-int64(direction&1))
	case v.Kind == types.FloatKind:
		return types.AppendIntItem(dst, types.FloatRank(v.Ints[row])^-int64(direction&1))
	default:
		dst = append(v.AppendItems(dst, t, row, row+1), 0)
	}
	for i := start + 1; direction&1 != 0 && i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	return dst
}

func keyedWordKernel(out *vector.Vector, args []*vector.Vector) error {
	values, keys, descending := args[0].Ints, args[1].Ints, args[2].Ints
	isFloat := args[1].Kind == types.FloatKind
	for i, key := range keys {
		if isFloat {
			key = types.FloatRank(key)
		}
		out.Wides[i] = types.Int128{Hi: key ^ -descending[i], Lo: uint64(values[i])}
	}
	return nil
}

func unkeyedKernel(out *vector.Vector, args []*vector.Vector) error {
	for i, keyed := range args[0].Wides {
		out.Ints[i] = int64(keyed.Lo)
	}
	for i, keyed := range args[0].Strings() {
		if out.IsNull(i) {
			continue
		}
		switch _, rest := SplitKeyed(keyed); {
		case rest[0] != 0:
			out.MakeNulls()[i] = true
		case out.Kind == types.StringKind:
			out.Strings()[i] = rest[1:]
		case out.Kind == types.WideKind:
			copy(memory.Cast[byte](out.Wides[i:i+1]), rest[1:])
		default:
			copy(memory.Cast[byte](out.Ints[i:i+1]), rest[1:])
		}
	}
	return nil
}

// Element returns the list of one value, which may be NULL.
func Element(value *plan.Expr) *plan.Expr {
	return privateCall("Element", types.List(value.Type), value)
}

func singletonKernel(call *plan.Expr, mem memory.Allocator) Kernel {
	t := call.Args[0].Type
	return writesRows(mem, roomFor(0, 0), func(dst []byte, args []*vector.Vector, row int) []byte {
		return args[0].AppendItems(dst, t, row, row+1)
	})
}

// ByteCount returns the size of any value of StringKind.
func ByteCount(e *plan.Expr) *plan.Expr { return privateCall("ByteCount", types.BigInt, e) }

// WithoutBytes returns a value of StringKind without its first n bytes, as a value of type t.
func WithoutBytes(e *plan.Expr, n int, t types.Type) *plan.Expr {
	return privateCall("WithoutBytes", t, e, plan.Int(int64(n)))
}

// PlaceBytes is the size of the header of a placed string: its offset in the whole and its size, in 8 bytes each.
const PlaceBytes = 16

// Placed returns a string that knows where it ends in the whole that plan.ConcatPlaced makes.
func Placed(text, end *plan.Expr) *plan.Expr { return privateCall("Placed", types.Blob, text, end) }

// AppendPlace appends the header of a placed string.
func AppendPlace(dst []byte, offset, size int) []byte {
	return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(dst, uint64(offset)), uint64(size))
}

// NextPlaced returns the first of some placed strings, and the rest.
func NextPlaced(all string) (offset int, text, rest string) {
	header := []byte(all[:PlaceBytes])
	end := PlaceBytes + binary.LittleEndian.Uint64(header[8:])
	return int(binary.LittleEndian.Uint64(header)), all[PlaceBytes:end], all[end:]
}

func placedKernel(_ *plan.Expr, mem memory.Allocator) Kernel {
	return writesRows(mem, roomFor(0, 0), func(dst []byte, args []*vector.Vector, row int) []byte {
		text := args[0].Strings()[row]
		return append(AppendPlace(dst, int(args[1].Wides[row].Lo)-len(text), len(text)), text...)
	})
}
