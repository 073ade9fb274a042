package arrowio

import (
	"context"
	"fmt"
	"sync"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/parquet"
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

const rowNumberField = "file_row_number"

// A parquetScanner reads Parquet files whose columns are matched by name. Its parts are their row groups.
type parquetScanner struct {
	ctx        context.Context // of the statement
	files      []parquetFile
	parts      []Part
	groups     []int // the row group that each part is
	rowNumbers int   // the field that numbers a file's rows, or -1
	resources  Resources
	readAheads sync.Map
}

type parquetFile struct {
	*parquet.File
	nodes  []*parquet.Node // for each of the table's fields; missing or nil where the file has none
	remote bool
}

// node returns what a file holds of a scan's i-th column, or nil if that is only NULL.
func (f *parquetFile) node(scan *plan.Scan, i int) *parquet.Node {
	if scan.Fields[i] >= len(f.nodes) {
		return nil
	}
	node := f.nodes[scan.Fields[i]].Member(scan.Members[scan.Read[i].ID]...)
	if node != nil && node.Type == types.Null {
		return nil
	}
	return node
}

// readFooters reads those that were not read before.
func (s *FileSet) readFooters(ctx context.Context, files []int, skipBroken bool) error {
	return inParallel(ctx, len(files), readersFor(s.all[files[0]].Name(), s.resources), func(i int) error {
		if s.footers[files[i]] != nil {
			return nil
		}
		footer, err := s.opener.Open(ctx, s.all[files[i]])
		if err == nil {
			s.footers[files[i]] = footer
		} else if !skipBroken {
			return err
		}
		return nil
	})
}

// newParquetScanner returns the union of the files' fields, with types that are also as wide as those of known.
func newParquetScanner(ctx context.Context, files []*parquet.File, known []plan.Field, rowNumbers bool, zone *types.Zone, resources Resources) ([]plan.Field, scanner, error) {
	s := &parquetScanner{ctx: ctx, rowNumbers: -1, resources: resources}
	columns := columnMatcher{zoned: zone != nil}
	matched := map[*parquet.Schema][]*parquet.Node{}
	for i, file := range files {
		remote := storage.IsURL(file.Name())
		if matched[file.Schema] == nil {
			matched[file.Schema] = matchNodes(&columns, file)
		}
		s.files = append(s.files, parquetFile{file, matched[file.Schema], remote})
		for position, group := range file.Groups {
			if group.Rows > 0 {
				// Without an offset index, finding a later row takes a request for each page before it.
				s.parts = append(s.parts, Part{Rows: group.Rows, File: i, Estimated: remote && !group.Indexed})
				s.groups = append(s.groups, position)
			}
		}
	}
	fields := columns.widenedTo(known)
	if err := s.summarise(ctx, fields); err != nil {
		return nil, nil, err
	}
	if rowNumbers {
		if columns.has(rowNumberField) {
			return nil, nil, fmt.Errorf("the files have a column %q already", rowNumberField)
		}
		s.rowNumbers, fields = len(fields), append(fields, plan.Field{Name: rowNumberField, Type: types.BigInt})
	}
	return fields, s, nil
}

// matchNodes adds a file's fields, and returns its node, or nil, for each field so far.
func matchNodes(columns *columnMatcher, file *parquet.File) []*parquet.Node {
	fields := make([]plan.Field, len(file.Schema.Fields))
	for i, node := range file.Schema.Fields {
		fields[i] = plan.Field{Name: node.Name, Type: node.Type, Unreadable: node.Unreadable, Divisible: true}
	}
	positions := columns.match(file.Name(), fields)
	nodes := make([]*parquet.Node, len(positions))
	for i, at := range positions {
		if at >= 0 {
			nodes[i] = file.Schema.Fields[at]
		}
	}
	return nodes
}

func (s *parquetScanner) Parts() []Part { return s.parts }

// moveTo points g at a part, and returns its file.
func (s *parquetScanner) moveTo(ctx context.Context, g *parquet.Group, part int) (*parquetFile, error) {
	file := &s.files[s.parts[part].File]
	return file, g.MoveTo(ctx, file.File, s.groups[part])
}

func newGroup(mem memory.Allocator) *parquet.Group {
	return &parquet.Group{Scratch: &parquet.Scratch{Memory: mem}}
}

// summarise estimates the fields' statistics from those of some of the parts.
func (s *parquetScanner) summarise(ctx context.Context, fields []plan.Field) error {
	const mostParts, mostChunks = 64, 4096
	sampled := min(len(s.parts), mostParts, max(mostChunks/(len(fields)+1), 2))
	seldomRepeats, g := make([]bool, len(fields)), newGroup(memory.Heap{})
	defer g.Close()
	for i := range sampled {
		part := i * (len(s.parts) - 1) / max(sampled-1, 1)
		file, err := s.moveTo(ctx, g, part)
		if err != nil {
			return err
		}
		for field, node := range file.nodes {
			if f := &fields[field]; node != nil && node.Type != types.Null && f.Unreadable == "" {
				stats := g.Stats(node, f.Type)
				widenBounds(&f.Stats, f.Type.Kind(), stats)
				f.Stats.Distinct, f.Stats.TextBytes = max(f.Stats.Distinct, stats.Distinct), max(f.Stats.TextBytes, stats.TextBytes)
				seldomRepeats[field] = seldomRepeats[field] || stats.Distinct*10 > s.parts[part].Rows
			}
		}
	}
	for field := range fields {
		if seldomRepeats[field] {
			// A part that seldom repeats a value has probably not seen those of the others.
			fields[field].Stats.Distinct *= int64(len(s.parts))
		}
	}
	return nil
}

func widenBounds(all *plan.Stats, kind types.Kind, some plan.Stats) {
	if some.Bounded && (!all.Bounded || types.Compare(kind, some.Min, all.Min) < 0) {
		all.Min = some.Min
	}
	if some.Bounded && (!all.Bounded || types.Compare(kind, some.Max, all.Max) > 0) {
		all.Max = some.Max
	}
	all.Bounded = all.Bounded || some.Bounded
}

// scanBytes judges by the largest row group, and leaves a fault in that to the scan.
func (s *parquetScanner) scanBytes(scan *plan.Scan) int64 {
	if len(s.parts) == 0 {
		return 0
	}
	size := func(part int) int64 { return s.files[s.parts[part].File].Groups[s.groups[part]].RawBytes }
	largest := 0
	for part := range s.parts {
		if size(part) > size(largest) {
			largest = part
		}
	}
	g := newGroup(memory.Heap{})
	defer g.Close()
	file, err := s.moveTo(s.ctx, g, largest)
	if err != nil {
		return 0
	}
	total := heldBytes(g, file, scan, s.resources.LimitBytes/2/int64(s.resources.Threads))
	if file.remote {
		total += storage.PrefetchBytes
	}
	return total
}

// heldBytes estimates the memory that a page of each of a scan's columns takes. If their whole chunks
// take no more than enough, it says that, and reads no page header.
func heldBytes(g *parquet.Group, file *parquetFile, scan *plan.Scan, enough int64) (total int64) {
	// Below this, a chunk is likely to be one page.
	const smallChunkBytes = 1 << 20
	for _, exact := range []bool{false, true} {
		total = 0
		for i, column := range scan.Read {
			if node := file.node(scan, i); node != nil {
				size := g.RawBytes(node, column.Type)
				if exact && size > smallChunkBytes {
					size = g.PageBytes(node, column.Type)
				} else {
					size *= 2 // for a dictionary's entries, or values that are decoded ahead
				}
				total += size
			}
		}
		if total <= enough {
			break
		}
	}
	return total
}
