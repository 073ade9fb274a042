package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/smithy-go/logging"
	"gocloud.dev/blob"
	"gocloud.dev/blob/fileblob"
	_ "gocloud.dev/blob/s3blob" // for s3:// URLs
)

// OpenStore opens a gocloud.dev/blob URL: s3:// or file://. The store must be closed.
func OpenStore(ctx context.Context, address string) (*Store, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme == "" {
		return nil, errors.New("the store must be a URL, such as s3://bucket/prefix or file:///shared/folder")
	}
	s := new(Store)
	if u.Scheme == fileblob.Scheme {
		err = s.openFolder(u)
	} else {
		err = s.openBucket(ctx, *u)
	}
	if err != nil {
		return nil, fmt.Errorf("opening the store: %w", err)
	}
	return s, nil
}

func (s *Store) openFolder(u *url.URL) (err error) {
	if u.Host != "" && u.Host != "localhost" || u.Path == "" || u.RawQuery != "" {
		return errors.New("a file:// URL takes an absolute path and nothing more, as in file:///shared/folder")
	}
	// A temporary file elsewhere could not be renamed into a shared disk.
	s.dir = filepath.FromSlash(u.Path)
	s.bucket, err = fileblob.OpenBucket(s.dir, &fileblob.Options{CreateDir: true, NoTempDir: true, Metadata: fileblob.MetadataDontWrite})
	return err
}

// openBucket takes a URL's path for a prefix, where gocloud would ignore it.
func (s *Store) openBucket(ctx context.Context, u url.URL) (err error) {
	options := u.Query()
	if folder := strings.Trim(u.Path, "/"); folder != "" {
		options.Set("prefix", folder+"/"+options.Get("prefix"))
	}
	u.Path, u.RawQuery = "", options.Encode()
	s.bucket, err = blob.OpenBucket(ctx, u.String())
	var client *s3.Client
	if err == nil && s.bucket.As(&client) {
		// In place, since a URL cannot say these things and a new bucket would lose what it does say.
		*client = *s3.New(client.Options(), suitShuffles, func(o *s3.Options) {
			// Other servers than Amazon's seldom have a host name for each bucket.
			o.UsePathStyle = o.UsePathStyle || o.BaseEndpoint != nil && !options.Has("use_path_style")
		})
		s.s3 = newS3Writer(client, u.Host, options)
	}
	return err
}

func suitShuffles(o *s3.Options) {
	const idleConnections = 256
	o.Region, o.Logger = cmp.Or(o.Region, "us-east-1"), logging.Nop{}
	// Blocks have checksums of their own.
	o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
	// Its usual pauses would take seconds, so the long ones are left to Store.try.
	o.Retryer = retry.NewStandard(func(r *retry.StandardOptions) { r.MaxBackoff, r.RateLimiter = 50*time.Millisecond, ratelimit.None })
	if client, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
		o.HTTPClient = client.WithTransportOptions(func(t *http.Transport) { t.MaxIdleConns, t.MaxIdleConnsPerHost = idleConnections, idleConnections })
	}
}
