package exchange

import (
	"errors"
	"slices"
)

// Spill moves about targetBytes of the oldest rows in memory to disk.
// If other calls are spilling them all already, it waits for one of those instead.
func (x *Exchange) Spill(targetBytes int64) error {
	if x.opts.Disk == nil {
		return errors.New("exchange: out of memory, with no disk to spill to")
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	runs := x.claim(targetBytes)
	if len(runs) == 0 {
		if x.spills > 0 {
			x.diskWorkEnded.Wait()
		}
		return nil
	}
	x.spills++
	defer func() {
		for _, r := range runs {
			r.spilling = false
		}
		x.spills--
		x.diskWorkEnded.Broadcast()
	}()
	segments, err := x.writeUnlocked(runs, slices.Clone(x.released))
	if err != nil {
		return err
	}
	spilled := make([]piece, len(segments))
	for i, seg := range segments {
		spilled[i] = seg
		x.tally.addSegment(seg)
		x.countWanted(seg)
	}
	at := slices.Index(x.pieces, piece(runs[0]))
	x.pieces = slices.Replace(x.pieces, at, at+len(runs), spilled...)
	x.layout++
	for _, r := range runs {
		x.free(r)
	}
	return nil
}

func (x *Exchange) writeUnlocked(runs []*run, skip []bool) ([]*segment, error) {
	x.mu.Unlock()
	defer x.mu.Lock()
	return x.writeSegments(runs, skip)
}

// claim marks runs to spill. They are neighbours, so that segments in their place keep the order of rows.
func (x *Exchange) claim(targetBytes int64) (runs []*run) {
	for _, p := range x.pieces {
		r, ok := p.(*run)
		if !ok || r.spilling {
			if len(runs) > 0 {
				break
			}
			continue
		}
		// Rows without columns free nothing, but must still be exported.
		if len(runs) == 0 && r.buf == nil && !x.opts.Portable {
			continue
		}
		r.spilling = true
		runs = append(runs, r)
		if targetBytes -= r.heldBytes(); targetBytes <= 0 {
			break
		}
	}
	return runs
}
