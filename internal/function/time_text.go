package function

import (
	"fmt"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

func timeTextFunctions() []definition {
	format := compiled(compileStrftime, 1)
	return []definition{
		{names: "strftime", usage: "moment, format", about: "As text, in a [format](#time-formats). The arguments may be swapped.", example: "strftime(DATE '2024-02-29', '%a %-d %b %Y')",
			overloads: []overload{{strftimeSignature(0), format}, {strftimeSignature(1), swapped(format)}}},
		{names: "strptime", usage: "text, format", about: "Reads a timestamp in a format, or in the first that suits of a list.", example: "strptime('29/02/24 1:45 PM', '%d/%m/%y %I:%M %p')",
			traits: typedByValue, overloads: []overload{{strptimeSignature, compiled(compileStrptime, 1)}}},
		{names: "try_strptime", usage: "text, format", about: "The same, or NULL if the text does not suit.", example: "try_strptime('30/02/24', '%d/%m/%y')",
			traits: typedByValue, overloads: []overload{{strptimeSignature, compiled(compileStrptime, 1)}}},
	}
}

// strftimeSignature has the moment at the given position.
func strftimeSignature(at int) signature {
	return func(args []*plan.Expr) ([]types.Type, types.Type, bool) {
		if len(args) != 2 || !convertsImplicitly(args[1-at], types.Varchar) {
			return nil, types.Varchar, false
		}
		params := []types.Type{types.Varchar, types.Varchar}
		if params[at] = args[at].Type; params[at] != types.TimestampNS {
			params[at] = momentType(args[at])
		}
		return params, types.Varchar, params[at].IsInstant()
	}
}

func compileStrftime(call *plan.Expr, r recipe, w *textWriter) (Kernel, error) {
	format, err := types.CompileTimeFormat(r[0])
	if err != nil {
		return nil, err
	}
	t := call.Args[0].Type
	most := format.MaxBytes(t)
	return func(out *vector.Vector, args []*vector.Vector) error {
		results := out.Strings()
		for i, v := range args[0].Ints {
			if !w.reserve(most) {
				return w.err
			}
			w.buf = format.Append(w.buf, t, v)
			results[i] = w.finish()
		}
		return nil
	}, nil
}

// timeFormats compiles a format, or a list of them.
func timeFormats(t types.Type, value string) (formats []*types.TimeFormat, _ error) {
	texts := []string{value}
	if t != types.Varchar {
		texts = nil
		for _, item := range t.Items(value) {
			texts = append(texts, item.Str)
		}
	}
	for _, text := range texts {
		format, err := types.CompileTimeFormat(text)
		if err != nil {
			return nil, err
		}
		formats = append(formats, format)
	}
	return formats, nil
}

// strptimeSignature takes its result's type from the formats, if they are constant.
func strptimeSignature(args []*plan.Expr) ([]types.Type, types.Type, bool) {
	params, result := []types.Type{types.Varchar, types.Varchar}, types.Timestamp
	if len(args) == 2 && args[1].Type.ID == types.ListID {
		params[1] = types.List(types.Varchar)
	}
	if _, _, ok := takes(result, params...)(args); !ok {
		return nil, result, false
	}
	if value, ok := constantOf(args[1]); ok {
		formats, _ := timeFormats(params[1], value.Str) // the kernel reports a bad one
		for _, format := range formats {
			if result != types.TimestampTZ && format.Type() != types.Timestamp {
				result = format.Type()
			}
		}
	}
	return params, result, true
}

func compileStrptime(call *plan.Expr, r recipe, _ *textWriter) (Kernel, error) {
	formats, err := timeFormats(call.Args[1].Type, r[0])
	return try1(func(s string) (int64, error) {
		for _, format := range formats {
			if v, ok := format.ParseAs(call.Type, s); ok {
				return v, nil
			}
		}
		if call.Name == "try_strptime" {
			return 0, errNull
		}
		return 0, fmt.Errorf("cannot read %s as a time in the format %s", quote(s), quote(call.Args[1].Type.Format(types.Value{Str: r[0]})))
	}), err
}
