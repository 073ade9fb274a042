package function

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"uuid"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/version"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func conditionalFunctions() family {
	return family{"Conditions", []definition{
		{names: "coalesce ifnull", usage: "a, b, ...", about: "The first that is not NULL.", example: "coalesce(NULL, 2, 3)", rewrite: Coalesce},
		{names: "nullif", usage: "a, b", about: "NULL if they are equal, or else `a`.", example: "nullif(1, 1)", rewrite: macro(2, nullIf)},
		{names: "if", usage: "condition, a, b", about: "`a` if the condition is true, or else `b`.", example: "if(1 < 2, 'yes', 'no')", rewrite: macro(3, ifElse)},
		{names: "greatest", usage: "a, b, ...", about: "The greatest that is not NULL.", example: "greatest(1, NULL, 3)", traits: takesNulls | neverFails, rewrite: extremeByKey(plan.Greater), overloads: extreme(1)},
		{names: "least", usage: "a, b, ...", about: "The least that is not NULL.", example: "least('b', 'a')", traits: takesNulls | neverFails, rewrite: extremeByKey(plan.Less), overloads: extreme(-1)},
		{names: "try", usage: "x", about: "`x`, or NULL where computing it fails.", example: "try(ln(0))", rewrite: macro(1, func(args []*plan.Expr) (*plan.Expr, error) {
			return &plan.Expr{Op: plan.Call, Name: tryName, Type: args[0].Type, Args: args}, nil
		})},
		{names: tryName, traits: takesNulls | neverFails, overloads: []overload{{signature: anyTypes(1, types.Null)}}},
		{names: "error", usage: "message", about: "Fails the query, if a row reaches it.", example: "if(1 < 2, 0, error('no'))",
			overloads: only(try1(func(message string) (int64, error) { return 0, errors.New(strings.Clone(message)) }), types.Null, types.Varchar)},
	}}
}

func otherFunctions() family {
	return family{"Others", []definition{
		{names: "typeof", usage: "x", about: "The name of the type.", example: "typeof(1.5)", rewrite: macro(1, func(args []*plan.Expr) (*plan.Expr, error) {
			if args[0].Type == types.Null {
				return textConstant(`"NULL"`), nil
			}
			return textConstant(args[0].Type.String()), nil
		})},
		{names: "random", about: "A number from 0 up to 1, new for each row.", example: "random()", traits: volatile | neverFails, overloads: only(randomKernel, types.Double)},
		{names: "uuid uuidv4 gen_random_uuid", about: "A random UUID.", example: "uuid()", traits: volatile | neverFails, overloads: only(uuidKernel(randomUUID), types.UUID)},
		{names: "uuidv7", about: "A random UUID that starts with the time, in milliseconds.", example: "uuidv7()", traits: volatile | neverFails,
			overloads: only(uuidKernel(uuid.NewV7), types.UUID)},
		{names: "uuid_extract_timestamp", usage: "uuid", about: "That time.", example: "uuid_extract_timestamp('019482e4-1441-7aad-8127-eec99573b0a0')",
			overloads: []overload{rowwise(uuidTime, types.TimestampTZ, types.UUID)}},
		{names: "getvariable", usage: "name", about: "What [`SET VARIABLE`](statements.md) has given a constant name, or NULL.", example: "getvariable('unset')"},
		{names: "version", about: "The version of shufsql.", example: "version() <> ''",
			rewrite: macro(0, func([]*plan.Expr) (*plan.Expr, error) { return textConstant(version.String()), nil })},
	}}
}

// tryName is a call that has no kernel, since it is the evaluator that must catch the errors of its argument.
const tryName = "Try"

// IsTry reports whether e is TRY(x).
func IsTry(e *plan.Expr) bool { return e.Op == plan.Call && e.Name == tryName }

// Coalesce returns the first of some values that is not NULL.
func Coalesce(args []*plan.Expr) (*plan.Expr, error) {
	args, err := Unify(args...)
	if err != nil || len(args) == 0 {
		return nil, err
	}
	return plan.FirstOf(args...), nil
}

// extremeByKey spells greatest or least as a CASE, for nested values whose bytes do not order them.
func extremeByKey(beats plan.Op) func(args []*plan.Expr) (*plan.Expr, error) {
	return func(args []*plan.Expr) (*plan.Expr, error) {
		args, err := Unify(args...)
		if err != nil || len(args) == 0 || !args[0].Type.IsNested() || !args[0].Type.NeedsKey() {
			return nil, err
		}
		best := args[0]
		for _, arg := range args[1:] {
			wins := plan.Test(plan.Or, plan.Test(plan.IsNull, best), plan.Test(beats, OrderKey(arg), OrderKey(best)))
			best = &plan.Expr{Op: plan.Case, Type: best.Type, Args: []*plan.Expr{wins, arg, best}}
		}
		return best, nil
	}
}

func nullIf(args []*plan.Expr) (*plan.Expr, error) {
	equal, err := Compare(plan.Equal, args[0], args[1])
	return &plan.Expr{Op: plan.Case, Type: args[0].Type, Args: []*plan.Expr{equal, plan.NullOf(args[0].Type), args[0]}}, err
}

func ifElse(args []*plan.Expr) (*plan.Expr, error) {
	condition, err := Cast(args[0], types.Boolean)
	if err != nil {
		return nil, err
	}
	results, err := Unify(args[1:]...)
	if err != nil {
		return nil, err
	}
	return &plan.Expr{Op: plan.Case, Type: results[0].Type, Args: []*plan.Expr{condition, results[0], results[1]}}, nil
}

// extreme is greatest if order is 1, and least if it is -1.
func extreme(order int) []overload {
	signature := func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		t, err := CommonType(args...)
		return slices.Repeat([]types.Type{t}, len(args)), t, err == nil && len(args) > 0
	}
	return []overload{{signature, func(call *plan.Expr, _ memory.Allocator) Kernel {
		switch t := call.Type; {
		case t == types.Interval:
			return extremeKernel(func(a, b types.Int128) bool {
				return types.Unpack(a).Length().Compare(types.Unpack(b).Length()) == order
			})
		case t.Kind() == types.WideKind:
			return extremeKernel(func(a, b types.Int128) bool { return a.Compare(b) == order })
		case t.Kind() == types.StringKind:
			return extremeKernel(func(a, b string) bool { return strings.Compare(a, b) == order })
		}
		return extremeWords(call.Type.IsFloat(), int64(order>>1))
	}}}
}

// extremeWords has no branch on the values, if there are no NULLs. flip is -1 to find the least.
func extremeWords(floats bool, flip int64) Kernel {
	beats := func(a, b int64) bool {
		if floats {
			a, b = types.FloatRank(a), types.FloatRank(b)
		}
		return a^flip > b^flip
	}
	general := extremeKernel(beats)
	return func(out *vector.Vector, args []*vector.Vector) error {
		if slices.ContainsFunc(args, func(arg *vector.Vector) bool { return arg.Nulls != nil }) {
			return general(out, args)
		}
		best := out.Ints
		copy(best, args[0].Ints)
		for _, arg := range args[1:] {
			for i, v := range arg.Ints[:len(best)] {
				best[i] ^= (best[i] ^ v) & -truth(beats(v, best[i]))
			}
		}
		return nil
	}
}

func extremeKernel[T stored](beats func(a, b T) bool) Kernel {
	return func(out *vector.Vector, args []*vector.Vector) error {
		best, none := valuesOf[T](out), out.MakeNulls()
		vector.Fill(none, true)
		for _, arg := range args {
			for i, v := range valuesOf[T](arg) {
				if !arg.IsNull(i) && (none[i] || beats(v, best[i])) {
					best[i], none[i] = v, false
				}
			}
		}
		return nil
	}
}

func randomKernel(out *vector.Vector, _ []*vector.Vector) error {
	values := out.Floats()
	for i := range values {
		values[i] = rand.Float64()
	}
	return nil
}

// randomUUID takes under half the time of uuid.NewV4, which asks the system for its bits.
func randomUUID() (id uuid.UUID) {
	binary.BigEndian.PutUint64(id[:], rand.Uint64()&^0xF000|0x4000) // the version
	binary.BigEndian.PutUint64(id[8:], rand.Uint64()>>2|1<<63)      // the variant
	return id
}

func uuidKernel(generate func() uuid.UUID) Kernel {
	return func(out *vector.Vector, _ []*vector.Vector) error {
		for i := range out.Wides {
			out.SetValue(i, types.UUIDValue(generate()))
		}
		return nil
	}
}

func uuidTime(args []types.Value) (types.Value, error) {
	id := args[0].UUID()
	if id[6]>>4 != 7 {
		return nullValue, fmt.Errorf("%s holds no time, since it is not of version 7", types.UUID.Format(args[0]))
	}
	return types.Value{Int: int64(binary.BigEndian.Uint64(id[:])>>16) * 1000}, nil
}
