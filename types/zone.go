package types

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"time"
)

// A Zone converts between UTC and a place's clocks. It remembers offsets, and so belongs to one goroutine.
type Zone struct {
	location *time.Location
	// periods holds recent lookups, by a hash of their time.
	periods []period
}

// A period is the seconds from start up to end, in which the clocks keep one offset.
type period struct{ start, end, offset int64 }

var locations sync.Map // by name, since loading one reads a file

// LoadZone returns the zone that has a name in the IANA database.
func LoadZone(name string) (Zone, error) {
	if strings.EqualFold(name, "UTC") {
		return Zone{location: time.UTC}, nil
	}
	if known, ok := locations.Load(name); ok {
		return Zone{location: known.(*time.Location)}, nil
	}
	name = strings.Clone(name)
	location, err := time.LoadLocation(name)
	// Go takes "", "Local" and other spellings of a file's path too.
	if err != nil || name == "" || name == "Local" || name[0] < 'A' || name[0] > 'Z' || strings.Contains(name, ".") || strings.Contains(name, "//") {
		return Zone{}, fmt.Errorf("unknown time zone %.80q; names are like \"Europe/Paris\", in that case", name)
	}
	locations.Store(name, location)
	return Zone{location: location}, nil
}

// Remember makes z quick at converting many values.
func (z *Zone) Remember() { z.periods = make([]period, 1024) }

// offsetAt returns how many microseconds the clocks are ahead at a second in UTC.
func (z *Zone) offsetAt(second int64) int64 {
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
func (z *Zone) ToLocal(micros int64) (int64, bool) {
	second, _ := FloorDiv(micros, MicrosPerSecond)
	return shifted(micros, z.offsetAt(second))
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
