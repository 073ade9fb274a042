package shufsql_test

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
)

func longRows(rows, rowBytes int) string {
	return fmt.Sprintf("(SELECT i, repeat(md5(i::VARCHAR), %d) AS s FROM range(%d) t(i))", rowBytes/32, rows)
}

// Rows of 1 MiB are allowed up to 28 copies on the heap, besides results that wait and the codecs' state.
func TestLongRowsStayWithinTheLimit(t *testing.T) {
	const limitBytes, rows = 96 * mib, 120
	if testing.Short() {
		t.Skip("it moves hundreds of megabytes")
	}
	from := longRows(rows, mib)
	for _, sql := range []string{
		"FROM " + from + " ORDER BY s",
		"FROM " + from + " ORDER BY hash(i)",
		"SELECT DISTINCT s FROM " + from,
		"FROM " + from + " a JOIN " + from + " b USING (s)",
	} {
		h := open(t, limitBytes)
		before, result, got := liveHeapBytes(), h.start(sql), int64(0)
		for result.Next() {
			if got += result.RecordBatch().NumRows(); got%20 == 0 {
				if heap := liveHeapBytes() - before; heap > limitBytes/2 {
					t.Errorf("%s: the heap holds %d bytes, more than was allowed for", sql, heap)
				}
			}
		}
		if result.Err() != nil || got != rows {
			t.Errorf("%s: %d rows, and the error %v", sql, got, result.Err())
		}
		h.checkIdle()
	}
}

// The long keys are nearly all that a sample by size draws, though the mean key is short.
func TestAFewLongSortKeysAmongManyShortOnes(t *testing.T) {
	if testing.Short() {
		t.Skip("it sorts hundreds of megabytes")
	}
	const from = "(SELECT i, repeat(md5(i::VARCHAR), if(i % 400 = 0, 2000, 1)) AS s FROM range(400000) t(i))"
	h := open(t, 16*mib)
	for _, sql := range []string{
		"SELECT median(s)[:32] FROM " + from,
		"SELECT s[:32] FROM (FROM " + from + " ORDER BY s OFFSET 199999) LIMIT 1",
		"SELECT s[:32] FROM " + from + " QUALIFY row_number() OVER (ORDER BY s) = 200000",
	} {
		h.expect(sql, "802879426b50a08aafdfc420ec58b1e7")
		h.checkIdle()
	}
}

func liveHeapBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestRowsTooLongToPassOnAreRefused(t *testing.T) {
	h := open(t, 64*mib)
	for sql, fits := range map[string]bool{
		"FROM " + longRows(1, 8*mib):                        true,
		"SELECT sum(length(s)) FROM " + longRows(9, 16*mib): true,
		"FROM " + longRows(1, 16*mib):                       false,
		"FROM " + longRows(9, 8*mib):                        false,
		"FROM " + longRows(30, 4*mib) + " ORDER BY i":       false,
	} {
		_, err := h.Exec(t.Context(), sql)
		if fits && err != nil || !fits && (!errors.Is(err, shufsql.ErrMemoryLimit) || !strings.Contains(err.Error(), "rows as long as")) {
			t.Errorf("%s: the error is %v", sql, err)
		}
		h.checkIdle()
	}
}
