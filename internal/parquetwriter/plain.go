package parquetwriter

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/parquet"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// appendPlain appends values in the PLAIN encoding.
func (l *leaf) appendPlain(dst []byte, v values) ([]byte, error) {
	switch l.PhysicalType() {
	case parquet.Types.Boolean:
		for group := range slices.Chunk(v.ints, 8) {
			var packed byte
			for i, bit := range group {
				packed |= byte(bit) << i
			}
			dst = append(dst, packed)
		}
	case parquet.Types.Int32:
		var room []byte
		dst, room = extend(dst, 4*len(v.ints))
		for i, n := range v.ints {
			binary.LittleEndian.PutUint32(room[4*i:], uint32(n))
		}
	case parquet.Types.Float:
		for _, f := range memory.Cast[float64](v.ints) {
			dst = binary.LittleEndian.AppendUint32(dst, math.Float32bits(float32(f)))
		}
	case parquet.Types.ByteArray:
		var room []byte
		dst, room = extend(dst, 4*len(v.strings)+textBytes(v.strings))
		for _, s := range v.strings {
			binary.LittleEndian.PutUint32(room, uint32(len(s)))
			room = room[4+vector.CopyText(room[4:], s):]
		}
	case parquet.Types.FixedLenByteArray:
		return l.appendFixed(dst, v.wides)
	default:
		dst = append(dst, memory.Cast[byte](v.ints)...)
		for _, unsigned := range v.wides {
			dst = binary.LittleEndian.AppendUint64(dst, unsigned.Lo)
		}
	}
	return dst, nil
}

func extend(dst []byte, size int) (all, added []byte) {
	all = slices.Grow(dst, size)[:len(dst)+size]
	return all, all[len(dst):]
}

func (l *leaf) appendFixed(dst []byte, wides []types.Int128) ([]byte, error) {
	for _, wide := range wides {
		switch l.sqlType.ID {
		case types.UUIDID:
			uuid := types.Value{Wide: wide}.UUID()
			dst = append(dst, uuid[:]...)
		case types.DecimalID:
			dst = binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(wide.Hi)), wide.Lo)
		default:
			d := types.Unpack(wide)
			if min(d.Months, d.Days, d.Micros) < 0 || d.Micros%1000 != 0 || d.Micros/1000 > math.MaxUint32 {
				return nil, fmt.Errorf("a Parquet file cannot hold the interval %s: its intervals are never negative, "+
					"and keep whole milliseconds up to 1193 hours; cast it to VARCHAR", types.Interval.Format(types.Value{Wide: wide}))
			}
			for _, part := range [...]int64{d.Months, d.Days, d.Micros / 1000} {
				dst = binary.LittleEndian.AppendUint32(dst, uint32(part))
			}
		}
	}
	return dst, nil
}
