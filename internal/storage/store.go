package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"sync"
)

// A Store finds files by path. Its paths are separated by slashes, and those of a remote store are whole URLs.
type Store interface {
	// File returns the file at a path. The error wraps fs.ErrNotExist if there is none.
	File(ctx context.Context, path string) (File, error)
	// IsFolder reports whether there is a folder at a path.
	IsFolder(ctx context.Context, path string) (bool, error)
	// List returns a folder's entries, or at least those whose names have a prefix.
	// deep says that the folders among them will be listed too.
	List(ctx context.Context, folder, prefix string, deep bool) ([]Entry, error)
}

// An Entry is a file or a folder within a folder.
type Entry struct {
	Name     string
	IsFolder bool
	// Link is set for a symbolic link. It tells where any path of the link's store leads.
	Link func(path string) (fs.FileInfo, error)
	// File and Entries are nil unless listing the parent gave them too.
	File    File
	Entries []Entry
}

// ErrStream is wrapped by the error for a pipe or a device, which can be read only once.
var ErrStream = errors.New("it is not a regular file")

var connectors sync.Map // by scheme

// Register makes URLs with a scheme readable.
func Register(scheme string, connect Connector) { connectors.Store(scheme, connect) }

// A Connector returns the store that a URL is in. It is called each time a table is opened.
// create makes a temporary file, for a server that cannot send part of a file.
type Connector func(ctx context.Context, url string, create func() (*os.File, error)) (Store, error)

// Redact returns a path without the parts of an HTTP URL that may be secrets.
func Redact(path string) string {
	scheme, rest, _ := strings.Cut(path, "://")
	if !IsURL(path) || !strings.HasPrefix(strings.ToLower(scheme), "http") {
		return path
	}
	rest = rest[:strings.IndexAny(rest+"?", "?#")]
	host, _, _ := strings.Cut(rest, "/")
	return scheme + "://" + rest[strings.LastIndexByte(host, '@')+1:]
}

// IsURL reports whether a path names a file that is not local.
func IsURL(path string) bool {
	scheme, _, found := strings.Cut(path, "://")
	return found && !strings.ContainsAny(scheme, `/\`)
}

// Stores connects to each store once. It is safe for concurrent use.
type Stores struct {
	TempFile func() (*os.File, error)

	mu       sync.Mutex
	byOrigin map[string]Store
}

// Of returns the store that a path is in.
func (s *Stores) Of(ctx context.Context, path string) (Store, error) {
	if !IsURL(path) {
		return localStore{}, nil
	}
	scheme, rest, _ := strings.Cut(path, "://")
	host, _, _ := strings.Cut(rest, "/")
	connect, ok := connectors.Load(strings.ToLower(scheme))
	if !ok {
		return nil, fmt.Errorf("%s:// URLs are not supported; s3, s3a, http and https are, in a program that imports arrowio/blobstore", scheme)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	origin := scheme + "://" + host
	if s.byOrigin[origin] == nil {
		store, err := connect.(Connector)(ctx, path, s.TempFile)
		if err != nil {
			return nil, err
		}
		if s.byOrigin == nil {
			s.byOrigin = map[string]Store{}
		}
		s.byOrigin[origin] = store
	}
	return s.byOrigin[origin], nil
}
