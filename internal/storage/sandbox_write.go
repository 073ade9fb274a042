package storage

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/shufsql/shufsql/internal/vfs"
)

// Writable returns a file system for writing at a path, which makes nothing but below the sandbox's folders.
func (s *Sandbox) Writable(path string) (vfs.FS, error) {
	refused := fmt.Errorf("%w: SQL may write only below the folders of the option AllowDirs, or anywhere with AllowAnyPath", ErrNotAllowed)
	if _, err := s.Store.(fsStore).follow(path); errors.Is(err, ErrNotAllowed) {
		return nil, fmt.Errorf("writing %q is %w", Redact(path), refused)
	}
	// That went by the text, but the system follows a link before "..", and APPEND goes on into subfolders.
	return func(op, path string) error {
		if op == vfs.Write || op == vfs.Close {
			return nil
		}
		if made, err := vfs.Resolve(path); err == nil {
			for _, folder := range s.folders {
				if allowed, err := vfs.Resolve(folder.path); err == nil && isBelow(allowed, made) {
					return nil
				}
			}
		}
		return refused
	}, nil
}

func isBelow(folder, path string) bool {
	name, err := filepath.Rel(folder, path)
	return err == nil && name != "." && filepath.IsLocal(name)
}
