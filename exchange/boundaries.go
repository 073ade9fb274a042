package exchange

// Boundaries returns the rows at which to cut a partition into at most n ranges of about equal
// bytes. The first is 0 and the last is the partition's length, and no range is empty.
func (x *Exchange) Boundaries(partition, n int) []int64 {
	x.mu.RLock()
	defer x.mu.RUnlock()
	total := x.tally.partitions[partition]
	// A byte more for each row, since rows may have no columns.
	step := float64(total.Bytes+total.Rows) / float64(n)
	cuts := []int64{0}
	var row int64
	var passed float64
	visit := func(rows, textBytes int) {
		size := float64(rows*(x.tally.rowBytes+1) + textBytes)
		for i := int(passed/step) + 1; i < n && float64(i)*step <= passed+size; i++ {
			if cut := row + int64((float64(i)*step-passed)/size*float64(rows)); cut > cuts[len(cuts)-1] && cut < total.Rows {
				cuts = append(cuts, cut)
			}
		}
		row, passed = row+int64(rows), passed+size
	}
	for _, p := range x.pieces {
		if p.rowsIn(partition) == 0 {
			continue
		}
		switch p := p.(type) {
		case *run:
			text, _ := p.spanOf(partition).textBytes(nil)
			visit(p.rowsIn(partition), text)
		case *segment:
			for i, end := p.blocksOf(partition); i < end; i++ {
				visit(int(p.blocks[i].Rows), int(p.textBytes[i]))
			}
		}
	}
	return append(cuts, total.Rows)
}
