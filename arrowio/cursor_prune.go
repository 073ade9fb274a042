package arrowio

import (
	"slices"
	"sort"

	"github.com/shufsql/shufsql/internal/eval"
	"github.com/shufsql/shufsql/internal/parquet"
	"github.com/shufsql/shufsql/planner/plan"
)

// The most values that a Bloom filter is asked about, since each may take a read.
const (
	maxBloomValues       = 64
	maxRemoteBloomValues = 4
)

// prune drops from the cursor's one span the rows that cannot pass its filters. The evidence that costs least comes first:
// the footer's statistics, then Bloom filters, then the statistics of pages.
func (c *parquetCursor) prune() error {
	if !c.mayPass() {
		c.spans = c.spans[:0]
		return nil
	}
	for _, filter := range c.scan.Filters {
		if may, err := c.mayContain(filter); !may || err != nil {
			c.spans = c.spans[:0]
			return err
		}
	}
	return c.prunePages()
}

// mayPass judges by the footer alone.
func (c *parquetCursor) mayPass() bool {
	return !slices.ContainsFunc(c.scan.Filters, func(e *plan.Expr) bool { return !eval.MayHold(e, c.groupStats) })
}

// stored returns the column that has an id, or nil if its values come from elsewhere than the files' pages.
func (c *parquetCursor) stored(id plan.ColumnID) *scannedColumn {
	if at := plan.Position(c.scan.Read, id); at >= 0 && c.scan.Fields[at] != c.scanner.rowNumbers {
		return &c.columns[at]
	}
	return nil
}

func (c *parquetCursor) groupStats(id plan.ColumnID) plan.Stats {
	switch column := c.stored(id); {
	case column == nil:
		return plan.Stats{}
	case column.node == nil:
		return plan.Stats{OnlyNulls: true}
	default:
		return c.group.Stats(column.node, column.Type)
	}
}

func (c *parquetCursor) mayContain(filter *plan.Expr) (bool, error) {
	id, values := eval.OnlyValues(filter)
	if len(values) == 0 || len(values) > maxBloomValues || c.file.remote && len(values) > maxRemoteBloomValues {
		return true, nil
	}
	if column := c.stored(id); column != nil && column.node != nil {
		return c.group.MayContain(column.node, column.Type, values)
	}
	return true, nil
}

// prunePages tests each stretch of rows in which no tested column starts a new page.
func (c *parquetCursor) prunePages() error {
	if !c.file.Groups[c.scanner.groups[c.part]].Indexed {
		return nil
	}
	var tested []scannedColumn
	for _, id := range eval.Prunable(c.scan.Filters) {
		if column := c.stored(id); column != nil && column.node != nil {
			tested = append(tested, scannedColumn{Column: column.Column, node: column.node})
		}
	}
	if err := c.expectIndexes(tested); err != nil || len(tested) == 0 {
		return err
	}
	whole, pages := c.spans[0], map[plan.ColumnID][]parquet.PageStats{}
	cuts := []int64{whole.first, whole.end}
	for i := range tested {
		stats, err := c.group.Pages(tested[i].node, tested[i].Type)
		if err != nil {
			return err
		}
		pages[tested[i].ID] = stats
		for _, page := range stats {
			cuts = append(cuts, min(max(page.FirstRow, whole.first), whole.end))
		}
	}
	slices.Sort(cuts)
	cuts, c.spans = slices.Compact(cuts), c.spans[:0]
	for i, first := range cuts[:len(cuts)-1] {
		statsOf := func(id plan.ColumnID) plan.Stats {
			if all := pages[id]; len(all) > 0 {
				return all[sort.Search(len(all), func(i int) bool { return all[i].FirstRow > first })-1].Stats
			}
			return plan.Stats{}
		}
		switch last := len(c.spans) - 1; {
		case slices.ContainsFunc(c.scan.Filters, func(e *plan.Expr) bool { return !eval.MayHold(e, statsOf) }):
		case last >= 0 && c.spans[last].end == first:
			c.spans[last].end = cuts[i+1]
		default:
			c.spans = append(c.spans, rowSpan{first, cuts[i+1]})
		}
	}
	return nil
}
