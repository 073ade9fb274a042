package exec

import (
	"errors"

	"github.com/shufsql/shufsql/planner/plan"
)

func (p *Pipeline) compileUnnest(*plan.Unnest, Consumer) {
	p.source = func(plan.Slice) error { return errors.ErrUnsupported }
}
