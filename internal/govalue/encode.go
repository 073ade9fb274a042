// Package govalue converts between Go's values and SQL's.
package govalue

import (
	"database/sql/driver"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"time"
	"unicode/utf8"
	"uuid"

	"github.com/shufsql/shufsql/types"
)

// ErrConversion is wrapped by the error for a value or a type that has no counterpart on the other side.
var ErrConversion = errors.New("cannot convert")

// An Interval is SQL's INTERVAL. Its parts are apart because months and days vary in length.
type Interval struct {
	Months, Days int32
	Micros       int64
}

var (
	timeType     = reflect.TypeFor[time.Time]()
	durationType = reflect.TypeFor[time.Duration]()
	intervalType = reflect.TypeFor[Interval]()
	uuidType     = reflect.TypeFor[uuid.UUID]()
	bigIntType   = reflect.TypeFor[big.Int]()
	bigRatType   = reflect.TypeFor[big.Rat]()
)

// maxDepth stops a pointer or a slice that leads back to itself.
const maxDepth = 32

var errTooDeep = fmt.Errorf("%w what nests deeper than the limit of %d", ErrConversion, maxDepth)

func isBytes(t reflect.Type) bool {
	return t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8
}

// TypeOf returns the SQL type that holds every value of a Go type.
func TypeOf(t reflect.Type) (types.Type, error) { return typeOf(t, 0) }

func typeOf(t reflect.Type, depth int) (types.Type, error) {
	switch zero := reflect.Zero(t); {
	case depth > maxDepth:
		return types.Null, errTooDeep
	case t == timeType:
		return types.TimestampTZ, nil
	case t == durationType || t == intervalType:
		return types.Interval, nil
	case t == uuidType:
		return types.UUID, nil
	case t == bigIntType:
		return types.HugeInt, nil
	case t.Kind() == reflect.Bool:
		return types.Boolean, nil
	case zero.CanUint() && t.Bits() == 64:
		return types.UBigInt, nil
	case zero.CanInt() || zero.CanUint():
		return types.BigInt, nil
	case t.Kind() == reflect.Float32:
		return types.Float, nil
	case t.Kind() == reflect.Float64:
		return types.Double, nil
	case t.Kind() == reflect.String:
		return types.Varchar, nil
	case isBytes(t):
		return types.Blob, nil
	case t.Kind() == reflect.Pointer:
		return typeOf(t.Elem(), depth+1)
	case t.Kind() == reflect.Slice:
		elem, err := typeOf(t.Elem(), depth+1)
		return types.List(elem), err
	}
	return types.Null, fmt.Errorf("%w the Go type %s to a SQL type", ErrConversion, t)
}

// Encode returns a Go value as a value of t, which is the TypeOf its type.
func Encode(value reflect.Value, t types.Type) (v types.Value, err error) {
	for value.Kind() == reflect.Pointer {
		if value.IsNil() {
			return types.Value{Null: true}, nil
		}
		value = value.Elem()
	}
	fits := true
	switch t.ID {
	case types.BooleanID:
		return types.BoolValue(value.Bool()), nil
	case types.BigIntID:
		if value.CanInt() {
			return types.Value{Int: value.Int()}, nil
		}
		v.Int = int64(value.Uint())
	case types.UBigIntID:
		v.Wide.Lo = value.Uint()
	case types.HugeIntID:
		v.Wide, fits = types.FromBig(new(value.Interface().(big.Int)))
	case types.FloatID, types.DoubleID:
		return types.FloatValue(value.Float()), nil
	case types.VarcharID:
		if v.Str = value.String(); !utf8.ValidString(v.Str) {
			err = fmt.Errorf("%w a string that is not UTF-8; a []byte gives a BLOB", ErrConversion)
		}
	case types.BlobID:
		v = types.Value{Null: value.IsNil(), Str: string(value.Bytes())}
	case types.UUIDID:
		id, _ := reflect.TypeAssert[uuid.UUID](value)
		return types.UUIDValue(id), nil
	case types.TimestampTZID:
		moment, _ := reflect.TypeAssert[time.Time](value)
		v.Int = moment.UnixMicro()
		fits = time.UnixMicro(v.Int).Unix() == moment.Unix()
	case types.IntervalID:
		interval, ok := reflect.TypeAssert[Interval](value)
		if !ok {
			interval.Micros = time.Duration(value.Int()).Microseconds()
		}
		v.Wide, fits = types.Duration{Months: int64(interval.Months), Days: int64(interval.Days), Micros: interval.Micros}.Pack()
	default:
		var items []byte
		for i := 0; i < value.Len() && err == nil; i++ {
			v, err = Encode(value.Index(i), t.Elem())
			items = t.Elem().AppendItem(items, v)
		}
		v = types.Value{Str: string(items)}
	}
	if !fits {
		err = fmt.Errorf("%w a %s that is out of range for %s", ErrConversion, value.Type(), t)
	}
	return v, err
}

// Argument returns any Go value as a SQL value, of a type that depends on the value too.
func Argument(arg any) (types.Type, types.Value, error) { return argument(arg, 0) }

func argument(arg any, depth int) (t types.Type, v types.Value, err error) {
	value := reflect.ValueOf(arg)
	switch valuer, isValuer := arg.(driver.Valuer); {
	case arg == nil || value.Kind() == reflect.Pointer && value.IsNil():
		return types.Null, types.Value{Null: true}, nil
	case depth > maxDepth:
		return t, v, errTooDeep
	case isValuer:
		plain, err := valuer.Value()
		if err != nil {
			return t, v, err
		}
		return argument(plain, depth+1)
	case value.Kind() == reflect.Pointer:
		return argument(value.Elem().Interface(), depth+1)
	case value.Kind() == reflect.Slice && !isBytes(value.Type()):
		return listArgument(value, depth+1)
	case value.CanUint() && value.Uint() <= math.MaxInt64:
		t = types.BigInt
	default:
		if t, err = TypeOf(value.Type()); err != nil {
			return t, v, err
		}
	}
	v, err = Encode(value, t)
	return t, v, err
}

func listArgument(slice reflect.Value, depth int) (types.Type, types.Value, error) {
	if slice.Type().Elem() == reflect.TypeFor[uint64]() {
		// Some may fit a BIGINT and others not.
		v, err := Encode(slice, types.List(types.UBigInt))
		return types.List(types.UBigInt), v, err
	}
	elem, values := types.Null, make([]types.Value, slice.Len())
	for i := range values {
		t, v, err := argument(slice.Index(i).Interface(), depth)
		if err == nil && t != types.Null && elem != types.Null && t != elem {
			err = fmt.Errorf("%w a list that has both %s and %s", ErrConversion, elem, t)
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
