package govalue

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/types"
)

func nestedDecoder(from types.Type, to reflect.Type) (Decoder, error) {
	switch {
	case from.ID == types.StructID:
		row, err := NewRowDecoder(from.Fields(), to)
		if row == nil {
			return nil, err
		}
		return func(v *types.Value, dst reflect.Value) error {
			values := make([]types.Value, len(from.Fields()))
			for i, item := range from.Items(v.Str) {
				values[i] = item
			}
			return row(values, dst)
		}, nil
	case to.Kind() == reflect.Slice || to.Kind() == reflect.Array:
		return listDecoder(from, to)
	case from.ID == types.MapID && to.Kind() == reflect.Map:
		return mapDecoder(from, to)
	}
	return nil, nil
}

func listDecoder(from types.Type, to reflect.Type) (Decoder, error) {
	decode, err := NewDecoder(from.Elem(), to.Elem())
	return func(v *types.Value, dst reflect.Value) error {
		if n := from.Length(v.Str); to.Kind() == reflect.Slice {
			dst.Set(reflect.MakeSlice(to, n, n))
		} else if n != to.Len() {
			return fmt.Errorf("%w a list of %d to the Go type %s", ErrConversion, n, to)
		}
		var i int
		var item types.Value
		for i, item = range from.Items(v.Str) {
			if err := decode(&item, dst.Index(i)); err != nil {
				return err
			}
		}
		return nil
	}, err
}

func mapDecoder(from types.Type, to reflect.Type) (Decoder, error) {
	decodeKey, keyErr := NewDecoder(from.MapKey(), to.Key())
	decodeValue, valueErr := NewDecoder(from.MapValue(), to.Elem())
	return func(v *types.Value, dst reflect.Value) error {
		dst.Set(reflect.MakeMap(to))
		for _, entry := range from.Items(v.Str) {
			key, value := splitEntry(from, entry)
			goKey, goValue := reflect.New(to.Key()).Elem(), reflect.New(to.Elem()).Elem()
			if err := cmp.Or(decodeKey(&key, goKey), decodeValue(&value, goValue)); err != nil {
				return err
			}
			if !goKey.Comparable() {
				return misfit(from.MapKey(), &key, to)
			}
			dst.SetMapIndex(goKey, goValue)
		}
		return nil
	}, cmp.Or(keyErr, valueErr)
}

// A RowDecoder is a Decoder of a value for each of some columns.
type RowDecoder func(values []types.Value, dst reflect.Value) error

// NewRowDecoder returns the decoder of columns into a struct, a map by their names or a slice. It is nil for any other type.
func NewRowDecoder(columns []types.Field, to reflect.Type) (RowDecoder, error) {
	switch {
	case to.Kind() == reflect.Struct && !IsScalar(to):
		return structDecoder(columns, to)
	case to.Kind() == reflect.Slice:
		decode, err := columnsDecoder(columns, func(int) reflect.Type { return to.Elem() }, reflect.Value.Index)
		if err != nil {
			return nil, err
		}
		return func(values []types.Value, dst reflect.Value) error {
			dst.Set(reflect.MakeSlice(to, len(values), len(values)))
			return decode(values, dst)
		}, nil
	case to.Kind() == reflect.Map && to.Key() == reflect.TypeFor[string]():
		return namesDecoder(columns, to)
	}
	return nil, nil
}

// columnsDecoder decodes each column into a part of dst.
func columnsDecoder(columns []types.Field, typeOf func(column int) reflect.Type, part func(dst reflect.Value, column int) reflect.Value) (_ RowDecoder, err error) {
	decoders := make([]Decoder, len(columns))
	for i, c := range columns {
		if decoders[i], err = NewDecoder(c.Type, typeOf(i)); err != nil {
			return nil, fmt.Errorf("%q: %w", c.Name, err)
		}
	}
	return func(values []types.Value, dst reflect.Value) error {
		for i, decode := range decoders {
			if err := decode(&values[i], part(dst, i)); err != nil {
				return fmt.Errorf("%q: %w", columns[i].Name, err)
			}
		}
		return nil
	}, nil
}

func namesDecoder(columns []types.Field, to reflect.Type) (RowDecoder, error) {
	for i, c := range columns {
		if slices.ContainsFunc(columns[:i], func(earlier types.Field) bool { return earlier.Name == c.Name }) {
			return nil, fmt.Errorf("%w two columns named %q to a map; give one an alias", ErrConversion, c.Name)
		}
	}
	listType := reflect.SliceOf(to.Elem())
	decode, err := NewRowDecoder(columns, listType)
	if err != nil {
		return nil, err
	}
	return func(values []types.Value, dst reflect.Value) error {
		list := reflect.New(listType).Elem()
		err := decode(values, list)
		dst.Set(reflect.MakeMapWithSize(to, len(columns)))
		for i, c := range columns {
			dst.SetMapIndex(reflect.ValueOf(c.Name), list.Index(i))
		}
		return err
	}, nil
}

func structDecoder(columns []types.Field, to reflect.Type) (RowDecoder, error) {
	candidates, fields := settableFields(to), make([]reflect.StructField, len(columns))
	for i, c := range columns {
		at := slices.IndexFunc(candidates, func(f reflect.StructField) bool { return strings.EqualFold(f.Tag.Get("db"), c.Name) })
		if at < 0 || c.Name == "" {
			at = slices.IndexFunc(candidates, func(f reflect.StructField) bool { return f.Tag.Get("db") == "" && sameName(f.Name, c.Name) })
		}
		if at < 0 {
			return nil, fmt.Errorf("%w %q: %s has no free field of that name; give the column an alias, or the field a db tag", ErrConversion, c.Name, to)
		}
		fields[i] = candidates[at]
		candidates = slices.Delete(candidates, at, at+1)
	}
	return columnsDecoder(columns, func(i int) reflect.Type { return fields[i].Type },
		func(dst reflect.Value, i int) reflect.Value { return dst.FieldByIndex(fields[i].Index) })
}

// settableFields returns the exported fields of a struct, and of those that it embeds other than by a pointer.
func settableFields(t reflect.Type) []reflect.StructField {
	zero := reflect.Zero(t)
	return slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool {
		_, behindPointer := zero.FieldByIndexErr(f.Index)
		return !f.IsExported() || f.Tag.Get("db") == "-" || behindPointer != nil
	})
}

func sameName(field, column string) bool {
	return strings.EqualFold(strings.ReplaceAll(field, "_", ""), strings.ReplaceAll(column, "_", ""))
}
