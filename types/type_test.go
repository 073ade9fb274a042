package types

import (
	"math"
	"testing"
)

func TestArrowTypesMapBack(t *testing.T) {
	for _, typ := range someTypes {
		want := typ
		if typ == HugeInt {
			want = Decimal(MaxPrecision, 0)
		}
		if got, ok := FromArrow(typ.Arrow()); !ok || got != want {
			t.Errorf("%s came back as %s", typ, got)
		}
	}
}

func TestCommonType(t *testing.T) {
	for _, c := range [][3]Type{
		{Null, Date, Date}, {TinyInt, UTinyInt, SmallInt}, {BigInt, UBigInt, HugeInt}, {UInteger, UBigInt, UBigInt},
		{Integer, Decimal(4, 2), Decimal(12, 2)}, {Decimal(38, 0), Decimal(5, 4), Decimal(38, 0)},
		{BigInt, Float, Float}, {Decimal(9, 1), Double, Double}, {Date, Timestamp, Timestamp}, {Date, Integer, Null},
	} {
		for first := range 2 {
			if got, ok := Common(c[first], c[1-first]); got != c[2] || ok != (got != Null) {
				t.Errorf("%s with %s is %s (%t), want %s", c[first], c[1-first], got, ok, c[2])
			}
		}
	}
}

func TestNaNIsTheGreatestFloat(t *testing.T) {
	ascending := []float64{math.Inf(-1), -2, -5e-324, 0, 5e-324, 2, math.Inf(1), math.Copysign(math.NaN(), -1)}
	for i, f := range ascending[1:] {
		if Compare(FloatKind, FloatValue(ascending[i]), FloatValue(f)) >= 0 {
			t.Errorf("%g is not below %g", ascending[i], f)
		}
	}
}
