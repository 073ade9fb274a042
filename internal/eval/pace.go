package eval

import (
	"errors"
	"math"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/types"
	"github.com/shufsql/shufsql/vector"
)

// maxBuiltBytes is the most new memory that expressions may take for more than one row at a time.
const maxBuiltBytes = 2 << 20

// A Pacer gives fewer rows at a time to expressions that build large values from small ones, as range and repeat can.
type Pacer struct {
	ration  memory.Ration
	maxRows int
}

// Paced returns a compiler of expressions that must run within the pacer's steps.
func (c Compiler) Paced() (Compiler, *Pacer) {
	p := &Pacer{ration: memory.Ration{Allocator: c.Memory}, maxRows: vector.MaxRows}
	c.Memory = &p.ration
	return c, p
}

// Run covers so many rows in steps. A step whose expressions take too much is tried again with half of its rows,
// so it must do nothing else until they are done.
func (p *Pacer) Run(rows int, step func(from, to int) error) error {
	for from := 0; from < rows; {
		n := min(p.maxRows, rows-from)
		if p.ration.LeftBytes = maxBuiltBytes; n == 1 {
			p.ration.LeftBytes = math.MaxInt
		}
		switch err := step(from, from+n); {
		case errors.Is(err, memory.ErrRation):
			p.maxRows = n / 2
		case err != nil:
			return err
		default:
			from, p.maxRows = from+n, min(p.maxRows+p.maxRows/8+1, vector.MaxRows)
		}
	}
	return nil
}

// needsPacer reports whether e builds strings, and nothing paces it yet.
func (c Compiler) needsPacer(e *plan.Expr) bool {
	_, paced := c.Memory.(*memory.Ration)
	return !paced && e.Any(func(part *plan.Expr) bool { return len(part.Args) > 0 && part.Type.Kind() == types.StringKind })
}

func (c Compiler) pacedSelector(e *plan.Expr) Selector {
	c, pacer := c.Paced()
	test := c.Selector(e)
	var passed []int32
	return func(b *vector.Batch, rows []int32) ([]int32, error) {
		passed = passed[:0]
		err := pacer.Run(len(rows), func(from, to int) error {
			some, err := test(b, rows[from:to])
			if err == nil {
				passed = append(passed, some...)
			}
			return err
		})
		return passed, err
	}
}
