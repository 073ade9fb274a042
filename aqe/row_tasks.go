package aqe

import "github.com/shufsql/shufsql/planner/plan"

// RowTasks returns tasks that share a source's rows, in order. Each of parts is the rows of a row
// group, a partition or a generated source.
func RowTasks(parts []int64, areRowGroups bool, s Settings) Wave {
	return rowTasks(parts, areRowGroups, func(int) bool { return false }, s)
}

// PartTasks is RowTasks for the parts of a table. One whose rows are only estimated is never cut.
func PartTasks(parts []int64, estimated func(part int) bool, s Settings) Wave {
	return rowTasks(parts, true, estimated, s)
}

func rowTasks(parts []int64, areRowGroups bool, estimated func(part int) bool, s Settings) Wave {
	var total float64
	for _, rows := range parts {
		total += float64(rows)
	}
	const packedRows = 64 << 10
	p, pieceRows := &packer{target: min(s.taskWork(total), packedRows)}, int64(s.taskWork(total))
	if areRowGroups {
		// One is cut only when it must be, since each piece decompresses the page that it starts in.
		pieceRows = max(4*pieceRows, 2*packedRows)
	}
	for i, rows := range parts {
		if estimated(i) {
			p.add(plan.Slice{Source: plan.Span{First: i, End: i + 1}}, float64(rows))
			continue
		}
		pieces := (rows + pieceRows - 1) / pieceRows
		for first := int64(0); first < rows; {
			end := min(first+rows/pieces+1, rows)
			p.add(plan.Slice{Source: plan.Span{First: i, End: i + 1, FirstRow: first, EndRow: end}}, float64(end-first))
			first = end
		}
	}
	return p.wave
}
