package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/storage"
)

// Streams are the standard ones.
type Streams struct {
	in       io.Reader
	out, err io.Writer
}

func (s Streams) isInteractive() bool { return arrowio.IsTerminal(s.in) && arrowio.IsTerminal(s.out) }

func isRegularFile(w io.Writer) bool {
	f, ok := w.(*os.File)
	if !ok {
		return false
	}
	info, err := f.Stat()
	return err == nil && info.Mode().IsRegular()
}

// errReaderLeft ends a query quietly, as when it is piped to head.
var errReaderLeft = errors.New("the reader of the output closed it")

// An outputStream is a writer that an interrupt gets past even when nobody is reading.
type outputStream struct {
	ctx context.Context
	w   io.Writer
}

func (s outputStream) Write(p []byte) (int, error) {
	n, err := storage.UntilCancelled(s.ctx, func() (int, error) { return s.w.Write(p) })
	if errors.Is(err, syscall.EPIPE) {
		err = errReaderLeft
	}
	return n, err
}
