package storage

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"testing"

	"github.com/shufsql/shufsql/internal/memory"
)

type fakeServer struct {
	data           []byte
	requests, sent atomic.Int64
}

func newFakeServer(size int) *fakeServer {
	s := &fakeServer{data: make([]byte, size)}
	_, _ = rand.NewChaCha8([32]byte{}).Read(s.data)
	return s
}

func (s *fakeServer) open(t *testing.T) *remoteReader {
	reader, _ := Remote("f", int64(len(s.data)), func(_ context.Context, r Range) (Response, error) {
		s.requests.Add(1)
		s.sent.Add(r.Size)
		return Response{Body: io.NopCloser(bytes.NewReader(s.data[r.Offset:][:r.Size])), FileSize: int64(len(s.data))}, nil
	}).Open(t.Context())
	t.Cleanup(reader.Close)
	return reader.(*remoteReader)
}

func (s *fakeServer) check(t *testing.T, r io.ReaderAt, offset, size int64) {
	t.Helper()
	got := make([]byte, size)
	n, err := r.ReadAt(got, offset)
	want := s.data[offset:min(offset+size, int64(len(s.data)))]
	if !bytes.Equal(got[:n], want) || (err == nil) != (n == len(got)) {
		t.Fatalf("%d bytes at %d: read %d (%v), or the wrong ones", size, offset, n, err)
	}
}

func TestAnyReadGivesTheFilesBytes(t *testing.T) {
	const size = 6 << 20
	s, rng := newFakeServer(size), rand.New(rand.NewPCG(1, 1))
	r := s.open(t)
	for range 10 {
		ranges := make([]Range, rng.IntN(6))
		for i := range ranges {
			ranges[i] = Range{rng.Int64N(size), rng.Int64N(size >> rng.IntN(12))}
		}
		if err := r.Expect(ranges, memory.Heap{}); err != nil {
			t.Fatal(err)
		}
		for range 20 {
			s.check(t, r, rng.Int64N(size), rng.Int64N(size>>(2+rng.IntN(16))))
		}
	}
}

func TestLongRangesAreFetchedOnceInBoundedMemory(t *testing.T) {
	const rangeBytes, pageBytes = 16 << 20, 256 << 10
	s, pool := newFakeServer(3*rangeBytes), memory.NewPool(2*PrefetchBytes)
	defer func() { _ = pool.Close() }()
	r := s.open(t)
	defer r.Close()
	if err := r.Expect([]Range{{0, rangeBytes}, {rangeBytes, rangeBytes}, {2 * rangeBytes, rangeBytes}}, pool.NewAccount()); err != nil {
		t.Fatal(err)
	}
	for page := int64(0); page < rangeBytes; page += pageBytes {
		for start := int64(0); start < 3*rangeBytes; start += rangeBytes {
			s.check(t, r, start+page, 256)
			s.check(t, r, start+page+20, pageBytes-20)
		}
	}
	if s.sent.Load() != 3*rangeBytes || s.requests.Load() > 40 {
		t.Errorf("%d requests fetched %d bytes of %d", s.requests.Load(), s.sent.Load(), 3*rangeBytes)
	}
}

func TestAStreamTakesFewRequests(t *testing.T) {
	s := newFakeServer(8 << 20)
	r := s.open(t)
	for offset := int64(0); offset < 8<<20; offset += 4 << 10 {
		s.check(t, r, offset, 4<<10)
	}
	if s.sent.Load() != 8<<20 || s.requests.Load() > 12 {
		t.Errorf("%d requests fetched %d bytes", s.requests.Load(), s.sent.Load())
	}
}
