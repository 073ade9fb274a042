package shufsql

import (
	"slices"
	"strings"

	"github.com/shufsql/shufsql/arrowio"
)

// A watchedDir is a folder whose entries are registered tables.
type watchedDir struct {
	path   string
	tables map[string][]string // as it was last listed; guarded by the registry
}

func (t *registry) addDir(dir *watchedDir) (err error) {
	if dir.tables, err = arrowio.TablesIn(dir.path); err != nil {
		return err
	}
	for name, paths := range dir.tables {
		if err := t.put(registration{name: name, paths: paths}); err != nil {
			return err
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.dirs = append(slices.DeleteFunc(t.dirs, func(old *watchedDir) bool { return old.path == dir.path }), dir)
	return nil
}

// refresh follows what has come and gone in the folders. One that cannot be listed keeps its tables, whose use says what is wrong.
func (t *registry) refresh() {
	t.mu.Lock()
	dirs := slices.Clone(t.dirs)
	t.mu.Unlock()
	for _, dir := range dirs {
		if now, err := arrowio.TablesIn(dir.path); err == nil {
			t.follow(dir, now)
		}
	}
}

func (t *registry) follow(dir *watchedDir, now map[string][]string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for name, paths := range dir.tables {
		if key := strings.ToLower(name); !slices.Equal(now[name], paths) && slices.Equal(t.byName[key].paths, paths) {
			delete(t.byName, key)
		}
	}
	for name, paths := range now {
		key := strings.ToLower(name)
		if _, taken := t.byName[key]; !taken && t.byName != nil && !slices.Equal(dir.tables[name], paths) {
			t.byName[key] = registration{name: name, paths: paths}
		}
	}
	dir.tables = now
}
