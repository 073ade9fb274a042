package vfs

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Resolve returns the absolute path, without links, of something that need not exist.
// Nothing is cleaned beforehand, since ".." after a link is not the folder that the link is in.
func Resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	parent, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
	if errors.Is(err, fs.ErrNotExist) && name != "" && name != "." && name != ".." {
		resolved, err = Resolve(cmp.Or(parent, "."))
		return filepath.Join(resolved, name), err
	}
	if err != nil || filepath.IsAbs(resolved) {
		return resolved, err
	}
	working, err := os.Getwd()
	if err == nil {
		working, err = filepath.EvalSymlinks(working)
	}
	return filepath.Join(working, resolved), err
}
