package sched

import (
	"context"
	"errors"
	"io"

	"github.com/shufsql/shufsql/exchange"
	"github.com/shufsql/shufsql/internal/exec"
	"github.com/shufsql/shufsql/planner/plan"
	"github.com/shufsql/shufsql/vector"
)

// profiledRounds is how many rounds of a recursion keep their stages in the profile.
const profiledRounds = 20

// A recursion is the rows of the rounds so far.
type recursion struct {
	last, all *exec.Shuffle
	writer    *exchange.Writer // of all; nil while none is open
	// seen does the work of a UNION's anti join with all rounds, which would read them again in each,
	// for as long as they fit in a sixteenth of the memory. Otherwise it is nil.
	seen *exec.SeenRows
}

// openRecursion runs the step's stages anew for each round, so each adapts to that round's rows.
func (q *query) openRecursion(ctx context.Context, n *plan.Recursion) (_ *fragment, err error) {
	r := new(recursion)
	if r.all, err = q.env.OpenShuffle(&plan.Exchange{Input: n.Seed, ID: q.newID(), Partitions: 1}); err != nil {
		return nil, err
	}
	if q.recursions[n.ID] = r; q.remote == nil && readsAllRounds(n) {
		r.seen = q.env.NewSeenRows(n.Output)
		defer r.seen.Close()
	}
	// Rounds take turns with two ids, since each is read while the next is written.
	ids, rows := [2]int{q.newID(), q.newID()}, int64(0)
	for round, next := 0, n.Seed; ; round, next = round+1, n.Step {
		stages := len(q.profile.Stages)
		made, err := q.runRound(ctx, r, next, ids[round%2])
		if err != nil {
			return nil, err
		}
		if err := errors.Join(q.advance(r, made), q.forgetReadersOf(n.ID)); err != nil {
			return nil, err
		}
		if round >= profiledRounds {
			q.profile.Stages = q.profile.Stages[:stages]
		}
		if rows += made.Measured.Rows; made.Measured.Rows == 0 || n.Enough > 0 && rows >= n.Enough {
			if err := errors.Join(made.Close(), q.seal(r)); err != nil {
				return nil, err
			}
			return q.openShuffled(r.all), nil
		}
	}
}

func readsAllRounds(n *plan.Recursion) (reads bool) {
	plan.Walk(n.Step, func(node plan.Node) {
		previous, ok := node.(*plan.Previous)
		reads = reads || ok && previous.ID == n.ID && previous.AllRounds
	})
	return reads
}

func (q *query) runRound(ctx context.Context, r *recursion, rows plan.Node, id int) (*exec.Shuffle, error) {
	f, err := q.open(ctx, rows)
	if err != nil {
		return nil, err
	}
	made, err := q.write(ctx, f, plan.Exchange{ID: id})
	if err != nil || r.seen == nil {
		return made, err
	}
	if r.seen.BytesWith(made.Measured.Size) <= q.Adaptive.MemoryBytes/16 {
		return r.seen.Sift(made)
	}
	r.seen.Close()
	if r.seen = nil; r.last == nil {
		return made, nil // the seed has no earlier rows to leave out
	}
	if err := made.Close(); err != nil {
		return nil, err
	}
	return q.runRound(ctx, r, rows, id)
}

// advance makes an exchange the last round.
func (q *query) advance(r *recursion, made *exec.Shuffle) error {
	if r.last != nil {
		if err := r.last.Close(); err != nil {
			return err
		}
	}
	if r.last = made; q.remote != nil {
		q.remote.Append(r.all, made)
		return q.env.Seal(r.all)
	}
	if r.writer == nil {
		r.writer = r.all.NewWriter()
	}
	reader := made.NewReader(exchange.Range{End: 1})
	defer reader.Close()
	for {
		b, err := reader.ReadBatch(nil)
		if errors.Is(err, io.EOF) && made.Measured.Rows > vector.MaxRows {
			// A writer's buffer cannot spill, and the next round may have to wait for its turn.
			err, r.writer = r.writer.Close(), r.all.NewWriter()
			return err
		} else if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = r.writer.WriteBatch(b)
		}
		if err != nil {
			return err
		}
	}
}

// seal makes the rows of all rounds readable.
func (q *query) seal(r *recursion) error {
	writer := r.writer
	if r.writer = nil; writer == nil {
		return nil
	}
	return errors.Join(writer.Close(), q.env.Seal(r.all))
}

func (q *query) openPrevious(ctx context.Context, n *plan.Previous) (*fragment, error) {
	r := q.recursions[n.ID]
	if !n.AllRounds {
		return q.openKept(r.last, n.Output), nil
	} else if r.seen != nil {
		return q.open(ctx, &plan.Values{Output: n.Output})
	}
	if err := q.seal(r); err != nil {
		return nil, err
	}
	return q.openKept(r.all, n.Output), nil
}

// forgetReadersOf drops the shared rows that were computed from a recursion's last round.
func (q *query) forgetReadersOf(id int) (err error) {
	for key, kept := range q.kept {
		reads, contains := false, false
		plan.Walk(kept.plan, func(n plan.Node) {
			switch n := n.(type) {
			case *plan.Previous:
				reads = reads || n.ID == id
			case *plan.Recursion:
				contains = contains || n.ID == id
			}
		})
		if reads && !contains {
			err = errors.Join(err, kept.Close())
			delete(q.kept, key)
		}
	}
	return err
}
