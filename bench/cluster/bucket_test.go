//go:build integration && linux

package cluster

import (
	"bytes"
	"crypto/sha256"
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	signer "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"golang.org/x/sync/errgroup"
)

// bucketName is that of all the stores, since SeaweedFS has volumes for only a few buckets.
const bucketName = "stores"

var makeBucket = sync.OnceValue(func() error {
	found, err := send(http.MethodHead, "", nil)
	if found == nil && err == nil {
		_, err = send(http.MethodPut, "", nil)
	}
	// A new SeaweedFS fails the first writes that come at once, or holds them for longer than a cancelled upload waits.
	if err == nil {
		eventually(func() bool { err = writeAtOnce(); return err == nil })
	}
	return err
})

func writeAtOnce() error {
	var writers errgroup.Group
	for i := range 16 {
		writers.Go(func() error {
			for range 4 {
				if _, err := send(http.MethodPut, fmt.Sprint("warm/", i), []byte("up")); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return writers.Wait()
}

// A bucket is a test's own way to the keys with a prefix, past any fault. Any goroutine may use it.
type bucket struct {
	t      testing.TB
	prefix string
}

// request returns the body of the response, or nil if there is no such object.
func (b bucket) request(method, key string, body []byte) []byte {
	answer, err := send(method, key, body)
	if err != nil {
		b.t.Errorf("%s %s: %v", method, key, err)
	}
	return answer
}

func send(method, key string, body []byte) ([]byte, error) {
	request, err := http.NewRequest(method, s3Address+"/"+bucketName+"/"+key, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	hash := fmt.Sprintf("%x", sha256.Sum256(body))
	request.Header.Set("X-Amz-Content-Sha256", hash)
	keys := aws.Credentials{AccessKeyID: os.Getenv("AWS_ACCESS_KEY_ID"), SecretAccessKey: os.Getenv("AWS_SECRET_ACCESS_KEY")}
	if err := signer.NewSigner().SignHTTP(request.Context(), keys, request, hash, "s3", "us-east-1", time.Now()); err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }() // it was only read
	switch answer, err := io.ReadAll(response.Body); {
	case response.StatusCode == http.StatusNotFound:
		return nil, nil
	case response.StatusCode >= http.StatusMultipleChoices:
		return nil, fmt.Errorf("%s: %s", response.Status, answer)
	default:
		return answer, err
	}
}

// keys returns the first thousand.
func (b bucket) keys() []string {
	var listing struct {
		Keys []string `xml:"Contents>Key"`
	}
	if err := xml.Unmarshal(b.request(http.MethodGet, "?list-type=2&prefix="+b.prefix, nil), &listing); err != nil {
		b.t.Error(err)
	}
	return listing.Keys
}

func (b bucket) delete(key string) { b.request(http.MethodDelete, key, nil) }

// corrupt changes every byte, so that any reader of the object is affected.
func (b bucket) corrupt(key string) {
	content := b.request(http.MethodGet, key, nil)
	for i := range content {
		content[i] ^= 0x10
	}
	b.request(http.MethodPut, key, content)
}
