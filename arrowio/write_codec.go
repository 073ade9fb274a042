package arrowio

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/shufsql/shufsql/internal/parquetwriter"
)

// A Codec is a kind of compression.
type Codec string

// The codecs.
const (
	Uncompressed Codec = "uncompressed"
	Snappy       Codec = "snappy"
	Gzip         Codec = "gzip"
	Zstd         Codec = "zstd"
	LZ4          Codec = "lz4"
	Brotli       Codec = "brotli"
)

var codecSuffixes = map[Codec]string{Gzip: ".gz", Zstd: ".zst"}

var pageCodecs = map[Codec]compress.Compression{
	Uncompressed: compress.Codecs.Uncompressed, Snappy: compress.Codecs.Snappy, Gzip: compress.Codecs.Gzip,
	Zstd: compress.Codecs.Zstd, LZ4: compress.Codecs.Lz4Raw, Brotli: compress.Codecs.Brotli,
}

func (o Output) checkCodec() error {
	codecs := []Codec{Uncompressed, Gzip, Zstd}
	most := map[Codec]int{Gzip: gzip.BestCompression, Zstd: 22}[o.Codec]
	switch o.Format {
	case ParquetOutput:
		codecs = append(codecs, Snappy, LZ4, Brotli)
	case ArrowOutput, ArrowStreamOutput:
		codecs, most = []Codec{Uncompressed, LZ4, Zstd}, 0
	case TableOutput:
		codecs = codecs[:1]
	}
	switch {
	case o.Codec != "" && !slices.Contains(codecs, o.Codec):
		return fmt.Errorf("the compression %q is not supported for %s; the choices are %s", o.Codec, o.Format, joined(codecs))
	case o.Level != 0 && most == 0:
		return errors.New("only gzip and zstd have a compression level, in text and Parquet files")
	case o.Level < 0 || o.Level > most:
		return fmt.Errorf("the compression level of %s is from 1 to %d", o.Codec, most)
	}
	return nil
}

// compressor returns a function that makes a whole block, member or frame at each call.
// Those of gzip and zstd can follow each other in a file.
func (o Output) compressor() parquetwriter.Compressor {
	switch o.Codec {
	case Snappy:
		return func(dst, src []byte) ([]byte, error) {
			return encodeInto(dst, s2.MaxEncodedLen(len(src)), func(room []byte) []byte { return s2.EncodeSnappy(room, src) }), nil
		}
	case Gzip:
		return func(dst, src []byte) ([]byte, error) { return appendGzip(dst, src, cmp.Or(o.Level, defaultGzipLevel)) }
	case Zstd:
		return func(dst, src []byte) ([]byte, error) { return appendZstd(dst, src, cmp.Or(o.Level, defaultZstdLevel)) }
	case LZ4, Brotli:
		return func(dst, src []byte) ([]byte, error) {
			codec, err := compress.GetCodec(pageCodecs[o.Codec])
			if err != nil {
				return nil, err
			}
			return encodeInto(dst, int(codec.CompressBound(int64(len(src)))), func(room []byte) []byte { return codec.Encode(room, src) }), nil
		}
	}
	return func(dst, src []byte) ([]byte, error) { return append(dst, src...), nil }
}

func encodeInto(dst []byte, mostBytes int, encode func(room []byte) []byte) []byte {
	dst = slices.Grow(dst, mostBytes)
	return append(dst, encode(dst[len(dst):cap(dst)])...)
}

const defaultGzipLevel, defaultZstdLevel = 5, 3

// Encoders hold large tables, so files share them. There is a pool for each level.
var (
	gzipWriters  [gzip.BestCompression + 1]sync.Pool
	zstdEncoders [zstd.SpeedBestCompression + 1]sync.Pool
)

func appendGzip(dst, src []byte, level int) (_ []byte, err error) {
	w, ok := gzipWriters[level].Get().(*gzip.Writer)
	if !ok {
		if w, err = gzip.NewWriterLevel(nil, level); err != nil {
			return nil, err
		}
	}
	defer gzipWriters[level].Put(w)
	out := bytes.NewBuffer(dst)
	w.Reset(out)
	_, err = w.Write(src)
	err = cmp.Or(err, w.Close())
	return out.Bytes(), err
}

func appendZstd(dst, src []byte, level int) (_ []byte, err error) {
	speed := zstd.EncoderLevelFromZstd(level)
	encoder, ok := zstdEncoders[speed].Get().(*zstd.Encoder)
	if !ok {
		encoder, err = zstd.NewWriter(nil, zstd.WithEncoderLevel(speed), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
		if err != nil {
			return nil, err
		}
	}
	defer zstdEncoders[speed].Put(encoder)
	return encoder.EncodeAll(src, dst), nil
}
