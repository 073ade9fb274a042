package shufsql

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/shufsql/shufsql/sql"
	"github.com/shufsql/shufsql/types"
)

// A NamedArg is the value of the parameter $Name.
type NamedArg struct {
	Name  string
	Value any
}

// Named returns the argument for the parameter $name.
//
// Any argument may be nil, a bool, a number, a string, a []byte, a time.Time (a TIMESTAMPTZ), a time.Duration
// (an INTERVAL), a slice of these (a list), a pointer to one, or a driver.Valuer. Like a literal, a string or an
// integer takes the type of what it meets.
func Named(name string, value any) NamedArg { return NamedArg{name, value} }

func argumentsOf(args []any) (sql.Arguments, error) {
	arguments, position := sql.Arguments{}, 0
	for _, arg := range args {
		named, ok := arg.(NamedArg)
		if !ok {
			position++
			named = NamedArg{strconv.Itoa(position), arg}
		}
		key := strings.ToLower(named.Name)
		if _, given := arguments[key]; given {
			return nil, fmt.Errorf("two values are given for $%s", named.Name)
		}
		t, value, err := sqlValue(named.Value, 0)
		if err != nil {
			return nil, fmt.Errorf("the value of $%s: %w", named.Name, err)
		}
		arguments[key] = sql.Argument{Type: t, Value: value}
	}
	return arguments, nil
}

// maxArgumentDepth stops a pointer or a slice that leads back to itself.
const maxArgumentDepth = 32

func sqlValue(arg any, depth int) (t types.Type, v types.Value, err error) {
	value := reflect.ValueOf(arg)
	if arg == nil || value.Kind() == reflect.Pointer && value.IsNil() {
		return types.Null, types.Value{Null: true}, nil
	} else if depth++; depth > maxArgumentDepth {
		return t, v, fmt.Errorf("it nests deeper than the limit of %d", maxArgumentDepth)
	}
	switch arg := arg.(type) {
	case time.Time:
		if v.Int = arg.UnixMicro(); time.UnixMicro(v.Int).Unix() != arg.Unix() {
			err = errors.New("the time is out of range")
		}
		return types.TimestampTZ, v, err
	case time.Duration:
		v.Wide, _ = types.Duration{Micros: arg.Microseconds()}.Pack() // both count nanoseconds in 64 bits
		return types.Interval, v, nil
	case driver.Valuer:
		plain, err := arg.Value()
		if err != nil {
			return t, v, err
		}
		return sqlValue(plain, depth)
	}
	switch kind := value.Kind(); {
	case kind == reflect.Pointer:
		return sqlValue(value.Elem().Interface(), depth)
	case kind == reflect.Bool:
		return types.Boolean, types.BoolValue(value.Bool()), nil
	case value.CanInt():
		return types.BigInt, types.Value{Int: value.Int()}, nil
	case value.CanUint() && value.Uint() <= math.MaxInt64:
		return types.BigInt, types.Value{Int: int64(value.Uint())}, nil
	case value.CanUint():
		return types.UBigInt, types.Value{Wide: types.Int128{Lo: value.Uint()}}, nil
	case kind == reflect.Float32:
		return types.Float, types.FloatValue(value.Float()), nil
	case kind == reflect.Float64:
		return types.Double, types.FloatValue(value.Float()), nil
	case kind == reflect.String && !utf8.ValidString(value.String()):
		return t, v, errors.New("it is not UTF-8; a []byte gives a BLOB")
	case kind == reflect.String:
		return types.Varchar, types.Value{Str: value.String()}, nil
	case kind == reflect.Slice && value.Type().Elem().Kind() == reflect.Uint8:
		return types.Blob, types.Value{Null: value.IsNil(), Str: string(value.Bytes())}, nil
	case kind == reflect.Slice:
		return sqlList(value, depth)
	}
	return t, v, fmt.Errorf("the Go type %T is %w", arg, ErrUnsupported)
}

func sqlList(slice reflect.Value, depth int) (types.Type, types.Value, error) {
	elem, values := types.Null, make([]types.Value, slice.Len())
	for i := range values {
		t, v, err := sqlValue(slice.Index(i).Interface(), depth)
		if err == nil && t != types.Null && elem != types.Null && t != elem {
			err = fmt.Errorf("the list has both %s and %s", elem, t)
		}
		if err != nil {
			return t, v, err
		}
		if values[i] = v; t != types.Null {
			elem = t
		}
	}
	var items []byte
	for _, v := range values {
		items = elem.AppendItem(items, v)
	}
	return types.List(elem), types.Value{Str: string(items)}, nil
}
