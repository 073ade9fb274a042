//go:build integration && linux

package cluster

import (
	"math/rand/v2"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

var segmentKey = regexp.MustCompile(`/(\d+)-\d+-\w+\.segment$`)

// onceAStep returns a fault that strikes at the first request of a kind for each step's segments, and how often it has.
func onceAStep(method string, strike func(from *process, key string) int) (fault, *atomic.Int64) {
	var seen sync.Map
	var strikes atomic.Int64
	return func(from *process, asked, key string) int {
		match := segmentKey.FindStringSubmatch(key)
		if asked != method || match == nil {
			return 0
		}
		if _, again := seen.LoadOrStore(match[1], true); again {
			return 0
		}
		strikes.Add(1)
		return strike(from, key)
	}, &strikes
}

func atLeast(t *testing.T, what string, got, least int64) {
	t.Helper()
	if t.Logf("%d %s", got, what); got < least {
		t.Errorf("want at least %d", least)
	}
}

// The queries between them scan, aggregate, broadcast, join with splits and salt, cut by ranges, sort and compute windows.
var stageKinds = map[string][]string{
	"distinct_hot_group": forcedSplit, "join_zipf_probe": nil, "join_full_outer": forcedSplit, "join_hot_build_key": forcedSplit,
	"median_hot_group": forcedSplit, "window_running_hot": forcedSplit,
}

func TestAWorkerIsKilledInEveryStep(t *testing.T) {
	t.Parallel()
	for name, flags := range stageKinds {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f, j, killed := newFarm(t), skewJob(t, name), make(chan struct{}, 100)
			fault, kills := onceAStep(http.MethodPut, func(from *process, _ string) int {
				from.signal(syscall.SIGKILL)
				killed <- struct{}{}
				return 0 // a small segment still arrives, from an attempt that never counts
			})
			f.inject(fault)
			client, path := f.query(t, j, flags...)
			for running := true; running; {
				select {
				case <-killed:
					f.hire(1)
				case <-client.ended:
					running = false
				case <-time.After(patience):
					t.Fatal("the query hangs")
				}
			}
			client.expect(0, "")
			j.verify(t, path)
			atLeast(t, "kills", kills.Load(), 2)
			f.awaitEmptyStore()
		})
	}
}

// holdAt returns a fault that holds up a step's segments until release is called, and a channel of those who push them.
func holdAt(t *testing.T, step string) (_ fault, held chan *process, release func()) {
	held, released := make(chan *process, 1000), make(chan struct{})
	release = sync.OnceFunc(func() { close(released) })
	return func(from *process, method, key string) int {
		if match := segmentKey.FindStringSubmatch(key); method == http.MethodPut && match != nil && match[1] == step {
			held <- from
			select {
			case <-released:
			case <-t.Context().Done():
			}
		}
		return 0
	}, held, release
}

// A heldQuery is stuck in its second step.
type heldQuery struct {
	*farm
	job            job
	client, worker *process
	id, path       string
	release        func()
}

func newHeldQuery(t *testing.T, flags ...string) heldQuery {
	t.Parallel()
	q := heldQuery{farm: newFarm(t), job: skewJob(t, "join_full_outer")}
	fault, held, release := holdAt(t, "2")
	q.inject(fault)
	q.client, q.path = q.query(t, q.job, append(flags, forcedSplit...)...)
	select {
	case q.worker = <-held:
	case <-q.client.ended:
		t.Fatalf("the query ended:\n%s", q.client.output())
	}
	q.id, q.release = q.client.queryID(), release
	return q
}

func (q heldQuery) finish() {
	q.t.Helper()
	q.client.expect(0, "")
	q.job.verify(q.t, q.path)
}

func TestAPausedWorkerIsPassedOver(t *testing.T) {
	q := newHeldQuery(t)
	q.worker.signal(syscall.SIGSTOP)
	q.release()
	q.finish()
	// It wakes to a query that has gone, and serves the next. The upload that it drops may still reach the store.
	q.worker.signal(syscall.SIGCONT)
	q.check(t, q.job)
	q.start(t, "sweep", "--older-than", "0s").expect(0, "")
	q.awaitEmptyStore()
}

// The worker's heartbeats go on, so only a speculative attempt can finish the query.
func TestAStragglerIsOvertaken(t *testing.T) {
	t.Parallel()
	f := newFarm(t)
	var struck atomic.Bool
	hold, _, release := holdAt(t, "1")
	f.inject(func(from *process, method, key string) int {
		if method == http.MethodPut && strings.Contains(key, "/1-0-") && !struck.Swap(true) {
			return hold(from, method, key)
		}
		return 0
	})
	f.check(t, skewJob(t, "agg_zipf"))
	release()
	if !eventually(func() bool { return f.total(`shufsql_activity_seconds_count{activity="task",outcome="cancelled"}`) > 0 }) {
		t.Error("no attempt was cancelled")
	}
}

func TestAllWorkersStopAndOthersStart(t *testing.T) {
	q := newHeldQuery(t)
	for _, w := range q.dismiss(syscall.SIGTERM) {
		w.expect(0, "")
	}
	q.release()
	q.hire(3)
	q.finish()
}

func TestTheClientAndAllWorkersAreKilled(t *testing.T) {
	q := newHeldQuery(t)
	q.client.signal(syscall.SIGKILL)
	q.dismiss(syscall.SIGKILL)
	q.release()
	var repeats atomic.Int64
	q.inject(func(_ *process, method, key string) int {
		if match := segmentKey.FindStringSubmatch(key); method == http.MethodPut && match != nil && match[1] == "1" {
			repeats.Add(1)
		}
		return 0
	})
	// An attach that goes wrong leaves the query alone.
	q.start(t, "attach", q.id, "--namespace", "elsewhere").expect(1, "cannot follow")
	q.hire(3)
	q.client = q.start(t, "attach", q.id, "-o", q.path)
	q.finish()
	if repeats.Load() > 0 {
		t.Error("a finished step ran again")
	}
	q.awaitEmptyStore()
	q.start(t, "attach", q.id).expect(1, "does not hold")
}

func TestAResultOutlastsItsClientsLossOfTheStore(t *testing.T) {
	q := newHeldQuery(t)
	cutOff := q.client
	q.inject(func(from *process, method, key string) int {
		if from == cutOff && method == http.MethodGet && segmentKey.MatchString(key) {
			return http.StatusForbidden
		}
		return 0
	})
	q.release()
	cutOff.expect(1, "is left for attach")
	q.client = q.start(t, "attach", q.id, "-o", q.path)
	q.finish()
}

func TestAnInterruptCancels(t *testing.T) {
	q := newHeldQuery(t)
	q.client.signal(syscall.SIGINT)
	q.client.expect(130, "interrupted")
	q.awaitEmptyStore()
}

func TestCancelTakesEvenADamagedQuery(t *testing.T) {
	q := newHeldQuery(t)
	q.bucket.corrupt(q.queue + "/" + q.id + "/job")
	q.start(t, "cancel", q.id).expect(0, "")
	q.client.expect(1, "cancelled")
	q.awaitEmptyStore()
	q.start(t, "cancel", q.id).expect(1, "does not hold")
}

func TestSweepTakesOnlyAbandonedQueries(t *testing.T) {
	q := newHeldQuery(t)
	q.client.signal(syscall.SIGTERM)
	q.client.expect(130, "")
	swept := func(age string) bool {
		sweep := q.start(t, "sweep", "--older-than", age)
		sweep.expect(0, "")
		return strings.Contains(sweep.output(), q.id)
	}
	if swept("0s") {
		t.Fatal("a running query was swept")
	}
	q.release()
	temporalCommand(t, "workflow", "result", "--workflow-id", "shufsql/"+q.id)
	if swept("1h") || !swept("0s") {
		t.Error("want the query swept only once it is old enough")
	}
	q.awaitEmptyStore()
}

func TestASegmentOfEveryStepIsLost(t *testing.T) {
	t.Parallel()
	for way, damage := range map[string]func(bucket, string){"deleted": bucket.delete, "corrupted": bucket.corrupt} {
		t.Run(way, func(t *testing.T) {
			t.Parallel()
			f := newFarm(t)
			for name, flags := range stageKinds {
				t.Run(name, func(t *testing.T) {
					fault, losses := onceAStep(http.MethodGet, func(_ *process, key string) int { damage(f.bucket, key); return 0 })
					f.inject(fault)
					before := f.total("shufsql_restores_total")
					f.check(t, skewJob(t, name), flags...)
					atLeast(t, "losses", losses.Load(), 1)
					atLeast(t, "restorations", int64(f.total("shufsql_restores_total")-before), 1)
				})
			}
			f.awaitEmptyStore()
		})
	}
}

func TestTheStoreFailsOneRequestInTwenty(t *testing.T) {
	t.Parallel()
	f := newFarm(t)
	var failures atomic.Int64
	f.inject(func(*process, string, string) int {
		if rand.N(20) > 0 {
			return 0
		}
		switch failures.Add(1) % 3 {
		case 0:
			panic(http.ErrAbortHandler) // drops the connection
		case 1:
			return http.StatusInternalServerError
		}
		return http.StatusServiceUnavailable
	})
	for name, flags := range stageKinds {
		t.Run(name, func(t *testing.T) { f.check(t, skewJob(t, name), flags...) })
	}
	atLeast(t, "failed requests", failures.Load(), 10)
	f.awaitEmptyStore()
}

func TestAQueryWaitsForItsFirstWorker(t *testing.T) {
	t.Parallel()
	f, j := newEmptyFarm(t), skewJob(t, "agg_zipf")
	client, path := f.query(t, j)
	client.await("(waits for a worker)")
	f.hire(1)
	client.expect(0, "")
	j.verify(t, path)
}
