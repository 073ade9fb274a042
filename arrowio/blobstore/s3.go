package blobstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob"
	"gocloud.dev/blob/s3blob"

	"github.com/shufsql/shufsql/internal/storage"
)

const defaultRegion = "us-east-1"

var s3Client = sync.OnceValue(func() *awshttp.BuildableClient { return awshttp.NewBuildableClient().WithTransportOptions(tune) })

// A bucketStore is one bucket. A folder is the keys that have a prefix ending in a slash.
type bucketStore struct {
	root   string // the URL that a key follows
	name   string
	config aws.Config
	bucket atomic.Pointer[blob.Bucket]
	// unsigned is why there are no credentials, if there are none.
	unsigned error
}

func connectS3(ctx context.Context, address string, _ func() (*os.File, error)) (_ storage.Store, err error) {
	scheme, rest, _ := strings.Cut(address, "://")
	name, _, _ := strings.Cut(rest, "/")
	if name == "" || strings.ContainsAny(name, "*?[{@") {
		return nil, fmt.Errorf("an %s:// URL must start with the plain name of a bucket", scheme)
	}
	s := &bucketStore{root: scheme + "://" + name + "/", name: name}
	if s.config, err = config.LoadDefaultConfig(ctx, config.WithHTTPClient(s3Client()), config.WithLogger(logging.Nop{})); err != nil {
		return nil, fmt.Errorf("reading the AWS settings: %w", err)
	}
	// A public bucket needs no credentials.
	if _, s.unsigned = s.config.Credentials.Retrieve(ctx); s.unsigned != nil {
		s.config.Credentials = aws.AnonymousCredentials{}
	}
	return s, s.moveTo(ctx, cmp.Or(s.config.Region, defaultRegion))
}

func (s *bucketStore) moveTo(ctx context.Context, region string) error {
	client := s3.NewFromConfig(s.config, func(o *s3.Options) {
		// Other servers than Amazon's seldom have a host name for each bucket.
		o.Region, o.UsePathStyle = region, o.BaseEndpoint != nil
		// storage.Retry also takes up a response that broke off.
		o.Retryer, o.RetryMaxAttempts = aws.NopRetryer{}, 0
		o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	})
	bucket, err := s3blob.OpenBucket(ctx, client, s.name, nil)
	if err == nil {
		s.bucket.Store(bucket)
	}
	return err
}

// request makes one attempt, and a second if the answer is that the bucket is in another region.
func (s *bucketStore) request(ctx context.Context, send func(*blob.Bucket) error) error {
	err := send(s.bucket.Load())
	if code := statusOf(err); code == http.StatusMovedPermanently || code == http.StatusBadRequest {
		if region := responseOf(err).Header.Get("X-Amz-Bucket-Region"); region != "" {
			if err = s.moveTo(ctx, region); err == nil {
				err = send(s.bucket.Load())
			}
		}
	}
	if err == nil {
		return nil
	}
	if statusOf(err) == http.StatusTooManyRequests || retry.IsErrorRetryables(retry.DefaultRetryables).IsErrorRetryable(err).Bool() {
		return storage.Transient(s.explain(err))
	}
	return s.explain(err)
}

func statusOf(err error) int { return responseOf(err).StatusCode }

// responseOf returns the response that an error came with, or an empty one.
func responseOf(err error) http.Response {
	if failed, ok := errors.AsType[*awshttp.ResponseError](err); ok && failed.Response != nil && failed.Response.Response != nil {
		return *failed.Response.Response
	}
	return http.Response{}
}

// An s3Error is an error of the SDK in fewer words.
type s3Error struct {
	message string
	cause   error
}

func (e s3Error) Error() string { return e.message }
func (e s3Error) Unwrap() error { return e.cause }

func (s *bucketStore) explain(err error) error {
	message := withoutURL(err).Error()
	if refusal, ok := errors.AsType[smithy.APIError](err); ok {
		message = fmt.Sprintf("the server answered %d %s", statusOf(err), refusal.ErrorCode())
		if text := refusal.ErrorMessage(); text != "" && text != refusal.ErrorCode() {
			message += ": " + text
		}
	}
	if statusOf(err) == http.StatusForbidden && s.unsigned != nil {
		message += fmt.Sprintf("; no AWS credentials were found, so set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY (%v)", s.unsigned)
	}
	return s3Error{message, err}
}

func (s *bucketStore) retried(ctx context.Context, path string, send func(*blob.Bucket) error) error {
	if err := storage.Retry(ctx, func() error { return s.request(ctx, send) }); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (s *bucketStore) key(path string) string { return path[min(len(s.root), len(path)):] }

func (s *bucketStore) File(ctx context.Context, path string) (storage.File, error) {
	key := s.key(path)
	if key == "" || strings.HasSuffix(key, "/") {
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	var attributes *blob.Attributes
	err := s.retried(ctx, path, func(b *blob.Bucket) (err error) { attributes, err = b.Attributes(ctx, key); return err })
	switch statusOf(err) {
	case http.StatusNotFound:
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	case http.StatusForbidden:
		// One who may list only some folders is told this of a key that is absent.
		return nil, s3Error{err.Error(), fs.ErrNotExist}
	}
	if err != nil {
		return nil, err
	}
	return s.file(key, attributes.Size), nil
}

func (s *bucketStore) file(key string, size int64) storage.File {
	return storage.Remote(s.root+key, size, func(ctx context.Context, r storage.Range) (response storage.Response, err error) {
		err = s.request(ctx, func(b *blob.Bucket) error {
			reader, err := b.NewRangeReader(ctx, key, r.Offset, r.Size, nil)
			if err != nil {
				return err
			}
			var raw s3.GetObjectOutput
			if reader.As(&raw); raw.ContentRange == nil && r.Offset > 0 {
				return errors.Join(errors.New("the server does not send ranges"), reader.Close())
			}
			response = storage.Response{Body: reader, FileSize: reader.Size(), Version: aws.ToString(raw.ETag)}
			return nil
		})
		return response, err
	})
}

func (s *bucketStore) folderKey(path string) string {
	if key := s.key(path); key != "" {
		return strings.TrimSuffix(key, "/") + "/"
	}
	return ""
}

func (s *bucketStore) IsFolder(ctx context.Context, path string) (bool, error) {
	key := s.folderKey(path)
	var page []*blob.ListObject
	err := s.retried(ctx, path, func(b *blob.Bucket) (err error) {
		page, _, err = b.ListPage(ctx, blob.FirstPageToken, 1, &blob.ListOptions{Prefix: key})
		return err
	})
	return err == nil && (len(page) > 0 || key == ""), err
}

// List takes a request for each thousand keys. A deep listing saves one for each folder.
func (s *bucketStore) List(ctx context.Context, folder, prefix string, deep bool) (entries []storage.Entry, err error) {
	const pageKeys = 1000
	key := s.folderKey(folder)
	options := &blob.ListOptions{Prefix: key + prefix, Delimiter: "/"}
	if deep {
		options.Delimiter = ""
	}
	var root folderTree
	for token := blob.FirstPageToken; len(token) > 0; {
		err := s.retried(ctx, folder, func(b *blob.Bucket) error {
			page, next, err := b.ListPage(ctx, token, pageKeys, options)
			if err != nil {
				return err
			}
			for _, object := range page {
				root.add(strings.TrimPrefix(object.Key, key), s.file(object.Key, object.Size))
			}
			token = next
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return root.entries(), nil
}

// A folderTree sorts keys into folders.
type folderTree struct {
	files   []storage.Entry
	folders map[string]*folderTree
}

// add takes a key within the folder. One that ends in a slash only marks a folder.
func (t *folderTree) add(key string, file storage.File) {
	name, rest, inFolder := strings.Cut(key, "/")
	switch {
	case inFolder:
		if t.folders == nil {
			t.folders = map[string]*folderTree{}
		}
		if t.folders[name] == nil {
			t.folders[name] = new(folderTree)
		}
		t.folders[name].add(rest, file)
	case name != "":
		t.files = append(t.files, storage.Entry{Name: name, File: file})
	}
}

func (t *folderTree) entries() []storage.Entry {
	entries := t.files
	for _, name := range slices.Sorted(maps.Keys(t.folders)) {
		if inside := t.folders[name].entries(); name != "" || inside != nil {
			entries = append(entries, storage.Entry{Name: name, IsFolder: true, Entries: inside})
		}
	}
	return entries
}
