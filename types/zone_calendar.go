package types

// Add returns the moment d after another, and whether it is in range. Months and days are those of the zone's calendar.
// The order is DuckDB's: months, days and then time, which goes first if any field is negative.
func (z *Zone) Add(micros int64, d Duration) (int64, bool) {
	if !Timestamp.IsFinite(micros) {
		return micros, true
	}
	fits := true
	keep := func(v int64, ok bool) int64 {
		fits = fits && ok
		return v
	}
	early := d.Micros % 1000
	if min(d.Months, d.Days, d.Micros) < 0 {
		early = d.Micros
	}
	micros = keep(shifted(micros, early))
	if d.Months != 0 {
		micros = keep(z.ToUTC(keep(Duration{Months: d.Months}.AddTo(keep(z.ToLocal(micros))))))
	}
	if d.Days != 0 {
		later := keep(Duration{Days: d.Days}.AddTo(micros))
		micros = keep(shifted(later, z.toSameTimeOfDay(micros, later)))
	}
	micros = keep(shifted(micros, d.Micros-early))
	return micros, fits
}

// toSameTimeOfDay returns how far a moment, whole days from start, must move for the clocks to show what they did then.
// If they skip that time, it ends up after the gap.
func (z *Zone) toSameTimeOfDay(start, moment int64) int64 {
	offset := z.Offset(moment)
	by := (z.Offset(start) - offset) % MicrosPerDay // a place may skip a whole day
	if by < 0 && (offset-z.Offset(moment+by))%MicrosPerDay != 0 {
		return 0
	}
	return by
}

// Count returns how many of a unit of months or days can be added to start, or taken from it, without passing end.
// Both moments are finite.
func (z *Zone) Count(start, end int64, unit Duration) int64 {
	const meanMonth = daysPerEra * MicrosPerDay / (400 * 12)
	length, sign := unit.Months*meanMonth+unit.Days*MicrosPerDay, int64(1)
	if end < start {
		sign = -1
	}
	passes := func(n int64) bool {
		reached, fits := z.Add(start, Duration{Months: n * unit.Months, Days: n * unit.Days})
		return !fits || reached != end && reached > end == (sign > 0)
	}
	n := end/length - start/length
	for passes(n) {
		n -= sign
	}
	for !passes(n + sign) {
		n += sign
	}
	return n
}
