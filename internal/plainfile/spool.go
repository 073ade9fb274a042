package plainfile

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
)

// A spool is a temporary file that holds the chunks of many streams.
type spool struct {
	once sync.Once
	file *os.File
	err  error
	size atomic.Int64
}

// reserve returns the offset of so many bytes that nothing else uses.
func (s *spool) reserve(size int) int64 { return s.size.Add(int64(size)) - int64(size) }

func (s *spool) write(create func() (*os.File, error), chunk []byte, offset int64) error {
	s.once.Do(func() { s.file, s.err = create() })
	err := s.err
	if err == nil {
		_, err = s.file.WriteAt(chunk, offset)
	}
	if err != nil {
		return fmt.Errorf("keeping an unpacked copy: %w; free some space or choose another --spill-dir", err)
	}
	return nil
}
