// Package blobstore lets tables be read from s3://, s3a://, https:// and http:// URLs. Import it for that effect:
//
//	import _ "github.com/shufsql/shufsql/arrowio/blobstore"
//
// It is apart from the engine so that a program that reads only local files links no cloud SDK and opens no connection.
package blobstore

import (
	"net/http"

	"github.com/shufsql/shufsql/internal/storage"
)

func init() {
	storage.Register("s3", connectS3)
	storage.Register("s3a", connectS3)
	storage.Register("https", connectHTTP)
	storage.Register("http", connectHTTP)
}

// tune suits a transport to many ranged reads at once.
func tune(t *http.Transport) {
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 256, 256
	t.ResponseHeaderTimeout, t.DisableCompression = storage.StallTimeout, true
}
