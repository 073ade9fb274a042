package arrowio

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
)

// A Recipe is how another process opens the same table of files.
type Recipe struct {
	Name    string
	Request plan.Files
	Dir     string   // that relative paths start from
	Files   []string // all that were listed
	Chosen  []ChosenFile
	Known   []plan.Field
	Fields  []plan.Field
}

// A ChosenFile is one whose rows are in a table.
type ChosenFile struct {
	Position int
	Size     int64
	Version  string
}

// Recipe returns nil for a table that only this process can read.
func (t *Table) Recipe() (_ *Recipe, err error) {
	s := t.set
	scanner, ok := t.files.(*fileScanner)
	if !ok || !storage.IsShared(s.resources.Store) {
		return nil, nil
	}
	r := &Recipe{Name: t.Name, Request: s.request, Known: s.known, Fields: t.Fields}
	for _, file := range s.all {
		if _, shared := storage.Version(file); !shared {
			return nil, nil
		}
		r.Files = append(r.Files, file.Name())
	}
	for _, at := range scanner.files {
		version, _ := storage.Version(s.all[at])
		r.Chosen = append(r.Chosen, ChosenFile{at, s.all[at].Size(), version})
	}
	r.Request.Paths = slices.Clone(r.Request.Paths)
	for i := 0; i < len(r.Request.Paths) && s.resources.Store == nil; i++ {
		if r.Request.Paths[i], err = storage.WithHome(r.Request.Paths[i]); err != nil {
			return nil, err
		}
	}
	r.Dir, err = os.Getwd()
	return r, err
}

// Open returns the table, whose parts must be those given. Files that were added since are left out.
func (r *Recipe) Open(ctx context.Context, parts []Part, resources Resources) (*Table, error) {
	listed, format, err := listFiles(ctx, r.Request, resources)
	if err != nil {
		return nil, err
	}
	// URLs that differ only in their queries have one name, and are told apart by their order.
	byName := map[string][]storage.File{}
	for _, file := range listed {
		byName[file.Name()] = append(byName[file.Name()], file)
	}
	// Of the files that were not chosen, only the names matter.
	files, found, chosen := make([]storage.File, len(r.Files)), make([]storage.File, len(r.Files)), make([]int, len(r.Chosen))
	for i, name := range r.Files {
		if same := byName[name]; len(same) > 0 {
			found[i], byName[name] = same[0], same[1:]
		}
		files[i] = storage.Bytes(name, nil)
	}
	for i, c := range r.Chosen {
		file := found[c.Position]
		if file == nil || file.Size() != c.Size {
			return nil, storage.ChangedError(files[c.Position])
		}
		files[c.Position], chosen[i] = file, c.Position
	}
	s, err := newFileSet(r.Name, r.Request, files, format, resources)
	if err == nil {
		err = s.findPathColumns()
	}
	if err != nil {
		return nil, err
	}
	s.known = r.Known
	if err := s.open(ctx, chosen, false); err != nil {
		return nil, err
	}
	for _, c := range r.Chosen {
		if now, _ := storage.Version(files[c.Position]); now != c.Version && now != "" && c.Version != "" {
			return nil, storage.ChangedError(files[c.Position])
		}
	}
	same := func(a, b plan.Field) bool { return a.Name == b.Name && a.Type == b.Type }
	if !slices.EqualFunc(s.Fields, r.Fields, same) || !slices.Equal(s.Parts(), parts) {
		return nil, fmt.Errorf("the table %s changed during the query", r.Name)
	}
	return &s.Table, nil
}
