package eval

import (
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// maxFoldBytes bounds the work of folding, which is done on the heap.
const maxFoldBytes = 2 << 20

// Fold returns an expression that reads no column as a constant. One that fails is left, since no row may
// reach it, and so is one that builds much, which the query then does within its memory limit.
func Fold(e *plan.Expr) *plan.Expr {
	mem := &memory.Ration{Allocator: memory.Heap{}, LeftBytes: maxFoldBytes}
	v, err := Compiler{Memory: mem}.Evaluator(e)(&vector.Batch{Rows: 1}, vector.AllRows(1))
	if err != nil {
		return e
	}
	return plan.Const(e.Type, v.Value(0))
}
