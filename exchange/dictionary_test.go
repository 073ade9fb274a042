package exchange

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// codedBatch has a row for each code, with its number from first on. The last entry is NULL.
func codedBatch(first int, entries []string, codes ...int32) (b *vector.Batch, rows []string) {
	b = vector.NewBatch(2)
	b.Rows = len(codes)
	b.Columns[0].Reset(types.IntKind, b.Rows)
	b.Columns[1].ResetCodes(&vector.Dictionary{Entries: entries}, b.Rows)
	for i, code := range codes {
		b.Columns[0].Ints[i], b.Columns[1].Codes[i], b.Columns[1].MakeNulls()[i] = int64(first+i), code, int(code) == len(entries)-1
		rows = append(rows, fmt.Sprint(b.Columns[0].Value(i), b.Columns[1].Value(i)))
	}
	return b, rows
}

func TestCodedStringsComeBackAsTheyWent(t *testing.T) {
	many := make([]string, 2000)
	for i := range many[:len(many)-1] {
		many[i] = fmt.Sprint("entry ", i)
	}
	for name, c := range map[string]struct {
		last         []string
		repeats      int
		spill, coded bool
	}{
		"in other dictionaries": {last: []string{"c", "", "a", ""}, coded: true},
		"spilled":               {last: []string{"c", "", "a", ""}, spill: true},
		"spilled as codes":      {last: []string{"c", "", "a", ""}, repeats: 10, spill: true, coded: true},
		"with a long entry":     {last: []string{fmt.Sprintf("%100s", "long"), "b", "a", ""}},
		"with too many entries": {last: many},
	} {
		t.Run(name, func(t *testing.T) {
			schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: int64Type}, {Name: "s", Type: textType, Nullable: true}}, nil)
			x := newExchange(t, Options{Schema: schema, BufferBytes: 256 << 10, Disk: NewDisk([]string{t.TempDir()}, 0)})
			first, want := codedBatch(0, []string{"a", "b", ""}, 1, 2, 0, 1)
			last, more := codedBatch(len(want), c.last, slices.Repeat(vector.AllRows(len(c.last)), 1+c.repeats)...)
			w := x.NewWriter()
			must(t, errors.Join(w.WriteBatch(first), w.WriteBatch(last), w.Close()))
			if c.spill {
				must(t, x.Spill(1<<30))
			}
			var got []string
			r := x.NewReader(Range{End: 1})
			for b, err := r.ReadBatch(nil); !errors.Is(err, io.EOF); b, err = r.ReadBatch(nil) {
				must(t, err)
				if coded := b.Columns[1].Dict != nil; coded != c.coded {
					t.Errorf("the strings come as codes: %v", coded)
				}
				for i := range b.Rows {
					got = append(got, fmt.Sprint(b.Columns[0].Value(i), b.Columns[1].Value(i)))
				}
			}
			r.Close()
			sameRows(t, got, append(want, more...))
			must(t, x.Close())
		})
	}
}
