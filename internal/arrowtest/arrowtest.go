// Package arrowtest makes random Arrow data for tests, and compares it without the engine's help.
package arrowtest

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

// ParquetTypes come back from a Parquet file as they went in.
var ParquetTypes = []arrow.DataType{
	arrow.PrimitiveTypes.Int64, arrow.BinaryTypes.String, arrow.FixedWidthTypes.Boolean,
	arrow.PrimitiveTypes.Int8, arrow.PrimitiveTypes.Int16, arrow.PrimitiveTypes.Int32,
	arrow.PrimitiveTypes.Uint8, arrow.PrimitiveTypes.Uint16, arrow.PrimitiveTypes.Uint32, arrow.PrimitiveTypes.Uint64,
	arrow.PrimitiveTypes.Float32, arrow.PrimitiveTypes.Float64, arrow.BinaryTypes.Binary,
	&arrow.Decimal128Type{Precision: 7, Scale: 2}, &arrow.Decimal128Type{Precision: 18, Scale: 3},
	&arrow.Decimal128Type{Precision: 19}, &arrow.Decimal128Type{Precision: 38, Scale: 10},
	arrow.FixedWidthTypes.Date32, arrow.FixedWidthTypes.Time64us, arrow.FixedWidthTypes.Timestamp_us,
	&arrow.TimestampType{Unit: arrow.Microsecond}, &arrow.TimestampType{Unit: arrow.Nanosecond},
}

// Types has each Arrow type that a vector holds.
var Types = append([]arrow.DataType{
	arrow.FixedWidthTypes.Date64, arrow.FixedWidthTypes.Time32ms,
	arrow.FixedWidthTypes.Duration_ns, arrow.FixedWidthTypes.MonthDayNanoInterval,
}, ParquetTypes...)

// Schema returns nullable fields named c0, c1 and so on.
func Schema(columns ...arrow.DataType) *arrow.Schema {
	fields := make([]arrow.Field, len(columns))
	for i, dt := range columns {
		fields[i] = arrow.Field{Name: fmt.Sprint("c", i), Type: dt, Nullable: true}
	}
	return arrow.NewSchema(fields, nil)
}

// Record returns random rows, as a slice of a longer record. Each column has its own share of NULLs,
// number of distinct values and magnitude, and holds leftovers under its NULLs.
func Record(rng *rand.Rand, schema *arrow.Schema, rows int) arrow.RecordBatch {
	offset := rng.IntN(12)
	columns := make([]arrow.Array, schema.NumFields())
	for i, field := range schema.Fields() {
		columns[i] = randomArray(rng, field, offset+rows)
	}
	return array.NewRecordBatch(schema, columns, int64(offset+rows)).NewSlice(int64(offset), int64(offset+rows))
}

// Pick returns one of the choices.
func Pick[T any](rng *rand.Rand, choices ...T) T { return choices[rng.IntN(len(choices))] }

func randomArray(rng *rand.Rand, field arrow.Field, rows int) arrow.Array {
	pool, bits := make([][]byte, Pick(rng, 1, 3, 40, rows+1)), Pick(rng, 1, 7, 8, 9, 16, 17, 32, 33, 64, 65, 128)
	for i := range pool {
		pool[i] = randomValue(rng, field.Type, bits)
	}
	nullShare := Pick(rng, 0, 0, 0.002, 0.3, 0.3, 0.95, 1)
	valid, flags := make([]byte, rows/8+1), make([]byte, rows/8+1)
	values, offsets := []byte{}, []int32{0}
	for i := range rows {
		bitutil.SetBitTo(valid, i, !field.Nullable || rng.Float64() >= nullShare)
		value := Pick(rng, pool...)
		bitutil.SetBitTo(flags, i, len(value) > 0 && value[0]&1 == 1)
		values = append(values, value...)
		offsets = append(offsets, int32(len(values)))
	}
	buffers := []*memory.Buffer{memory.NewBufferBytes(valid), memory.NewBufferBytes(values)}
	if field.Type.ID() == arrow.BOOL {
		buffers[1] = memory.NewBufferBytes(flags)
	} else if arrow.IsBinaryLike(field.Type.ID()) {
		buffers = []*memory.Buffer{buffers[0], memory.NewBufferBytes(arrow.GetBytes(offsets)), buffers[1]}
	}
	return array.MakeFromData(array.NewData(field.Type, rows, buffers, nil, rows-bitutil.CountSetBits(valid, 0, rows), 0))
}

// randomValue returns the bytes of a value of about so many bits.
func randomValue(rng *rand.Rand, dt arrow.DataType, bits int) []byte {
	switch dt := dt.(type) {
	case *arrow.StringType:
		return []byte(strings.Repeat(Pick(rng, "a", "é", fmt.Sprint(rng.IntN(1000))), rng.IntN(bits+1)))
	case *arrow.Float32Type:
		return arrow.GetBytes([]float32{float32(randomFloat(rng))})
	case *arrow.Float64Type:
		return arrow.GetBytes([]float64{randomFloat(rng)})
	case *arrow.Decimal128Type:
		bits = min(bits, int(float64(dt.Precision)*math.Log2(10)))
	}
	lo, hi := int64(rng.Uint64()), int64(rng.Uint64())>>(128-bits)
	if bits <= 64 {
		lo >>= 64 - bits
		hi = lo >> 63
	}
	value := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(lo)), uint64(hi))
	if fixed, ok := dt.(arrow.FixedWidthDataType); ok {
		return value[:max(fixed.Bytes(), 1)]
	}
	return value[:rng.IntN(len(value))]
}

func randomFloat(rng *rand.Rand) float64 {
	if rng.IntN(4) > 0 {
		return rng.NormFloat64() * 1e6
	}
	return Pick(rng, 0, math.Copysign(0, -1), math.NaN(), math.Copysign(math.NaN(), -1), math.Inf(1), math.Inf(-1))
}

// Cell returns text that two values of one type share only if they have the same bits, or are both NaN.
func Cell(arr arrow.Array, row int) string {
	if arr.IsNull(row) {
		return "NULL"
	}
	fixed, ok := arr.DataType().(arrow.FixedWidthDataType)
	if !ok || fixed.ID() == arrow.BOOL || arrow.IsFloating(fixed.ID()) {
		return "'" + arr.ValueStr(row) + "'"
	}
	size := fixed.Bytes()
	return fmt.Sprintf("%x", arr.Data().Buffers()[1].Bytes()[(arr.Data().Offset()+row)*size:][:size])
}

// Rows returns the cells of each row, joined.
func Rows(rec arrow.RecordBatch) []string {
	rows, cells := make([]string, rec.NumRows()), make([]string, rec.NumCols())
	for row := range rows {
		for i, column := range rec.Columns() {
			cells[i] = Cell(column, row)
		}
		rows[row] = strings.Join(cells, " ")
	}
	return rows
}

// Diff describes the first difference between two lists of rows, or returns "".
func Diff(got, want []string) string {
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			return fmt.Sprintf("row %d is %s, want %s", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		return fmt.Sprintf("%d rows, want %d", len(got), len(want))
	}
	return ""
}
