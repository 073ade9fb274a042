package parquet

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// quirks is all that decides how a file is read, apart from its list of schema elements.
type quirks struct {
	binaryAsString bool
	orders         string // the encoded list of ColumnOrder
	// unsignedDecimals says that the writer compared the bytes of decimals without their sign.
	unsignedDecimals bool
	// Spark wrote dates in the Julian calendar before version 3.0, and INT96 before 3.1, and does so since on request.
	julianDates, julianInt96 bool
	writtenInUTC             bool
}

func quirksOf(f *footer) quirks {
	q := quirks{orders: string(f.orders)}
	for _, writer := range []string{"parquet-cpp version 1.", "parquet-cpp-arrow version 2.", "parquet-cpp-arrow version 3."} {
		q.unsignedDecimals = q.unsignedDecimals || strings.HasPrefix(f.createdBy, writer)
	}
	var bySpark bool
	var version string
	eachKeyValue(f.keyValues, func(key, value []byte) {
		switch string(key) {
		case "org.apache.spark.sql.parquet.row.metadata":
			// Other writers copy this key, and only the oldest Sparks give no version.
			bySpark = bySpark || strings.HasPrefix(f.createdBy, "parquet-mr")
		case "org.apache.spark.version":
			bySpark, version = true, string(value)
		case "org.apache.spark.legacyDateTime":
			q.julianDates = true
		case "org.apache.spark.legacyINT96":
			q.julianInt96 = true
		case "org.apache.spark.timeZone":
			q.writtenInUTC = slices.Contains([]string{"UTC", "Etc/UTC", "GMT", "Etc/GMT", "Z", "+00:00"}, string(value))
		}
	})
	before3 := bySpark && (version == "" || strings.HasPrefix(version, "1.") || strings.HasPrefix(version, "2."))
	q.julianDates, q.julianInt96 = q.julianDates || before3, q.julianInt96 || before3 || strings.HasPrefix(version, "3.0.")
	return q
}

const (
	firstGregorianDay = -141_427 // 1582-10-15
	firstDayOf1900    = -25_567
)

var errLegacyTimestamp = errors.New("a timestamp before 1900 is in Spark's legacy calendar, and depends on a time zone other than UTC, " +
	"which is not supported; rewrite the file with Spark's datetimeRebaseModeInWrite and int96RebaseModeInWrite set to CORRECTED")

// fromJulian returns a decoder of the dates or timestamps that Spark would show for those of its legacy calendar.
func (d plainDecoder) fromJulian(t types.Type, writtenInUTC bool) plainDecoder {
	ticksPerDay, firstSafeDay := t.TicksPerDay(), int64(firstGregorianDay)
	// Until 1900, Java's old and new time zones disagree too.
	refuses := t != types.Date && !writtenInUTC
	if refuses {
		firstSafeDay = firstDayOf1900
	}
	return plainDecoder{d.valueBytes, func(out *vector.Vector, data []byte, n int) ([]byte, error) {
		rest, err := d.decode(out, data, n)
		switch {
		case err != nil || n == 0 || slices.Min(out.Ints) >= firstSafeDay*ticksPerDay:
			return rest, err
		case refuses:
			return nil, errLegacyTimestamp
		}
		stored := out.Ints // they may be a view of the page
		out.Reset(types.IntKind, n)
		for i, v := range stored {
			day, ticks := types.FloorDiv(v, ticksPerDay)
			if out.Ints[i] = v; day < firstGregorianDay && t.IsFinite(v) {
				out.Ints[i] = sameDateInGregorian(day)*ticksPerDay + ticks
			}
		}
		return rest, nil
	}}
}

// sameDateInGregorian returns the day whose Gregorian date is spelled as a day's Julian date is.
func sameDateInGregorian(day int64) int64 {
	// Counted from the first of March, a year ends with its leap day.
	const julianMarchOfYear0, daysPer4Years = -719_470, 1461
	year, quarterDays := types.FloorDiv(4*(day-julianMarchOfYear0)+3, daysPer4Years)
	return types.Days(int(year), time.March, 1+int(quarterDays/4))
}
