package shufsql_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/profile"
)

// openWriter returns an engine that may read and write, and makes an empty folder the working directory.
func openWriter(t *testing.T, limitBytes int64) *harness {
	t.Helper()
	h := &harness{t: t, limitBytes: limitBytes, spillDir: t.TempDir()}
	t.Chdir(t.TempDir())
	var err error
	h.Engine, err = shufsql.Open(shufsql.Options{MemoryLimit: limitBytes, Threads: 2, SpillDirs: []string{h.spillDir}, AllowAnyPath: true, AllowWrites: true})
	must(t, err)
	t.Cleanup(func() { must(t, h.Close()) })
	return h
}

// files returns the contents of each file under the working directory, hidden or not.
func files(t *testing.T) map[string]string {
	t.Helper()
	all := map[string]string{}
	must(t, fs.WalkDir(os.DirFS("."), ".", func(path string, entry fs.DirEntry, err error) error {
		if strings.Contains(path, ".tmp") {
			t.Errorf("%s is left", path)
		}
		if err == nil && !entry.IsDir() {
			text, readErr := os.ReadFile(path)
			all[path], err = string(text), readErr
		}
		return err
	}))
	return all
}

func expectFiles(t *testing.T, want map[string]string) {
	t.Helper()
	if got := files(t); fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		t.Errorf("the files are\n%q, want\n%q", got, want)
	}
}

func (h *harness) profileOf(sql string) (p *shufsql.Profile) {
	h.t.Helper()
	for result, err := range h.Run(h.t.Context(), sql) {
		must(h.t, err)
		p = result.Profile()
	}
	return p
}

func TestWritingMustBeAllowed(t *testing.T) {
	path := filepath.Join(t.TempDir(), "users.csv")
	h := open(t, 32*mib)
	h.refuses("AllowWrites", "COPY users TO ?", path)
	h.refuses("AllowWrites", "EXPLAIN ANALYZE COPY users TO ? (PARTITION_BY country)", path)
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) > 0 {
		t.Errorf("it wrote %v", entries)
	}
}

func TestCopyOptions(t *testing.T) {
	h := openWriter(t, 32*mib)
	if rows := h.exec(`CREATE VIEW v AS SELECT 1 AS a, NULL AS b;
		COPY v TO 'a.txt' (HEADER false, SEP '\t', NULL 'none', FORCE_QUOTE *, QUOTE ''''); COPY v (a) TO 'b.json';
		COPY v TO 'c' (FORMAT json, ARRAY); COPY v TO 'd/' (FORMAT csv)`); rows != 4 {
		t.Errorf("it wrote %d rows", rows)
	}
	for options, want := range map[string]string{
		"FORMAT xml": "the formats are", "COMPRESSION snappy": "not supported for csv", "ROW_GROUP_SIZE 5": "not supported for the csv format",
		"FORMAT parquet, ROW_GROUP_SIZE 0": "from 1", "COMPRESSION gzip, COMPRESSION_LEVEL 10": "from 1 to 9", "PARTITION_BY c": `"c"`,
		"PARTITION_BY (a, b)": "leaves no column", "DELIMITER '\"'": "contain each other", "HEADER maybe": "true or false",
		"APPEND": "to a folder", "OVERWRITE_OR_IGNORE": "not supported", "NOPE 1": "NOPE is not supported",
	} {
		h.refuses(want, "COPY v TO 'e' ("+options+")")
	}
	h.refuses("is not a folder", "COPY v TO 'c' (PARTITION_BY a, OVERWRITE)")
	h.refuses("working directory", "COPY v TO '..' (PARTITION_BY a, OVERWRITE)")
	h.refuses("cannot hold 170141183460469231731687303715884105727", "COPY (SELECT 170141183460469231731687303715884105727) TO 'e.parquet'")
	expectFiles(t, map[string]string{"a.txt": "'1'\tnone\n", "b.json": "{\"a\":1}\n", "c": "[\n\t{\"a\":1,\"b\":null}\n]\n", "d/data_0.csv": "a,b\n1,\n"})
}

func TestPartitionValuesStayInTheirFolder(t *testing.T) {
	h := openWriter(t, 32*mib)
	h.exec(`COPY (FROM (VALUES ('../../x', 1), (NULL, 2), ('', 3), ('null', 4), ('..', 5), ('../../x', 0), ('é=\%', 6)) t("../k", n))
		TO 'out' (PARTITION_BY ("../k"), HEADER false)`)
	want := map[string]string{}
	for value, text := range map[string]string{
		"..%2F..%2Fx": "1\n0\n", "__HIVE_DEFAULT_PARTITION__": "2\n", "": "3\n", "%6Eull": "4\n", ".%2E": "5\n", "%C3%A9%3D%5C%25": "6\n",
	} {
		want["out/%2E.%2Fk="+value+"/data_0.csv"] = text
	}
	expectFiles(t, want)
}

func TestFolderIsReplacedWholeAndOnlyOnRequest(t *testing.T) {
	h := openWriter(t, 32*mib)
	must(t, os.Mkdir("out", 0o700))
	h.exec("COPY (SELECT 1 AS k, 1 AS n) TO 'out' (PARTITION_BY k)")
	h.refuses("is not empty", "COPY (SELECT 2 AS k, 2 AS n) TO 'out' (PARTITION_BY k)")
	h.refuses("cannot convert", "COPY (SELECT 2 AS k, if(range < 9000, '1', 'x')::INT FROM range(9001)) TO 'out' (PARTITION_BY k, OVERWRITE)")
	h.refuses("cannot hold", "COPY (SELECT range AS k, INTERVAL (1 - range) DAY FROM range(3)) TO 'out' (FORMAT parquet, PARTITION_BY k, APPEND)")
	expectFiles(t, map[string]string{"out/k=1/data_0.csv": "n\n1\n"})

	h.exec("COPY (SELECT 2 AS k, 2 AS n) TO 'out' (PARTITION_BY k, OVERWRITE, WRITE_PARTITION_COLUMNS)")
	expectFiles(t, map[string]string{"out/k=2/data_0.csv": "k,n\n2,2\n"})
	if info, _ := os.Stat("out"); info.Mode().Perm() != 0o700 {
		t.Errorf("the folder's mode became %v", info.Mode())
	}
	h.exec("COPY (SELECT range AS k, 3 AS n FROM range(2, 4)) TO 'out' (PARTITION_BY k, APPEND)")
	if added, _ := filepath.Glob("out/k=[23]/*.csv"); len(added) != 3 || len(files(t)) != 3 {
		t.Errorf("after APPEND the files are %q", files(t))
	}
	h.checkIdle()
}

func TestFolderPathFollowsLinks(t *testing.T) {
	h := openWriter(t, 32*mib)
	h.exec("CREATE VIEW v AS SELECT 1 AS n; COPY v TO 'out/'")
	top, _ := os.Getwd()
	must(t, errors.Join(os.MkdirAll("real/inner", 0o777), os.Symlink("real/inner", "link")))
	h.refuses("cannot write", "COPY v TO 'out/missing/../' (OVERWRITE)")
	h.exec("COPY v TO 'link/' (HEADER false)")
	t.Chdir(filepath.Join(top, "link"))
	h.exec("COPY (SELECT 2) TO '../out/' (OVERWRITE, HEADER false)")
	t.Chdir(top)
	must(t, os.Remove("link"))
	expectFiles(t, map[string]string{"out/data_0.csv": "n\n1\n", "real/inner/data_0.csv": "1\n", "real/out/data_0.csv": "2\n"})
}

func TestInterruptedCopyLeavesTheOldOutput(t *testing.T) {
	h := openWriter(t, 32*mib)
	for _, target := range []string{"'out.parquet'", "'out' (PARTITION_BY k, OVERWRITE)"} {
		h.exec("COPY (SELECT 1 AS k, 1 AS n) TO " + target)
		before := files(t)
		ctx, cancel := context.WithCancel(t.Context())
		var watcher sync.WaitGroup
		watcher.Go(func() {
			for started := []string(nil); started == nil && ctx.Err() == nil; {
				started, _ = filepath.Glob(".*.tmp")
			}
			cancel()
		})
		_, err := h.Exec(ctx, "COPY (SELECT 2 AS k, range AS n FROM range(1e15::BIGINT)) TO "+target)
		cancel()
		if watcher.Wait(); !errors.Is(err, context.Canceled) {
			t.Errorf("the error is %v", err)
		}
		expectFiles(t, before)
		h.checkIdle()
	}
}

func TestCopyMayReplaceItsInput(t *testing.T) {
	h := openWriter(t, 32*mib)
	for _, path := range []string{"'t.parquet'", "'t/'"} {
		h.exec(fmt.Sprintf("COPY (FROM range(5000)) TO %[1]s (FORMAT parquet); COPY (SELECT range * 2 AS n FROM %[1]s) TO %[1]s (FORMAT parquet, OVERWRITE)", path))
		h.expect("SELECT sum(n) FROM "+path, "24995000")
	}
}

func TestMoreKeysThanPartitions(t *testing.T) {
	h := openWriter(t, 16*mib)
	h.exec("COPY (SELECT range % 1100 AS k, range AS n FROM range(2200)) TO 'out' (PARTITION_BY k, HEADER false)")
	want := map[string]string{}
	for k := range 1100 {
		want[fmt.Sprintf("out/k=%d/data_0.csv", k)] = fmt.Sprintf("%d\n%d\n", k, k+1100)
	}
	expectFiles(t, want)
	h.checkIdle()
}

func TestHotPartitionBecomesEvenFiles(t *testing.T) {
	h := openWriter(t, 32*mib)
	p := h.profileOf("COPY (SELECT range % 100 = 0 AS rare, range AS n, repeat('x', 1000) AS s FROM range(100000)) TO 'out' (FORMAT parquet, PARTITION_BY rare)")
	expectDecision(t, p, profile.Decision{Rule: "rebalance", Applied: true, Why: "3 files of even size"})
	if p.SpillBytes == 0 {
		t.Error("nothing was spilled")
	}
	for file, want := range map[string]string{"false/data_0": "33000 1", "false/data_1": "33000 33334", "false/data_2": "33000 66667", "true/data_0": "1000 0"} {
		h.expect("SELECT count(*), min(n) FROM 'out/rare="+file+".parquet'", want)
	}
}

func TestNumberAndSizeOfFiles(t *testing.T) {
	h := openWriter(t, 32*mib)
	p := h.profileOf("COPY (SELECT /*+ REPARTITION(3) */ * FROM range(7)) TO 'a/' (HEADER false)")
	expectDecision(t, p, profile.Decision{Rule: "hint", Applied: true, Why: "REPARTITION(3)"})
	expectFiles(t, map[string]string{"a/data_0.csv": "0\n1\n", "a/data_1.csv": "2\n3\n", "a/data_2.csv": "4\n5\n6\n"})

	h.exec("COPY (FROM range(10000, 21000)) TO 'a' (HEADER false, FILE_SIZE_BYTES '6KB', OVERWRITE)")
	if all := files(t); len(all) != 11 || len(all["a/data_00.csv"]) != 6000 || !slices.Contains(strings.Fields(all["a/data_10.csv"]), "20999") {
		t.Errorf("there are %d files, and the first has %d bytes", len(all), len(all["a/data_00.csv"]))
	}
}

func TestConcurrentCopiesShareTheLimit(t *testing.T) {
	h := openWriter(t, 16*mib)
	var copies sync.WaitGroup
	for i := range 6 {
		copies.Go(func() {
			if _, err := h.Exec(t.Context(), "COPY (SELECT DISTINCT range % 20000 FROM range(50000)) TO ?", fmt.Sprint(i, ".parquet")); err != nil {
				t.Error(err)
			}
		})
	}
	copies.Wait()
	h.expect("SELECT count(*) FROM '*.parquet'", "120000")
}

func TestRowGroupsHaveTheSizeAskedFor(t *testing.T) {
	h := openWriter(t, 32*mib)
	const rows = "SELECT range AS n, [range::VARCHAR, NULL] AS l, {'m': MAP {range % 3: range / 2}} AS s FROM range(5000)"
	// Tiny batches must not fill the writer's memory with their descriptions.
	h.exec("SET batch_rows = 2; COPY (" + rows + ") TO 't.parquet' (ROW_GROUP_SIZE 2001); RESET batch_rows")
	h.expect("SELECT row_group_num_rows, stats_max_value FROM parquet_metadata('t.parquet') WHERE path_in_schema = 'n'", "2001 2000", "2001 4001", "998 4999")
	h.expect("SELECT count(*) FROM (FROM 't.parquet' INTERSECT "+rows+")", "5000")
}
