package storage

import (
	"bufio"
	"context"
	"io"
)

// Unheld returns a stream of a local file that keeps it open only while it reads, and so may be abandoned.
func Unheld(f File) io.Reader {
	const readBytes = 256 << 10
	return bufio.NewReaderSize(io.NewSectionReader(reopener{f}, 0, f.Size()), readBytes)
}

type reopener struct{ File }

func (r reopener) ReadAt(dst []byte, offset int64) (int, error) {
	// The stream outlasts the statement that opened it, so a change has no one to go to but the reader.
	var changes Changes
	reader, err := r.Open(changes.Watch(context.Background()))
	if err != nil {
		return 0, err
	}
	n, err := reader.ReadAt(dst, offset)
	if reader.Close(); changes.Err() != nil {
		return 0, changes.Err()
	}
	return n, err
}
