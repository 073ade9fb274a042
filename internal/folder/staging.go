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

	"github.com/shufsql/shufsql/internal/vfs"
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
	fs     vfs.FS
	name   string // of the target, as the user gave it
	target string
	dir    string
	policy Policy
	prefix string // of each file's name
}

func stage(fsys vfs.FS, path string, policy Policy) (_ *staging, err error) {
	if strings.Contains(path, "://") {
		return nil, fmt.Errorf("%s: writing to a URL is not supported", path)
	}
	s := &staging{fs: fsys, name: path, policy: policy, prefix: "data_"}
	if policy == Append {
		s.prefix += strings.ToLower(rand.Text()) + "_"
	}
	// A link to the target stays a link.
	if s.target, err = vfs.Resolve(path); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	if _, err := s.check(); err != nil {
		return nil, err
	}
	s.dir = filepath.Join(filepath.Dir(s.target), ".shufsql-"+rand.Text()+".tmp")
	if err := s.fs.Mkdir(s.dir, 0o777); err != nil {
		return nil, fmt.Errorf("cannot write beside %s: %w", path, errors.Unwrap(err))
	}
	return s, nil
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
	name, path := filepath.Join(s.name, path), filepath.Join(s.dir, path)
	if err := s.fs.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	// Where names ignore case, two keys may have one folder. That must fail rather than lose rows.
	f, err := s.fs.Create(path, 0o666)
	if err != nil {
		return err
	}
	f.Name = name
	return cmp.Or(write(f), f.Close())
}

// commit puts the files at the target. What they replace is left for remove.
func (s *staging) commit() error {
	old, err := s.check()
	switch {
	case err != nil:
		return err
	case old == nil:
		return s.fs.Rename(s.dir, s.target)
	case s.policy == Append:
		return s.moveIn()
	}
	// Some file systems have no modes.
	_ = os.Chmod(s.dir, old.Mode())
	if s.policy == Overwrite {
		return s.swap()
	}
	// This fails if someone has put a file there since.
	if err := os.Remove(s.target); err != nil {
		return err
	}
	if err := s.fs.Rename(s.dir, s.target); err != nil {
		return errors.Join(err, os.Mkdir(s.target, old.Mode().Perm()))
	}
	return nil
}

// swap replaces the target, at one instant if the file system can. Otherwise nothing is there between two steps.
func (s *staging) swap() error {
	if s.fs.Check(vfs.Rename, s.target) == nil && swapAtOnce(s.dir, s.target) {
		return nil
	}
	aside := s.dir + ".old"
	if err := s.fs.Rename(s.target, aside); err != nil {
		return err
	}
	if err := s.fs.Rename(s.dir, s.target); err != nil {
		return errors.Join(err, os.Rename(aside, s.target))
	}
	s.dir = aside
	return nil
}

// moveIn adds the files to the target, and takes them out again if it cannot add them all.
func (s *staging) moveIn() error {
	var moved []string
	err := fs.WalkDir(os.DirFS(s.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		to := filepath.Join(s.target, path)
		if info, statErr := os.Stat(to); err != nil || statErr == nil && info.IsDir() {
			return err
		}
		if err := s.fs.Rename(filepath.Join(s.dir, path), to); err != nil {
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
