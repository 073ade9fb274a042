package shufsql_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/shufsql/shufsql"
)

func TestFilesInATimeZone(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	engine, err := shufsql.Open(shufsql.Options{AllowAnyPath: true, AllowWrites: true, Settings: map[string]string{"timezone": "asia/tokyo"}})
	must(t, err)
	defer func() { must(t, engine.Close()) }()
	must(t, os.WriteFile(filepath.Join(dir, "in.csv"), []byte("a,fine\n01.07.2024 12:00,2024-07-01 12:00:00.123456789Z\n"), 0o644))
	must(t, os.WriteFile(filepath.Join(dir, "in.json"), []byte(`{"a": "2024-07-01 12:00:00"}`), 0o644))
	for _, format := range []string{"parquet", "arrow"} {
		_, err = engine.Exec(t.Context(), `COPY (SELECT TIMESTAMPTZ '2024-07-01' AS a) TO 'zoned.`+format+`';
			COPY (SELECT TIMESTAMP '2024-07-01' AS a) TO 'plain.`+format+`'`)
		must(t, err)
	}
	for query, want := range map[string]string{
		"FROM 'zoned.parquet'":      "2024-07-01 00:00:00+09",
		"FROM 'zoned.arrow'":        "2024-07-01 00:00:00+09",
		"FROM '*.parquet'":          "it is TIMESTAMP in",
		"FROM '*.arrow'":            "it is TIMESTAMP in",
		"SELECT fine FROM 'in.csv'": "2024-07-01 21:00:00.123456+09",
		"SELECT a FROM read_csv('in.csv', types = {'a': 'TIMESTAMPTZ'}, timestampformat = '%d.%m.%Y %H:%M')": "2024-07-01 12:00:00+09",
		"FROM read_json('in.json', columns = {'a': 'TIMESTAMPTZ'}, timezone = 'Europe/Paris')":               "2024-07-01 19:00:00+09",
		"FROM read_json('in.json', timezone = 'Mars')":                                                       "must name a time zone",
	} {
		got, err := shufsql.One[string](engine.Query(t.Context(), query))
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", query, got, want)
		}
	}
}
