package arrowio

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
)

var extensions = map[string]plan.Format{
	".parquet": plan.Parquet, ".parq": plan.Parquet, ".pq": plan.Parquet,
	".csv": plan.CSV, ".tsv": plan.CSV,
	".json": plan.JSON, ".jsonl": plan.JSON, ".ndjson": plan.JSON,
	".arrow": plan.Arrow, ".arrows": plan.Arrow, ".feather": plan.Arrow, ".ipc": plan.Arrow,
}

// formatOf returns the format that a file's name announces, if any, and the name without its extensions.
func formatOf(name string) (format plan.Format, stem string) {
	if ext := path.Ext(name); slices.Contains([]string{".gz", ".zst", ".zstd"}, strings.ToLower(ext)) {
		name = strings.TrimSuffix(name, ext)
	}
	return extensions[strings.ToLower(path.Ext(name))], strings.TrimSuffix(name, path.Ext(name))
}

// OpenTable returns the table that some files, folders and globs make up.
func OpenTable(name string, paths []string) (*Table, error) {
	return OpenFiles(context.Background(), name, plan.Files{Paths: paths}, Resources{Threads: 1, Memory: memory.Heap{}})
}

// OpenFiles returns the table that some files make up.
func OpenFiles(ctx context.Context, name string, request plan.Files, resources Resources) (*Table, error) {
	paths, err := expand(request.Paths)
	if err != nil {
		return nil, err
	}
	files := make([]storage.File, len(paths))
	for i, path := range paths {
		if files[i], err = storage.Local(path); err != nil {
			return nil, err
		}
	}
	format := request.Format
	if format == "" {
		format, _ = formatOf(paths[0])
	}
	t := &Table{Table: plan.Table{Name: name}}
	if format == plan.Parquet || format == "" {
		for option := range request.Options {
			return nil, fmt.Errorf("the option %s is not supported", option)
		}
		t.Fields, t.Source, err = openParquet(ctx, files)
	} else {
		t.Fields, t.Source, err = openText(ctx, format, files, request.Options, resources)
	}
	if err != nil {
		return nil, err
	}
	for _, part := range t.Parts() {
		t.Rows += part.Rows
	}
	return t, nil
}

// Resources are what opening a table may use. What is taken from them lasts until the statement ends.
type Resources struct {
	Threads int
	Memory  memory.Allocator
	// TempFile returns an empty file, which the caller neither closes nor removes.
	TempFile func() (*os.File, error)
}
