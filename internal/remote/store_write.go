package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"gocloud.dev/blob"
)

const contentType = "application/octet-stream"

// A writeMode says what becomes of an object that has the key already.
type writeMode bool

const (
	replaceExisting writeMode = false
	keepExisting    writeMode = true
)

func (s *Store) write(ctx context.Context, key string, data *io.SectionReader, mode writeMode) error {
	err := s.try(ctx, data.Size(), func(ctx context.Context) error {
		err := s.upload(ctx, key, data, mode)
		if err == nil || mode == replaceExisting {
			return err
		}
		exists, statErr := s.bucket.Exists(ctx, key)
		switch {
		case exists || statErr != nil:
			return statErr
		case statusOf(err) == http.StatusNotImplemented: // as conditional writes are on older servers
			return s.upload(ctx, key, data, replaceExisting)
		}
		return err
	})
	if errors.Is(err, errAbsent) {
		return public("writing %s: the store's bucket or folder does not exist", key)
	}
	return err
}

// answerTime is how long a cancelled upload waits to hear what became of it.
const answerTime = 10 * time.Second

// upload sends no more once it is cancelled, but waits for the answer. A store that already has the whole body keeps it
// whether or not anyone listens, and might otherwise do so after the query's objects had been removed.
func (s *Store) upload(sending context.Context, key string, data *io.SectionReader, mode writeMode) (err error) {
	s.writes.Add(1)
	ctx, giveUp := context.WithCancel(context.WithoutCancel(sending))
	defer giveUp()
	defer context.AfterFunc(sending, func() { time.AfterFunc(answerTime, giveUp) })()
	// A reader of its own, since an upload that was given up may still be reading.
	body := io.NewSectionReader(cancellable{sending, data}, 0, data.Size())
	if s.s3 != nil {
		err = s.s3.put(ctx, key, body, mode)
	} else {
		err = s.bucket.Upload(ctx, key, body, &blob.WriterOptions{ContentType: contentType, IfNotExist: mode == keepExisting})
	}
	if err == nil {
		s.writtenBytes.Add(data.Size())
	}
	return err
}

// A cancellable gives no more bytes once its context has ended.
type cancellable struct {
	ctx  context.Context
	data io.ReaderAt
}

func (c cancellable) ReadAt(p []byte, offset int64) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.data.ReadAt(p, offset)
}
