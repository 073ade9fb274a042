package blobstore

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/shufsql/shufsql/internal/storage"
)

var httpTransport = sync.OnceValue(func() *http.Transport {
	transport := &http.Transport{
		Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: storage.StallTimeout}).DialContext,
		TLSHandshakeTimeout: storage.StallTimeout, IdleConnTimeout: storage.StallTimeout,
	}
	tune(transport)
	return transport
})

// newClient returns one that follows the redirects which ctx allows.
func newClient(ctx context.Context) *http.Client {
	const mostRedirects = 10
	return &http.Client{Transport: httpTransport(), CheckRedirect: func(next *http.Request, before []*http.Request) error {
		if len(before) >= mostRedirects {
			return fmt.Errorf("stopped after %d redirects", mostRedirects)
		}
		return storage.CheckRedirect(ctx, next.URL.String())
	}}
}

// A webStore has files and no folders.
type webStore struct{ create func() (*os.File, error) }

func connectHTTP(_ context.Context, _ string, create func() (*os.File, error)) (storage.Store, error) {
	return webStore{create}, nil
}

func (webStore) IsFolder(context.Context, string) (bool, error) { return false, nil }

func (webStore) List(_ context.Context, folder, _ string, _ bool) ([]storage.Entry, error) {
	return nil, fmt.Errorf("%s: HTTP cannot list a folder; name each file", storage.Redact(folder))
}

// File asks for the first byte, since a signed URL may allow nothing but GET.
func (s webStore) File(ctx context.Context, address string) (file storage.File, err error) {
	name, client := storage.Redact(address), newClient(ctx)
	fetch := func(ctx context.Context, r storage.Range) (storage.Response, error) {
		return fetchHTTP(ctx, client, address, r)
	}
	err = storage.Retry(ctx, func() error {
		response, err := get(ctx, client, address, storage.Range{Size: 1})
		if err != nil {
			return err
		}
		defer func() { _ = response.Body.Close() }()
		_, size, isRange := contentRange(response)
		switch {
		case response.StatusCode == http.StatusRequestedRangeNotSatisfiable:
			file = storage.Remote(name, 0, fetch)
		case response.StatusCode == http.StatusOK:
			// The server sends only whole files.
			if file, err = storage.Spool(name, response.Body, s.create); errors.Is(err, io.ErrUnexpectedEOF) {
				return storage.Transient(err)
			}
		case isRange:
			file = storage.Remote(name, size, fetch)
		default:
			err = statusError(response)
		}
		return err
	})
	if err != nil && strings.Contains(name, "*") {
		return nil, fmt.Errorf("%s: %w; HTTP cannot expand a glob, so name each file", name, err)
	} else if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return file, nil
}

func fetchHTTP(ctx context.Context, client *http.Client, address string, r storage.Range) (storage.Response, error) {
	response, err := get(ctx, client, address, r)
	if err != nil {
		return storage.Response{}, err
	}
	first, size, isRange := contentRange(response)
	if response.StatusCode == http.StatusOK {
		// A server may answer so when the range is the whole file.
		size, isRange = response.ContentLength, response.ContentLength >= 0
	}
	if !isRange || first != r.Offset {
		_ = response.Body.Close()
		return storage.Response{}, statusError(response)
	}
	return storage.Response{Body: response.Body, FileSize: size, Version: cmp.Or(response.Header.Get("ETag"), response.Header.Get("Last-Modified"))}, nil
}

func get(ctx context.Context, client *http.Client, address string, r storage.Range) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	request.Header.Set("Range", fmt.Sprintf("bytes=%d-%d", r.Offset, r.Offset+r.Size-1))
	response, err := client.Do(request)
	if err == nil {
		return response, nil
	}
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	if lookup, ok := errors.AsType[*net.DNSError](err); untrusted || ok && lookup.IsNotFound || errors.Is(err, storage.ErrNotAllowed) {
		return nil, withoutURL(err)
	}
	return nil, storage.Transient(withoutURL(err))
}

// withoutURL drops the address from an error, since its query may hold a signature.
func withoutURL(err error) error {
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return wrapped.Err
	}
	return err
}

func contentRange(response *http.Response) (first, fileSize int64, ok bool) {
	var last int64
	_, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &fileSize)
	return first, fileSize, err == nil && response.StatusCode == http.StatusPartialContent && last < fileSize
}

func statusError(response *http.Response) error {
	code := response.StatusCode
	err := fmt.Errorf("the server answered %d %s", code, http.StatusText(code))
	switch {
	case code < http.StatusMultipleChoices:
		return fmt.Errorf("%w, but not with the range that was asked for", err)
	case code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout:
		return storage.Transient(err)
	}
	return err
}
