package arrowio

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/shufsql/shufsql/internal/vfs"
)

// WriteFile gives write a temporary file, which replaces the one at path only if write succeeds.
// Until then the old file is untouched, so write may read it. Its permissions are kept, and a
// link to it stays a link. A device, a pipe or an open descriptor is written directly.
func WriteFile(path string, write func(io.Writer) error) error { return WriteFileIn(nil, path, write) }

// WouldReplace reports whether WriteFile would put a new file in the place of one that exists.
func WouldReplace(path string) bool {
	old, err := os.Stat(path)
	return err == nil && old.Mode().IsRegular() && !isDescriptor(path)
}

// WriteFileIn is WriteFile through a file system that may refuse.
func WriteFileIn(fsys vfs.FS, path string, write func(io.Writer) error) error {
	old, err := os.Stat(path)
	target, mode := path, fs.FileMode(0o666)
	switch {
	case strings.Contains(path, "://"):
		return fmt.Errorf("%s: writing to a URL is not supported", path)
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		return err
	case !WouldReplace(path):
		if err := fsys.Check(vfs.Create, path); err != nil {
			return err
		}
		f, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
		if err != nil {
			return err
		}
		return cmp.Or(write(Harmless(f)), f.Close())
	default:
		mode = old.Mode().Perm()
		if target, err = filepath.EvalSymlinks(path); err != nil {
			return err
		}
	}
	// The dot hides it from a query that reads the whole folder.
	temporary := filepath.Join(filepath.Dir(target), ".shufsql-"+rand.Text()+".tmp")
	f, err := fsys.Create(temporary, mode)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, errors.Unwrap(err))
	}
	if f.Name = path; old != nil {
		// This only undoes the umask, and some file systems have no modes.
		_ = f.Chmod(mode)
	}
	if err = cmp.Or(write(f), f.Close()); err == nil {
		err = fsys.Rename(temporary, target)
	}
	if err != nil {
		return errors.Join(err, os.Remove(temporary))
	}
	return nil
}

// isDescriptor reports whether a path names a file that the process already has open. It may be
// a regular one, which the shell goes on writing to.
func isDescriptor(path string) bool {
	return path == "/dev/stdout" || path == "/dev/stderr" || strings.HasPrefix(path, "/dev/fd/") || strings.HasPrefix(path, "/proc/self/fd/")
}
