package arrowio

import (
	"encoding/binary"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	pq "github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"

	"github.com/shufsql/shufsql/internal/arrowtest"
)

// Claims are refused by their stated limits, before a pool that has no room for them is asked.
func TestParquetClaimsAreHeldToLimits(t *testing.T) {
	const huge = 1<<31 - 1
	// A number is the next field of a Thrift struct, as an i32.
	numbers := func(values ...int64) (fields []byte) {
		for _, v := range values {
			fields = binary.AppendVarint(append(fields, 0x15), v)
		}
		return fields
	}
	page := func(rawBytes, values int64, encoding pq.Encoding, body []byte) []byte {
		return slices.Concat([]byte("PAR1"), numbers(0, rawBytes, int64(len(body))), []byte{0x2c}, numbers(values, int64(encoding), 3, 3), []byte{0, 0}, body)
	}
	deltas := append(binary.AppendUvarint([]byte{0x80, 1, 4}, huge), 0) // blocks of 128 in 4 parts, a count, and a first value
	for name, c := range map[string]struct {
		typ   arrow.DataType
		codec compress.Compression
		pages []byte
	}{
		"decompressed": {arrow.PrimitiveTypes.Int64, compress.Codecs.Zstd, page(huge, 1, pq.Encodings.Plain, deltas)},
		"integers":     {arrow.PrimitiveTypes.Int64, compress.Codecs.Uncompressed, page(9, huge, pq.Encodings.DeltaBinaryPacked, deltas)},
		"lengths":      {arrow.BinaryTypes.String, compress.Codecs.Uncompressed, page(9, huge, pq.Encodings.DeltaLengthByteArray, deltas)},
	} {
		rec := arrowtest.Record(rand.New(rand.NewPCG(1, 1)), arrow.NewSchema([]arrow.Field{{Name: "c0", Type: c.typ}}, nil), 100)
		data, path := encodeParquet(t, rec, 100, pq.WithCompression(c.codec), pq.WithDictionaryDefault(false)), filepath.Join(t.TempDir(), name+".parquet")
		copy(data, c.pages)
		putFile(t, path, data)
		_, err := scanText(openTable(t, path))
		errorHas(t, err, "over the limit of 1073741824")
	}

	// The file is sparse.
	path := filepath.Join(t.TempDir(), "footer.parquet")
	file, err := os.Create(path)
	noError(t, err)
	_, err = file.WriteAt(append(binary.LittleEndian.AppendUint32(nil, 256<<20+1), "PAR1"...), 257<<20)
	noError(t, errors.Join(err, file.Close()))
	_, err = OpenTable("t", []string{path})
	errorHas(t, err, "the footer is larger than the limit")
}
