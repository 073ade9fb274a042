package arrowio

import (
	"cmp"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/shufsql/shufsql/internal/guard"
)

// A writeQueue encodes pieces of a file at once, and writes them in order. One goroutine adds them.
type writeQueue struct {
	room chan struct{} // holds a token for each piece that is not yet written
	last chan struct{} // closed when the latest piece is done with

	mu  sync.Mutex
	err error
}

func newWriteQueue(pieces int) *writeQueue {
	q := &writeQueue{room: make(chan struct{}, pieces), last: make(chan struct{})}
	close(q.last)
	return q
}

// add waits for room, and starts a piece: encode, and then write unless anything has failed. It releases the records
// once they are encoded, and returns the first failure so far.
func (q *writeQueue) add(records []arrow.RecordBatch, encode, write func() error) error {
	q.room <- struct{}{}
	earlier, done := q.last, make(chan struct{})
	q.last = done
	go func() {
		defer close(done)
		q.try(encode)
		releaseAll(records)
		<-earlier
		q.try(write)
		<-q.room
	}()
	return q.fail(nil)
}

func (q *writeQueue) try(step func() error) {
	if q.fail(nil) == nil {
		_ = q.fail(guard.Run(step)) // add or wait returns it
	}
}

// fail returns the first failure, which may be this one.
func (q *writeQueue) fail(err error) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.err = cmp.Or(q.err, err)
	return q.err
}

// wait returns the first failure, once no piece is under way.
func (q *writeQueue) wait() error {
	<-q.last
	return q.fail(nil)
}

func releaseAll(records []arrow.RecordBatch) {
	for i, record := range records {
		record.Release()
		records[i] = nil
	}
}

// describingBytes is about what an Arrow array takes besides its values.
const describingBytes = 512

// recordBytes estimates the memory that a record takes, as it is or as vectors.
func recordBytes(record arrow.RecordBatch) (total int64) {
	for _, column := range record.Columns() {
		total += arrayBytes(column.Data())
	}
	return total
}

func arrayBytes(data arrow.ArrayData) int64 {
	total := int64(0)
	for _, buffer := range data.Buffers() {
		if buffer != nil {
			total += int64(buffer.Len())
		}
	}
	total = describingBytes + max(total, 8*int64(data.Len()))
	for _, child := range data.Children() {
		total += arrayBytes(child)
	}
	return total
}
