//go:build integration && linux

package cluster

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// A farm is a cluster of one test's own: a task queue, a store and worker processes.
type farm struct {
	t                      testing.TB
	temporal, queue, store string
	bucket                 bucket // unless the store is a folder
	allow                  string
	fault                  atomic.Pointer[fault]

	mu      sync.Mutex
	workers []*process
}

// A fault sees each request before the store does, and may return a status to answer with in its place.
type fault func(from *process, method, key string) (status int)

// newFarm returns three workers, whose store is on S3.
func newFarm(t testing.TB) *farm {
	if s3Address == "" {
		t.Fatal("run this under .ci/with-s3")
	}
	f := newEmptyFarm(t)
	f.bucket, f.store = bucket{t, f.queue + "/"}, "s3://"+bucketName+"/"+f.queue
	must(t, makeBucket())
	f.hire(3)
	return f
}

// newEmptyFarm returns no workers, and a store in a folder.
func newEmptyFarm(t testing.TB) *farm {
	return &farm{t: t, temporal: temporalAddress, queue: fmt.Sprint("farm", rand.Uint32()), store: "file://" + t.TempDir(), allow: *dataDir}
}

func (f *farm) inject(fault fault) { f.fault.Store(&fault) }

// hire starts workers of one thread, and waits until they are ready.
func (f *farm) hire(workers int) (hired []*process) {
	for range workers {
		hired = append(hired, f.start(f.t, "worker", "--allow", f.allow, "--memory-limit", "1GiB", "--metrics", "127.0.0.1:0"))
	}
	for _, w := range hired {
		w.await("worker is (ready)")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.workers = append(f.workers, hired...)
	return hired
}

// dismiss ends all the workers with a signal.
func (f *farm) dismiss(signal syscall.Signal) []*process {
	f.mu.Lock()
	workers := f.workers
	f.workers = nil
	f.mu.Unlock()
	for _, w := range workers {
		w.signal(signal)
	}
	for _, w := range workers {
		<-w.ended
	}
	return workers
}

// total sums a metric over the workers, which must be alive.
func (f *farm) total(metric string) (sum float64) {
	for _, w := range f.workers {
		sum += w.metric(metric)
	}
	return sum
}

// query starts a query, whose answer goes to the path that is returned.
func (f *farm) query(t testing.TB, j job, flags ...string) (_ *process, path string) {
	path = filepath.Join(t.TempDir(), "answer.csv")
	return f.start(t, append([]string{"query", "--dir", j.dir, "-o", path, "--worker-timeout", "3s", j.SQL}, flags...)...), path
}

// check runs a query, and verifies its answer.
func (f *farm) check(t testing.TB, j job, flags ...string) {
	t.Helper()
	client, path := f.query(t, j, flags...)
	client.expect(0, "")
	j.verify(t, path)
}

func (f *farm) awaitEmptyStore() {
	f.t.Helper()
	var left []string
	if !eventually(func() bool { left = f.bucket.keys(); return len(left) == 0 }) {
		f.t.Errorf("the store still holds %q", left)
	}
}

// patience is how long anything may take before it has hung.
const patience = 3 * time.Minute

func eventually(holds func() bool) bool {
	for start := time.Now(); time.Since(start) < patience/6; time.Sleep(20 * time.Millisecond) {
		if holds() {
			return true
		}
	}
	return false
}

// A process is a run of shufsql-cluster. It has a proxy of its own in front of the store.
type process struct {
	t        testing.TB
	command  *exec.Cmd
	logPath  string // of both its streams
	isWorker bool
	started  chan struct{}
	ended    chan struct{}
}

func (f *farm) start(t testing.TB, args ...string) *process { return f.startOn(t, nil, args...) }

// startOn gives the process a terminal for its messages, unless that is nil.
func (f *farm) startOn(t testing.TB, terminal *os.File, args ...string) *process {
	p := &process{t: t, logPath: filepath.Join(t.TempDir(), "log"), isWorker: args[0] == "worker", started: make(chan struct{}), ended: make(chan struct{})}
	p.command = exec.Command(binDir+"/shufsql-cluster", slices.Concat(args, []string{"--temporal", f.temporal, "--store", f.store, "--task-queue", f.queue})...)
	p.command.Env = append(os.Environ(), "GOMAXPROCS=1", "TMPDIR="+t.TempDir(), "TEMPORAL_API_KEY=", "AWS_REGION=us-east-1")
	if f.bucket.prefix != "" {
		p.command.Env = append(p.command.Env, "AWS_ENDPOINT_URL_S3="+f.proxy(p))
	}
	output, err := os.Create(p.logPath)
	must(t, err)
	p.command.Stdout, p.command.Stderr, p.command.SysProcAttr = output, cmp.Or(terminal, output), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	must(t, p.command.Start())
	close(p.started)
	must(t, output.Close())
	go func() {
		defer close(p.ended)
		_ = p.command.Wait() // expect reads the status
	}()
	t.Cleanup(func() {
		p.signal(syscall.SIGKILL)
		if <-p.ended; t.Failed() && p.isWorker {
			t.Logf("a worker's log:\n%.4000s", p.output())
		}
	})
	return p
}

func (f *farm) proxy(p *process) (address string) {
	target, err := url.Parse(s3Address)
	must(p.t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorLog = log.New(io.Discard, "", 0)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		<-p.started
		if fault := f.fault.Load(); fault != nil {
			if status := (*fault)(p, r.Method, strings.TrimPrefix(r.URL.Path, "/"+bucketName+"/")); status != 0 {
				w.WriteHeader(status)
				return
			}
		}
		forward.ServeHTTP(w, r)
	}))
	p.t.Cleanup(server.Close)
	return server.URL
}

func (p *process) signal(signal syscall.Signal) {
	_ = p.command.Process.Signal(signal) // it may have ended
}

func (p *process) output() string {
	text, err := os.ReadFile(p.logPath)
	must(p.t, err)
	return string(text)
}

// await waits for output that matches a pattern, and returns its first group.
func (p *process) await(pattern string) string {
	p.t.Helper()
	var match []string
	if !eventually(func() bool { match = regexp.MustCompile(pattern).FindStringSubmatch(p.output()); return match != nil }) {
		p.t.Fatalf("%q is not in:\n%s", pattern, p.output())
	}
	return match[1]
}

func (p *process) queryID() string { return p.await(`shufsql: query (\S+)\n`) }

// expect waits for the process to end with a status and a message.
func (p *process) expect(status int, message string) {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.t.Fatalf("%q hangs:\n%s", p.command.Args, p.output())
	}
	if got := p.command.ProcessState.ExitCode(); got != status || !strings.Contains(p.output(), message) {
		p.t.Fatalf("%q: want status %d and %q, got %d and:\n%s", p.command.Args, status, message, got, p.output())
	}
}

// metric sums a worker's series whose names and labels begin with a prefix.
func (p *process) metric(prefix string) (sum float64) {
	response, err := http.Get("http://" + p.await(`serving metrics" address=(\S+)`) + "/metrics")
	must(p.t, err)
	page, err := io.ReadAll(response.Body)
	must(p.t, err)
	must(p.t, response.Body.Close())
	for line := range strings.Lines(string(page)) {
		if fields := strings.Fields(line); strings.HasPrefix(line, prefix) {
			value, err := strconv.ParseFloat(fields[len(fields)-1], 64)
			must(p.t, err)
			sum += value
		}
	}
	return sum
}
