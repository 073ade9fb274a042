package storage

import "testing"

func TestAnAllowanceCoversOnlyWhatIsBelowItsURLs(t *testing.T) {
	a, err := Allow([]string{"s3://bucket/data/", "https://files.example/public"})
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]bool{
		"s3://bucket/data":                         true,
		"s3://bucket/data/a=1/b%.parquet":          true,
		"https://files.example/public?signature=x": true,
		"s3://bucket/database/a.parquet":           false,
		"s3://bucket/data?/a.parquet":              false,
		"s3://bucket/":                             false,
		"s3://bucket/data/../a.parquet":            false,
		"https://files.example/public/%2e%2E/a":    false,
		"https://files.example/public/%2e%2e/a?%":  false,
		"https://files.example.org/public/a":       false,
		"http://files.example/public/a":            false,
	} {
		if a.covers(address) != want {
			t.Errorf("%s: covered is not %t", address, want)
		}
	}
}
