package types

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

var someTypes = []Type{
	Boolean, TinyInt, SmallInt, Integer, BigInt, HugeInt, UTinyInt, USmallInt, UInteger, UBigInt, Float, Double,
	Decimal(1, 0), Decimal(3, 3), Decimal(18, 4), Decimal(19, 1), Decimal(38, 0), Decimal(38, 38),
	Varchar, Blob, Date, Time, Timestamp, TimestampTZ, TimestampNS, Interval,
}

func drawValue(t *rapid.T, typ Type) Value {
	between := func(least, greatest int64) int64 { return rapid.Int64Range(least, greatest).Draw(t, typ.String()) }
	switch {
	case typ.IsExact() || typ == Boolean:
		least, greatest := typ.Bounds()
		_, v, _ := anyInt128.Draw(t, "exact").QuoRem(greatest)
		if !typ.Holds(v) {
			v = v.Neg()
		}
		return ExactValue(typ, rapid.SampledFrom([]Int128{v, v, least, greatest}).Draw(t, "or a bound"))
	case typ == Float:
		return FloatValue(float64(rapid.Float32().Draw(t, "float")))
	case typ == Double:
		return FloatValue(rapid.Float64Range(math.Inf(-1), math.Inf(1)).Draw(t, "double"))
	case typ.IsInstant():
		return Value{Int: between(-typ.Infinity(), typ.Infinity())}
	case typ == Time:
		return Value{Int: between(0, MicrosPerDay)}
	case typ == Interval:
		packed, _ := Duration{between(-1e6, 1e6), between(-1e6, 1e6), between(-9e15, 9e15)}.Pack()
		return Value{Wide: packed}
	}
	return Value{Str: string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes"))}
}

func TestParseReadsWhatFormatWrites(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for _, typ := range someTypes {
			want := drawValue(t, typ)
			if got, ok := typ.Parse(typ.Format(want)); !ok || got != want {
				t.Fatalf("%s %+v is spelled %s, which reads as %+v (%t)", typ, want, typ.Format(want), got, ok)
			}
		}
	})
}

// The answers are DuckDB's, for TRY_CAST(text AS type)::VARCHAR.
func TestParseAgreesWithDuckDB(t *testing.T) {
	for _, c := range []struct {
		typ        Type
		text, want string
	}{
		{Boolean, "T", "true"},
		{Boolean, "no", "false"},
		{Boolean, "2", "NULL"},
		{TinyInt, " -128 ", "-128"},
		{TinyInt, "128", "NULL"},
		{TinyInt, "127.5", "NULL"},
		{TinyInt, "-1.5", "-2"},
		{TinyInt, "1e2", "100"},
		{TinyInt, "0x7F", "127"},
		{TinyInt, "1_0", "10"},
		{TinyInt, "1__0", "NULL"},
		{TinyInt, "", "NULL"},
		{TinyInt, "-", "NULL"},
		{TinyInt, ".", "NULL"},
		{UTinyInt, "-1", "NULL"},
		{UTinyInt, "-0", "0"},
		{Decimal(4, 2), ".005", "0.01"},
		{Decimal(4, 2), "99.995", "NULL"},
		{Decimal(4, 2), "12e-1", "1.20"},
		{Decimal(4, 2), "1.2.3", "NULL"},
		{Decimal(3, 3), "-0.05", "-.050"},
		{Double, "1e16", "1e+16"},
		{Double, "1e15", "1000000000000000.0"},
		{Double, "0.00001", "1e-05"},
		{Double, "-Infinity", "-inf"},
		{Double, "NaN", "nan"},
		{Double, "0x10", "NULL"},
		{Float, "0.1", "0.1"},
		{Float, "16777217", "16777216.0"},
		{Date, "2024-2-29", "2024-02-29"},
		{Date, "2023-02-29", "NULL"},
		{Date, "2024/01/05", "2024-01-05"},
		{Date, "0001-01-01 (BC)", "0001-01-01 (BC)"},
		{Date, "2024-01-05 23:59:59", "2024-01-05"},
		{Date, "2024-13-01", "NULL"},
		{Date, "epoch", "1970-01-01"},
		{Time, "1:02", "01:02:00"},
		{Time, "24:00:00", "24:00:00"},
		{Time, "24:00:01", "NULL"},
		{Time, "01:02:03.1234567", "01:02:03.123456"},
		{Timestamp, "2024-01-05T01:02:03.50Z", "2024-01-05 01:02:03.5"},
		{Timestamp, "2024-01-05 01:02:03+02", "2024-01-05 01:02:03"},
		{Timestamp, "2024-01-05 25:00:00", "NULL"},
		{TimestampTZ, "2024-01-05 01:02:03+05:30", "2024-01-04 19:32:03+00"},
		{TimestampNS, "1969-12-31 23:59:59.999999999", "1969-12-31 23:59:59.999999999"},
		{TimestampNS, "2300-01-01", "NULL"},
		{Interval, "14 months 1 day", "1 year 2 months 1 day"},
		{Interval, "1.5 days", "1 day 12:00:00"},
		{Interval, "-90 minutes", "-01:30:00"},
		{Interval, "2 weeks ago", "-14 days"},
		{Interval, "1.5 months", "1 month 15 days"},
		{Interval, "3 parsecs", "NULL"},
		{Blob, "a\\x00", "a\\x00"},
		{Blob, "\\x0", "NULL"},
		{Blob, "é", "NULL"},
	} {
		got, ok := c.typ.Parse(c.text)
		if got.Null = !ok; c.typ.Format(got) != c.want {
			t.Errorf("%q as %s is %s, want %s", c.text, c.typ, c.typ.Format(got), c.want)
		}
	}
}
