package arrowio

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// tableLogs are the folders that say which of a table's files count. Reading every file instead would bring back deleted rows.
var tableLogs = map[string]string{
	"_delta_log":               "a Delta table",
	"_spark_metadata":          "the output of a Spark stream",
	".hoodie":                  "a Hudi table",
	"metadata/*.metadata.json": "an Iceberg table",
}

// isSideFile reports whether a name is one that writers use for markers, checksums and unfinished work.
func isSideFile(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
}

func isParquetName(name string) bool {
	return slices.Contains([]string{".parquet", ".parq", ".pq"}, strings.ToLower(filepath.Ext(name)))
}

// expand lists the files that some files, folders and globs stand for.
func expand(paths []string) (files []string, err error) {
	for _, path := range paths {
		matches, err := glob(path)
		if err != nil {
			return nil, err
		}
		before := len(files)
		for _, match := range matches {
			if files, err = appendFiles(files, match); err != nil {
				return nil, err
			}
		}
		if len(files) == before {
			return nil, fmt.Errorf("%s: no Parquet files found", path)
		}
	}
	return files, nil
}

// glob returns the path itself if it exists, since a name may hold a glob's characters.
func glob(path string) ([]string, error) {
	_, err := os.Stat(path)
	switch {
	case strings.Contains(path, "://"):
		return nil, fmt.Errorf("%s: URLs are not supported", path)
	case err == nil:
		return []string{path}, nil
	case !errors.Is(err, fs.ErrNotExist):
		return nil, err
	case !strings.ContainsAny(path, "*?[{"):
		return nil, fmt.Errorf("%s: %w", path, fs.ErrNotExist)
	}
	matches, err := doublestar.FilepathGlob(path, doublestar.WithFailOnIOErrors())
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	base, pattern := doublestar.SplitPattern(filepath.ToSlash(filepath.Clean(path)))
	slices.Sort(matches)
	matches = slices.DeleteFunc(matches, func(match string) bool {
		relative, _ := filepath.Rel(base, match)
		return !isSideFile(pattern) && slices.ContainsFunc(strings.Split(relative, string(filepath.Separator)), isSideFile)
	})
	if strings.Contains(pattern, "**") {
		// It matches a folder and its files both.
		matches = slices.DeleteFunc(matches, isFolder)
	}
	return matches, nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// appendFiles appends a file, or each file under a folder that is not a side file.
func appendFiles(files []string, path string) ([]string, error) {
	if !isFolder(path) {
		return append(files, path), nil
	}
	for log, format := range tableLogs {
		if found, _ := fs.Glob(os.DirFS(path), log); len(found) > 0 {
			return nil, fmt.Errorf("%s is %s, which is not supported: its log decides which files count", path, format)
		}
	}
	entries, err := os.ReadDir(path)
	for i := 0; i < len(entries) && err == nil; i++ {
		name := entries[i].Name()
		// Hive and Trino give data files no extension.
		if child := filepath.Join(path, name); !isSideFile(name) && (isParquetName(name) || filepath.Ext(name) == "" || isFolder(child)) {
			files, err = appendFiles(files, child)
		}
	}
	return files, err
}

// TablesIn returns the path of each Parquet file and subfolder of a folder, by its name as a table.
func TablesIn(dir string) (map[string][]string, error) {
	entries, err := os.ReadDir(dir)
	tables := map[string][]string{}
	for _, entry := range entries {
		switch name, path := entry.Name(), filepath.Join(dir, entry.Name()); {
		case isSideFile(name):
		case isParquetName(name):
			name = strings.TrimSuffix(name, filepath.Ext(name))
			fallthrough
		case isFolder(path):
			tables[name] = append(tables[name], path)
		}
	}
	return tables, err
}
