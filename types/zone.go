package types

import (
	"math"
	"slices"
	"time"
)

// A Zone converts between UTC and a place's clocks. The nil Zone is UTC.
type Zone struct {
	name     string
	location *time.Location
	moments  Type // TIMESTAMPTZ in this zone
	// periods holds recent lookups, by a hash of their time.
	periods []period
}

// A period is the seconds from start up to end, in which the clocks keep one offset.
type period struct{ start, end, offset int64 }

// In returns t with each TIMESTAMPTZ within it read, spelled and converted by a zone's clocks.
// Such a type is for doing just that: plans hold the plain one, which it does not equal.
func (t Type) In(z *Zone) Type {
	switch {
	case !t.Has(TimestampTZID):
		return t
	case !t.IsNested() && z == nil:
		return TimestampTZ
	case !t.IsNested():
		return z.moments
	}
	fields := slices.Clone(t.Fields())
	for i, f := range fields {
		fields[i].Type = f.Type.In(z)
	}
	return nest(t.ID, fields)
}

// Zone returns the zone that In gave a TIMESTAMPTZ, and nil for any other type.
func (t Type) Zone() *Zone {
	if t.children == nil {
		return nil
	}
	return t.children.zone
}

// Remembering returns a copy of z that is quick at converting many values, and belongs to one goroutine.
func (z *Zone) Remembering() *Zone {
	if z == nil {
		return nil
	}
	quick := *z
	quick.periods = make([]period, 1024)
	return &quick
}

// Offset returns how many microseconds the clocks are ahead at a moment.
func (z *Zone) Offset(micros int64) int64 {
	second, _ := FloorDiv(micros, MicrosPerSecond)
	return z.offsetAt(second)
}

func (z *Zone) offsetAt(second int64) int64 {
	if z == nil {
		return 0
	}
	if z.periods == nil {
		_, offset := time.Unix(second, 0).In(z.location).Zone()
		return int64(offset) * MicrosPerSecond
	}
	// Each slot has two periods, and covers 24 days, in which the clocks seldom change twice.
	slot := z.periods[second>>21&511*2:][:2]
	for _, p := range slot {
		if p.start <= second && second < p.end {
			return p.offset
		}
	}
	local := time.Unix(second, 0).In(z.location)
	_, offset := local.Zone()
	p := period{math.MinInt64, math.MaxInt64, int64(offset) * MicrosPerSecond}
	start, end := local.ZoneBounds()
	if !start.IsZero() {
		p.start = start.Unix()
	}
	if !end.IsZero() {
		p.end = end.Unix()
	}
	slot[0], slot[1] = p, slot[0]
	return p.offset
}

// ToLocal returns what the clocks show at a moment, and whether it is in range.
func (z *Zone) ToLocal(micros int64) (int64, bool) { return shifted(micros, z.Offset(micros)) }

// ClocksAt is ToLocal for any finite moment, as a day and a time of day, with the offset in seconds.
func (z *Zone) ClocksAt(micros int64) (days, clock, offsetSeconds int64) {
	offset := z.Offset(micros)
	days, clock = FloorDiv(micros, MicrosPerDay)
	carried, clock := FloorDiv(clock+offset, MicrosPerDay)
	return days + carried, clock, offset / MicrosPerSecond
}

// ToUTC is the inverse of ToLocal. Of a time that comes twice it takes the later,
// and one that the clocks skip it reads by the offset before the change.
func (z *Zone) ToUTC(micros int64) (int64, bool) {
	second, _ := FloorDiv(micros, MicrosPerSecond)
	offset := z.offsetAt(second + secondsPerDay)
	if z.offsetAt(second-offset/MicrosPerSecond) != offset {
		offset = z.offsetAt(second - secondsPerDay)
	}
	return shifted(micros, -offset)
}

func shifted(micros, by int64) (int64, bool) {
	if !Timestamp.IsFinite(micros) {
		return micros, true
	}
	sum := micros + by
	return sum, (sum < micros) == (by < 0) && Timestamp.IsFinite(sum)
}
