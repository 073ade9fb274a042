package exec

import (
	"errors"

	"github.com/shufsql/shufsql/planner/plan"
)

func (p *Pipeline) compileWindow(*plan.Window, Consumer) {
	p.source = func(plan.Slice) error { return errors.ErrUnsupported }
}
