package govalue

import (
	"database/sql"
	"encoding"
	"encoding/json"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strings"
	"time"

	"github.com/shufsql/shufsql/internal/function"
	"github.com/shufsql/shufsql/types"
)

// A Decoder stores a value in dst, which is addressable and zero. It keeps no memory of v's, and never rounds but to a float.
type Decoder func(v *types.Value, dst reflect.Value) error

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

// IsScalar reports whether a struct type stands for one value rather than for its fields.
func IsScalar(t reflect.Type) bool {
	return t == intervalType || implements[sql.Scanner](t) || implements[encoding.TextUnmarshaler](t)
}

// HoldsNull reports whether a Go type has a value for NULL.
func HoldsNull(t reflect.Type) bool {
	kind := t.Kind()
	return kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map || kind == reflect.Interface
}

// NewDecoder returns the decoder from a SQL type to a Go type.
func NewDecoder(from types.Type, to reflect.Type) (Decoder, error) {
	if implements[sql.Scanner](to) {
		return func(v *types.Value, dst reflect.Value) error {
			return dst.Addr().Interface().(sql.Scanner).Scan(Natural(from, v))
		}, nil
	}
	decode, err := presentDecoder(from, to)
	if decode == nil && err == nil && from != types.Null {
		err = fmt.Errorf("%w %s to the Go type %s", ErrConversion, from, to)
	}
	if err != nil {
		return nil, err
	}
	return func(v *types.Value, dst reflect.Value) error {
		switch {
		case !v.Null:
			return decode(v, dst)
		case HoldsNull(to):
			return nil
		}
		return fmt.Errorf("%w NULL to the Go type %s; use a pointer or sql.Null", ErrConversion, to)
	}, nil
}

// presentDecoder returns the decoder for values other than NULL, or nil if there is none.
func presentDecoder(from types.Type, to reflect.Type) (Decoder, error) {
	isText := from.Kind() == types.StringKind && !from.IsNested()
	switch kind := to.Kind(); {
	case kind == reflect.Pointer:
		decode, err := NewDecoder(from, to.Elem())
		return func(v *types.Value, dst reflect.Value) error {
			dst.Set(reflect.New(to.Elem()))
			return decode(v, dst.Elem())
		}, err
	case kind == reflect.Interface && to.NumMethod() == 0:
		return setting(func(v *types.Value, dst reflect.Value) { dst.Set(reflect.ValueOf(Natural(from, v))) }), nil
	case to == timeType || to == durationType || to == intervalType:
		return timeDecoder(from, to), nil
	case from == types.Varchar && implements[encoding.TextUnmarshaler](to):
		return func(v *types.Value, dst reflect.Value) error {
			return dst.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(v.Str))
		}, nil
	case kind == reflect.String && isText:
		return setting(func(v *types.Value, dst reflect.Value) { dst.SetString(strings.Clone(v.Str)) }), nil
	case kind == reflect.String:
		return setting(func(v *types.Value, dst reflect.Value) { dst.SetString(from.Format(*v)) }), nil
	case isBytes(to) && isText:
		return setting(func(v *types.Value, dst reflect.Value) { dst.SetBytes([]byte(v.Str)) }), nil
	case from == types.JSON:
		return func(v *types.Value, dst reflect.Value) error {
			return json.Unmarshal([]byte(v.Str), dst.Addr().Interface())
		}, nil
	case from == types.Boolean && kind == reflect.Bool:
		return setting(func(v *types.Value, dst reflect.Value) { dst.SetBool(v.Int != 0) }), nil
	case from == types.UUID && to.ConvertibleTo(reflect.TypeFor[[16]byte]()) && kind == reflect.Array:
		return setting(func(v *types.Value, dst reflect.Value) { dst.Set(reflect.ValueOf(v.UUID()).Convert(to)) }), nil
	case from.IsNumeric():
		return numberDecoder(from, to), nil
	case from.IsNested():
		return nestedDecoder(from, to)
	}
	return nil, nil
}

// setting makes a decoder that cannot fail.
func setting(set func(v *types.Value, dst reflect.Value)) Decoder {
	return func(v *types.Value, dst reflect.Value) error {
		set(v, dst)
		return nil
	}
}

func misfit(from types.Type, v *types.Value, to reflect.Type) error {
	return fmt.Errorf("%w %s to the Go type %s", ErrConversion, from.Format(*v), to)
}

func numberDecoder(from types.Type, to reflect.Type) Decoder {
	isWhole := from.IsExact() && from.Scale == 0
	switch zero := reflect.Zero(to); {
	case isWhole && zero.CanInt() && from.Kind() == types.IntKind && to.Bits() == 64:
		return func(v *types.Value, dst reflect.Value) error {
			dst.SetInt(v.Int)
			return nil
		}
	case from.IsFloat() && to.Kind() == reflect.Float64:
		return func(v *types.Value, dst reflect.Value) error {
			dst.SetFloat(math.Float64frombits(uint64(v.Int)))
			return nil
		}
	case isWhole && zero.CanInt():
		return func(v *types.Value, dst reflect.Value) error {
			n, fits := v.Exact().Int64()
			if !fits || dst.OverflowInt(n) {
				return misfit(from, v, to)
			}
			dst.SetInt(n)
			return nil
		}
	case isWhole && zero.CanUint():
		return func(v *types.Value, dst reflect.Value) error {
			n := v.Exact()
			if n.Hi != 0 || dst.OverflowUint(n.Lo) {
				return misfit(from, v, to)
			}
			dst.SetUint(n.Lo)
			return nil
		}
	case zero.CanFloat():
		toDouble := function.Converter(from, types.Double)
		return func(v *types.Value, dst reflect.Value) error {
			double, _ := toDouble(*v)
			if dst.OverflowFloat(double.Float()) {
				return misfit(from, v, to)
			}
			dst.SetFloat(double.Float())
			return nil
		}
	case isWhole && to == bigIntType:
		return setting(func(v *types.Value, dst reflect.Value) { dst.Addr().Interface().(*big.Int).Set(v.Exact().Big()) })
	case from.IsExact() && to == bigRatType:
		unit := types.Pow10(int(from.Scale)).Big()
		return setting(func(v *types.Value, dst reflect.Value) {
			dst.Addr().Interface().(*big.Rat).SetFrac(v.Exact().Big(), unit)
		})
	}
	return nil
}

func timeDecoder(from types.Type, to reflect.Type) Decoder {
	switch {
	case to == timeType && (from.IsInstant() || from == types.Time):
		return func(v *types.Value, dst reflect.Value) error {
			if !from.IsFinite(v.Int) {
				return misfit(from, v, to)
			}
			*dst.Addr().Interface().(*time.Time) = timeOf(from, v.Int)
			return nil
		}
	case to == intervalType && from == types.Interval:
		return setting(func(v *types.Value, dst reflect.Value) { *dst.Addr().Interface().(*Interval) = intervalOf(v) })
	case to == durationType && from == types.Time:
		return setting(func(v *types.Value, dst reflect.Value) { dst.SetInt(v.Int * 1000) })
	case to == durationType && from == types.Interval:
		return func(v *types.Value, dst reflect.Value) error {
			d := types.Unpack(v.Wide)
			micros, fits := d.Length().Int64()
			if d.Months != 0 || !fits || max(micros, -micros) > math.MaxInt64/1000 {
				return misfit(from, v, to)
			}
			dst.SetInt(micros * 1000)
			return nil
		}
	}
	return nil
}
