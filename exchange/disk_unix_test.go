//go:build unix

package exchange

import (
	"syscall"
	"testing"

	"github.com/shufsql/shufsql/internal/arrowtest"
)

func TestThousandsOfSegmentsNeedFewDescriptors(t *testing.T) {
	const segments, readers = 3000, 100
	var limit syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 64, Max: limit.Max}))
	defer func() { must(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }()

	rig := newRig(t, t.TempDir(), 1<<30, Options{MaxHeldBytes: 1})
	defer rig.close()
	for i := range segments {
		must(t, write(rig.x, numbered(i, 1)))
	}
	if files := len(rig.files()); files != segments {
		t.Fatalf("%d segments, want %d", files, segments)
	}
	for i := range int64(readers) {
		halfway := rig.x.NewReader(Range{End: 1, FirstRow: i})
		defer halfway.Close()
		_, err := halfway.Read()
		must(t, err)
	}
	sameRows(t, readPartitions(t, rig.x)[0], arrowtest.Rows(numbered(0, segments)))
}
