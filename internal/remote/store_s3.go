package remote

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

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

// answerTime is how long a cancelled upload waits to hear what became of it. A worker that is stopping has twice as long.
const answerTime = 5 * time.Second

// put sends no more once it is cancelled, but waits for the answer. A store that already has the whole body keeps it
// whether or not anyone listens, and might otherwise do so after the query's objects had been removed.
func (w *s3Writer) put(sending context.Context, key string, body *io.SectionReader, mode writeMode) error {
	ctx, giveUp := context.WithCancel(context.WithoutCancel(sending))
	defer giveUp()
	defer context.AfterFunc(sending, func() { time.AfterFunc(answerTime, giveUp) })()
	request := w.template
	request.Key, request.Body = aws.String(w.prefix+key), io.NewSectionReader(cancellable{sending, body}, 0, body.Size())
	if mode == keepExisting {
		request.IfNoneMatch = aws.String("*")
	}
	_, err := w.client.PutObject(ctx, &request)
	if statusOf(err) == http.StatusNotFound {
		return errAbsent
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

// statusOf returns that of the response which an error of S3's came with, or zero.
func statusOf(err error) int {
	if refusal, ok := errors.AsType[*awshttp.ResponseError](err); ok {
		return refusal.HTTPStatusCode()
	}
	return 0
}
