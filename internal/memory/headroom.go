package memory

import (
	"fmt"

	"github.com/dustin/go-humanize"
)

// Copies is how often each thread may have a long row on the Go heap at once, garbage included.
type Copies int

// The ways that a row is copied. The figures are measured.
const (
	ResultCopies Copies = 2 // as it is queued and encoded
	SpillCopies  Copies = 4 // as it is also compressed and read back
	BoundCopies  Copies = 7 // as it is also a bound of a sort's ranges
)

// headroom is what an account needs for the copies of its long rows.
type headroom struct {
	fewBytes  int64 // while the rows are few, three times their sum
	manyBytes int64 // from then on, a multiple of the longest
}

func (h headroom) bytes() int64 { return min(h.fewBytes, h.manyBytes) }

// AllowForRow counts against the limit the copies that will be made of a long row, which cannot be reserved
// when they are. That lasts until the topmost account is closed. The caller must hold no lock that a Spiller needs.
func (a *Account) AllowForRow(rowBytes int64, copies Copies) error {
	for a.parent != nil {
		a = a.parent
	}
	p := a.pool
	p.mu.Lock()
	defer p.mu.Unlock()
	for {
		const readerThreads = 2
		old := p.headrooms[a]
		grown := headroom{old.fewBytes + 3*rowBytes, max(old.manyBytes, int64(copies)*int64(p.Threads+readerThreads)*rowBytes)}
		// Making room unlocks the pool, so the figures are then worked out again.
		if more := grown.bytes() - p.headroomBytes; p.usedBytes+more <= p.limitBytes {
			p.headrooms[a] = grown
			p.settleHeadroom()
			return nil
		} else if err := a.makeRoom(more); err != nil {
			return fmt.Errorf("rows as long as %s take %s to pass on: %w", humanize.IBytes(uint64(rowBytes)), humanize.IBytes(uint64(grown.bytes())), err)
		}
	}
}

// settleHeadroom keeps the most that any account needs, and not the sum, since they share the threads.
func (p *Pool) settleHeadroom() {
	p.usedBytes, p.headroomBytes = p.usedBytes-p.headroomBytes, 0
	for _, h := range p.headrooms {
		p.headroomBytes = max(p.headroomBytes, h.bytes())
	}
	p.usedBytes += p.headroomBytes
	p.trim(p.limitBytes - p.usedBytes)
}
