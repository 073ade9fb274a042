package govalue

import (
	"math"
	"reflect"
	"strings"
	"time"

	"github.com/shufsql/shufsql/types"
)

// Natural returns a value as the Go value that stands for it where no Go type is asked for. It shares no memory with v.
// What has no exact counterpart, such as a decimal or an infinite date, is spelled as text.
func Natural(t types.Type, v *types.Value) any {
	if v.Null {
		return nil
	}
	switch t.ID {
	case types.BooleanID:
		return v.Int != 0
	case types.TinyIntID, types.SmallIntID, types.IntegerID, types.BigIntID, types.UTinyIntID, types.USmallIntID, types.UIntegerID:
		return v.Int
	case types.UBigIntID:
		return v.Wide.Lo
	case types.HugeIntID:
		// It is what sum returns, and so nearly always small.
		if small, fits := v.Wide.Int64(); fits {
			return small
		}
	case types.FloatID:
		return float32(v.Float())
	case types.DoubleID:
		return math.Float64frombits(uint64(v.Int))
	case types.VarcharID:
		return strings.Clone(v.Str)
	case types.BlobID, types.JSONID:
		return []byte(v.Str)
	case types.DateID, types.TimeID, types.TimestampID, types.TimestampTZID, types.TimestampNSID:
		if t.IsFinite(v.Int) {
			return timeOf(t, v.Int)
		}
	case types.IntervalID:
		return intervalOf(v)
	case types.ListID, types.StructID, types.MapID:
		return naturalNested(t, v.Str)
	}
	return t.Format(*v)
}

// SetNatural stores what Natural would return without boxing it, if dst points to that type and it is a common one.
func SetNatural(t types.Type, v *types.Value, dst any) (ok bool) {
	if v.Null {
		return false
	}
	switch dst := dst.(type) {
	case *int64:
		if ok = dst != nil && t.IsInteger() && t.Kind() == types.IntKind; ok {
			*dst = v.Int
		}
	case *float64:
		if ok = dst != nil && t == types.Double; ok {
			*dst = v.Float()
		}
	case *string:
		if ok = dst != nil && t == types.Varchar; ok {
			*dst = strings.Clone(v.Str)
		}
	case *time.Time:
		if ok = dst != nil && t.IsInstant() && t.IsFinite(v.Int); ok {
			*dst = timeOf(t, v.Int)
		}
	}
	return ok
}

func naturalNested(t types.Type, items string) any {
	switch {
	case t.ID == types.MapID:
		entries := map[any]any{}
		for _, entry := range t.Items(items) {
			key, value := splitEntry(t, entry)
			if NaturalType(t.MapKey()).Comparable() {
				entries[Natural(t.MapKey(), &key)] = Natural(t.MapValue(), &value)
			} else {
				entries[t.MapKey().Format(key)] = Natural(t.MapValue(), &value)
			}
		}
		return entries
	case t.ID == types.StructID && !t.IsTuple():
		fields := map[string]any{}
		for i, v := range t.Items(items) {
			fields[t.Fields()[i].Name] = Natural(t.Child(i), &v)
		}
		return fields
	}
	list := []any{}
	for i, v := range t.Items(items) {
		list = append(list, Natural(t.Child(i), &v))
	}
	return list
}

func splitEntry(t types.Type, entry types.Value) (key, value types.Value) {
	key, rest := t.MapKey().NextItem(entry.Str)
	value, _ = t.MapValue().NextItem(rest)
	return key, value
}

// NaturalType returns the Go type that Natural gives for the usual values of t.
func NaturalType(t types.Type) reflect.Type {
	if t == types.Null {
		return reflect.TypeFor[any]()
	}
	return reflect.TypeOf(Natural(t, new(types.Value)))
}

// timeOf returns a finite date or timestamp in UTC. A time of day falls on the day of the zero time.Time.
func timeOf(t types.Type, ticks int64) time.Time {
	switch t.ID {
	case types.DateID:
		return time.Unix(ticks*(types.MicrosPerDay/types.MicrosPerSecond), 0).UTC()
	case types.TimeID:
		return time.Time{}.Add(time.Duration(ticks) * time.Microsecond)
	case types.TimestampNSID:
		return time.Unix(0, ticks).UTC()
	}
	return time.UnixMicro(ticks).UTC()
}

func intervalOf(v *types.Value) Interval {
	d := types.Unpack(v.Wide)
	return Interval{int32(d.Months), int32(d.Days), d.Micros}
}
