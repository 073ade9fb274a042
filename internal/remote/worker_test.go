package remote

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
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

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/arrowio"
	_ "github.com/shufsql/shufsql/arrowio/blobstore"
	"github.com/shufsql/shufsql/internal/job"
	"github.com/shufsql/shufsql/profile"
)

func TestAFailureReachesTheClientAndNotTheDriver(t *testing.T) {
	c := newCluster(t, nil, 64*mib)
	_, p, err := tryRows(t, c.engine(t), "SELECT max(name)::INT FROM users GROUP BY country")
	if err == nil || !strings.Contains(err.Error(), "user-") || p.Error != err.Error() || len(p.Stages) != 2 || len(p.Stages[0].Tasks) == 0 {
		t.Errorf("got %v, with the profile %+v", err, p)
	}
	if len(c.told) == 0 || slices.ContainsFunc(c.told, func(told error) bool { return told.Error() != ErrFailed.Error() }) {
		t.Errorf("the driver was told %v", c.told)
	}
	if _, _, err = tryRows(t, c.engine(t), "SELECT length(string_agg(repeat('x', 1000) || i)) FROM range(200000) t(i)"); !errors.Is(err, shufsql.ErrMemoryLimit) {
		t.Errorf("got %v", err)
	}
}

func TestAWorkerReadsOnlyWhatIsAllowed(t *testing.T) {
	inside, outside := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(inside, "a.csv"), []byte("n\n1\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(outside, "b.csv"), []byte("n\n2\n"), 0o600))
	must(t, os.Symlink(filepath.Join(outside, "b.csv"), filepath.Join(inside, "link.csv")))
	c := newCluster(t, nil, 64*mib)
	c.options.Allow = []string{"file://" + inside}
	c.restart()
	e := c.engine(t)
	if rows, _ := rowsOf(t, e, fmt.Sprintf("FROM '%s/a.csv'", inside)); !slices.Equal(rows, []string{"1"}) {
		t.Errorf("got %v", rows)
	}
	for _, path := range []string{outside + "/b.csv", outside, inside + "/link.csv", inside + "/*.csv", inside + "/../" + filepath.Base(outside) + "/b.csv"} {
		if _, _, err := tryRows(t, e, fmt.Sprintf("FROM '%s'", path)); !errors.Is(err, shufsql.ErrNotAllowed) || !strings.Contains(err.Error(), "--allow") {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestAQueryKeepsTheFilesThatItBeganWith(t *testing.T) {
	dir, c := t.TempDir(), newCluster(t, nil, 64*mib)
	write := func(name, text string) { must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600)) }
	write("a.csv", "n\n1\n2\n")
	sql := fmt.Sprintf("SELECT sum(n) FROM '%s/*.csv' WHERE n >= (SELECT min(i) FROM range(2) t(i))", dir)
	c.committed = func(string, int, Step) { write("b.csv", "n\n4\n") }
	if rows, _ := rowsOf(t, c.engine(t), sql); !slices.Equal(rows, []string{"3"}) {
		t.Errorf("with a file added, got %v", rows)
	}
	c.committed = func(string, int, Step) {
		write("a.csv", "n\n1\n3\n")
		must(t, os.Chtimes(filepath.Join(dir, "a.csv"), time.Time{}, time.Now().Add(time.Hour)))
	}
	if _, _, err := tryRows(t, c.engine(t), sql); err == nil || !strings.Contains(err.Error(), "a.csv changed during the query") {
		t.Errorf("with a file changed, got %v", err)
	}
}

func TestWhatOnlyTheClientHas(t *testing.T) {
	c, local := newCluster(t, nil, 64*mib), localEngine(t)
	c.options.Allow = nil
	c.restart()
	e := c.engine(t)
	for _, e := range []*shufsql.Engine{e, local} {
		must(t, e.RegisterFS("embedded", os.DirFS("../../testdata/demo"), "events.parquet"))
		must(t, e.RegisterFunc("twice", func(n int64) int64 { return 2 * n }))
		_, err := e.Exec(t.Context(), "CREATE TABLE t AS SELECT i, [i, NULL] AS list, 'row ' || i AS text FROM range(100000) t(i)")
		must(t, err)
	}
	expectSame(t, e, local, "SELECT kind, count(*), max(text), max(list) FROM embedded JOIN t ON i = event_id * 7 WHERE amount > 10 GROUP BY kind ORDER BY kind")
	if _, _, err := tryRows(t, e, "SELECT twice(i) FROM t"); !errors.Is(err, shufsql.ErrUnsupported) || !strings.Contains(err.Error(), "twice") {
		t.Errorf("got %v", err)
	}
}

func TestAnotherVersionIsRefused(t *testing.T) {
	c := newCluster(t, nil, 64*mib)
	c.committed = func(query string, _ int, _ Step) {
		must(t, rewriting(func(data []byte) []byte {
			binary.LittleEndian.PutUint32(data[len(recordMagic):], FormatVersion+1)
			return data
		})(c, query+"/"+jobName))
		c.restart()
	}
	if _, _, err := tryRows(t, c.engine(t), "FROM users"); !errors.Is(err, ErrVersion) {
		t.Errorf("got %v", err)
	}
}

// A detaching is a Driver whose client leaves before the query runs.
type detaching struct {
	*testCluster
	id string
}

func (d *detaching) Drive(_ context.Context, query string, _ func(job.Progress)) (int, error) {
	d.id = query
	return 0, errors.New("detached")
}

func (*detaching) Release(context.Context, string, error) error { return nil }

func TestAnotherClientAttaches(t *testing.T) {
	d := &detaching{testCluster: newCluster(t, nil, 64*mib)}
	first, err := shufsql.Open(shufsql.Options{Cluster: &Client{d.store, d}})
	must(t, err)
	if _, _, err := tryRows(t, first, "SELECT sum(i) AS total FROM range(100000) t(i)"); err == nil {
		t.Fatal("the first client did not leave")
	}
	must(t, first.Close())
	var monitor shufsql.Monitor
	second := d.engine(t)
	result, err := second.Attach(monitor.Watch(t.Context()), d.id)
	must(t, err)
	var rows []string
	_, err = arrowio.SpellRows(result, math.MaxInt64, func(row []string) { rows = append(rows, row...) })
	if err != nil || result.Columns()[0].Name != "total" || !slices.Equal(rows, []string{"4999950000"}) || monitor.Progress().Stage != 2 {
		t.Errorf("got %v and %+v: %v", rows, monitor.Progress(), err)
	}
	if _, err := second.Attach(t.Context(), d.id); !errors.Is(err, ErrGone) {
		t.Errorf("attaching again: %v", err)
	}
}

func TestTheProfileHasTheLocalStages(t *testing.T) {
	const sql = "SELECT country, count(*) FROM events JOIN users USING (user_id) WHERE name LIKE '%7' GROUP BY country ORDER BY country"
	local := localEngine(t)
	_, want := rowsOf(t, local, sql)
	got := expectSame(t, newCluster(t, nil, 256*mib).engine(t), local, sql)
	same := slices.EqualFunc(got.Stages, want.Stages, func(a, b *profile.Stage) bool {
		return a.ID == b.ID && slices.Equal(a.Inputs, b.Inputs) && len(a.Tasks) > 0 && a.Operators[0] == b.Operators[0]
	})
	if !same || got.Seconds <= 0 || got.PeakMemoryBytes <= 0 {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got.Lines(), "\n"), strings.Join(want.Lines(), "\n"))
	}
}

func TestAWorkerStaysTheSameSize(t *testing.T) {
	skipIfShort(t)
	c := newCluster(t, nil, 64*mib)
	e := c.engine(t)
	type size struct{ poolBytes, heapBytes, goroutines, openFiles, spillFiles int }
	after := func(queries int) (s size) {
		for range queries {
			rowsOf(t, e, "SELECT country, count(*) FROM events JOIN users USING (user_id) GROUP BY country")
		}
		for _, w := range c.workers {
			s.poolBytes += int(w.HeldBytes())
		}
		var heap runtime.MemStats
		runtime.GC()
		runtime.GC() // for sync.Pool
		runtime.ReadMemStats(&heap)
		open, _ := os.ReadDir("/proc/self/fd") // where there is one
		spills, _ := filepath.Glob(c.options.SpillDirs[0] + "/*/*")
		s.heapBytes, s.goroutines, s.openFiles, s.spillFiles = int(heap.HeapAlloc), runtime.NumGoroutine(), len(open), len(spills)
		return s
	}
	// Caches fill first. After that, three times the queries must take nothing like three times as much.
	early, late := after(40), after(80)
	t.Logf("%+v, then %+v", early, late)
	if late.poolBytes > 2*early.poolBytes || late.heapBytes > early.heapBytes*3/2 || late.goroutines > 2*early.goroutines ||
		late.openFiles > early.openFiles+4 || late.spillFiles > 2*early.spillFiles {
		t.Errorf("the workers grew from %+v to %+v", early, late)
	}
}

func TestWorkersCutFilesAsTheClientDid(t *testing.T) {
	dir, local := t.TempDir(), localEngine(t)
	server := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer server.Close()
	c := newCluster(t, nil, 32*mib)
	c.options.Threads, c.options.Allow = 1, []string{dir, server.URL + "/open"}
	c.restart()
	e := c.engine(t)
	must(t, os.Mkdir(filepath.Join(dir, "open"), 0o700))
	for _, name := range []string{"t.csv", "t.csv.gz", "t.jsonl", "t.arrow", "open/t.parquet"} {
		_, err := e.Exec(t.Context(), fmt.Sprintf("COPY (SELECT i, md5(i::VARCHAR) AS text FROM range(150000) t(i)) TO '%s/%s'", dir, name))
		must(t, err)
		expectSame(t, e, local, fmt.Sprintf("SELECT i, text, filename FROM '%s/%s' WHERE i %% 1000 = 1", dir, name))
	}
	expectSame(t, e, local, fmt.Sprintf("SELECT sum(i), max(text), max(filename) FROM '%s/open/t.parquet?key=secret'", server.URL))
	if _, _, err := tryRows(t, e, fmt.Sprintf("FROM '%s/t.csv'", server.URL)); !errors.Is(err, shufsql.ErrNotAllowed) {
		t.Errorf("got %v", err)
	}
}

// serveCSV serves, at any path, one row that holds the URL's parameter n. With the parameter to, it redirects there.
func serveCSV(t *testing.T, see func(*http.Request)) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if see(r); r.FormValue("to") != "" {
			http.Redirect(w, r, r.FormValue("to"), http.StatusFound)
		} else {
			http.ServeContent(w, r, "", time.Time{}, strings.NewReader("n\n"+r.FormValue("n")+"\n"))
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestURLsThatDifferOnlyInTheirQueries(t *testing.T) {
	address, c := serveCSV(t, func(*http.Request) {}), newCluster(t, nil, 64*mib)
	c.options.Allow = []string{address}
	c.restart()
	rows, _ := rowsOf(t, c.engine(t), fmt.Sprintf("FROM read_csv(['%s/t.csv?n=1', '%[1]s/t.csv?n=2', '%[1]s/t.csv?n=3'])", address))
	if !slices.Equal(rows, []string{"1", "2", "3"}) {
		t.Errorf("got %v", rows)
	}
}

func TestAWorkerFollowsOnlyAllowedRedirects(t *testing.T) {
	var submitted atomic.Bool
	address := serveCSV(t, func(r *http.Request) {
		if submitted.Load() && strings.HasPrefix(r.URL.Path, "/closed") {
			t.Errorf("a worker asked for %s", r.URL)
		}
	})
	c := newCluster(t, nil, 64*mib)
	c.options.Allow, c.committed = []string{address + "/open"}, func(string, int, Step) { submitted.Store(true) }
	c.restart()
	const sql = "FROM '%s/open/t.csv?to=/%s/u.csv%%3Fn=5' WHERE n > (SELECT min(i) FROM range(2) t(i))"
	if _, _, err := tryRows(t, c.engine(t), fmt.Sprintf(sql, address, "closed")); !errors.Is(err, shufsql.ErrNotAllowed) || !strings.Contains(err.Error(), "/closed/u.csv") {
		t.Errorf("got %v", err)
	}
	if rows, _ := rowsOf(t, c.engine(t), fmt.Sprintf(sql, address, "open")); !slices.Equal(rows, []string{"5"}) {
		t.Errorf("got %v", rows)
	}
}

func TestAWorkerForgetsTheIndexesOfPassedSteps(t *testing.T) {
	c, most, steps := newCluster(t, nil, 64*mib), 0, 0
	c.stop()
	c.workers = []*Worker{nil}
	c.restart()
	c.committed = func(query string, number int, _ Step) {
		must(t, c.workers[0].serve(t.Context(), query, number, func(q *served) error {
			held := 0
			q.outputs.cells.Range(func(_, _ any) bool { held++; return true })
			most, steps = max(most, held), number
			return nil
		}))
	}
	sql := "FROM range(100) t(i)"
	for range 6 {
		sql = "SELECT DISTINCT i // 2 AS i FROM (" + sql + ")"
	}
	if rows, _ := rowsOf(t, c.engine(t), sql); len(rows) != 2 || steps < 6 || most != 1 {
		t.Errorf("got %v; the worker held the indexes of %d of %d steps", rows, most, steps)
	}
}
