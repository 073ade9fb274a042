package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Version tells one content of a file from another of the same size, as far as is known of it yet.
// It reports false for a file that only this process can read.
func Version(f File) (version string, shared bool) {
	switch f := f.(type) {
	case *localFile:
		return strconv.FormatInt(f.modified.UnixNano(), 10), true
	case *remoteFile:
		if known := f.version.Load(); known != nil {
			version = *known
		}
		return version, true
	}
	return "", false
}

// IsShared reports whether a store's paths mean the same to other processes. A nil store is that of all paths.
func IsShared(s Store) bool {
	_, isSandbox := s.(*Sandbox)
	return s == nil || isSandbox
}

// An Allowance is the folders and URLs that a process reads on behalf of others.
type Allowance struct {
	sandbox  *Sandbox
	prefixes []string
}

// Allow returns an allowance, which must be closed.
func Allow(places []string) (_ *Allowance, err error) {
	a := new(Allowance)
	var folders []string
	for _, place := range places {
		if u, err := url.Parse(place); err == nil && IsURL(place) && u.Scheme == "file" && u.Host == "" {
			folders = append(folders, filepath.FromSlash(u.Path))
		} else if IsURL(place) {
			a.prefixes = append(a.prefixes, strings.TrimSuffix(place, "/"))
		} else {
			folders = append(folders, place)
		}
	}
	a.sandbox, err = OpenSandbox(folders)
	return a, err
}

// Close releases the folders.
func (a *Allowance) Close() error { return a.sandbox.Close() }

// From returns the store of what is allowed, as seen by a process whose working folder is dir.
func (a *Allowance) From(dir string, create func() (*os.File, error)) Store {
	return allowedStore{a, dir, &Stores{TempFile: create}}
}

func (a *Allowance) covers(address string) bool {
	// A server may resolve dots, escaped or not.
	plain := strings.NewReplacer("%2e", ".", "%2f", "/", "%5c", "/").Replace(strings.ToLower(address))
	if slices.Contains(strings.FieldsFunc(plain, func(r rune) bool { return strings.ContainsRune(`/\?#;`, r) }), "..") {
		return false
	}
	return slices.ContainsFunc(a.prefixes, func(prefix string) bool {
		rest, ok := strings.CutPrefix(address, prefix)
		return ok && (rest == "" || rest[0] == '/' || rest[0] == '?' && strings.HasPrefix(prefix, "http"))
	})
}

type allowedStore struct {
	*Allowance
	dir    string
	stores *Stores
}

func (s allowedStore) absolute(path string) string {
	if IsURL(path) || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(s.dir, path)
}

// within calls do with the store that a path is in, and the path as that knows it.
func within[T any](ctx context.Context, s allowedStore, path string, do func(Store, context.Context, string) (T, error)) (found T, err error) {
	var store Store = s.sandbox
	if path = s.absolute(path); IsURL(path) && s.covers(path) {
		ctx = context.WithValue(ctx, allowanceKey{}, s.Allowance)
		store, err = s.stores.Of(ctx, path)
	}
	if err == nil {
		found, err = do(store, ctx, path)
	}
	if errors.Is(err, ErrNotAllowed) && store == Store(s.sandbox) {
		err = notAllowed(path)
	}
	return found, err
}

func notAllowed(path string) error {
	return fmt.Errorf("reading %q is %w: a worker reads only within what its --allow names", Redact(path), ErrNotAllowed)
}

type allowanceKey struct{}

// CheckRedirect returns an error if a server may not send a request on to an address.
// Its ctx is the one that the Store was asked for the file under.
func CheckRedirect(ctx context.Context, address string) error {
	if a, ok := ctx.Value(allowanceKey{}).(*Allowance); ok && !a.covers(address) {
		return fmt.Errorf("the server redirects, and %w", notAllowed(address))
	}
	return nil
}

func (s allowedStore) File(ctx context.Context, path string) (File, error) {
	file, err := within(ctx, s, path, Store.File)
	if local, ok := file.(*localFile); ok {
		local.path = path
	}
	return file, err
}

func (s allowedStore) IsFolder(ctx context.Context, path string) (bool, error) {
	return within(ctx, s, path, Store.IsFolder)
}

func (s allowedStore) List(ctx context.Context, folder, prefix string, deep bool) ([]Entry, error) {
	entries, err := within(ctx, s, folder, func(store Store, ctx context.Context, folder string) ([]Entry, error) {
		return store.List(ctx, folder, prefix, deep)
	})
	for i, entry := range entries {
		if entry.Link != nil {
			entries[i].Link = func(path string) (fs.FileInfo, error) { return entry.Link(s.absolute(path)) }
		}
	}
	return entries, err
}
