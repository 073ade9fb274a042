package folder

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A Policy is what to do with a folder that is not empty.
type Policy uint8

// The policies.
const (
	Refuse Policy = iota
	Overwrite
	Append
)

// A staging is a hidden folder beside the target, which takes the files until all are written.
type staging struct {
	name   string // of the target, as the user gave it
	target string
	dir    string
	policy Policy
	prefix string // of each file's name
}

func stage(path string, policy Policy) (_ *staging, err error) {
	if strings.Contains(path, "://") {
		return nil, fmt.Errorf("%s: writing to a URL is not supported", path)
	}
	s := &staging{name: path, policy: policy, prefix: "data_"}
	if policy == Append {
		s.prefix += strings.ToLower(rand.Text()) + "_"
	}
	if s.target, err = resolve(path); err == nil {
		_, err = s.check()
	}
	if err != nil {
		return nil, err
	}
	s.dir = filepath.Join(filepath.Dir(s.target), ".shufsql-"+rand.Text()+".tmp")
	if err := os.Mkdir(s.dir, 0o777); err != nil {
		return nil, fmt.Errorf("cannot write beside %s: %w", path, errors.Unwrap(err))
	}
	return s, nil
}

// resolve returns the absolute path, without links, of a folder that need not exist. A link to it thus stays
// a link. Nothing is cleaned beforehand, since ".." after a link is not the folder that the link is in.
func resolve(path string) (string, error) {
	resolved, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		parent, name := filepath.Split(strings.TrimRight(filepath.FromSlash(path), string(filepath.Separator)))
		if resolved, err = filepath.EvalSymlinks(cmp.Or(parent, ".")); err != nil {
			return "", fmt.Errorf("cannot write %s: %w", path, err)
		}
		resolved = filepath.Join(resolved, name)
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

// check returns what is at the target, if anything is, or an error if the policy forbids writing there.
func (s *staging) check() (fs.FileInfo, error) {
	old, err := os.Lstat(s.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case err != nil:
		return nil, err
	case !old.IsDir():
		return nil, fmt.Errorf("%s exists, and is not a folder", s.name)
	case s.policy == Append:
		return old, nil
	case holdsWorkingDirectory(old):
		return nil, fmt.Errorf("%s is or holds the working directory, and so cannot be replaced; name a folder inside it", s.name)
	case s.policy == Overwrite:
		return old, nil
	}
	entries, err := os.ReadDir(s.target)
	if err == nil && len(entries) > 0 {
		err = fmt.Errorf("the folder %s is not empty; the option OVERWRITE replaces it, and APPEND adds to it", s.name)
	}
	return old, err
}

func holdsWorkingDirectory(folder fs.FileInfo) bool {
	var below fs.FileInfo
	for dir := "."; ; dir = filepath.Join(dir, "..") {
		info, err := os.Stat(dir)
		if err != nil || below != nil && os.SameFile(info, below) {
			return false
		}
		if below = info; os.SameFile(info, folder) {
			return true
		}
	}
}

// write makes a new file. It is safe for concurrent use.
func (s *staging) write(path string, write func(io.Writer) error) error {
	path = filepath.Join(s.dir, path)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// Where names ignore case, two keys may have one folder. That must fail rather than lose rows.
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	return cmp.Or(write(f), f.Close())
}

// commit puts the files at the target. What they replace is left for remove.
func (s *staging) commit() error {
	old, err := s.check()
	switch {
	case err != nil:
		return err
	case old == nil:
		return os.Rename(s.dir, s.target)
	case s.policy == Append:
		return s.moveIn()
	}
	// Some file systems have no modes.
	_ = os.Chmod(s.dir, old.Mode())
	if s.policy == Overwrite {
		return swap(s.dir, s.target)
	}
	// This fails if someone has put a file there since.
	if err := os.Remove(s.target); err != nil {
		return err
	}
	return os.Rename(s.dir, s.target)
}

// swapInSteps exchanges two folders. Between its steps nothing is at the second path.
func swapInSteps(a, b string) error {
	aside := a + ".old"
	if err := os.Rename(b, aside); err != nil {
		return err
	}
	if err := os.Rename(a, b); err != nil {
		return errors.Join(err, os.Rename(aside, b))
	}
	return os.Rename(aside, a)
}

// moveIn adds the files to the target, and takes them out again if it cannot add them all.
func (s *staging) moveIn() error {
	var moved []string
	err := fs.WalkDir(os.DirFS(s.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		to := filepath.Join(s.target, path)
		if info, statErr := os.Stat(to); err != nil || statErr == nil && info.IsDir() {
			return err
		}
		if err := os.Rename(filepath.Join(s.dir, path), to); err != nil {
			return err
		}
		if moved = append(moved, to); entry.IsDir() {
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		for _, path := range slices.Backward(moved) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}

func (s *staging) remove() error { return os.RemoveAll(s.dir) }
