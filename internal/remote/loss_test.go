package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// spoilers are the ways in which an object is lost.
var spoilers = map[string]func(c *testCluster, key string) error{
	"deleted": func(c *testCluster, key string) error { return c.bucket.Delete(context.Background(), key) },
	"corrupted": rewriting(func(data []byte) []byte {
		for i := 0; i < len(data); i += 97 {
			data[i] ^= 1
		}
		return data
	}),
	"cut short": rewriting(func(data []byte) []byte { return data[:10] }),
}

func rewriting(change func([]byte) []byte) func(*testCluster, string) error {
	return func(c *testCluster, key string) error {
		data, err := c.bucket.ReadAll(context.Background(), key)
		if err != nil {
			return err
		}
		return c.bucket.WriteAll(context.Background(), key, change(data), nil)
	}
}

// spoil loses a query's segments whose names have a prefix, and every worker's copies. It returns how many.
func (c *testCluster) spoil(how, query, prefix string) (count int) {
	keys, err := c.store.list(context.Background(), query+"/"+prefix, "")
	must(c.t, err)
	for _, key := range keys {
		if strings.HasSuffix(key, ".segment") {
			must(c.t, spoilers[how](c, key))
			count++
		}
	}
	c.restart()
	return count
}

const skewedFullJoin = `SELECT a % 7 AS k, count(*), count(b), sum(x), sum(y)
	FROM (SELECT CASE WHEN i % 2 = 0 THEN 0 ELSE i END, i FROM range(120000) t(i)) l(a, x)
	FULL JOIN (SELECT CASE WHEN i < 5 THEN 0 ELSE 3 * i END, i FROM range(60000) t(i)) r(b, y) ON a = b GROUP BY k ORDER BY k`

func TestALostSegmentRunsOnlyItsProducerAgain(t *testing.T) {
	t.Parallel()
	local := localEngine(t)
	for how := range spoilers {
		c, lost := newCluster(t, nil, 64*mib), 0
		c.committed = func(query string, number int, _ Step) {
			lost += c.spoil(how, query, fmt.Sprintf(taskSegments, number, 0))
		}
		// Under a forced split, slices name the lost rows by position.
		expectSame(t, c.engine(t, "aqe_force_split=true"), local, skewedFullJoin)
		if lost < 4 || c.restores < lost || c.rewinds > 0 {
			t.Errorf("%s: %d segments were lost, %d restored, and %d differed", how, lost, c.restores, c.rewinds)
		}
	}
}

func TestRestoringMeetsLossesOfItsOwn(t *testing.T) {
	t.Parallel()
	c, local := newCluster(t, nil, 64*mib), localEngine(t)
	c.committed = func(query string, _ int, _ Step) { c.spoil("deleted", query, "") }
	for _, sql := range []string{skewedFullJoin, sharedStateQueries[0], "SELECT sum(n) FROM (SELECT row_number() OVER (ORDER BY i % 1000, i) * i AS n FROM range(100000) t(i))"} {
		expectSame(t, c.engine(t), local, sql)
	}
	if c.restores == 0 || c.rewinds > 0 {
		t.Errorf("%d segments were restored, and %d differed", c.restores, c.rewinds)
	}
}

func TestOtherRowsFromARestoredTaskRewindTheQuery(t *testing.T) {
	c, spoiled := newCluster(t, nil, 64*mib), false
	c.committed = func(query string, number int, _ Step) {
		// By now one side of the join has been read from the random rows, and the other has not.
		if number == 2 {
			spoiled = c.spoil("deleted", query, "1-") > 0
		}
	}
	rows, _ := rowsOf(t, c.engine(t, "aqe_force_split=true", "aqe_runtime_filter_enabled=false"),
		"WITH t AS MATERIALIZED (SELECT i, random() AS x FROM range(50000) t(i)) SELECT count(*) FROM t JOIN t u USING (i, x)")
	if !spoiled || c.rewinds == 0 || !slices.Equal(rows, []string{"50000"}) {
		t.Errorf("got %v after %d rewinds", rows, c.rewinds)
	}
}

func TestALostMergeIsReadUnmerged(t *testing.T) {
	t.Parallel()
	local := localEngine(t)
	for how := range spoilers {
		c, lost := newCluster(t, nil, 64*mib), 0
		c.committed = func(query string, number int, _ Step) {
			lost += c.spoil(how, query, fmt.Sprintf(mergedSegments, number, 0))
		}
		// One merge is lost and the other stands, and the hot key's rows are split by position across both.
		expectSame(t, c.engine(t, "parallelism=40", "aqe_broadcast_enabled=false", "aqe_runtime_filter_enabled=false"), local, strings.Replace(skewedFullJoin, "120000", "700000", 1))
		if lost == 0 || c.restores > 0 {
			t.Errorf("%s: %d merged segments were lost, and %d tasks ran again", how, lost, c.restores)
		}
	}
}

func TestALostRecordFailsTheQuery(t *testing.T) {
	for how, spoil := range spoilers {
		c := newCluster(t, nil, 64*mib)
		c.committed = func(query string, number int, _ Step) { must(t, spoil(c, query+"/"+commitName(number, 0))) }
		if _, _, err := tryRows(t, c.engine(t), "SELECT count(*) FROM users"); !errors.Is(err, ErrGone) || !strings.Contains(err.Error(), "1-commit-0 is missing or corrupt") {
			t.Errorf("%s: got %v", how, err)
		}
	}
}
