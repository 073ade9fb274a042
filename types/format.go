package types

import (
	"bytes"
	"math"
	"slices"
	"strconv"
)

// Format returns v as DuckDB spells it.
func (t Type) Format(v Value) string { return string(t.Append(nil, v)) }

// Append appends v as DuckDB spells it.
func (t Type) Append(dst []byte, v Value) []byte {
	if v.Null {
		return append(dst, "NULL"...)
	}
	switch t.ID {
	case BooleanID:
		return strconv.AppendBool(dst, v.Int != 0)
	case FloatID:
		return appendFloat(dst, v.Float(), 32)
	case DoubleID:
		return appendFloat(dst, v.Float(), 64)
	case DecimalID:
		return t.appendDecimal(dst, v.Exact())
	case VarcharID, JSONID:
		return append(dst, v.Str...)
	case BlobID:
		return appendBlob(dst, v.Str)
	case DateID, TimestampID, TimestampTZID, TimestampNSID:
		return t.appendInstant(dst, v.Int)
	case TimeID:
		return appendClock(dst, v.Int, MicrosPerSecond)
	case IntervalID:
		return appendDuration(dst, Unpack(v.Wide))
	case UUIDID:
		return appendUUID(dst, v)
	case StructID, ListID, MapID:
		return t.appendNested(dst, v.Str)
	}
	return v.Exact().Append(dst)
}

func appendFloat(dst []byte, f float64, bits int) []byte {
	switch abs := math.Abs(f); {
	case math.IsNaN(f):
		return append(dst, "nan"...)
	case math.IsInf(f, 1):
		return append(dst, "inf"...)
	case math.IsInf(f, -1):
		return append(dst, "-inf"...)
	case abs >= 1e16 || abs != 0 && abs < 1e-4 && (bits == 64 || float32(abs) < 1e-4):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	case f == math.Trunc(f):
		return append(strconv.AppendFloat(dst, f, 'f', -1, bits), ".0"...)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

func (t Type) appendDecimal(dst []byte, v Int128) []byte {
	start, scale := len(dst), int(t.Scale)
	dst = v.Append(dst)
	if scale == 0 {
		return dst
	}
	if v.Hi < 0 {
		start++
	}
	for len(dst)-start < min(scale+1, int(t.Precision)) {
		dst = slices.Insert(dst, start, '0')
	}
	return slices.Insert(dst, len(dst)-scale, '.')
}

func appendBlob(dst []byte, blob string) []byte {
	const hex = "0123456789ABCDEF"
	for _, c := range []byte(blob) {
		if c < ' ' || c > '~' || c == '\\' || c == '\'' || c == '"' {
			dst = append(dst, '\\', 'x', hex[c>>4], hex[c&15])
		} else {
			dst = append(dst, c)
		}
	}
	return dst
}

func (t Type) appendInstant(dst []byte, v int64) []byte {
	if !t.IsFinite(v) {
		if v < 0 {
			dst = append(dst, '-')
		}
		return append(dst, "infinity"...)
	}
	days, ticks, offset := v, int64(0), int64(0)
	if zone := t.Zone(); zone != nil {
		days, ticks, offset = zone.ClocksAt(v)
	} else if t.ID != DateID {
		days, ticks = FloorDiv(v, t.TicksPerDay())
	}
	year, month, day := Civil(days)
	written := max(year, 1-year)
	dst = appendTwo(appendTwo(dst, written/100), written%100)
	dst = appendTwo(append(dst, '-'), month)
	dst = appendTwo(append(dst, '-'), day)
	if year < 1 {
		dst = append(dst, " (BC)"...)
	}
	if t != Date {
		dst = appendClock(append(dst, ' '), ticks, t.TicksPerDay()/secondsPerDay)
	}
	if t.ID == TimestampTZID {
		dst = appendOffset(dst, offset-offset%60) // DuckDB drops the seconds
	}
	return dst
}

// appendOffset appends +HH[:MM[:SS]].
func appendOffset(dst []byte, seconds int64) []byte {
	sign := byte('+')
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	if dst = appendTwo(append(dst, sign), seconds/3600); seconds%3600 != 0 {
		dst = appendTwo(append(dst, ':'), seconds/60%60)
	}
	if seconds%60 != 0 {
		dst = appendTwo(append(dst, ':'), seconds%60)
	}
	return dst
}

// appendTwo appends v in at least two digits.
func appendTwo(dst []byte, v int64) []byte {
	if v > 99 {
		return strconv.AppendInt(dst, v, 10)
	}
	return append(dst, '0'+byte(v)/10, '0'+byte(v)%10)
}

func appendClock(dst []byte, ticks, perSecond int64) []byte {
	seconds, nanos := ticks/1e9, ticks%1e9
	if perSecond == MicrosPerSecond {
		seconds, nanos = ticks/1e6, ticks%1e6*1000
	}
	dst = appendTwo(dst, seconds/3600)
	dst = appendTwo(append(dst, ':'), seconds/60%60)
	dst = appendTwo(append(dst, ':'), seconds%60)
	if nanos == 0 {
		return dst
	}
	// A leading 1 keeps the zeros, and makes room for the point.
	point := len(dst)
	dst = strconv.AppendInt(dst, 1e9+nanos, 10)
	dst[point] = '.'
	return bytes.TrimRight(dst, "0")
}

func appendDuration(dst []byte, d Duration) []byte {
	start := len(dst)
	part := func(n int64, unit string) {
		if n == 0 {
			return
		}
		dst = append(strconv.AppendInt(dst, n, 10), unit...)
		if n != 1 && n != -1 {
			dst = append(dst, 's')
		}
		dst = append(dst, ' ')
	}
	part(d.Months/12, " year")
	part(d.Months%12, " month")
	part(d.Days, " day")
	switch {
	case d.Micros < 0:
		return appendClock(append(dst, '-'), -d.Micros, MicrosPerSecond)
	case d.Micros > 0 || len(dst) == start:
		return appendClock(dst, d.Micros, MicrosPerSecond)
	}
	return dst[:len(dst)-1]
}
