package parquet

import (
	"testing"

	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/shufsql/shufsql/types"
)

func TestAColumnOfNullsHasNoExtremes(t *testing.T) {
	const rows = 3
	l := &leaf{physical: pq.Types.Int32, defined: 1}
	l.chooseDecoder()
	l.ordered = true
	for nulls := range byte(rows + 1) {
		// A ColumnChunk with only the statistics null_count, max_value and min_value, in Thrift's compact form.
		chunk := []byte{0x3C, 0xCC, 0x36, 2 * nulls, 0x28, 4, 7, 0, 0, 0, 0x18, 4, 7, 0, 0, 0, 0, 0, 0}
		g := &Group{rows: rows, chunks: [][]byte{chunk}}
		if got := g.Extremes(&Node{leaf: l}, types.Integer); got.Bounded != (nulls < rows) {
			t.Errorf("with %d NULLs in %d rows, got %+v", nulls, rows, got)
		}
	}
}
