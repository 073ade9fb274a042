package parquet

import (
	"github.com/shufsql/shufsql/internal/storage"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
)

// A location is where a data page is, by the offset index.
type location struct {
	storage.Range
	firstRow int64
}

// PageStats is what is known of the rows from FirstRow to the next page.
type PageStats struct {
	plan.Stats
	FirstRow int64
}

// Locate reads a node's offset index, so that a Reader that is Reset later skips pages without reading their headers.
// It reports whether there is one that makes sense.
func (g *Group) Locate(node *Node) (bool, error) {
	l := node.leaf
	if l == nil || g.locations[l] != nil {
		return l != nil, nil
	}
	c := g.chunk(l)
	if !g.holds(c.offsetIndex) || c.elsewhere {
		return false, nil
	}
	data, err := g.read(c.offsetIndex, &g.Scratch.stored)
	if err != nil {
		return false, err
	}
	locations := parseOffsetIndex(data)
	last := location{storage.Range{Offset: c.start()}, -1}
	for _, page := range locations {
		if !g.holds(page.Range) || page.Offset < last.Offset+last.Size || page.firstRow <= last.firstRow || page.firstRow >= g.rows {
			return false, nil
		}
		last = page
	}
	if len(locations) == 0 || locations[0].firstRow != 0 || last.Offset+last.Size > c.start()+c.storedBytes {
		return false, nil
	}
	if g.locations == nil {
		g.locations = map[*leaf][]location{}
	}
	g.locations[l] = locations
	return true, nil
}

func parseOffsetIndex(data []byte) (locations []location) {
	r := structIn(data)
	r.fields(func(id int) {
		if id != 1 {
			return
		}
		r.items(func() {
			var page location
			r.fields(func(id int) {
				switch id {
				case 1:
					page.Offset = r.int()
				case 2:
					page.Size = r.int()
				case 3:
					page.firstRow = r.int()
				}
			})
			if locations = append(locations, page); page.Size <= 0 {
				r.fail()
			}
		})
	})
	if r.failed {
		return nil
	}
	return locations
}

// AppendIndexRanges appends the parts of the file that Locate reads for a node, and those that Pages does.
func (g *Group) AppendIndexRanges(ranges []storage.Range, node *Node) []storage.Range {
	if node.leaf == nil {
		return ranges
	}
	c := g.chunk(node.leaf)
	for _, index := range []storage.Range{c.offsetIndex, c.columnIndex} {
		if g.holds(index) {
			ranges = append(ranges, index)
		}
	}
	return ranges
}

// Pages returns the statistics of a node's pages in order, or none if there are not several that can be trusted.
func (g *Group) Pages(node *Node, as types.Type) ([]PageStats, error) {
	l := node.leaf
	if l == nil {
		return nil, nil
	}
	index := g.chunk(l).columnIndex
	if !g.holds(index) {
		return nil, nil
	}
	if located, err := g.Locate(node); !located || len(g.locations[l]) < 2 {
		return nil, err
	}
	data, err := g.read(index, &g.Scratch.stored)
	if err != nil {
		return nil, err
	}
	locations := g.locations[l]
	raw, nullPages := parseColumnIndex(data, len(locations))
	pages := make([]PageStats, len(raw))
	for i := range pages {
		end := g.rows
		if i+1 < len(locations) {
			end = locations[i+1].firstRow
		}
		rows := end - locations[i].firstRow
		// A writer that gathers no statistics may call every page a page of NULLs.
		if pages[i].FirstRow = locations[i].firstRow; nullPages[i] == raw[i].nulls.is(rows) || !nullPages[i] && !raw[i].nulls.present {
			pages[i].Stats = l.interpret(&raw[i], rows, as)
		}
	}
	return pages, nil
}

// parseColumnIndex returns nothing unless each list has an item for each page.
func parseColumnIndex(data []byte, pages int) (stats []statistics, nullPages []bool) {
	stats, nullPages = make([]statistics, pages), make([]bool, pages)
	r := structIn(data)
	r.fields(func(id int) {
		if id == 4 || id > 5 {
			return
		}
		i := 0
		r.items(func() {
			switch {
			case i == pages:
				r.fail()
			case id == 1:
				nullPages[i] = r.int() == thriftTrue
			case id == 2:
				stats[i].min = r.binary()
			case id == 3:
				stats[i].max = r.binary()
			case id == 5:
				stats[i].nulls = r.optional()
			}
			i++
		})
		if i != pages {
			r.fail()
		}
	})
	if r.failed {
		return nil, nil
	}
	return stats, nullPages
}
