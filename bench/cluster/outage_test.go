//go:build integration && linux

package cluster

import (
	"context"
	"io"
	"net"
	"testing"
)

// relay passes the connections to an address on to Temporal, until they are all cut.
func relay(t *testing.T, address string) (_ string, cut func()) {
	listener, err := net.Listen("tcp", address)
	must(t, err)
	ctx, cancel := context.WithCancel(t.Context())
	pass := func(to, from net.Conn) {
		context.AfterFunc(ctx, func() { _ = to.Close() })
		_, _ = io.Copy(to, from) // until either end goes
	}
	go func() {
		for near, err := listener.Accept(); err == nil; near, err = listener.Accept() {
			if far, err := net.Dial("tcp", temporalAddress); err == nil {
				go pass(near, far)
				go pass(far, near)
			}
		}
	}()
	cut = func() { cancel(); _ = listener.Close() } // it may be closed already
	t.Cleanup(cut)
	return listener.Addr().String(), cut
}

func TestTemporalIsOutOfReachForAWhile(t *testing.T) {
	t.Parallel()
	f, j := newEmptyFarm(t), skewJob(t, "join_full_outer")
	var cut func()
	f.temporal, cut = relay(t, "127.0.0.1:0")
	worker := f.hire(1)[0]
	client, path := f.query(t, j, forcedSplit...)
	client.queryID()
	cut()
	worker.await("(connection refused)")
	relay(t, f.temporal)
	client.expect(0, "")
	j.verify(t, path)
}
