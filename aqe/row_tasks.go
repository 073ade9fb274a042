package aqe

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
)

const packedRows = 64 << 10

// RowTasks returns tasks that share a source's rows, in order. Each of parts is the rows of a
// partition or of a generated source.
func RowTasks(parts []int64, s Settings) Wave {
	return rowTasks(parts, int64(s.taskWork(allRows(parts))), func(int) bool { return false }, s)
}

// PartTasks is RowTasks for the parts of a table. One is cut only when it must be, since each piece
// decompresses the page that it starts in, and never if its rows are only estimated.
func PartTasks(parts []int64, estimated func(part int) bool, s Settings) Wave {
	wave := rowTasks(parts, max(4*int64(s.taskWork(allRows(parts))), 2*packedRows), estimated, s)
	// The last round of tasks is cut for the slots that it would leave idle.
	const mostPieces = 4
	whole := len(wave) - len(wave)%s.Parallelism
	tasks := slices.Clone(wave[:whole])
	for _, task := range wave[whole:] {
		span := task[0].Source
		pieces := min(int64(s.Parallelism/(len(wave)-whole)), (span.EndRow-span.FirstRow)/(2*minTaskRows), mostPieces)
		if len(task) > 1 || pieces < 2 {
			tasks = append(tasks, task)
			continue
		}
		for _, piece := range cutSpan(span, pieces) {
			tasks = append(tasks, []plan.Slice{{Source: piece}})
		}
	}
	return tasks
}

func allRows(parts []int64) (rows float64) {
	for _, part := range parts {
		rows += float64(part)
	}
	return rows
}

func rowTasks(parts []int64, pieceRows int64, estimated func(part int) bool, s Settings) Wave {
	p := &packer{target: min(s.taskWork(allRows(parts)), packedRows)}
	for i, rows := range parts {
		if estimated(i) {
			p.add(plan.Slice{Source: plan.Span{First: i, End: i + 1}}, float64(rows))
			continue
		}
		for _, piece := range cutSpan(plan.Span{First: i, End: i + 1, EndRow: rows}, (rows+pieceRows-1)/pieceRows) {
			p.add(plan.Slice{Source: piece}, float64(piece.EndRow-piece.FirstRow))
		}
	}
	return p.wave
}

// cutSpan cuts some rows of one part into at most so many even pieces.
func cutSpan(span plan.Span, pieces int64) (cut []plan.Span) {
	for piece := span; piece.FirstRow < span.EndRow; piece.FirstRow = piece.EndRow {
		piece.EndRow = min(piece.FirstRow+(span.EndRow-span.FirstRow)/pieces+1, span.EndRow)
		cut = append(cut, piece)
	}
	return cut
}
