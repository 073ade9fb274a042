package types

import "slices"

// Common returns the type that values of a and b both convert to without being asked.
func Common(a, b Type) (Type, bool) {
	if a.ID > b.ID {
		a, b = b, a
	}
	switch {
	case a == b || a == Null:
		return b, true
	case a == Boolean && b.IsNumeric():
		return b, true
	case a.IsInteger() && b.IsInteger():
		return commonInteger(a, b), true
	case a == HugeInt && b.ID == DecimalID:
		// A sum of integers is a HUGEINT however small it is, so the fraction matters more than its range.
		return Decimal(MaxPrecision, int(b.Scale)), true
	case a.IsExact() && b.IsExact():
		// When 38 digits cannot hold both, the whole part is kept.
		whole := max(a.WholeDigits(), b.WholeDigits())
		scale := min(int(max(a.Scale, b.Scale)), MaxPrecision-whole)
		return Decimal(whole+scale, scale), true
	case a.IsNumeric() && b.IsFloat():
		return b, true
	case a.IsFloat() && b.ID == DecimalID:
		return a, true
	case a == TimestampTZ && b == TimestampNS:
		return a, true
	case a.IsInstant() && b.IsInstant():
		return b, true
	case a == Varchar && b == JSON:
		return a, true
	case a.IsNested() && a.ID == b.ID:
		return commonNested(a, b, Common)
	}
	return Null, false
}

// CommonReadingText is Common, except that text takes the type that it meets, at any depth.
func CommonReadingText(a, b Type) (Type, bool) {
	switch common, ok := Common(a, b); {
	case ok:
		return common, true
	case a == Varchar:
		return b, true
	case b == Varchar:
		return a, true
	case a.IsNested() && a.ID == b.ID:
		return commonNested(a, b, CommonReadingText)
	}
	return Null, false
}

func commonInteger(a, b Type) Type {
	for _, t := range []Type{a, b, SmallInt, Integer, BigInt} {
		if t.holdsRangeOf(a) && t.holdsRangeOf(b) {
			return t
		}
	}
	return HugeInt
}

func (t Type) holdsRangeOf(u Type) bool {
	least, greatest := u.Bounds()
	return t.Holds(least) && t.Holds(greatest)
}

// commonNested matches the fields of structs by name, and keeps those that only one has.
// A tuple's are matched by position.
func commonNested(a, b Type, common func(a, b Type) (Type, bool)) (_ Type, ok bool) {
	if a.ID != StructID {
		elem, ok := common(a.Elem(), b.Elem())
		return nest(a.ID, []Field{{Type: elem}}), ok
	}
	if a.IsTuple() {
		a, b = b, a
	}
	if b.IsTuple() && len(a.Fields()) != len(b.Fields()) {
		return Null, false
	}
	fields := slices.Clone(a.Fields())
	for at, f := range b.Fields() {
		if !b.IsTuple() {
			at = a.FieldIndex(f.Name)
		}
		if at < 0 {
			fields = append(fields, f)
		} else if fields[at].Type, ok = common(fields[at].Type, f.Type); !ok {
			return Null, false
		}
	}
	return Struct(fields...), true
}
