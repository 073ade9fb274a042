package plainfile

import (
	"bytes"
	"encoding/binary"
	"sync"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/internal/storage"
)

func TestZstdTextIsKeptOnlyAsFarBackAsItIsRead(t *testing.T) {
	text := make([]byte, 5*firstWindow*chunkBytes+1000)
	for at := 0; at+8 <= len(text); at += 1000 {
		binary.BigEndian.PutUint64(text[at:], uint64(at)|1<<62)
	}
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest))
	if err != nil {
		t.Fatal(err)
	}
	pool := memory.NewPool(16 << 20)
	defer func() { _ = pool.Close() }()
	account, temporaries := pool.NewAccount(), &storage.Temporaries{Dirs: []string{t.TempDir()}}
	defer account.Close()
	defer temporaries.Close()
	opener := &Opener{Memory: account, TempFile: temporaries.Create}
	f, err := opener.OpenText(t.Context(), storage.Bytes("text.zst", encoder.EncodeAll(text, nil)), nil)
	if err != nil {
		t.Fatal(err)
	}
	readFrom := func(from int) {
		var handle Handle
		defer handle.Close()
		buf := make([]byte, chunkBytes+12345)
		for at := from; at < len(text); at += len(buf) {
			got, err := handle.Read(t.Context(), f, buf, int64(at))
			if err != nil || !bytes.Equal(got, text[at:min(at+len(buf), len(text))]) {
				t.Errorf("the %d bytes at %d are wrong, with error %v", len(got), at, err)
				return
			}
		}
	}
	wantKept := func(bytes int) {
		t.Helper()
		if kept := opener.spool.size.Load(); kept != int64(bytes) {
			t.Errorf("the spool holds %d bytes, want %d", kept, bytes)
		}
	}
	readFrom(0)
	f.Finish()
	wantKept(firstWindow * chunkBytes)
	readFrom(0)
	wantKept(windowGrowth * firstWindow * chunkBytes)

	var readers sync.WaitGroup
	for i := range 4 {
		readers.Go(func() { readFrom(i * len(text) / 4) })
	}
	readers.Wait()
	wantKept(len(text))
}
