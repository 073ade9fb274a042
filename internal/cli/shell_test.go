package cli

import (
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/shufsql/shufsql"
	"github.com/shufsql/shufsql/sql"
)

func TestCompletion(t *testing.T) {
	flags := sessionFlags{dirs: []string{demo}}
	s, err := flags.open(Streams{err: io.Discard}, &printer{})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { must(s.engine.Close()) }()
	if _, err := s.engine.Exec(t.Context(), "CREATE VIEW odd AS SELECT 1 AS \"zz\x1b[2J\", 2 AS zzé"); err != nil {
		t.Fatal(err)
	}
	names := completer{engine: s.engine}
	// The cursor is at the bar.
	for text, want := range map[string]string{
		"sel|":                      "select",
		"SEL|":                      "SELECT",
		"SELECT * FROM u|":          "users",
		"SELECT * FROM U|":          "Users",
		"SELECT cou|":               "country",
		"SELECT cou| FROM users":    "country",
		"SELECT u.| FROM users u":   "country name user_id",
		"SELECT regexp_rep|":        "regexp_replace",
		"SELECT zz| FROM odd":       "zzé",
		"SELECT qqq|":               "",
		"  |":                       " ",
		".t|":                       ".tables",
		"FROM '../../testdata/dem|": "demo/",
		"FROM '" + demo + "/u|":     "users.parquet'",
		"SELECT a.| FROM '" + demo + "/users.parquet' a": "country name user_id",
	} {
		typed, rest, _ := strings.Cut(text, "|")
		head, words := names.complete(t.Context(), typed, typed+rest)
		if strings.Join(words, " ") != want || len(words) > 0 && !strings.HasPrefix(head+words[0], typed) {
			t.Errorf("%s: got %q and %q, want %q", text, head, words, want)
		}
	}
}

func TestHistoryKeepsAStatementsMeaning(t *testing.T) {
	for text, want := range map[string][]string{
		"SELECT 1,\n\n  2;":   {"SELECT 1, 2;"},
		"SELECT 1, -- a\n 2;": {"SELECT 1, -- a", " 2;"},
		"SELECT 'a\n b';":     {"SELECT 'a", " b';"},
		"":                    nil,
	} {
		if got := historyEntries(strings.Split(text, "\n"), sql.DuckDB); !slices.Equal(got, want) {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestProgressLine(t *testing.T) {
	equal(t, progressLine(shufsql.Progress{}, 1500*time.Millisecond), "opening files and planning · 1s")
	equal(t, progressLine(shufsql.Progress{Stage: 2, TasksDone: 3, Tasks: 12, RowsRead: 48e6, SpilledBytes: 3 << 29}, 75*time.Second),
		"stage 2 █████░░░░░░░░░░░░░░░ 3/12 · 1m15s · 48M rows read · 1.5 GiB spilled")
}
