package exec

import (
	"slices"

	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// inPieces bounds batches in bytes as well as rows. Strings are views, so an operator can emit any amount
// of text for free, but the next may copy a whole batch.
func inPieces(columns []plan.Column, next Consumer) Consumer {
	if !slices.Contains(plan.Kinds(columns), types.StringKind) {
		return next
	}
	piece := vector.NewBatch(len(columns))
	return func(b *vector.Batch) error {
		if b.Rows == 1 || isSmall(b) {
			return next(b)
		}
		for from := 0; from < b.Rows; from += piece.Rows {
			to := from + 1
			for size := rowText(b, from); to < b.Rows; to++ {
				if size += rowText(b, to); size > vector.MaxTextBytes {
					break
				}
			}
			piece.Gather(b, vector.AllRows(to)[from:])
			if err := next(piece); err != nil {
				return err
			}
		}
		return nil
	}
}

func isSmall(b *vector.Batch) bool {
	size := 0
	for _, v := range b.Columns {
		if v.Dict != nil && v.Dict.LongestEntry()*b.Rows <= vector.MaxTextBytes/2 {
			size += v.Dict.LongestEntry() * b.Rows
		} else {
			size += v.TextBytes()
		}
	}
	return size <= vector.MaxTextBytes
}

func rowText(b *vector.Batch, row int) (size int) {
	for _, v := range b.Columns {
		if v.Kind == types.StringKind {
			size += len(v.Strings()[row])
		}
	}
	return size
}
