package exec

import (
	"errors"

	"github.com/shufsql/shufsql/planner/plan"
)

// A union runs each slice through its branch. It keeps the operators of one branch at a time, so that
// many branches take no more memory than one.
type union struct {
	p      *Pipeline
	node   *plan.Union
	next   Consumer
	branch *Pipeline
	at     int
}

func (p *Pipeline) compileUnion(n *plan.Union, next Consumer) {
	u := &union{p: p, node: n, next: next}
	p.source, p.flushes = u.run, append(p.flushes, u.finish)
	p.closers = append(p.closers, u.close)
}

func (u *union) run(s plan.Slice) error {
	if u.branch == nil || u.at != s.Branches[0] {
		if err := u.finish(); err != nil {
			return err
		}
		u.at, u.branch = s.Branches[0], newEmptyPipeline(u.p.ctx, u.p.env)
		u.branch.compile(u.node.Branches[u.at], u.next)
	}
	s.Branches = s.Branches[1:]
	defer u.p.take(&u.branch.Counters)
	return u.branch.runSlice(s)
}

func (u *union) finish() error {
	if u.branch == nil {
		return nil
	}
	return errors.Join(u.branch.Flush(), u.close())
}

func (u *union) close() error {
	branch := u.branch
	if u.branch = nil; branch == nil {
		return nil
	}
	u.p.take(&branch.Counters)
	return branch.Close()
}
