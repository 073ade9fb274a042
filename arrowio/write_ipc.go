package arrowio

import (
	"bufio"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
)

func (o Output) writeIPC(w io.Writer, rows Rows) (err error) {
	options := []ipc.Option{ipc.WithSchema(rows.Schema), ipc.WithCompressConcurrency(o.Threads)}
	switch o.Codec {
	case LZ4:
		options = append(options, ipc.WithLZ4())
	case Zstd:
		options = append(options, ipc.WithZstd())
	}
	out := bufio.NewWriterSize(w, 256<<10)
	var records interface {
		Write(arrow.RecordBatch) error
		Close() error
	}
	if o.Format == ArrowStreamOutput {
		records = ipc.NewWriter(out, options...)
	} else if records, err = ipc.NewFileWriter(out, options...); err != nil {
		return err
	}
	// After a failure the file gets no end, so nobody takes it for the whole result.
	if err := rows.Each(records.Write); err != nil {
		return err
	}
	if err := records.Close(); err != nil {
		return err
	}
	return out.Flush()
}
