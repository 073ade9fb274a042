package arrowio

import (
	"encoding/binary"
	"math/rand/v2"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/apache/arrow-go/v18/arrow"
	arrowmemory "github.com/apache/arrow-go/v18/arrow/memory"
	pq "github.com/apache/arrow-go/v18/parquet"

	"github.com/shufsql/shufsql/internal/arrowtest"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// A parquetSample is a small file in two parts. Indexes and Bloom filters count as pages.
type parquetSample struct{ pages, footer []byte }

func (s parquetSample) file() []byte {
	return append(binary.LittleEndian.AppendUint32(slices.Concat(s.pages, s.footer), uint32(len(s.footer))), "PAR1"...)
}

// parquetSamples has a file of one column for each type and encoding, and some that are nested or compressed.
func parquetSamples(f *testing.F) (samples []parquetSample) {
	const rows = 24
	rng := rand.New(rand.NewPCG(1, 1))
	add := func(rec arrow.RecordBatch, props ...pq.WriterProperty) {
		indexed := len(samples)%3 == 0
		data := encodeParquet(f, rec, rows, append(props, pq.WithDataPageVersion(pageVersions[len(samples)%2]), pq.WithDataPageSize(1), pq.WithBatchSize(rows/2),
			pq.WithPageIndexEnabled(indexed), pq.WithBloomFilterEnabled(indexed), pq.WithMaxBloomFilterBytes(32))...)
		end := len(data) - 8
		start := end - int(binary.LittleEndian.Uint32(data[end:]))
		samples = append(samples, parquetSample{data[:start], data[start:end]})
	}
	for _, dt := range arrowtest.ParquetTypes {
		for _, encoding := range encodingsOf(dt) {
			add(arrowtest.Record(rng, arrowtest.Schema(dt), rows), encodeAs("c0", encoding)...)
		}
	}
	for _, codec := range parquetCodecs[1:] {
		add(arrowtest.Record(rng, arrowtest.Schema(arrowtest.ParquetTypes[:2]...), rows), pq.WithCompression(codec))
	}
	for i := range 20 {
		typ, batch, budget := randomType(rng, 1+i%3), vector.NewBatch(1), 0
		batch.Rows = rows
		batch.Columns[0].Reset(types.StringKind, rows)
		for row := range rows {
			batch.Columns[0].SetValue(row, randomValue(rng, typ, &budget))
		}
		rec, err := batch.ToRecord(arrowtest.Schema(typ.Arrow()), arrowmemory.DefaultAllocator)
		noError(f, err)
		add(rec, pq.WithDictionaryDefault(i%4 < 2))
	}
	return samples
}

func FuzzParquetPages(f *testing.F) {
	samples := parquetSamples(f)
	for i, sample := range samples {
		f.Add(uint8(i), sample.pages)
	}
	f.Fuzz(func(t *testing.T, sample uint8, pages []byte) {
		readDamaged(t, parquetSample{pages, samples[int(sample)%len(samples)].footer}.file(), "")
	})
}

func FuzzParquetFooter(f *testing.F) {
	samples := parquetSamples(f)
	for i, sample := range samples {
		f.Add(uint8(i), sample.footer)
	}
	f.Fuzz(func(t *testing.T, sample uint8, footer []byte) {
		readDamaged(t, parquetSample{samples[int(sample)%len(samples)].pages, footer}.file(),
			"", plan.FooterChunks, plan.FooterSchema, plan.FooterFile, plan.FooterKeyValues)
	})
}

func allocatedBytes() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}

// readDamaged checks that each table of a file gives rows, or an error that names the file, in little memory.
func readDamaged(t *testing.T, data []byte, tables ...plan.Footer) {
	const name, limitBytes = "damaged.parquet", 4 << 20
	before := allocatedBytes()
	for _, describe := range tables {
		mem := &memory.Ration{Allocator: memory.Heap{}, LeftBytes: limitBytes}
		resources := Resources{Threads: 1, Memory: mem, LimitBytes: limitBytes, Store: storage.FS(fstest.MapFS{name: {Data: data}}, nil)}
		table, err := openAll("t", plan.Files{Paths: []string{name}, Format: plan.Parquet, Describe: describe}, resources)
		for pass := 0; err == nil && pass < 2; pass++ {
			err = readSome(t, table, mem, pass == 1)
		}
		if err != nil && (!strings.Contains(err.Error(), name) || strings.Contains(err.Error(), "internal error")) {
			t.Fatal(err)
		}
	}
	if used := allocatedBytes() - before; used > 64<<20 {
		t.Fatalf("a file of %d bytes took %d on the heap", len(data), used)
	}
}

// readSome reads the start of each part, since a few bytes can rightly hold billions of rows.
// If it is sparse, it skips rows, and has a filter that sends it to the indexes.
func readSome(t *testing.T, table *Table, mem memory.Allocator, sparse bool) error {
	scan, firstRow := scanOf(table), int64(0)
	if sparse && len(scan.Read) > 0 {
		if first := scan.Read[0]; !first.Type.IsNested() && first.Type != types.Null {
			scan.Filters = []*plan.Expr{{Op: plan.Equal, Type: types.Boolean, Args: []*plan.Expr{first.Ref(), plan.Const(first.Type, types.Value{})}}}
		}
		firstRow = 13
	}
	table.ScanBytes(scan)
	c := table.Scan(t.Context(), scan, mem)
	defer c.Close()
	for part, size := range table.Parts() {
		if err := c.Start(part, min(firstRow, size.Rows), size.Rows); err != nil {
			return err
		}
		for range 5 {
			n, err := c.Next(100)
			if err != nil {
				return err
			} else if n == 0 {
				break
			}
			rows := slices.DeleteFunc(slices.Clone(vector.AllRows(n)), func(row int32) bool { return sparse && row%3 == 1 })
			for i, column := range scan.Read {
				v, err := c.Column(i, rows)
				if err != nil {
					return err
				}
				for row := range rows {
					column.Type.Format(v.Value(row))
				}
			}
		}
	}
	return nil
}

// FuzzCSVDetection checks that text reads alike however it is cut, and so that every value fits the type that was detected.
func FuzzCSVDetection(f *testing.F) {
	for _, text := range csvAsPeopleSaveIt {
		f.Add(text, uint8(7), uint8(0))
	}
	f.Add("a,b,c,d\ntrue,12:30:00,2024-01-02 03:04:05+01,(1.5)\nno,1:02 PM,01/02/2024 3:04,$1%\nTotal,,,2\n", uint8(30), uint8(1))
	options := []namedOptions{nil, nil, scalarOptions("ignore_errors", "true"), scalarOptions("null_padding", "true"), scalarOptions("header", "false")}
	pool := memory.NewPool(64 << 20)
	f.Cleanup(func() { noError(f, pool.Close()) })
	f.Fuzz(func(t *testing.T, text string, partBytes, option uint8) {
		r := textRead{format: plan.CSV, pool: pool, options: options[int(option)%len(options)]}
		want := r.outcome(t, text)
		r.partBytes, r.batchRows = int64(partBytes)+1+int64(len(text)/16), 3
		got := r.outcome(t, text)
		if got != want || strings.HasPrefix(got, "error: ") && (strings.Contains(got, "changed during") || strings.Contains(got, "internal error")) {
			t.Fatalf("%q:\n got %s\nwant %s", text, got, want)
		}
	})
}
