package shufsql

import (
	"errors"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/shufsql/shufsql/arrowio"
	"github.com/shufsql/shufsql/internal/temp"
)

// A registration is a table that the host gave a name: files, a source, or rows with a reference to them.
type registration struct {
	name   string
	paths  []string
	fsys   fs.FS // that paths are in, if not the machine's
	source *arrowio.Records
	rows   *temp.Table
}

func (r registration) release() error { return object{rows: r.rows}.release() }

// Register makes a table of some files, folders, globs and URLs, replacing any that was registered by that name.
// They are listed and opened by each statement that uses it. The options that restrict SQL do not restrict these.
func (e *Engine) Register(name string, paths ...string) error {
	if len(paths) == 0 {
		return errors.New("a table needs a path")
	}
	return e.tables.put(registration{name: name, paths: slices.Clone(paths)})
}

// RegisterDir registers each data file and each subfolder of dir, as a table named after it.
// One that appears later becomes a table too, if its name is free.
func (e *Engine) RegisterDir(dir string) error { return e.tables.addDir(&watchedDir{path: dir}) }

// RegisterFS is Register for files, folders and globs in a file system, such as an embed.FS. With no path it takes them all.
// A file that is no io.ReaderAt, such as one in a zip archive, is copied to the spill folder by each statement.
func (e *Engine) RegisterFS(name string, fsys fs.FS, paths ...string) error {
	if fsys == nil {
		return errors.New("a table needs a file system")
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	return e.tables.put(registration{name: name, paths: slices.Clone(paths), fsys: fsys})
}

// Unregister removes a registered table, if there is one. Statements that have begun keep it.
func (e *Engine) Unregister(name string) error { return e.tables.remove(name) }

// A registry holds an engine's registered tables.
type registry struct {
	mu     sync.Mutex
	byName map[string]registration // in lower case; nil once the engine is closed
	dirs   []*watchedDir
}

// put takes over a reference.
func (t *registry) put(r registration) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case r.name == "":
		return errors.Join(errors.New("a table needs a name"), r.release())
	case t.byName == nil:
		return errors.Join(ErrClosed, r.release())
	}
	key := strings.ToLower(r.name)
	old := t.byName[key]
	t.byName[key] = r
	return old.release()
}

func (t *registry) remove(name string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	key := strings.ToLower(name)
	defer delete(t.byName, key)
	return t.byName[key].release()
}

// acquire returns the table with a name, or the zero registration. The caller releases it.
func (t *registry) acquire(name string) registration {
	t.mu.Lock()
	defer t.mu.Unlock()
	r := t.byName[strings.ToLower(name)]
	if r.rows != nil {
		r.rows.Retain()
	}
	return r
}

func (t *registry) has(name string) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	_, found := t.byName[strings.ToLower(name)]
	return found
}

func (t *registry) names() (names []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.byName {
		names = append(names, r.name)
	}
	return names
}

func (t *registry) close() (err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range t.byName {
		err = errors.Join(err, r.release())
	}
	t.byName = nil
	return err
}
