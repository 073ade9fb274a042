package remote

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"gocloud.dev/blob"
	"gocloud.dev/gcerrors"
	"golang.org/x/sync/errgroup"

	"github.com/shufsql/shufsql/internal/storage"
)

// maxRequests is how many requests one call has in flight.
const maxRequests = 16

// A Store holds queries. It is safe for concurrent use.
type Store struct {
	bucket *blob.Bucket
	dir    string    // of a file:// store
	s3     *s3Writer // of an s3:// store

	reads, readBytes, writes, writtenBytes, retries atomic.Int64
}

// Close releases the store's connections.
func (s *Store) Close() error { return s.bucket.Close() }

// StoreCounts is what a Store has asked of its bucket so far.
type StoreCounts struct{ Reads, ReadBytes, Writes, WrittenBytes, Retries int64 }

// Counts returns the requests so far.
func (s *Store) Counts() StoreCounts {
	return StoreCounts{s.reads.Load(), s.readBytes.Load(), s.writes.Load(), s.writtenBytes.Load(), s.retries.Load()}
}

// errAbsent is for an object, or a part of one, that is not in the store.
var errAbsent = errors.New("no such object")

// try makes a request that moves about so many bytes, with retries. A large one gets longer before it counts as stalled.
func (s *Store) try(ctx context.Context, bytes int64, request func(context.Context) error) error {
	const leastBytesPerSecond = 1 << 20
	tried := false
	err := storage.Retry(ctx, func() error {
		if tried {
			s.retries.Add(1)
		}
		tried = true
		ctx, cancel := context.WithTimeout(ctx, storage.StallTimeout+time.Duration(bytes/leastBytesPerSecond)*time.Second)
		defer cancel()
		switch err := request(ctx); {
		case err == nil:
			return nil
		case errors.Is(err, errAbsent) || gcerrors.Code(err) == gcerrors.NotFound:
			return errAbsent
		default:
			return storage.Transient(err)
		}
	})
	if err == nil || errors.Is(err, errAbsent) || ctx.Err() != nil {
		return err
	}
	return public("the store failed %w", err)
}

func (s *Store) read(ctx context.Context, key string) (data []byte, err error) {
	const likelyBytes = 16 << 20
	err = s.try(ctx, likelyBytes, func(ctx context.Context) (err error) {
		s.reads.Add(1)
		data, err = s.bucket.ReadAll(ctx, key)
		s.readBytes.Add(int64(len(data)))
		return err
	})
	return data, err
}

func (s *Store) readAt(ctx context.Context, key string, offset int64, data []byte) error {
	end := offset + int64(len(data))
	return s.try(ctx, int64(len(data)), func(ctx context.Context) error {
		s.reads.Add(1)
		reader, err := s.bucket.NewRangeReader(ctx, key, offset, int64(len(data)), nil)
		if err == nil {
			var n int
			n, err = io.ReadFull(reader, data)
			s.readBytes.Add(int64(n))
			_ = reader.Close() // it was only read
		}
		if err != nil {
			// Stores differ in how they refuse a range of an object that was cut short.
			if found, statErr := s.bucket.Attributes(ctx, key); statErr == nil && found.Size < end {
				return errAbsent
			}
		}
		return err
	})
}

// list returns the keys that have a prefix. With a delimiter, those in a folder are listed as the folder.
func (s *Store) list(ctx context.Context, prefix, delimiter string) (keys []string, _ error) {
	const pageKeys = 1000
	for token := blob.FirstPageToken; len(token) > 0; {
		err := s.try(ctx, 0, func(ctx context.Context) error {
			s.reads.Add(1)
			page, next, err := s.bucket.ListPage(ctx, token, pageKeys, &blob.ListOptions{Prefix: prefix, Delimiter: delimiter})
			if err == nil {
				for _, object := range page {
					keys = append(keys, object.Key)
				}
				token = next
			}
			return err
		})
		if errors.Is(err, errAbsent) {
			return nil, public("the store's bucket or folder does not exist")
		} else if err != nil {
			return nil, err
		}
	}
	return keys, nil
}

func (s *Store) delete(ctx context.Context, key string) error {
	if err := s.try(ctx, 0, func(ctx context.Context) error { return s.bucket.Delete(ctx, key) }); !errors.Is(err, errAbsent) {
		return err
	}
	return nil
}

// lacks reports whether the store says that it has no such object.
func (s *Store) lacks(ctx context.Context, key string) bool {
	return errors.Is(s.try(ctx, 0, func(ctx context.Context) error {
		_, err := s.bucket.Attributes(ctx, key)
		return err
	}), errAbsent)
}

// each calls request with 0 to n-1, some at a time, until one fails.
func each(ctx context.Context, n int, request func(ctx context.Context, i int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(maxRequests)
	for i := 0; i < n && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return request(groupCtx, i) })
	}
	return cmp.Or(group.Wait(), context.Cause(ctx))
}

// Remove deletes all of a query's objects.
func (s *Store) Remove(ctx context.Context, query string) error {
	if _, err := submittedAt(query); err != nil {
		return err
	}
	// The job goes first. A worker that writes too late for the listing then finds it gone, and clears up.
	if err := s.delete(ctx, folder{s, query}.key(jobName)); err != nil {
		return err
	}
	keys, err := s.list(ctx, query+"/", "")
	if err != nil {
		return err
	}
	err = each(ctx, len(keys), func(ctx context.Context, i int) error { return s.delete(ctx, keys[i]) })
	if err != nil || s.dir == "" {
		return err
	}
	// A folder that a late attempt has just written to is left for that one to remove.
	if err := os.Remove(filepath.Join(s.dir, query)); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// A Listed is a query that has objects in the store.
type Listed struct {
	ID        string
	Submitted time.Time
}

// Queries lists the queries that have objects, oldest first. It passes over all else in the bucket.
func (s *Store) Queries(ctx context.Context) (queries []Listed, _ error) {
	keys, err := s.list(ctx, queryPrefix, "/")
	for _, key := range keys {
		id, isFolder := strings.CutSuffix(key, "/")
		if submitted, err := submittedAt(id); isFolder && err == nil {
			queries = append(queries, Listed{id, submitted})
		}
	}
	return queries, err
}
