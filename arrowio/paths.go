package arrowio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/shufsql/shufsql/internal/storage"
)

const globCharacters = "*?[{"

// A match is a file that a path stands for.
type match struct {
	path string
	file storage.File // nil until it is needed
	// inFolder says that the path named only a folder above it, so that it may be of another format, or no data at all.
	inFolder bool
}

// A finder lists the files that one path stands for.
type finder struct {
	ctx     context.Context
	store   storage.Store
	matches []match
	links   links
}

// isSideFile reports whether a name is one that writers use for markers, checksums and unfinished work.
func isSideFile(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=") || strings.HasSuffix(name, "_$folder$")
}

// find lists a file, a folder or a glob, in order of name.
func find(ctx context.Context, stores *storage.Stores, path string, resources Resources) (_ *finder, err error) {
	if resources.Store == nil {
		if path, err = storage.WithHome(path); err != nil {
			return nil, err
		}
	}
	f := &finder{ctx: ctx}
	file, err := f.file(stores, path, resources)
	if !errors.Is(err, fs.ErrNotExist) {
		if err == nil {
			f.matches = []match{{path: file.Name(), file: file}}
		}
		return f, err
	}
	path = filepath.ToSlash(path)
	base, pattern := splitGlob(path)
	// A folder's name may hold a glob's characters.
	isFolder, folderErr := f.store.IsFolder(ctx, path)
	switch {
	case folderErr != nil:
		return nil, folderErr
	case isFolder:
		base, pattern = path, nil
	case pattern == nil:
		return nil, err
	case slices.ContainsFunc(pattern, func(name string) bool { return !doublestar.ValidatePattern(name) }):
		return nil, fmt.Errorf("%s: %w", path, doublestar.ErrBadPattern)
	}
	if err := f.walk(base, nil, pattern); err != nil {
		return nil, err
	}
	if err := f.followLinks(); err != nil {
		return nil, err
	}
	slices.SortFunc(f.matches, func(a, b match) int { return strings.Compare(a.path, b.path) })
	f.matches = slices.CompactFunc(f.matches, func(a, b match) bool { return a.path == b.path })
	return f, f.checkLogsAbove(base)
}

func (f *finder) file(stores *storage.Stores, path string, resources Resources) (file storage.File, err error) {
	if f.store = resources.Store; f.store != nil {
		return f.store.File(f.ctx, path)
	}
	if path == "-" || path == "/dev/stdin" {
		return storage.Stdin(f.ctx, resources.TempDirs)
	}
	if f.store, err = stores.Of(f.ctx, path); err != nil {
		return nil, err
	}
	if file, err = f.store.File(f.ctx, path); errors.Is(err, storage.ErrStream) {
		if file, err = storage.SpoolPipe(f.ctx, path, resources.TempFile); err == nil && file.Size() == 0 {
			err = fmt.Errorf("%s is empty; a pipe can be read by only one statement", path)
		}
	}
	return file, err
}

// splitGlob returns the folder before a path's first glob, and the names from there on.
func splitGlob(path string) (base string, pattern []string) {
	first := strings.IndexAny(path, globCharacters)
	if first < 0 {
		return path, nil
	}
	start := strings.LastIndexByte(path[:first], '/') + 1
	return path[:start], strings.FieldsFunc(path[start:], func(r rune) bool { return r == '/' })
}

// join is path.Join without the cleaning, which would change a URL or an object's key.
func join(folder, name string) string {
	if folder == "" || strings.HasSuffix(folder, "/") {
		return folder + name
	}
	return folder + "/" + name
}

// walk adds the files below a folder that match a pattern, or all of them if it is empty. entries is nil until the folder is listed.
func (f *finder) walk(folder string, entries []storage.Entry, pattern []string) (err error) {
	if len(pattern) == 1 && pattern[0] == "**" {
		pattern = nil
	}
	if f.links.isRepeated(visit{folder: folder, pattern: pattern}) {
		return nil
	}
	var prefix string
	if entries == nil {
		if len(pattern) > 0 {
			prefix = pattern[0][:strings.IndexAny(pattern[0]+"*", globCharacters+`\`)]
		}
		if entries, err = f.store.List(f.ctx, folder, prefix, len(pattern) != 1); err != nil {
			return err
		}
	}
	before := len(f.matches) + len(f.links.waiting)
	for _, entry := range entries {
		if err := f.visit(join(folder, entry.Name), entry, pattern, false); err != nil {
			return err
		}
	}
	switch {
	case len(f.matches)+len(f.links.waiting) == before && len(pattern) > 0:
		return f.ctx.Err()
	case prefix != "":
		return f.checkLogs(folder, nil)
	}
	return f.checkLogs(folder, entries)
}

// visit matches an entry against a pattern. After **, the pattern's end matches only files.
func (f *finder) visit(path string, entry storage.Entry, pattern []string, onlyFiles bool) error {
	switch {
	case isSideFile(entry.Name) && (len(pattern) == 0 || !isSideFile(pattern[0])):
		return nil
	case len(pattern) == 0 && entry.IsFolder:
		return f.descend(path, entry, nil)
	case len(pattern) == 0:
		f.matches = append(f.matches, match{path, entry.File, true})
		return nil
	case pattern[0] == "**":
		if entry.IsFolder {
			if err := f.descend(path, entry, pattern); err != nil {
				return err
			}
		}
		return f.visit(path, entry, pattern[1:], true)
	case entry.Name != pattern[0] && !doublestar.MatchUnvalidated(pattern[0], entry.Name):
		return nil
	case entry.IsFolder && (len(pattern) > 1 || !onlyFiles):
		return f.descend(path, entry, pattern[1:])
	case !entry.IsFolder && len(pattern) == 1:
		f.matches = append(f.matches, match{path, entry.File, false})
	}
	return nil
}

// tableLogs are the folders that say which of a table's files count. Reading every file instead would bring back deleted rows.
var tableLogs = [...]struct{ folder, holding, table string }{
	{"_delta_log", "", "a Delta table"},
	{"_spark_metadata", "", "the output of a Spark stream, with _spark_metadata"},
	{".hoodie", "", "a Hudi table"},
	{"metadata", ".metadata.json", "an Iceberg table"},
}

// checkLogs refuses a folder that has a log. entries are all that it holds, or nil.
func (f *finder) checkLogs(folder string, entries []storage.Entry) error {
	for _, log := range tableLogs {
		found := slices.ContainsFunc(entries, func(e storage.Entry) bool { return e.IsFolder && e.Name == log.folder })
		if entries == nil {
			// One may be allowed to read a folder and not those beside it.
			found, _ = f.store.IsFolder(f.ctx, join(folder, log.folder))
		}
		if found && log.holding != "" {
			inside, err := f.store.List(f.ctx, join(folder, log.folder), "", false)
			if err != nil {
				return err
			}
			found = slices.ContainsFunc(inside, func(e storage.Entry) bool { return strings.Contains(e.Name, log.holding) })
		}
		if found {
			return fmt.Errorf("%s is %s, which is not supported: its log decides which files count", cmp.Or(strings.TrimSuffix(folder, "/"), "."), log.table)
		}
	}
	return nil
}

// checkLogsAbove refuses a partition of a table that has a log, and the data folder of one.
func (f *finder) checkLogsAbove(folder string) error {
	for {
		parent, name := path.Split(strings.TrimSuffix(folder, "/"))
		if name != "data" && !strings.Contains(name, "=") || strings.HasSuffix(parent, "://") {
			return nil
		}
		if err := f.checkLogs(parent, nil); err != nil {
			return err
		}
		folder = parent
	}
}

// RefuseLog returns an error if a local folder belongs to a table with a log, whose readers would not see a file that is added.
func RefuseLog(ctx context.Context, folder string) error {
	f, folder := &finder{ctx: ctx, store: storage.LocalStore()}, filepath.ToSlash(folder)
	return cmp.Or(f.checkLogs(folder, nil), f.checkLogsAbove(folder))
}

// TablesIn returns the paths of the data files and subfolders of a folder, by their names as tables.
func TablesIn(dir string) (map[string][]string, error) {
	ctx := context.Background()
	store, err := new(storage.Stores).Of(ctx, dir)
	if err != nil {
		return nil, err
	}
	entries, err := store.List(ctx, dir, "", false)
	if err != nil {
		return nil, err
	}
	if isFolder, err := store.IsFolder(ctx, dir); !isFolder {
		return nil, cmp.Or(err, fmt.Errorf("%s: no such folder: %w", dir, fs.ErrNotExist))
	}
	// Of sales.parquet and sales.csv, which are likely the same rows, the table sales is the first.
	slices.SortStableFunc(entries, func(a, b storage.Entry) int { return cmp.Compare(preference(a), preference(b)) })
	tables, taken := map[string][]string{}, map[string]bool{}
	for _, entry := range entries {
		format, name := formatOf(entry.Name)
		if entry.IsFolder || taken[strings.ToLower(name)] {
			name = entry.Name
		}
		if !isSideFile(entry.Name) && (entry.IsFolder || format != "") {
			tables[name], taken[strings.ToLower(name)] = []string{join(dir, entry.Name)}, true
		}
	}
	return tables, nil
}

func preference(entry storage.Entry) int {
	if entry.IsFolder {
		return -1
	}
	format, _ := formatOf(entry.Name)
	return slices.Index(formats, format)
}
