package shufsql_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/internal/memory"
	"github.com/shufsql/shufsql/profile"
)

// numbered has the numbers below n, in a scattered order, as i and as text s that sorts alike.
func numbered(n, padding int) string {
	return fmt.Sprintf("(SELECT i, %s AS s FROM (SELECT j * 7919 %% %d AS i FROM range(%[2]d) t(j)))", textOf("i", padding), n)
}

func textOf(number string, padding int) string {
	return fmt.Sprintf("(1000000 + %s)::VARCHAR || repeat('.', %d)", number, padding)
}

// Each call is over one partition that is larger than memory, and its right value is a formula of the row's number.
func TestWindowsLargerThanMemory(t *testing.T) {
	for _, size := range []struct{ rows, padding int }{{120_000, 150}, {300, 100_000}} {
		n, text := size.rows, func(number string) string { return textOf(number, size.padding) }
		sizes := strings.NewReplacer("$n", fmt.Sprint(n), "$far", fmt.Sprint(n/3))
		for call, want := range map[string]string{
			"dense_rank() OVER (ORDER BY s DESC)":                                          "$n - i",
			"lag(s, $far, 'none') OVER (ORDER BY i)":                                       "CASE WHEN i < $far THEN 'none' ELSE " + text("i - $far") + " END",
			"lead(s, $n - 1 - 2 * i) OVER (ORDER BY i)":                                    text("$n - 1 - i"),
			"last_value(CASE WHEN i = 5 THEN s END IGNORE NULLS) OVER (ORDER BY i)":        "CASE WHEN i >= 5 THEN " + text("5") + " END",
			"min(s) OVER (ORDER BY i ROWS BETWEEN $far PRECEDING AND $far FOLLOWING)":      text("greatest(i - $far, 0)"),
			"max(s) OVER (ORDER BY i RANGE BETWEEN $far PRECEDING AND $far FOLLOWING)":     text("least(i + $far, $n - 1)"),
			"max(s) OVER (ORDER BY i // $far GROUPS CURRENT ROW EXCLUDE CURRENT ROW)":      text("i // $far * $far + $far - 1 - (i % $far = $far - 1)::int"),
			"count(DISTINCT s) OVER (ORDER BY i ROWS UNBOUNDED PRECEDING)":                 "i + 1",
			"median(s) OVER (PARTITION BY i // $n)":                                        text("$n // 2 - 1"),
			"string_agg(s, '') OVER (ORDER BY i ROWS BETWEEN 1 PRECEDING AND 1 PRECEDING)": "CASE WHEN i > 0 THEN " + text("i - 1") + " END",
		} {
			t.Run(fmt.Sprint(n, "/", call), func(t *testing.T) {
				sql := fmt.Sprintf("SELECT count(*), count_if(got IS DISTINCT FROM (%s)) FROM (SELECT i, %s AS got FROM %s)", want, call, numbered(n, size.padding))
				open(t, 16*mib).expect(sizes.Replace(sql), fmt.Sprint(n, " 0"))
			})
		}
	}
}

// These frames have more distinct values than a tally holds, so it takes them in bands.
func TestMovingFramesLargerThanMemory(t *testing.T) {
	const frame = " OVER (ORDER BY i ROWS 99 PRECEDING)"
	open(t, 16*mib).expect("SELECT count(*), count_if(n = 100 AND middle = "+textOf("i - 50", 20_000)+" AND commonest = "+textOf("i - 99", 20_000)+") FROM "+
		"(SELECT i, count(DISTINCT s)"+frame+" AS n, median(s)"+frame+" AS middle, mode(s)"+frame+" AS commonest FROM "+numbered(200, 20_000)+")", "200 101")
}

// windowWork returns the rows that a query's window read as it computed, and the most bytes that one task of any stage read.
func windowWork(p *shufsql.Profile) (rows, taskBytes int64) {
	for _, stage := range p.Stages {
		for _, task := range stage.Tasks {
			if taskBytes = max(taskBytes, task.BytesIn); strings.Contains(strings.Join(stage.Operators, ""), "Window") {
				rows += task.RowsIn
			}
		}
	}
	return rows, taskBytes
}

// Each frame has several times the values that a tally holds. To read it again for each page would take hundreds of rows for each.
func TestLongMovingFramesAreReadAFewTimes(t *testing.T) {
	if testing.Short() {
		t.Skip("its frames must be long")
	}
	const rows, frame = 150_000, " OVER (ORDER BY i ROWS 59999 PRECEDING)"
	const first = "greatest(i - 59999, 0)"
	for call, want := range map[string]string{
		"count(DISTINCT i * 7919 % 50000)" + frame:                   "least(i + 1, 50000)",
		"count(DISTINCT s) OVER (ORDER BY i RANGE 59999 PRECEDING)":  "least(i + 1, 60000)",
		"sum(DISTINCT i::DOUBLE)" + frame:                            "(" + first + " + i) * (i - " + first + " + 1) // 2",
		"median(i)" + frame:                                          "(" + first + " + i) / 2",
		"median(s)" + frame:                                          textOf("("+first+" + i) // 2", 1),
		"mode(CASE WHEN i % 1000 = 7 THEN 70000 ELSE i END)" + frame: "CASE WHEN i < 1007 THEN 0 ELSE 70000 END",
		"mode(i) OVER (ORDER BY i ROWS BETWEEN 30000 PRECEDING AND 30000 FOLLOWING EXCLUDE CURRENT ROW)": "CASE WHEN i = 0 THEN 1 ELSE greatest(i - 30000, 0) END",
	} {
		t.Run(call, func(t *testing.T) {
			sql := fmt.Sprintf("SELECT count(*), count_if(got IS DISTINCT FROM (%s)) FROM (SELECT i, %s AS got FROM %s)", want, call, numbered(rows, 1))
			if read, _ := windowWork(open(t, 16*mib, "parallelism=64").expect(sql, fmt.Sprint(rows, " 0"))); read < rows || read > 50*rows {
				t.Errorf("the window read %d rows for %d", read, rows)
			}
		})
	}
}

// Each row's frame is far from the last one's, so that a log of the changes would be much longer than the partition.
func TestFramesThatJump(t *testing.T) {
	open(t, 16*mib, "aqe_force_split=true", "exchange_force_spill=true").expect("SELECT count_if(n = least(i % 2 * 200, i) + 1) FROM "+
		"(SELECT i, count(DISTINCT s) OVER (ORDER BY i ROWS i % 2 * 200 PRECEDING) AS n FROM "+numbered(1000, 1)+")", "1000")
}

// One row in 500 is wide, and those make one partition of many pages.
func TestWindowOverFewWideRows(t *testing.T) {
	const rows, wideRows, width = 100_000, 200, 200_000
	for _, frame := range []string{"3", "UNBOUNDED"} {
		p := open(t, 16*mib, "parallelism=16").expect(fmt.Sprintf("SELECT count_if(top = s) FROM (SELECT s, max(s) OVER (PARTITION BY k ORDER BY i ROWS %s PRECEDING) AS top FROM "+
			"(SELECT i, CASE WHEN i %% 500 = 0 THEN 0 ELSE i END AS k, CASE WHEN k = 0 THEN %s ELSE '' END AS s FROM range(%d) t(i)))", frame, textOf("i", width), rows), fmt.Sprint(rows))
		expectDecision(t, p, profile.Decision{Rule: "salt", Applied: true, Why: "0% of 100,000 rows and 93% of"})
		if read, taskBytes := windowWork(p); read > rows+10*wideRows || taskBytes > wideRows*width/4 {
			t.Errorf("%s PRECEDING: the window read %d rows for %d, and one task read %d bytes", frame, read, rows, taskBytes)
		}
	}
}

func TestHotGroupsOfStrings(t *testing.T) {
	// A third of the rows have key 0, whose value is over a quarter of the limit. The other keys have 100 rows each.
	const grouped = " FROM (SELECT i, s, CASE WHEN i < 100000 THEN 0 ELSE i // 100 END AS k FROM %s) GROUP BY k"
	h, rows := open(t, 32*mib), fmt.Sprintf(grouped, numbered(300_000, 93))
	h.expect("SELECT count(*), sum(length(joined)), max(length(joined)) FROM (SELECT string_agg(s, '') AS joined"+rows+")", "2001 30000000 10000000")
	p := h.expect("SELECT count(*), count_if(substr(joined, 5001, 7)::BIGINT = 1000000 + highest - 50) FROM (SELECT max(i) AS highest, string_agg(s, '' ORDER BY i DESC) AS joined"+rows+")", "2001 2001")
	expectDecision(t, p, profile.Decision{Rule: "salt", Applied: true, Why: "cut by its order"})
	h.expect("SELECT max(len(up)), count_if(up[3] = down[-3]) FROM (SELECT list(i ORDER BY s) AS up, list(i ORDER BY i DESC) AS down"+rows+")", "100000 2001")
	h.expect("SELECT count_if(commonest = least) FROM (SELECT mode(s) AS commonest, min(s) AS least"+rows+")", "2001")

	// Several values of a quarter of the limit, which must not pass through an exchange in large parts.
	h.expect("SELECT count(*), sum(length(joined)) FROM (SELECT string_agg(s, '') AS joined FROM "+numbered(300_000, 93)+" GROUP BY i % 4)", "4 30000000")

	// Beside an aggregate that groups by a value, whose groups would each have half of the strings.
	for _, order := range []string{"", " ORDER BY i"} {
		h.expect("SELECT length(string_agg(s, ''"+order+")), count(DISTINCT i % 2), mode(i // 150000) FROM "+numbered(200_000, 93), "20000000 2 0")
	}
	h.expect("SELECT count(*), count_if(substr(joined, 5001, 7)::BIGINT = 1000000 + least + 50 AND n = 2) FROM "+
		"(SELECT min(i) AS least, count(DISTINCT i % 2) AS n, string_agg(s, '' ORDER BY i) AS joined"+rows+")", "2001 2001")

	for _, sql := range []string{
		"SELECT length(string_agg(s || s, ''))" + rows,
		"SELECT max(length(joined)) FROM (SELECT string_agg(s || s, '') OVER (PARTITION BY i // 100000) AS joined FROM " + numbered(100_000, 93) + ")",
	} {
		_, err := readRows(open(t, 16*mib).start(sql))
		if !errors.Is(err, memory.ErrLimit) || !strings.Contains(err.Error(), " = 0 takes 19 MiB") {
			t.Errorf("%s: the error is %v, and should name the key and its size", sql, err)
		}
	}
}
