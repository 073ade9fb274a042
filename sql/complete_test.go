package sql

import "testing"

func TestIsComplete(t *testing.T) {
	for _, c := range []struct {
		text          string
		duckdb, mysql bool
	}{
		{"", false, false},
		{";", true, true},
		{"SELECT 1", false, false},
		{"SELECT 1; -- done", true, true},
		{"SELECT 1; SELECT", false, false},
		{"SELECT 1 -- ;", false, false},
		{"SELECT 1 /* ;", false, false},
		{"SELECT 1 /*!*/;", true, true},
		{"SELECT 'a;", false, false},
		{"SELECT 'a\n;';", true, true},
		{`SELECT "a;`, false, false},
		{`SELECT "";`, true, true},
		{`SELECT 'a\';`, true, false},
		{"SELECT $$;", false, true},
		{"SELECT 1 # ;", true, false},
	} {
		if duckdb, mysql := DuckDB.IsComplete(c.text), MySQL.IsComplete(c.text); duckdb != c.duckdb || mysql != c.mysql {
			t.Errorf("%q: got %v and %v", c.text, duckdb, mysql)
		}
	}
}
