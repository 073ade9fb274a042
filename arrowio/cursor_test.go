package arrowio

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"pgregory.net/rapid"

	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

var (
	parquetCodecs = []compress.Compression{
		compress.Codecs.Uncompressed, compress.Codecs.Snappy, compress.Codecs.Zstd,
		compress.Codecs.Lz4Raw, compress.Codecs.Gzip, compress.Codecs.Brotli,
	}
	pageVersions = []pq.DataPageVersion{pq.DataPageV1, pq.DataPageV2}
)

func noError(t rapid.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func encodeParquet(t rapid.TB, rec arrow.RecordBatch, groupRows int64, props ...pq.WriterProperty) []byte {
	t.Helper()
	var out bytes.Buffer
	table := array.NewTableFromRecords(rec.Schema(), []arrow.RecordBatch{rec})
	noError(t, pqarrow.WriteTable(table, &out, groupRows, pq.NewWriterProperties(props...), pqarrow.DefaultWriterProps()))
	return out.Bytes()
}

func putFile(t rapid.TB, path string, data []byte) {
	t.Helper()
	noError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	noError(t, os.WriteFile(path, data, 0o600))
}

func openTable(t rapid.TB, paths ...string) *Table {
	t.Helper()
	table, err := OpenTable("t", paths)
	noError(t, err)
	return table
}

// encodingsOf lists the encodings that suit a type. RLEDict stands for a dictionary.
func encodingsOf(dt arrow.DataType) []pq.Encoding {
	e := pq.Encodings
	switch id := dt.ID(); {
	case id == arrow.BOOL:
		return []pq.Encoding{e.Plain, e.RLE}
	case arrow.IsBinaryLike(id):
		return []pq.Encoding{e.Plain, e.RLEDict, e.DeltaByteArray, e.DeltaLengthByteArray}
	case arrow.IsFloating(id) || arrow.IsDecimal(id):
		return []pq.Encoding{e.Plain, e.RLEDict, e.ByteStreamSplit}
	}
	return []pq.Encoding{e.Plain, e.RLEDict, e.DeltaBinaryPacked, e.ByteStreamSplit}
}

func encodeAs(column string, encoding pq.Encoding) []pq.WriterProperty {
	if encoding == pq.Encodings.RLEDict {
		return nil
	}
	return []pq.WriterProperty{pq.WithDictionaryFor(column, false), pq.WithEncodingFor(column, encoding)}
}

// scanOf returns a scan of the readable fields that a star includes. A column's id is its field.
func scanOf(table *Table) *plan.Scan {
	scan := &plan.Scan{Table: &table.Table}
	for i, field := range table.Fields {
		if field.Unreadable == "" && !field.Hidden {
			scan.Read, scan.Fields = append(scan.Read, plan.Column{ID: plan.ColumnID(i), Name: field.Name, Type: field.Type}), append(scan.Fields, i)
		}
	}
	return scan
}

// withCursor opens a cursor on the readable fields, with memory that is limited as a query's is.
func withCursor(table *Table, use func(Cursor) error) error {
	pool := memory.NewPool(256 << 20)
	defer func() { _ = pool.Close() }()
	account := pool.NewAccount()
	defer account.Close()
	c := table.Scan(context.Background(), scanOf(table), account)
	defer c.Close()
	return use(c)
}

// scanText returns the rows of a table's readable fields, spelled as DuckDB spells them and joined by bars.
func scanText(table *Table) (rows []string, err error) {
	err = withCursor(table, func(c Cursor) error {
		for part := range table.Parts() {
			if err := c.Start(part, 0, table.PartRows(part)); err != nil {
				return err
			}
			for n, err := c.Next(vector.MaxRows); n > 0 || err != nil; n, err = c.Next(vector.MaxRows) {
				if err != nil {
					return err
				}
				cells := make([][]string, n)
				for i, field := range scanOf(table).Fields {
					v, err := c.Column(i, vector.AllRows(n))
					if err != nil {
						return err
					}
					for row := range cells {
						cells[row] = append(cells[row], table.Fields[field].Type.Format(v.Value(row)))
					}
				}
				for _, row := range cells {
					rows = append(rows, strings.Join(row, "|"))
				}
			}
		}
		return nil
	})
	return rows, err
}

func TestCursorReadsWhatArrowWrote(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	rapid.Check(t, func(t *rapid.T) {
		rng := rand.New(rand.NewPCG(rapid.Uint64().Draw(t, "seed"), 0))
		codec := rapid.SampledFrom(parquetCodecs).Draw(t, "codec")
		rows := rapid.SampledFrom([]int{40, 1, 700, 5000}).Draw(t, "rows")
		props := []pq.WriterProperty{
			pq.WithCompression(codec), pq.WithCompressionLevel(1),
			pq.WithDataPageVersion(rapid.SampledFrom(pageVersions).Draw(t, "page version")),
			pq.WithDataPageSize(rapid.SampledFrom([]int64{1 << 20, 1, 2000}).Draw(t, "page bytes")),
			pq.WithBatchSize(int64(rows/rapid.IntRange(1, 25).Draw(t, "pages")) + 1),
			pq.WithDictionaryPageSizeLimit(rapid.SampledFrom([]int64{1 << 20, 100}).Draw(t, "dictionary bytes")),
			pq.WithStoreDecimalAsInteger(rapid.Bool().Draw(t, "decimals as integers")),
		}
		fields := arrowtest.Schema(rapid.SliceOfN(rapid.SampledFrom(arrowtest.ParquetTypes), 1, 5).Draw(t, "types")...).Fields()
		for i, field := range fields {
			fields[i].Nullable = !rapid.Bool().Draw(t, "required")
			props = append(props, encodeAs(field.Name, rapid.SampledFrom(encodingsOf(field.Type)).Draw(t, "encoding"))...)
		}
		rec := arrowtest.Record(rng, arrow.NewSchema(fields, nil), rows)
		putFile(t, path, encodeParquet(t, rec, int64(rows/rapid.IntRange(1, 3).Draw(t, "row groups")+1), props...))

		table := openTable(t, path)
		for i, field := range scanOf(table).Read {
			if !arrow.TypeEqual(field.Type.Arrow(), fields[i].Type) {
				t.Fatalf("%s was read as %s", fields[i].Type, field.Type)
			}
		}
		noError(t, withCursor(table, func(c Cursor) error {
			var start int64
			for part := range table.Parts() {
				size := table.PartRows(part)
				stored := rec.NewSlice(start, start+size)
				checkStats(t, table, part, stored)
				first := rng.Int64N(size)
				checkRange(t, rng, c, part, stored, first, first+rng.Int64N(size-first+1))
				checkRange(t, rng, c, part, stored, 0, size)
				start += size
			}
			if start != int64(rows) || table.Rows != start {
				return fmt.Errorf("the parts have %d rows and the table %d, want %d", start, table.Rows, rows)
			}
			return nil
		}))
	})
}

// checkRange reads rows [at, end) of a part in random batches, passing over random rows and columns.
func checkRange(t *rapid.T, rng *rand.Rand, c Cursor, part int, stored arrow.RecordBatch, at, end int64) {
	noError(t, c.Start(part, at, end))
	for {
		n, err := c.Next(arrowtest.Pick(rng, 1, 13, 300, vector.MaxRows))
		if noError(t, err); n == 0 {
			break
		}
		for i, column := range stored.Columns() {
			share := arrowtest.Pick(rng, -1, 0, 0.05, 0.6, 1, 1)
			if share < 0 {
				continue
			}
			wanted := slices.DeleteFunc(slices.Clone(vector.AllRows(n)), func(int32) bool { return rng.Float64() >= share })
			got, err := c.Column(i, wanted)
			if noError(t, err); len(wanted) == 0 {
				continue
			}
			var want []string
			for j, row := range wanted {
				want = append(want, arrowtest.Cell(column, int(at)+int(row)))
				bare := *got
				if bare.Nulls = nil; got.IsNull(j) && bare.Value(j) != (types.Value{}) {
					t.Fatalf("column %d holds %v under a NULL", i, bare.Value(j))
				}
			}
			batch := vector.Batch{Columns: []*vector.Vector{got}, Rows: len(wanted)}
			rec, err := batch.ToRecord(arrowtest.Schema(column.DataType()), arrowmemory.DefaultAllocator)
			noError(t, err)
			if diff := arrowtest.Diff(arrowtest.Rows(rec), want); diff != "" {
				t.Fatalf("column %d, %d of %d rows from %d: %s", i, len(wanted), n, at, diff)
			}
		}
		at += int64(n)
	}
	if at != end {
		t.Fatalf("stopped at row %d, want %d", at, end)
	}
}

// checkStats checks that nothing in a part contradicts its statistics.
func checkStats(t *rapid.T, table *Table, part int, stored arrow.RecordBatch) {
	for i, column := range stored.Columns() {
		var v vector.Vector
		v.FromArrow(column, 0, column.Len())
		stats := table.PartStats(part, i)
		for row := range v.Len() {
			if value := v.Value(row); !allows(stats, v.Kind, value) {
				t.Fatalf("column %d holds %+v, but its statistics are %+v", i, value, stats)
			}
		}
	}
}

func TestDamagedFilesGiveErrorsThatNameThem(t *testing.T) {
	path, rng := filepath.Join(t.TempDir(), "damaged.parquet"), rand.New(rand.NewPCG(1, 1))
	for _, version := range pageVersions {
		for _, codec := range parquetCodecs[:3] {
			props := []pq.WriterProperty{pq.WithDataPageVersion(version), pq.WithCompression(codec), pq.WithDataPageSize(1), pq.WithBatchSize(20)}
			var columns []arrow.DataType
			for _, dt := range arrowtest.ParquetTypes[:3] {
				for _, encoding := range encodingsOf(dt) {
					props = append(props, encodeAs(fmt.Sprint("c", len(columns)), encoding)...)
					columns = append(columns, dt)
				}
			}
			data := encodeParquet(t, arrowtest.Record(rng, arrowtest.Schema(columns...), 40), 40, props...)
			for trial := range 200 {
				damaged, at := slices.Clone(data), rng.IntN(len(data))
				truncated := trial%20 == 0
				if damaged[at] ^= 1 << rng.IntN(8); truncated {
					damaged = data[:at]
				}
				putFile(t, path, damaged)
				table, err := OpenTable("t", []string{path})
				if err == nil {
					_, err = scanText(table)
				}
				// Without checksums, a flipped bit may only change a value.
				if err == nil && truncated || err != nil && !strings.Contains(err.Error(), path) {
					t.Fatalf("page version %d, %s, trial %d at byte %d: %v", version, codec, trial, at, err)
				}
			}
		}
	}
}

func TestCursorsShareATable(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	rec := arrowtest.Record(rand.New(rand.NewPCG(1, 1)), arrowtest.Schema(arrowtest.ParquetTypes...), 300)
	putFile(t, path, encodeParquet(t, rec, 100, append(encodeAs("c0", pq.Encodings.DeltaBinaryPacked), pq.WithCompression(compress.Codecs.Zstd))...))
	want, err := scanText(openTable(t, path))
	noError(t, err)
	table := openTable(t, path)
	var group sync.WaitGroup
	for range 4 {
		group.Go(func() {
			if got, err := scanText(table); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s (%v)", arrowtest.Diff(got, want), err)
			}
		})
	}
	group.Wait()
}

func TestAFileThatChangesIsNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "t.parquet")
	putRows(t, path, `[{"a": 1}]`, column("a", types.BigInt))
	table := openTable(t, path)
	putRows(t, path, `[{"a": 1}, {"a": 2}]`, column("a", types.BigInt))
	_, err := scanText(table)
	errorHas(t, err, path+" changed")
}
