package shufsql_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
)

func TestSQLStaysWithinAllowedFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, path := range []string{"open/a.csv", "open/sub/b.csv", "open/leaky/c.csv", "opener/secret.csv", "open/globbed/x/d.csv"} {
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("n\n1\n"), 0o600)))
	}
	top, err := os.Getwd()
	must(t, err)
	for link, target := range map[string]string{
		"open/sub/inside.csv": "../a.csv", "open/leaky/relative.csv": "../../opener/secret.csv", "open/leaky/absolute.csv": top + "/opener/secret.csv",
		"open/leaky/broken.csv": "../../absent.csv", "open/globbed/out": "../../opener",
	} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	engine, err := shufsql.Open(shufsql.Options{AllowDirs: []string{"open"}})
	must(t, err)
	defer func() { must(t, engine.Close()) }()
	count := func(from string, path string) (int, error) {
		return shufsql.One[int](engine.Query(t.Context(), "SELECT count(*) FROM "+from+"(?)", path))
	}
	for path, want := range map[string]int{"open/a.csv": 1, top + "/open/a.csv": 1, "open/sub/../a.csv": 1, "open/sub": 2, "open/s*/*.csv": 2, "open/*.csv": 1} {
		if got, err := count("read_csv", path); got != want || err != nil {
			t.Errorf("%s: got %d and %v, want %d", path, got, err, want)
		}
	}
	if _, err := count("read_csv", "open/absent.csv"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the error is %v, want that there is no such file", err)
	}
	for _, path := range []string{
		"opener/secret.csv", "opener/absent.csv", "open/../opener/secret.csv", top + "/opener", "open*/secret.csv", "**/*.csv", ".", "-", "/dev/stdin",
		"open/leaky/relative.csv", "open/leaky/absolute.csv", "open/leaky/broken.csv", "open/leaky", "open/leaky/*.csv",
		"open/globbed/out/secret.csv", "open/globbed/out/absent.csv", "open/globbed/*/*.csv", "open/globbed/**/secret.csv", "open/*/../../opener/secret.csv",
		"nosuchscheme://open/a.csv",
	} {
		for _, from := range []string{"read_csv", "parquet_metadata"} {
			if _, err := count(from, path); !errors.Is(err, shufsql.ErrNotAllowed) || !strings.Contains(err.Error(), "AllowDirs") {
				t.Errorf("%s(%s): the error is %v, want one that names the option", from, path, err)
			}
		}
	}
}

func TestWritesStayWithinAllowedFolders(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, errors.Join(os.MkdirAll("open/table", 0o700), os.MkdirAll("closed/sub", 0o700), os.WriteFile("closed/kept.csv", []byte("kept"), 0o600)))
	for link, target := range map[string]string{"way": "open", "open/out": "../closed/sub", "open/link.csv": "../closed/kept.csv", "open/table/p=1": "../../closed/sub"} {
		if err := os.Symlink(target, link); err != nil {
			t.Skip(err)
		}
	}
	engine, err := shufsql.Open(shufsql.Options{AllowDirs: []string{"way"}, AllowWrites: true})
	must(t, err)
	defer func() { must(t, engine.Close()) }()
	before := contents(t, "closed")
	for target, allowed := range map[string]bool{
		"'way/a.csv'": true, "'way/parts' (PARTITION_BY (p, q), OVERWRITE)": true,
		"'closed/kept.csv'": false, "'closed/absent/a.csv'": false, "'way/../closed/a.csv'": false, "'way/link.csv'": false, "'way/out/a.csv'": false,
		"'way/out/../a.csv'": false, "'way/out/../kept.csv'": false, "'way/out/../sub/' (OVERWRITE)": false, "'way/' (OVERWRITE)": false,
		"'way/table' (PARTITION_BY p, APPEND)": false, "'~/a.csv'": false, "'" + os.DevNull + "'": false,
	} {
		_, err := engine.Exec(t.Context(), "COPY (SELECT 1 AS p, 2 AS q, 3 AS v) TO "+target)
		if allowed && err != nil || !allowed && (!errors.Is(err, shufsql.ErrNotAllowed) || !strings.Contains(err.Error(), "AllowDirs")) {
			t.Errorf("%s: the error is %v", target, err)
		}
	}
	if after := contents(t, "closed"); !slices.Equal(after, before) {
		t.Errorf("the folder outside holds %v, and held %v", after, before)
	}
}

func TestSQLCannotRaiseItsLimits(t *testing.T) {
	h := open(t, 32*mib, "spill_max_bytes=1MB")
	session := h.NewSession()
	must(t, session.Set("spill_max_bytes", "1KB"))
	for _, statement := range []string{"SET spill_max_bytes = '2KB'", "SET SPILL_MAX_BYTES = 0", "RESET spill_max_bytes; SET spill_max_bytes = '1MB'"} {
		if _, err := session.Exec(t.Context(), statement); !errors.Is(err, shufsql.ErrNotAllowed) || !strings.Contains(err.Error(), "AllowRaisingLimits") {
			t.Errorf("%s: the error is %v, want one that names the option", statement, err)
		}
	}
	const spills = "RESET spill_max_bytes; SET exchange_force_spill = true; SELECT DISTINCT hash(i) FROM range(5000) t(i)"
	if _, err := session.Exec(t.Context(), spills); !errors.Is(err, shufsql.ErrSpillLimit) {
		t.Errorf("the error is %v, want ErrSpillLimit", err)
	}
	must(t, session.Reset("spill_max_bytes"))
	_, err := session.Exec(t.Context(), "SET spill_max_bytes = '1KB'; SET spill_max_bytes = '1MB'; "+spills)
	must(t, err)

	trusting, err := shufsql.Open(shufsql.Options{Settings: map[string]string{"spill_max_bytes": "1KB"}, AllowRaisingLimits: true})
	must(t, err)
	_, err = trusting.Exec(t.Context(), "SET spill_max_bytes = 0")
	must(t, errors.Join(err, trusting.Close()))
}
