package memory

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func newTestPool(t *testing.T, limitPages int) *Pool {
	p := NewPool(int64(limitPages * pageBytes))
	t.Cleanup(func() {
		if used, err := p.UsedBytes(), p.Close(); used != 0 || err != nil {
			t.Errorf("closed with %d bytes in use: %v", used, err)
		}
	})
	return p
}

func newTestAccount(t *testing.T, p *Pool) *Account {
	a := p.NewAccount()
	t.Cleanup(a.Close)
	return a
}

func allocPages(t *testing.T, a *Account, pages int) []byte {
	t.Helper()
	buf, err := a.Alloc(pages * pageBytes)
	if err != nil {
		t.Fatal(err)
	}
	return buf
}

func TestTheLimitIsInclusiveAndFreedMemoryIsReused(t *testing.T) {
	a := newTestAccount(t, newTestPool(t, 4))
	first, second := allocPages(t, a, 1), allocPages(t, a, 3)
	if _, err := a.Alloc(1); !errors.Is(err, ErrLimit) {
		t.Fatalf("past the limit: %v", err)
	}
	a.Free(second)
	a.Free(first[:0])
	a.Free(nil)
	if whole := allocPages(t, a, 4); &whole[0] != &first[0] {
		t.Error("neighbouring free buffers were not merged and reused")
	}
}

func TestAnAllocationMayExceedARegion(t *testing.T) {
	pages := regionBytes/pageBytes + 1
	p := newTestPool(t, pages+1)
	a := newTestAccount(t, p)
	allocPages(t, a, 1)
	if got := len(allocPages(t, a, pages)); got != pages*pageBytes || len(p.regions) != 2 {
		t.Errorf("got %d bytes from %d regions", got, len(p.regions))
	}
	if a.Close(); p.resident.totalBytes > idleBytes {
		t.Errorf("an idle pool keeps %d bytes", p.resident.totalBytes)
	}
}

func TestAccountsCountTheirChildrenAndCloseAlone(t *testing.T) {
	p := newTestPool(t, 10)
	parent := newTestAccount(t, p)
	child, kept := parent.Child(), allocPages(t, parent, 1)
	child.Free(allocPages(t, child, 4))
	allocPages(t, child, 2)
	child.Close()
	child.Close()
	page := int64(pageBytes)
	if parent.PeakBytes() != 5*page || child.PeakBytes() != 4*page || p.UsedBytes() != page {
		t.Errorf("peaks %d and %d, with %d in use", parent.PeakBytes(), child.PeakBytes(), p.UsedBytes())
	}
	defer func() {
		if recover() == nil {
			t.Error("an account freed another's buffer")
		}
	}()
	child.Free(kept)
}

// A hoard holds buffers until it is asked to spill.
type hoard struct {
	account *Account
	err     error

	mu   sync.Mutex
	held [][]byte
}

func (h *hoard) keep(buf []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.held = append(h.held, buf)
}

func (h *hoard) HeldBytes() (total int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, buf := range h.held {
		total += int64(cap(buf))
	}
	return total
}

func (h *hoard) Spill(int64) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.err == nil && len(h.held) > 0 {
		h.account.Free(h.held[0])
		h.held = h.held[1:]
	}
	return h.err
}

func TestTheLargestHolderSpillsToMakeRoom(t *testing.T) {
	p := newTestPool(t, 10)
	a := newTestAccount(t, p)
	small, large := &hoard{account: a}, &hoard{account: a}
	small.keep(allocPages(t, a, 3))
	large.keep(allocPages(t, a, 6))
	unregister := p.Register(small)
	p.Register(large)

	large.err = errors.New("disk full")
	if _, err := a.Alloc(2 * pageBytes); !errors.Is(err, large.err) {
		t.Fatalf("with a failing spill: %v", err)
	}
	large.err = nil
	if allocPages(t, a, 7); len(small.held) != 1 || len(large.held) != 0 {
		t.Fatal("the wrong holder spilled")
	}
	unregister()
	if _, err := a.Alloc(1); !errors.Is(err, ErrLimit) || len(small.held) != 1 {
		t.Errorf("with nothing registered to spill: %v", err)
	}
}

func TestConcurrentAccountsKeepToTheLimit(t *testing.T) {
	const workers, mostPages = 6, 4
	p := newTestPool(t, 2*workers*mostPages)
	parent := newTestAccount(t, p)
	var group sync.WaitGroup
	for worker := range byte(workers) {
		h := &hoard{account: parent.Child()}
		t.Cleanup(h.account.Close)
		p.Register(h)
		group.Go(func() {
			rng := rand.New(rand.NewPCG(uint64(worker), 0))
			for range 1000 {
				buf, err := h.account.Alloc(rng.IntN(mostPages * pageBytes))
				if err != nil {
					t.Error(err)
					return
				}
				if mark(buf, worker); !isMarked(buf, worker) {
					t.Error("two workers hold one buffer")
				}
				h.keep(buf)
			}
		})
	}
	if group.Wait(); parent.PeakBytes() > p.limitBytes {
		t.Errorf("peak %d, limit %d", parent.PeakBytes(), p.limitBytes)
	}
}

func mark(buf []byte, with byte) { copy(buf, bytes.Repeat([]byte{with}, len(buf))) }

func isMarked(buf []byte, with byte) bool { return bytes.Count(buf, []byte{with}) == len(buf) }

func TestBuffersKeepTheirContentsAndResidenceIsBounded(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := NewPool(int64(24 * pageBytes))
		defer func() { _ = p.Close() }()
		a := p.NewAccount()
		var live [][]byte
		var used int64
		for step, size := range rapid.SliceOfN(rapid.IntRange(1, 9*pageBytes), 30, 80).Draw(t, "sizes") {
			buf, err := a.Alloc(size)
			if fits := used+int64(roundToPages(size)) <= p.limitBytes; fits != (err == nil) {
				t.Fatalf("%d bytes with %d in use: %v", size, used, err)
			} else if fits {
				mark(buf, byte(step+1))
				live, used = append(live, buf), used+int64(cap(buf))
			} else {
				i := rapid.IntRange(0, len(live)-1).Draw(t, "freed")
				a.Free(live[i])
				used -= int64(cap(live[i]))
				live = slices.Delete(live, i, i+1)
			}
			if p.UsedBytes() != used || used+p.resident.totalBytes > p.limitBytes {
				t.Fatalf("%d in use and %d more resident, want %d in use", p.UsedBytes(), p.resident.totalBytes, used)
			}
			var last byte
			for _, buf := range live {
				if buf[0] <= last || !isMarked(buf, buf[0]) {
					t.Fatal("a live buffer was overwritten")
				}
				last = buf[0]
			}
		}
	})
}
