package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/s3"
)

// An s3Writer streams each object in one request. gocloud would hold up to 64 MiB of it on the heap,
// and send it in parts, which no sweep finds if the worker is killed.
type s3Writer struct {
	client   *s3.Client
	prefix   string
	template s3.PutObjectInput
}

// newS3Writer takes the options of a gocloud URL.
func newS3Writer(client *s3.Client, bucket string, options url.Values) *s3Writer {
	w := &s3Writer{client, options.Get("prefix"), s3.PutObjectInput{Bucket: &bucket, ContentType: aws.String(contentType)}}
	for _, encryption := range w.template.ServerSideEncryption.Values() {
		if strings.EqualFold(string(encryption), options.Get("ssetype")) {
			w.template.ServerSideEncryption = encryption
		}
	}
	if key := options.Get("kmskeyid"); key != "" {
		w.template.SSEKMSKeyId = &key
	}
	return w
}

func (w *s3Writer) put(ctx context.Context, key string, body *io.SectionReader, mode writeMode) error {
	request := w.template
	request.Key, request.Body = aws.String(w.prefix+key), body
	if mode == keepExisting {
		request.IfNoneMatch = aws.String("*")
	}
	_, err := w.client.PutObject(ctx, &request)
	if statusOf(err) == http.StatusNotFound {
		return errAbsent
	}
	return err
}

// statusOf returns that of the response which an error of S3's came with, or zero.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return refusal.HTTPStatusCode()
	}
	return 0
}
