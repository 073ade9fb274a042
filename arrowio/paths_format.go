package arrowio

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/parquet"
	"github.com/shufsql/shufsql/internal/plainfile"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
)

// formats are in order of preference.
var formats = []plan.Format{plan.Parquet, plan.Arrow, plan.CSV, plan.JSON}

var extensions = map[string]plan.Format{
	".parquet": plan.Parquet, ".parq": plan.Parquet, ".pq": plan.Parquet,
	".csv": plan.CSV, ".tsv": plan.CSV,
	".json": plan.JSON, ".jsonl": plan.JSON, ".ndjson": plan.JSON,
	".arrow": plan.Arrow, ".arrows": plan.Arrow, ".feather": plan.Arrow, ".ipc": plan.Arrow,
}

// formatOf returns the format that a file's name announces, if any, and the name without its extensions.
func formatOf(name string) (format plan.Format, stem string) {
	name = withoutCompression(name)
	return extensions[strings.ToLower(path.Ext(name))], strings.TrimSuffix(name, path.Ext(name))
}

func withoutCompression(name string) string {
	if ext := path.Ext(name); slices.Contains([]string{".gz", ".zst", ".zstd"}, strings.ToLower(ext)) {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

// listFiles returns the data files that some paths stand for, and their format.
func listFiles(ctx context.Context, request plan.Files, resources Resources) (files []storage.File, format plan.Format, err error) {
	stores, byPath := &storage.Stores{TempFile: resources.TempFile}, make([][]storage.File, len(request.Paths))
	err = inParallel(ctx, len(byPath), readersFor(request.Paths[0], resources), func(i int) error {
		found, err := find(ctx, stores, request.Paths[i], resources)
		if err == nil {
			byPath[i], err = found.dataFiles(request.Format)
		}
		if err == nil && len(byPath[i]) == 0 {
			err = fmt.Errorf("%s: no %s files found", request.Paths[i], cmp.Or(request.Format, "data"))
		}
		return err
	})
	if files = slices.Concat(byPath...); err != nil {
		return nil, "", err
	}
	if request.Format != "" {
		return files, request.Format, nil
	}
	var first storage.File
	for _, file := range files {
		switch named, _ := formatOf(file.Name()); {
		case format == "":
			format, first = named, file
		case named != "" && named != format:
			return nil, "", fmt.Errorf("%s is %s, but %s is %s; choose with a glob", first.Name(), format, file.Name(), named)
		}
	}
	if format == "" {
		format, err = sniff(ctx, files[0], resources)
	}
	return files, format, err
}

// dataFiles returns the matches, except those in folders that are not data of a format. Unless one is given,
// a folder with any Parquet file is Parquet.
func (f *finder) dataFiles(format plan.Format) (files []storage.File, err error) {
	isParquet := func(m match) bool { named, _ := formatOf(m.path); return named == plan.Parquet }
	if format == "" && slices.ContainsFunc(f.matches, isParquet) {
		format = plan.Parquet
	}
	for _, m := range f.matches {
		named, _ := formatOf(m.path)
		// Hive and Trino give data files no extension.
		bare := m.inFolder && path.Ext(withoutCompression(m.path)) == ""
		if m.inFolder && !bare && (named == "" || format != "" && named != format) {
			continue
		}
		if m.file == nil {
			if m.file, err = f.store.File(f.ctx, m.path); err != nil {
				return nil, err
			}
		}
		if !bare || m.file.Size() > 0 && !isNote(m.path) {
			files = append(files, m.file)
		}
	}
	return files, nil
}

// isNote reports whether a file without an extension is for people.
func isNote(name string) bool {
	return slices.Contains([]string{"README", "LICENSE", "LICENCE", "NOTICE", "COPYING", "CHANGELOG", "MAKEFILE", "MANIFEST"}, strings.ToUpper(path.Base(name)))
}

// sniff tells a file's format from its first bytes.
func sniff(ctx context.Context, file storage.File, resources Resources) (plan.Format, error) {
	opener := plainfile.Opener{Threads: 1, Memory: resources.Memory, TempFile: resources.TempFile}
	plain, err := opener.OpenText(ctx, file, nil)
	if err != nil {
		return "", err
	}
	defer plain.Finish()
	var handle plainfile.Handle
	defer handle.Close()
	start, err := handle.Read(ctx, plain, make([]byte, 1<<10), 0)
	if err != nil {
		return "", err
	}
	head := string(start)
	hasPrefix := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(head, prefix) })
	}
	switch {
	case hasPrefix(parquet.Magic, "PARE"):
		return plan.Parquet, nil
	case hasPrefix("ARROW1", "\xFF\xFF\xFF\xFF"):
		return plan.Arrow, nil
	}
	if head = strings.TrimLeft(head, " \t\r\n"); hasPrefix("{", "[") {
		return plan.JSON, nil
	}
	return plan.CSV, nil
}
