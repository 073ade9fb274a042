package parquetwriter

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
)

// maxBoundBytes keeps long strings out of the footer.
const maxBoundBytes = 256

// setBounds records the least and the greatest of some values, if readers can rely on them.
func (c *Chunk) setBounds(l *leaf, v values) error {
	var bounds values
	switch {
	case v.len() == 0 || l.sqlType == types.Interval:
		return nil
	case l.sqlType.IsFloat():
		floats := memory.Cast[float64](v.ints)
		least, greatest := slices.Min(floats), slices.Max(floats)
		if math.IsNaN(least) {
			// Bounds leave NaN out, and readers that trust them would lose it.
			return nil
		}
		// The format asks for the zero that includes the other.
		if least == 0 {
			least = math.Copysign(0, -1)
		}
		if greatest == 0 {
			greatest = 0
		}
		bounds.ints = memory.Cast[int64]([]float64{least, greatest})
	case len(v.ints) > 0:
		least, greatest := intBounds(v.ints)
		bounds.ints = []int64{least, greatest}
	case len(v.wides) > 0:
		bounds.wides = []types.Int128{slices.MinFunc(v.wides, types.Int128.Compare), slices.MaxFunc(v.wides, types.Int128.Compare)}
		for _, wide := range bounds.wides {
			if l.sqlType.ID == types.DecimalID && !l.sqlType.Holds(wide) {
				return fmt.Errorf("a Parquet file holds a HUGEINT as %s, which cannot hold %s; cast it to DOUBLE or VARCHAR", l.sqlType, wide.Append(nil))
			}
		}
	default:
		least, greatest := stringBounds(v.strings)
		if max(len(least), len(greatest)) <= maxBoundBytes {
			c.bounds = []string{strings.Clone(least), strings.Clone(greatest)}
		}
		return nil
	}
	// Only an interval can fail.
	least, _ := l.appendPlain(nil, bounds.slice(0, 1))
	greatest, _ := l.appendPlain(nil, bounds.slice(1, 2))
	c.bounds = []string{string(least), string(greatest)}
	return nil
}

func intBounds(ints []int64) (least, greatest int64) {
	least, greatest = math.MaxInt64, math.MinInt64
	for _, n := range ints {
		least, greatest = min(least, n), max(greatest, n)
	}
	return least, greatest
}

func stringBounds(texts []string) (least, greatest string) {
	least, greatest = texts[0], texts[0]
	for _, s := range texts {
		// The first byte settles most.
		switch {
		case s != "" && greatest != "" && s[0] < greatest[0] && (least == "" || s[0] > least[0]):
		case s < least:
			least = s
		case s > greatest:
			greatest = s
		}
	}
	return least, greatest
}
