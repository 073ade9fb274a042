package arrowio

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/parquet"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// Resources are what opening a table may use. What is taken from them lasts until the statement ends.
type Resources struct {
	Threads int
	Memory  memory.Allocator
	// LimitBytes is the most that the statement can hold.
	LimitBytes int64
	// TempFile returns an empty file in one of TempDirs, which the caller neither closes nor removes.
	TempFile func() (*os.File, error)
	TempDirs []string
	// Survey, if it is set, runs the opening of files other than Parquet, which takes memory on every thread.
	Survey func(ctx context.Context, open func() error) error
	// Store, if it is set, is where every path leads. Otherwise one may be any file, pipe or URL.
	Store storage.Store
}

// A FileSet is a table of files. If they are in Hive partitions, it starts with the columns of just one file,
// and has the rows of those that a statement needs once it is told of them and settles.
type FileSet struct {
	Table
	resources Resources
	request   plan.Files
	format    plan.Format
	options   fileOptions
	all       []storage.File

	partitions []*pathColumn
	filename   *pathColumn

	opener  *parquet.Opener
	footers []*parquet.File // for each file; nil until it is read

	needed  []bool // for each file; nil if there are no partitions to choose from
	settled bool   // whether Table is made of the needed files
	// known are stored fields that the table keeps even if no needed file has them.
	known []plan.Field
}

// OpenFiles lists the files of a table, and opens them all unless they are in partitions. likely may be nil.
func OpenFiles(ctx context.Context, name string, request plan.Files, likely plan.Likely, resources Resources) (*FileSet, error) {
	files, format, err := listFiles(ctx, request, resources)
	if err != nil {
		return nil, err
	}
	s, err := newFileSet(name, request, files, format, resources)
	if err != nil {
		return nil, err
	}
	if request.Describe != "" {
		s.Fields, s.Source = describeParquet(s.opener, s.all, request.Describe)
		s.Rows, s.settled = s.rows(), true
		return s, nil
	}
	if err := s.findPathColumns(); err != nil {
		return nil, err
	}
	if len(s.partitions) == 0 || len(s.all) == 1 || s.options.opensAll {
		s.settled = true
		return s, s.open(ctx, s.where(nil), false)
	}
	s.needed = make([]bool, len(s.all))
	return s, s.sample(ctx, likely)
}

func newFileSet(name string, request plan.Files, files []storage.File, format plan.Format, resources Resources) (_ *FileSet, err error) {
	s := &FileSet{resources: resources, request: request, format: format, all: files, footers: make([]*parquet.File, len(files))}
	s.Name, s.set = name, s
	if s.options, err = parseFileOptions(format, request.Options, request.Zone); err != nil {
		return nil, err
	}
	s.opener = &parquet.Opener{Memory: resources.Memory, KeptBytes: resources.LimitBytes / 64, BinaryAsString: s.options.binaryAsString}
	return s, nil
}

// findPathColumns makes the columns that come from the files' names.
func (s *FileSet) findPathColumns() (err error) {
	if s.partitions, err = hiveColumns(s.all, s.options.hive); err != nil {
		return err
	}
	s.filename = &pathColumn{Name: cmp.Or(s.options.filename, "filename"), Type: types.Varchar, Hidden: s.options.filename == ""}
	for _, file := range s.all {
		s.filename.values = append(s.filename.values, types.Value{Str: strings.ToValidUTF8(file.Name(), "\uFFFD")})
	}
	return nil
}

// sample takes the columns from the first file that can be read, of those that are likely to be needed if there are any.
func (s *FileSet) sample(ctx context.Context, likely plan.Likely) (first error) {
	const attempts = 8
	candidates := s.where(nil)
	if likely != nil {
		filter := pathFilter{columns: s.partitions}
		for i, column := range s.partitions {
			// No column of a plan has a negative id.
			filter.read = append(filter.read, plan.Column{ID: plan.ColumnID(-1 - i), Name: column.Name, Type: column.Type})
		}
		filter.condition = plan.AllOf(likely(filter.read))
		if passing := s.where(filter.mayHold); len(passing) > 0 {
			candidates = passing
		}
	}
	for _, file := range candidates[:min(len(candidates), attempts)] {
		err := s.open(ctx, []int{file}, false)
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}

// where returns the positions of the files that pass a test, or of all.
func (s *FileSet) where(test func(file int) bool) (files []int) {
	for file := range s.all {
		if test == nil || test(file) {
			files = append(files, file)
		}
	}
	return files
}

// Provisional reports whether the table may lack rows or columns, until it settles.
func (s *FileSet) Provisional() bool { return s.needed != nil }

// Need adds the files that a scan of the table may find rows in. A nil scan needs them all.
func (s *FileSet) Need(scan *plan.Scan) {
	var filter pathFilter
	if scan != nil {
		filter = s.files.(*fileScanner).filter(scan)
	}
	for file, needed := range s.needed {
		if !needed && filter.mayHold(file) {
			s.needed[file], s.settled = true, false
		}
	}
}

// Settle makes the table that of the needed files, and reports whether that changed it.
func (s *FileSet) Settle(ctx context.Context) (changed bool, err error) {
	if s.settled {
		return false, nil
	}
	s.settled = true
	return true, s.open(ctx, s.where(func(file int) bool { return s.needed[file] }), false)
}

// Widen gives the table the columns of every file that can be read, for a statement that does not bind without them.
func (s *FileSet) Widen(ctx context.Context) error {
	s.settled = false
	return s.open(ctx, s.where(nil), true)
}

// open makes the table of some files.
func (s *FileSet) open(ctx context.Context, chosen []int, skipBroken bool) (err error) {
	var stored []plan.Field
	scanner := &fileScanner{files: chosen}
	switch {
	case len(chosen) == 0:
	case s.format == plan.Parquet:
		if err := s.readFooters(ctx, chosen, skipBroken); err != nil {
			return err
		}
		scanner.files = slices.DeleteFunc(chosen, func(file int) bool { return s.footers[file] == nil })
		stored, scanner.stored, err = newParquetScanner(ctx, pick(s.footers, scanner.files), s.known, s.options.rowNumbers, s.request.Zone, s.resources)
	default:
		var source Source
		open := func() (err error) {
			stored, source, err = openText(ctx, s.format, pick(s.all, chosen), s.options.rest, s.request.Zone, s.resources)
			return err
		}
		if s.resources.Survey == nil {
			err = open()
		} else {
			err = s.resources.Survey(ctx, open)
		}
		scanner.stored = plainScanner{source}
	}
	if err != nil {
		return err
	}
	if s.Fields, err = s.arrange(stored, scanner); err != nil {
		return err
	}
	s.files = scanner
	s.Rows = s.rows()
	return nil
}

func (s *FileSet) rows() (total int64) {
	for _, part := range s.Parts() {
		total += part.Rows
	}
	return total
}

func pick[T any](all []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, at := range positions {
		picked[i] = all[at]
	}
	return picked
}

// arrange returns the table's fields, and tells the scanner where each comes from. As in DuckDB,
// a partition's value takes the place of a stored column of its name.
func (s *FileSet) arrange(stored []plan.Field, scanner *fileScanner) (fields []plan.Field, err error) {
	positions := map[string]int{}
	add := func(field plan.Field, from origin) {
		positions[strings.ToLower(field.Name)] = len(fields)
		fields, scanner.origins = append(fields, field), append(scanner.origins, from)
	}
	has := func(name string) bool { _, found := positions[strings.ToLower(name)]; return found }
	for i, field := range stored {
		add(field, origin{stored: i})
	}
	for _, field := range s.known {
		if !has(field.Name) {
			add(plan.Field{Name: field.Name, Type: field.Type}, origin{stored: -1})
		}
	}
	s.known = slices.Clone(fields)
	if has(s.filename.Name) && !s.filename.Hidden {
		return nil, fmt.Errorf("the files have a column %q already; give the option another name, as in filename = 'source'", s.filename.Name)
	}
	addPath := func(column *pathColumn) {
		field := column.Field
		field.Stats = column.summarise(scanner.files)
		if at, found := positions[strings.ToLower(field.Name)]; !found {
			add(field, origin{-1, column})
		} else if !field.Hidden {
			field.Name = fields[at].Name
			fields[at], scanner.origins[at] = field, origin{-1, column}
		}
	}
	if !s.filename.Hidden {
		addPath(s.filename)
	}
	for _, column := range s.partitions {
		addPath(column)
	}
	if s.filename.Hidden {
		addPath(s.filename)
	}
	return fields, nil
}
