package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/shufsql/shufsql/exchange"
)

// push puts segments in the store, under names that start with a prefix. It takes over the files.
func (q *query) push(ctx context.Context, prefix string, files []*exchange.File) ([]segmentRecord, error) {
	const uploadsAtOnce = 4
	records := make([]segmentRecord, len(files))
	for i, file := range files {
		records[i] = segmentRecord{fmt.Sprintf("%s%016x.segment", prefix, file.Digest()), file.Bytes, file.Index}
		defer q.copies.keep(records[i].Name, file)
	}
	return records, each(ctx, uploadsAtOnce, func(ctx context.Context, first int) (err error) {
		for i := first; i < len(files) && err == nil; i += uploadsAtOnce {
			err = files[i].Use(func(data *io.SectionReader) error {
				return q.store.write(ctx, q.key(records[i].Name), data, replaceExisting)
			})
		}
		return err
	})
}

func (q *query) fetcher(ctx context.Context) exchange.Fetch {
	return func(name string, offset int64, data []byte, intact func() bool) error {
		if q.copies.read(name, offset, data) && intact() {
			return nil
		}
		err := q.store.readAt(ctx, q.key(name), offset, data)
		if errors.Is(err, errAbsent) || err == nil && !intact() {
			return lossOf(name)
		}
		return err
	}
}

func stored(records []segmentRecord) []*exchange.Stored {
	segments := make([]*exchange.Stored, len(records))
	for i, r := range records {
		segments[i] = exchange.NewStored(r.Name, r.Index)
	}
	return segments
}

func namesOf(records []segmentRecord) []string {
	names := make([]string, len(records))
	for i, r := range records {
		names[i] = r.Name
	}
	return names
}

func bytesOf(records []segmentRecord) (total int64) {
	for _, r := range records {
		total += r.Bytes
	}
	return total
}

// copies are the latest segments that this process pushed for a query, which it reads without asking the store.
// One that cannot be removed goes with its Disk.
type copies struct {
	maxBytes int64

	mu     sync.Mutex
	byName map[string]*exchange.File
	names  []string // oldest first
	bytes  int64
}

func (c *copies) keep(name string, file *exchange.File) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byName == nil {
		c.byName = map[string]*exchange.File{}
	}
	if c.byName[name] != nil {
		_ = file.Remove()
		return
	}
	c.byName[name], c.names, c.bytes = file, append(c.names, name), c.bytes+file.Bytes
	c.trim(c.maxBytes)
}

func (c *copies) trim(keptBytes int64) {
	n := 0
	for ; c.bytes > keptBytes; n++ {
		file := c.byName[c.names[n]]
		delete(c.byName, c.names[n])
		c.bytes -= file.Bytes
		_ = file.Remove()
	}
	c.names = slices.Delete(c.names, 0, n)
}

func (c *copies) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.trim(0)
}

// read reports whether it could.
func (c *copies) read(name string, offset int64, data []byte) bool {
	c.mu.Lock()
	file := c.byName[name]
	c.mu.Unlock()
	return file != nil && file.Use(func(r *io.SectionReader) error {
		_, err := r.ReadAt(data, offset)
		return err
	}) == nil
}
