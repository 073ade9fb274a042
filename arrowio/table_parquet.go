package arrowio

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/shufsql/shufsql/internal/parquet"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A parquetSource is Parquet files whose columns are matched by name. Its parts are their row groups.
type parquetSource struct {
	Fields []plan.Field
	parts  []part
	public []Part
}

type part struct {
	file     *parquet.File
	fields   []int // the file's field for each of the table's; missing or -1 where it has none
	rowGroup int
}

func openParquet(ctx context.Context, stored []storage.File) ([]plan.Field, Source, error) {
	files := make([]*parquet.File, len(stored))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, file := range stored {
		group.Go(func() (err error) {
			files[i], err = parquet.ReadFooter(ctx, file)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	t := new(parquetSource)
	columns := columnMatcher{byName: map[string][]int{}}
	for i, file := range files {
		fields := columns.match(file)
		for rowGroup := range file.RowGroups() {
			if rows := file.Rows(rowGroup); rows > 0 {
				t.parts, t.public = append(t.parts, part{file, fields, rowGroup}), append(t.public, Part{Rows: rows, File: i})
			}
		}
	}
	t.Fields = columns.fields
	for i := range t.Fields {
		if t.Fields[i].Unreadable == "" {
			t.Fields[i].Stats = t.summarise(i)
		}
	}
	return t.Fields, t, nil
}

// A columnMatcher builds the union of some files' fields.
type columnMatcher struct {
	fields  []plan.Field
	origins []string
	byName  map[string][]int
}

// match adds a file's fields, and returns the position in the file of each field so far.
func (m *columnMatcher) match(file *parquet.File) []int {
	positions := slices.Repeat([]int{-1}, len(m.fields))
	for i, field := range file.Fields {
		name := strings.ToLower(field.Name)
		free := slices.IndexFunc(m.byName[name], func(at int) bool { return positions[at] < 0 })
		if free < 0 {
			m.byName[name] = append(m.byName[name], len(m.fields))
			m.fields, m.origins, positions = append(m.fields, field), append(m.origins, file.Path), append(positions, i)
			continue
		}
		at := m.byName[name][free]
		positions[at] = i
		switch known := &m.fields[at]; {
		case known.Unreadable != "":
		case field.Unreadable != "":
			known.Unreadable = field.Unreadable
		case known.Type.Contains(field.Type):
		case field.Type.Contains(known.Type):
			known.Type, m.origins[at] = field.Type, file.Path
		default:
			known.Unreadable = fmt.Sprintf("it is %s in %s, but %s in %s", known.Type, m.origins[at], field.Type, file.Path)
		}
	}
	return positions
}

func (p *part) field(tableField int) int {
	if tableField >= len(p.fields) {
		return -1
	}
	return p.fields[tableField]
}

func (t *parquetSource) Parts() []Part { return t.public }

func (t *parquetSource) PartStats(part, field int) plan.Stats {
	p := &t.parts[part]
	if p.field(field) < 0 {
		return plan.Stats{OnlyNulls: true}
	}
	return p.file.Stats(p.rowGroup, p.field(field))
}

// summarise estimates a field's statistics from those of some of the parts.
func (t *parquetSource) summarise(field int) (all plan.Stats) {
	const mostParts = 64
	kind, sampled := t.Fields[field].Type.Kind(), min(len(t.parts), mostParts)
	repeats := true
	for i := range sampled {
		part := i * (len(t.parts) - 1) / max(sampled-1, 1)
		stats := t.PartStats(part, field)
		if stats.Bounded && (!all.Bounded || types.Compare(kind, stats.Min, all.Min) < 0) {
			all.Min = stats.Min
		}
		if stats.Bounded && (!all.Bounded || types.Compare(kind, stats.Max, all.Max) > 0) {
			all.Max = stats.Max
		}
		all.Bounded = all.Bounded || stats.Bounded
		all.Distinct, all.TextBytes = max(all.Distinct, stats.Distinct), max(all.TextBytes, stats.TextBytes)
		repeats = repeats && stats.Distinct*10 <= t.public[part].Rows
	}
	if !repeats {
		// A part that seldom repeats a value has probably not seen those of the others.
		all.Distinct *= int64(len(t.parts))
	}
	return all
}

func (t *parquetSource) CursorBytes(fields []int) (total int64) {
	// Below this, a chunk's size will do, and the file need not be opened.
	const smallChunkBytes = 2 << 20
	for _, field := range fields {
		var largest *part
		var size int64
		for i := range t.parts {
			if p := &t.parts[i]; p.field(field) >= 0 && p.file.ChunkBytes(p.rowGroup, p.field(field)) > size {
				largest, size = p, p.file.ChunkBytes(p.rowGroup, p.field(field))
			}
		}
		if size > smallChunkBytes {
			size = largest.file.PageBytes(largest.rowGroup, largest.field(field))
		}
		total += size
	}
	return total
}
