package exec

import "github.com/shufsql/shufsql/vector"

// peerStarts stands for the column of a counter that counts groups of peers.
const peerStarts = -1

// A counter counts some of a window's rows: those where a column is not NULL, or those that start a group of peers.
// Only differences between its counts mean anything. The nil counter counts every row.
type counter struct {
	w      *windower
	column int     // among a page's values
	before []int64 // the count at each page's start, from the summaries
}

// prefixes returns how many of a page's rows count before each, and then in all.
func (c *counter) prefixes(pg *page) []int32 {
	prefixes, count := c.w.scratch.take[int32](pg.len()+1), int32(0)
	if c.column == peerStarts {
		for i, kind := range pg.breaks.Items {
			prefixes[i], count = count, count+int32(vector.Bit(kind != noBreak))
		}
	} else {
		v := pg.values.Columns[c.column]
		for i := range pg.len() {
			prefixes[i], count = count, count+int32(vector.Bit(!v.IsNull(i)))
		}
	}
	prefixes[pg.len()] = count
	return prefixes
}

func (c *counter) countAt(pg *page) int64 {
	if c.before == nil {
		return 0
	}
	return c.before[pg.number]
}

// count returns how many rows count before each position. The caller must not change the result.
func (c *counter) count(positions []int64) ([]int64, error) {
	if c == nil {
		return positions, nil
	}
	w := c.w
	counts := w.scratch.take[int64](len(positions))
	defer w.scratch.rewind(w.scratch.used)
	pages, l := w.scratch.take[int32](len(positions)), locator{steps: w.starts}
	vector.Fill(pages, int32(w.own.number))
	if w.isCut() {
		for i, position := range positions {
			number := len(w.starts) - 1
			if position < w.starts[number] {
				number = l.locate(position)
			}
			if pages[i] = int32(number); position == w.starts[number] {
				pages[i], counts[i] = noPage, c.before[number]
			}
		}
	}
	return counts, w.visit(pages, func(pg *page, requests []int32) error {
		prefixes, before := c.prefixes(pg), c.countAt(pg)
		for _, i := range requests {
			counts[i] = before + int64(prefixes[positions[i]-pg.start])
		}
		return nil
	})
}

// countAll is count for several lists of positions.
func (c *counter) countAll(lists ...[]int64) (counts [][]int64, err error) {
	counts = make([][]int64, len(lists))
	for i := 0; i < len(lists) && err == nil; i++ {
		counts[i], err = c.count(lists[i])
	}
	return counts, err
}

// find replaces each count that is not negative by the position of the row that counts next.
func (c *counter) find(counts []int64) error {
	if c == nil {
		return nil
	}
	w := c.w
	defer w.scratch.rewind(w.scratch.used)
	return w.visit(w.pagesOf(counts, c.before), func(pg *page, requests []int32) error {
		// The last row to write to each place is the one that counts.
		rows, before := c.prefixes(pg), c.countAt(pg)
		for row, count := range rows[:pg.len()] {
			rows[count] = int32(row)
		}
		for _, i := range requests {
			counts[i] = pg.start + int64(rows[counts[i]-before])
		}
		return nil
	})
}
