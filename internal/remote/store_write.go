package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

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

func (s *Store) upload(ctx context.Context, key string, data *io.SectionReader, mode writeMode) (err error) {
	s.writes.Add(1)
	// A reader of its own, since an upload that was given up may still be reading.
	body := io.NewSectionReader(data, 0, data.Size())
	if s.s3 != nil {
		err = s.s3.put(ctx, key, body, mode)
	} else {
		err = s.putWhole(ctx, key, body, mode)
	}
	if err == nil {
		s.writtenBytes.Add(data.Size())
	}
	return err
}

// putWhole is Bucket.Upload, except that it keeps nothing of a body that could not be read to its end.
func (s *Store) putWhole(ctx context.Context, key string, body io.Reader, mode writeMode) error {
	ctx, abort := context.WithCancel(ctx)
	defer abort()
	object, err := s.bucket.NewWriter(ctx, key, &blob.WriterOptions{ContentType: contentType, IfNotExist: mode == keepExisting})
	if err != nil {
		return err
	}
	if _, err = io.Copy(object, body); err != nil {
		abort()
	}
	return cmp.Or(err, object.Close())
}
