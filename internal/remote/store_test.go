package remote

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// serveS3 returns a cluster whose store is a server on loopback. Each request passes through see, which may answer it.
func serveS3(t *testing.T, see func(http.ResponseWriter, *http.Request) (answered bool)) *testCluster {
	backend := s3mem.New()
	must(t, backend.CreateBucket("bucket"))
	s3 := gofakes3.New(backend).Server()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !see(w, r) {
			s3.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	for key, value := range map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_ENDPOINT_URL_S3": server.URL, "AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret",
		"AWS_EC2_METADATA_DISABLED": "true", "AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(key, value)
	}
	store, err := OpenStore(t.Context(), "s3://bucket/some/prefix")
	must(t, err)
	return newCluster(t, store, 64*mib)
}

func TestAStoreThatFailsOneRequestInTwenty(t *testing.T) {
	var failed atomic.Int64
	c := serveS3(t, func(w http.ResponseWriter, r *http.Request) bool {
		if !strings.HasPrefix(r.URL.Path, "/bucket/some/prefix/q-") && !strings.HasPrefix(r.URL.Query().Get("prefix"), "some/prefix/q-") {
			t.Errorf("%s %s is outside the store", r.Method, r.URL)
		}
		if rand.N(20) > 0 {
			return false
		}
		if failed.Add(1)%2 == 0 || r.Method != http.MethodGet {
			w.WriteHeader(http.StatusServiceUnavailable)
			return true
		}
		// A body that breaks off.
		w.Header().Set("Content-Length", "1000000")
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	e, local := c.engine(t, "aqe_force_split=true"), localEngine(t)
	for _, sql := range append([]string{skewedFullJoin}, sharedStateQueries[:3]...) {
		expectSame(t, e, local, sql)
	}
	if failed.Load() < 10 || c.store.Counts().Retries == 0 || len(c.told) > 0 {
		t.Errorf("%d requests failed and %d were retried; the driver heard of %v", failed.Load(), c.store.Counts().Retries, c.told)
	}
}

func TestMergingCutsReadsTenfold(t *testing.T) {
	skipIfShort(t)
	t.Parallel()
	const tasks = 200
	readsWith := func(merges bool) (reads int64) {
		c := newCluster(t, nil, 64*mib)
		var before int64
		c.noMerges, c.committed = !merges, func(_ string, number int, step Step) {
			if number <= 2 && step.Tasks != tasks {
				t.Errorf("step %d has %d tasks", number, step.Tasks)
			}
			// Every read of the reducers' step counts, those of records too.
			if number == 2 {
				reads = c.store.Counts().Reads - before
			}
			// No reducer gets to read a mapper's own copy.
			c.restart()
			before = c.store.Counts().Reads
		}
		const keys = tasks * 16384
		rows, _ := rowsOf(t, c.engine(t, fmt.Sprint("parallelism=", tasks), fmt.Sprint("exchange_partitions=", tasks)),
			fmt.Sprintf("SELECT count(*), sum(n) FROM (SELECT count(*) AS n FROM range(%d) t(i) GROUP BY i * 3)", keys))
		if !slices.Equal(rows, []string{fmt.Sprint(keys, keys)}) {
			t.Errorf("got %v", rows)
		}
		return reads
	}
	unmerged, merged := readsWith(false), readsWith(true)
	t.Logf("the reducers made %d reads unmerged, and %d merged", unmerged, merged)
	if unmerged < tasks*tasks || merged == 0 || 10*merged > unmerged {
		t.Errorf("the reducers made %d reads unmerged, and %d merged", unmerged, merged)
	}
}

func TestAWorkerReadsItsOwnSegmentsLocally(t *testing.T) {
	c := serveS3(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if _, name := filepath.Split(r.URL.Path); r.Method == http.MethodGet && strings.HasPrefix(name, "1-") && strings.HasSuffix(name, ".segment") {
			t.Errorf("%s was read from the store", name)
		}
		return false
	})
	c.stop()
	c.workers = []*Worker{nil}
	c.restart()
	expectSame(t, c.engine(t), localEngine(t), skewedFullJoin)
}

func TestAFolderAsTheStore(t *testing.T) {
	dir := t.TempDir()
	must(t, os.MkdirAll(filepath.Join(dir, "q-of-someone-else"), 0o700))
	must(t, os.WriteFile(filepath.Join(dir, "q-of-someone-else", "job"), nil, 0o600))
	store, err := OpenStore(t.Context(), "file://"+filepath.ToSlash(dir))
	must(t, err)
	c := newCluster(t, store, 64*mib)
	c.committed = func(query string, _ int, _ Step) {
		if listed, err := store.Queries(t.Context()); err != nil || len(listed) != 1 || listed[0].ID != query {
			t.Errorf("the store lists %v: %v", listed, err)
		}
	}
	expectSame(t, c.engine(t), localEngine(t), skewedFullJoin)
	for _, id := range []string{"", "..", "q-of-someone-else"} {
		if err := store.Remove(t.Context(), id); !errors.Is(err, ErrGone) {
			t.Errorf("removing %q: %v", id, err)
		}
	}
	if left, _ := filepath.Glob(filepath.Join(dir, "*")); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestALateAttemptLeavesNothing(t *testing.T) {
	c := newCluster(t, nil, 64*mib)
	c.committed = func(query string, number int, _ Step) {
		w := c.workers[0]
		_, err := w.RunTask(t.Context(), query, number, 0, 1)
		must(t, errors.Join(err, c.store.Remove(t.Context(), query)))
		if _, err := w.RunTask(t.Context(), query, number, 0, 2); !errors.Is(err, ErrGone) {
			t.Errorf("got %v", err)
		}
		if left, err := c.store.list(context.Background(), "", ""); len(left) > 0 || err != nil {
			t.Errorf("the store holds %v: %v", left, err)
		}
	}
	if _, _, err := tryRows(t, c.engine(t), "FROM users"); !errors.Is(err, ErrGone) {
		t.Errorf("got %v", err)
	}
}

// Whoever removes a query's objects after cancelling an upload must find all that the store will ever keep.
func TestACancelledUploadEndsBeforeItReturns(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var received atomic.Int64
	c := serveS3(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.Method != http.MethodPut {
			return false
		}
		n, _ := io.Copy(io.Discard, r.Body)
		cancel()
		time.Sleep(100 * time.Millisecond) // a busy store, which keeps the object all the same
		received.Add(n)
		return true
	})
	write := func() error {
		return c.store.write(ctx, "key", io.NewSectionReader(strings.NewReader("record"), 0, 6), replaceExisting)
	}
	if err := write(); err != nil || received.Load() != 6 {
		t.Errorf("the store had kept %d bytes when the upload returned %v", received.Load(), err)
	}
	if err := write(); !errors.Is(err, context.Canceled) || received.Load() != 6 {
		t.Errorf("once cancelled, an upload sent %d bytes and returned %v", received.Load()-6, err)
	}
}

// breaksOff calls strike at each read but the first, and fails if that does.
type breaksOff struct {
	*bytes.Reader
	strike func() error
}

func (b breaksOff) ReadAt(p []byte, offset int64) (int, error) {
	if offset > 0 {
		if err := b.strike(); err != nil {
			return 0, err
		}
	}
	return b.Reader.ReadAt(p, offset)
}

func TestAnUploadThatBreaksOffChangesNothing(t *testing.T) {
	inFolder, err := OpenStore(t.Context(), "file://"+filepath.ToSlash(t.TempDir()))
	must(t, err)
	defer func() { must(t, inFolder.Close()) }()
	for name, store := range map[string]*Store{"a folder": inFolder, "S3": serveS3(t, func(http.ResponseWriter, *http.Request) bool { return false }).store} {
		must(t, store.write(t.Context(), "key", io.NewSectionReader(strings.NewReader("first"), 0, 5), replaceExisting))
		ctx, cancel := context.WithCancel(t.Context())
		for _, strike := range []func() error{func() error { return io.ErrNoProgress }, func() error { cancel(); return nil }} {
			err := store.upload(ctx, "key", io.NewSectionReader(breaksOff{bytes.NewReader(make([]byte, 4*mib)), strike}, 0, 4*mib), replaceExisting)
			if kept, readErr := store.read(t.Context(), "key"); err == nil || string(kept) != "first" {
				t.Errorf("%s: the upload gave %v, and left %d bytes: %v", name, err, len(kept), readErr)
			}
		}
		cancel()
	}
}

func TestALateCommitChangesNothing(t *testing.T) {
	shared, err := OpenStore(t.Context(), "file://"+filepath.ToSlash(t.TempDir()))
	must(t, err)
	for name, open := range map[string]func() *testCluster{
		"a folder": func() *testCluster { return newCluster(t, shared, 64*mib) },
		"S3":       func() *testCluster { return serveS3(t, func(http.ResponseWriter, *http.Request) bool { return false }) },
		"S3 without conditional writes": func() *testCluster {
			return serveS3(t, func(w http.ResponseWriter, r *http.Request) bool {
				conditional := r.Header.Get("If-None-Match") != ""
				if conditional {
					w.WriteHeader(http.StatusNotImplemented)
				}
				return conditional
			})
		},
	} {
		c := open()
		c.noMerges, c.committed = true, func(query string, number int, step Step) {
			if number > 1 {
				return
			}
			ctx, w, attempts := t.Context(), c.workers[0], make([]int, step.Tasks)
			must(t, errors.Join(w.Merge(ctx, query, 1, 0, attempts[:step.MergeTasks]), w.Commit(ctx, query, 1, 0, attempts)))
			if saved, err := load[commit](ctx, folder{c.store, query}, commitName(1, 0)); err != nil || len(saved.Pieces) != step.Tasks {
				t.Errorf("%s: the commit was replaced: %v", name, err)
			}
		}
		expectSame(t, c.engine(t, "parallelism=32", "exchange_partitions=8"), localEngine(t), "SELECT count(*) FROM (SELECT DISTINCT i % 1009 FROM range(524288) t(i))")
	}
}

func TestAnUploadStreamsInOneRequest(t *testing.T) {
	const size = 24 * mib
	var received atomic.Int64
	serveS3(t, func(_ http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path != "/bucket/a/b/key" {
			return false
		}
		n, _ := io.Copy(io.Discard, r.Body)
		if r.Header.Get("X-Amz-Server-Side-Encryption") == "aws:kms" && r.Header.Get("X-Amz-Server-Side-Encryption-Aws-Kms-Key-Id") == "k" {
			received.Store(n)
		}
		return true
	})
	write := func(address string, data []byte) error {
		store, err := OpenStore(t.Context(), address)
		must(t, err)
		return errors.Join(store.write(t.Context(), "key", io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), replaceExisting), store.Close())
	}
	var before, after runtime.MemStats
	data := make([]byte, size)
	runtime.ReadMemStats(&before)
	must(t, write("s3://bucket/a?prefix=b/&ssetype=AWS:KMS&kmskeyid=k", data))
	if runtime.ReadMemStats(&after); received.Load() != size || after.TotalAlloc-before.TotalAlloc > size/4 {
		t.Errorf("%d bytes were to be encrypted, and %d were allocated", received.Load(), after.TotalAlloc-before.TotalAlloc)
	}
	if err := write("s3://absent", data[:1]); err == nil || !strings.Contains(err.Error(), "does not exist") {
		t.Errorf("without a bucket, got %v", err)
	}
}
